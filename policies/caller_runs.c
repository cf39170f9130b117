/* Runs the task in the submitting thread, which slows the submitter down. */
#include <tpe/plugin.h>

static int reject(void *self, tpe_pool *pool, const tpe_task *task, tpe_reject_reason reason)
{
	(void)self;
	(void)pool;
	if (reason == TPE_REJECT_SHUTDOWN)
		return -ESHUTDOWN;
	tpe_task_run(task);
	return 0;
}

const tpe_policy_ops tpe_caller_runs_policy = {
        .struct_size = sizeof(tpe_policy_ops),
        .name = "caller-runs",
        .reject = reject,
};
