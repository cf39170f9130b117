/* The hooks: when they run and what they see. */
#include "suite.h"

/* One letter for each event, in order. */
struct diary {
	atomic_int length;
	char events[32];
	tpe_task last_task;
	tpe_state state_at_shutdown, state_at_termination;
	struct gate *after_gate;
};

static void note(void *diary, char event)
{
	struct diary *self = diary;

	self->events[self->length++] = event;
}

static void note_start(void *diary)
{
	note(diary, '[');
}

static void note_exit(void *diary)
{
	note(diary, ']');
}

static void note_before(const tpe_task *task, void *diary)
{
	((struct diary *)diary)->last_task = *task;
	note(diary, '(');
}

static void note_run(void *diary)
{
	note(diary, 'r');
}

static void note_after(const tpe_task *task, int error, void *diary)
{
	struct diary *self = diary;

	if (self->after_gate)
		gate_pass(self->after_gate);
	note(diary, task->arg == self->last_task.arg && !error ? ')' : '?');
}

static void note_shutdown(tpe_pool *pool, void *diary)
{
	((struct diary *)diary)->state_at_shutdown = tpe_pool_state(pool);
	note(diary, 'S');
}

static void note_termination(tpe_pool *pool, void *diary)
{
	((struct diary *)diary)->state_at_termination = tpe_pool_state(pool);
	note(diary, 'T');
}

static tpe_config config_with_diary(struct diary *diary)
{
	tpe_config config = TPE_CONFIG_INIT;

	config.core_threads = 1;
	config.on_thread_start = note_start;
	config.on_thread_exit = note_exit;
	config.before_execute = note_before;
	config.after_execute = note_after;
	config.on_shutdown = note_shutdown;
	config.on_terminated = note_termination;
	config.user_data = diary;
	return config;
}

START_TEST(hooks_run_once_and_in_order)
{
	struct diary diary = {0};
	const tpe_config config = config_with_diary(&diary);
	struct jam jam;

	jam_start(&jam, _i, &config);
	OK(tpe_execute(jam.pool, note_run, &diary));
	OK(tpe_pool_shutdown(jam.pool));
	OK(tpe_pool_shutdown(jam.pool));
	gate_open(&jam.gate);
	OK(tpe_pool_await_termination(jam.pool, PATIENCE));
	ck_assert_str_eq(diary.events, "[(S)(r)]T");
	OK(tpe_pool_shutdown_now(jam.pool, NULL, NULL));
	jam_end(&jam);
	ck_assert_str_eq(diary.events, "[(S)(r)]T");
	ck_assert_int_eq(diary.state_at_shutdown, TPE_SHUTDOWN);
	ck_assert_int_eq(diary.state_at_termination, TPE_TIDYING);
}
END_TEST

START_TEST(an_unused_pool_still_reports_its_end)
{
	struct diary diary = {0};
	const tpe_config config = config_with_diary(&diary);
	tpe_pool *pool = pool_from(&config);

	if (_i)
		OK(tpe_pool_shutdown_now(pool, NULL, NULL));
	OK(tpe_pool_destroy(pool));
	ck_assert_str_eq(diary.events, "ST");
}
END_TEST

START_TEST(hooks_see_a_plain_task_as_it_was_submitted)
{
	struct diary diary = {0};
	const tpe_config config = config_with_diary(&diary);
	tpe_pool *pool = variant_pool_from(_i, &config, NULL);
	struct probe probe = {0};
	tpe_task task = probe_task(&probe);

	/* The first task starts the worker, and the second goes through the queue. */
	for (task.priority = -2; task.priority < 0; task.priority++) {
		OK(tpe_execute_task(pool, &task));
		OK(tpe_pool_await_idle(pool, PATIENCE));
		ck_assert_mem_eq(&diary.last_task, &task, sizeof(task));
		ck_assert(tpe_task_is_plain(&diary.last_task));
	}
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(hooks_finish_before_a_future_ends)
{
	struct gate gate = {0};
	struct diary diary = {.after_gate = &gate};
	const tpe_config config = config_with_diary(&diary);
	tpe_pool *pool = pool_from(&config);
	struct probe probe = {0};
	tpe_future *future = submit_probe(pool, &probe);

	gate_await_arrivals(&gate, 1);
	ASSERT_RAN(&probe);
	ck_assert(!tpe_task_is_plain(&diary.last_task));
	ck_assert_int_eq(tpe_future_get(future, 0, NULL), -ETIMEDOUT);
	ck_assert_int_eq(tpe_pool_await_idle(pool, 0), -ETIMEDOUT);
	gate_open(&gate);
	OK(get_future(future));
	ck_assert_str_eq(diary.events, "[()");
	tpe_future_release(future);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_task_that_its_caller_runs_gets_no_execute_hooks)
{
	struct diary diary = {0};
	const tpe_config config = config_with_diary(&diary);
	struct jam jam;

	jam_start(&jam, _i, &config);
	OK(tpe_execute(jam.pool, note_run, &diary));
	ck_assert_str_eq(diary.events, "[(r");
	jam_end(&jam);
}
END_TEST

START_TEST(an_expired_worker_runs_its_exit_hook)
{
	struct diary diary = {0};
	const tpe_config config = config_with_diary(&diary);
	tpe_pool *pool = variant_pool_from(_i, &config, "core=0 max=1 keep-alive=0");

	OK(tpe_execute(pool, note_run, &diary));
	EVENTUALLY(diary.length == 5);
	OK(tpe_pool_destroy(pool));
	ck_assert_str_eq(diary.events, "[(r)]ST");
}
END_TEST

START_TEST(termination_waits_for_every_exit_hook)
{
	struct gate gate = {0};
	tpe_config config = TPE_CONFIG_INIT;

	config.core_threads = 4;
	config.on_thread_exit = gate_pass;
	config.user_data = &gate;
	tpe_pool *pool = pool_from(&config);

	ck_assert_int_eq(tpe_pool_prestart(pool, 4), 4);
	OK(tpe_pool_shutdown(pool));
	gate_await_arrivals(&gate, 4);
	ASSERT_TIMES_OUT(tpe_pool_await_termination(pool, MOMENT));
	gate_open(&gate);
	OK(tpe_pool_await_termination(pool, PATIENCE));
	OK(tpe_pool_destroy(pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("hooks");
	TCase *tcase = add_case(suite, "hooks");

	add_queues(tcase, hooks_run_once_and_in_order, HOLDING_QUEUES);
	tcase_add_loop_test(tcase, an_unused_pool_still_reports_its_end, 0, 2);
	add_queues(tcase, hooks_see_a_plain_task_as_it_was_submitted, ALL_QUEUES);
	tcase_add_test(tcase, hooks_finish_before_a_future_ends);
	add_variants(tcase, a_task_that_its_caller_runs_gets_no_execute_hooks, ONLY(SYNCHRONOUS),
	             ONLY(CALLER_RUNS));
	add_queues(tcase, an_expired_worker_runs_its_exit_hook, ALL_QUEUES);
	tcase_add_test(tcase, termination_waits_for_every_exit_hook);
	return suite;
}
