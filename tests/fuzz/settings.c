/* A libFuzzer target: any text, as settings, as a tuning, and as each kind of spec. */
#include <assert.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <tpe/tpe.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
void *__real_dlopen(const char *path, int flags);
void *__wrap_dlopen(const char *path, int flags);

/* The input must never choose a file to load. This one fails, and sets dlerror(). */
void *__wrap_dlopen(const char *path, int flags)
{
	(void)path;
	return __real_dlopen("/dev/null/plugin.so", flags);
}

static void check_refusal(int result, const tpe_error *error)
{
	assert(result < 0 && error->code == result);
	assert(error->message[0] && memchr(error->message, 0, sizeof(error->message)));
}

static char *settings_of(tpe_pool *pool)
{
	char *text = NULL;
	const int result = tpe_pool_settings(pool, &text);

	assert(result == 0);
	return text;
}

static tpe_pool *create(const tpe_config *config)
{
	tpe_pool *pool = NULL;
	tpe_error error;

	memset(&error, 'x', sizeof(error));
	const int result = tpe_pool_create(&pool, config, &error);

	if (result != 0)
		check_refusal(result, &error);
	return result == 0 ? pool : NULL;
}

static tpe_pool *create_from(const char *settings)
{
	tpe_config config = TPE_CONFIG_INIT;

	config.settings = settings;
	return create(&config);
}

/* What a pool prints must make a pool that prints the same. */
static void round_trip_and_destroy(tpe_pool *pool)
{
	if (!pool)
		return;
	char *first = settings_of(pool);
	tpe_pool *twin = create_from(first);

	assert(twin);
	char *second = settings_of(twin);

	assert(strcmp(first, second) == 0);
	free(first);
	free(second);
	tpe_pool_destroy(twin);
	tpe_pool_destroy(pool);
}

static void tune(const char *text)
{
	tpe_pool *pool = create_from("core=2 max=4 queue=bounded:8");
	char *before = settings_of(pool);
	tpe_error error;
	const int result = tpe_pool_tune(pool, text, &error);

	if (result != 0) {
		char *after = settings_of(pool);

		check_refusal(result, &error);
		assert(strcmp(before, after) == 0);
		free(after);
	}
	free(before);
	round_trip_and_destroy(pool);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	tpe_config config = TPE_CONFIG_INIT;
	const char **const fields[] = {&config.settings, &config.queue, &config.policy,
	                               &config.factory};
	struct sigaction alarm_action;

	/* An interrupt-signal option could take the signal behind libFuzzer's time limit. */
	sigaction(SIGALRM, NULL, &alarm_action);
	config.core_threads = 1;
	for (size_t i = 0; i < sizeof(fields) / sizeof(*fields); i++) {
		*fields[i] = text;
		round_trip_and_destroy(create(&config));
		*fields[i] = NULL;
	}
	tune(text);
	sigaction(SIGALRM, &alarm_action, NULL);
	free(text);
	return 0;
}
