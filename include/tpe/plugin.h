/**
 * tpe-plugin(7) - write a queue, a rejection policy or a thread factory
 *
 * A module is a vtable from <tpe/plugin.h>. A program passes its own in tpe_config; a plugin
 * exports one, and is chosen by name. The built-in modules use this interface and nothing more.
 * tpe-check tests a module against the rules on this page.
 *
 * Every vtable starts with `struct_size`, `name`, and the optional `create` and `destroy`. `create`
 * reads its options (see tpe_options_get_int()) and stores the `self` that the other entries get,
 * or returns a negative errno value with a message from tpe_error_set(). Without `create`, `self`
 * is the data pointer from tpe_config, or NULL. `destroy` follows the last other call.
 *
 * # Specs
 *
 * A spec is `name`, `name:value` or `name:key=value,key=value`, of at most 4,096 bytes and 32
 * options. Names and keys ignore case, `-` equals `_`, and spaces around the parts do not matter.
 * Values keep their case and may be double-quoted, with `\"` and `\\` for a quote and a backslash.
 * Quotes that do not enclose the whole value are part of it. Empty options are skipped.
 *
 * # Plugins
 *
 * Put one of TPE_EXPORT_QUEUE(ops), TPE_EXPORT_POLICY(ops) and TPE_EXPORT_FACTORY(ops) at file
 * scope, and build with:
 *
 *     cc -shared -fPIC spill.c $(pkg-config --cflags --libs tpe) -o spill.so
 *
 * A name that is not built in loads NAME.so, in lower case with hyphens, from the absolute
 * directories in TPE_PLUGIN_PATH, and then from `pkg-config --variable=plugindir tpe`. Set-user-ID
 * programs ignore the variable. A name with a `/` is a path; quote it if it has a colon. Plugins
 * are never unloaded.
 */
#ifndef TPE_PLUGIN_H
#define TPE_PLUGIN_H

#include <tpe/tpe.h>

typedef struct tpe_options tpe_options;

/**
 * # Queues
 *
 * A queue is a thread-safe container that never waits for tasks or for room, and never calls the
 * pool. The pool does all the waiting, and enforces the capacity that the queue reports. A queue
 * keeps all five fields of a task.
 *
 * `size` must be ordered with `offer` as if they shared a mutex: it counts the offered task, or
 * else what its caller wrote beforehand is visible to the offering thread afterwards. Likewise,
 * once it no longer counts a task, its caller sees what the polling thread wrote beforehand. One
 * mutex around every entry is enough. `poll` may fail while an offer is under way.
 *
 * `remove` shows `match` the tasks, in the order that `poll` would give them if there is one. It
 * removes each for which `match` returns true, stops after `limit` of them, and returns how many it
 * removed. It must not miss a task that stays queued throughout. `match` may run under the queue's
 * lock.
 */
#define TPE_UNBOUNDED UINT64_MAX
#define TPE_MAX_CAPACITY (INT64_C(1) << 40)
typedef bool tpe_match_fn(const tpe_task *task, void *context);
typedef struct tpe_queue_ops {
	size_t struct_size;
	const char *name;
	int (*create)(void **self, tpe_options *options, void *data, tpe_error *error);
	void (*destroy)(void *self);

	/* Required. offer returns 0 or -ENOMEM. */
	int (*offer)(void *self, const tpe_task *task);
	bool (*poll)(void *self, tpe_task *out);
	size_t (*size)(void *self);
	size_t (*remove)(void *self, tpe_match_fn *match, void *context, size_t limit);

	/* Read once. 0 takes tasks only for idle workers. Default: TPE_UNBOUNDED. */
	uint64_t (*capacity)(void *self);
	/* Removes the task that should make way for the newcomer, if any. Default: poll. */
	bool (*evict)(void *self, const tpe_task *newcomer, tpe_task *out);
	/* Adds a prefix of the tasks and returns its length. Default: offer for each. */
	size_t (*offer_many)(void *self, const tpe_task *tasks, size_t count);
	/* Frees spare memory. Called now and then when work has run out, and at termination. */
	void (*trim)(void *self);
} tpe_queue_ops;

/**
 * # Policies
 *
 * `reject` is called for every rejection, also after shutdown, from many threads at once. Its
 * result is the submitter's, and its task pointer lasts only for the call. By returning 0 it says
 * that it has passed the task, or will pass a copy before `destroy` returns, exactly once to
 * tpe_task_run(), tpe_task_drop() or a successful submission. A handler that only logs returns an
 * error. It may also use tpe_pool_evict().
 */
