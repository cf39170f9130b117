/* Pools: creation, tuning and the lifecycle. */
#ifndef TPE_POOL_H
#define TPE_POOL_H

#include <tpe/task.h>

struct tpe_queue_ops;
struct tpe_policy_ops;
struct tpe_factory_ops;

/**
 * tpe_pool_create - create and destroy a pool
 *
 * Start every configuration from TPE_CONFIG_INIT. `config` and `error` may be NULL. Creating a pool
 * starts no thread, and keeps no pointer to the configuration or its strings.
 *
 * Each module is chosen by a spec, or is the program's own vtable; see tpe-plugin(7). Giving both
 * is an error. The `settings` text, described in tpe_pool_tune(), overrides the other fields.
 *
 * Every hook is optional. On a worker, on_thread_start runs before the first task and
 * on_thread_exit after the last, and before_execute and after_execute run around each task.
 * after_execute gets the error from tpe_fail(), or 0. on_uncaught follows for a task that failed
 * so, in the same thread. on_shutdown runs once, in the first call that shuts the pool down.
 * on_terminated runs once, in TPE_TIDYING, after every accepted task has had its outcome and every
 * on_thread_exit has run.
 *
 * tpe_pool_destroy() shuts the pool down, lets what is queued run, joins the workers and frees the
 * pool. Interruption does not end this wait. NULL is a no-op.
 *
 * # Return value
 *
 * tpe_pool_create() returns -EINVAL unless 0 <= core <= max and 1 <= max < 2^29, for a negative
 * keep-alive, for core_timeout with a keep-alive of 0, and for a bad option or vtable. It returns
 * -ENOENT for an unknown module, -ENOEXEC for a file that is no fitting plugin, and -ENOMEM.
 *
 * tpe_pool_destroy() returns 0, or -EDEADLK from the pool's own tasks and callbacks, which leaves
 * the pool as it was.
 */
#define TPE_AUTO INT_MIN
typedef struct tpe_config {
	size_t struct_size;
	int core_threads;        /* TPE_AUTO: usable CPUs (affinity, cgroup quota), at most max */
	int max_threads;         /* TPE_AUTO: core_threads, at least 1 */
	tpe_duration keep_alive; /* how long a surplus worker stays idle; 60 s */
	tpe_duration spin;    /* how long one idle worker polls; 0: a few adaptive microseconds */
	bool core_timeout;    /* core threads expire too */
	bool eager;           /* with no worker idle, grow to max_threads before queueing */
	bool keep_timers;     /* one-shot timers still run after tpe_pool_shutdown() */
	bool histograms;      /* sample queue wait and run time */
	const char *queue;    /* NULL: "unbounded" */
	const char *policy;   /* NULL: "abort" */
	const char *factory;  /* NULL: "posix" */
	const char *settings; /* such as "core=4 queue=bounded:1024"; may be NULL */
	const struct tpe_queue_ops *queue_ops;
	void *queue_data;
	const struct tpe_policy_ops *policy_ops;
	void *policy_data;
	const struct tpe_factory_ops *factory_ops;
	void *factory_data;
	void (*before_execute)(const tpe_task *task, void *user_data);
	void (*after_execute)(const tpe_task *task, int error, void *user_data);
	void (*on_uncaught)(const tpe_task *task, int error, void *user_data);
	void (*on_thread_start)(void *user_data);
	void (*on_thread_exit)(void *user_data);
	void (*on_shutdown)(tpe_pool *pool, void *user_data);
	void (*on_terminated)(tpe_pool *pool, void *user_data);
	void *user_data;
} tpe_config;
#define TPE_CONFIG_INIT                                                                            \
	{                                                                                          \
		sizeof(tpe_config), TPE_AUTO, TPE_AUTO, 60 * TPE_SECONDS, 0, false, false, false,  \
		        false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,   \
		        NULL, NULL, NULL, NULL, NULL, NULL, NULL                                   \
	}
TPE_API int tpe_pool_create(tpe_pool **out, const tpe_config *config, tpe_error *error);
TPE_API int tpe_pool_destroy(tpe_pool *pool);

