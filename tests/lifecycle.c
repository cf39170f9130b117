/* The states, both shutdowns, the waits and destruction. */
#include "suite.h"

START_TEST(shutdown_lets_accepted_tasks_run)
{
	struct jam jam;

	jam_start_full(&jam, _i, NULL);
	OK(tpe_pool_shutdown(jam.pool));
	OK(tpe_pool_shutdown(jam.pool));
	ck_assert_int_eq(tpe_pool_state(jam.pool), TPE_SHUTDOWN);
	ck_assert_int_eq(tpe_pool_await_termination(jam.pool, 0), -ETIMEDOUT);
	gate_open(&jam.gate);
	OK(tpe_pool_await_termination(jam.pool, PATIENCE));
	ck_assert_int_eq(tpe_pool_state(jam.pool), TPE_TERMINATED);
	for (int i = 0; i < jam.queued; i++)
		ASSERT_RAN(&jam.backlog[i]);
	ck_assert_int_eq(stats_of(jam.pool).threads, 0);
	ck_assert_uint_eq(stats_of(jam.pool).completed, jam.queued + 1);
	jam_end(&jam);
}
END_TEST

START_TEST(a_pool_without_workers_terminates_in_the_shutdown_call)
{
	tpe_pool *pool = variant_pool(_i, "core=2");

	OK(tpe_pool_shutdown(pool));
	ck_assert_int_eq(tpe_pool_state(pool), TPE_TERMINATED);
	OK(tpe_pool_await_termination(pool, 0));
	OK(tpe_pool_await_idle(pool, 0));
	OK(tpe_pool_shutdown_now(pool, NULL, NULL));
	ck_assert_int_eq(tpe_pool_state(pool), TPE_TERMINATED);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(shutdown_now_drops_the_backlog_and_the_state_only_advances)
{
	struct jam jam;

	jam_start_full(&jam, _i, NULL);
	OK(tpe_pool_shutdown(jam.pool));
	ck_assert_int_eq(tpe_pool_shutdown_now(jam.pool, NULL, NULL), jam.queued);
	for (int i = 0; i < jam.queued; i++)
		ASSERT_DROPPED(&jam.backlog[i]);
	ck_assert_int_eq(tpe_pool_state(jam.pool), TPE_STOP);
	OK(tpe_pool_shutdown(jam.pool));
	ck_assert_int_eq(tpe_pool_state(jam.pool), TPE_STOP);
	OK(tpe_pool_shutdown_now(jam.pool, NULL, NULL));
	ck_assert_int_eq(tpe_pool_state(jam.pool), TPE_STOP);
	ck_assert_uint_eq(stats_of(jam.pool).queued, 0);
	ck_assert_uint_eq(stats_of(jam.pool).dropped, jam.queued);
	jam_end(&jam);
}
END_TEST

static void move_to_pool(const tpe_task *task, void *pool)
{
	OK(tpe_execute_task(pool, task));
}

START_TEST(reclaimed_tasks_can_go_to_another_pool)
{
	tpe_pool *heir = pool_of("core=2");
	struct jam jam;

	jam_start_full(&jam, _i, NULL);
	ck_assert_int_eq(tpe_pool_shutdown_now(jam.pool, move_to_pool, heir), jam.queued);
	ck_assert_uint_eq(stats_of(jam.pool).returned, jam.queued);
	jam_end(&jam);
	ck_assert_uint_eq(settled_stats(heir).completed, jam.queued);
	OK(tpe_pool_destroy(heir));
	for (int i = 0; i < jam.queued; i++)
		ASSERT_RAN(&jam.backlog[i]);
}
END_TEST

START_TEST(waits_time_out_on_a_busy_pool)
{
	int (*const waits[])(tpe_pool *, tpe_duration) = {tpe_pool_await_idle,
	                                                  tpe_pool_await_termination};
	struct jam jam;

	jam_start(&jam, _i, NULL);
	for (int i = 0; i < COUNT_OF(waits); i++) {
		ck_assert_int_eq(waits[i](jam.pool, 0), -ETIMEDOUT);
		ck_assert_int_eq(waits[i](jam.pool, 1), -ETIMEDOUT);
		ASSERT_TIMES_OUT(waits[i](jam.pool, MOMENT));
		ck_assert_int_eq(waits[i](jam.pool, -1), -EINVAL);
		ck_assert_int_eq(waits[i](jam.pool, INT64_MIN), -EINVAL);
	}
	jam_end(&jam);
}
END_TEST

START_TEST(an_idle_pool_is_not_terminated)
{
	tpe_pool *pool = variant_pool(_i, "core=2");

	OK(tpe_pool_await_idle(pool, 0));
	ck_assert_int_eq(tpe_pool_prestart(pool, 2), 2);
	OK(tpe_pool_await_idle(pool, PATIENCE));
	ASSERT_TIMES_OUT(tpe_pool_await_termination(pool, MOMENT));
	ck_assert_int_eq(tpe_pool_state(pool), TPE_RUNNING);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static int await_idle_almost_forever(void *pool)
{
	return tpe_pool_await_idle(pool, TPE_FOREVER - 1);
}

START_TEST(await_idle_waits_for_the_backlog_and_its_deadline_saturates)
{
	struct jam jam;
	struct caller waiter;

	jam_start_full(&jam, _i, NULL);
	caller_block(&waiter, await_idle_almost_forever, jam.pool);
	gate_open(&jam.gate);
	OK(caller_result(&waiter));
	for (int i = 0; i < jam.queued; i++)
		ASSERT_RAN(&jam.backlog[i]);
	jam_end(&jam);
}
END_TEST

START_TEST(four_threads_await_one_termination)
{
	struct jam jam;
	struct caller waiters[4];

	jam_start_full(&jam, _i, NULL);
	for (int i = 0; i < COUNT_OF(waiters); i++)
		caller_block(&waiters[i], await_termination, jam.pool);
	OK(tpe_pool_shutdown(jam.pool));
	gate_open(&jam.gate);
	for (int i = 0; i < COUNT_OF(waiters); i++)
		OK(caller_result(&waiters[i]));
	jam_end(&jam);
}
END_TEST

START_TEST(destroy_runs_the_backlog_and_waits_for_blocked_calls)
{
	struct jam jam;
	struct caller waiters[3];

	jam_start_full(&jam, _i, NULL);
	caller_block(&waiters[0], await_termination, jam.pool);
	caller_block(&waiters[1], await_idle, jam.pool);
	caller_block(&waiters[2], destroy_pool, jam.pool);
	gate_open(&jam.gate);
	for (int i = 0; i < COUNT_OF(waiters); i++)
		OK(caller_result(&waiters[i]));
	for (int i = 0; i < jam.queued; i++)
		ASSERT_RAN(&jam.backlog[i]);
}
END_TEST

START_TEST(destroy_waits_for_a_task_that_its_caller_runs)
{
	struct jam jam;
	struct gate gate = {0};
	struct caller submitter;
	struct caller destroyer;

	jam_start_full(&jam, _i, NULL);
	struct offer offer = {.pool = jam.pool, .probe.gate = &gate};

	caller_block(&submitter, execute_offer, &offer);
	gate_open(&jam.gate);
	caller_block(&destroyer, destroy_pool, jam.pool);
	gate_open(&gate);
	OK(caller_result(&submitter));
	OK(caller_result(&destroyer));
	ASSERT_RAN(&offer.probe);
}
END_TEST

static int shut_down(void *pool)
{
	return tpe_pool_shutdown(pool);
}

static int stop(void *pool)
{
	return (int)tpe_pool_shutdown_now(pool, NULL, NULL);
}

START_TEST(every_way_of_ending_releases_blocked_submitters)
{
	caller_fn *const endings[] = {shut_down, stop, destroy_pool};

	for (int i = 0; i < COUNT_OF(endings); i++) {
		struct jam jam;
		struct caller submitters[4];
		struct caller ender;

		jam_start_full(&jam, _i, NULL);
		struct offer offer = {.pool = jam.pool};

		for (int j = 0; j < COUNT_OF(submitters); j++)
			caller_block(&submitters[j],
			             j % 2 ? execute_offer : execute_offer_patiently, &offer);
		caller_start(&ender, endings[i], jam.pool);
		for (int j = 0; j < COUNT_OF(submitters); j++)
			ck_assert_int_eq(caller_result(&submitters[j]), -ESHUTDOWN);
		gate_open(&jam.gate);
		ck_assert_int_ge(caller_result(&ender), 0);
		if (endings[i] != destroy_pool)
			jam_end(&jam);
		ASSERT_UNTOUCHED(&offer.probe);
	}
}
END_TEST

START_TEST(a_task_can_shut_its_own_pool_down)
{
	tpe_pool *pool = pool_of("core=1");

	OK(result_in_task(pool, _i ? stop : shut_down, pool));
	OK(tpe_pool_await_termination(pool, PATIENCE));
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_task_can_destroy_another_pool)
{
	tpe_pool *pool = pool_of("core=1");
	tpe_pool *other = pool_of("core=1");
	struct probe probe = {0};

	OK(execute_probe(other, &probe));
	OK(result_in_task(pool, destroy_pool, other));
	ASSERT_RAN(&probe);
	ck_assert_int_eq(tpe_pool_state(pool), TPE_RUNNING);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static void drop_at_gate(void *gate, int why)
{
	(void)why;
	gate_pass(gate);
}

START_TEST(termination_waits_for_the_last_drop)
{
	struct jam jam;
	struct gate gate = {0};
	struct caller stopper;
	const tpe_task task = {.run = do_nothing, .arg = &gate, .drop = drop_at_gate};

	jam_start(&jam, _i, NULL);
	OK(tpe_execute_task(jam.pool, &task));
	caller_start(&stopper, stop, jam.pool);
	gate_await_arrivals(&gate, 1);
	gate_open(&jam.gate);
	EVENTUALLY(others_stay_asleep());
	ck_assert_int_eq(tpe_pool_state(jam.pool), TPE_STOP);
	gate_open(&gate);
	ck_assert_int_eq(caller_result(&stopper), 1);
	OK(tpe_pool_await_termination(jam.pool, PATIENCE));
	jam_end(&jam);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("lifecycle");
	TCase *tcase = add_case(suite, "shutdown");

	add_queues(tcase, shutdown_lets_accepted_tasks_run, ALL_QUEUES);
	add_queues(tcase, a_pool_without_workers_terminates_in_the_shutdown_call, ALL_QUEUES);
	add_queues(tcase, shutdown_now_drops_the_backlog_and_the_state_only_advances, ALL_QUEUES);
	add_queues(tcase, reclaimed_tasks_can_go_to_another_pool, HOLDING_QUEUES);
	add_variants(tcase, every_way_of_ending_releases_blocked_submitters, FILLABLE_QUEUES,
	             ONLY(BLOCK));
	tcase_add_loop_test(tcase, a_task_can_shut_its_own_pool_down, 0, 2);
	add_queues(tcase, termination_waits_for_the_last_drop, HOLDING_QUEUES);

	tcase = add_case(suite, "waits");
	add_queues(tcase, waits_time_out_on_a_busy_pool, ALL_QUEUES);
	add_queues(tcase, an_idle_pool_is_not_terminated, ALL_QUEUES);
	add_queues(tcase, await_idle_waits_for_the_backlog_and_its_deadline_saturates, ALL_QUEUES);
	add_queues(tcase, four_threads_await_one_termination, ALL_QUEUES);

	tcase = add_case(suite, "destroy");
	add_queues(tcase, destroy_runs_the_backlog_and_waits_for_blocked_calls, ALL_QUEUES);
	add_variants(tcase, destroy_waits_for_a_task_that_its_caller_runs, FILLABLE_QUEUES,
	             ONLY(CALLER_RUNS));
	tcase_add_test(tcase, a_task_can_destroy_another_pool);
	return suite;
}
