/* First in, first out, up to a capacity. Memory follows the backlog, not the capacity. */
#include "fifo.h"

static int create(void **self, tpe_options *options, void *data, tpe_error *error)
{
	int64_t capacity = 0;
	const bool given = tpe_options_get_int(options, "capacity", 1, TPE_MAX_CAPACITY, &capacity);
	const int status = tpe_options_check(options);

	(void)data;
	if (status != 0)
		return status;
	if (!given)
		return tpe_error_set(error, -EINVAL, "needs a capacity, as in bounded:1024");
	return tpe_fifo_create(self, (uint64_t)capacity, error);
}

const tpe_queue_ops tpe_bounded_queue = TPE_FIFO_QUEUE("bounded", create);
