/* Keeps rejected tasks, and drops them when it is destroyed. */
#include "flaw.h"

#include <stdatomic.h>
#include <unistd.h>

enum { SLOTS = 1 << 16 };

static tpe_task kept[SLOTS];
static atomic_int kept_count;

static int create(void **self, tpe_options *options, void *data, tpe_error *error)
{
	(void)error;
	*self = data;
	return read_flaw(options);
}

static void destroy(void *self)
{
	(void)self;
	for (int i = 0; i < kept_count; i++)
		tpe_task_drop(&kept[i], -ECANCELED);
	kept_count = 0;
}

static int reject(void *self, tpe_pool *pool, const tpe_task *task, tpe_reject_reason reason)
{
	tpe_task victim;

	(void)self;
	if (has_flaw("only-logs") ||
	    (has_flaw("ignores-shutdown") && reason == TPE_REJECT_SHUTDOWN) ||
	    (has_flaw("ignores-no-thread") && reason == TPE_REJECT_NO_THREAD) ||
	    (has_flaw("ignores-wrappers") && !tpe_task_is_plain(task)))
		return 0;
	if (has_flaw("positive"))
		return EAGAIN;
	if (has_flaw("forgets-victim"))
		tpe_pool_evict(pool, task, &victim);
	if (has_flaw("twice") || has_flaw("runs-and-refuses"))
		tpe_task_run(task);
	if (has_flaw("runs-and-refuses"))
		return -EAGAIN;
	while (has_flaw("hangs"))
		pause();
	kept[kept_count++] = *task;
	return 0;
}

static const tpe_policy_ops ops = {
        .struct_size = sizeof(ops),
        .name = "flawed-policy",
        .create = create,
        .destroy = destroy,
        .reject = reject,
};
TPE_EXPORT_POLICY(ops);
