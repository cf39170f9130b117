/* One-shot timers, and what shutdown does to timers. */
#include "fixtures.h"

static tpe_future *scheduled(tpe_pool *pool, tpe_duration delay, tpe_call_fn *call, void *arg)
{
	tpe_future *future = NULL;

	OK(tpe_schedule(pool, delay, call, arg, &future));
	return future;
}

START_TEST(bad_arguments_start_no_thread)
{
	struct nursery nursery = {0};
	tpe_pool *pool = nursery_pool(&nursery, "core=1");
	const tpe_call call = {.struct_size = sizeof(call), .call = idle_call};

	ck_assert_int_eq(tpe_schedule(NULL, 0, idle_call, NULL, NULL), -EINVAL);
	ck_assert_int_eq(tpe_schedule(pool, 0, NULL, NULL, NULL), -EINVAL);
	ck_assert_int_eq(tpe_schedule(pool, -1, idle_call, NULL, NULL), -EINVAL);
	for (tpe_duration period = -1; period <= 0; period++) {
		ck_assert_int_eq(tpe_schedule_at_fixed_rate(pool, 0, period, idle_call, NULL, NULL),
		                 -EINVAL);
		ck_assert_int_eq(
		        tpe_schedule_with_fixed_delay(pool, 0, period, idle_call, NULL, NULL),
		        -EINVAL);
	}
	ck_assert_int_eq(tpe_schedule_call(pool, 0, TPE_REPEAT_NEVER, 0, NULL, NULL), -EINVAL);
	ck_assert_int_eq(tpe_schedule_call(pool, 0, TPE_REPEAT_FIXED_DELAY + 1, 1, &call, NULL),
	                 -EINVAL);
	OK(tpe_pool_shutdown(pool));
	ck_assert_int_eq(tpe_schedule(pool, 0, idle_call, NULL, NULL), -ESHUTDOWN);
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(nursery.spawned, 0);
}
END_TEST

START_TEST(a_failed_timer_thread_is_tried_again)
{
	struct nursery nursery = {.failing = true};
	struct probe probe = {0};
	tpe_pool *pool = nursery_pool(&nursery, "core=1");

	ck_assert_int_eq(tpe_schedule(pool, BRIEFLY, probe_call, &probe, NULL), -EAGAIN);
	nursery.failing = false;
	ASSERT_ENDS(scheduled(pool, BRIEFLY, probe_call, &probe), 0, 0);
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(probe.runs, 1);
}
END_TEST

START_TEST(a_timer_due_without_a_worker_is_kept)
{
	struct nursery nursery = {0};
	tpe_pool *pool = nursery_pool(&nursery, "core=1");
	tpe_future *distant = scheduled(pool, TPE_HOURS, idle_call, NULL);

	nursery.failing = true;

	tpe_future *due = scheduled(pool, BRIEFLY, idle_call, NULL);

	EVENTUALLY(stats_of(pool).queued == 1);
	nursery.failing = false;
	ASSERT_ENDS(due, 0, 0);
	OK(tpe_pool_destroy(pool));
	ASSERT_ENDS(distant, -ECANCELED, -ECANCELED);
}
END_TEST

static int note_start(void *start, void **result)
{
	*(int64_t *)start = now();
	return tpe_worker_index() < 0 ? fail_call(NULL, result) : 0;
}

