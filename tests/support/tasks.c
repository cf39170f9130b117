#include "tasks.h"

#include <pthread.h>

void do_nothing(void *unused)
{
	(void)unused;
}

void increment(void *counter)
{
	atomic_fetch_add((atomic_int *)counter, 1);
}

void fail_with_eio(void *unused)
{
	(void)unused;
	tpe_fail(-EIO);
}

void exit_thread(void *unused)
{
	pthread_exit(unused);
}

int execute_probe(tpe_pool *pool, struct probe *probe)
{
	const tpe_task task = probe_task(probe);

	return tpe_execute_task(pool, &task);
}

tpe_future *submit_call(tpe_pool *pool, tpe_call_fn *call, void *arg)
{
	tpe_future *future = NULL;
	const int error = tpe_submit(pool, call, arg, &future);

	if (error)
		ck_abort_msg("tpe_submit: %s", tpe_strerror(error));
	return future;
}

tpe_future *submit_probe(tpe_pool *pool, struct probe *probe)
{
	return submit_call(pool, probe_call, probe);
}

static int continue_with_probe(tpe_future *ended UNUSED, void *probe, void **result)
{
	return probe_call(probe, result);
}

tpe_future *then_probe(tpe_future *source, tpe_pool *pool, struct probe *probe)
{
	tpe_future *future = NULL;

	ck_assert_int_eq(tpe_future_then(source, pool, continue_with_probe, probe, &future), 0);
	return future;
}

static void take_turn(void *ticket)
{
	struct ticket *self = ticket;

	self->turn = atomic_fetch_add(self->turns, 1) + 1;
}

tpe_task ticket_task(struct ticket *ticket, atomic_int *turns, int priority)
{
	*ticket = (struct ticket){.turns = turns};
	return (tpe_task){.run = take_turn, .arg = ticket, .priority = priority};
}

int execute_ticket(tpe_pool *pool, struct ticket *ticket, atomic_int *turns, int priority)
{
	const tpe_task task = ticket_task(ticket, turns, priority);

	return tpe_execute_task(pool, &task);
}

void reclaim_by_running(const tpe_task *task, void *unused)
{
	(void)unused;
	tpe_task_run(task);
}

tpe_stats settled_stats(tpe_pool *pool)
{
	ck_assert_int_eq(tpe_pool_await_idle(pool, PATIENCE), 0);
	return stats_of(pool);
}

tpe_error refusal_of(const tpe_config *config, int code)
{
	tpe_pool *pool = NULL;
	tpe_error error = {0};
	const int result = tpe_pool_create(&pool, config, &error);

	ck_assert_msg(result == code, "got %d for %d: %s", result, code, error.message);
	ck_assert_int_eq(error.code, code);
	ck_assert_str_ne(error.message, "");
	ck_assert_ptr_null(pool);
	ck_assert_int_eq(tpe_pool_create(&pool, config, NULL), code);
	return error;
}

tpe_config config_with_spec(tpe_module_kind kind, const char *spec)
{
	tpe_config config = TPE_CONFIG_INIT;

	config.queue = kind == TPE_MODULE_QUEUE ? spec : NULL;
	config.policy = kind == TPE_MODULE_POLICY ? spec : NULL;
	config.factory = kind == TPE_MODULE_FACTORY ? spec : NULL;
	return config;
}
