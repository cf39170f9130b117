#include "scenario.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
	FEW = 4,
	PAST_A_SEGMENT = 2100,
	PAST_A_TABLE = 70, /* makes the structures of keys and timers grow */
	LOOP_LENGTH = 500,
};

static void hold_workers(tpe_pool *pool)
{
	for (int i = stats_now(pool).core_threads; i > 0; i--) {
		const tpe_task task = {.run = stay_at_latch, .arg = &latch};

		SUCCEEDS(tpe_try_execute(pool, &task));
	}
}

static void execute(tpe_pool *pool, int count)
{
	for (int i = 0; i < count; i++) {
		tpe_task task = new_task();

		task.priority = i * 37 % 101;
		record(task.arg, tpe_execute_task(pool, &task));
	}
}

/* Gives NULL if the call was refused. */
static tpe_future *submit(tpe_pool *pool)
{
	const tpe_call call = new_call();
	tpe_future *future;

	record(call.arg, tpe_submit_call(pool, &call, &future));
	return future;
}

static void backlog(tpe_pool *pool)
{
	static tpe_task batch[PAST_A_SEGMENT];
	size_t accepted;

	hold_workers(pool);
	execute(pool, PAST_A_SEGMENT);
	for (size_t i = 0; i < PAST_A_SEGMENT; i++)
		batch[i] = new_task();
	const int result = tpe_execute_batch(pool, batch, PAST_A_SEGMENT, &accepted);

	for (size_t i = 0; i < PAST_A_SEGMENT; i++)
		record(batch[i].arg, i < accepted ? 0 : result);
	if (tpe_pool_remove(pool, &batch[0]) == 0)
		((struct witness *)batch[0].arg)->returns++;
}

static void overload(tpe_pool *pool)
{
	hold_workers(pool);
	for (int i = 0; i < FEW; i++) {
		const tpe_task keyed = new_task();
		const tpe_task hurried = new_task();

		execute(pool, FEW);
		tpe_future_release(submit(pool));
		record(keyed.arg, tpe_execute_keyed(pool, (uint64_t)i, &keyed));
		record(hurried.arg, tpe_execute_within(pool, &hurried, TPE_HOURS));
	}
}

static void back_pressure(tpe_pool *pool)
{
	latch.open = true;
	overload(pool);
}

static int continue_witness(tpe_future *ended, void *arg, void **result)
{
	(void)ended;
	return witness_call(arg, result);
}

/* Continuations have no dispose, so their drop is counted from their future. */
static void continue_on(tpe_future *future, tpe_pool *pool)
{
	struct witness *witness = new_task().arg;
	tpe_future *next;

	if (!record(witness, tpe_future_then(future, pool, continue_witness, witness, &next)))
		return;
	witness->drops += tpe_future_get(next, TPE_FOREVER, NULL) == -ECANCELED;
	tpe_future_release(next);
}

static void futures(tpe_pool *pool)
{
	tpe_future *set[PAST_A_TABLE];
	size_t count = 0;

	hold_workers(pool);
	for (int i = 0; i < PAST_A_TABLE; i++) {
		set[count] = submit(pool);
		count += set[count] != NULL;
	}
	if (count == 0)
		return;
	const int waited = tpe_future_wait_any(set, count, TPE_MICROSECONDS, NULL);

	SUCCEEDS(waited == -ETIMEDOUT ? 0 : waited);
	tpe_future_cancel(set[count - 1], true);
	latch.open = true;
	continue_on(set[0], pool);
	continue_on(set[count / 2], NULL);
	SUCCEEDS(tpe_future_wait_all(set, count, TPE_FOREVER));
	for (size_t i = 0; i < count; i++)
		tpe_future_release(set[i]);
}

static void invocations(tpe_pool *pool)
{
	for (int any = 0; any < 2; any++) {
		tpe_invocation calls[FEW];

		for (int i = 0; i < FEW; i++)
			calls[i] = (tpe_invocation){.call = witness_call, .arg = new_task().arg};
		SUCCEEDS(any ? tpe_invoke_any(pool, calls, FEW, TPE_FOREVER, NULL)
		             : tpe_invoke_all(pool, calls, FEW, TPE_FOREVER));
		for (int i = 0; i < FEW; i++)
			((struct witness *)calls[i].arg)->drops += calls[i].status == -ECANCELED;
	}
}

