/* Submitting calls, collecting their results and disposing of them. */
#include "suite.h"

START_TEST(an_ended_future_keeps_its_result_and_outlives_its_pool)
{
	tpe_pool *pool = variant_pool(_i, "core=1");
	struct probe probe = {0};
	tpe_future *future = submit_probe(pool, &probe);
	const tpe_duration timeouts[] = {TPE_FOREVER, 0, 1, TPE_FOREVER - 1};

	OK(get_future(future));
	OK(tpe_pool_destroy(pool));
	for (int i = 0; i < COUNT_OF(timeouts); i++) {
		void *result = NULL;

		ck_assert(!tpe_future_cancel(future, i % 2));
		OK(tpe_future_get(future, timeouts[i], &result));
		ck_assert_ptr_eq(result, &probe);
		OK(tpe_future_error(future));
	}
	tpe_future_release(future);
	ASSERT_RAN(&probe);
}
END_TEST

static int store_nothing(void *unused UNUSED, void **result UNUSED)
{
	return 0;
}

START_TEST(a_call_that_stores_nothing_gives_null)
{
	tpe_pool *pool = pool_of("core=1");
	tpe_future *future = submit_call(pool, store_nothing, NULL);
	void *result = pool;

	OK(tpe_future_get(future, PATIENCE, &result));
	ck_assert_ptr_null(result);
	tpe_future_release(future);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static int get_future_in_time(void *future)
{
	return tpe_future_get(future, PATIENCE, NULL);
}

START_TEST(get_times_out_and_then_every_waiter_wakes)
{
	tpe_pool *pool = variant_pool(_i, "core=1");
	struct gate gate = {0};
	struct probe probe = {.gate = &gate};
	tpe_future *future = submit_probe(pool, &probe);
	struct caller waiters[4];

	for (int i = 0; i < COUNT_OF(waiters); i++)
		caller_block(&waiters[i], i % 2 ? get_future : get_future_in_time, future);
	ck_assert_int_eq(tpe_future_get(future, 0, NULL), -ETIMEDOUT);
	ck_assert_int_eq(tpe_future_get(future, -1, NULL), -EINVAL);
	ck_assert_int_eq(tpe_future_get(future, INT64_MIN, NULL), -EINVAL);
	ASSERT_TIMES_OUT(tpe_future_get(future, MOMENT, NULL));
	OK(tpe_future_error(future));
	gate_open(&gate);
	for (int i = 0; i < COUNT_OF(waiters); i++)
		OK(caller_result(&waiters[i]));
	tpe_future_release(future);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(bad_arguments_are_invalid)
{
	tpe_pool *pool = pool_from(NULL);
	tpe_future *future = (tpe_future *)pool;
	const tpe_call no_function = TPE_CALL_INIT;
	const tpe_call no_size = {.call = store_nothing};

	ck_assert_int_eq(tpe_submit(pool, NULL, NULL, &future), -EINVAL);
	ck_assert_ptr_null(future);
	ck_assert_int_eq(tpe_submit_call(pool, NULL, &future), -EINVAL);
	ck_assert_int_eq(tpe_submit_call(pool, &no_function, &future), -EINVAL);
	ck_assert_int_eq(tpe_submit_call(pool, &no_size, &future), -EINVAL);
	ck_assert_int_eq(tpe_future_get(NULL, 0, NULL), -EINVAL);
	ck_assert_int_eq(tpe_future_error(NULL), -EINVAL);
	ck_assert(!tpe_future_cancel(NULL, true));
	tpe_future_release(NULL);
	OK(tpe_pool_destroy(pool));
}
END_TEST

struct parcel {
	struct probe probe; /* first, so that probe_call() can take the parcel */
	atomic_int disposals;
	void *uncollected;
};

static void dispose_parcel(void *parcel, void *uncollected)
{
	struct parcel *self = parcel;

	self->uncollected = uncollected;
	self->disposals++;
}

static int submit_parcel(tpe_pool *pool, struct parcel *parcel, tpe_future **out)
{
	tpe_call call = TPE_CALL_INIT;

	call.call = probe_call;
	call.arg = parcel;
	call.dispose = dispose_parcel;
	return tpe_submit_call(pool, &call, out);
}

START_TEST(releasing_early_does_not_cancel_and_dispose_gets_the_result)
{
	struct jam jam;
	struct parcel parcels[2] = {0};
	tpe_future *future = NULL;

	jam_start(&jam, _i, NULL);
	OK(submit_parcel(jam.pool, &parcels[0], NULL));
	OK(submit_parcel(jam.pool, &parcels[1], &future));
	tpe_future_release(future);
	ck_assert_int_eq(parcels[0].disposals + parcels[1].disposals, 0);
	jam_end(&jam);
	for (int i = 0; i < COUNT_OF(parcels); i++) {
		ASSERT_RAN(&parcels[i].probe);
		ck_assert_int_eq(parcels[i].disposals, 1);
		ck_assert_ptr_eq(parcels[i].uncollected, &parcels[i]);
	}
}
END_TEST

START_TEST(dispose_waits_for_the_release_and_skips_a_collected_result)
{
	const bool collect = _i;
	tpe_pool *pool = pool_of("core=1");
	struct parcel parcel = {0};
	tpe_future *future = NULL;
	void *result = NULL;

	OK(submit_parcel(pool, &parcel, &future));
	OK(tpe_future_get(future, PATIENCE, collect ? &result : NULL));
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(parcel.disposals, 0);
	tpe_future_release(future);
	ck_assert_int_eq(parcel.disposals, 1);
	ck_assert_ptr_eq(parcel.uncollected, collect ? NULL : &parcel);
}
END_TEST

START_TEST(a_cancelled_call_is_disposed_of_and_a_refused_one_is_not)
{
	struct jam jam;
	struct parcel cancelled = {0};
	struct parcel refused = {0};
	tpe_future *future = NULL;

	jam_start(&jam, _i, NULL);
	OK(submit_parcel(jam.pool, &cancelled, &future));
	ck_assert(tpe_future_cancel(future, false));
	tpe_future_release(future);
	ck_assert_int_eq(cancelled.disposals, 1);
	OK(tpe_pool_shutdown(jam.pool));
	ck_assert_int_eq(submit_parcel(jam.pool, &refused, &future), -ESHUTDOWN);
	ck_assert_ptr_null(future);
	jam_end(&jam);
	ck_assert_int_eq(cancelled.disposals, 1);
	ck_assert_ptr_null(cancelled.uncollected);
	ck_assert_int_eq(refused.disposals, 0);
}
END_TEST

/* A task that submits a call to its own pool and waits for it. */
struct family {
	tpe_pool *pool;
	tpe_duration patience;
	struct probe child, stranger;
	int stranger_runs_meanwhile;
};

static int wait_for_child(void *family)
{
	struct family *self = family;

	execute_probe(self->pool, &self->stranger);
	tpe_future *child = submit_probe(self->pool, &self->child);

	execute_probe(self->pool, &self->stranger);
	const int result = tpe_future_get(child, self->patience, NULL);

	self->stranger_runs_meanwhile = self->stranger.runs;
	tpe_future_release(child);
	return result;
}

START_TEST(a_worker_runs_the_child_that_it_waits_for_and_nothing_else)
{
	struct family family = {.pool = variant_pool(_i, "core=1"), .patience = TPE_FOREVER};

	OK(result_in_task(family.pool, wait_for_child, &family));
	ck_assert_int_eq(family.stranger_runs_meanwhile, 0);
	ck_assert_uint_eq(settled_stats(family.pool).completed, 4);
	OK(tpe_pool_destroy(family.pool));
	ASSERT_RAN(&family.child);
	ASSERT_OUTCOMES(&family.stranger, 2, 0);
}
END_TEST

START_TEST(a_worker_that_waits_with_a_timeout_runs_nothing)
{
	struct family family = {.pool = variant_pool(_i, "core=1"), .patience = MOMENT};

	ck_assert_int_eq(result_in_task(family.pool, wait_for_child, &family), -ETIMEDOUT);
	OK(tpe_pool_destroy(family.pool));
	ASSERT_RAN(&family.child);
}
END_TEST

START_TEST(a_worker_does_not_run_the_calls_of_another_pool)
{
	tpe_pool *pool = pool_of("core=1");
	struct jam jam;
	struct probe probe = {0};
	struct caller waiter;

	jam_start(&jam, _i, NULL);
	tpe_future *future = submit_probe(jam.pool, &probe);

	caller_execute(&waiter, pool, get_future, future);
	caller_await_asleep(&waiter);
	jam_end(&jam);
	OK(caller_result(&waiter));
	tpe_future_release(future);
	OK(tpe_pool_destroy(pool));
}
END_TEST

struct term {
	tpe_pool *pool;
	int index;
	int value;
};

static int fibonacci(void *term, void **result UNUSED)
{
	struct term *self = term;
	struct term parts[] = {{self->pool, self->index - 1, 0}, {self->pool, self->index - 2, 0}};
	tpe_future *futures[2];

	self->value = self->index;
	if (self->index < 2)
		return 0;
	for (int i = 0; i < 2; i++)
		futures[i] = submit_call(self->pool, fibonacci, &parts[i]);
	const int error = get_future(futures[0]) | get_future(futures[1]);

	for (int i = 0; i < 2; i++)
		tpe_future_release(futures[i]);
	self->value = parts[0].value + parts[1].value;
	return error;
}

START_TEST(recursion_through_futures_needs_no_more_workers)
{
	struct term term = {.pool = variant_pool(_i, "core=4"), .index = 16};
	tpe_future *future = submit_call(term.pool, fibonacci, &term);

	OK(get_future(future));
	ck_assert_int_eq(term.value, 987);
	tpe_future_release(future);
	OK(tpe_pool_destroy(term.pool));
}
END_TEST

static int wait_for_self(void *future, void **result UNUSED)
{
	return get_future(*(tpe_future **)future);
}

START_TEST(a_call_cannot_wait_for_itself)
{
	struct jam jam;
	tpe_future *future = NULL;

	jam_start(&jam, UNBOUNDED, NULL);
	future = submit_call(jam.pool, wait_for_self, &future);
	jam_end(&jam);
	ck_assert_int_eq(tpe_future_error(future), -EDEADLK);
	tpe_future_release(future);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("futures");
	TCase *tcase = add_case(suite, "get");

	add_queues(tcase, an_ended_future_keeps_its_result_and_outlives_its_pool, ALL_QUEUES);
	tcase_add_test(tcase, a_call_that_stores_nothing_gives_null);
	add_queues(tcase, get_times_out_and_then_every_waiter_wakes, ALL_QUEUES);
	tcase_add_test(tcase, bad_arguments_are_invalid);

	tcase = add_case(suite, "dispose");
	add_queues(tcase, releasing_early_does_not_cancel_and_dispose_gets_the_result,
	           HOLDING_QUEUES);
	tcase_add_loop_test(tcase, dispose_waits_for_the_release_and_skips_a_collected_result, 0,
	                    2);
	add_queues(tcase, a_cancelled_call_is_disposed_of_and_a_refused_one_is_not, HOLDING_QUEUES);

	tcase = add_case(suite, "inline");
	add_queues(tcase, a_worker_runs_the_child_that_it_waits_for_and_nothing_else,
	           HOLDING_QUEUES);
	add_queues(tcase, a_worker_that_waits_with_a_timeout_runs_nothing, HOLDING_QUEUES);
	add_queues(tcase, a_worker_does_not_run_the_calls_of_another_pool, HOLDING_QUEUES);
	add_variants(tcase, recursion_through_futures_needs_no_more_workers, ALL_QUEUES,
	             ONLY(CALLER_RUNS));
	tcase_add_test(tcase, a_call_cannot_wait_for_itself);
	return suite;
}
