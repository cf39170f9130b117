/* tpe_execute_keyed(). */
#include "fixtures.h"

enum { KEY = 42, TURN = 16 };

static int keyed(tpe_pool *pool, uint64_t key, tpe_run_fn *run, void *arg)
{
	return tpe_execute_keyed(pool, key, &(tpe_task){.run = run, .arg = arg});
}

static int keyed_probe(tpe_pool *pool, uint64_t key, struct probe *probe)
{
	const tpe_task task = probe_task(probe);

	return tpe_execute_keyed(pool, key, &task);
}

static void hold_key(tpe_pool *pool, struct gate *gate)
{
	OK(keyed(pool, KEY, gate_pass, gate));
	gate_await_arrivals(gate, 1);
}

START_TEST(bad_arguments_are_refused)
{
	tpe_pool *pool = pool_of("core=1");

	ck_assert_int_eq(keyed(NULL, KEY, idle_run, NULL), -EINVAL);
	ck_assert_int_eq(keyed(pool, KEY, NULL, NULL), -EINVAL);
	ck_assert_int_eq(tpe_execute_keyed(pool, KEY, NULL), -EINVAL);
	OK(tpe_pool_destroy(pool));
}
END_TEST

/* Plain fields, so that the thread sanitizer checks the ordering between a key's tasks too. */
struct lane {
	int next;
	int faults;
	bool busy;
};

enum { LANES = 5, STEPS = 1500, PRODUCERS = 4 };

struct producer {
	tpe_pool *pool;
	struct lane lanes[LANES];
	struct step {
		struct lane *lane;
		int number;
	} steps[STEPS];
};

static void take_step(void *arg)
{
	const struct step *step = arg;
	struct lane *lane = step->lane;

	lane->faults += lane->busy || step->number < lane->next;
	lane->busy = true;
	if (step->number % 128 == 0)
		sched_yield();
	lane->next = step->number + 1;
	lane->busy = false;
}

static void *produce(void *arg)
{
	struct producer *self = arg;

	for (int i = 0; i < STEPS; i++) {
		struct lane *lane = &self->lanes[i / 3 % LANES];
		const tpe_task task = {.run = take_step, .arg = &self->steps[i], .priority = i % 7};

		self->steps[i] = (struct step){lane, i};
		tpe_execute_keyed(self->pool, (uintptr_t)lane, &task);
	}
	return NULL;
}

START_TEST(order_holds_under_every_queue_and_policy)
{
	const char *policy = policy_specs[_i % ALL_POLICIES];
	const bool lossless = !strcmp(policy, "block") || !strcmp(policy, "caller-runs");
	tpe_pool *pool =
	        pool_of("core=6 queue=%s policy=%s", queue_specs[_i / ALL_POLICIES], policy);
	struct producer *producers = calloc(PRODUCERS, sizeof(*producers));
	pthread_t threads[PRODUCERS];

	ck_assert_ptr_nonnull(producers);
	for (int i = 0; i < PRODUCERS; i++) {
		producers[i].pool = pool;
		threads[i] = thread_start(produce, &producers[i]);
	}
	for (int i = 0; i < PRODUCERS; i++)
		OK(pthread_join(threads[i], NULL));

	const tpe_stats stats = stats_at_rest(pool);

	ck_assert_uint_eq(stats.queued, 0);
	if (lossless)
		ck_assert_int_eq(stats.completed + stats.caller_ran, (int64_t)PRODUCERS * STEPS);
	OK(tpe_pool_destroy(pool));
	for (int i = 0; i < PRODUCERS * LANES; i++)
		ck_assert_int_eq(producers[i / LANES].lanes[i % LANES].faults, 0);
	free(producers);
}
END_TEST

START_TEST(distinct_keys_never_wait_for_each_other)
{
	enum { COUNT = 3000 };
	struct gate gate = {0};
	struct probe behind = {0};
	struct probe others = {0};
	tpe_pool *pool = pool_of("core=2 queue=%s", queue_specs[_i]);

	hold_key(pool, &gate);
	OK(keyed_probe(pool, KEY, &behind));
	/* Neighbours, and keys that differ only in their high bits. */
	for (uint64_t i = 1; i <= COUNT; i++)
		OK(keyed_probe(pool, KEY + (i << (i % 3 * 24)), &others));
	EVENTUALLY(others.runs == COUNT);
	ck_assert_int_eq(behind.runs, 0);
	finish(pool, &gate);
	ck_assert_int_eq(behind.runs, 1);
}
END_TEST

