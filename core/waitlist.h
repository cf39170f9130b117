/*
 * Threads that wait for a condition. A waiter joins, tests its condition and sleeps in a loop, and
 * leaves. Whoever makes the condition true then wakes the list.
 */
#ifndef TPE_WAITLIST_H
#define TPE_WAITLIST_H

#include "thread.h"

#include <sys/queue.h>

struct tpe_waiter {
	LIST_ENTRY(tpe_waiter) link;
	struct tpe_thread *thread;
};

/* All zero is an empty list. Its owner may guard more with the lock. */
struct tpe_waitlist {
	struct tpe_spinlock lock;
	uint32_t count;                  /* atomic; written under lock */
	LIST_HEAD(, tpe_waiter) waiters; /* guarded by lock */
};

void tpe_waitlist_join(struct tpe_waitlist *list, struct tpe_waiter *waiter);
void tpe_waitlist_leave(struct tpe_waitlist *list, struct tpe_waiter *waiter);
void tpe_waitlist_wake_all_and_unlock(struct tpe_waitlist *list);

/* Touches nothing of the list's owner after unlocking, so a waiter may free that. */
TPE_INLINE void tpe_waitlist_wake_and_unlock(struct tpe_waitlist *list)
{
	if (likely(LIST_EMPTY(&list->waiters)))
		tpe_unlock(&list->lock);
	else
		tpe_waitlist_wake_all_and_unlock(list);
}

/* For a condition made true by a read-modify-write, which pairs with the one in joining. */
TPE_INLINE void tpe_waitlist_wake(struct tpe_waitlist *list)
{
	if (unlikely(tpe_load(&list->count) > 0)) {
		tpe_lock(&list->lock);
		tpe_waitlist_wake_and_unlock(list);
	}
}

#endif
