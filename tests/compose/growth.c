/* Eager growth and declared blocking. */
#include "fixtures.h"

START_TEST(only_an_eager_pool_grows_before_queueing)
{
	const bool eager = _i % 2;
	struct gate gate = {0};
	tpe_pool *pool = pool_of("core=1 max=4 eager=%d queue=%s", eager, queue_specs[_i / 2]);

	occupy(pool, &gate, eager ? 4 : 1);
	for (int i = 0; i < 3; i++)
		OK(tpe_execute(pool, gate_pass, &gate));
	ck_assert_int_eq(stats_of(pool).threads, eager ? 4 : 1);
	ck_assert_uint_eq(stats_of(pool).queued, 3);
	finish(pool, &gate);
}
END_TEST

START_TEST(an_eager_pool_uses_an_idle_worker_first)
{
	tpe_pool *pool = pool_of("core=1 max=8 eager=true queue=%s", queue_specs[_i]);

	for (int i = 0; i < 200; i++)
		ASSERT_ENDS(submitted(pool, idle_call, NULL), 0, 0);
	ck_assert_int_eq(stats_of(pool).largest, 1);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(tuning_a_pool_to_eager_serves_its_backlog)
{
	tpe_pool *pool = pool_of("core=1 max=4");
	struct gate gate = {0};

	for (int i = 0; i < 6; i++)
		OK(tpe_execute(pool, gate_pass, &gate));
	OK(tpe_pool_tune(pool, "eager=true", NULL));
	gate_await_arrivals(&gate, 4);
	ck_assert_uint_eq(stats_of(pool).queued, 2);
	gate_open(&gate);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(an_eager_burst_does_not_count_one_idle_worker_twice)
{
	enum { MAX = 6 };
	const bool as_batch = _i % 2;

	for (int round = 0; round < 20; round++) {
		struct gate gate = {0};
		tpe_task tasks[MAX];
		size_t accepted = 0;
		tpe_pool *pool =
		        pool_of("core=1 max=%d eager=true queue=%s", MAX, queue_specs[_i / 2]);

		ASSERT_ENDS(submitted(pool, idle_call, NULL), 0, 0);
		for (int i = 0; i < MAX; i++)
			tasks[i] = (tpe_task){.run = gate_pass, .arg = &gate};
		if (as_batch)
			OK(tpe_execute_batch(pool, tasks, MAX, &accepted));
		while (accepted < MAX && tpe_execute_task(pool, &tasks[accepted]) == 0)
			accepted++;
		gate_await_arrivals(&gate, MAX);
		finish(pool, &gate);
	}
}
END_TEST

START_TEST(an_eager_pool_queues_when_it_gets_no_thread)
{
	struct nursery nursery = {0};
	struct gate gate = {0};
	struct probe probe = {0};
	tpe_pool *pool = nursery_pool(&nursery, "core=1 max=4 eager=true");

	occupy(pool, &gate, 1);
	nursery.failing = true;
	OK(tpe_execute(pool, probe_run, &probe));
	finish(pool, &gate);
	ck_assert_int_eq(probe.runs, 1);
}
END_TEST

static void block_at_gate(void *gate)
{
	tpe_blocking_begin();
	gate_pass(gate);
	tpe_blocking_end();
}

START_TEST(blocked_workers_are_made_up_within_the_maximum)
{
	struct gate start = {0};
	struct gate gate = {0};
	tpe_pool *pool = pool_of("core=1 max=3 keep-alive=1ms queue=%s", queue_specs[_i]);

	occupy(pool, &start, 1);
	for (int i = 0; i < 4; i++)
		OK(tpe_execute(pool, block_at_gate, &gate));
	gate_open(&start);
	gate_await_arrivals(&gate, 3);
	ck_assert_uint_eq(stats_of(pool).queued, 1);
	ck_assert_int_eq(stats_of(pool).core_threads, 1);
	gate_open(&gate);
	ck_assert_int_eq(stats_at_rest(pool).largest, 3);
	EVENTUALLY(stats_of(pool).threads == 1);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static void block_twice_and_end_once(void *gate)
{
	tpe_blocking_begin();
	block_at_gate(&(struct gate){.open = true});
	gate_pass(gate);
}

static void block_and_exit(void *gate)
{
	block_twice_and_end_once(gate);
	pthread_exit(NULL);
}

static void end_unbegun_and_block(void *gate)
{
	tpe_blocking_end();
	block_at_gate(gate);
	tpe_blocking_end();
}

static void block_in_a_nested_task(void *gate)
{
	tpe_blocking_begin();
	tpe_task_run(&(tpe_task){.run = block_twice_and_end_once, .arg = gate});
}

START_TEST(unbalanced_calls_count_once_and_end_with_the_task)
{
	static tpe_run_fn *const tasks[] = {block_twice_and_end_once, block_and_exit,
	                                    end_unbegun_and_block, block_in_a_nested_task};
	struct gate gate = {0};
	struct gate later = {0};
	tpe_pool *pool = pool_of("core=1 max=8 keep-alive=1ms");

	OK(tpe_execute(pool, tasks[_i], &gate));
	gate_await_arrivals(&gate, 1);
	let_pass(5 * BRIEFLY);
	ck_assert_int_eq(stats_of(pool).threads, 2);
	ASSERT_ENDS(submitted(pool, idle_call, NULL), 0, 0);
	ck_assert_int_eq(stats_of(pool).largest, 2);
	gate_open(&gate);
	EVENTUALLY(stats_at_rest(pool).threads == 1);
	occupy(pool, &later, 1);
	OK(tpe_execute(pool, idle_run, NULL));
	/* A lost worker's replacement may come late, but it must expire. */
	EVENTUALLY(stats_of(pool).threads == 1);
	finish(pool, &later);
}
END_TEST

START_TEST(outside_a_worker_it_does_nothing)
{
	struct gate gate = {0};
	struct gate open = {.open = true};
	struct nursery nursery = {0};
	tpe_pool *pool =
	        nursery_pool(&nursery, "core=1 max=2 queue=synchronous policy=caller-runs");

	block_at_gate(&open);
	occupy(pool, &gate, 1);
	nursery.failing = true;
	OK(tpe_execute(pool, block_at_gate, &open));
	ck_assert_int_eq(open.arrived, 2);
	ck_assert_int_eq(stats_of(pool).threads, 1);
	finish(pool, &gate);
}
END_TEST

START_TEST(blocking_after_shutdown_still_serves_the_backlog)
{
	struct gate start = {0};
	struct gate gate = {0};
	struct probe probe = {0};
	tpe_pool *pool = pool_of("core=1 max=2");

	occupy(pool, &start, 1);
	OK(tpe_execute(pool, block_at_gate, &gate));
	OK(tpe_execute(pool, probe_run, &probe));
	OK(tpe_pool_shutdown(pool));
	gate_open(&start);
	EVENTUALLY(probe.runs == 1);
	finish(pool, &gate);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("growth");
	TCase *tcase = add_case(suite, "growth");

	tcase_add_loop_test(tcase, only_an_eager_pool_grows_before_queueing, 0, 2 * HOLDING_QUEUES);
	tcase_add_loop_test(tcase, an_eager_pool_uses_an_idle_worker_first, 0, ALL_QUEUES);
	tcase_add_loop_test(tcase, an_eager_burst_does_not_count_one_idle_worker_twice, 0,
	                    2 * ALL_QUEUES);
	tcase_add_test(tcase, an_eager_pool_queues_when_it_gets_no_thread);
	tcase_add_loop_test(tcase, blocked_workers_are_made_up_within_the_maximum, 0,
	                    HOLDING_QUEUES);
	tcase_add_loop_test(tcase, unbalanced_calls_count_once_and_end_with_the_task, 0, 4);
	tcase_add_test(tcase, outside_a_worker_it_does_nothing);
	tcase_add_test(tcase, blocking_after_shutdown_still_serves_the_backlog);
	tcase_add_test(tcase, tuning_a_pool_to_eager_serves_its_backlog);
	return suite;
}
