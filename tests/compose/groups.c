/* Groups: waiting, cancelling and the first failure. */
#include "fixtures.h"

static tpe_group *group_of(tpe_pool *pool)
{
	tpe_group *group = NULL;

	OK(tpe_group_create(&group, pool));
	return group;
}

static tpe_future *member(tpe_group *group, tpe_call_fn *function, void *arg)
{
	const tpe_call call = {.struct_size = sizeof(call), .call = function, .arg = arg};
	tpe_future *future = NULL;

	OK(tpe_group_submit(group, &call, &future));
	return future;
}

static void assert_round(tpe_group *group, int status, int error)
{
	ck_assert_int_eq(tpe_group_wait(group, PATIENCE), status);
	ck_assert_int_eq(tpe_group_error(group), error);
}

static void end_both(tpe_group *group, tpe_pool *pool)
{
	tpe_group_destroy(group);
	OK(tpe_pool_destroy(pool));
}

START_TEST(bad_arguments_add_no_member)
{
	tpe_pool *pool = pool_of("core=1");
	tpe_group *group = NULL;
	const tpe_call empty = TPE_CALL_INIT;

	ck_assert_int_eq(tpe_group_create(NULL, pool), -EINVAL);
	ck_assert_int_eq(tpe_group_create(&group, NULL), -EINVAL);
	group = group_of(pool);
	ck_assert_int_eq(tpe_group_execute(NULL, idle_run, NULL), -EINVAL);
	ck_assert_int_eq(tpe_group_execute(group, NULL, NULL), -EINVAL);
	ck_assert_int_eq(tpe_group_submit(NULL, &empty, NULL), -EINVAL);
	ck_assert_int_eq(tpe_group_submit(group, NULL, NULL), -EINVAL);
	ck_assert_int_eq(tpe_group_submit(group, &empty, NULL), -EINVAL);
	ck_assert_int_eq(tpe_group_wait(NULL, 0), -EINVAL);
	ck_assert_int_eq(tpe_group_wait(group, -1), -EINVAL);
	tpe_group_cancel(NULL);
	tpe_group_destroy(NULL);
	OK(tpe_pool_shutdown(pool));
	ck_assert_int_eq(tpe_group_execute(group, idle_run, NULL), -ESHUTDOWN);
	OK(tpe_group_wait(group, 0));
	end_both(group, pool);
}
END_TEST

START_TEST(a_wait_covers_its_members_and_no_others)
{
	struct gate gate = {0};
	struct gate stranger = {0};
	struct probe probe = {.gate = &gate};
	tpe_pool *pool = pool_of("core=3 queue=%s", queue_specs[_i]);
	tpe_group *group = group_of(pool);

	occupy(pool, &stranger, 1);
	for (int i = 0; i < 2; i++)
		OK(tpe_group_execute(group, probe_run, &probe));
	ck_assert_int_eq(tpe_group_wait(group, 0), -ETIMEDOUT);
	ck_assert_int_eq(tpe_group_wait(group, BRIEFLY), -ETIMEDOUT);
	gate_open(&gate);
	assert_round(group, 0, 0);
	ck_assert_int_eq(probe.runs, 2);
	tpe_group_destroy(group);
	finish(pool, &stranger);
}
END_TEST

START_TEST(each_round_has_its_own_first_failure)
{
	tpe_pool *pool = pool_of("core=1");
	tpe_group *group = group_of(pool);
	struct probe probe = {0};

	OK(tpe_group_execute(group, fail_run, NULL));
	tpe_future_release(member(group, fail_call, NULL));
	OK(tpe_group_execute(group, probe_run, &probe));
	assert_round(group, -TPE_EFAILED, RUN_ERROR);
	ck_assert_int_eq(probe.runs, 1);
	ASSERT_ENDS(member(group, fail_call, NULL), -TPE_EFAILED, CALL_ERROR);
	assert_round(group, -TPE_EFAILED, CALL_ERROR);
	OK(tpe_group_execute(group, exit_run, NULL));
	assert_round(group, -TPE_EFAILED, -EOWNERDEAD);
	ASSERT_ENDS(member(group, idle_call, NULL), 0, 0);
	assert_round(group, 0, 0);
	end_both(group, pool);
}
END_TEST

START_TEST(a_failure_outranks_a_drop_and_a_refusal_is_neither)
{
	static const char *const policies[] = {"discard", "discard-oldest", "abort"};
	const bool refused = _i / 2 == 2;
	const bool fails = _i % 2;
	tpe_run_fn *run = fails ? fail_run : idle_run;
	struct gate gate = {0};
	tpe_pool *pool = held_pool(&gate, "queue=bounded:1 policy=%s", policies[_i / 2]);
	tpe_group *group = group_of(pool);
	const int dropped = refused ? 0 : -ECANCELED;

	OK(tpe_group_execute(group, run, NULL));
	ck_assert_int_eq(tpe_group_execute(group, run, NULL), refused ? -EAGAIN : 0);
	gate_open(&gate);
	assert_round(group, fails ? -TPE_EFAILED : dropped, fails ? RUN_ERROR : dropped);
	end_both(group, pool);
}
END_TEST

