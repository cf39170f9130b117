#include "caller.h"

#include <unistd.h>

#include "census.h"
#include "tasks.h"

void caller_run(void *caller)
{
	struct caller *self = caller;

	self->tid = gettid();
	self->result = self->call(self->arg);
	self->done = true;
}

static void *caller_thread(void *caller)
{
	caller_run(caller);
	return NULL;
}

void caller_start(struct caller *caller, caller_fn *call, void *arg)
{
	*caller = (struct caller){.call = call, .arg = arg, .has_thread = true};
	ck_assert_int_eq(pthread_create(&caller->thread, NULL, caller_thread, caller), 0);
}

void caller_block(struct caller *caller, caller_fn *call, void *arg)
{
	caller_start(caller, call, arg);
	caller_await_asleep(caller);
}

void caller_execute(struct caller *caller, tpe_pool *pool, caller_fn *call, void *arg)
{
	*caller = (struct caller){.call = call, .arg = arg};
	ck_assert_int_eq(tpe_execute(pool, caller_run, caller), 0);
}

void caller_await_asleep(struct caller *caller)
{
	EVENTUALLY(caller->done || (caller->tid && others_stay_asleep()));
	ck_assert_msg(!caller->done, "the call returned %d instead of waiting", caller->result);
}

int caller_result(struct caller *caller)
{
	EVENTUALLY(caller->done);
	if (caller->has_thread)
		ck_assert_int_eq(pthread_join(caller->thread, NULL), 0);
	return caller->result;
}

int result_in_task(tpe_pool *pool, caller_fn *call, void *arg)
{
	struct caller caller;

	caller_execute(&caller, pool, call, arg);
	return caller_result(&caller);
}

int get_future(void *future)
{
	return tpe_future_get(future, TPE_FOREVER, NULL);
}

int await_termination(void *pool)
{
	return tpe_pool_await_termination(pool, TPE_FOREVER);
}

int await_idle(void *pool)
{
	return tpe_pool_await_idle(pool, TPE_FOREVER);
}

int destroy_pool(void *pool)
{
	return tpe_pool_destroy(pool);
}

int execute_offer(void *offer)
{
	struct offer *self = offer;

	return execute_probe(self->pool, &self->probe);
}

int execute_offer_patiently(void *offer)
{
	struct offer *self = offer;
	const tpe_task task = probe_task(&self->probe);

	return tpe_execute_timed(self->pool, &task, TPE_FOREVER);
}
