/* The core's short locks, and scoped cleanup. */
#ifndef TPE_LOCK_H
#define TPE_LOCK_H

#include "sanitizer.h"

#include <internal/spinlock.h>

/* Runs when the variable's scope ends, also if user code leaves by pthread_exit() or throws. */
#define TPE_ON_EXIT(function) __attribute__((cleanup(function), unused))

#define TPE_CONTAINER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

TPE_INLINE void tpe_lock_with(struct tpe_spinlock *lock, unsigned first_round)
{
	tpe_spin_lock(lock, first_round);
	tpe_sanitizer_acquire(lock);
}

TPE_INLINE void tpe_lock(struct tpe_spinlock *lock)
{
	tpe_lock_with(lock, TPE_BACKOFF_BRIEF);
}

TPE_INLINE void tpe_unlock(struct tpe_spinlock *lock)
{
	tpe_sanitizer_release(lock);
	tpe_spin_unlock(lock);
}

/* Drops one of an atomic count of references. True for the last. */
static inline bool tpe_drop_reference(uint32_t *references)
{
	tpe_sanitizer_release(references);
	if (tpe_sub(references, 1) != 1)
		return false;
	tpe_sanitizer_acquire(references);
	return true;
}

#endif
