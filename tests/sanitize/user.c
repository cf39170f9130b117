/*
 * A user's program, built with ThreadSanitizer against the ordinary library. Each hand-over passes
 * plain data with no other ordering, so it is reported unless the library tells the sanitizer.
 * With an argument, it makes that race of its own instead, which must be reported.
 */
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tpe/plugin.h>
#include <unistd.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MUST(condition) ((condition) ? (void)0 : give_up(#condition, __LINE__))

enum { WORKERS = 3, ROUNDS = 10, ITEMS = 40 };

/* Long, so that each has a word of the sanitizer's shadow memory to itself. */
static long items[ITEMS];
static atomic_int arrivals, gate;

static _Noreturn void give_up(const char *condition, int line)
{
	fprintf(stderr, "line %d: %s\n", line, condition);
	_exit(EXIT_FAILURE);
}

/* Relaxed, so that the test's own waiting orders nothing. */
static void await(atomic_int *counter, int value)
{
	while (atomic_load_explicit(counter, memory_order_relaxed) < value)
		usleep(50);
}

static void advance(atomic_int *counter)
{
	atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
}

static void touch(void *item)
{
	++*(long *)item;
}

static void touch_dropped(void *item, int why)
{
	(void)why;
	touch(item);
}

static int touch_call(void *item, void **result)
{
	touch(item);
	*result = item;
	return 0;
}

static int touch_then(tpe_future *ended, void *item, void **result)
{
	(void)ended;
	return touch_call(item, result);
}

static void touch_disposed(void *item, void *result)
{
	(void)result;
	touch(item);
}

static void touch_range(size_t begin, size_t end, void *arg)
{
	(void)arg;
	for (size_t i = begin; i < end; i++)
		touch(&items[i]);
	usleep(1);
}

static void touch_all(void)
{
	for (int i = 0; i < ITEMS; i++)
		touch(&items[i]);
}

static tpe_task task_for(int index)
{
	return (tpe_task){.run = touch, .arg = &items[index], .drop = touch_dropped};
}

static void collect(tpe_future *future)
{
	MUST(tpe_future_get(future, TPE_FOREVER, NULL) == 0);
	tpe_future_release(future);
}

static void submit_then_idle(tpe_pool *pool)
{
	const tpe_task tasks[] = {task_for(0), task_for(1), task_for(2), task_for(3), task_for(4)};
	size_t accepted;

	MUST(tpe_execute_batch(pool, tasks, 2, &accepted) == 0);
	MUST(tpe_execute_task(pool, &tasks[2]) == 0);
	MUST(tpe_execute_timed(pool, &tasks[3], TPE_FOREVER) == 0);
	MUST(tpe_execute_within(pool, &tasks[4], 1) == 0);
	MUST(tpe_pool_await_idle(pool, TPE_FOREVER) == 0);
}

static void futures(tpe_pool *pool)
{
	tpe_invocation calls[] = {{.call = touch_call, .arg = &items[3]},
	                          {.call = touch_call, .arg = &items[4]}};
	tpe_future *set[3];

	for (size_t i = 0; i < LENGTH(set); i++)
		MUST(tpe_submit(pool, touch_call, &items[i], &set[i]) == 0);
	collect(set[0]);
	touch(&items[0]);
	MUST(tpe_future_wait_any(&set[1], 1, TPE_FOREVER, NULL) == 0);
	touch(&items[1]);
	MUST(tpe_future_wait_all(&set[1], 2, TPE_FOREVER) == 0);
	touch(&items[2]);
	tpe_future_release(set[1]);
	tpe_future_release(set[2]);
	MUST(tpe_invoke_all(pool, calls, LENGTH(calls), TPE_FOREVER) == 0);
	MUST(tpe_invoke_any(pool, calls, LENGTH(calls), TPE_FOREVER, NULL) == 0);
}

