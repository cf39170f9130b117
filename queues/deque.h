/*
 * A worker's own tasks, in a ring under one lock. The owner takes the newest, which is warm in its
 * cache and keeps a recursion shallow. Others take the oldest, which is likely to be the largest.
 */
#ifndef TPE_QUEUES_DEQUE_H
#define TPE_QUEUES_DEQUE_H

#include <internal/spinlock.h>
#include <tpe/plugin.h>

struct tpe_deque {
	struct tpe_spinlock lock TPE_OWN_LINE;
	/* Guarded by lock. */
	tpe_task *ring;
	size_t capacity; /* a power of two, or 0 */
	size_t oldest;
	size_t size;
	size_t size_at_last_pop;
	unsigned level_pops; /* in a row, at that same size */
};

/* Its poll takes the oldest. */
extern const tpe_queue_ops tpe_deque_ops;

bool tpe_deque_grow(struct tpe_deque *deque);

TPE_INLINE tpe_task *tpe_deque_at(const struct tpe_deque *deque, size_t position)
{
	return &deque->ring[(deque->oldest + position) & (deque->capacity - 1)];
}

TPE_INLINE int tpe_deque_push(struct tpe_deque *deque, const tpe_task *task)
{
	tpe_spin_lock(&deque->lock, TPE_BACKOFF_BRIEF);
	const bool fits = likely(deque->size < deque->capacity) || tpe_deque_grow(deque);

	if (fits)
		*tpe_deque_at(deque, deque->size++) = *task;
	tpe_spin_unlock(&deque->lock);
	return fits ? 0 : -ENOMEM;
}

/* For the owner. Tasks that each submit one successor take turns, or the newest would never end. */
TPE_INLINE bool tpe_deque_pop(struct tpe_deque *deque, tpe_task *out)
{
	enum { MAX_LEVEL_POPS = 2 };

	tpe_spin_lock(&deque->lock, TPE_BACKOFF_BRIEF);
	const size_t size = deque->size;

	deque->level_pops = size == deque->size_at_last_pop ? deque->level_pops + 1 : 0;
	deque->size_at_last_pop = size;
	if (size > 0) {
		const bool take_oldest = deque->level_pops >= MAX_LEVEL_POPS;

		*out = *tpe_deque_at(deque, take_oldest ? 0 : size - 1);
		deque->oldest += take_oldest;
		deque->size--;
	}
	tpe_spin_unlock(&deque->lock);
	return size > 0;
}

#endif
