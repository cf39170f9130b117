/*
 * A rejection handler: what a full pool refuses goes to a small reserve pool, and only what that
 * refuses too is an error. The reserve has no thread until it is needed.
 *
 *     cc -shared -fPIC spill.c $(pkg-config --cflags --libs tpe) -o spill.so
 *     policy=spill:threads=2,capacity=1024
 */
#include <inttypes.h>
#include <stdio.h>

#include <tpe/plugin.h>

static int spill_create(void **self, tpe_options *options, void *data, tpe_error *error)
{
	int64_t threads = 1;
	int64_t capacity = 1024;
	char settings[128];
	tpe_config config = TPE_CONFIG_INIT;
	tpe_pool *reserve = NULL;

	(void)data;
	tpe_options_get_int(options, "threads", 1, 1024, &threads);
	tpe_options_get_int(options, "capacity", 1, TPE_MAX_CAPACITY, &capacity);
	int status = tpe_options_check(options);

	if (status != 0)
		return status;
	snprintf(settings, sizeof(settings),
	         "core=%" PRId64 " core-timeout=true queue=bounded:%" PRId64
	         " factory=posix:name=spill",
	         threads, capacity);
	config.settings = settings;
	status = tpe_pool_create(&reserve, &config, error);
	*self = reserve;
	return status;
}

/* Runs what was spilled, so no task outlives the main pool. */
static void spill_destroy(void *reserve)
{
	tpe_pool_destroy(reserve);
}

/* 0 promises the task an outcome, which the reserve then owes. An error leaves it untouched. */
static int spill_reject(void *reserve, tpe_pool *pool, const tpe_task *task,
                        tpe_reject_reason reason)
{
	(void)pool;
	if (reason == TPE_REJECT_SHUTDOWN)
		return -ESHUTDOWN;
	return tpe_try_execute(reserve, task);
}

static const tpe_policy_ops spill = {
        .struct_size = sizeof(spill),
        .name = "spill",
        .create = spill_create,
        .destroy = spill_destroy,
        .reject = spill_reject,
};

TPE_EXPORT_POLICY(spill);
