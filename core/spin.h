/*
 * Polling before sleeping saves two system calls and a wake-up, if the wait is short and the other
 * thread has a processor. Each time in a row that it does not pay, it is left out for longer.
 */
#ifndef TPE_SPIN_H
#define TPE_SPIN_H

#include "os/clock.h"

#include <internal/atomic.h>

/* For a caller that waits for a worker: time enough for that worker to wake up. */
#define TPE_WAITER_SPIN (40 * TPE_MICROSECONDS)

enum { TPE_LOOKS_PER_CLOCK_READ = 16, TPE_MAX_SPINS_SKIPPED = 255 };

/* One thread's experience with one kind of wait. All zero is hopeful. */
struct tpe_spin_record {
	uint16_t to_skip;
	uint16_t penalty; /* of the next failure */
};

TPE_INLINE bool tpe_spin_is_worth_trying(struct tpe_spin_record *record)
{
	if (likely(record->to_skip == 0))
		return true;
	record->to_skip--;
	return false;
}

/* Returns `paid`. */
TPE_INLINE bool tpe_spin_note(struct tpe_spin_record *record, bool paid)
{
	const unsigned harsher = record->penalty * 4U + 3;

	record->to_skip = paid ? 0 : record->penalty;
	record->penalty = paid ? 0 : (uint16_t)(harsher & TPE_MAX_SPINS_SKIPPED);
	return paid;
}

/* Sets *since on the first call, so that a short wait never reads the clock. */
TPE_INLINE bool tpe_spin_has_time(tpe_instant *since, tpe_duration budget)
{
	const tpe_instant now = tpe_now();

	*since = *since ? *since : now;
	return now - *since < budget;
}

#endif
