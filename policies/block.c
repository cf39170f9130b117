/* Makes the submitter wait for room. */
#include <stdlib.h>
#include <tpe/plugin.h>

static int create(void **self, tpe_options *options, void *data, tpe_error *error)
{
	tpe_duration *const timeout = malloc(sizeof(*timeout));

	(void)data;
	if (!timeout)
		return tpe_error_set(error, -ENOMEM, "out of memory");
	*timeout = TPE_FOREVER;
	tpe_options_get_duration(options, "timeout", timeout);
	*self = timeout;
	return 0;
}

static int reject(void *self, tpe_pool *pool, const tpe_task *task, tpe_reject_reason reason)
{
	const tpe_duration *const timeout = self;

	(void)reason;
	return tpe_execute_timed(pool, task, *timeout);
}

const tpe_policy_ops tpe_block_policy = {
        .struct_size = sizeof(tpe_policy_ops),
        .name = "block",
        .create = create,
        .destroy = free,
        .reject = reject,
};
