/* Leaves the task with its submitter. */
#include <tpe/plugin.h>

static int reject(void *self, tpe_pool *pool, const tpe_task *task, tpe_reject_reason reason)
{
	(void)self;
	(void)pool;
	(void)task;
	return reason == TPE_REJECT_SHUTDOWN ? -ESHUTDOWN : -EAGAIN;
}

const tpe_policy_ops tpe_abort_policy = {
        .struct_size = sizeof(tpe_policy_ops),
        .name = "abort",
        .reject = reject,
};