START_TEST(timers_run_on_a_worker_and_never_early)
{
	enum { COUNT = 100 };
	tpe_pool *pool = pool_of("core=%d max=3 queue=%s", _i % 2 * 3, queue_specs[_i / 2]);
	tpe_future *distant = scheduled(pool, TPE_FOREVER, idle_call, NULL);
	tpe_future *futures[COUNT];
	int64_t due[COUNT];
	int64_t started[COUNT];

	for (int i = 0; i < COUNT; i++) {
		const tpe_duration delay = 200 * TPE_MICROSECONDS * (i * 37 % COUNT);

		due[i] = now() + delay;
		futures[i] = scheduled(pool, delay, note_start, &started[i]);
	}
	for (int i = 0; i < COUNT; i++) {
		ASSERT_ENDS(futures[i], 0, 0);
		ck_assert_int_ge(started[i], due[i]);
	}
	ck_assert_uint_eq(stats_at_rest(pool).completed, COUNT);
	ck_assert(tpe_future_cancel(distant, false));
	ASSERT_ENDS(distant, -ECANCELED, -ECANCELED);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(equal_delays_keep_their_order)
{
	enum { COUNT = 10000 };
	static const char *const queues[] = {"unbounded", "priority", "bounded:4", "synchronous"};
	tpe_pool *pool = pool_of("core=1 queue=%s", queues[_i / 2]);
	struct ticket *tickets = tickets_new(COUNT);

	for (int i = 0; i < COUNT; i++)
		if (tpe_schedule(pool, _i % 2 * BRIEFLY, ticket_call, &tickets[i], NULL) != 0)
			ck_abort_msg("timer %d was refused", i);
	EVENTUALLY(*tickets->dispenser == COUNT);
	OK(tpe_pool_destroy(pool));
	assert_in_order(tickets, COUNT);
	free(tickets);
}
END_TEST

START_TEST(cancelling_some_leaves_the_others)
{
	enum { COUNT = 600 };
	struct gate gate = {0};
	struct probe probes[COUNT] = {0};
	tpe_future *futures[COUNT];
	tpe_pool *pool = held_pool(&gate, "queue=unbounded");

	/* Some are cancelled while pending and some when already queued. */
	for (int i = 0; i < COUNT; i++)
		futures[i] = scheduled(pool, 50 * TPE_MICROSECONDS * (i * 271 % COUNT), probe_call,
		                       &probes[i]);
	for (int i = 0; i < COUNT; i += 2)
		ck_assert(tpe_future_cancel(futures[i], false));
	gate_open(&gate);
	OK(tpe_future_wait_all(futures, COUNT, PATIENCE));
	OK(tpe_pool_destroy(pool));
	for (int i = 0; i < COUNT; i++)
		ck_assert_int_eq(probes[i].runs, i % 2);
	release_all(futures, COUNT);
}
END_TEST

START_TEST(a_full_pool_neither_loses_nor_blocks_timers)
{
	enum { COUNT = 8 };
	const int queue = ROOMY_QUEUES + _i / ALL_POLICIES;
	const int capacity = queue < HOLDING_QUEUES ? 4 : 0;
	const char *policy = policy_specs[_i % ALL_POLICIES];
	struct gate gate = {0};
	struct probe probes[COUNT] = {0};
	tpe_pool *pool = held_pool(&gate, "queue=%s policy=%s", queue_specs[queue], policy);

	for (int i = 0; i < capacity; i++)
		OK(tpe_execute(pool, idle_run, NULL));
	for (int i = 0; i < COUNT; i++)
		OK(tpe_schedule(pool, 100 * TPE_MICROSECONDS * i, probe_call, &probes[i], NULL));
	EVENTUALLY((int)stats_of(pool).queued == capacity + COUNT);
	ck_assert_uint_eq(stats_of(pool).rejected, 0);
	for (int i = 0; i < 2 * COUNT && strcmp(policy, "block") != 0; i++)
		tpe_execute(pool, idle_run, NULL);
	finish(pool, &gate);
	assert_each_ran_once(probes, COUNT);
}
END_TEST

static int get_forever(void *future, void **result)
{
	return tpe_future_get(future, TPE_FOREVER, result);
}

START_TEST(the_only_worker_can_wait_for_a_timer)
{
	tpe_pool *pool = pool_of("core=1");
	const int64_t due = now() + 10 * BRIEFLY;
	int64_t started = 0;
	tpe_future *timer = scheduled(pool, 10 * BRIEFLY, note_start, &started);

	ASSERT_ENDS(submitted(pool, get_forever, timer), 0, 0);
	ck_assert_int_ge(started, due);
	tpe_future_release(timer);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(cancelling_disposes_at_once)
{
	struct probe probe = {0};
	tpe_pool *pool = pool_of("core=1");
	const tpe_call call = {sizeof(call), probe_call, &probe, probe_dispose, 0, 0};
	tpe_future *future = NULL;

	OK(tpe_schedule_call(pool, TPE_HOURS, _i, TPE_HOURS, &call, &future));
	OK(tpe_pool_await_idle(pool, 0));
	ck_assert(tpe_future_cancel(future, false));
	ck_assert(!tpe_future_cancel(future, false));
	ck_assert_int_eq(probe.drops, 0);
	tpe_future_release(future);
	assert_dropped(&probe, -ECANCELED);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(shutdown_cancels_what_is_not_yet_due)
{
	const bool stop = _i % 2;
	struct gate gate = {0};
	tpe_pool *pool = held_pool(&gate, "queue=%s", queue_specs[_i / 2]);
	tpe_future *due = scheduled(pool, 1, idle_call, NULL);
	tpe_future *distant = scheduled(pool, TPE_HOURS, idle_call, NULL);

	EVENTUALLY(stats_of(pool).queued == 1);
	if (stop)
		ck_assert_int_eq(tpe_pool_shutdown_now(pool, NULL, NULL), 1);
	else
		OK(tpe_pool_shutdown(pool));
	ASSERT_ENDS(distant, -ECANCELED, -ECANCELED);
	finish(pool, &gate);
	ASSERT_ENDS(due, stop ? -ECANCELED : 0, stop ? -ECANCELED : 0);
}
END_TEST

START_TEST(kept_timers_run_after_shutdown)
{
	enum { CANCEL, STOP };
	tpe_pool *pool = pool_of("core=1 keep-timers=true");
	tpe_future *soon = scheduled(pool, 10 * BRIEFLY, idle_call, NULL);
	tpe_future *distant = scheduled(pool, TPE_HOURS, idle_call, NULL);
	tpe_future *periodic = NULL;

	OK(tpe_schedule_at_fixed_rate(pool, TPE_HOURS, 1, idle_call, NULL, &periodic));
	OK(tpe_pool_shutdown(pool));
	ck_assert_int_eq(tpe_schedule(pool, 0, idle_call, NULL, NULL), -ESHUTDOWN);
	ASSERT_ENDS(periodic, -ECANCELED, -ECANCELED);
	ASSERT_ENDS(soon, 0, 0);
	ck_assert_int_eq(tpe_pool_await_termination(pool, BRIEFLY), -ETIMEDOUT);
	if (_i == CANCEL)
		ck_assert(tpe_future_cancel(distant, false));
	else
		OK(tpe_pool_shutdown_now(pool, NULL, NULL));
	OK(tpe_pool_await_termination(pool, PATIENCE));
	ASSERT_ENDS(distant, -ECANCELED, -ECANCELED);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_million_cancelled_timers_leave_nothing)
{
	tpe_pool *pool = pool_of("core=1");
	const long before = resident_bytes();

	for (int i = 0; i < 1000000; i++) {
		tpe_future *future = NULL;

		if (tpe_schedule(pool, TPE_HOURS, idle_call, NULL, &future) != 0 ||
		    !tpe_future_cancel(future, false))
			ck_abort_msg("timer %d was not scheduled and cancelled", i);
		tpe_future_release(future);
	}
	ck_assert_int_lt(resident_bytes() - before, 4 * MEBIBYTE);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_pool_with_a_due_timer_is_not_idle)
{
	tpe_pool *pool = pool_of("core=1");
	struct probe probe = {0};

	for (int round = 1; round <= 200; round++) {
		OK(tpe_schedule(pool, 0, probe_call, &probe, NULL));
		OK(tpe_pool_await_idle(pool, PATIENCE));
		ck_assert_int_eq(probe.runs, round);
	}
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_distant_timer_among_many_wakes_the_timer_thread)
{
	tpe_pool *pool = pool_of("core=1");

	for (int i = 0; i < 2000; i++)
		OK(tpe_schedule(pool, TPE_HOURS, idle_call, NULL, NULL));

	const int64_t began = now();

	ASSERT_ENDS(scheduled(pool, 600 * TPE_MILLISECONDS, idle_call, NULL), 0, 0);
	ck_assert_int_ge(now() - began, 600 * TPE_MILLISECONDS);
	OK(tpe_pool_destroy(pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("timers");
	TCase *tcase = add_case(suite, "timers");
	TCase *native = add_case(suite, "native");

	tcase_set_tags(native, "native");
	tcase_add_test(tcase, bad_arguments_start_no_thread);
	tcase_add_test(tcase, a_failed_timer_thread_is_tried_again);
	tcase_add_test(tcase, a_timer_due_without_a_worker_is_kept);
	tcase_add_loop_test(tcase, timers_run_on_a_worker_and_never_early, 0, 2 * ALL_QUEUES);
	tcase_add_loop_test(tcase, equal_delays_keep_their_order, 0, 8);
	tcase_add_test(tcase, cancelling_some_leaves_the_others);
	tcase_add_loop_test(tcase, a_full_pool_neither_loses_nor_blocks_timers, 0,
	                    (ALL_QUEUES - ROOMY_QUEUES) * ALL_POLICIES);
	tcase_add_test(tcase, the_only_worker_can_wait_for_a_timer);
	tcase_add_loop_test(tcase, cancelling_disposes_at_once, 0, TPE_REPEAT_FIXED_DELAY + 1);
	tcase_add_loop_test(tcase, shutdown_cancels_what_is_not_yet_due, 0, 2 * ALL_QUEUES);
	tcase_add_loop_test(tcase, kept_timers_run_after_shutdown, 0, 2);
	tcase_add_test(native, a_million_cancelled_timers_leave_nothing);
	tcase_add_test(tcase, a_pool_with_a_due_timer_is_not_idle);
	tcase_add_test(tcase, a_distant_timer_among_many_wakes_the_timer_thread);
	return suite;
}
