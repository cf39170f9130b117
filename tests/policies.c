/* The built-in rejection policies. */
#include "suite.h"

START_TEST(every_policy_refuses_after_shutdown)
{
	struct jam jam;
	struct probe probe = {0};
	tpe_future *future = NULL;

	jam_start_full(&jam, _i, NULL);
	OK(tpe_pool_shutdown(jam.pool));
	ck_assert_int_eq(execute_probe(jam.pool, &probe), -ESHUTDOWN);
	ck_assert_int_eq(tpe_submit(jam.pool, probe_call, &probe, &future), -ESHUTDOWN);
	ck_assert_ptr_null(future);
	ck_assert_int_eq(tpe_pool_shutdown_now(jam.pool, NULL, NULL), jam.queued);
	ck_assert_int_eq(execute_probe(jam.pool, &probe), -ESHUTDOWN);
	gate_open(&jam.gate);
	OK(await_termination(jam.pool));
	ck_assert_int_eq(execute_probe(jam.pool, &probe), -ESHUTDOWN);
	ck_assert_uint_eq(stats_of(jam.pool).rejected_shutdown, 4);
	jam_end(&jam);
	ASSERT_UNTOUCHED(&probe);
}
END_TEST

/* Ends the jam, and checks that the oldest tasks of its backlog were dropped and the rest ran. */
static void end_jam_with_victims(struct jam *jam, int victims)
{
	jam_end(jam);
	for (int i = 0; i < jam->queued; i++)
		ASSERT_OUTCOMES(&jam->backlog[i], i >= victims, i < victims);
}

START_TEST(abort_is_the_default_and_leaves_the_task_alone)
{
	tpe_pool *pool = pool_of("core=1 queue=synchronous");
	struct gate gate = {0};
	struct probe probe = {0};

	occupy(pool, &gate, 1);
	ck_assert_int_eq(execute_probe(pool, &probe), -EAGAIN);
	gate_open(&gate);
	OK(tpe_pool_destroy(pool));
	ASSERT_UNTOUCHED(&probe);
}
END_TEST

static int thread_id(void *unused UNUSED)
{
	return gettid();
}

START_TEST(caller_runs_runs_the_task_in_the_submitter)
{
	struct jam jam;
	struct probe probe = {0};
	void *result = NULL;

	jam_start_full(&jam, _i, NULL);
	ck_assert_int_eq(result_in_task(jam.pool, thread_id, NULL), gettid());
	OK(tpe_execute(jam.pool, fail_with_eio, NULL));
	tpe_future *future = submit_probe(jam.pool, &probe);

	OK(tpe_future_get(future, 0, &result));
	ck_assert_ptr_eq(result, &probe);
	tpe_future_release(future);
	ck_assert_uint_eq(stats_of(jam.pool).completed, 0);
	end_jam_with_victims(&jam, 0);
}
END_TEST

START_TEST(discard_drops_the_newcomer)
{
	struct jam jam;
	struct probe probe = {0};

	jam_start_full(&jam, _i, NULL);
	OK(execute_probe(jam.pool, &probe));
	ASSERT_DROPPED(&probe);
	OK(tpe_execute(jam.pool, probe_run, &probe));
	end_jam_with_victims(&jam, 0);
	ASSERT_DROPPED(&probe);
}
END_TEST

START_TEST(discard_oldest_drops_from_the_front)
{
	struct jam jam;
	struct probe newcomers = {0};

	jam_start_full(&jam, _i, NULL);
	for (int i = 0; i < 3; i++) {
		OK(execute_probe(jam.pool, &newcomers));
		ASSERT_DROPPED(&jam.backlog[i]);
	}
	ck_assert_uint_eq(stats_of(jam.pool).dropped, 3);
	ck_assert_uint_eq(stats_of(jam.pool).rejected, 3);
	end_jam_with_victims(&jam, 3);
	ASSERT_OUTCOMES(&newcomers, 3, 0);
}
END_TEST

START_TEST(discard_oldest_drops_a_newcomer_that_everything_outranks)
{
	struct jam jam;
	struct probe probe = {0};
	tpe_task task = probe_task(&probe);

	jam_start_full(&jam, _i, NULL);
	task.priority = -1;
	OK(tpe_execute_task(jam.pool, &task));
	ASSERT_DROPPED(&probe);
	end_jam_with_victims(&jam, 0);
}
END_TEST