static void visit(size_t begin, size_t end, void *visits)
{
	for (size_t i = begin; i < end; i++)
		((char *)visits)[i]++;
}

static void group_and_loop(void *pool)
{
	char visits[LOOP_LENGTH] = {0};
	tpe_group *group;

	REQUIRE(tpe_parallel_for(pool, 0, LOOP_LENGTH, 1, visit, visits) == 0,
	        "a loop must finish whatever is missing");
	for (int i = 0; i < LOOP_LENGTH; i++)
		REQUIRE(visits[i] == 1, "a loop must cover each index once");
	if (!SUCCEEDS(tpe_group_create(&group, pool)))
		return;
	for (int i = 0; i < FEW; i++) {
		const tpe_task task = new_task();
		const tpe_call call = new_call();

		record(task.arg, tpe_group_execute(group, task.run, task.arg));
		record(call.arg, tpe_group_submit(group, &call, NULL));
	}
	REQUIRE(tpe_group_wait(group, TPE_FOREVER) == 0,
	        "a refused member must not fail its group");
	tpe_group_destroy(group);
}

static void groups(tpe_pool *pool)
{
	group_and_loop(pool);
	if (SUCCEEDS(tpe_execute(pool, group_and_loop, pool)))
		REQUIRE(tpe_pool_await_idle(pool, TPE_FOREVER) == 0, "awaiting idleness failed");
}

static void keys(tpe_pool *pool)
{
	hold_workers(pool);
	for (int i = 0; i < 2 * PAST_A_TABLE; i++) {
		const tpe_task task = new_task();

		record(task.arg, tpe_execute_keyed(pool, i % 2 ? (uint64_t)i : 0, &task));
	}
}

static int fail_third_run(void *runs, void **result)
{
	*result = NULL;
	return ++*(int *)runs == 3 ? -EDOM : 0;
}

static void timers(tpe_pool *pool)
{
	static int runs;
	tpe_future *future;

	for (int i = 0; i < PAST_A_TABLE; i++) {
		const tpe_call call = new_call();

		record(call.arg, tpe_schedule_call(pool, i % 8 ? TPE_HOURS - i : 0,
		                                   TPE_REPEAT_NEVER, 0, &call, NULL));
	}
	if (!SUCCEEDS(tpe_schedule_at_fixed_rate(pool, 0, TPE_MICROSECONDS, fail_third_run, &runs,
	                                         &future)))
		return;
	/* A timer that falls due during the outage must go on, or say why not. */
	tpe_future_get(future, 5 * TPE_MILLISECONDS, NULL);
	stop_failing();
	expect("a timer must run once the outage is over");
	const int status = tpe_future_get(future, TPE_FOREVER, NULL);

	if (status != -ECANCELED || SUCCEEDS(tpe_future_error(future)))
		REQUIRE(status == -TPE_EFAILED && runs == 3, "a periodic timer ended unexplained");
	tpe_future_release(future);
}

static void completions(tpe_pool *pool)
{
	tpe_completions *queue;
	int watched = 0;

	if (!SUCCEEDS(tpe_completions_create(&queue)))
		return;
	for (int i = 0; i < FEW; i++) {
		tpe_future *future = submit(pool);

		watched += future && SUCCEEDS(tpe_completions_watch(queue, future, NULL));
		tpe_future_release(future);
	}
	/* One is left for the queue to release. */
	for (; watched > 1; watched--) {
		struct pollfd ready = {.fd = tpe_completions_fd(queue), .events = POLLIN};
		tpe_completion entry;

		AWAIT(poll(&ready, 1, -1) == 1 && tpe_completions_take(queue, &entry, 1) == 1);
		tpe_future_release(entry.future);
	}
	tpe_completions_destroy(queue);
}

static char *sure_text(tpe_pool *pool, int (*print)(tpe_pool *pool, char **text))
{
	char *text;

	set_immune(true);
	REQUIRE(print(pool, &text) == 0, "printing failed without a fault");
	set_immune(false);
	return text;
}

