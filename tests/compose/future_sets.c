/* Waiting for any or all of a set of futures. */
#include "fixtures.h"

START_TEST(bad_and_empty_sets)
{
	tpe_pool *pool = pool_of("core=1");
	tpe_future *set[] = {submitted(pool, idle_call, NULL), NULL};

	OK(tpe_future_wait_all(NULL, 0, 0));
	ck_assert_int_eq(tpe_future_wait_any(set, 0, 0, NULL), -EINVAL);
	ck_assert_int_eq(tpe_future_wait_all(NULL, 1, 0), -EINVAL);
	ck_assert_int_eq(tpe_future_wait_any(NULL, 1, 0, NULL), -EINVAL);
	ck_assert_int_eq(tpe_future_wait_all(set, 2, PATIENCE), -EINVAL);
	ck_assert_int_eq(tpe_future_wait_any(set, 2, PATIENCE, NULL), -EINVAL);
	ck_assert_int_eq(tpe_future_wait_all(set, 1, -1), -EINVAL);
	ck_assert_int_eq(tpe_future_wait_any(set, 1, -1, NULL), -EINVAL);
	tpe_future_release(set[0]);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(all_waits_for_every_kind_of_end)
{
	struct gate gate = {0};
	struct probe last = {0};
	tpe_pool *pool = held_pool(&gate, "queue=%s", queue_specs[_i]);
	tpe_future *set[] = {submitted(pool, idle_call, NULL), submitted(pool, fail_call, NULL),
	                     submitted(pool, exit_call, NULL), submitted(pool, probe_call, &last)};

	ck_assert(tpe_future_cancel(set[0], false));
	ck_assert_int_eq(tpe_future_wait_all(set, 4, 0), -ETIMEDOUT);
	ck_assert_int_eq(tpe_future_wait_all(set, 4, BRIEFLY), -ETIMEDOUT);
	gate_open(&gate);
	OK(tpe_future_wait_all(set, 4, TPE_FOREVER));
	ck_assert_int_eq(last.runs, 1);
	ck_assert_int_eq(tpe_future_error(set[0]), -ECANCELED);
	ck_assert_int_eq(tpe_future_error(set[1]), CALL_ERROR);
	ck_assert_int_eq(tpe_future_error(set[2]), -EOWNERDEAD);
	OK(tpe_pool_destroy(pool));
	OK(tpe_future_wait_all(set, 4, 0));
	release_all(set, 4);
}
END_TEST

START_TEST(any_gives_the_lowest_ended_index_across_pools)
{
	enum { COUNT = 3 };
	struct gate gates[COUNT] = {0};
	tpe_pool *pools[COUNT];
	tpe_future *set[COUNT];
	size_t index = COUNT;

	for (int i = 0; i < COUNT; i++) {
		pools[i] = held_pool(&gates[i], "queue=unbounded");
		set[i] = submitted(pools[i], idle_call, NULL);
	}
	ck_assert_int_eq(tpe_future_wait_any(set, COUNT, 0, &index), -ETIMEDOUT);
	ck_assert_int_eq(tpe_future_wait_any(set, COUNT, BRIEFLY, &index), -ETIMEDOUT);
	for (int i = COUNT - 1; i >= 0; i--) {
		gate_open(&gates[i]);
		OK(tpe_future_wait_any(set, i + 1, TPE_FOREVER, NULL));
		OK(tpe_future_wait_any(set, COUNT, 0, &index));
		ck_assert_int_eq(index, i);
		OK(tpe_pool_destroy(pools[i]));
	}
	release_all(set, COUNT);
}
END_TEST

START_TEST(a_large_set_may_repeat_a_future)
{
	enum { COUNT = 1000 };
	struct gate gate = {0};
	tpe_pool *pool = held_pool(&gate, "queue=unbounded");
	tpe_future *future = submitted(pool, idle_call, NULL);
	tpe_future *set[COUNT];
	size_t index = COUNT;

	for (int i = 0; i < COUNT; i++)
		set[i] = future;
	ck_assert_int_eq(tpe_future_wait_any(set, COUNT, BRIEFLY, &index), -ETIMEDOUT);
	gate_open(&gate);
	OK(tpe_future_wait_any(set, COUNT, PATIENCE, &index));
	ck_assert_int_eq(index, 0);
	OK(tpe_future_wait_all(set, COUNT, 0));
	tpe_future_release(future);
	OK(tpe_pool_destroy(pool));
}
END_TEST

/* A call that waits for a set: for any of it in odd loop iterations, for all in even ones. */
struct waiter {
	bool any;
	size_t count;
	tpe_future *set[2];
	struct gate start;
};

static int wait_for_set(void *arg, void **result)
{
	struct waiter *waiter = arg;

	(void)result;
	gate_pass(&waiter->start);
	return waiter->any ? tpe_future_wait_any(waiter->set, waiter->count, TPE_FOREVER, NULL)
	                   : tpe_future_wait_all(waiter->set, waiter->count, TPE_FOREVER);
}

START_TEST(a_waiting_worker_runs_the_set_and_nothing_else)
{
	struct waiter waiter = {.any = _i % 2, .count = 2};
	struct gate gate = {0};
	struct probe members = {0};
	struct probe stranger = {.gate = &gate};
	tpe_pool *pool = pool_of("core=1 queue=%s", queue_specs[_i / 2]);
	tpe_future *parent = submitted(pool, wait_for_set, &waiter);

	gate_await_arrivals(&waiter.start, 1);
	OK(tpe_execute(pool, probe_run, &stranger));
	for (int i = 0; i < 2; i++)
		waiter.set[i] = submitted(pool, probe_call, &members);
	gate_open(&waiter.start);
	ASSERT_ENDS(parent, 0, 0);
	ck_assert_int_ge(members.runs, waiter.any ? 1 : 2);
	finish(pool, &gate);
	ck_assert_int_eq(members.runs, 2);
	release_all(waiter.set, 2);
}
END_TEST

START_TEST(any_runs_nothing_while_a_member_runs_elsewhere)
{
	struct waiter waiter = {.any = true, .count = 2};
	struct gate gates[2] = {0};
	struct probe members[] = {{.gate = &gates[0]}, {.gate = &gates[1]}};
	tpe_pool *pool = pool_of("core=2");
	tpe_future *parent = submitted(pool, wait_for_set, &waiter);

	waiter.set[1] = submitted(pool, probe_call, &members[1]);
	gate_await_arrivals(&gates[1], 1);
	waiter.set[0] = submitted(pool, probe_call, &members[0]);
	gate_open(&waiter.start);
	ck_assert_int_eq(tpe_future_get(parent, 5 * BRIEFLY, NULL), -ETIMEDOUT);
	ck_assert_int_eq(gates[0].arrived, 0);
	gate_open(&gates[1]);
	ASSERT_ENDS(parent, 0, 0);
	finish(pool, &gates[0]);
	release_all(waiter.set, 2);
}
END_TEST

START_TEST(waiting_for_oneself_is_refused)
{
	struct waiter waiter = {.any = _i, .count = 1};
	tpe_pool *pool = pool_of("core=1");

	waiter.set[0] = submitted(pool, wait_for_set, &waiter);
	gate_open(&waiter.start);
	ASSERT_ENDS(waiter.set[0], -TPE_EFAILED, -EDEADLK);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(an_interrupted_wait_returns)
{
	struct waiter waiter = {.any = _i, .count = 1, .start.open = true};
	struct gate gate = {0};
	tpe_pool *other = held_pool(&gate, "queue=unbounded");
	tpe_pool *pool = pool_of("core=1");

	waiter.set[0] = submitted(other, idle_call, NULL);

	tpe_future *parent = submitted(pool, wait_for_set, &waiter);

	gate_await_arrivals(&waiter.start, 1);
	OK(tpe_pool_shutdown_now(pool, NULL, NULL));
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(tpe_future_error(parent), -EINTR);
	tpe_future_release(parent);
	finish(other, &gate);
	ASSERT_ENDS(waiter.set[0], 0, 0);
}
END_TEST

static void *collect_in_any_order(void *pool)
{
	enum { ROUNDS = 100, COUNT = 6 };
	tpe_future *set[COUNT];

	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < COUNT; i++)
			if (tpe_submit(pool, idle_call, NULL, &set[i]) != 0)
				return "a call was refused";
		for (size_t left = COUNT, index = 0; left > 0; set[index] = set[--left]) {
			if (tpe_future_wait_any(set, left, PATIENCE, &index) != 0 ||
			    tpe_future_get(set[index], 0, NULL) != 0)
				return "the wait gave no ended future";
			tpe_future_release(set[index]);
		}
	}
	return NULL;
}