START_TEST(cancel_drops_interrupts_and_refuses)
{
	struct gate gate = {0};
	struct probe probe = {0};
	tpe_pool *pool = pool_of("core=1 queue=%s", queue_specs[_i]);
	tpe_group *group = group_of(pool);
	tpe_future *running = member(group, interruptible_call, &gate);

	gate_await_arrivals(&gate, 1);

	tpe_future *queued = member(group, probe_call, &probe);

	OK(tpe_group_execute(group, probe_run, &probe));
	tpe_group_cancel(group);
	ck_assert_int_eq(tpe_group_execute(group, probe_run, &probe), -ECANCELED);
	ASSERT_ENDS(queued, -ECANCELED, -ECANCELED);
	ck_assert_int_eq(tpe_group_wait(group, PATIENCE), -ECANCELED);
	ck_assert_int_eq(tpe_future_get(running, PATIENCE, NULL), -ECANCELED);
	tpe_future_release(running);
	OK(tpe_group_execute(group, probe_run, &probe));
	assert_round(group, 0, 0);
	end_both(group, pool);
	ck_assert_int_eq(probe.runs, 1);
}
END_TEST

START_TEST(dropped_members_end_while_the_worker_is_held)
{
	enum { CANCEL_GROUP, CANCEL_FUTURE, STOP_POOL };
	struct gate gate = {0};
	struct probe probe = {0};
	tpe_pool *pool = held_pool(&gate, "queue=bounded:1");
	tpe_group *group = group_of(pool);
	tpe_future *future = member(group, probe_call, &probe);

	if (_i == CANCEL_GROUP)
		tpe_group_cancel(group);
	else if (_i == CANCEL_FUTURE)
		ck_assert(tpe_future_cancel(future, false));
	else
		ck_assert_int_eq(tpe_pool_shutdown_now(pool, NULL, NULL), 1);
	assert_round(group, -ECANCELED, -ECANCELED);
	ASSERT_ENDS(future, -ECANCELED, -ECANCELED);
	ck_assert_int_eq(tpe_execute(pool, idle_run, NULL), _i == STOP_POOL ? -ESHUTDOWN : 0);
	tpe_group_destroy(group);
	finish(pool, &gate);
	ck_assert_int_eq(probe.runs, 0);
}
END_TEST

struct fibonacci {
	tpe_pool *pool;
	int n;
	int value;
};

static void fibonacci_run(void *arg)
{
	struct fibonacci *self = arg;
	struct fibonacci halves[] = {{self->pool, self->n - 1, 0}, {self->pool, self->n - 2, 0}};
	tpe_group *group = NULL;

	self->value = self->n;
	if (self->n < 2 || tpe_group_create(&group, self->pool) != 0)
		return;
	tpe_group_execute(group, fibonacci_run, &halves[0]);
	tpe_group_execute(group, fibonacci_run, &halves[1]);
	if (tpe_group_wait(group, TPE_FOREVER) == 0)
		self->value = halves[0].value + halves[1].value;
	tpe_group_destroy(group);
}

START_TEST(recursion_finishes_on_any_number_of_workers)
{
	tpe_pool *pool =
	        pool_of("core=%d queue=%s policy=caller-runs", _i % 2 ? 8 : 1, queue_specs[_i / 2]);
	struct fibonacci root = {pool, 18, 0};

	fibonacci_run(&root);
	ck_assert_int_eq(root.value, 2584);
	ck_assert_uint_eq(stats_at_rest(pool).queued, 0);
	OK(tpe_pool_destroy(pool));
}
END_TEST

struct waiter {
	tpe_group *group;
	struct gate start;
	atomic_int result;
};

static int wait_for_group(void *arg, void **result)
{
	struct waiter *waiter = arg;

	(void)result;
	gate_pass(&waiter->start);
	waiter->result = tpe_group_wait(waiter->group, TPE_FOREVER);
	return 0;
}

