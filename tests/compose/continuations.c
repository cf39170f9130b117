/* tpe_future_then(). */
#include "fixtures.h"

/* What a continuation saw. */
struct sight {
	atomic_int calls;
	int status;
	void *result;
	pthread_t thread;
	int worker;
};

static int look(tpe_future *ended, void *arg, void **result)
{
	struct sight *sight = arg;

	sight->status = tpe_future_get(ended, 0, &sight->result);
	sight->thread = pthread_self();
	sight->worker = tpe_worker_index();
	atomic_fetch_add(&sight->calls, 1);
	return idle_call(sight, result);
}

static tpe_future *continued(tpe_future *future, tpe_pool *pool, tpe_then_fn *then, void *arg)
{
	tpe_future *next = NULL;

	OK(tpe_future_then(future, pool, then, arg, &next));
	return next;
}

START_TEST(bad_arguments_call_nothing)
{
	tpe_pool *pool = pool_of("core=1");
	tpe_future *future = submitted(pool, idle_call, NULL);
	struct sight sight = {0};

	ck_assert_int_eq(tpe_future_then(NULL, pool, look, &sight, NULL), -EINVAL);
	ck_assert_int_eq(tpe_future_then(future, pool, NULL, &sight, NULL), -EINVAL);
	OK(tpe_pool_shutdown(pool));
	ck_assert_int_eq(tpe_future_then(future, pool, look, &sight, NULL), -ESHUTDOWN);
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(sight.calls, 0);
	tpe_future_release(future);
}
END_TEST

START_TEST(it_follows_every_kind_of_end)
{
	static tpe_call_fn *const calls[] = {idle_call, fail_call, exit_call, idle_call};
	static const int statuses[] = {0, -TPE_EFAILED, -TPE_EFAILED, -ECANCELED};
	const int kind = _i / 2;
	struct gate gate = {0};
	struct sight sight = {0};
	tpe_pool *pool = held_pool(&gate, "queue=unbounded");
	tpe_future *first = submitted(pool, calls[kind], &gate);
	tpe_future *next = continued(first, _i % 2 ? pool : NULL, look, &sight);
	void *result = NULL;

	ck_assert_int_eq(sight.calls, 0);
	if (statuses[kind] == -ECANCELED)
		ck_assert(tpe_future_cancel(first, false));
	tpe_future_release(first);
	gate_open(&gate);
	OK(tpe_future_get(next, PATIENCE, &result));
	tpe_future_release(next);
	OK(tpe_pool_destroy(pool));
	ck_assert_ptr_eq(result, &sight);
	ck_assert_int_eq(sight.calls, 1);
	ck_assert_int_eq(sight.status, statuses[kind]);
	ck_assert_ptr_eq(sight.result, statuses[kind] ? NULL : &gate);
}
END_TEST

START_TEST(after_the_end_it_runs_at_once_or_on_its_pool)
{
	tpe_pool *pool = pool_of("core=1");
	tpe_pool *other = pool_of("core=1");
	tpe_future *first = submitted(pool, idle_call, NULL);
	struct sight here = {0};
	struct sight there = {0};

	OK(tpe_pool_destroy(pool));
	OK(tpe_future_then(first, NULL, look, &here, NULL));
	ck_assert_int_eq(here.calls, 1);
	ck_assert(pthread_equal(here.thread, pthread_self()));
	ASSERT_ENDS(continued(first, other, look, &there), 0, 0);
	ck_assert_int_eq(there.worker, 0);
	tpe_future_release(first);
	OK(tpe_pool_destroy(other));
}
END_TEST

static int then_fail(tpe_future *ended, void *arg, void **result)
{
	(void)ended;
	return fail_call(arg, result);
}

static int then_exit(tpe_future *ended, void *arg, void **result)
{
	(void)ended;
	return exit_call(arg, result);
}

