/* Loading and unloading the library, which this program is therefore not linked with. */
#include <check.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <tpe/tpe.h>
#include <unistd.h>

#include "census.h"

#define LOOK_UP(library, function) ((__typeof__(&(function)))dlsym(library, #function))

static int answer(void *arg, void **result)
{
	*result = arg;
	return 0;
}

static void load_use_and_unload(const char *settings)
{
	void *library = dlopen(LIBRARY_FILE, RTLD_NOW | RTLD_LOCAL);
	tpe_config config = TPE_CONFIG_INIT;
	tpe_pool *pool = NULL;
	tpe_future *future = NULL;
	tpe_error error;
	void *result = NULL;

	if (!library)
		ck_abort_msg("%s", dlerror());
	config.settings = settings;
	if (LOOK_UP(library, tpe_pool_create)(&pool, &config, &error) != 0)
		ck_abort_msg("%s", error.message);
	LOOK_UP(library, tpe_submit)(pool, answer, &config, &future);
	LOOK_UP(library, tpe_future_get)(future, TPE_FOREVER, &result);
	LOOK_UP(library, tpe_future_release)(future);
	if (LOOK_UP(library, tpe_pool_destroy)(pool) != 0 || result != &config ||
	    dlclose(library) != 0)
		ck_abort_msg("the pool did not work");
}

static const char *const settings[] = {
        "queue=stealing factory=posix:daemon=false,interrupt-signal=USR1",
        "queue=stack policy=drop-with factory=named",
};

START_TEST(a_thousand_loads_leave_nothing_behind)
{
	ck_assert_ptr_null(dlopen(LIBRARY_FILE, RTLD_NOW | RTLD_NOLOAD));
	ck_assert_int_eq(setenv("TPE_PLUGIN_PATH", PLUGIN_DIR, 1), 0);
	for (int i = 0; i < 20; i++)
		load_use_and_unload(settings[_i]);
	const long memory = resident_bytes();
	const int descriptors = open_descriptors();

	for (int i = 0; i < 1000; i++)
		load_use_and_unload(settings[_i]);
	ck_assert_int_lt(resident_bytes() - memory, 32768);
	ck_assert_int_eq(open_descriptors(), descriptors);
}
END_TEST

/* Each of these would run code of the library, had it left a hook behind. */
START_TEST(signals_forks_and_exit_are_safe_after_unloading)
{
	int status = -1;

	load_use_and_unload(settings[0]);
	ck_assert_int_eq(raise(SIGUSR1), 0);
	const pid_t child = fork();

	if (child == 0)
		exit(EXIT_SUCCESS);
	ck_assert_int_eq(waitpid(child, &status, 0), child);
	ck_assert_int_eq(status, 0);
}
END_TEST

int main(void)
{
	Suite *suite = suite_create("unload");
	TCase *tcase = tcase_create("unload");
	SRunner *runner = srunner_create(suite);

	tcase_set_timeout(tcase, 60);
	tcase_add_loop_test(tcase, a_thousand_loads_leave_nothing_behind, 0, 2);
	tcase_add_test(tcase, signals_forks_and_exit_are_safe_after_unloading);
	suite_add_tcase(suite, tcase);
	srunner_run_all(runner, CK_ENV);
	const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;

	srunner_free(runner);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
