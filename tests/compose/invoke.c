/* tpe_invoke_all() and tpe_invoke_any(). */
#include "fixtures.h"

static int invoke(bool any, tpe_pool *pool, tpe_invocation *calls, size_t count, tpe_duration limit)
{
	return any ? tpe_invoke_any(pool, calls, count, limit, NULL)
	           : tpe_invoke_all(pool, calls, count, limit);
}

START_TEST(bad_arguments_run_nothing)
{
	tpe_pool *pool = pool_of("core=1");
	struct probe probe = {0};
	tpe_invocation calls[] = {{.call = probe_call, .arg = &probe}, {.call = NULL}};

	ck_assert_int_eq(invoke(_i, pool, calls, 0, 0), _i ? -EINVAL : 0);
	ck_assert_int_eq(invoke(_i, NULL, calls, 1, PATIENCE), -EINVAL);
	ck_assert_int_eq(invoke(_i, pool, NULL, 1, PATIENCE), -EINVAL);
	ck_assert_int_eq(invoke(_i, pool, calls, 1, -1), -EINVAL);
	ck_assert_int_eq(invoke(_i, pool, calls + 1, 1, PATIENCE), -EINVAL);
	OK(tpe_pool_shutdown(pool));
	ck_assert_int_eq(invoke(_i, pool, calls, 1, PATIENCE), -ESHUTDOWN);
	ck_assert_int_eq(calls[0].status, -ECANCELED);
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(probe.runs, 0);
}
END_TEST