START_TEST(a_broken_link_spares_its_siblings_and_successors)
{
	struct gate gate = {0};
	struct sight sights[3] = {0};
	tpe_pool *pool = held_pool(&gate, "queue=unbounded");
	tpe_pool *where = _i % 2 ? pool : NULL;
	tpe_future *first = submitted(pool, idle_call, NULL);
	tpe_future *elder = continued(first, where, look, &sights[0]);
	tpe_future *broken = continued(first, where, _i / 2 ? then_exit : then_fail, NULL);
	tpe_future *younger = continued(first, where, look, &sights[1]);
	tpe_future *successor = continued(broken, where, look, &sights[2]);

	gate_open(&gate);
	ASSERT_ENDS(first, 0, 0);
	ASSERT_ENDS(broken, -TPE_EFAILED, _i / 2 ? -EOWNERDEAD : CALL_ERROR);
	ASSERT_ENDS(elder, 0, 0);
	ASSERT_ENDS(younger, 0, 0);
	ASSERT_ENDS(successor, 0, 0);
	ck_assert_int_eq(sights[2].status, -TPE_EFAILED);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_cancelled_continuation_never_runs)
{
	struct gate gate = {0};
	struct sight sight = {0};
	tpe_pool *pool = held_pool(&gate, "queue=unbounded");
	tpe_future *first = submitted(pool, idle_call, NULL);
	tpe_future *next = continued(first, _i ? pool : NULL, look, &sight);

	if (_i == 2) /* so that the continuation is already queued */
		ck_assert(tpe_future_cancel(first, false));
	ck_assert(tpe_future_cancel(next, false));
	ASSERT_ENDS(next, -ECANCELED, -ECANCELED);
	finish(pool, &gate);
	ck_assert_int_eq(sight.calls, 0);
	tpe_future_release(first);
}
END_TEST

START_TEST(a_full_pool_neither_refuses_nor_evicts_it)
{
	struct gate gate = {0};
	struct sight sight = {0};
	tpe_pool *source = pool_of("core=1");
	tpe_future *first = submitted(source, idle_call, NULL);
	tpe_pool *pool =
	        held_pool(&gate, "queue=%s policy=discard-oldest", queue_specs[ROOMY_QUEUES + _i]);

	OK(tpe_pool_destroy(source));
	for (int i = 0; i < 10; i++)
		OK(tpe_future_then(first, pool, look, &sight, NULL));
	ck_assert_uint_eq(stats_of(pool).rejected, 0);
	for (int i = 0; i < 20; i++)
		OK(tpe_execute(pool, idle_run, NULL));
	ck_assert_int_eq(sight.calls, 0);
	finish(pool, &gate);
	ck_assert_int_eq(sight.calls, 10);
	tpe_future_release(first);
}
END_TEST

START_TEST(its_pool_may_end_first)
{
	enum { SHUTTING_DOWN, STOPPED, GONE };
	struct gate source_gate = {0};
	struct gate gate = {0};
	struct sight sight = {0};
	tpe_pool *source = held_pool(&source_gate, "queue=unbounded");
	tpe_pool *pool = held_pool(&gate, "queue=unbounded");
	tpe_future *first = submitted(source, idle_call, NULL);
	tpe_future *next = continued(first, pool, look, &sight);

	if (_i == SHUTTING_DOWN)
		OK(tpe_pool_shutdown(pool));
	else if (_i == STOPPED)
		OK(tpe_pool_shutdown_now(pool, NULL, NULL));
	else
		finish(pool, &gate);
	finish(source, &source_gate);
	if (_i != GONE)
		finish(pool, &gate);
	ck_assert_int_eq(tpe_future_get(next, 0, NULL), _i == SHUTTING_DOWN ? 0 : -ECANCELED);
	ck_assert_int_eq(sight.calls, _i == SHUTTING_DOWN);
	tpe_future_release(first);
	tpe_future_release(next);
}
END_TEST

