#include "conformance.h"

#include <inttypes.h>

enum { BACKLOG = 3000, SHORT_BACKLOG = 200, PRIORITIES = 5, ROUND_TRIPS = 1000 };

/* A pool whose only worker is held, with as many tasks queued as were wanted and fit. */
struct backlog {
	tpe_pool *pool;
	struct latch latch;
	int count;
	struct witness witnesses[BACKLOG];
	int last_seen[PRIORITIES];
};

/* Every rule runs in a process of its own, and so starts with this zeroed. */
static struct backlog backlog;

static tpe_task task_at(int index)
{
	tpe_task task = witness_task(&backlog.witnesses[index]);

	task.priority = index % PRIORITIES;
	return task;
}

static int index_of(const tpe_task *task)
{
	const uintptr_t index =
	        ((uintptr_t)task->arg - (uintptr_t)backlog.witnesses) / sizeof(struct witness);

	REQUIRE(index < (uintptr_t)backlog.count,
	        "a queue gives out only what it was offered, but it gave an unknown task");
	return (int)index;
}

static void hold(const struct subject *subject, int wanted)
{
	backlog.pool = open_held_pool(subject, &backlog.latch);
	const uint64_t capacity = stats_now(backlog.pool).capacity;

	backlog.count = capacity < (uint64_t)wanted ? (int)capacity : wanted;
}

static void require_size(int size)
{
	const uint64_t queued = stats_now(backlog.pool).queued;

	REQUIRE(queued == (uint64_t)size,
	        "size counts the queued tasks, but it gave %" PRIu64 " for %d", queued, size);
}

static void fill(const struct subject *subject, int wanted)
{
	hold(subject, wanted);
	for (int i = 0; i < backlog.count; i++) {
		const tpe_task task = task_at(i);
		const int result = tpe_try_execute(backlog.pool, &task);

		REQUIRE(result == 0,
		        "offer takes tasks up to the reported capacity, but number %d got \"%s\"",
		        i + 1, tpe_strerror(result));
	}
}

static void drain(void)
{
	backlog.latch.open = true;
	tpe_pool_destroy(backlog.pool);
	for (int i = 0; i < backlog.count; i++)
		require_outcome(&backlog.witnesses[i], 0);
}

static void size_is_true(const struct subject *subject)
{
	fill(subject, BACKLOG);
	require_size(backlog.count);
	drain();
}

static void poll_gives_each_once(const struct subject *subject)
{
	fill(subject, BACKLOG);
	drain();
}

static void take_back(const tpe_task *task, void *context)
{
	const struct subject *subject = context;
	const int index = index_of(task);
	const tpe_task original = task_at(index);

	REQUIRE(task->run == original.run && task->drop == original.drop &&
	                task->priority == original.priority,
	        "a queue keeps all five fields of a task, but run, drop or priority changed");
	REQUIRE(!subject->fifo || index >= backlog.last_seen[task->priority],
	        "a FIFO queue keeps the order of submission, but task %d came after task %d", index,
	        backlog.last_seen[task->priority]);
	backlog.last_seen[task->priority] = index;
	backlog.witnesses[index].returns++;
}

static void fields_are_kept(const struct subject *subject)
{
	struct subject context = *subject;

	fill(subject, SHORT_BACKLOG);
	tpe_pool_shutdown_now(backlog.pool, take_back, &context);
	drain();
}

/* The pool marks the tasks that it samples for its histograms in their flags. */
static void flags_are_kept(const struct subject *subject)
{
	hold(subject, 1);
	const tpe_task task = task_at(0);

	tpe_pool_tune(backlog.pool, "histograms=on", NULL);
	const bool queued = tpe_try_execute(backlog.pool, &task) == 0;

	backlog.latch.open = true;
	tpe_pool_await_idle(backlog.pool, TPE_FOREVER);
	REQUIRE(!queued || stats_now(backlog.pool).queue_wait.count > 0,
	        "a queue keeps all five fields of a task, but flags changed");
	drain();
}

static void remove_takes_matches(const struct subject *subject)
{
	int removed = 0;

	fill(subject, SHORT_BACKLOG);
	for (int i = backlog.count - 1; i >= 0; i -= 3) {
		const tpe_task task = task_at(i);

		REQUIRE(tpe_pool_remove(backlog.pool, &task) == 0,
		        "remove finds every queued task, but it missed number %d of %d", i + 1,
		        backlog.count);
		REQUIRE(tpe_pool_remove(backlog.pool, &task) == -ENOENT,
		        "remove takes the task out, but it was found again");
		backlog.witnesses[i].returns++;
		require_size(backlog.count - ++removed);
	}
	drain();
}

static void remove_obeys_limit(const struct subject *subject)
{
	struct witness twin = {0};
	const tpe_task task = witness_task(&twin);

	hold(subject, 0);
	tpe_try_execute(backlog.pool, &task);
	if (tpe_try_execute(backlog.pool, &task) == 0) {
		tpe_pool_remove(backlog.pool, &task);
		REQUIRE(stats_now(backlog.pool).queued == 1,
		        "remove stops at its limit, but asked for one of two equal tasks it did "
		        "not leave one");
	}
	drain();
}

static void evict_gives_queued_tasks(const struct subject *subject)
{
	tpe_task newcomer = task_at(0);
	tpe_task victim;

	fill(subject, SHORT_BACKLOG);
	newcomer.priority = PRIORITIES / 2;
	for (int left = backlog.count; tpe_pool_evict(backlog.pool, &newcomer, &victim) == 0;) {
		REQUIRE(backlog.witnesses[index_of(&victim)].returns++ == 0,
		        "evict takes its victim out, but it gave the same one twice");
		require_size(--left);
	}
	drain();
}

static void batch_is_a_prefix(const struct subject *subject)
{
	static tpe_task tasks[BACKLOG];
	size_t accepted;

	hold(subject, BACKLOG);
	for (int i = 0; i < backlog.count; i++)
		tasks[i] = task_at(i);
	tpe_execute_batch(backlog.pool, tasks, (size_t)backlog.count, &accepted);
	backlog.count = (int)accepted;
	REQUIRE(stats_now(backlog.pool).queued == accepted,
	        "offer_many returns how many tasks it added, but the queue's size differs");
	drain();
}

static void offers_wake_workers(const struct subject *subject)
{
	const tpe_config config = config_for(subject, 2);
	tpe_pool *pool = open_pool(&config);
	struct witness witness = {0};
	const tpe_task task = witness_task(&witness);

	for (int i = 1; i <= ROUND_TRIPS; i++) {
		expect("size must be ordered with offer, so that each task wakes a worker");
		REQUIRE(tpe_execute_timed(pool, &task, TPE_FOREVER) == 0,
		        "an empty queue takes a task, but it refused one");
		AWAIT(witness.runs >= i);
	}
	tpe_pool_destroy(pool);
}

const struct rule queue_rules[] = {
        {"size must count the queued tasks", size_is_true},
        {"poll must give each offered task once", poll_gives_each_once},
        {"tasks must come back as they were offered", fields_are_kept},
        {"a task's flags must be kept", flags_are_kept},
        {"remove must take out the tasks that match", remove_takes_matches},
        {"remove must stop at its limit", remove_obeys_limit},
        {"evict must take out a queued task, or none", evict_gives_queued_tasks},
        {"a batch must be added whole or as a prefix", batch_is_a_prefix},
        {"each offer must be seen by a worker", offers_wake_workers},
        {0},
};
