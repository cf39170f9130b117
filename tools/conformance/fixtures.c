#include "conformance.h"

tpe_config config_for(const struct subject *subject, int workers)
{
	tpe_config config = TPE_CONFIG_INIT;

	config.core_threads = workers;
	config.queue = subject->queue;
	config.policy = subject->policy;
	config.factory = subject->factory;
	return config;
}

tpe_pool *open_pool(const tpe_config *config)
{
	tpe_pool *pool;
	tpe_error error;

	REQUIRE(tpe_pool_create(&pool, config, &error) == 0, "no pool can be made with it: %s",
	        error.message);
	return pool;
}

void stay_at_latch(void *latch)
{
	struct latch *self = latch;

	self->arrived++;
	AWAIT(self->open);
}

tpe_pool *open_held_pool(const struct subject *subject, struct latch *latch)
{
	const tpe_config config = config_for(subject, 1);
	tpe_pool *pool = open_pool(&config);

	REQUIRE(tpe_execute(pool, stay_at_latch, latch) == 0,
	        "a new pool must take its first task, but no worker could be started");
	AWAIT(latch->arrived);
	return pool;
}

static void witness_run(void *witness)
{
	((struct witness *)witness)->runs++;
}

static void witness_drop(void *witness, int why)
{
	(void)why;
	((struct witness *)witness)->drops++;
}

tpe_task witness_task(struct witness *witness)
{
	return (tpe_task){.run = witness_run, .arg = witness, .drop = witness_drop};
}

int witness_call(void *witness, void **result)
{
	*result = NULL;
	witness_run(witness);
	return 0;
}

void require_outcome(const struct witness *witness, int result)
{
	const int outcomes = witness->runs + witness->drops + witness->returns;

	REQUIRE(result <= 0, "an error is a negative errno value, but a submission returned %d",
	        result);
	REQUIRE(result == 0 || outcomes == 0,
	        "a refused task stays the caller's, but one was also run or dropped");
	REQUIRE(result != 0 || outcomes > 0,
	        "an accepted task has exactly one outcome, but one was lost: neither run nor "
	        "dropped");
	REQUIRE(outcomes <= 1, "an accepted task has exactly one outcome, but one had %d",
	        outcomes);
}
