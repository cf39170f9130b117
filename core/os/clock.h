/* Monotonic time, in nanoseconds. A deadline of TPE_FOREVER never comes. */
#ifndef TPE_OS_CLOCK_H
#define TPE_OS_CLOCK_H

#include <time.h>
#include <tpe/base.h>

typedef int64_t tpe_instant;

static inline tpe_instant tpe_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * TPE_SECONDS + now.tv_nsec;
}

/* Neither argument is negative. */
static inline tpe_instant tpe_after(tpe_instant start, tpe_duration duration)
{
	return duration > TPE_FOREVER - start ? TPE_FOREVER : start + duration;
}

static inline tpe_instant tpe_deadline(tpe_duration timeout)
{
	return timeout == 0 || timeout == TPE_FOREVER ? timeout : tpe_after(tpe_now(), timeout);
}

static inline bool tpe_passed(tpe_instant deadline)
{
	return deadline != TPE_FOREVER && (deadline == 0 || tpe_now() >= deadline);
}

static inline tpe_instant tpe_sooner(tpe_instant a, tpe_instant b)
{
	return a < b ? a : b;
}

#endif