START_TEST(a_busy_key_gives_way_after_a_turn)
{
	enum { COUNT = 20000 };
	/* The stealing queue has no global order, but it must still give way. */
	const int latest = strcmp(queue_specs[_i], "stealing") == 0 ? COUNT : TURN + 1;
	struct gate gate = {0};
	struct ticket *tickets = tickets_new(COUNT + 1);
	tpe_pool *pool = held_pool(&gate, "queue=%s", queue_specs[_i]);

	for (int i = 0; i < COUNT; i++)
		if (keyed(pool, 0, ticket_run, &tickets[i]) != 0)
			ck_abort_msg("task %d was refused", i);
	OK(keyed(pool, UINT64_MAX, ticket_run, &tickets[COUNT]));
	finish(pool, &gate);
	ck_assert_int_le(tickets[COUNT].number, latest);
	ck_assert_int_eq(tickets[COUNT - 1].number, COUNT + 1);
	free(tickets);
}
END_TEST

START_TEST(a_key_returns_with_the_priority_of_its_next_task)
{
	struct gate gate = {0};
	struct ticket *tickets = tickets_new(TURN + 2);
	tpe_pool *pool = held_pool(&gate, "queue=priority");

	for (int i = 0; i <= TURN; i++) {
		const tpe_task task = {ticket_run, &tickets[i], NULL, i < TURN || _i ? 1 : -1, 0};

		OK(tpe_execute_keyed(pool, KEY, &task));
	}
	OK(tpe_execute(pool, ticket_run, &tickets[TURN + 1]));
	finish(pool, &gate);
	ck_assert_int_eq(tickets[TURN].number, _i ? TURN + 1 : TURN + 2);
	free(tickets);
}
END_TEST

START_TEST(waiting_tasks_hold_places)
{
	struct gate gate = {0};
	struct probe probes[5] = {0};
	const tpe_task waiting = probe_task(&probes[0]);
	tpe_pool *pool = pool_of("core=1 queue=%s", queue_specs[ROOMY_QUEUES + _i]);

	hold_key(pool, &gate);
	for (int i = 0; i < 4; i++)
		OK(keyed_probe(pool, KEY, &probes[i]));
	ck_assert_uint_eq(stats_of(pool).queued, 4);
	ck_assert_int_eq(keyed_probe(pool, KEY, &probes[4]), -EAGAIN);
	ck_assert_int_eq(keyed_probe(pool, KEY + 1, &probes[4]), -EAGAIN);
	ck_assert_int_eq(tpe_execute(pool, idle_run, NULL), -EAGAIN);
	ck_assert_int_eq(tpe_pool_remove(pool, &waiting), -ENOENT);
	gate_open(&gate);
	ck_assert_uint_eq(stats_at_rest(pool).completed, 5);
	OK(keyed_probe(pool, KEY + 1, &probes[4]));
	OK(tpe_pool_destroy(pool));
	assert_each_ran_once(probes, 5);
}
END_TEST

START_TEST(eviction_takes_only_a_task_whose_turn_has_come)
{
	struct gate gate = {0};
	struct probe probes[4] = {0};
	tpe_pool *pool = pool_of("core=1 queue=bounded:3 policy=discard-oldest");

	hold_key(pool, &gate);
	OK(keyed_probe(pool, KEY, &probes[1]));
	OK(keyed_probe(pool, KEY + 1, &probes[0]));
	OK(keyed_probe(pool, KEY + 1, &probes[2]));
	OK(tpe_execute(pool, probe_run, &probes[3]));
	assert_dropped(&probes[0], -ECANCELED);
	finish(pool, &gate);
	assert_each_ran_once(probes + 1, 3);
}
END_TEST

struct latecomer {
	tpe_pool *pool;
	struct ticket *ticket;
	atomic_bool returned;
};

static int submit_late(void *arg, void **result)
{
	struct latecomer *self = arg;
	const int error = keyed(self->pool, KEY, ticket_run, self->ticket);

	(void)result;
	self->returned = true;
	return error;
}

static void *submit_late_from_thread(void *latecomer)
{
	return submit_late(latecomer, NULL) ? latecomer : NULL;
}

START_TEST(caller_runs_respects_the_key)
{
	struct gate gate = {0};
	struct probe idle_key = {0};
	struct ticket *tickets = tickets_new(3);
	tpe_pool *pool = pool_of("core=1 queue=bounded:1 policy=caller-runs");
	tpe_pool *outer = pool_of("core=1");
	struct latecomer task = {.pool = pool, .ticket = &tickets[1]};
	struct latecomer thread = {.pool = pool, .ticket = &tickets[2]};
	void *refused = NULL;

	hold_key(pool, &gate);
	OK(keyed(pool, KEY, ticket_run, &tickets[0]));
	OK(keyed_probe(pool, KEY + 1, &idle_key));
	ck_assert_int_eq(idle_key.runs, 1);
	ASSERT_ENDS(submitted(outer, submit_late, &task), 0, 0);

	const pthread_t submitter = thread_start(submit_late_from_thread, &thread);

	EVENTUALLY(stats_of(pool).queued == 3);
	let_pass(BRIEFLY);
	ck_assert(!thread.returned);
	gate_open(&gate);
	OK(pthread_join(submitter, &refused));
	ck_assert_ptr_null(refused);
	OK(tpe_pool_destroy(outer));
	OK(tpe_pool_destroy(pool));
	assert_in_order(tickets, 3);
	free(tickets);
}
END_TEST