/**
 * tpe_pool_shutdown - stop a pool
 *
 * tpe_pool_shutdown() refuses new tasks and lets the accepted ones run. It cancels the timers that
 * are not yet due. It does not wait.
 *
 * tpe_pool_shutdown_now() also interrupts running tasks, empties the queue in its order, and
 * returns how many tasks that was. Each plain task goes to `reclaim`, which then owns it; with a
 * NULL `reclaim` it is dropped with -ECANCELED. Keyed tasks come back as they were submitted, in
 * order. Futures and members of groups are cancelled and counted. Timers that were not yet due are
 * cancelled and not counted.
 *
 * The state only advances. tpe_pool_state() gives TPE_TERMINATED for NULL and for a pool inherited
 * through fork.
 */
typedef enum { TPE_RUNNING, TPE_SHUTDOWN, TPE_STOP, TPE_TIDYING, TPE_TERMINATED } tpe_state;
typedef void tpe_reclaim_fn(const tpe_task *task, void *context);
TPE_API int tpe_pool_shutdown(tpe_pool *pool);
TPE_API int64_t tpe_pool_shutdown_now(tpe_pool *pool, tpe_reclaim_fn *reclaim, void *context);
TPE_API tpe_state tpe_pool_state(const tpe_pool *pool);

/**
 * tpe_pool_await_termination - wait for a pool
 *
 * When tpe_pool_await_termination() returns 0, on_terminated and every on_thread_exit have run and
 * the backlog's memory is released. The handle and its counters last until tpe_pool_destroy().
 *
 * tpe_pool_await_idle() waits for a moment when nothing is queued or running. Timers that are not
 * yet due do not count.
 *
 * # Return value
 *
 * 0, -ETIMEDOUT, -EINTR, or -EDEADLK from the pool's own tasks and callbacks.
 */
TPE_API int tpe_pool_await_termination(tpe_pool *pool, tpe_duration timeout);
TPE_API int tpe_pool_await_idle(tpe_pool *pool, tpe_duration timeout);

/**
 * tpe_pool_remove - take a task back
 *
 * Removes the first queued task with the same `run` and `arg`, which frees its place. Neither its
 * run nor its drop function is called. It searches the queue from the front.
 *
 * # Return value
 *
 * 0, or -ENOENT if no such task is queued.
 */
TPE_API int tpe_pool_remove(tpe_pool *pool, const tpe_task *task);

/**
 * tpe_pool_resize - change the number of workers
 *
 * tpe_pool_resize() sets both sizes or neither, by the rules of tpe_pool_create(), TPE_AUTO
 * included. Raising the core size starts workers for the backlog; raising the maximum alone starts
 * none, unless the pool is eager. Workers above a lowered maximum leave after their current task,
 * and those above a lowered core size expire by the keep-alive.
 *
 * tpe_pool_prestart() starts up to `at_most` idle core workers and returns how many it started.
 */
TPE_API int tpe_pool_resize(tpe_pool *pool, int core_threads, int max_threads);
TPE_API int tpe_pool_set_keep_alive(tpe_pool *pool, tpe_duration keep_alive, bool core_timeout);
TPE_API int tpe_pool_prestart(tpe_pool *pool, int at_most);

/**
 * tpe_pool_tune - change and print settings as text
 *
 * Settings are `key=value` items, separated by white space or line ends:
 *
 *     core=4 max=32 keep-alive=30s queue=bounded:1024 policy=caller-runs
 *
 * The keys are core and max (a number or auto), keep-alive and spin (durations), core-timeout,
 * eager, keep-timers and histograms (true or false), and queue, policy and factory (specs). Keys
 * ignore case and `-` equals `_`. Values are written as in tpe_options_get_int(). A semicolon also
 * separates items, and so does a comma, unless it follows a spec's `key=value`. `#` starts a
 * comment, but inside a spec only after a blank. A key given twice is refused, and so is text over
 * 65,536 bytes.
 *
 * tpe_pool_tune() applies all of the text or none of it. Keys left out keep their values, except
 * that a size that is auto follows the other one. The queue must stay the same kind, and only a
 * queue created with a capacity can get another. Tasks beyond a lowered capacity stay queued. A new
 * factory makes the workers that start from then on.
 *
 * tpe_pool_settings() prints the settings in the same form, with the numbers that auto stands for.
 * A module of the program's own has no spec and is left out.
 *
 * # Return value
 *
 * tpe_pool_tune() fails as tpe_pool_create() does. tpe_pool_settings() stores a string, which the
 * caller frees with free(), and returns 0 or -ENOMEM.
 */
TPE_API int tpe_pool_tune(tpe_pool *pool, const char *settings, tpe_error *error);
TPE_API int tpe_pool_settings(tpe_pool *pool, char **text);

#endif
