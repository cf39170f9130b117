/* Futures: calls whose results are collected later. */
#ifndef TPE_FUTURE_H
#define TPE_FUTURE_H

#include <tpe/base.h>

/**
 * tpe_submit - run a call and get a future for its result
 *
 * Submits as tpe_execute() does, and stores a handle that the caller must release. With a NULL
 * `out`, the handle is released at once. On an error nothing is called and `*out` is NULL.
 *
 * A call returns 0, or its own non-zero error, which goes to the future alone.
 *
 * The descriptor adds options. `dispose` runs once, when the work has ended and the handle is
 * released, with the result if the call stored one that tpe_future_get() did not hand out, and
 * otherwise NULL. A call whose turn comes more than `start_within` after its submission is dropped
 * with -ETIMEDOUT.
 */
typedef int tpe_call_fn(void *arg, void **result);
typedef void tpe_dispose_fn(void *arg, void *uncollected_result);
typedef struct tpe_call {
	size_t struct_size;
	tpe_call_fn *call;
	void *arg;
	tpe_dispose_fn *dispose;   /* optional */
	tpe_duration start_within; /* 0: no limit */
	int priority;
} tpe_call;
#define TPE_CALL_INIT                                                                              \
	{                                                                                          \
		sizeof(tpe_call), NULL, NULL, NULL, 0, 0                                           \
	}
TPE_API int tpe_submit(tpe_pool *pool, tpe_call_fn *call, void *arg, tpe_future **out);
TPE_API int tpe_submit_call(tpe_pool *pool, const tpe_call *call, tpe_future **out);

/**
 * tpe_future_get - collect, cancel and release a future
 *
 * tpe_future_get() waits for the future to end. On success it stores the result, unless `result` is
 * NULL. Hooks finish before a future ends, so after 0, -TPE_EFAILED or -ECANCELED the call's
 * argument can be freed. A worker that waits with TPE_FOREVER on a future still queued in its own
 * pool runs that call itself. For a continuation it also runs the queued calls that this follows.
 * It never runs any other.
 *
 * tpe_future_error() gives the call's own error or why it was dropped, and 0 if it succeeded or has
 * not ended.
 *
 * tpe_future_cancel() returns true only if it prevented a start; the call's place in the queue is
 * then free. A running call is only interrupted, and only if `interrupt` is set. Its future ends
 * when it returns: with its result if it succeeded, and with -ECANCELED if not. For a periodic
 * timer, see tpe_schedule().
 *
 * tpe_future_release() gives up the handle, at any time, and does not cancel. NULL is a no-op. A
 * future may outlive its pool.
 *
 * # Return value
 *
 * tpe_future_get() returns 0, -TPE_EFAILED, -ECANCELED (cancelled, discarded, expired or drained),
 * -ETIMEDOUT, -EINTR, or -EDEADLK if the calling thread is running that very call, or one that
 * it follows, or an earlier continuation of the same future.
 */
TPE_API int tpe_future_get(tpe_future *future, tpe_duration timeout, void **result);
TPE_API int tpe_future_error(const tpe_future *future);
TPE_API bool tpe_future_cancel(tpe_future *future, bool interrupt);
TPE_API void tpe_future_release(tpe_future *future);

/**
 * tpe_future_wait_any - wait for a set of futures
 *
 * tpe_future_wait_all() returns 0 once every future has ended, in whatever way; an empty set has.
 * tpe_future_wait_any() returns 0 once one has, and stores the lowest index of an ended one, unless
 * `index` is NULL; an empty set is -EINVAL. Both can return -ETIMEDOUT, -EINTR and -EDEADLK.
 *
 * A worker that waits with TPE_FOREVER runs queued calls of the set, as in tpe_future_get().
 * tpe_future_wait_any() does so only while none of the set is running elsewhere. Both stop taking
 * up further chains of continuations once they follow a million links.
 */
TPE_API int tpe_future_wait_all(tpe_future *const *futures, size_t count, tpe_duration timeout);
TPE_API int tpe_future_wait_any(tpe_future *const *futures, size_t count, tpe_duration timeout,
                                size_t *index);

/**
 * tpe_invoke_all - run a set of calls within a time limit
 *
 * Both submit every call. tpe_invoke_all() waits for all of them, and tpe_invoke_any() for the
 * first to succeed, whose index it stores unless `winner` is NULL. Then, and on any error, they
 * cancel and interrupt the rest and wait for those that are running, so nothing uses the array
 * afterwards. Each element gets its own outcome; a loser may still have a result to free.
 *
 * # Return value
 *
 * tpe_invoke_all() returns 0 if every call succeeded, and tpe_invoke_any() if one did. Otherwise
 * -ETIMEDOUT, -EINTR, or the error of a refused submission; or, once all have ended, -TPE_EFAILED
 * if any failed and -ECANCELED if none did. An empty set is 0 for tpe_invoke_all() and -EINVAL for
 * tpe_invoke_any().
 */
typedef struct tpe_invocation {
	tpe_call_fn *call;
	void *arg;
	void *result; /* out */
	int status;   /* out: 0, -TPE_EFAILED or -ECANCELED */
	int error;    /* out: as from tpe_future_error() */
} tpe_invocation;
TPE_API int tpe_invoke_all(tpe_pool *pool, tpe_invocation *calls, size_t count,
                           tpe_duration timeout);
TPE_API int tpe_invoke_any(tpe_pool *pool, tpe_invocation *calls, size_t count,
                           tpe_duration timeout, size_t *winner);

/**
 * tpe_future_then - continue when a future ends
 *
 * Calls `then` once, after `future` has ended in any way. It borrows the ended future, so the
 * caller may release its own handle at once. `out`, if not NULL, gets a future for the continuation
 * itself. Chains of any length use constant stack.
 *
 * With a NULL pool, `then` runs in the thread that ends the future, or in this call if it has
 * ended. With a pool it is queued there, beyond the capacity if need be, and is never evicted or
 * passed to the policy. A pool that is shutting down still takes it; if the pool has stopped or is
 * gone, the continuation's future ends with -ECANCELED. Then, as after cancelling that future,
 * `then` is never called and `arg` is still the caller's.
 *
 * # Return value
 *
 * 0, -ENOMEM, or -ESHUTDOWN if the pool is already shut down.
 */
typedef int tpe_then_fn(tpe_future *ended, void *arg, void **result);
TPE_API int tpe_future_then(tpe_future *future, tpe_pool *pool, tpe_then_fn *then, void *arg,
                            tpe_future **out);

#endif
