/* What every queue owes its pool. */
#include "suite.h"

/* Enough to cross any boundary inside a queue several times. */
enum { LONG_BACKLOG = 5000 };

static struct ticket tickets[LONG_BACKLOG];
static atomic_int turns;

/* Jams a pool, queues as many tickets as are reasonable, and returns how many. */
static int jam_with_tickets(struct jam *jam, int variant)
{
	const int count =
	        capacity_of(variant) == TPE_UNBOUNDED ? LONG_BACKLOG : (int)capacity_of(variant);
	int refused = 0;

	turns = 0;
	jam_start(jam, variant, NULL);
	for (int i = 0; i < count; i++)
		refused += execute_ticket(jam->pool, &tickets[i], &turns, 0) != 0;
	ck_assert_int_eq(refused, 0);
	ck_assert_uint_eq(stats_of(jam->pool).queued, count);
	return count;
}

/* Checks that the tickets without a counter never ran, and the others once each, in order. */
static void check_tickets(int variant, int count)
{
	int expected = 0;

	for (int i = 0; i < count; i++) {
		const bool kept = tickets[i].turns;

		expected += kept;
		if (kept != (tickets[i].turn != 0) ||
		    (kept && queue_of(variant) != STEALING && tickets[i].turn != expected))
			ck_abort_msg("task %d had turn %d", i, tickets[i].turn);
	}
	ck_assert_int_eq(turns, expected);
}

START_TEST(tasks_run_in_order)
{
	struct jam jam;
	const int count = jam_with_tickets(&jam, _i);

	jam_end(&jam);
	check_tickets(_i, count);
}
END_TEST

START_TEST(shutdown_now_hands_tasks_back_in_order)
{
	struct jam jam;
	const int count = jam_with_tickets(&jam, _i);

	ck_assert_int_eq(tpe_pool_shutdown_now(jam.pool, reclaim_by_running, NULL), count);
	check_tickets(_i, count);
	jam_end(&jam);
	ck_assert_int_eq(turns, count);
}
END_TEST

START_TEST(removal_anywhere_keeps_the_rest_in_order)
{
	struct jam jam;
	const int count = jam_with_tickets(&jam, _i);
	const int victims[] = {count / 2, 0, count - 1, count / 2 + 1};

	for (int i = 0; i < COUNT_OF(victims); i++) {
		const tpe_task task = ticket_task(&tickets[victims[i]], NULL, 0);

		OK(tpe_pool_remove(jam.pool, &task));
		ck_assert_int_eq(tpe_pool_remove(jam.pool, &task), -ENOENT);
	}
	ck_assert_uint_eq(stats_of(jam.pool).queued, count - COUNT_OF(victims));
	jam_end(&jam);
	check_tickets(_i, count);
}
END_TEST

START_TEST(removal_takes_one_match_of_run_and_arg_and_calls_nothing)
{
	struct jam jam;
	struct probe twice = {0};
	const tpe_task match = {.run = probe_run, .arg = &twice, .priority = 9};
	const tpe_task other_function = {.run = do_nothing, .arg = &twice};
	const tpe_task other_arg = {.run = probe_run};

	jam_start(&jam, _i, NULL);
	OK(execute_probe(jam.pool, &twice));
	OK(execute_probe(jam.pool, &twice));
	ck_assert_int_eq(tpe_pool_remove(jam.pool, &other_function), -ENOENT);
	ck_assert_int_eq(tpe_pool_remove(jam.pool, &other_arg), -ENOENT);
	OK(tpe_pool_remove(jam.pool, &match));
	jam_end(&jam);
	ASSERT_RAN(&twice);
}
END_TEST

START_TEST(removal_takes_the_first_match)
{
	struct jam jam;
	struct probe probe = {0};
	const tpe_task without_drop = {.run = probe_run, .arg = &probe};

	jam_start(&jam, _i, NULL);
	OK(tpe_execute_task(jam.pool, &without_drop));
	OK(execute_probe(jam.pool, &probe));
	OK(tpe_pool_remove(jam.pool, &without_drop));
	ck_assert_int_eq(tpe_pool_shutdown_now(jam.pool, NULL, NULL), 1);
	jam_end(&jam);
	ASSERT_DROPPED(&probe);
}
END_TEST

