#include "waitlist.h"

void tpe_waitlist_join(struct tpe_waitlist *list, struct tpe_waiter *waiter)
{
	waiter->thread = &tpe_this_thread;
	tpe_lock(&list->lock);
	LIST_INSERT_HEAD(&list->waiters, waiter, link);
	tpe_add(&list->count, 1);
	tpe_unlock(&list->lock);
}

void tpe_waitlist_leave(struct tpe_waitlist *list, struct tpe_waiter *waiter)
{
	tpe_lock(&list->lock);
	LIST_REMOVE(waiter, link);
	tpe_store(&list->count, list->count - 1);
	tpe_unlock(&list->lock);
}

void tpe_waitlist_wake_all_and_unlock(struct tpe_waitlist *list)
{
	struct tpe_parker *last = NULL;
	const struct tpe_waiter *waiter = NULL;

	/* There is usually one waiter, and it should not wake up to find the lock held. */
	LIST_FOREACH (waiter, &list->waiters, link) {
		tpe_parker_wake(last);
		last = tpe_parker_post(&waiter->thread->parker);
	}
	tpe_unlock(&list->lock);
	tpe_parker_wake(last);
}
