/* Calls that run later, or repeatedly. */
#ifndef TPE_TIMER_H
#define TPE_TIMER_H

#include <tpe/future.h>

/**
 * tpe_schedule - run a call later, or repeatedly
 *
 * The call is queued on the pool after `delay`, never sooner; equal deadlines keep their order. It
 * is queued beyond the capacity if need be, and is never evicted or passed to the policy. A pool's
 * first timer starts one extra thread through the factory, which keeps time and runs no task.
 * `out` may be NULL. `start_within` counts from each due time; a periodic run that misses it is
 * skipped.
 *
 * At a fixed rate, runs fall due a whole number of periods after the first. Ticks that pass before
 * a run has ended are skipped, unless TPE_REPEAT_CATCH_UP asks for them. With a fixed delay, a run
 * falls due `gap` after the last one ended. Runs never overlap.
 *
 * Any timer's run that returns an error fails the future and reaches on_uncaught. A periodic future
 * ends only so, or with -ECANCELED. Cancelling it returns true even while a run is in progress, so
 * get it before freeing `arg`. If there is no memory to queue a run, the future ends with
 * -ECANCELED and the error -ENOMEM.
 *
 * Shutdown cancels the timers that are not yet due. With the keep_timers setting, one-shot timers
 * still run after tpe_pool_shutdown(), and termination waits for them.
 *
 * # Return value
 *
 * 0, -EINVAL for a negative delay or a period that is not positive, -ESHUTDOWN, -ENOMEM, or -EAGAIN
 * if the timer thread could not be started.
 */
typedef enum {
	TPE_REPEAT_NEVER,
	TPE_REPEAT_FIXED_RATE,
	TPE_REPEAT_CATCH_UP, /* fixed rate, and missed ticks run back to back */
	TPE_REPEAT_FIXED_DELAY
} tpe_repeat;
TPE_API int tpe_schedule(tpe_pool *pool, tpe_duration delay, tpe_call_fn *call, void *arg,
                         tpe_future **out);
TPE_API int tpe_schedule_at_fixed_rate(tpe_pool *pool, tpe_duration delay, tpe_duration period,
                                       tpe_call_fn *call, void *arg, tpe_future **out);
TPE_API int tpe_schedule_with_fixed_delay(tpe_pool *pool, tpe_duration delay, tpe_duration gap,
                                          tpe_call_fn *call, void *arg, tpe_future **out);
TPE_API int tpe_schedule_call(tpe_pool *pool, tpe_duration delay, tpe_repeat repeat,
                              tpe_duration period, const tpe_call *call, tpe_future **out);

#endif
