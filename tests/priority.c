/* The order of the priority queue. */
#include "suite.h"

enum { TASKS = 10000 };

static struct ticket tickets[TASKS];
static int priorities[TASKS];
static atomic_int turns;

static void queue_tickets(struct jam *jam, int variant, int count)
{
	int refused = 0;

	turns = 0;
	memset(tickets, 0, sizeof(tickets));
	jam_start(jam, variant, NULL);
	for (int i = 0; i < count; i++)
		refused += execute_ticket(jam->pool, &tickets[i], &turns, priorities[i]) != 0;
	ck_assert_int_eq(refused, 0);
}

/* Checks that this many tickets ran: higher priorities first, and ties in submission order. */
static void check_order(int expected)
{
	static int by_turn[TASKS + 1];

	ck_assert_int_eq(turns, expected);
	for (int i = 0; i < TASKS; i++)
		by_turn[tickets[i].turn] = i;
	for (int turn = 2; turn <= expected; turn++) {
		const int earlier = by_turn[turn - 1];
		const int later = by_turn[turn];

		if (priorities[earlier] < priorities[later] ||
		    (priorities[earlier] == priorities[later] && earlier >= later))
			ck_abort_msg("task %d ran before task %d", earlier, later);
	}
}

/* Three extremes with long ties, a few dozen values, and almost no ties. */
enum spread { EXTREMES, NARROW, WIDE, SPREADS };

static void choose_priorities(enum spread spread)
{
	const int extremes[] = {INT_MIN, 0, INT_MAX};
	unsigned seed = 1;

	for (int i = 0; i < TASKS; i++) {
		const int random = rand_r(&seed);
		const int choices[] = {[EXTREMES] = extremes[random % 3],
		                       [NARROW] = random % 41 - 20,
		                       [WIDE] = random - RAND_MAX / 2};

		priorities[i] = choices[spread];
	}
}

START_TEST(higher_runs_first_and_ties_keep_their_order)
{
	struct jam jam;

	choose_priorities(_i);
	queue_tickets(&jam, PRIORITY, TASKS);
	jam_end(&jam);
	check_order(TASKS);
}
END_TEST

START_TEST(removals_and_shutdown_now_keep_the_order)
{
	struct jam jam;
	int left = TASKS;

	choose_priorities(_i);
	queue_tickets(&jam, PRIORITY, TASKS);
	for (int i = 0; i < TASKS; i += 499, left--) {
		const tpe_task task = ticket_task(&tickets[i], &turns, 0);

		OK(tpe_pool_remove(jam.pool, &task));
	}
	ck_assert_int_eq(tpe_pool_shutdown_now(jam.pool, reclaim_by_running, NULL), left);
	jam_end(&jam);
	check_order(left);
}
END_TEST

START_TEST(eviction_takes_the_oldest_of_the_lowest)
{
	enum { COUNT = 300 };
	const tpe_task newcomer = {.run = do_nothing, .priority = INT_MAX};
	struct jam jam;
	tpe_task victim;

	choose_priorities(_i);
	queue_tickets(&jam, PRIORITY, COUNT);
	while (tpe_pool_evict(jam.pool, &newcomer, &victim) == 0)
		OK(tpe_task_run(&victim));
	jam_end(&jam);
	/* Complementing reverses the priorities, and leaves the ties. */
	for (int i = 0; i < COUNT; i++)
		priorities[i] = ~priorities[i];
	check_order(COUNT);
}
END_TEST

START_TEST(other_queues_ignore_priority)
{
	struct jam jam;

	choose_priorities(NARROW);
	queue_tickets(&jam, _i, CAPACITY);
	jam_end(&jam);
	memset(priorities, 0, sizeof(priorities));
	check_order(CAPACITY);
}
END_TEST

static int run_ticket(void *task, void **result UNUSED)
{
	return tpe_task_run(task);
}

START_TEST(a_call_has_a_priority_too)
{
	struct jam jam;
	tpe_call call = TPE_CALL_INIT;

	memset(priorities, 0, sizeof(priorities));
	queue_tickets(&jam, _i, 3);
	tpe_task urgent = ticket_task(&tickets[3], &turns, 0);

	call.call = run_ticket;
	call.arg = &urgent;
	call.priority = 1;
	OK(tpe_submit_call(jam.pool, &call, NULL));
	jam_end(&jam);
	ck_assert_int_eq(tickets[3].turn, 1);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("priority");
	TCase *tcase = add_case(suite, "priority");

	tcase_add_loop_test(tcase, higher_runs_first_and_ties_keep_their_order, 0, SPREADS);
	tcase_add_loop_test(tcase, removals_and_shutdown_now_keep_the_order, 0, SPREADS);
	tcase_add_loop_test(tcase, eviction_takes_the_oldest_of_the_lowest, 0, SPREADS);
	add_queues(tcase, other_queues_ignore_priority, ONLY(BOUNDED) | ONLY(UNBOUNDED));
	add_queues(tcase, a_call_has_a_priority_too, ONLY(PRIORITY) | ONLY(BOUNDED_PRIORITY));
	return suite;
}