static void *overflow(void *offer)
{
	return (void *)(intptr_t)execute_offer(offer);
}

START_TEST(discard_oldest_does_not_recurse_when_nothing_is_queued)
{
	const long smallest = sysconf(_SC_THREAD_STACK_MIN);
	struct jam jam;
	pthread_attr_t attributes;
	pthread_t thread;
	void *result = NULL;

	jam_start(&jam, _i, NULL);
	struct offer offer = {.pool = jam.pool};

	OK(pthread_attr_init(&attributes));
	OK(pthread_attr_setstacksize(&attributes, smallest > 65536 ? smallest : 65536));
	OK(pthread_create(&thread, &attributes, overflow, &offer));
	OK(pthread_join(thread, &result));
	OK(pthread_attr_destroy(&attributes));
	ck_assert_ptr_null(result);
	ASSERT_DROPPED(&offer.probe);
	jam_end(&jam);
}
END_TEST

static void count_disposal(void *probe, void *result UNUSED)
{
	probe_drop(probe, -ECANCELED);
}

START_TEST(a_discarded_future_ends_at_once)
{
	struct jam jam;
	struct probe victim = {0};
	tpe_call call = TPE_CALL_INIT;
	tpe_future *future = NULL;

	call.call = probe_call;
	call.arg = &victim;
	call.dispose = count_disposal;
	jam_start_full(&jam, _i, NULL);
	OK(tpe_submit_call(jam.pool, &call, &future));
	/* Under discard-oldest, these push it through the queue and out. */
	for (int i = 0; i < CAPACITY; i++)
		OK(tpe_execute(jam.pool, do_nothing, NULL));
	ck_assert_int_eq(tpe_future_get(future, 0, NULL), -ECANCELED);
	ck_assert_int_eq(tpe_future_error(future), -ECANCELED);
	ck_assert(!tpe_future_cancel(future, true));
	tpe_future_release(future);
	jam_end(&jam);
	ASSERT_DROPPED(&victim);
}
END_TEST

START_TEST(eviction_wakes_a_thread_that_waits_for_the_victim)
{
	struct jam jam;
	struct probe victim = {0};
	struct caller waiter;

	jam_start(&jam, _i, NULL);
	tpe_future *future = submit_probe(jam.pool, &victim);

	caller_block(&waiter, get_future, future);
	for (int i = 0; i < CAPACITY; i++)
		OK(tpe_execute(jam.pool, do_nothing, NULL));
	ck_assert_int_eq(caller_result(&waiter), -ECANCELED);
	tpe_future_release(future);
	jam_end(&jam);
	ASSERT_UNTOUCHED(&victim);
}
END_TEST

START_TEST(block_lets_every_waiting_submitter_in)
{
	struct jam jam;
	struct caller submitters[CAPACITY + 2];

	jam_start_full(&jam, _i, NULL);
	struct offer offer = {.pool = jam.pool};

	for (int i = 0; i < COUNT_OF(submitters); i++)
		caller_block(&submitters[i], execute_offer, &offer);
	gate_open(&jam.gate);
	for (int i = 0; i < COUNT_OF(submitters); i++)
		OK(caller_result(&submitters[i]));
	ck_assert_uint_eq(stats_of(jam.pool).rejected, COUNT_OF(submitters));
	end_jam_with_victims(&jam, 0);
	ASSERT_OUTCOMES(&offer.probe, COUNT_OF(submitters), 0);
}
END_TEST

START_TEST(block_gives_up_after_its_timeout)
{
	const tpe_config config = config_with_spec(TPE_MODULE_POLICY, "block:timeout=5ms");
	struct jam jam;
	struct probe probe = {0};

	jam_start_full(&jam, _i, &config);
	ASSERT_TIMES_OUT(execute_probe(jam.pool, &probe));
	ck_assert_uint_eq(stats_of(jam.pool).rejected, 1);
	end_jam_with_victims(&jam, 0);
	ASSERT_UNTOUCHED(&probe);
}
END_TEST

struct flood {
	tpe_pool *pool;
	struct gate start;
};