START_TEST(a_waiting_worker_runs_members_only)
{
	struct gate gate = {0};
	struct probe members = {0};
	tpe_pool *pool = pool_of("core=1 queue=%s", queue_specs[_i]);
	tpe_group *other = group_of(pool);
	struct waiter waiter = {.group = group_of(pool), .result = 1};
	tpe_future *parent = submitted(pool, wait_for_group, &waiter);

	OK(tpe_execute(pool, gate_pass, &gate));
	OK(tpe_group_execute(waiter.group, probe_run, &members));
	OK(tpe_group_execute(other, gate_pass, &gate));
	tpe_future_release(member(waiter.group, probe_call, &members));
	gate_open(&waiter.start);
	ASSERT_ENDS(parent, 0, 0);
	OK(waiter.result);
	ck_assert_int_eq(members.runs, 2);
	finish(pool, &gate);
	assert_round(other, 0, 0);
	tpe_group_destroy(other);
	tpe_group_destroy(waiter.group);
}
END_TEST

START_TEST(a_waiting_worker_runs_a_member_that_comes_later)
{
	struct gate gate = {0};
	struct probe late = {0};
	tpe_pool *pool = pool_of("core=2");
	struct waiter waiter = {.group = group_of(pool), .start.open = true};

	OK(tpe_group_execute(waiter.group, gate_pass, &gate));
	gate_await_arrivals(&gate, 1);

	tpe_future *parent = submitted(pool, wait_for_group, &waiter);

	ck_assert_int_eq(tpe_future_get(parent, 5 * BRIEFLY, NULL), -ETIMEDOUT);
	OK(tpe_group_execute(waiter.group, probe_run, &late));
	EVENTUALLY(late.runs == 1);
	gate_open(&gate);
	ASSERT_ENDS(parent, 0, 0);
	end_both(waiter.group, pool);
}
END_TEST

START_TEST(a_member_may_end_the_thread_that_waits_for_it)
{
	tpe_pool *pool = pool_of("core=1");
	struct waiter waiter = {.group = group_of(pool)};
	tpe_future *parent = submitted(pool, wait_for_group, &waiter);

	OK(tpe_group_execute(waiter.group, exit_run, NULL));
	gate_open(&waiter.start);
	ASSERT_ENDS(parent, -TPE_EFAILED, -EOWNERDEAD);
	assert_round(waiter.group, -TPE_EFAILED, -EOWNERDEAD);
	end_both(waiter.group, pool);
}
END_TEST

START_TEST(a_member_cannot_wait_for_its_group)
{
	tpe_pool *pool = pool_of("core=1");
	struct waiter waiter = {.group = group_of(pool), .start.open = true};

	ASSERT_ENDS(member(waiter.group, wait_for_group, &waiter), 0, 0);
	ck_assert_int_eq(waiter.result, -EDEADLK);
	end_both(waiter.group, pool);
}
END_TEST

START_TEST(an_interrupted_wait_cancels_the_queued_and_awaits_the_running)
{
	struct gate gate = {0};
	struct probe queued = {0};
	tpe_pool *pool = pool_of("core=1");
	tpe_pool *outer = pool_of("core=1");
	struct waiter waiter = {.group = group_of(pool), .start.open = true};

	OK(tpe_group_execute(waiter.group, gate_pass, &gate));
	gate_await_arrivals(&gate, 1);

	tpe_future *victim = member(waiter.group, probe_call, &queued);
	tpe_future *parent = submitted(outer, wait_for_group, &waiter);

	gate_await_arrivals(&waiter.start, 1);
	ck_assert(!tpe_future_cancel(parent, true));
	ASSERT_ENDS(victim, -ECANCELED, -ECANCELED);
	ck_assert_int_eq(tpe_future_get(parent, BRIEFLY, NULL), -ETIMEDOUT);
	gate_open(&gate);
	ASSERT_ENDS(parent, 0, 0);
	ck_assert_int_eq(waiter.result, -EINTR);
	OK(tpe_pool_destroy(outer));
	end_both(waiter.group, pool);
	ck_assert_int_eq(queued.runs, 0);
}
END_TEST

static void destroy_group(void *group)
{
	tpe_group_destroy(group);
}

START_TEST(a_member_may_destroy_its_group)
{
	struct gate gate = {0};
	struct probe probe = {0};
	tpe_pool *pool = held_pool(&gate, "queue=unbounded");
	tpe_group *group = group_of(pool);

	OK(tpe_group_execute(group, destroy_group, group));
	OK(tpe_group_execute(group, probe_run, &probe));
	finish(pool, &gate);
	ck_assert_int_eq(probe.runs, 1);
}
END_TEST

struct brood {
	tpe_group *group;
	atomic_int unborn;
	atomic_int runs;
};

static void breed(void *arg)
{
	struct brood *brood = arg;

	for (int i = 0; i < 2 && atomic_fetch_sub(&brood->unborn, 1) > 0; i++)
		tpe_group_execute(brood->group, breed, brood);
	atomic_fetch_add(&brood->runs, 1);
}