START_TEST(a_running_task_cannot_be_removed)
{
	struct jam jam;
	const tpe_task running = {.run = gate_pass, .arg = &jam.gate};

	jam_start_full(&jam, _i, NULL);
	ck_assert_int_eq(tpe_pool_remove(jam.pool, &running), -ENOENT);
	jam_end(&jam);
}
END_TEST

START_TEST(each_removal_frees_exactly_one_place)
{
	struct jam jam;
	int wrong = 0;

	jam_start_full(&jam, _i, NULL);
	for (int i = 0; i < LONG_BACKLOG; i++) {
		/* The oldest task stays, so that the gap is never at the front. */
		const tpe_task task = probe_task(&jam.backlog[1 + i % (CAPACITY - 1)]);

		wrong += tpe_pool_remove(jam.pool, &task) != 0;
		wrong += tpe_execute_task(jam.pool, &task) != 0;
		wrong += tpe_execute_task(jam.pool, &task) != -EAGAIN;
	}
	ck_assert_int_eq(wrong, 0);
	jam_end(&jam);
	for (int i = 0; i < CAPACITY; i++)
		ASSERT_RAN(&jam.backlog[i]);
}
END_TEST

static const int capacities[] = {1, 2, 3, 63, 64, 65, 1000, 1024, 1025};

START_TEST(a_capacity_is_exact_every_time_that_the_queue_fills)
{
	const int capacity = capacities[_i / 2];
	tpe_pool *pool = pool_of("core=1 queue=%s:%d", _i % 2 ? "priority" : "bounded", capacity);

	for (int round = 0; round < 4; round++) {
		struct gate gate = {0};
		int accepted = 0;

		occupy(pool, &gate, 1);
		while (accepted <= capacity && tpe_execute(pool, do_nothing, NULL) == 0)
			accepted++;
		ck_assert_int_eq(accepted, capacity);
		gate_open(&gate);
		OK(tpe_pool_await_idle(pool, PATIENCE));
	}
	OK(tpe_pool_destroy(pool));
}
END_TEST

static int fill(void *pool)
{
	int accepted = 0;

	for (int i = 0; i < 100; i++)
		accepted += tpe_execute(pool, do_nothing, NULL) == 0;
	return accepted;
}

START_TEST(racing_submitters_fill_the_capacity_exactly)
{
	struct jam jam;
	struct caller submitters[16];
	uint64_t accepted = 0;

	jam_start(&jam, _i, NULL);
	for (int i = 0; i < COUNT_OF(submitters); i++)
		caller_start(&submitters[i], fill, jam.pool);
	for (int i = 0; i < COUNT_OF(submitters); i++)
		accepted += caller_result(&submitters[i]);
	ck_assert_uint_eq(accepted, capacity_of(_i));
	jam_end(&jam);
}
END_TEST

enum { PRODUCERS = 10, SHARE = LONG_BACKLOG / PRODUCERS };

struct producer {
	tpe_pool *pool;
	struct ticket *tickets;
	struct caller caller;
};

static int produce(void *producer)
{
	const struct producer *self = producer;
	int refused = 0;

	for (int i = 0; i < SHARE; i++)
		refused += execute_ticket(self->pool, &self->tickets[i], &turns, 0) != 0;
	return refused;
}

static void run_producers(int variant, const char *settings)
{
	tpe_pool *pool = variant_pool(variant, settings);
	struct producer producers[PRODUCERS];

	turns = 0;
	tpe_pool_prestart(pool, INT_MAX);
	for (size_t i = 0; i < PRODUCERS; i++) {
		producers[i] = (struct producer){.pool = pool, .tickets = &tickets[i * SHARE]};
		caller_start(&producers[i].caller, produce, &producers[i]);
	}
	for (int i = 0; i < PRODUCERS; i++)
		OK(caller_result(&producers[i].caller));
	ck_assert_uint_eq(settled_stats(pool).completed, LONG_BACKLOG);
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(turns, LONG_BACKLOG);
}

START_TEST(many_producers_and_workers_lose_nothing)
{
	run_producers(_i, "core=16");
	for (int i = 0; i < LONG_BACKLOG; i++)
		if (!tickets[i].turn)
			ck_abort_msg("task %d never ran", i);
}
END_TEST

