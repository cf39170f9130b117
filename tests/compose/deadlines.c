/* Start deadlines. */
#include "fixtures.h"

static int within(tpe_pool *pool, struct probe *probe, tpe_duration limit)
{
	const tpe_task task = probe_task(probe);

	return tpe_execute_within(pool, &task, limit);
}

START_TEST(bad_arguments_are_refused)
{
	tpe_pool *pool = pool_of("core=1");
	struct probe probe = {0};
	const tpe_call call = {sizeof(call), probe_call, &probe, NULL, -1, 0};

	ck_assert_int_eq(within(pool, &probe, 0), -EINVAL);
	ck_assert_int_eq(within(pool, &probe, -1), -EINVAL);
	ck_assert_int_eq(within(NULL, &probe, 1), -EINVAL);
	ck_assert_int_eq(tpe_execute_within(pool, NULL, 1), -EINVAL);
	ck_assert_int_eq(tpe_execute_within(pool, &(tpe_task){0}, 1), -EINVAL);
	ck_assert_int_eq(tpe_submit_call(pool, &call, NULL), -EINVAL);
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(probe.runs + probe.drops, 0);
}
END_TEST

START_TEST(a_late_task_is_dropped_when_its_turn_comes)
{
	struct gate gate = {0};
	struct probe late = {0};
	struct probe timely[2] = {0};
	tpe_pool *pool = held_pool(&gate, "queue=%s", queue_specs[_i]);

	OK(within(pool, &late, BRIEFLY));
	OK(tpe_execute_within(pool, &(tpe_task){.run = exit_run}, BRIEFLY));
	OK(within(pool, &timely[0], TPE_HOURS));
	OK(within(pool, &timely[1], TPE_FOREVER));
	let_pass(BRIEFLY);
	ck_assert_int_eq(late.drops, 0);
	ck_assert_uint_eq(stats_of(pool).queued, 4);
	gate_open(&gate);

	const tpe_stats stats = stats_at_rest(pool);

	assert_dropped(&late, -ETIMEDOUT);
	assert_each_ran_once(timely, 2);
	ck_assert_uint_eq(stats.expired, 2);
	ck_assert_uint_eq(stats.dropped, 2);
	ck_assert_uint_eq(stats.completed, 3);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_late_call_ends_its_future_and_its_group)
{
	struct gate gate = {0};
	struct probe probe = {0};
	tpe_pool *pool = held_pool(&gate, "queue=unbounded");
	const tpe_call call = {sizeof(call), probe_call, &probe, NULL, BRIEFLY, 0};
	tpe_future *future = NULL;
	tpe_group *group = NULL;

	OK(tpe_group_create(&group, pool));
	OK(tpe_submit_call(pool, &call, &future));
	OK(tpe_group_submit(group, &call, NULL));
	let_pass(BRIEFLY);
	gate_open(&gate);
	ASSERT_ENDS(future, -ECANCELED, -ETIMEDOUT);
	ck_assert_int_eq(tpe_group_wait(group, PATIENCE), -ECANCELED);
	ck_assert_int_eq(tpe_group_error(group), -ETIMEDOUT);
	ck_assert_uint_eq(stats_at_rest(pool).expired, 2);
	tpe_group_destroy(group);
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(probe.runs, 0);
}
END_TEST

static int await_late_child(void *pool, void **result)
{
	const tpe_call call = {sizeof(call), fail_call, NULL, NULL, BRIEFLY, 0};
	tpe_future *child = NULL;

	tpe_submit_call(pool, &call, &child);
	let_pass(BRIEFLY);
	tpe_future_get(child, TPE_FOREVER, result);

	const int error = tpe_future_error(child);

	tpe_future_release(child);
	return error;
}

START_TEST(a_waiting_worker_does_not_run_a_late_call)
{
	tpe_pool *pool = pool_of("core=1");

	ASSERT_ENDS(submitted(pool, await_late_child, pool), -TPE_EFAILED, -ETIMEDOUT);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(the_task_keeps_its_priority)
{
	struct gate gate = {0};
	struct ticket *tickets = tickets_new(5);
	tpe_pool *pool = held_pool(&gate, "queue=priority");

	for (int i = 4; i >= 0; i--)
		OK(tpe_execute_within(pool, &(tpe_task){ticket_run, &tickets[i], NULL, -i, 0},
		                      TPE_HOURS));
	finish(pool, &gate);
	assert_in_order(tickets, 5);
	free(tickets);
}
END_TEST

START_TEST(other_drops_keep_their_own_reason)
{
	struct gate gate = {0};
	struct probe evicted = {0};
	struct probe drained = {0};
	tpe_pool *pool = held_pool(&gate, "queue=bounded:1 policy=discard-oldest");

	OK(within(pool, &evicted, TPE_HOURS));
	OK(within(pool, &drained, TPE_HOURS));
	assert_dropped(&evicted, -ECANCELED);
	ck_assert_int_eq(tpe_pool_shutdown_now(pool, NULL, NULL), 1);
	assert_dropped(&drained, -ECANCELED);
	ck_assert_uint_eq(stats_of(pool).expired, 0);
	finish(pool, &gate);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("deadlines");
	TCase *tcase = add_case(suite, "deadlines");

	tcase_add_test(tcase, bad_arguments_are_refused);
	tcase_add_loop_test(tcase, a_late_task_is_dropped_when_its_turn_comes, 0, HOLDING_QUEUES);
	tcase_add_test(tcase, a_late_call_ends_its_future_and_its_group);
	tcase_add_test(tcase, a_waiting_worker_does_not_run_a_late_call);
	tcase_add_test(tcase, the_task_keeps_its_priority);
	tcase_add_test(tcase, other_drops_keep_their_own_reason);
	return suite;
}