static void dispose(tpe_pool *pool)
{
	tpe_call call = TPE_CALL_INIT;
	tpe_future *future;

	call.call = touch_call;
	call.arg = &items[0];
	call.dispose = touch_disposed;
	MUST(tpe_submit_call(pool, &call, &future) == 0);
	usleep(items[1] % 2 ? 200 : 0);
	tpe_future_release(future);
	MUST(tpe_pool_await_idle(pool, TPE_FOREVER) == 0);
}

static void continuations(tpe_pool *pool)
{
	tpe_future *future;
	tpe_future *next;

	MUST(tpe_submit(pool, touch_call, &items[0], &future) == 0);
	for (int i = 0; i < 6; i++, future = next) {
		MUST(tpe_future_then(future, i % 2 ? NULL : pool, touch_then, &items[0], &next) ==
		     0);
		tpe_future_release(future);
	}
	touch(&items[1]);
	MUST(tpe_future_then(future, pool, touch_then, &items[1], &next) == 0);
	tpe_future_release(future);
	collect(next);
}

static void groups(tpe_pool *pool)
{
	tpe_group *group;

	MUST(tpe_group_create(&group, pool) == 0);
	for (int i = 0; i < ITEMS; i++)
		MUST(tpe_group_execute(group, touch, &items[i]) == 0);
	MUST(tpe_group_wait(group, TPE_FOREVER) == 0);
	touch_all();
	MUST(tpe_group_execute(group, touch, &items[0]) == 0);
	tpe_group_destroy(group);
}

static void loops(tpe_pool *pool)
{
	MUST(tpe_parallel_for(pool, 0, ITEMS, 4, touch_range, NULL) == 0);
}

static void keys(tpe_pool *pool)
{
	for (int i = 0; i < ITEMS; i++) {
		const tpe_task shared = task_for(i % 2);
		const tpe_task own = task_for(2 + i % (ITEMS - 2));

		MUST(tpe_execute_keyed(pool, (uint64_t)i % 2, &shared) == 0);
		if (i < ITEMS - 2) {
			touch(own.arg);
			MUST(tpe_execute_keyed(pool, 0, &own) == 0);
		}
		usleep(i % 8 ? 0 : 50);
	}
	MUST(tpe_pool_await_idle(pool, TPE_FOREVER) == 0);
}

static int touch_until_multiple(void *item, void **result)
{
	touch_call(item, result);
	return *(long *)item % 8 == 0;
}

static void timers(tpe_pool *pool)
{
	tpe_future *once;
	tpe_future *periodic;

	MUST(tpe_schedule(pool, TPE_MICROSECONDS, touch_call, &items[0], &once) == 0);
	MUST(tpe_schedule_at_fixed_rate(pool, 0, TPE_MICROSECONDS, touch_until_multiple, &items[1],
	                                &periodic) == 0);
	collect(once);
	MUST(tpe_future_get(periodic, TPE_FOREVER, NULL) == -TPE_EFAILED);
	tpe_future_release(periodic);
}

static void completions(tpe_pool *pool)
{
	tpe_completions *queue;
	tpe_completion entry;

	MUST(tpe_completions_create(&queue) == 0);
	for (int i = 0; i < ITEMS; i++) {
		MUST(tpe_submit(pool, touch_call, &items[i], &entry.future) == 0);
		MUST(tpe_completions_watch(queue, entry.future, &items[i]) == 0);
		tpe_future_release(entry.future);
	}
	for (int i = 0; i < ITEMS; i++) {
		struct pollfd ready = {.fd = tpe_completions_fd(queue), .events = POLLIN};

		while (tpe_completions_take(queue, &entry, 1) == 0)
			poll(&ready, 1, -1);
		touch(entry.tag);
		tpe_future_release(entry.future);
	}
	tpe_completions_destroy(queue);
}

static void use_descriptors(void *unused)
{
	tpe_completions *queue;

	(void)unused;
	MUST(tpe_interrupt_fd() >= 0 && tpe_completions_create(&queue) == 0);
	usleep(20);
	tpe_completions_destroy(queue);
}