static void tuning(tpe_pool *pool)
{
	char *before = sure_text(pool, tpe_pool_settings);

	hold_workers(pool);
	execute(pool, FEW);
	const bool tuned = SUCCEEDS(tpe_pool_tune(pool,
	                                          "core=3 max=5 histograms=on queue=bounded:9 "
	                                          "policy=block:timeout=1h factory=posix:name=new",
	                                          NULL));
	char *after = sure_text(pool, tpe_pool_settings);

	REQUIRE(tuned ? strstr(after, "core=3") && strstr(after, "block") && strstr(after, "new") &&
	                        stats_now(pool).capacity == 9
	              : strcmp(before, after) == 0,
	        "tuning must be all or nothing, but it left: %s", after);
	free(before);
	free(after);
	execute(pool, FEW);
	REQUIRE(tpe_pool_resize(pool, 6, 6) == 0 && tpe_pool_prestart(pool, FEW) >= 0,
	        "resizing must work without new threads");
}

/* The long name makes the text outgrow the stream's first buffers. */
static int print_metrics(tpe_pool *pool, char **text)
{
	static char name[2000];
	const tpe_named_pool named = {memset(name, 'n', sizeof(name) - 1), pool};

	return tpe_metrics_text(&named, 1, text);
}

static void texts(tpe_pool *pool)
{
	int (*const printers[])(tpe_pool *, char **) = {tpe_pool_settings, print_metrics,
	                                                tpe_pool_dump};

	for (int i = 0; i < LENGTH(printers); i++) {
		char *whole = sure_text(pool, printers[i]);
		char *text;

		if (SUCCEEDS(printers[i](pool, &text))) {
			REQUIRE(text && strcmp(text, whole) == 0,
			        "text must be whole or refused, but printer %d cut it", i);
			free(text);
		}
		free(whole);
	}
	hold_workers(pool);
	char *dump;

	if (SUCCEEDS(tpe_pool_dump(pool, &dump)))
		free(dump);
}

static void await_interruption(void *arg)
{
	struct pollfd ready = {.fd = tpe_interrupt_fd(), .events = POLLIN};

	(void)arg;
	tpe_blocking_begin();
	latch.arrived++;
	if (SUCCEEDS(ready.fd < 0 ? ready.fd : 0))
		AWAIT(poll(&ready, 1, -1) == 1);
	REQUIRE(tpe_sleep(TPE_FOREVER) == -EINTR, "interruption must need no resources");
}

static void take_back(const tpe_task *task, void *context)
{
	(void)context;
	if (task->run != stay_at_latch)
		((struct witness *)task->arg)->returns++;
}

static void stop(tpe_pool *pool)
{
	if (SUCCEEDS(tpe_execute(pool, await_interruption, NULL)))
		AWAIT(latch.arrived);
	overload(pool);
	REQUIRE(tpe_pool_shutdown_now(pool, take_back, NULL) >= 0, "stopping must always work");
}

static void end_thread(void *arg)
{
	stay_at_latch(arg);
	pthread_exit(NULL);
}

static void lost_worker(tpe_pool *pool)
{
	if (!SUCCEEDS(tpe_execute(pool, end_thread, &latch)))
		return;
	execute(pool, FEW);
	tpe_future_release(submit(pool));
	latch.open = true;
	AWAIT(stats_now(pool).completed > 0);
}

const struct scenario scenarios[] = {
        {"backlog", "core=2", backlog},
        {"backlog", "core=2 queue=bounded:5000 histograms=on", backlog},
        {"backlog", "core=2 queue=priority", backlog},
        {"backlog", "core=2 queue=stealing", backlog},
        {"overload", "core=1 max=3 queue=bounded:2 policy=discard-oldest", overload},
        {"overload", "core=1 max=2 queue=priority:capacity=2 policy=discard", overload},
        {"overload", "core=1 max=3 queue=synchronous policy=caller-runs eager=on", overload},
        {"back-pressure", "core=2 queue=bounded:1 policy=block", back_pressure},
        {"futures", "core=2", futures},
        {"invocations", "core=2 factory=posix:name=call,stack=1m,daemon=false", invocations},
        {"groups", "core=1", groups},
        {"groups", "core=3 queue=stealing", groups},
        {"keys", "core=2", keys},
        {"keys", "core=1 queue=priority:capacity=500", keys},
        {"timers", "core=2", timers},
        {"completions", "keep-alive=1ms core-timeout=on", completions},
        {"tuning", "core=1 queue=bounded:8", tuning},
        {"texts", "core=2 histograms=on", texts},
        {"stop", "core=1 max=2 factory=posix:interrupt-signal=10", stop},
        {"lost-worker", "core=1", lost_worker},
        {0},
};
