/*
 * A first-in, first-out list of tasks, stored by value in linked segments. Producers share one lock
 * and consumers another, and the two sides meet only in the slots. The functions are entries for a
 * queue's vtable, with a struct tpe_fifo as `self`.
 */
#ifndef TPE_QUEUES_FIFO_H
#define TPE_QUEUES_FIFO_H

#include <internal/spinlock.h>
#include <tpe/plugin.h>

struct tpe_segment;

/* All NULL before the first segment. */
struct tpe_cursor {
	tpe_task *slot;
	tpe_task *end;
	struct tpe_segment *segment;
};

/* Locks nest in this order: head, tail, spares. */
struct tpe_fifo {
	struct tpe_spinlock head_lock TPE_OWN_LINE;
	struct tpe_cursor head; /* guarded by head_lock */
	uint64_t holes;         /* guarded by head_lock: slots whose task was removed */

	uint64_t taken TPE_OWN_LINE; /* atomic; written under head_lock */

	struct tpe_spinlock tail_lock TPE_OWN_LINE;
	struct tpe_cursor tail; /* guarded by tail_lock */
	uint64_t added;         /* atomic; written under tail_lock */

	struct tpe_spinlock spare_lock TPE_OWN_LINE;
	struct tpe_segment *spares; /* guarded by spare_lock */
	size_t spare_count;         /* guarded by spare_lock */
	struct tpe_segment *first;  /* atomic; written once, under tail_lock */
	uint64_t capacity;          /* constant */
};

int tpe_fifo_create(void **self, uint64_t capacity, tpe_error *error);
void tpe_fifo_destroy(void *self);
int tpe_fifo_offer(void *self, const tpe_task *task);
size_t tpe_fifo_offer_many(void *self, const tpe_task *tasks, size_t count);
bool tpe_fifo_poll(void *self, tpe_task *out);
size_t tpe_fifo_size(void *self);
size_t tpe_fifo_remove(void *self, tpe_match_fn *match, void *context, size_t limit);
uint64_t tpe_fifo_capacity(void *self);
void tpe_fifo_trim(void *self);

/* May be wrong either way, but writes nothing. */
static inline bool tpe_fifo_seems_empty(const struct tpe_fifo *fifo)
{
	return tpe_load(&fifo->taken) == tpe_load(&fifo->added);
}

#define TPE_FIFO_QUEUE(queue_name, create_queue)                                                   \
	{                                                                                          \
		.struct_size = sizeof(tpe_queue_ops), .name = (queue_name),                        \
		.create = (create_queue), .destroy = tpe_fifo_destroy, .offer = tpe_fifo_offer,    \
		.poll = tpe_fifo_poll, .size = tpe_fifo_size, .remove = tpe_fifo_remove,           \
		.capacity = tpe_fifo_capacity, .offer_many = tpe_fifo_offer_many,                  \
		.trim = tpe_fifo_trim,                                                             \
	}

#endif
