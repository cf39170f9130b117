/* Cancelling futures, by their owners and by shutdown. */
#include "suite.h"

START_TEST(cancelling_a_queued_call_prevents_it_and_wakes_its_waiters)
{
	for (int interrupt = 0; interrupt < 2; interrupt++) {
		struct jam jam;
		struct probe probe = {0};
		struct caller waiter;

		jam_start(&jam, _i, NULL);
		tpe_future *future = submit_probe(jam.pool, &probe);

		caller_block(&waiter, get_future, future);
		ck_assert(tpe_future_cancel(future, interrupt));
		ck_assert(!tpe_future_cancel(future, interrupt));
		ck_assert_int_eq(caller_result(&waiter), -ECANCELED);
		ck_assert_uint_eq(stats_of(jam.pool).queued, 0);
		gate_open(&jam.gate);
		ck_assert_uint_eq(settled_stats(jam.pool).completed, 1);
		jam_end(&jam);
		ck_assert_int_eq(tpe_future_get(future, 0, NULL), -ECANCELED);
		ck_assert_int_eq(tpe_future_error(future), -ECANCELED);
		tpe_future_release(future);
		ASSERT_UNTOUCHED(&probe);
	}
}
END_TEST

static int cancel_and_release(void *future)
{
	const bool cancelled = tpe_future_cancel(future, false);

	tpe_future_release(future);
	return cancelled;
}

START_TEST(a_cancelled_call_frees_exactly_its_place)
{
	struct jam jam;
	struct probe kept = {0};
	struct probe cancelled = {0};
	int wrong = 0;

	jam_start(&jam, _i, NULL);
	for (int i = 1; i < CAPACITY; i++)
		OK(execute_probe(jam.pool, &kept));
	for (int i = 0; i < 3000; i++) {
		tpe_future *future = submit_probe(jam.pool, &cancelled);

		wrong += tpe_execute(jam.pool, do_nothing, NULL) != -EAGAIN;
		wrong += !cancel_and_release(future);
	}
	ck_assert_int_eq(wrong, 0);
	jam_end(&jam);
	ASSERT_OUTCOMES(&kept, CAPACITY - 1, 0);
	ASSERT_UNTOUCHED(&cancelled);
}
END_TEST

START_TEST(cancelling_lets_a_blocked_submitter_in)
{
	struct jam jam;
	struct probe probe = {0};
	struct caller submitter;

	jam_start(&jam, _i, NULL);
	struct offer offer = {.pool = jam.pool};

	for (int i = 1; i < CAPACITY; i++)
		OK(tpe_execute(jam.pool, do_nothing, NULL));
	tpe_future *future = submit_probe(jam.pool, &probe);

	caller_block(&submitter, execute_offer, &offer);
	ck_assert(cancel_and_release(future));
	OK(caller_result(&submitter));
	jam_end(&jam);
	ASSERT_RAN(&offer.probe);
}
END_TEST

/* One pass over the queue for each cancellation would not finish within the time limit. */
START_TEST(a_long_backlog_can_be_cancelled_from_its_far_end)
{
	enum { COUNT = 200000 };
	static tpe_future *futures[COUNT];
	struct jam jam;
	struct probe probe = {0};
	int cancelled = 0;

	jam_start(&jam, _i, NULL);
	for (int i = 0; i < COUNT; i++)
		futures[i] = submit_probe(jam.pool, &probe);
	for (int i = COUNT - 1; i > 0; i--)
		cancelled += cancel_and_release(futures[i]);
	ck_assert_int_eq(cancelled, COUNT - 1);
	ck_assert_uint_eq(stats_of(jam.pool).queued, 1);
	tpe_future_release(futures[0]);
	jam_end(&jam);
	ASSERT_RAN(&probe);
}
END_TEST

static const struct {
	bool interrupt;
	int returned;
	int outcome;
} running_calls[] = {
        {false, 0, 0}, {true, 0, 0}, {true, -EINTR, -ECANCELED}, {false, -EIO, -ECANCELED}};

struct running_call {
	struct gate gate;
	int returned;
	bool interrupted;
};

static int run_until_told(void *call, void **result)
{
	struct running_call *self = call;

	gate_pass(&self->gate);
	self->interrupted = tpe_interrupted();
	*result = self;
	return self->returned;
}

