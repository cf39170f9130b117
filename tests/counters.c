/* tpe_pool_stats(). */
#include "suite.h"

START_TEST(a_new_pool_has_counted_nothing)
{
	tpe_pool *pool = variant_pool(_i, "core=2 max=3");
	const tpe_stats stats = stats_of(pool);

	ck_assert_int_eq(stats.threads | stats.active | stats.largest, 0);
	ck_assert_uint_eq(stats.queued | stats.completed | stats.rejected | stats.dropped, 0);
	ck_assert_uint_eq(stats.capacity, capacity_of(_i));
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_task_moves_from_queued_through_active_to_completed)
{
	enum { TASKS = 5, WORKERS = 2 };
	tpe_pool *pool = variant_pool(_i, "core=2");
	struct gate gates[TASKS] = {0};

	for (int i = 0; i < TASKS; i++)
		OK(tpe_execute(pool, gate_pass, &gates[i]));
	for (int done = 0; done < TASKS; done++) {
		const int active = TASKS - done < WORKERS ? TASKS - done : WORKERS;

		gate_await_arrivals(&gates[done + active - 1], 1);
		EVENTUALLY(others_stay_asleep());
		const tpe_stats stats = stats_of(pool);

		ck_assert_uint_eq(stats.completed, done);
		ck_assert_int_eq(stats.active, active);
		ck_assert_uint_eq(stats.queued, TASKS - done - active);
		ck_assert_int_eq(stats.threads, WORKERS);
		gate_open(&gates[done]);
	}
	ck_assert_int_eq(settled_stats(pool).active, 0);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static int active_workers(void *pool)
{
	return stats_of(pool).active;
}

START_TEST(a_task_sees_itself_as_active)
{
	tpe_pool *pool = variant_pool(_i, "core=1");

	for (int i = 0; i < 2; i++) {
		ck_assert_int_eq(result_in_task(pool, active_workers, pool), 1);
		ck_assert_int_eq(settled_stats(pool).active, 0);
	}
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(every_fate_has_its_counter_and_they_outlast_termination)
{
	struct jam jam;
	struct probe probe = {0};
	const tpe_task task = probe_task(&probe);

	jam_start(&jam, _i, NULL);
	OK(tpe_execute(jam.pool, fail_with_eio, NULL));
	OK(tpe_execute_task(jam.pool, &task));
	OK(tpe_pool_remove(jam.pool, &task));
	tpe_future *future = submit_probe(jam.pool, &probe);

	ck_assert(tpe_future_cancel(future, false));
	tpe_future_release(future);
	for (int i = 1; i < CAPACITY + 2; i++)
		OK(tpe_execute_task(jam.pool, &task));
	OK(tpe_pool_shutdown(jam.pool));
	ck_assert_int_eq(tpe_execute_task(jam.pool, &task), -ESHUTDOWN);
	gate_open(&jam.gate);
	OK(await_termination(jam.pool));

	const tpe_stats stats = stats_of(jam.pool);
	const bool caller_runs = policy_of(_i) == CALLER_RUNS;

	ck_assert_uint_eq(stats.completed, 1 + CAPACITY);
	ck_assert_uint_eq(stats.failed, 1);
	ck_assert_uint_eq(stats.returned, 1);
	ck_assert_uint_eq(stats.cancelled, 1);
	ck_assert_uint_eq(stats.caller_ran, caller_runs ? 2 : 0);
	ck_assert_uint_eq(stats.dropped, caller_runs ? 1 : 3);
	ck_assert_uint_eq(stats.rejected_saturated, 2);
	ck_assert_uint_eq(stats.rejected_shutdown, 1);
	ck_assert_uint_eq(stats.rejected, 3);
	ck_assert_uint_eq(stats.queued, 0);
	ck_assert_int_eq(stats.largest, 1);
	jam_end(&jam);
}
END_TEST

START_TEST(stats_need_their_initialiser)
{
	tpe_pool *pool = pool_from(NULL);
	tpe_stats stats = {0};

	ck_assert_int_eq(tpe_pool_stats(pool, &stats), -EINVAL);
	ck_assert_int_eq(tpe_pool_stats(pool, NULL), -EINVAL);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(stats_of_a_newer_program_get_the_known_fields)
{
	tpe_pool *pool = pool_of("core=3");
	struct {
		tpe_stats known;
		uint64_t added;
	} newer = {TPE_STATS_INIT, 0};

	newer.known.struct_size = sizeof(newer);
	OK(tpe_pool_stats(pool, &newer.known));
	ck_assert_int_eq(newer.known.core_threads, 3);
	ck_assert_uint_eq(newer.added, 0);
	OK(tpe_pool_destroy(pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("counters");
	TCase *tcase = add_case(suite, "counters");

	add_queues(tcase, a_new_pool_has_counted_nothing, ALL_QUEUES);
	add_queues(tcase, a_task_moves_from_queued_through_active_to_completed, ORDERED_QUEUES);
	add_queues(tcase, a_task_sees_itself_as_active, ALL_QUEUES);
	add_variants(tcase, every_fate_has_its_counter_and_they_outlast_termination, BOUNDED_QUEUES,
	             ONLY(CALLER_RUNS) | ONLY(DISCARD));
	tcase_add_test(tcase, stats_need_their_initialiser);
	tcase_add_test(tcase, stats_of_a_newer_program_get_the_known_fields);
	return suite;
}