START_TEST(each_producer_keeps_its_order)
{
	run_producers(_i, "core=1");
	for (int i = 1; i < LONG_BACKLOG; i++)
		if (i % SHARE && tickets[i].turn <= tickets[i - 1].turn)
			ck_abort_msg("task %d overtook", i);
}
END_TEST

/* A task that queues probes from a worker, which `stealing` keeps apart, and then stays busy. */
struct parent {
	tpe_pool *pool;
	int count;
	struct probe children;
	struct gate gate;
};

static void queue_children(void *parent)
{
	struct parent *self = parent;

	for (int i = 0; i < self->count; i++)
		execute_probe(self->pool, &self->children);
	gate_pass(&self->gate);
}

static void parent_start(struct parent *parent, int variant, const char *settings)
{
	*parent = (struct parent){.pool = variant_pool(variant, settings)};
	parent->count = capacity_of(variant) == CAPACITY ? CAPACITY : LONG_BACKLOG;
	OK(tpe_execute(parent->pool, queue_children, parent));
	gate_await_arrivals(&parent->gate, 1);
}

START_TEST(the_children_of_a_busy_task_run_elsewhere)
{
	struct parent parent;

	parent_start(&parent, _i, "core=3");
	EVENTUALLY(parent.children.runs == parent.count);
	gate_open(&parent.gate);
	OK(tpe_pool_destroy(parent.pool));
}
END_TEST

START_TEST(the_children_of_a_busy_task_are_counted_removed_and_drained)
{
	struct parent parent;
	const tpe_task child = probe_task(&parent.children);

	parent_start(&parent, _i, "core=1");
	ck_assert_uint_eq(stats_of(parent.pool).queued, parent.count);
	OK(tpe_pool_remove(parent.pool, &child));
	ck_assert_int_eq(tpe_pool_shutdown_now(parent.pool, NULL, NULL), parent.count - 1);
	gate_open(&parent.gate);
	OK(tpe_pool_destroy(parent.pool));
	ASSERT_OUTCOMES(&parent.children, 0, parent.count - 1);
}
END_TEST

START_TEST(a_worker_takes_hand_offs_as_soon_as_it_shows_as_idle)
{
	tpe_pool *pool = variant_pool(_i, "core=1");
	struct probe probe = {0};

	ck_assert_int_eq(tpe_pool_prestart(pool, 1), 1);
	for (int i = 0; i < 200; i++) {
		EVENTUALLY(probe.runs == i && stats_of(pool).active == 0);
		OK(execute_probe(pool, &probe));
	}
	OK(tpe_pool_destroy(pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("queues");
	TCase *tcase = add_case(suite, "order");

	add_queues(tcase, tasks_run_in_order, HOLDING_QUEUES);
	add_queues(tcase, shutdown_now_hands_tasks_back_in_order, ALL_QUEUES);
	add_variants(tcase, many_producers_and_workers_lose_nothing, ALL_QUEUES, ONLY(BLOCK));
	add_variants(tcase, each_producer_keeps_its_order, ALL_QUEUES & ~ONLY(STEALING),
	             ONLY(BLOCK));
	add_queues(tcase, the_children_of_a_busy_task_run_elsewhere, HOLDING_QUEUES);

	tcase = add_case(suite, "remove");
	add_queues(tcase, removal_anywhere_keeps_the_rest_in_order, HOLDING_QUEUES);
	add_queues(tcase, removal_takes_one_match_of_run_and_arg_and_calls_nothing, HOLDING_QUEUES);
	add_queues(tcase, removal_takes_the_first_match, ORDERED_QUEUES);
	add_queues(tcase, a_running_task_cannot_be_removed, ALL_QUEUES);
	add_queues(tcase, each_removal_frees_exactly_one_place, BOUNDED_QUEUES);
	add_queues(tcase, the_children_of_a_busy_task_are_counted_removed_and_drained,
	           HOLDING_QUEUES);

	tcase = add_case(suite, "capacity");
	tcase_add_loop_test(tcase, a_capacity_is_exact_every_time_that_the_queue_fills, 0,
	                    2 * COUNT_OF(capacities));
	add_queues(tcase, racing_submitters_fill_the_capacity_exactly, FILLABLE_QUEUES);
	add_queues(tcase, a_worker_takes_hand_offs_as_soon_as_it_shows_as_idle, ONLY(SYNCHRONOUS));
	return suite;
}
