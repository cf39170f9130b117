/*
 * A lock for a few instructions. It costs one atomic exchange, where a mutex costs two, because
 * nobody has to be woken: a waiter backs off, then yields, then naps.
 */
#ifndef TPE_INTERNAL_SPINLOCK_H
#define TPE_INTERNAL_SPINLOCK_H

#include <internal/atomic.h>
#include <internal/system.h>

struct tpe_spinlock {
	uint32_t held; /* atomic */
};

enum {
	TPE_BACKOFF_BRIEF = 1,     /* the holder is unlikely to come straight back */
	TPE_BACKOFF_STREAMING = 6, /* it will: let it run on with the lines in its cache */
	TPE_BACKOFF_SPINS = 9,
	TPE_BACKOFF_YIELDS = 13,
};

/* Waits for another thread's half-finished step, a little longer with each round. */
static inline void tpe_back_off(unsigned round)
{
	if (round < TPE_BACKOFF_SPINS)
		tpe_pause(1U << round);
	else if (round < TPE_BACKOFF_YIELDS)
		tpe_system_yield(); /* that thread may be preempted */
	else
		tpe_system_nap(); /* or have a priority that yielding does not reach */
}

static __attribute__((noinline, unused)) void tpe_spin_contend(struct tpe_spinlock *lock,
                                                               unsigned round)
{
	do
		tpe_back_off(round++);
	while (tpe_load(&lock->held) || tpe_swap(&lock->held, 1));
}

TPE_INLINE void tpe_spin_lock(struct tpe_spinlock *lock, unsigned first_round)
{
	if (unlikely(tpe_swap(&lock->held, 1)))
		tpe_spin_contend(lock, first_round);
}

TPE_INLINE void tpe_spin_unlock(struct tpe_spinlock *lock)
{
	tpe_store(&lock->held, 0);
}

#endif