START_TEST(destroy_waits_for_members_that_members_add)
{
	enum { COUNT = 20000 };
	tpe_pool *pool = pool_of("core=8 queue=%s", queue_specs[_i]);
	struct brood brood = {group_of(pool), COUNT - 1, 0};

	OK(tpe_group_execute(brood.group, breed, &brood));
	tpe_group_destroy(brood.group);
	ck_assert_int_eq(brood.runs, COUNT);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(cancel_races_a_growing_group)
{
	tpe_pool *pool = pool_of("core=8 queue=%s", queue_specs[_i]);
	struct brood brood = {group_of(pool), INT_MAX, 0};

	for (int round = 0; round < 20; round++) {
		brood.runs = 0;
		brood.unborn = 2000;
		OK(tpe_group_execute(brood.group, breed, &brood));
		EVENTUALLY(brood.runs >= round);
		tpe_group_cancel(brood.group);
		ck_assert_int_eq(tpe_group_wait(brood.group, PATIENCE), -ECANCELED);

		const int runs = brood.runs;

		OK(tpe_pool_await_idle(pool, PATIENCE));
		ck_assert_int_eq(brood.runs, runs);
	}
	end_both(brood.group, pool);
}
END_TEST

static int break_nursery_and_exit(void *nursery, void **result)
{
	((struct nursery *)nursery)->failing = true;
	return exit_call(NULL, result);
}

START_TEST(a_wait_finds_a_worker_for_stranded_members)
{
	struct nursery nursery = {0};
	struct gate gate = {0};
	struct probe probe = {0};
	tpe_pool *pool = nursery_pool(&nursery, "core=1");
	tpe_group *group = group_of(pool);

	occupy(pool, &gate, 1);
	OK(tpe_submit(pool, break_nursery_and_exit, &nursery, NULL));
	OK(tpe_group_execute(group, probe_run, &probe));
	gate_open(&gate);
	EVENTUALLY(stats_of(pool).threads == 0);
	ck_assert_int_eq(tpe_group_wait(group, BRIEFLY), -ETIMEDOUT);
	nursery.failing = false;
	assert_round(group, 0, 0);
	ck_assert_int_eq(probe.runs, 1);
	end_both(group, pool);
}
END_TEST

START_TEST(only_an_accepted_member_is_disposed_of)
{
	struct gate gate = {0};
	struct probe probe = {0};
	tpe_pool *pool = held_pool(&gate, "queue=bounded:1");
	tpe_group *group = group_of(pool);
	const tpe_call call = {sizeof(call), probe_call, &probe, probe_dispose, 0, 0};

	OK(tpe_group_submit(group, &call, NULL));
	ck_assert_int_eq(tpe_group_submit(group, &call, NULL), -EAGAIN);
	ck_assert_int_eq(probe.drops, 0);
	finish(pool, &gate);
	tpe_group_destroy(group);
	ck_assert_int_eq(probe.drops, 1);
	OK(probe.why);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("groups");
	TCase *tcase = add_case(suite, "groups");

	tcase_add_test(tcase, bad_arguments_add_no_member);
	tcase_add_loop_test(tcase, a_wait_covers_its_members_and_no_others, 0, ALL_QUEUES);
	tcase_add_test(tcase, each_round_has_its_own_first_failure);
	tcase_add_loop_test(tcase, a_failure_outranks_a_drop_and_a_refusal_is_neither, 0, 6);
	tcase_add_loop_test(tcase, cancel_drops_interrupts_and_refuses, 0, HOLDING_QUEUES);
	tcase_add_loop_test(tcase, dropped_members_end_while_the_worker_is_held, 0, 3);
	tcase_add_loop_test(tcase, recursion_finishes_on_any_number_of_workers, 0, 2 * ALL_QUEUES);
	tcase_add_loop_test(tcase, a_waiting_worker_runs_members_only, 0, HOLDING_QUEUES);
	tcase_add_test(tcase, a_waiting_worker_runs_a_member_that_comes_later);
	tcase_add_test(tcase, a_member_may_end_the_thread_that_waits_for_it);
	tcase_add_test(tcase, a_member_cannot_wait_for_its_group);
	tcase_add_test(tcase, an_interrupted_wait_cancels_the_queued_and_awaits_the_running);
	tcase_add_test(tcase, a_member_may_destroy_its_group);
	tcase_add_loop_test(tcase, destroy_waits_for_members_that_members_add, 0, ROOMY_QUEUES);
	tcase_add_loop_test(tcase, cancel_races_a_growing_group, 0, ROOMY_QUEUES);
	tcase_add_test(tcase, a_wait_finds_a_worker_for_stranded_members);
	tcase_add_test(tcase, only_an_accepted_member_is_disposed_of);
	return suite;
}
