/* Factories of a program's own, and what happens when no more threads can be had. */
#include "suite.h"

static tpe_pool *pool_with_factory(int variant, struct test_factory *factory, const char *settings)
{
	const tpe_config config = config_with_factory(factory);

	return variant_pool_from(variant, &config, settings);
}

START_TEST(an_own_factory_makes_the_threads_and_hears_of_failures)
{
	struct test_factory factory = {.detached = _i};
	tpe_pool *pool = pool_with_factory(UNBOUNDED, &factory, "core=3");

	for (int i = 0; i < 10; i++)
		OK(tpe_execute(pool, i % 2 ? fail_with_eio : do_nothing, NULL));
	ck_assert_int_eq(settled_stats(pool).threads, 3);
	ck_assert_int_eq(factory.started, 3);
	ck_assert_int_eq(factory.uncaught, 5);
	ck_assert_int_eq(factory.last_error, -EIO);
	ck_assert_int_eq(factory.destroyed, 0);
	const int others = take_census().threads - 3;

	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(factory.destroyed, 1);
	EVENTUALLY(take_census().threads == others);
}
END_TEST

START_TEST(without_any_worker_the_policy_decides_and_growth_resumes)
{
	const enum policy_kind policy = policy_of(_i);
	const int results[] = {[ABORT] = -EAGAIN, [BLOCK] = -EAGAIN};
	struct test_factory factory = {.broken = true};
	tpe_pool *pool = pool_with_factory(_i, &factory, "core=2 max=3");
	struct probe probe = {0};
	struct gate gate = {0};

	ck_assert_int_eq(execute_probe(pool, &probe), results[policy]);
	ASSERT_OUTCOMES(&probe, policy == CALLER_RUNS,
	                policy == DISCARD || policy == DISCARD_OLDEST);
	ck_assert_int_eq(tpe_pool_prestart(pool, 2), 0);
	const tpe_stats stats = settled_stats(pool);

	ck_assert_uint_eq(stats.rejected_no_thread, 1);
	ck_assert_uint_eq(stats.queued, 0);
	ck_assert_int_eq(stats.threads | stats.active | stats.largest, 0);
	factory.broken = false;
	occupy(pool, &gate, 2);
	ck_assert_int_eq(stats_of(pool).threads, 2);
	gate_open(&gate);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_blocked_submitter_gets_in_when_threads_come_back)
{
	struct test_factory factory = {0};
	const tpe_config config = config_with_factory(&factory);
	struct jam jam;
	struct caller submitter;

	jam_start_full(&jam, _i, &config);
	struct offer offer = {.pool = jam.pool};

	factory.broken = true;
	OK(tpe_pool_resize(jam.pool, 1, 2));
	caller_start(&submitter, execute_offer, &offer);
	EVENTUALLY(factory.calls > 4);
	ck_assert(!submitter.done);
	factory.broken = false;
	OK(caller_result(&submitter));
	jam_end(&jam);
	ASSERT_RAN(&offer.probe);
}
END_TEST