typedef enum { TPE_REJECT_SATURATED, TPE_REJECT_SHUTDOWN, TPE_REJECT_NO_THREAD } tpe_reject_reason;
typedef struct tpe_policy_ops {
	size_t struct_size;
	const char *name;
	int (*create)(void **self, tpe_options *options, void *data, tpe_error *error);
	void (*destroy)(void *self);

	/* Required. */
	int (*reject)(void *self, tpe_pool *pool, const tpe_task *task, tpe_reject_reason reason);
} tpe_policy_ops;

/**
 * # Thread factories
 *
 * `spawn` starts a POSIX thread that calls `entry(arg)` once and returns 0, or starts none and
 * returns an error. It is called from many threads at once. The pool joins the thread, unless the
 * traits say that it is detached.
 */
typedef void *tpe_thread_fn(void *arg);
typedef struct tpe_thread_traits {
	bool detached;        /* the pool must not join the threads */
	bool finish_at_exit;  /* exit() shuts the pool down and waits for it */
	int interrupt_signal; /* sent to interrupted tasks; the factory installs its handler */
} tpe_thread_traits;
typedef struct tpe_factory_ops {
	size_t struct_size;
	const char *name;
	int (*create)(void **self, tpe_options *options, void *data, tpe_error *error);
	void (*destroy)(void *self);

	/* Required. */
	int (*spawn)(void *self, tpe_thread_fn *entry, void *arg);

	/* Read once; the traits start as zero. */
	void (*describe)(void *self, tpe_thread_traits *traits);
	/* Called on the factory's own threads for each failed task, after on_uncaught. */
	void (*uncaught)(void *self, const tpe_task *task, int error);
} tpe_factory_ops;

/**
 * tpe_options_get_int - read a module's options
 *
 * Each getter returns true and stores the value if the option was given and is valid; otherwise it
 * leaves the value alone. The bare value of `name:value` goes to the first key that is asked for.
 * The key, like a returned string, must last until `create` returns.
 *
 * Integers are decimal and may end in k, m or g, for powers of 1,024. That suffix may be followed
 * by b or ib. Durations are a number, which may have a fraction, and one of ns, us, ms, s, m or
 * min, h and d, or their full names; only `0` and `forever` need no unit. Booleans are true, false,
 * yes, no, on, off, 1 and 0. All ignore case.
 *
 * Ask for every key, then call tpe_options_check(). It returns 0, or -EINVAL for the first bad
 * value or unknown key, with the message already set. The pool checks again after `create`.
 *
 * tpe_error_set() formats a message, unless `error` is NULL, and returns `code`.
 */
TPE_API bool tpe_options_get_int(tpe_options *options, const char *key, int64_t min, int64_t max,
                                 int64_t *value);
TPE_API bool tpe_options_get_duration(tpe_options *options, const char *key, tpe_duration *value);
TPE_API bool tpe_options_get_bool(tpe_options *options, const char *key, bool *value);
TPE_API bool tpe_options_get_string(tpe_options *options, const char *key, const char **value);
TPE_API int tpe_options_check(tpe_options *options);
TPE_API int tpe_error_set(tpe_error *error, int code, const char *format, ...)
        __attribute__((format(printf, 3, 4)));

/**
 * tpe_pool_evict - take the most expendable task out of the queue
 *
 * Removes the oldest queued task, or in a priority queue the oldest of the lowest priority, unless
 * that outranks `newcomer`. The caller then owes the victim one outcome, as a handler does.
 *
 * # Return value
 *
 * 0, -ENOENT if no task can make way, or -ESHUTDOWN.
 */
TPE_API int tpe_pool_evict(tpe_pool *pool, const tpe_task *newcomer, tpe_task *victim);

#define TPE_PLUGIN_ABI 1
typedef enum { TPE_MODULE_QUEUE, TPE_MODULE_POLICY, TPE_MODULE_FACTORY } tpe_module_kind;
typedef struct tpe_plugin {
	unsigned abi;
	tpe_module_kind kind;
	const tpe_queue_ops *queue;
	const tpe_policy_ops *policy;
	const tpe_factory_ops *factory;
} tpe_plugin;

#define TPE_EXPORT_MODULE(kind, queue, policy, factory)                                            \
	TPE_API const tpe_plugin tpe_plugin_entry;                                                 \
	const tpe_plugin tpe_plugin_entry = {TPE_PLUGIN_ABI, kind, queue, policy, factory}
#define TPE_EXPORT_QUEUE(ops) TPE_EXPORT_MODULE(TPE_MODULE_QUEUE, &(ops), NULL, NULL)
#define TPE_EXPORT_POLICY(ops) TPE_EXPORT_MODULE(TPE_MODULE_POLICY, NULL, &(ops), NULL)
#define TPE_EXPORT_FACTORY(ops) TPE_EXPORT_MODULE(TPE_MODULE_FACTORY, NULL, NULL, &(ops))

#endif
