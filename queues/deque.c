#include "deque.h"

enum { FIRST_CAPACITY = 256 };

static struct tpe_deque *locked(void *self)
{
	struct tpe_deque *const deque = self;

	tpe_spin_lock(&deque->lock, TPE_BACKOFF_STREAMING);
	return deque;
}

static void free_ring(struct tpe_deque *deque)
{
	if (deque->ring)
		tpe_pages_unmap(deque->ring, deque->capacity * sizeof(tpe_task));
	deque->ring = NULL;
	deque->capacity = 0;
	deque->oldest = 0;
}

bool tpe_deque_grow(struct tpe_deque *deque)
{
	const size_t capacity = deque->ring ? deque->capacity * 2 : FIRST_CAPACITY;
	tpe_task *const ring = tpe_pages_map(capacity * sizeof(tpe_task), false);

	if (!ring)
		return false;
	for (size_t i = 0; deque->ring && i < deque->size; i++)
		ring[i] = *tpe_deque_at(deque, i);
	free_ring(deque);
	deque->ring = ring;
	deque->capacity = capacity;
	return true;
}

static int deque_offer(void *self, const tpe_task *task)
{
	return tpe_deque_push(self, task);
}

static bool deque_poll(void *self, tpe_task *out)
{
	struct tpe_deque *const deque = locked(self);
	const bool found = deque->size > 0;

	if (found) {
		*out = *tpe_deque_at(deque, 0);
		deque->oldest++;
		deque->size--;
	}
	tpe_spin_unlock(&deque->lock);
	return found;
}

static size_t deque_size(void *self)
{
	struct tpe_deque *const deque = locked(self);
	const size_t size = deque->size;

	tpe_spin_unlock(&deque->lock);
	return size;
}

/* Marks the matches, and then closes the gaps from the front, as far as it has looked. */
static size_t deque_remove(void *self, tpe_match_fn *match, void *context, size_t limit)
{
	struct tpe_deque *const deque = locked(self);
	size_t removed = 0;
	size_t seen = 0;

	for (; seen < deque->size && removed < limit; seen++) {
		if (match(tpe_deque_at(deque, seen), context)) {
			tpe_deque_at(deque, seen)->run = NULL;
			removed++;
		}
	}
	for (size_t to = seen; seen > 0 && removed > 0; seen--) {
		if (tpe_deque_at(deque, seen - 1)->run)
			*tpe_deque_at(deque, --to) = *tpe_deque_at(deque, seen - 1);
	}
	deque->oldest += removed;
	deque->size -= removed;
	tpe_spin_unlock(&deque->lock);
	return removed;
}

static void deque_trim(void *self)
{
	struct tpe_deque *const deque = locked(self);

	if (deque->size == 0)
		free_ring(deque);
	tpe_spin_unlock(&deque->lock);
}

static int deque_create(void **self, tpe_options *options, void *data, tpe_error *error)
{
	(void)options;
	(void)data;
	*self = TPE_NEW_ALIGNED(struct tpe_deque);
	return *self ? 0 : tpe_error_set(error, -ENOMEM, "out of memory");
}

static void deque_destroy(void *self)
{
	free_ring(self);
	free(self);
}

const tpe_queue_ops tpe_deque_ops = {
        .create = deque_create,
        .destroy = deque_destroy,
        .offer = deque_offer,
        .poll = deque_poll,
        .size = deque_size,
        .remove = deque_remove,
        .trim = deque_trim,
};
