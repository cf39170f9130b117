/* How many workers there are: keep-alive, resizing and prestarting. */
#include "suite.h"

/* Brings the pool to `count` idle workers, and then sets its sizes. */
static void grow_then_resize(tpe_pool *pool, int count, int core, int max)
{
	OK(tpe_pool_resize(pool, count, count));
	ck_assert_int_eq(tpe_pool_prestart(pool, count), count);
	EVENTUALLY(others_stay_asleep());
	OK(tpe_pool_resize(pool, core, max));
}

/* Waits for this many workers, and checks that no more leave. */
static void check_threads_settle_at(tpe_pool *pool, int count)
{
	EVENTUALLY(stats_of(pool).threads <= count);
	OK(tpe_sleep(3 * MOMENT));
	ck_assert_int_eq(stats_of(pool).threads, count);
}

START_TEST(surplus_workers_expire_and_core_workers_stay)
{
	tpe_pool *pool = variant_pool(_i, "keep-alive=2ms");

	grow_then_resize(pool, 12, 2, 12);
	check_threads_settle_at(pool, 2);
	ck_assert_int_eq(stats_of(pool).largest, 12);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_worker_stays_for_the_whole_keep_alive)
{
	tpe_pool *pool = variant_pool(_i, "core=0 max=1 keep-alive=20ms");
	const int64_t start = now();

	OK(tpe_execute(pool, do_nothing, NULL));
	EVENTUALLY(stats_of(pool).threads == 0);
	ck_assert_int_ge(now() - start, 20 * TPE_MILLISECONDS);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(core_workers_expire_if_asked_and_come_back)
{
	tpe_pool *pool = variant_pool(_i, "core=2 keep-alive=1ms core-timeout=true");
	struct probe probe = {0};

	for (int round = 1; round <= 3; round++) {
		OK(execute_probe(pool, &probe));
		EVENTUALLY(probe.runs == round && stats_of(pool).threads == 0);
	}
	ck_assert_uint_eq(stats_of(pool).completed, 3);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_new_keep_alive_reaches_sleeping_workers)
{
	tpe_pool *pool = variant_pool(_i, "keep-alive=forever");

	grow_then_resize(pool, 4, 1, 4);
	check_threads_settle_at(pool, 4);
	OK(tpe_pool_set_keep_alive(pool, 0, false));
	check_threads_settle_at(pool, 1);
	OK(tpe_pool_set_keep_alive(pool, 1, true));
	EVENTUALLY(stats_of(pool).threads == 0);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static int threads_after_one_task(tpe_pool *pool)
{
	OK(tpe_execute(pool, do_nothing, NULL));
	return settled_stats(pool).threads;
}

START_TEST(surplus_workers_expire_under_a_trickle)
{
	tpe_pool *pool = variant_pool(_i, "keep-alive=50ms");

	grow_then_resize(pool, 8, 1, 8);
	/* Taken in rotation, these tasks would reach each worker many times per keep-alive. */
	EVENTUALLY(threads_after_one_task(pool) <= 2);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(raising_core_serves_the_backlog_and_raising_max_does_not)
{
	struct jam jam;

	jam_start(&jam, _i, NULL);
	for (int i = 0; i < 3; i++)
		OK(tpe_execute(jam.pool, gate_pass, &jam.gate));
	OK(tpe_pool_resize(jam.pool, 1, 16));
	ck_assert_int_eq(stats_of(jam.pool).threads, 1);
	OK(tpe_pool_resize(jam.pool, 3, 16));
	gate_await_arrivals(&jam.gate, 3);
	ck_assert_int_eq(stats_of(jam.pool).threads, 3);
	/* One task is left, so one worker starts. */
	OK(tpe_pool_resize(jam.pool, 16, 16));
	gate_await_arrivals(&jam.gate, 4);
	ck_assert_int_eq(stats_of(jam.pool).threads, 4);
	jam_end(&jam);
}
END_TEST

START_TEST(idle_workers_above_a_lowered_max_leave_at_once)
{
	tpe_pool *pool = variant_pool(_i, "keep-alive=forever");

	grow_then_resize(pool, 8, 1, 3);
	check_threads_settle_at(pool, 3);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(busy_workers_above_a_lowered_max_leave_after_their_task)
{
	tpe_pool *pool = variant_pool(_i, "core=4 keep-alive=forever");
	struct gate first = {0};
	struct gate second = {0};

	occupy(pool, &first, 4);
	for (int i = 0; i < 4; i++)
		OK(tpe_execute(pool, gate_pass, &second));
	OK(tpe_pool_resize(pool, 1, 1));
	ck_assert_int_eq(stats_of(pool).threads, 4);
	gate_open(&first);
	gate_await_arrivals(&second, 1);
	check_threads_settle_at(pool, 1);
	ck_assert_int_eq(second.arrived, 1);
	gate_open(&second);
	ck_assert_uint_eq(settled_stats(pool).completed, 8);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static int resize_back_and_forth(void *pool)
{
	int failures = 0;

	for (int i = 0; i < 200; i++) {
		failures += tpe_pool_resize(pool, 2, 4) != 0;
		failures += tpe_pool_resize(pool, 8, 16) != 0;
		failures += tpe_pool_resize(pool, 1, 1) != 0;
	}
	return failures;
}

static bool has_a_requested_size(tpe_pool *pool)
{
	const tpe_stats stats = stats_of(pool);

	if (stats.core_threads == 1)
		return stats.max_threads == 1;
	return stats.max_threads == 2 * stats.core_threads;
}

START_TEST(concurrent_resizes_are_each_whole)
{
	tpe_pool *pool = variant_pool(_i, "core=2 max=4");
	struct caller resizers[2];
	struct probe probe = {0};
	int accepted = 0;
	int torn = 0;

	for (int i = 0; i < COUNT_OF(resizers); i++)
		caller_start(&resizers[i], resize_back_and_forth, pool);
	for (int i = 0; i < 2000; i++) {
		accepted += execute_probe(pool, &probe) == 0;
		torn += !has_a_requested_size(pool);
	}
	for (int i = 0; i < COUNT_OF(resizers); i++)
		OK(caller_result(&resizers[i]));
	ck_assert_int_eq(torn, 0);
	ck_assert_int_le(settled_stats(pool).largest, 16);
	EVENTUALLY(stats_of(pool).threads <= 1);
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(probe.runs + probe.drops, accepted);
}
END_TEST

START_TEST(prestart_stops_at_core)
{
	tpe_pool *pool = variant_pool(_i, "core=3 max=9");

	ck_assert_int_eq(tpe_pool_prestart(pool, 0), 0);
	ck_assert_int_eq(tpe_pool_prestart(pool, -1), -EINVAL);
	ck_assert_int_eq(tpe_pool_prestart(pool, 1), 1);
	ck_assert_int_eq(stats_of(pool).threads, 1);
	ck_assert_int_eq(tpe_pool_prestart(pool, INT_MAX), 2);
	ck_assert_int_eq(tpe_pool_prestart(pool, 1), 0);
	OK(tpe_pool_resize(pool, 5, 9));
	ck_assert_int_eq(stats_of(pool).threads, 3);
	ck_assert_int_eq(tpe_pool_prestart(pool, INT_MAX), 2);
	ck_assert_int_eq(stats_of(pool).threads, 5);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_terminated_pool_starts_no_worker)
{
	tpe_pool *pool = pool_of("core=2");

	OK(tpe_pool_shutdown(pool));
	ck_assert_int_eq(tpe_pool_prestart(pool, 2), 0);
	OK(tpe_pool_resize(pool, 4, 4));
	ck_assert_int_eq(stats_of(pool).largest, 0);
	OK(tpe_pool_destroy(pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("sizing");
	TCase *tcase = add_case(suite, "keep-alive");

	add_queues(tcase, surplus_workers_expire_and_core_workers_stay, ALL_QUEUES);
	add_queues(tcase, a_worker_stays_for_the_whole_keep_alive, ALL_QUEUES);
	add_queues(tcase, core_workers_expire_if_asked_and_come_back, ALL_QUEUES);
	add_queues(tcase, a_new_keep_alive_reaches_sleeping_workers, ALL_QUEUES);
	add_queues(tcase, surplus_workers_expire_under_a_trickle, ALL_QUEUES);

	tcase = add_case(suite, "resize");
	add_queues(tcase, raising_core_serves_the_backlog_and_raising_max_does_not, HOLDING_QUEUES);
	add_queues(tcase, idle_workers_above_a_lowered_max_leave_at_once, ALL_QUEUES);
	add_queues(tcase, busy_workers_above_a_lowered_max_leave_after_their_task, HOLDING_QUEUES);
	add_variants(tcase, concurrent_resizes_are_each_whole, FILLABLE_QUEUES, ALL_POLICIES);
	add_queues(tcase, concurrent_resizes_are_each_whole, ENDLESS_QUEUES);

	tcase = add_case(suite, "prestart");
	add_queues(tcase, prestart_stops_at_core, ALL_QUEUES);
	tcase_add_test(tcase, a_terminated_pool_starts_no_worker);
	return suite;
}
