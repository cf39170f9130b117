/* Repeating timers. Time bounds are lower bounds only, which no load can break. */
#include "fixtures.h"

#define PERIOD (5 * TPE_MILLISECONDS)
enum { RUNS = 6, STALLED_TICKS = 20 };

struct ticker {
	struct gate *first_gate; /* optional: holds the first run */
	tpe_duration busy;       /* the length of each run */
	tpe_call_fn *last_call;  /* optional: what run number RUNS ends with */
	atomic_int runs;
	atomic_int inside;
	atomic_int overlaps;
	int64_t starts[RUNS];
	int64_t ends[RUNS];
};

static int tick(void *arg, void **result)
{
	struct ticker *self = arg;
	const int run = self->runs;
	const int64_t start = now();

	if (atomic_fetch_add(&self->inside, 1) != 0)
		atomic_fetch_add(&self->overlaps, 1);
	if (run == 0 && self->first_gate)
		gate_pass(self->first_gate);
	tpe_sleep(self->busy);
	if (run < RUNS) {
		self->starts[run] = start;
		self->ends[run] = now();
	}
	atomic_fetch_sub(&self->inside, 1);
	atomic_fetch_add(&self->runs, 1);
	return run == RUNS - 1 && self->last_call ? self->last_call(NULL, result) : 0;
}

static tpe_future *repeating(tpe_pool *pool, tpe_repeat repeat, tpe_duration period,
                             struct ticker *ticker)
{
	const tpe_call call = {.struct_size = sizeof(call), .call = tick, .arg = ticker};
	tpe_future *future = NULL;

	if (repeat == TPE_REPEAT_FIXED_RATE)
		OK(tpe_schedule_at_fixed_rate(pool, 0, period, tick, ticker, &future));
	else if (repeat == TPE_REPEAT_FIXED_DELAY)
		OK(tpe_schedule_with_fixed_delay(pool, 0, period, tick, ticker, &future));
	else
		OK(tpe_schedule_call(pool, 0, repeat, period, &call, &future));
	return future;
}

static void cancel_and_await(tpe_future *future)
{
	ck_assert(tpe_future_cancel(future, false));
	ASSERT_ENDS(future, -ECANCELED, -ECANCELED);
}

START_TEST(runs_are_never_early_and_never_overlap)
{
	const tpe_repeat repeat = TPE_REPEAT_FIXED_RATE + _i / 2;
	struct ticker ticker = {.busy = _i % 2 ? PERIOD * 3 / 2 : 0};
	tpe_pool *pool = pool_of("core=4");
	const int64_t origin = now();
	tpe_future *future = repeating(pool, repeat, PERIOD, &ticker);

	EVENTUALLY(ticker.runs >= RUNS);
	cancel_and_await(future);
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(ticker.overlaps, 0);
	for (int i = 1; i < RUNS; i++) {
		ck_assert_int_ge(ticker.starts[i], origin + i * PERIOD);
		if (repeat == TPE_REPEAT_FIXED_DELAY)
			ck_assert_int_ge(ticker.starts[i], ticker.ends[i - 1] + PERIOD);
	}
}
END_TEST

START_TEST(missed_ticks_are_skipped_unless_asked_for)
{
	struct gate gate = {0};
	struct ticker ticker = {.first_gate = &gate};
	tpe_pool *pool = pool_of("core=2");
	tpe_future *future =
	        repeating(pool, _i ? TPE_REPEAT_CATCH_UP : TPE_REPEAT_FIXED_RATE, PERIOD, &ticker);

	gate_await_arrivals(&gate, 1);
	let_pass(STALLED_TICKS * PERIOD);
	gate_open(&gate);
	EVENTUALLY(ticker.runs >= RUNS);
	if (_i)
		EVENTUALLY(ticker.runs > (now() - ticker.ends[0]) / PERIOD + STALLED_TICKS / 2);
	else
		ck_assert_int_ge(ticker.starts[RUNS - 1], ticker.ends[0] + (RUNS - 2) * PERIOD);
	cancel_and_await(future);
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(ticker.overlaps, 0);
}
END_TEST

START_TEST(an_endless_period_runs_once)
{
	struct ticker ticker = {0};
	tpe_pool *pool = pool_of("core=1");
	tpe_future *future = repeating(pool, _i, TPE_FOREVER, &ticker);

	EVENTUALLY(ticker.runs > 0);
	ck_assert_int_eq(tpe_future_get(future, 5 * BRIEFLY, NULL), -ETIMEDOUT);
	OK(tpe_pool_destroy(pool));
	ASSERT_ENDS(future, -ECANCELED, -ECANCELED);
	ck_assert_int_eq(ticker.runs, 1);
}
END_TEST

static void note_uncaught(const tpe_task *task, int error, void *probe)
{
	(void)task;
	probe_drop(probe, error);
}

static int call_that_marks_failure(void *arg, void **result)
{
	fail_run(arg);
	return idle_call(arg, result);
}