START_TEST(a_running_call_ends_only_when_it_returns)
{
	tpe_pool *pool = pool_of("core=1");
	struct running_call call = {.returned = running_calls[_i].returned};
	tpe_future *future = submit_call(pool, run_until_told, &call);
	void *result = NULL;

	gate_await_arrivals(&call.gate, 1);
	ck_assert(!tpe_future_cancel(future, running_calls[_i].interrupt));
	ck_assert_int_eq(tpe_future_get(future, 0, NULL), -ETIMEDOUT);
	gate_open(&call.gate);
	ck_assert_int_eq(tpe_future_get(future, PATIENCE, &result), running_calls[_i].outcome);
	ck_assert_ptr_eq(result, call.returned ? NULL : &call);
	ck_assert_int_eq(call.interrupted, running_calls[_i].interrupt);
	tpe_future_release(future);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(cancelling_an_ended_call_does_not_interrupt_its_successor)
{
	tpe_pool *pool = pool_of("core=1");
	struct probe probe = {0};
	struct running_call successor = {0};
	tpe_future *ended = submit_probe(pool, &probe);

	OK(tpe_submit(pool, run_until_told, &successor, NULL));
	gate_await_arrivals(&successor.gate, 1);
	ck_assert(!tpe_future_cancel(ended, true));
	gate_open(&successor.gate);
	tpe_future_release(ended);
	OK(tpe_pool_destroy(pool));
	ck_assert(!successor.interrupted);
}
END_TEST

START_TEST(shutdown_now_wakes_waiters_while_the_worker_is_still_busy)
{
	struct jam jam;
	struct probe calls = {0};
	struct probe plain = {0};
	tpe_future *futures[4];
	struct caller waiters[COUNT_OF(futures)];

	jam_start(&jam, _i, NULL);
	OK(execute_probe(jam.pool, &plain));
	ck_assert(cancel_and_release(submit_probe(jam.pool, &calls)));
	for (int i = 0; i < COUNT_OF(futures); i++) {
		futures[i] = submit_probe(jam.pool, &calls);
		caller_block(&waiters[i], get_future, futures[i]);
	}
	ck_assert_int_eq(tpe_pool_shutdown_now(jam.pool, reclaim_by_running, NULL),
	                 1 + COUNT_OF(futures));
	for (int i = 0; i < COUNT_OF(futures); i++) {
		ck_assert_int_eq(caller_result(&waiters[i]), -ECANCELED);
		tpe_future_release(futures[i]);
	}
	jam_end(&jam);
	ASSERT_RAN(&plain);
	ASSERT_UNTOUCHED(&calls);
}
END_TEST

START_TEST(a_cancellation_that_races_the_start_tells_the_truth)
{
	tpe_pool *pool = variant_pool(_i, "core=4");
	int wrong = 0;

	for (int i = 0; i < 3000; i++) {
		struct probe probe = {0};
		tpe_future *future = submit_probe(pool, &probe);

		for (volatile int delay = i % 1000; delay > 0; delay--)
			continue;
		const bool prevented = tpe_future_cancel(future, true);

		wrong += get_future(future) != (prevented ? -ECANCELED : 0);
		wrong += probe.runs == prevented;
		tpe_future_release(future);
	}
	ck_assert_int_eq(wrong, 0);
	const tpe_stats stats = settled_stats(pool);

	ck_assert_uint_eq(stats.completed + stats.cancelled, 3000);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(cancelling_is_safe_while_the_pool_is_destroyed)
{
	for (int round = 0; round < 100; round++) {
		tpe_pool *pool = variant_pool(_i, "core=1");
		struct probe probe = {0};
		tpe_future *futures[CAPACITY];
		struct caller destroyer;
		int cancelled = 0;

		for (int i = 0; i < CAPACITY; i++)
			futures[i] = submit_probe(pool, &probe);
		caller_start(&destroyer, destroy_pool, pool);
		for (int i = CAPACITY - 1; i >= 0; i--)
			cancelled += cancel_and_release(futures[i]);
		OK(caller_result(&destroyer));
		ck_assert_int_eq(probe.runs + cancelled, CAPACITY);
	}
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("cancel");
	TCase *tcase = add_case(suite, "queued");

	add_queues(tcase, cancelling_a_queued_call_prevents_it_and_wakes_its_waiters,
	           HOLDING_QUEUES);
	add_queues(tcase, a_cancelled_call_frees_exactly_its_place, BOUNDED_QUEUES);
	add_variants(tcase, cancelling_lets_a_blocked_submitter_in, BOUNDED_QUEUES, ONLY(BLOCK));
	add_queues(tcase, a_long_backlog_can_be_cancelled_from_its_far_end, ENDLESS_QUEUES);
	add_queues(tcase, shutdown_now_wakes_waiters_while_the_worker_is_still_busy,
	           HOLDING_QUEUES);

	tcase = add_case(suite, "running");
	tcase_add_loop_test(tcase, a_running_call_ends_only_when_it_returns, 0,
	                    COUNT_OF(running_calls));
	tcase_add_test(tcase, cancelling_an_ended_call_does_not_interrupt_its_successor);
	add_variants(tcase, a_cancellation_that_races_the_start_tells_the_truth, ALL_QUEUES,
	             ONLY(BLOCK));
	add_queues(tcase, cancelling_is_safe_while_the_pool_is_destroyed, HOLDING_QUEUES);
	return suite;
}
