/* The timer heap under seeded random operations, on a simulated clock. */
#include "../../core/compose/timer_heap.h"
#include "../../tools/harness/random.h"
#include "support.h"

#include <stdlib.h>

enum { TIMERS = 30000, BURSTS = 3, SEEDS = 6 };

struct timer {
	struct tpe_heap_link link; /* first, so that a link is its timer */
	tpe_instant due;
	int outcomes;
};

struct trial {
	struct tpe_timer_heap heap;
	struct random random;
	tpe_instant now;
	tpe_duration lateness; /* of each visit */
	struct timer timers[TIMERS];
	int inserted;
	const struct timer *last_fired;
	size_t most_unsorted;
};

static void fire(struct trial *trial, struct timer *timer)
{
	const struct timer *last = trial->last_fired;

	if (timer->due > trial->now || timer->due < trial->now - trial->lateness)
		ck_abort_msg("a timer fired %lld ns late", (long long)(trial->now - timer->due));
	if (last && (last->due != timer->due ? last->due > timer->due : last > timer))
		ck_abort_msg("a timer fired out of order");
	tpe_heap_remove(&trial->heap, &timer->link);
	timer->outcomes++;
	trial->last_fired = timer;
}

/* Visits the heap only when it asks for that, as its owner does. */
static void advance_to(struct trial *trial, tpe_instant end)
{
	for (tpe_instant next;
	     (next = tpe_heap_next_visit(&trial->heap)) <= end - trial->lateness;) {
		trial->now = next + trial->lateness;
		for (struct tpe_heap_link *due;
		     (due = tpe_heap_first_due(&trial->heap, trial->now));)
			fire(trial, (struct timer *)due);
	}
	trial->now = end;
}

static void insert_one(struct trial *trial)
{
	/* Whole milliseconds, so that many are equal. */
	const tpe_instant soonest = (trial->now / TPE_MILLISECONDS + 1) * TPE_MILLISECONDS;
	struct timer *timer = &trial->timers[trial->inserted++];

	timer->due = soonest + random_below(&trial->random, 3000) * TPE_MILLISECONDS;
	if (!tpe_heap_insert(&trial->heap, &timer->link, timer->due, trial->now))
		ck_abort_msg("out of memory");
	if (trial->heap.count - trial->heap.sorted > trial->most_unsorted)
		trial->most_unsorted = trial->heap.count - trial->heap.sorted;
}

static void cancel_one(struct trial *trial)
{
	struct timer *timer = &trial->timers[random_below(&trial->random, trial->inserted)];

	if (timer->link.position != 0) {
		tpe_heap_remove(&trial->heap, &timer->link);
		timer->outcomes++;
	}
}

static bool take_some(const struct tpe_heap_entry *entry, void *random)
{
	const bool taken = one_in(random, 3);

	((struct timer *)entry->link)->outcomes += taken;
	return taken;
}

START_TEST(timers_fire_on_time_and_in_order_or_are_removed)
{
	struct trial *trial = calloc(1, sizeof(*trial));
	int with_one_outcome = 0;

	trial->random.state = _i;
	trial->now = TPE_SECONDS;
	trial->lateness = _i % 2 ? 400 * TPE_MILLISECONDS : 0;
	for (int burst = 0; burst < BURSTS; burst++) {
		const int pace = 20000 << 2 * burst;

		for (int i = 0; i < TIMERS / BURSTS; i++) {
			insert_one(trial);
			if (one_in(&trial->random, 3))
				cancel_one(trial);
			advance_to(trial, trial->now + random_below(&trial->random, pace));
		}
		if (burst == _i % BURSTS)
			tpe_heap_extract(&trial->heap, take_some, &trial->random);
		advance_to(trial, trial->now + TPE_SECONDS);
	}
	advance_to(trial, trial->now + TPE_MINUTES);
	for (int i = 0; i < TIMERS; i++)
		with_one_outcome += trial->timers[i].outcomes == 1;
	ck_assert_int_eq(with_one_outcome, TIMERS);
	ck_assert_uint_eq(trial->heap.count, 0);
	ck_assert_uint_gt(trial->most_unsorted, 5000); /* more than one step sorts */
	free(trial->heap.entries);
	free(trial);
}
END_TEST

START_TEST(a_late_visit_finds_the_first_timer_among_the_unsorted)
{
	static struct tpe_heap_link links[TIMERS];
	struct tpe_timer_heap heap = {0};

	for (int i = 0; i < TIMERS; i++) {
		if (!tpe_heap_insert(&heap, &links[i], TPE_MINUTES - i, TPE_SECONDS))
			ck_abort_msg("out of memory");
	}
	ck_assert_ptr_eq(tpe_heap_first_due(&heap, TPE_HOURS), &links[TIMERS - 1]);
	free(heap.entries);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("properties of the timer heap");
	TCase *tcase = add_case(suite, "simulation");

	tcase_add_test(tcase, a_late_visit_finds_the_first_timer_among_the_unsorted);
	tcase_add_loop_test(tcase, timers_fire_on_time_and_in_order_or_are_removed, 0, SEEDS);
	return suite;
}
