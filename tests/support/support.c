#include "support.h"

#include <linux/futex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { CASE_LIMIT_SECONDS = 60 };

TCase *add_case(Suite *suite, const char *name)
{
	TCase *tcase = tcase_create(name);

	tcase_set_timeout(tcase, CASE_LIMIT_SECONDS);
	suite_add_tcase(suite, tcase);
	return tcase;
}

int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * TPE_SECONDS + time.tv_nsec;
}

void poll_again(int64_t give_up, const char *condition, const char *file, int line)
{
	if (now() > give_up)
		ck_abort_msg("%s:%d: never became true: %s", file, line, condition);
	usleep(100);
}

void gate_pass(void *gate)
{
	struct gate *self = gate;

	atomic_fetch_add(&self->arrived, 1);
	while (!atomic_load(&self->open))
		syscall(SYS_futex, &self->open, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
}

void gate_await_arrivals(struct gate *gate, int count)
{
	EVENTUALLY(atomic_load(&gate->arrived) >= count);
}

void gate_open(struct gate *gate)
{
	atomic_store(&gate->open, 1);
	syscall(SYS_futex, &gate->open, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

void probe_run(void *probe)
{
	struct probe *self = probe;

	if (self->gate)
		gate_pass(self->gate);
	atomic_fetch_add(&self->runs, 1);
}

void probe_drop(void *probe, int why)
{
	struct probe *self = probe;

	atomic_store(&self->why, why);
	atomic_fetch_add(&self->drops, 1);
}

int probe_call(void *probe, void **result)
{
	probe_run(probe);
	*result = probe;
	return 0;
}

tpe_task probe_task(struct probe *probe)
{
	return (tpe_task){.run = probe_run, .arg = probe, .drop = probe_drop};
}

tpe_pool *pool_from(const tpe_config *config)
{
	tpe_pool *pool = NULL;
	tpe_error error;

	if (tpe_pool_create(&pool, config, &error) != 0)
		ck_abort_msg("tpe_pool_create: %s", error.message);
	return pool;
}

tpe_pool *pool_of(const char *format, ...)
{
	tpe_config config = TPE_CONFIG_INIT;
	char settings[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(settings, sizeof(settings), format, args);
	va_end(args);
	config.settings = settings;
	return pool_from(&config);
}

tpe_stats stats_of(tpe_pool *pool)
{
	tpe_stats stats = TPE_STATS_INIT;

	if (tpe_pool_stats(pool, &stats) != 0)
		ck_abort_msg("tpe_pool_stats failed");
	return stats;
}

void occupy(tpe_pool *pool, struct gate *gate, int count)
{
	for (int i = 0; i < count; i++) {
		const int before = atomic_load(&gate->arrived);

		ck_assert_int_eq(tpe_execute(pool, gate_pass, gate), 0);
		gate_await_arrivals(gate, before + 1);
	}
}

int main(void)
{
	SRunner *runner = srunner_create(make_suite());

	srunner_run_all(runner, CK_ENV);
	/* A mistyped CK_RUN_CASE runs nothing, which must not pass. */
	const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;

	srunner_free(runner);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