START_TEST(all_collects_every_result)
{
	enum { COUNT = 200 };
	tpe_pool *pool = pool_of("core=3 queue=%s policy=caller-runs", queue_specs[_i]);
	struct probe probes[COUNT] = {0};
	tpe_invocation calls[COUNT];

	for (int i = 0; i < COUNT; i++)
		calls[i] = (tpe_invocation){probe_call, &probes[i], NULL, 1, 1};
	OK(tpe_invoke_all(pool, calls, COUNT, TPE_FOREVER));
	assert_each_ran_once(probes, COUNT);
	for (int i = 0; i < COUNT; i++)
		ck_assert(calls[i].result == &probes[i] && !calls[i].status && !calls[i].error);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(failures_are_reported_one_by_one)
{
	tpe_pool *pool = pool_of("core=1");
	tpe_invocation calls[] = {{.call = fail_call}, {.call = exit_call}, {.call = idle_call}};
	size_t winner = 0;

	ck_assert_int_eq(invoke(_i, pool, calls, 2, PATIENCE), -TPE_EFAILED);
	ck_assert_int_eq(calls[0].status, -TPE_EFAILED);
	ck_assert_int_eq(calls[0].error, CALL_ERROR);
	ck_assert_int_eq(calls[1].status, -TPE_EFAILED);
	ck_assert_int_eq(calls[1].error, -EOWNERDEAD);
	if (_i) {
		OK(tpe_invoke_any(pool, calls, 3, PATIENCE, &winner));
		ck_assert_int_eq(winner, 2);
	} else {
		ck_assert_int_eq(tpe_invoke_all(pool, calls, 3, PATIENCE), -TPE_EFAILED);
	}
	OK(calls[2].status);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static int succeed_after_rival_starts(void *gate, void **result)
{
	while (!((struct gate *)gate)->arrived)
		tpe_sleep(TPE_MILLISECONDS / 10);
	return idle_call(gate, result);
}

static int succeed_when_interrupted(void *gate, void **result)
{
	interruptible_call(gate, result);
	return idle_call(gate, result);
}

START_TEST(any_interrupts_and_awaits_the_losers)
{
	tpe_pool *pool = pool_of("core=2");
	struct gate gate = {0};
	tpe_invocation calls[] = {
	        {.call = _i ? succeed_when_interrupted : interruptible_call, .arg = &gate},
	        {.call = succeed_after_rival_starts, .arg = &gate},
	};
	size_t winner = 0;

	OK(tpe_invoke_any(pool, calls, 2, TPE_FOREVER, &winner));
	ck_assert_int_eq(winner, 1);
	ck_assert_ptr_eq(calls[1].result, &gate);
	ck_assert_int_eq(calls[0].status, _i ? 0 : -ECANCELED);
	ck_assert_ptr_eq(calls[0].result, _i ? &gate : NULL);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(the_time_limit_cancels_the_rest)
{
	tpe_pool *pool = pool_of("core=1");
	struct gate gate = {0};
	tpe_invocation calls[] = {{.call = interruptible_call, .arg = &gate},
	                          {.call = interruptible_call, .arg = &gate}};
	const int64_t start = now();

	ck_assert_int_eq(invoke(_i, pool, calls, 2, BRIEFLY), -ETIMEDOUT);
	ck_assert_int_ge(now() - start, BRIEFLY);
	ck_assert_int_eq(calls[0].status, -ECANCELED);
	ck_assert_int_eq(calls[1].status, -ECANCELED);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_full_pool_leaves_nothing_queued)
{
	static const struct {
		const char *settings;
		int expected;
	} cases[] = {
	        {"queue=bounded:1 policy=abort", -EAGAIN},
	        {"queue=synchronous policy=discard", -ECANCELED},
	        {"queue=bounded:1 policy=block:timeout=1ms", -ETIMEDOUT},
	};
	struct gate gate = {0};
	struct probe probe = {0};
	tpe_pool *pool = held_pool(&gate, "%s", cases[_i / 2].settings);
	tpe_invocation calls[3];

	for (int i = 0; i < 3; i++)
		calls[i] = (tpe_invocation){.call = probe_call, .arg = &probe};
	ck_assert_int_eq(invoke(_i % 2, pool, calls, 3, PATIENCE), cases[_i / 2].expected);
	for (int i = 0; i < 3; i++)
		ck_assert_int_eq(calls[i].status, -ECANCELED);
	ck_assert_uint_eq(stats_of(pool).queued, 0);
	finish(pool, &gate);
	ck_assert_int_eq(probe.runs, 0);
}
END_TEST

struct nested {
	bool any;
	tpe_pool *pool;
	tpe_invocation calls[2];
};

static int invoke_from_task(void *arg, void **result)
{
	struct nested *nested = arg;

	(void)result;
	return invoke(nested->any, nested->pool, nested->calls, 2, TPE_FOREVER);
}

START_TEST(the_only_worker_can_invoke)
{
	struct nested nested = {_i, pool_of("core=1"), {{.call = idle_call}, {.call = idle_call}}};

	ASSERT_ENDS(submitted(nested.pool, invoke_from_task, &nested), 0, 0);
	ck_assert_int_eq(!nested.calls[0].status + !nested.calls[1].status, _i ? 1 : 2);
	OK(tpe_pool_destroy(nested.pool));
}
END_TEST

START_TEST(interruption_reaches_the_calls)
{
	struct gate gate = {0};
	const tpe_invocation endless = {.call = interruptible_call, .arg = &gate};
	struct nested nested = {_i, pool_of("core=2"), {endless, endless}};
	tpe_pool *outer = pool_of("core=1");
	tpe_future *future = submitted(outer, invoke_from_task, &nested);

	gate_await_arrivals(&gate, 2);
	OK(tpe_pool_shutdown_now(outer, NULL, NULL));
	OK(tpe_pool_destroy(outer));
	ck_assert_int_eq(tpe_future_error(future), -EINTR);
	ck_assert_int_eq(nested.calls[0].status, -ECANCELED);
	ck_assert_int_eq(nested.calls[1].status, -ECANCELED);
	tpe_future_release(future);
	OK(tpe_pool_destroy(nested.pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("invoke");
	TCase *tcase = add_case(suite, "invoke");

	tcase_add_loop_test(tcase, bad_arguments_run_nothing, 0, 2);
	tcase_add_loop_test(tcase, all_collects_every_result, 0, ALL_QUEUES);
	tcase_add_loop_test(tcase, failures_are_reported_one_by_one, 0, 2);
	tcase_add_loop_test(tcase, any_interrupts_and_awaits_the_losers, 0, 2);
	tcase_add_loop_test(tcase, the_time_limit_cancels_the_rest, 0, 2);
	tcase_add_loop_test(tcase, a_full_pool_leaves_nothing_queued, 0, 6);
	tcase_add_loop_test(tcase, the_only_worker_can_invoke, 0, 2);
	tcase_add_loop_test(tcase, interruption_reaches_the_calls, 0, 2);
	return suite;
}
