/* Each built-in queue's vtable against a sorted array, under seeded random operations. */
#include "../../core/settings/options.h"
#include "../../queues/fifo.h"
#include "../../tools/harness/random.h"
#include "census.h"
#include "support.h"

#include <stdio.h>

/* The backlog swings between empty and several segments, or several levels of the tree. */
enum { HIGH_TIDE = 7000, MAX_BATCH = 100, TIDES = 3, SEEDS = 4 };
enum order { FIFO, BY_PRIORITY, NO_ORDER };

extern const tpe_queue_ops tpe_unbounded_queue, tpe_bounded_queue, tpe_synchronous_queue,
        tpe_priority_queue, tpe_stealing_queue;

static const struct kind {
	const tpe_queue_ops *ops;
	const char *spec;
	enum order order;
	uint64_t capacity;
} kinds[] = {
        {&tpe_unbounded_queue, "unbounded", FIFO, TPE_UNBOUNDED},
        {&tpe_bounded_queue, "bounded:1024g", FIFO, TPE_MAX_CAPACITY},
        {&tpe_synchronous_queue, "synchronous", FIFO, 0},
        {&tpe_priority_queue, "priority", BY_PRIORITY, TPE_UNBOUNDED},
        {&tpe_priority_queue, "priority:capacity=9000", BY_PRIORITY, 9000},
        {&tpe_stealing_queue, "stealing", NO_ORDER, TPE_UNBOUNDED},
};

/* A task is known by its number, from which all five fields follow. */
struct trial {
	const struct kind *kind;
	void *queue;
	int seed;
	struct random random;
	uint32_t next_number;
	uint32_t reference[2 * HIGH_TIDE]; /* in the order that poll must give */
	int size;
};

