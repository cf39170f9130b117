/* The tests' last-in, first-out queue as a plugin. */
#include <stdlib.h>

#include "modules.h"

static int create(void **self, tpe_options *options, void *data, tpe_error *error)
{
	struct test_queue *queue = malloc(sizeof(*queue));

	(void)options;
	(void)data;
	if (!queue)
		return tpe_error_set(error, -ENOMEM, "out of memory");
	*queue = (struct test_queue)TEST_QUEUE_INIT;
	*self = queue;
	return 0;
}

static tpe_queue_ops ops;
TPE_EXPORT_QUEUE(ops);

__attribute__((constructor)) static void fill_in_vtable(void)
{
	ops = test_queue_ops;
	ops.create = create;
	ops.destroy = free;
}