START_TEST(one_worker_is_enough_while_the_factory_fails)
{
	struct test_factory factory = {0};
	tpe_pool *pool = pool_with_factory(_i, &factory, "core=100");
	struct gate gate = {0};
	struct probe probe = {0};

	occupy(pool, &gate, 1);
	factory.broken = true;
	for (int i = 0; i < CAPACITY; i++)
		OK(execute_probe(pool, &probe));
	gate_open(&gate);
	ck_assert_int_eq(settled_stats(pool).largest, 1);
	ASSERT_OUTCOMES(&probe, CAPACITY, 0);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(any_one_failed_spawn_loses_nothing)
{
	for (int call = 1; call <= 4; call++) {
		struct test_factory factory = {.failing_call = call};
		tpe_pool *pool = pool_with_factory(_i, &factory, "core=4");
		struct probe probe = {0};
		int accepted = 0;

		for (int i = 0; i < 6; i++) {
			accepted += execute_probe(pool, &probe) == 0;
			ck_assert_int_eq(settled_stats(pool).threads, factory.started);
		}
		ck_assert_int_eq(factory.started, 4);
		/* Only the first task can find the pool without a worker. */
		ck_assert_int_ge(accepted, call == 1 ? 5 : 6);
		OK(tpe_pool_destroy(pool));
		ASSERT_OUTCOMES(&probe, accepted, 0);
	}
}
END_TEST

/* A pool whose last worker died over a backlog, and could not be replaced. */
struct orphans {
	struct test_factory factory;
	tpe_pool *pool;
	struct probe backlog;
	tpe_future *future;
};

static void die_at_gate(void *gate)
{
	gate_pass(gate);
	exit_thread(NULL);
}

static void orphans_start(struct orphans *orphans, int variant)
{
	struct gate gate = {0};

	*orphans = (struct orphans){0};
	orphans->pool = pool_with_factory(variant, &orphans->factory, "core=1");
	OK(tpe_execute(orphans->pool, die_at_gate, &gate));
	OK(execute_probe(orphans->pool, &orphans->backlog));
	orphans->future = submit_probe(orphans->pool, &orphans->backlog);
	orphans->factory.broken = true;
	gate_open(&gate);
	EVENTUALLY(orphans->factory.calls > 1 && others_stay_asleep());
	ck_assert_int_eq(stats_of(orphans->pool).threads, 0);
	ck_assert_uint_eq(stats_of(orphans->pool).queued, 2);
}

static void orphans_end(struct orphans *orphans)
{
	OK(tpe_pool_destroy(orphans->pool));
	OK(tpe_future_get(orphans->future, 0, NULL));
	tpe_future_release(orphans->future);
	ASSERT_OUTCOMES(&orphans->backlog, 2, 0);
}

static int submit_another(void *orphans)
{
	return tpe_execute(((struct orphans *)orphans)->pool, do_nothing, NULL);
}

static int wait_for_idleness(void *orphans)
{
	return await_idle(((struct orphans *)orphans)->pool);
}

static int wait_for_the_future(void *orphans)
{
	return get_future(((struct orphans *)orphans)->future);
}

static int wait_for_termination(void *orphans)
{
	tpe_pool *pool = ((struct orphans *)orphans)->pool;

	tpe_pool_shutdown(pool);
	return await_termination(pool);
}

START_TEST(each_submission_and_wait_tries_again_to_start_a_worker)
{
	caller_fn *const attempts[] = {submit_another, wait_for_idleness, wait_for_the_future,
	                               wait_for_termination};

	for (int i = 0; i < COUNT_OF(attempts); i++) {
		struct orphans orphans;

		orphans_start(&orphans, _i);
		orphans.factory.broken = false;
		OK(attempts[i](&orphans));
		EVENTUALLY(orphans.backlog.runs == 2);
		orphans_end(&orphans);
	}
}
END_TEST

START_TEST(a_wait_keeps_trying_until_threads_come_back)
{
	caller_fn *const waits[] = {wait_for_idleness, wait_for_the_future, wait_for_termination};
	struct orphans orphans;
	struct caller waiter;

	orphans_start(&orphans, UNBOUNDED);
	const int calls = orphans.factory.calls;

	caller_start(&waiter, waits[_i], &orphans);
	EVENTUALLY(orphans.factory.calls > calls + 1);
	orphans.factory.broken = false;
	OK(caller_result(&waiter));
	orphans_end(&orphans);
}
END_TEST

START_TEST(in_the_last_resort_destroy_runs_the_backlog)
{
	struct orphans orphans;

	orphans_start(&orphans, _i);
	ck_assert_int_eq(submit_another(&orphans), -EAGAIN);
	ASSERT_TIMES_OUT(tpe_pool_await_idle(orphans.pool, MOMENT));
	orphans_end(&orphans);
	ck_assert_int_eq(orphans.factory.started, 1);
}
END_TEST

START_TEST(a_spawn_that_fails_during_shutdown_does_not_hold_up_termination)
{
	struct gate gate = {0};
	struct test_factory factory = {.broken = true, .on_spawn = gate_pass, .context = &gate};
	struct offer offer = {.pool = pool_with_factory(_i, &factory, "core=1")};
	struct caller submitter;

	caller_block(&submitter, execute_offer, &offer);
	OK(tpe_pool_shutdown(offer.pool));
	gate_open(&gate);
	ck_assert_int_lt(caller_result(&submitter), 0);
	ck_assert_int_eq(tpe_pool_state(offer.pool), TPE_TERMINATED);
	OK(tpe_pool_destroy(offer.pool));
	ASSERT_UNTOUCHED(&offer.probe);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("factories");
	TCase *tcase = add_case(suite, "factories");

	tcase_add_loop_test(tcase, an_own_factory_makes_the_threads_and_hears_of_failures, 0, 2);
	add_variants(tcase, without_any_worker_the_policy_decides_and_growth_resumes, ALL_QUEUES,
	             ALL_POLICIES);
	add_variants(tcase, a_blocked_submitter_gets_in_when_threads_come_back, FILLABLE_QUEUES,
	             ONLY(BLOCK));
	add_queues(tcase, one_worker_is_enough_while_the_factory_fails, HOLDING_QUEUES);
	add_queues(tcase, any_one_failed_spawn_loses_nothing, ALL_QUEUES);
	add_queues(tcase, each_submission_and_wait_tries_again_to_start_a_worker, HOLDING_QUEUES);
	tcase_add_loop_test(tcase, a_wait_keeps_trying_until_threads_come_back, 0, 3);
	add_queues(tcase, in_the_last_resort_destroy_runs_the_backlog, HOLDING_QUEUES);
	add_queues(tcase, a_spawn_that_fails_during_shutdown_does_not_hold_up_termination,
	           ALL_QUEUES);
	return suite;
}
