/* A factory whose threads are called "plugged-in". */
#include <pthread.h>
#include <stdlib.h>
#include <tpe/plugin.h>

struct launch {
	tpe_thread_fn *entry;
	void *arg;
};

static void *thread_main(void *arg)
{
	const struct launch launch = *(struct launch *)arg;

	free(arg);
	pthread_setname_np(pthread_self(), "plugged-in");
	return launch.entry(launch.arg);
}

static int spawn(void *self, tpe_thread_fn *entry, void *arg)
{
	struct launch *launch = malloc(sizeof(*launch));
	pthread_t thread;

	(void)self;
	if (!launch)
		return -ENOMEM;
	*launch = (struct launch){entry, arg};
	const int error = pthread_create(&thread, NULL, thread_main, launch);

	if (error)
		free(launch);
	return -error;
}

static const tpe_factory_ops ops = {.struct_size = sizeof(ops), .name = "named", .spawn = spawn};
TPE_EXPORT_FACTORY(ops);
