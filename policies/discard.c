/* Drops the new task. */
#include <tpe/plugin.h>

static int reject(void *self, tpe_pool *pool, const tpe_task *task, tpe_reject_reason reason)
{
	(void)self;
	(void)pool;
	if (reason == TPE_REJECT_SHUTDOWN)
		return -ESHUTDOWN;
	tpe_task_drop(task, -ECANCELED);
	return 0;
}

const tpe_policy_ops tpe_discard_policy = {
        .struct_size = sizeof(tpe_policy_ops),
        .name = "discard",
        .reject = reject,
};
