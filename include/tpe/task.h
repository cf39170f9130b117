/* Tasks: how to submit them, and what they can ask while they run. */
#ifndef TPE_TASK_H
#define TPE_TASK_H

#include <tpe/base.h>

/**
 * tpe_execute - give a task to a pool
 *
 * Below the core size, a new worker starts with the task. Otherwise the task is queued. If the
 * queue is full and the pool is below its maximum size, a new worker starts with it. Otherwise, and
 * after shutdown, it is rejected. The task is copied.
 *
 * tpe_execute() and tpe_execute_task() pass a rejected task to the pool's policy and return what
 * that returns. tpe_try_execute() never calls the policy. tpe_execute_timed() waits for room
 * instead.
 *
 * # Return value
 *
 * 0 if the task was taken. -EAGAIN if the pool is full or has no thread, -ESHUTDOWN after shutdown,
 * -ENOMEM if the queue could not grow. A wait for room may also end in -ETIMEDOUT, -EINTR, or
 * -EDEADLK if every worker would then be waiting for room, or every place belongs to a task that is
 * keyed behind such a waiter. It does not wait if the pool has no worker and cannot start one.
 */
typedef void tpe_run_fn(void *arg);
typedef void tpe_drop_fn(void *arg, int why); /* why: -ECANCELED, -ETIMEDOUT, ... */
typedef struct tpe_task {
	tpe_run_fn *run;
	void *arg;
	tpe_drop_fn *drop; /* optional: called instead of run if the task will never run */
	int priority;      /* priority queue only: higher first, ties in submission order */
	unsigned flags;    /* must be 0 */
} tpe_task;
TPE_API int tpe_execute(tpe_pool *pool, tpe_run_fn *run, void *arg);
TPE_API int tpe_execute_task(tpe_pool *pool, const tpe_task *task);
TPE_API int tpe_try_execute(tpe_pool *pool, const tpe_task *task);
TPE_API int tpe_execute_timed(tpe_pool *pool, const tpe_task *task, tpe_duration timeout);

/**
 * tpe_execute_batch - give many tasks to a pool at once
 *
 * Submits the tasks in order, as tpe_execute_task() would, but reserves room and wakes a worker
 * once for all that fit. It stops at the first task that is refused, and stores in `accepted` how
 * many it took. An empty batch succeeds.
 *
 * # Return value
 *
 * 0, or the error of the first refused task. -EINVAL if `accepted` is NULL.
 */
TPE_API int tpe_execute_batch(tpe_pool *pool, const tpe_task *tasks, size_t count,
                              size_t *accepted);

/**
 * tpe_execute_keyed - run the tasks of one key in order
 *
 * Like tpe_execute_task(), but tasks with the same key run in submission order and never overlap.
 * Distinct keys never wait for each other. After 16 tasks in a row a key makes way for queued
 * work, and is queued again with the priority of its next task. A key without tasks holds no
 * memory.
 *
 * A task that waits for its key holds a place in a bounded queue. tpe_pool_remove() does not find
 * keyed tasks, and eviction finds only those whose turn has come.
 *
 * The caller-runs policy runs a task at once only if its key is idle. Otherwise the task joins its
 * key beyond the capacity, and a submitter that is not itself a task then waits until the pool is
 * within its capacity again.
 */
TPE_API int tpe_execute_keyed(tpe_pool *pool, uint64_t key, const tpe_task *task);

/**
 * tpe_execute_within - run a task only if it can start in time
 *
 * Like tpe_execute_task(), but a task whose turn comes more than `limit` after this call is dropped
 * with -ETIMEDOUT. It keeps its place in the queue until then. A limit that is not positive is
 * -EINVAL.
 */
TPE_API int tpe_execute_within(tpe_pool *pool, const tpe_task *task, tpe_duration limit);

/**
 * tpe_task_run - give a task its outcome
 *
 * For handlers, and for code that was handed a task back. tpe_task_run() runs the task in the
 * calling thread, with interruption and failure state of its own, and returns 0 or the error that
 * it failed with. tpe_task_drop() calls its drop function, if it has one.
 *
 * Called from a handler, both count in that pool's statistics. The task is then interrupted by
 * tpe_pool_shutdown_now() and its failure reaches on_uncaught; before_execute and after_execute are
 * for workers only.
 *
 * Handlers, hooks and queues also see the library's wrappers for futures, groups, keys, deadlines
 * and timers. tpe_task_is_plain() says whether `run` and `arg` are the submitter's. Any other task
 * may only be run, dropped or resubmitted.
 */
TPE_API int tpe_task_run(const tpe_task *task);
TPE_API void tpe_task_drop(const tpe_task *task, int why);
TPE_API bool tpe_task_is_plain(const tpe_task *task);

/**
 * tpe_interrupted - notice that the running task was told to stop
 *
 * tpe_pool_shutdown_now(), tpe_future_cancel() and tpe_group_cancel() interrupt a task.
 * Interruption belongs to the task and not to the thread, and stays set until the task ends.
 * Outside a task, tpe_interrupted() is false.
 *
 * tpe_sleep() returns 0 after the duration, or -EINTR at once on interruption.
 *
 * tpe_interrupt_fd() returns a descriptor for poll() that is readable once the task is interrupted.
 * The library closes it when the task ends; do not read or close it. It returns -EINVAL outside a
 * task, or an error such as -EMFILE.
 *
 * With the factory option interrupt-signal, interruption also makes a worker's blocking system
 * calls return EINTR. The signal repeats every millisecond and stops when the task ends.
 */
TPE_API bool tpe_interrupted(void);
TPE_API int tpe_sleep(tpe_duration duration);
TPE_API int tpe_interrupt_fd(void);

/**
 * tpe_fail - mark the running task as failed
 *
 * The task still returns normally. The first non-zero error reaches after_execute, on_uncaught, and
 * the task's future or group. Outside a task it does nothing.
 *
 * A task that leaves by pthread_exit() or cancellation fails with -EOWNERDEAD, and its worker is
 * replaced.
 */
TPE_API void tpe_fail(int error);

/**
 * tpe_blocking_begin - tell the pool that the running task is about to block
 *
 * Between the two calls the pool's core size counts as one higher, within its maximum, and a worker
 * starts at once to make up the number. The extra worker later expires by the keep-alive. The calls
 * nest, and the end of the task ends them. Outside a worker they do nothing.
 */
TPE_API void tpe_blocking_begin(void);
TPE_API void tpe_blocking_end(void);

/**
 * tpe_worker_index - number the calling worker
 *
 * Returns a small number, from 0, that no other live worker of the same pool has, or -1 if the
 * caller is no worker. A new worker takes the lowest free number.
 */
TPE_API int tpe_worker_index(void);

#endif
