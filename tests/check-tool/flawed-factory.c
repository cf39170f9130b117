/* Plain POSIX threads. */
#include "flaw.h"

#include <pthread.h>
#include <stdlib.h>

static int create(void **self, tpe_options *options, void *data, tpe_error *error)
{
	(void)error;
	*self = data;
	return read_flaw(options);
}

static int spawn(void *self, tpe_thread_fn *entry, void *arg)
{
	pthread_t thread;

	(void)self;
	if (has_flaw("refuses"))
		return -EAGAIN;
	if (has_flaw("inline"))
		entry(arg);
	if (has_flaw("pretends"))
		return 0;
	return -pthread_create(&thread, NULL, entry, arg);
}

static void uncaught(void *self, const tpe_task *task, int error)
{
	(void)self;
	(void)task;
	(void)error;
	if (has_flaw("aborts"))
		abort();
}

static const tpe_factory_ops ops = {
        .struct_size = sizeof(ops),
        .name = "flawed-factory",
        .create = create,
        .spawn = spawn,
        .uncaught = uncaught,
};
TPE_EXPORT_FACTORY(ops);
