#include "steps.h"

static _Thread_local struct gate *stops[QUEUE_STEPS];

void stop_at(enum queue_step step, struct gate *gate)
{
	stops[step] = gate;
}

static void reach(enum queue_step step)
{
	struct gate *gate = stops[step];

	stops[step] = NULL;
	if (gate)
		gate_pass(gate);
}

static int offer_in_steps(void *self, const tpe_task *task)
{
	reach(BEFORE_OFFER);
	const int error = test_queue_ops.offer(self, task);

	reach(AFTER_OFFER);
	return error;
}

static bool poll_in_steps(void *self, tpe_task *out)
{
	const bool found = test_queue_ops.poll(self, out);

	reach(AFTER_POLL);
	return found;
}

static size_t size_in_steps(void *self)
{
	reach(BEFORE_SIZE);
	const size_t size = test_queue_ops.size(self);

	reach(AFTER_SIZE);
	return size;
}

tpe_pool *pool_with_steps(struct test_queue *queue, struct test_factory *factory)
{
	tpe_config config = config_with_queue(queue);
	tpe_queue_ops ops = test_queue_ops;

	ops.offer = offer_in_steps;
	ops.poll = poll_in_steps;
	ops.size = size_in_steps;
	config.queue_ops = &ops;
	config.factory_ops = factory ? &test_factory_ops : NULL;
	config.factory_data = factory;
	return pool_from(&config);
}