/* The sanitizer also watches descriptors, whose numbers pass from thread to thread. */
static void descriptors(tpe_pool *pool)
{
	for (int i = 0; i < ITEMS; i++)
		MUST(tpe_execute(pool, use_descriptors, NULL) == 0);
	MUST(tpe_pool_await_idle(pool, TPE_FOREVER) == 0);
}

static void stay_at_gate(void *item)
{
	advance(&arrivals);
	await(&gate, 1);
	touch(item);
}

static void *submit_backlog(void *pool)
{
	for (int i = WORKERS; i < ITEMS; i++) {
		const tpe_task task = task_for(i);

		touch(task.arg);
		if (tpe_try_execute(pool, &task) != 0)
			break;
		advance(&arrivals);
	}
	advance(&gate);
	return NULL;
}

static void reclaim(const tpe_task *task, void *context)
{
	(void)context;
	touch(task->arg);
}

static tpe_pool *start_pool(const char *queue)
{
	tpe_config config = TPE_CONFIG_INIT;
	tpe_pool *pool;

	config.core_threads = WORKERS;
	config.queue = queue;
	config.policy = "block";
	MUST(tpe_pool_create(&pool, &config, NULL) == 0);
	/* Starting a thread orders memory too, so it must be over before the hand-overs. */
	MUST(tpe_pool_prestart(pool, WORKERS) == WORKERS);
	return pool;
}

/* Another thread's tasks are removed, evicted, and dropped or reclaimed by this one. */
static void stop(const char *queue, tpe_reclaim_fn *taker)
{
	tpe_pool *pool = start_pool(queue);
	tpe_task task = task_for(WORKERS);
	pthread_t submitter;

	arrivals = 0;
	gate = -1;
	for (int i = 0; i < WORKERS; i++)
		MUST(tpe_execute(pool, stay_at_gate, &items[i]) == 0);
	await(&arrivals, WORKERS);
	MUST(pthread_create(&submitter, NULL, submit_backlog, pool) == 0);
	await(&gate, 0);
	if (taker && tpe_pool_remove(pool, &task) == 0)
		touch(task.arg);
	if (!taker && tpe_pool_evict(pool, &task, &task) == 0)
		touch(task.arg);
	MUST(tpe_pool_shutdown_now(pool, taker, NULL) >= 0);
	pthread_join(submitter, NULL);
	advance(&gate);
	MUST(tpe_pool_await_termination(pool, TPE_FOREVER) == 0);
	touch_all();
	tpe_pool_destroy(pool);
}

static void hand_over(const char *queue)
{
	static void (*const hand_overs[])(tpe_pool *) = {
	        submit_then_idle, futures,     dispose,     continuations, groups, loops, keys,
	        timers,           completions, descriptors,
	};

	for (size_t i = 0; i < LENGTH(hand_overs); i++) {
		tpe_pool *pool = start_pool(queue);

		for (int round = 0; round < ROUNDS; round++) {
			touch_all();
			hand_overs[i](pool);
		}
		touch_all();
		MUST(tpe_execute(pool, touch, &items[0]) == 0);
		tpe_pool_destroy(pool);
	}
	stop(queue, reclaim);
	stop(queue, NULL);
}

static void touch_and_stay(void *item)
{
	touch(item);
	stay_at_gate(&items[1]);
}

/* The library must not claim more ordering than it promises. */
static void race(const char *kind)
{
	tpe_pool *pool = start_pool("unbounded");

	MUST(tpe_execute(pool, touch_and_stay, &items[0]) == 0);
	await(&arrivals, 1);
	if (strcmp(kind, "task-and-task") == 0) {
		MUST(tpe_execute(pool, touch_and_stay, &items[0]) == 0);
		await(&arrivals, 2);
	} else {
		touch(&items[0]);
	}
	_exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
	static const char *const queues[] = {"unbounded", "bounded:4", "synchronous", "priority",
	                                     "stealing"};

	if (argc > 1)
		race(argv[1]);
	for (size_t i = 0; i < LENGTH(queues); i++)
		hand_over(queues[i]);
	return EXIT_SUCCESS;
}
