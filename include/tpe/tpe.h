/**
 * tpe(7) - thread pools with bounded queues, rejection policies and a lifecycle
 *
 * libtpe gives C the model of Java's ThreadPoolExecutor. Create a pool with tpe_pool_create(), give
 * it work with tpe_execute() or tpe_submit(), and end it with tpe_pool_destroy(). Include
 * <tpe/tpe.h> and build with the flags from `pkg-config --cflags --libs tpe`.
 *
 * # One outcome per task
 *
 * A submitting call that returns 0 has taken the task: it is then run, dropped or handed back,
 * once. A call that returns an error has done none of these, and the argument is still yours.
 *
 * # Accepted work has a worker
 *
 * No task waits in the queue while a worker stays asleep. If no worker exists and none can be
 * started, the task is rejected. Tasks accepted earlier stay queued: each submission, and each wait
 * for the pool or for a queued task, tries again to start a worker. In the last resort
 * tpe_pool_destroy() runs them itself.
 *
 * # Callbacks
 *
 * Tasks, handlers, hooks, factories and drop functions never run under a lock of the pool, and may
 * call it. A wait that could only be for the caller itself returns -EDEADLK. They must not
 * leave by longjmp(), or end a thread that is ending already.
 *
 * # Errors
 *
 * Errors are negative errno values; see tpe_strerror(). A NULL pool, task or function is -EINVAL.
 * The library never prints, aborts or exits.
 *
 * # Time
 *
 * Time is monotonic and its arithmetic saturates. A timeout of 0 only checks, TPE_FOREVER never
 * expires, and a negative one is -EINVAL. In an interrupted task, a call that would have to wait
 * returns -EINTR, unless its page says that it always finishes or waits.
 *
 * # Lifetimes
 *
 * tpe_pool_destroy() waits for calls that are already blocked in the pool or inside one of its
 * callbacks. No other call on the pool may overlap or follow it. Calls on a future are always safe.
 *
 * # Fork
 *
 * In the child of a fork, inherited pools, groups and futures are inert: calls return -ECHILD and
 * free nothing. New pools work.
 */
#ifndef TPE_TPE_H
#define TPE_TPE_H

#include <tpe/base.h>
#include <tpe/completion.h>
#include <tpe/future.h>
#include <tpe/group.h>
#include <tpe/observe.h>
#include <tpe/pool.h>
#include <tpe/task.h>
#include <tpe/timer.h>

#endif
