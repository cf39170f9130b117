/* Drops queued tasks until the new one fits, or the new one if none can make way. */
#include <tpe/plugin.h>

static int reject(void *self, tpe_pool *pool, const tpe_task *task, tpe_reject_reason reason)
{
	(void)self;
	if (reason == TPE_REJECT_SHUTDOWN)
		return -ESHUTDOWN;

	/* Room is no use to a pool that has no thread. */
	for (bool evicted = reason == TPE_REJECT_SATURATED; evicted;) {
		tpe_task victim;

		evicted = tpe_pool_evict(pool, task, &victim) == 0;
		if (evicted)
			tpe_task_drop(&victim, -ECANCELED);

		/* Also without a victim: the workers may have emptied the queue meanwhile. */
		const int status = tpe_try_execute(pool, task);

		if (status != -EAGAIN)
			return status;
	}
	tpe_task_drop(task, -ECANCELED);
	return 0;
}

const tpe_policy_ops tpe_discard_oldest_policy = {
        .struct_size = sizeof(tpe_policy_ops),
        .name = "discard-oldest",
        .reject = reject,
};