START_TEST(a_failure_is_reported_and_ends_only_its_own_timer)
{
	static tpe_call_fn *const calls[] = {fail_call, call_that_marks_failure, exit_call};
	static const int errors[] = {CALL_ERROR, RUN_ERROR, -EOWNERDEAD};
	struct ticker failing = {.last_call = calls[_i]};
	struct ticker healthy = {0};
	struct probe uncaught = {0};
	tpe_config config = TPE_CONFIG_INIT;
	tpe_future *once = NULL;

	config.core_threads = 1;
	config.on_uncaught = note_uncaught;
	config.user_data = &uncaught;

	tpe_pool *pool = pool_from(&config);
	tpe_future *other = repeating(pool, TPE_REPEAT_FIXED_DELAY, PERIOD / 10, &healthy);

	ASSERT_ENDS(repeating(pool, TPE_REPEAT_FIXED_RATE, PERIOD / 10, &failing), -TPE_EFAILED,
	            errors[_i]);
	assert_dropped(&uncaught, errors[_i]);
	OK(tpe_schedule(pool, 1, calls[_i], NULL, &once));
	ASSERT_ENDS(once, -TPE_EFAILED, errors[_i]);
	ck_assert_int_eq(uncaught.drops, 2);

	const int so_far = healthy.runs;

	EVENTUALLY(healthy.runs > so_far + RUNS);
	cancel_and_await(other);
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(failing.runs, RUNS);
}
END_TEST

START_TEST(a_run_in_progress_is_the_last)
{
	enum { CANCEL, SHUTDOWN, STOP };
	struct gate gate = {0};
	struct ticker ticker = {.first_gate = &gate};
	tpe_pool *pool = pool_of("core=2 keep-timers=true");
	tpe_future *future = repeating(pool, TPE_REPEAT_FIXED_RATE + _i / 3, 1, &ticker);

	gate_await_arrivals(&gate, 1);
	if (_i % 3 == CANCEL)
		ck_assert(tpe_future_cancel(future, false));
	else if (_i % 3 == SHUTDOWN)
		OK(tpe_pool_shutdown(pool));
	else
		OK(tpe_pool_shutdown_now(pool, NULL, NULL));
	ck_assert_int_eq(tpe_future_get(future, BRIEFLY, NULL), -ETIMEDOUT);
	gate_open(&gate);
	ASSERT_ENDS(future, -ECANCELED, -ECANCELED);
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(ticker.runs, 1);
}
END_TEST

START_TEST(cancel_can_interrupt_a_run)
{
	struct ticker ticker = {.busy = TPE_FOREVER};
	tpe_pool *pool = pool_of("core=1");
	tpe_future *future = repeating(pool, TPE_REPEAT_FIXED_RATE, 1, &ticker);

	EVENTUALLY(ticker.inside);
	ck_assert(tpe_future_cancel(future, true));
	ASSERT_ENDS(future, -ECANCELED, -ECANCELED);
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(ticker.runs, 1);
}
END_TEST

START_TEST(a_late_run_is_skipped_and_the_timer_goes_on)
{
	struct gate gate = {0};
	struct ticker ticker = {0};
	tpe_pool *pool = held_pool(&gate, "queue=synchronous");
	const tpe_call call = {sizeof(call), tick, &ticker, NULL, 4 * PERIOD, 0};
	tpe_future *future = NULL;

	OK(tpe_schedule_call(pool, 0, _i, PERIOD, &call, &future));
	let_pass(5 * PERIOD);
	ck_assert_uint_le(stats_of(pool).queued, 1);
	gate_open(&gate);
	if (_i == TPE_REPEAT_NEVER) {
		ASSERT_ENDS(future, -ECANCELED, -ETIMEDOUT);
	} else {
		EVENTUALLY(ticker.runs > 0);
		cancel_and_await(future);
	}
	ck_assert_uint_ge(stats_at_rest(pool).expired, 1);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(cancel_races_every_phase_of_a_run)
{
	enum { COUNT = 8 };
	tpe_pool *pool = pool_of("core=6 queue=%s", queue_specs[_i]);

	for (int round = 0; round < 30; round++) {
		struct ticker tickers[COUNT] = {0};
		tpe_future *futures[COUNT];
		int runs[COUNT];

		for (int i = 0; i < COUNT; i++)
			futures[i] = repeating(pool, TPE_REPEAT_FIXED_RATE + i % 3,
			                       20 * TPE_MICROSECONDS, &tickers[i]);
		EVENTUALLY(tickers[round % COUNT].runs >= round % 3);
		for (int i = 0; i < COUNT; i++) {
			cancel_and_await(futures[i]);
			runs[i] = tickers[i].runs;
		}
		OK(tpe_pool_await_idle(pool, PATIENCE));
		for (int i = 0; i < COUNT; i++)
			ck_assert(tickers[i].runs == runs[i] && tickers[i].overlaps == 0);
	}
	OK(tpe_pool_destroy(pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("periodic");
	TCase *tcase = add_case(suite, "periodic");

	tcase_add_loop_test(tcase, runs_are_never_early_and_never_overlap, 0, 6);
	tcase_add_loop_test(tcase, missed_ticks_are_skipped_unless_asked_for, 0, 2);
	tcase_add_loop_test(tcase, an_endless_period_runs_once, TPE_REPEAT_FIXED_RATE,
	                    TPE_REPEAT_FIXED_DELAY + 1);
	tcase_add_loop_test(tcase, a_failure_is_reported_and_ends_only_its_own_timer, 0, 3);
	tcase_add_loop_test(tcase, a_run_in_progress_is_the_last, 0, 9);
	tcase_add_test(tcase, cancel_can_interrupt_a_run);
	tcase_add_loop_test(tcase, a_late_run_is_skipped_and_the_timer_goes_on, 0,
	                    TPE_REPEAT_FIXED_DELAY + 1);
	tcase_add_loop_test(tcase, cancel_races_every_phase_of_a_run, 0, ALL_QUEUES);
	return suite;
}