static int count_link(tpe_future *ended, void *count, void **result)
{
	++*(int *)count;
	return tpe_future_get(ended, 0, result) == -ETIMEDOUT;
}

static void *cancel_future(void *future)
{
	tpe_future_cancel(future, false);
	return NULL;
}

START_TEST(a_million_links_fit_a_small_stack)
{
	enum { LINKS = 1000000 };
	enum { INLINE, ON_POOL, ON_STOPPED_POOL };
	struct gate gate = {0};
	tpe_pool *source = held_pool(&gate, "queue=unbounded");
	tpe_pool *pool = pool_of("core=1 factory=posix:stack=128k");
	tpe_future *first = submitted(source, idle_call, NULL);
	int count = 0;
	tpe_future *last = continued(first, NULL, count_link, &count);

	for (int i = 1; i < LINKS; i++) {
		tpe_future *previous = last;

		if (tpe_future_then(previous, _i == INLINE ? NULL : pool, count_link, &count,
		                    &last))
			ck_abort_msg("link %d was refused", i);
		tpe_future_release(previous);
	}
	if (_i == ON_STOPPED_POOL)
		OK(tpe_pool_shutdown_now(pool, NULL, NULL));
	run_on_small_stack(cancel_future, first);
	ck_assert_int_eq(tpe_future_get(last, TPE_FOREVER, NULL),
	                 _i == ON_STOPPED_POOL ? -ECANCELED : 0);
	ck_assert_int_eq(count, _i == ON_STOPPED_POOL ? 1 : LINKS);
	tpe_future_release(first);
	tpe_future_release(last);
	OK(tpe_pool_destroy(pool));
	finish(source, &gate);
}
END_TEST

static int then_probe(tpe_future *ended, void *probe, void **result)
{
	(void)ended;
	return probe_call(probe, result);
}

START_TEST(attaching_races_the_end)
{
	enum { COUNT = 20000 };
	tpe_pool *pool = pool_of("core=4 queue=bounded:2 policy=block");
	struct probe *probes = probes_new(COUNT);

	for (int i = 0; i < COUNT; i++) {
		tpe_future *first = NULL;

		if (tpe_submit(pool, idle_call, NULL, &first) ||
		    tpe_future_then(first, i % 2 ? pool : NULL, then_probe, &probes[i], NULL))
			ck_abort_msg("call %d was refused", i);
		tpe_future_release(first);
	}
	OK(tpe_pool_destroy(pool));
	assert_each_ran_once(probes, COUNT);
	free(probes);
}
END_TEST

struct nested_chain {
	tpe_pool *pool;
	tpe_pool *target;
	int links;
	struct sight sight;
	struct probe bystander;
};

static int build_and_get_chain(void *chain, void **result)
{
	struct nested_chain *self = chain;
	tpe_future *last = NULL;
	int status = tpe_execute(self->pool, probe_run, &self->bystander);

	status |= tpe_submit(self->pool, idle_call, NULL, &last);
	for (int i = 0; i < self->links; i++) {
		tpe_future *source = last;

		status |= tpe_future_then(source, self->target, look, &self->sight, &last);
		tpe_future_release(source);
	}
	status |= tpe_future_get(last, TPE_FOREVER, result);
	tpe_future_release(last);
	return status | self->bystander.runs;
}

START_TEST(the_only_worker_runs_the_chain_that_it_waits_for_and_nothing_else)
{
	struct nested_chain chain = {.pool = pool_of("core=1"), .links = _i / 2 ? 20000 : 1};

	chain.target = _i % 2 ? chain.pool : NULL;
	ASSERT_ENDS(submitted(chain.pool, build_and_get_chain, &chain), 0, 0);
	OK(tpe_pool_destroy(chain.pool));
	ck_assert_int_eq(chain.sight.calls, chain.links);
	ck_assert_int_eq(chain.bystander.runs, 1);
}
END_TEST

