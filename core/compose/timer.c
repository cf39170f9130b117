/* Scheduled calls, and when each kind runs next. */
#include "../submit.h"
#include "timekeeper.h"

static struct tpe_timer *timer_of(tpe_future *future)
{
	return TPE_CONTAINER(future, struct tpe_timer, future);
}

/* Nobody may ever look at a timer's future, so its failure must not stop there. */
static int invoke(tpe_future *future)
{
	const int error = future->call(future->arg, &future->result);

	if (!tpe_interrupted())
		tpe_fail(error);
	return error;
}

static void unschedule(tpe_future *future)
{
	tpe_timekeeper_remove(timer_of(future));
}

static int repeat_at(struct tpe_timer *timer, tpe_instant due, tpe_instant now)
{
	const int status = tpe_timekeeper_add(timer, due, now);

	return status == -ESHUTDOWN ? -ECANCELED : status;
}

static int repeat_at_fixed_rate(tpe_future *future)
{
	struct tpe_timer *const timer = timer_of(future);
	const tpe_instant now = tpe_now();

	return repeat_at(timer, tpe_after(now - (now - timer->due) % timer->period, timer->period),
	                 now);
}

static int repeat_catching_up(tpe_future *future)
{
	struct tpe_timer *const timer = timer_of(future);

	return repeat_at(timer, tpe_after(timer->due, timer->period), tpe_now());
}

static int repeat_with_fixed_delay(tpe_future *future)
{
	struct tpe_timer *const timer = timer_of(future);
	const tpe_instant now = tpe_now();

	return repeat_at(timer, tpe_after(now, timer->period), now);
}

#define TIMER_OPS(repeat_fn)                                                                       \
	{                                                                                          \
		.job = {TPE_FUTURE_JOB_OPS, .unevictable = true}, .invoke = invoke,                \
		.unschedule = unschedule, .repeat = (repeat_fn),                                   \
	}

static const struct tpe_future_ops timer_ops[] = {
        [TPE_REPEAT_NEVER] = TIMER_OPS(NULL),
        [TPE_REPEAT_FIXED_RATE] = TIMER_OPS(repeat_at_fixed_rate),
        [TPE_REPEAT_CATCH_UP] = TIMER_OPS(repeat_catching_up),
        [TPE_REPEAT_FIXED_DELAY] = TIMER_OPS(repeat_with_fixed_delay),
};

static bool is_valid(tpe_duration delay, tpe_repeat repeat, tpe_duration period)
{
	return delay >= 0 && (size_t)repeat < sizeof(timer_ops) / sizeof(*timer_ops) &&
	       (repeat == TPE_REPEAT_NEVER || period > 0);
}

static int schedule(tpe_pool *pool, tpe_duration delay, tpe_repeat repeat, tpe_duration period,
                    const tpe_call *call, tpe_future **out)
{
	TPE_PENDING_VISIT(visit);
	struct tpe_timekeeper *keeper = NULL;
	int status = call->call && is_valid(delay, repeat, period) ? tpe_pool_check(pool) : -EINVAL;

	if (out)
		*out = NULL;
	if (status == 0)
		status = tpe_timekeeper_of(pool, &visit, &keeper);
	if (status != 0)
		return status;

	tpe_future *const future =
	        tpe_future_new(&timer_ops[repeat], call, pool->multicore, out != NULL);

	if (!future)
		return -ENOMEM;

	struct tpe_timer *const timer = timer_of(future);
	const tpe_instant now = tpe_now();

	timer->keeper = keeper;
	timer->period = repeat == TPE_REPEAT_NEVER ? 0 : period;
	timer->start_within = call->start_within;
	status = tpe_timekeeper_add(timer, tpe_after(now, delay), now);
	if (status == -ESHUTDOWN)
		tpe_refuse(pool, TPE_SHUT_DOWN);
	return tpe_future_deliver(future, out != NULL, status, out);
}

int tpe_schedule_call(tpe_pool *pool, tpe_duration delay, tpe_repeat repeat, tpe_duration period,
                      const tpe_call *call, tpe_future **out)
{
	tpe_call own = {0};

	if (tpe_call_import(&own, call) != 0)
		own.call = NULL;
	return schedule(pool, delay, repeat, period, &own, out);
}

int tpe_schedule(tpe_pool *pool, tpe_duration delay, tpe_call_fn *call, void *arg, tpe_future **out)
{
	return schedule(pool, delay, TPE_REPEAT_NEVER, 0, &(tpe_call){.call = call, .arg = arg},
	                out);
}

int tpe_schedule_at_fixed_rate(tpe_pool *pool, tpe_duration delay, tpe_duration period,
                               tpe_call_fn *call, void *arg, tpe_future **out)
{
	return schedule(pool, delay, TPE_REPEAT_FIXED_RATE, period,
	                &(tpe_call){.call = call, .arg = arg}, out);
}

int tpe_schedule_with_fixed_delay(tpe_pool *pool, tpe_duration delay, tpe_duration gap,
                                  tpe_call_fn *call, void *arg, tpe_future **out)
{
	return schedule(pool, delay, TPE_REPEAT_FIXED_DELAY, gap,
	                &(tpe_call){.call = call, .arg = arg}, out);
}
