/* A policy that drops tasks with the reason that its option gives. */
#include <tpe/plugin.h>

static int create(void **self, tpe_options *options, void *data, tpe_error *error)
{
	int64_t why = ECANCELED;

	(void)data;
	(void)error;
	tpe_options_get_int(options, "why", 1, 4095, &why);
	*self = (void *)(intptr_t)why;
	return 0;
}

static int reject(void *self, tpe_pool *pool, const tpe_task *task, tpe_reject_reason reason)
{
	(void)pool;
	(void)reason;
	tpe_task_drop(task, -(int)(intptr_t)self);
	return 0;
}

static const tpe_policy_ops ops = {
        .struct_size = sizeof(ops),
        .name = "drop-with",
        .create = create,
        .reject = reject,
};
TPE_EXPORT_POLICY(ops);