struct own_sequel {
	struct gate gate;
	tpe_future *future;
};

static int get_own_sequel(void *sequel, void **result)
{
	struct own_sequel *self = sequel;

	gate_pass(&self->gate);
	return tpe_future_get(self->future, TPE_FOREVER, result);
}

START_TEST(a_call_cannot_wait_for_its_own_continuation)
{
	tpe_pool *pool = pool_of("core=2");
	struct own_sequel sequel = {0};
	struct sight sight = {0};
	tpe_future *first = submitted(pool, get_own_sequel, &sequel);

	sequel.future = continued(first, pool, look, &sight);
	gate_open(&sequel.gate);
	ASSERT_ENDS(first, -TPE_EFAILED, -EDEADLK);
	ASSERT_ENDS(sequel.future, 0, 0);
	OK(tpe_pool_destroy(pool));
}
END_TEST

/* Some futures, and how a call is to wait for them. */
struct waited_set {
	struct gate gate;
	tpe_future *futures[400];
	size_t count;
	bool for_all;
};

static int wait_for_set(void *set, void **result)
{
	struct waited_set *self = set;

	(void)result;
	gate_pass(&self->gate);
	return self->for_all ? tpe_future_wait_all(self->futures, self->count, TPE_FOREVER)
	                     : tpe_future_wait_any(self->futures, self->count, TPE_FOREVER, NULL);
}

/* Adds links that run in the two pools in turn, and gives up the handle on the first future. */
static tpe_future *extended(tpe_future *last, int links, tpe_pool *const pools[2],
                            struct sight *sight)
{
	for (int i = 0; i < links; i++) {
		tpe_future *source = last;

		last = continued(source, pools[i % 2], look, sight);
		tpe_future_release(source);
	}
	return last;
}

START_TEST(a_worker_follows_a_chain_through_another_pool_past_idle_futures)
{
	tpe_pool *const pools[2] = {pool_of("core=1"), pool_of("core=1")};
	struct waited_set set = {.count = COUNT_OF(set.futures)};
	struct sight sight = {0};
	tpe_future *waiter = submitted(pools[0], wait_for_set, &set);

	for (size_t i = 0; i < set.count - 1; i++)
		OK(tpe_schedule(pools[0], TPE_HOURS, idle_call, NULL, &set.futures[i]));
	set.futures[set.count - 1] =
	        extended(submitted(pools[0], idle_call, NULL), 500, pools, &sight);
	gate_open(&set.gate);
	ASSERT_ENDS(waiter, 0, 0);
	ck_assert_int_eq(sight.calls, 500);
	release_all(set.futures, COUNT_OF(set.futures));
	OK(tpe_pool_destroy(pools[0]) | tpe_pool_destroy(pools[1]));
}
END_TEST

