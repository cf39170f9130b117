/* Direct hand-off. With a capacity of 0, the list only carries tasks to workers that are idle. */
#include "fifo.h"

static int create(void **self, tpe_options *options, void *data, tpe_error *error)
{
	(void)options;
	(void)data;
	return tpe_fifo_create(self, 0, error);
}

const tpe_queue_ops tpe_synchronous_queue = TPE_FIFO_QUEUE("synchronous", create);