/* Passing Check assertions are slow, and these run by the million. */
#define AGREE(trial, condition)                                                                    \
	do {                                                                                       \
		if (!(condition))                                                                  \
			ck_abort_msg("%s, seed %d: %s", (trial)->kind->spec, (trial)->seed,        \
			             #condition);                                                  \
	} while (0)

static int priority_of(const struct trial *trial, uint32_t number)
{
	static const int extremes[] = {INT_MIN, -1, 0, INT_MAX};
	struct random random = {number};

	switch (trial->seed % SEEDS) {
	case 0:
		return PICK(&random, extremes);
	case 1:
		return (int)random_next(&random);
	case 2:
		return random_below(&random, 200);
	default:
		return number / 1000 % 2 ? (int)number : -(int)number;
	}
}

static tpe_task task_of(const struct trial *trial, uint32_t number)
{
	return (tpe_task){number % 2 ? probe_run : gate_pass, (void *)(uintptr_t)number,
	                  number % 3 ? probe_drop : NULL, priority_of(trial, number), ~number};
}

static uint32_t number_of(const struct trial *trial, const tpe_task *task)
{
	const uint32_t number = (uint32_t)(uintptr_t)task->arg;
	const tpe_task original = task_of(trial, number);

	AGREE(trial, memcmp(task, &original, sizeof(original)) == 0);
	return number;
}

/* The index of the first task that a newcomer of this priority goes in front of. */
static int place_for(const struct trial *trial, int64_t priority)
{
	int low = 0;
	int high = trial->size;

	while (trial->kind->order == BY_PRIORITY && low < high) {
		const int middle = (low + high) / 2;

		if (priority_of(trial, trial->reference[middle]) >= priority)
			low = middle + 1;
		else
			high = middle;
	}
	return high;
}

static tpe_task add_to_reference(struct trial *trial)
{
	const tpe_task task = task_of(trial, trial->next_number);
	const int place = place_for(trial, task.priority);
	uint32_t *at = &trial->reference[place];

	memmove(at + 1, at, (size_t)(trial->size++ - place) * sizeof(*at));
	*at = trial->next_number++;
	return task;
}

static void take_from_reference(struct trial *trial, int place, uint32_t number)
{
	while (trial->kind->order == NO_ORDER && place < trial->size &&
	       trial->reference[place] != number)
		place++;
	uint32_t *at = &trial->reference[place];

	AGREE(trial, place < trial->size && *at == number);
	memmove(at, at + 1, (size_t)(--trial->size - place) * sizeof(*at));
}

static void offer(struct trial *trial)
{
	const tpe_task task = add_to_reference(trial);

	AGREE(trial, trial->kind->ops->offer(trial->queue, &task) == 0);
}

static void offer_many(struct trial *trial)
{
	const size_t count = (size_t)random_below(&trial->random, MAX_BATCH);
	tpe_task tasks[MAX_BATCH];

	for (size_t i = 0; i < count; i++)
		tasks[i] = add_to_reference(trial);
	AGREE(trial, trial->kind->ops->offer_many(trial->queue, tasks, count) == count);
}

static void poll_one(struct trial *trial)
{
	tpe_task task;
	const bool found = trial->kind->ops->poll(trial->queue, &task);

	AGREE(trial, found == (trial->size > 0));
	if (found)
		take_from_reference(trial, 0, number_of(trial, &task));
}

static void evict(struct trial *trial)
{
	const tpe_task newcomer = task_of(trial, trial->next_number++);
	tpe_task victim;

	if (!trial->kind->ops->evict)
		return;
	const int64_t lowest =
	        trial->size ? priority_of(trial, trial->reference[trial->size - 1]) : INT64_MAX;
	const bool found = trial->kind->ops->evict(trial->queue, &newcomer, &victim);

	AGREE(trial, found == (lowest <= newcomer.priority));
	if (found)
		take_from_reference(trial, place_for(trial, lowest + 1), number_of(trial, &victim));
}

struct search {
	struct trial *trial;
	int percent, skip;
	int kept;
	size_t matched;
};

/* Must be shown every task in order, so it can edit the reference as it goes. */
static bool match(const tpe_task *task, void *context)
{
	struct search *search = context;
	struct trial *trial = search->trial;
	const uint32_t number = number_of(trial, task);
	const bool ordered = trial->kind->order != NO_ORDER;

	AGREE(trial, search->kept < trial->size);
	AGREE(trial, !ordered || trial->reference[search->kept] == number);
	if (search->kept < search->skip || random_below(&trial->random, 100) >= search->percent) {
		search->kept++;
		return false;
	}
	take_from_reference(trial, ordered ? search->kept : 0, number);
	search->matched++;
	return true;
}

static void remove_some(struct trial *trial, size_t limit)
{
	static const int percents[] = {0, 2, 50, 90, 100};
	struct search search = {.trial = trial, .percent = PICK(&trial->random, percents)};

	if (one_in(&trial->random, 2))
		search.skip = random_below(&trial->random, trial->size + 1);
	const size_t removed = trial->kind->ops->remove(trial->queue, match, &search, limit);

	AGREE(trial, removed == search.matched && removed <= limit);
	AGREE(trial, removed == limit || search.kept == trial->size);
}

static void step(struct trial *trial, bool rising)
{
	const int roll = random_below(&trial->random, 1000);

	if (roll < 2)
		remove_some(trial, (size_t)1 << random_below(&trial->random, 7));
	else if (roll < 4)
		trial->kind->ops->trim(trial->queue);
	else if (roll < 60)
		evict(trial);
	else if (roll < (rising ? 75 : 61))
		offer_many(trial);
	else if (roll < (rising ? 700 : 250))
		offer(trial);
	else
		poll_one(trial);
	AGREE(trial, trial->kind->ops->size(trial->queue) == (size_t)trial->size);
}

static void flood(struct trial *trial)
{
	while (trial->size < HIGH_TIDE)
		step(trial, true);
}

static void create_queue(struct trial *trial)
{
	const struct kind *kind = trial->kind;
	tpe_options options;

	ck_assert_int_eq(tpe_options_from_spec(&options, kind->spec, NULL), 0);
	ck_assert_int_eq(kind->ops->create(&trial->queue, &options, NULL, NULL), 0);
	tpe_options_free(&options);
	if (kind->ops->capacity)
		ck_assert_uint_eq(kind->ops->capacity(trial->queue), kind->capacity);
	if (kind->order == FIFO) {
		struct tpe_fifo *fifo = trial->queue;

		/* The counters wrap during the first tide. */
		fifo->added = fifo->taken = UINT64_MAX - HIGH_TIDE / 2;
	}
}

START_TEST(agrees_with_the_reference)
{
	struct trial trial = {.kind = &kinds[_i / SEEDS], .seed = _i, .random = {(uint64_t)_i}};

	create_queue(&trial);
	for (int tide = 0; tide < TIDES; tide++) {
		flood(&trial);
		for (int sweeps = tide * 2; sweeps > 0; sweeps--)
			remove_some(&trial, SIZE_MAX);
		while (trial.size > 0)
			step(&trial, false);
		poll_one(&trial);
	}
	/* A queue that is destroyed with tasks in it must not leak. */
	flood(&trial);
	trial.kind->ops->destroy(trial.queue);
}
END_TEST

START_TEST(capacity_costs_nothing_until_used)
{
	const long before = resident_bytes();
	tpe_pool *pool = pool_of("core=1 queue=%s:capacity=%lld", _i ? "priority" : "bounded",
	                         (long long)TPE_MAX_CAPACITY);
	struct gate gate = {0};
	struct probe probe = {0};

	occupy(pool, &gate, 1);
	ck_assert_int_eq(tpe_execute(pool, probe_run, &probe), 0);
	ck_assert_uint_eq(stats_of(pool).capacity, TPE_MAX_CAPACITY);
	/* This leaves room for one huge page under the worker's stack. */
	ck_assert_int_lt(resident_bytes() - before, 4 << 20);
	gate_open(&gate);
	tpe_pool_destroy(pool);
	ck_assert_int_eq(probe.runs, 1);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("properties of queues");
	TCase *memory = add_case(suite, "memory");

	tcase_add_loop_test(add_case(suite, "reference"), agrees_with_the_reference, 0,
	                    COUNT_OF(kinds) * SEEDS);
	tcase_set_tags(memory, "native");
	tcase_add_loop_test(memory, capacity_costs_nothing_until_used, 0, 2);
	return suite;
}