/* Submits one task more than any variant holds, and returns the first error. */
static int flood_own_pool(void *flood)
{
	struct flood *self = flood;
	int error = 0;

	gate_pass(&self->start);
	for (int i = 0; i <= CAPACITY && !error; i++)
		error = tpe_execute(self->pool, do_nothing, NULL);
	return error;
}

START_TEST(the_only_worker_cannot_wait_for_room)
{
	struct flood flood = {.pool = variant_pool(_i, "core=1"), .start.open = 1};

	ck_assert_int_eq(result_in_task(flood.pool, flood_own_pool, &flood), -EDEADLK);
	OK(tpe_pool_destroy(flood.pool));
}
END_TEST

START_TEST(all_workers_but_the_last_can_wait_for_room)
{
	tpe_pool *pool = variant_pool(_i, "core=2");
	struct flood first = {.pool = pool};
	struct flood last = {.pool = pool};
	struct caller workers[2];

	caller_execute(&workers[0], pool, flood_own_pool, &first);
	caller_execute(&workers[1], pool, flood_own_pool, &last);
	gate_await_arrivals(&last.start, 1);
	gate_open(&first.start);
	caller_await_asleep(&workers[0]);
	gate_open(&last.start);
	ck_assert_int_eq(caller_result(&workers[1]), -EDEADLK);
	OK(caller_result(&workers[0]));
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_worker_waiting_for_room_is_released_when_it_becomes_the_only_one)
{
	tpe_pool *pool = variant_pool(_i, "core=2");
	struct flood flood = {.pool = pool, .start.open = 1};
	struct gate gate = {0};
	struct caller worker;

	occupy(pool, &gate, 1);
	caller_execute(&worker, pool, flood_own_pool, &flood);
	caller_await_asleep(&worker);
	OK(tpe_pool_resize(pool, 1, 1));
	gate_open(&gate);
	ck_assert_int_eq(caller_result(&worker), -EDEADLK);
	OK(tpe_pool_destroy(pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("policies");
	TCase *tcase = add_case(suite, "refusing");

	add_variants(tcase, every_policy_refuses_after_shutdown, ALL_QUEUES, ALL_POLICIES);
	tcase_add_test(tcase, abort_is_the_default_and_leaves_the_task_alone);
	add_variants(tcase, caller_runs_runs_the_task_in_the_submitter, FILLABLE_QUEUES,
	             ONLY(CALLER_RUNS));

	tcase = add_case(suite, "discarding");
	add_variants(tcase, discard_drops_the_newcomer, FILLABLE_QUEUES, ONLY(DISCARD));
	add_variants(tcase, discard_oldest_drops_from_the_front, BOUNDED_QUEUES,
	             ONLY(DISCARD_OLDEST));
	add_variants(tcase, discard_oldest_drops_a_newcomer_that_everything_outranks,
	             ONLY(BOUNDED_PRIORITY), ONLY(DISCARD_OLDEST));
	add_variants(tcase, discard_oldest_does_not_recurse_when_nothing_is_queued,
	             ONLY(SYNCHRONOUS), ONLY(DISCARD_OLDEST));
	add_variants(tcase, a_discarded_future_ends_at_once, FILLABLE_QUEUES,
	             ONLY(DISCARD) | ONLY(DISCARD_OLDEST));
	add_variants(tcase, eviction_wakes_a_thread_that_waits_for_the_victim, BOUNDED_QUEUES,
	             ONLY(DISCARD_OLDEST));

	tcase = add_case(suite, "blocking");
	add_variants(tcase, block_lets_every_waiting_submitter_in, FILLABLE_QUEUES, ONLY(BLOCK));
	add_variants(tcase, block_gives_up_after_its_timeout, FILLABLE_QUEUES, ONLY(BLOCK));
	add_variants(tcase, the_only_worker_cannot_wait_for_room, FILLABLE_QUEUES, ONLY(BLOCK));
	add_variants(tcase, all_workers_but_the_last_can_wait_for_room, FILLABLE_QUEUES,
	             ONLY(BLOCK));
	add_variants(tcase, a_worker_waiting_for_room_is_released_when_it_becomes_the_only_one,
	             FILLABLE_QUEUES, ONLY(BLOCK));
	return suite;
}