static void run_if_plain(const tpe_task *task, void *context)
{
	(void)context;
	if (tpe_task_is_plain(task) && task->run == ticket_run && task->priority == 3)
		tpe_task_run(task);
}

START_TEST(stopping_hands_tasks_back_in_order)
{
	enum { COUNT = 40 };
	struct gate gate = {0};
	struct ticket *tickets = tickets_new(COUNT);
	tpe_pool *pool = pool_of("core=1 queue=%s", queue_specs[_i / 2]);

	hold_key(pool, &gate);
	for (int i = 0; i < COUNT; i++)
		OK(tpe_execute_keyed(
		        pool, KEY + _i % 2,
		        &(tpe_task){.run = ticket_run, .arg = &tickets[i], .priority = 3}));
	ck_assert_int_eq(tpe_pool_shutdown_now(pool, run_if_plain, NULL), COUNT);
	assert_in_order(tickets, COUNT);
	ck_assert_uint_eq(stats_of(pool).returned, COUNT);
	ck_assert_uint_eq(stats_of(pool).queued, 0);
	finish(pool, &gate);
	assert_in_order(tickets, COUNT);
	free(tickets);
}
END_TEST

START_TEST(a_key_outlives_failures_and_shutdown)
{
	enum { COUNT = 3 * TURN };
	struct gate gate = {0};
	struct probe refused = {0};
	struct ticket *tickets = tickets_new(COUNT);
	tpe_pool *pool = pool_of("core=2 queue=%s", queue_specs[_i]);

	hold_key(pool, &gate);
	OK(keyed(pool, KEY, exit_run, NULL));
	OK(keyed(pool, KEY, fail_run, NULL));
	for (int i = 0; i < COUNT; i++)
		OK(keyed(pool, KEY, ticket_run, &tickets[i]));
	OK(tpe_pool_shutdown(pool));
	ck_assert_int_eq(keyed_probe(pool, KEY, &refused), -ESHUTDOWN);
	gate_open(&gate);
	OK(tpe_pool_await_termination(pool, PATIENCE));
	assert_in_order(tickets, COUNT);
	ck_assert_uint_eq(stats_of(pool).failed, 2);
	ck_assert_int_eq(refused.runs + refused.drops, 0);
	OK(tpe_pool_destroy(pool));
	free(tickets);
}
END_TEST

START_TEST(idle_keys_hold_no_memory)
{
	enum { COUNT = 500000 };
	tpe_pool *pool = pool_of("core=1 queue=bounded:1000 policy=block");
	const long before = resident_bytes();

	for (int key = 0; key < COUNT; key++)
		if (keyed(pool, key, idle_run, NULL) != 0)
			ck_abort_msg("key %d was refused", key);
	ck_assert_uint_eq(stats_at_rest(pool).completed, COUNT);
	ck_assert_int_lt(resident_bytes() - before, 4 * MEBIBYTE);
	OK(tpe_pool_destroy(pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("keyed");
	TCase *tcase = add_case(suite, "keyed");
	TCase *native = add_case(suite, "native");

	tcase_set_tags(native, "native");
	tcase_add_test(tcase, bad_arguments_are_refused);
	tcase_add_loop_test(tcase, order_holds_under_every_queue_and_policy, 0,
	                    ALL_QUEUES * ALL_POLICIES);
	tcase_add_loop_test(tcase, distinct_keys_never_wait_for_each_other, 0, ROOMY_QUEUES);
	tcase_add_loop_test(tcase, a_busy_key_gives_way_after_a_turn, 0, ROOMY_QUEUES);
	tcase_add_loop_test(tcase, a_key_returns_with_the_priority_of_its_next_task, 0, 2);
	tcase_add_loop_test(tcase, waiting_tasks_hold_places, 0, 2);
	tcase_add_test(tcase, eviction_takes_only_a_task_whose_turn_has_come);
	tcase_add_test(tcase, caller_runs_respects_the_key);
	tcase_add_loop_test(tcase, stopping_hands_tasks_back_in_order, 0, 2 * ROOMY_QUEUES);
	tcase_add_loop_test(tcase, a_key_outlives_failures_and_shutdown, 0, ROOMY_QUEUES);
	tcase_add_test(native, idle_keys_hold_no_memory);
	return suite;
}
