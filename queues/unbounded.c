/* First in, first out, without a limit. */
#include "fifo.h"

static int create(void **self, tpe_options *options, void *data, tpe_error *error)
{
	(void)options;
	(void)data;
	return tpe_fifo_create(self, TPE_UNBOUNDED, error);
}

const tpe_queue_ops tpe_unbounded_queue = TPE_FIFO_QUEUE("unbounded", create);