START_TEST(a_worker_follows_a_chain_whose_middle_is_cancelled)
{
	tpe_pool *pool = pool_of("core=1");
	struct waited_set set = {.count = 1};
	struct sight sight = {0};
	tpe_future *waiter = submitted(pool, wait_for_set, &set);
	tpe_future *distant = NULL;

	OK(tpe_schedule(pool, TPE_HOURS, idle_call, NULL, &distant));

	tpe_future *middle = continued(distant, pool, look, &sight);

	set.futures[0] = extended(continued(middle, pool, look, &sight), 1,
	                          (tpe_pool *[]){pool, pool}, &sight);
	gate_open(&set.gate);
	EVENTUALLY(others_stay_asleep());
	ck_assert(tpe_future_cancel(middle, false));
	ASSERT_ENDS(waiter, 0, 0);
	ck_assert_int_eq(sight.calls, 2);
	release_all((tpe_future *[]){distant, middle, set.futures[0]}, 3);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(waiting_for_all_starts_with_the_chains)
{
	tpe_pool *pool = pool_of("core=1");
	tpe_pool *other = pool_of("core=1");
	struct waited_set set = {.count = 2, .for_all = true};
	struct own_sequel dependent = {0};
	struct sight sight = {0};
	tpe_future *waiter = submitted(pool, wait_for_set, &set);

	dependent.future =
	        extended(submitted(pool, idle_call, NULL), 1, (tpe_pool *[]){pool, pool}, &sight);
	set.futures[0] = submitted(other, get_own_sequel, &dependent);
	set.futures[1] = dependent.future;
	gate_open(&dependent.gate);
	gate_open(&set.gate);
	ASSERT_ENDS(waiter, 0, 0);
	release_all(set.futures, 2);
	OK(tpe_pool_destroy(pool) | tpe_pool_destroy(other));
}
END_TEST

START_TEST(a_call_cannot_wait_for_any_of_its_own_continuations)
{
	tpe_pool *pool = pool_of("core=2");
	struct waited_set set = {.count = 2};
	struct sight sight = {0};
	tpe_future *first = submitted(pool, wait_for_set, &set);

	for (size_t i = 0; i < set.count; i++)
		set.futures[i] = continued(first, NULL, look, &sight);
	gate_open(&set.gate);
	ASSERT_ENDS(first, -TPE_EFAILED, -EDEADLK);
	release_all(set.futures, 2);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static int wait_for_set_afterwards(tpe_future *ended, void *set, void **result)
{
	(void)ended;
	return wait_for_set(set, result);
}

START_TEST(an_inline_continuation_cannot_wait_for_a_later_sibling)
{
	struct gate gate = {0};
	tpe_pool *pool = held_pool(&gate, "queue=unbounded");
	struct waited_set set = {.count = 1};
	struct sight sight = {0};
	tpe_future *source = submitted(pool, idle_call, NULL);
	tpe_future *elder = continued(source, NULL, wait_for_set_afterwards, &set);

	set.futures[0] = continued(source, _i ? pool : NULL, look, &sight);
	tpe_future_release(source);
	gate_open(&set.gate);
	gate_open(&gate);
	ASSERT_ENDS(elder, -TPE_EFAILED, -EDEADLK);
	ASSERT_ENDS(set.futures[0], 0, 0);
	OK(tpe_pool_destroy(pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("continuations");
	TCase *tcase = add_case(suite, "continuations");

	tcase_add_test(tcase, bad_arguments_call_nothing);
	tcase_add_loop_test(tcase, it_follows_every_kind_of_end, 0, 8);
	tcase_add_test(tcase, after_the_end_it_runs_at_once_or_on_its_pool);
	tcase_add_loop_test(tcase, a_broken_link_spares_its_siblings_and_successors, 0, 4);
	tcase_add_loop_test(tcase, a_cancelled_continuation_never_runs, 0, 3);
	tcase_add_loop_test(tcase, a_full_pool_neither_refuses_nor_evicts_it, 0,
	                    ALL_QUEUES - ROOMY_QUEUES);
	tcase_add_loop_test(tcase, its_pool_may_end_first, 0, 3);
	tcase_add_loop_test(tcase, a_million_links_fit_a_small_stack, 0, 3);
	tcase_add_test(tcase, attaching_races_the_end);
	tcase_add_loop_test(
	        tcase, the_only_worker_runs_the_chain_that_it_waits_for_and_nothing_else, 0, 4);
	tcase_add_test(tcase, a_call_cannot_wait_for_its_own_continuation);
	tcase_add_test(tcase, a_worker_follows_a_chain_through_another_pool_past_idle_futures);
	tcase_add_test(tcase, a_worker_follows_a_chain_whose_middle_is_cancelled);
	tcase_add_test(tcase, waiting_for_all_starts_with_the_chains);
	tcase_add_test(tcase, a_call_cannot_wait_for_any_of_its_own_continuations);
	tcase_add_loop_test(tcase, an_inline_continuation_cannot_wait_for_a_later_sibling, 0, 2);
	return suite;
}
