#include "modules.h"

#include <string.h>

static int factory_spawn(void *self, tpe_thread_fn *entry, void *arg)
{
	struct test_factory *factory = self;
	pthread_t thread;

	if (factory->on_spawn)
		factory->on_spawn(factory->context);
	if (++factory->calls == factory->failing_call || factory->broken)
		return -EAGAIN;

	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	if (factory->detached)
		pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	const int error = pthread_create(&thread, &attributes, entry, arg);

	pthread_attr_destroy(&attributes);
	factory->started += !error;
	return -error;
}

static void factory_describe(void *self, tpe_thread_traits *traits)
{
	traits->detached = ((const struct test_factory *)self)->detached;
}

static void factory_uncaught(void *self, const tpe_task *task, int error)
{
	struct test_factory *factory = self;

	(void)task;
	factory->last_error = error;
	factory->uncaught++;
}

static void factory_destroy(void *self)
{
	((struct test_factory *)self)->destroyed++;
}

const tpe_factory_ops test_factory_ops = {
        .struct_size = sizeof(tpe_factory_ops),
        .name = "test-factory",
        .destroy = factory_destroy,
        .spawn = factory_spawn,
        .describe = factory_describe,
        .uncaught = factory_uncaught,
};

tpe_config config_with_factory(struct test_factory *factory)
{
	tpe_config config = TPE_CONFIG_INIT;

	config.factory_ops = &test_factory_ops;
	config.factory_data = factory;
	return config;
}

static int queue_offer(void *self, const tpe_task *task)
{
	struct test_queue *queue = self;

	if (queue->before_offer)
		queue->before_offer(queue->context);
	pthread_mutex_lock(&queue->lock);
	const int error = queue->count == COUNT_OF(queue->tasks) ? -ENOMEM : queue->offer_error;

	if (!error)
		queue->tasks[queue->count++] = *task;
	pthread_mutex_unlock(&queue->lock);
	return error;
}

static size_t queue_size(void *self)
{
	struct test_queue *queue = self;

	pthread_mutex_lock(&queue->lock);
	const size_t count = queue->count;

	pthread_mutex_unlock(&queue->lock);
	return count;
}

static size_t queue_remove(void *self, tpe_match_fn *match, void *context, size_t limit)
{
	struct test_queue *queue = self;
	size_t removed = 0;

	pthread_mutex_lock(&queue->lock);
	for (size_t i = queue->count; i-- > 0 && removed < limit;) {
		if (!match(&queue->tasks[i], context))
			continue;
		memmove(&queue->tasks[i], &queue->tasks[i + 1],
		        (--queue->count - i) * sizeof(tpe_task));
		removed++;
	}
	pthread_mutex_unlock(&queue->lock);
	return removed;
}

static bool copy_out(const tpe_task *task, void *out)
{
	*(tpe_task *)out = *task;
	return true;
}

static bool queue_poll(void *self, tpe_task *out)
{
	return queue_remove(self, copy_out, out, 1) == 1;
}

const tpe_queue_ops test_queue_ops = {
        .struct_size = sizeof(tpe_queue_ops),
        .name = "test-queue",
        .offer = queue_offer,
        .poll = queue_poll,
        .size = queue_size,
        .remove = queue_remove,
};

tpe_config config_with_queue(struct test_queue *queue)
{
	tpe_config config = TPE_CONFIG_INIT;

	config.core_threads = 1;
	config.queue_ops = &test_queue_ops;
	config.queue_data = queue;
	return config;
}