START_TEST(many_threads_collect_at_once)
{
	tpe_pool *pool = pool_of("core=8");
	pthread_t threads[8];

	for (int i = 0; i < COUNT_OF(threads); i++)
		threads[i] = thread_start(collect_in_any_order, pool);
	for (int i = 0; i < COUNT_OF(threads); i++) {
		void *complaint = NULL;

		OK(pthread_join(threads[i], &complaint));
		ck_assert_pstr_eq(complaint, NULL);
	}
	OK(tpe_pool_destroy(pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("future_sets");
	TCase *tcase = add_case(suite, "future_sets");

	tcase_add_test(tcase, bad_and_empty_sets);
	tcase_add_loop_test(tcase, all_waits_for_every_kind_of_end, 0, HOLDING_QUEUES);
	tcase_add_test(tcase, any_gives_the_lowest_ended_index_across_pools);
	tcase_add_test(tcase, a_large_set_may_repeat_a_future);
	tcase_add_loop_test(tcase, a_waiting_worker_runs_the_set_and_nothing_else, 0,
	                    2 * HOLDING_QUEUES);
	tcase_add_test(tcase, any_runs_nothing_while_a_member_runs_elsewhere);
	tcase_add_loop_test(tcase, waiting_for_oneself_is_refused, 0, 2);
	tcase_add_loop_test(tcase, an_interrupted_wait_returns, 0, 2);
	tcase_add_test(tcase, many_threads_collect_at_once);
	return suite;
}
