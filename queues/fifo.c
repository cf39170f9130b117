/*
 * A slot's `run` is NULL until its task is published. A segment is reused only after a consumer has
 * followed its link, which a producer sets when it has left the segment for good.
 */
#include "fifo.h"

enum {
	SEGMENT_BYTES = 64 * 1024,
	SEGMENT_HEADER_BYTES = 64,
	SEGMENT_SLOTS = (SEGMENT_BYTES - SEGMENT_HEADER_BYTES) / sizeof(tpe_task),
	/* What a producer queues in one time slice: fresh pages cost more than the tasks do. */
	MAX_SPARES = 512,
};

struct tpe_segment {
	struct tpe_segment *next; /* atomic; written under tail_lock */
	tpe_task slots[SEGMENT_SLOTS] __attribute__((aligned(SEGMENT_HEADER_BYTES)));
};

/* The `run` of a slot whose task was removed. */
static void hole(void *arg)
{
	(void)arg;
}

static void unmap_chain(struct tpe_segment *segment)
{
	while (segment) {
		struct tpe_segment *const next = segment->next;

		tpe_pages_unmap(segment, SEGMENT_BYTES);
		segment = next;
	}
}

static struct tpe_segment *obtain_segment(struct tpe_fifo *fifo)
{
	tpe_spin_lock(&fifo->spare_lock, TPE_BACKOFF_BRIEF);
	struct tpe_segment *const spare = fifo->spares;

	if (spare) {
		fifo->spares = spare->next;
		fifo->spare_count--;
	}
	tpe_spin_unlock(&fifo->spare_lock);
	return spare ? memset(spare, 0, sizeof(*spare))
	             : tpe_pages_map(SEGMENT_BYTES, fifo->tail.segment != NULL);
}

static void retire_segment(struct tpe_fifo *fifo, struct tpe_segment *segment)
{
	tpe_spin_lock(&fifo->spare_lock, TPE_BACKOFF_BRIEF);
	const bool keep = fifo->spare_count < MAX_SPARES;

	if (keep) {
		segment->next = fifo->spares;
		fifo->spares = segment;
		fifo->spare_count++;
	}
	tpe_spin_unlock(&fifo->spare_lock);
	if (!keep)
		tpe_pages_unmap(segment, SEGMENT_BYTES);
}

static struct tpe_segment **link_after(struct tpe_fifo *fifo, const struct tpe_cursor *cursor)
{
	return cursor->segment ? &cursor->segment->next : &fifo->first;
}

static struct tpe_cursor start_of(struct tpe_segment *segment)
{
	return (struct tpe_cursor){segment->slots, segment->slots + SEGMENT_SLOTS, segment};
}

/* Moves a cursor at the end of its segment into the next. False if there is none. */
static bool reach_slot(struct tpe_fifo *fifo, struct tpe_cursor *cursor)
{
	if (cursor->slot != cursor->end)
		return true;

	struct tpe_segment *const next = tpe_load_ptr(link_after(fifo, cursor));

	if (next)
		*cursor = start_of(next);
	return next != NULL;
}

static TPE_COLD bool extend_tail(struct tpe_fifo *fifo)
{
	struct tpe_segment *const segment = obtain_segment(fifo);

	if (!segment)
		return false;
	tpe_store_ptr(link_after(fifo, &fifo->tail), segment);
	fifo->tail = start_of(segment);
	return true;
}

TPE_INLINE bool append(struct tpe_fifo *fifo, const tpe_task *task)
{
	if (unlikely(fifo->tail.slot == fifo->tail.end) && !extend_tail(fifo))
		return false;

	tpe_task *const slot = fifo->tail.slot++;

	tpe_store(&fifo->added, fifo->added + 1);
	slot->arg = task->arg;
	slot->drop = task->drop;
	slot->priority = task->priority;
	slot->flags = task->flags;
	tpe_store_ptr(&slot->run, task->run); /* pairs with the load in front() */
	return true;
}

int tpe_fifo_offer(void *self, const tpe_task *task)
{
	struct tpe_fifo *const fifo = self;

	tpe_spin_lock(&fifo->tail_lock, TPE_BACKOFF_STREAMING);
	const bool added = append(fifo, task);

	tpe_spin_unlock(&fifo->tail_lock);
	return added ? 0 : -ENOMEM;
}

size_t tpe_fifo_offer_many(void *self, const tpe_task *tasks, size_t count)
{
	struct tpe_fifo *const fifo = self;
	size_t added = 0;

	tpe_spin_lock(&fifo->tail_lock, TPE_BACKOFF_STREAMING);
	while (added < count && append(fifo, &tasks[added]))
		added++;
	tpe_spin_unlock(&fifo->tail_lock);
	return added;
}

static TPE_COLD bool advance_head(struct tpe_fifo *fifo)
{
	struct tpe_segment *const finished = fifo->head.segment;

	if (!reach_slot(fifo, &fifo->head))
		return false;
	if (finished)
		retire_segment(fifo, finished);
	return true;
}

/* Brings the head to the oldest task. False if none is published. */
TPE_INLINE bool front(struct tpe_fifo *fifo)
{
	for (;;) {
		if (unlikely(fifo->head.slot == fifo->head.end) && !advance_head(fifo))
			return false;

		tpe_run_fn *const run = tpe_load_ptr(&fifo->head.slot->run);

		if (likely(run != hole))
			return run != NULL;
		fifo->head.slot++;
		fifo->holes--;
	}
}

bool tpe_fifo_poll(void *self, tpe_task *out)
{
	struct tpe_fifo *const fifo = self;

	tpe_spin_lock(&fifo->head_lock, TPE_BACKOFF_STREAMING);
	const bool found = front(fifo);

	if (found) {
		*out = *fifo->head.slot++;
		tpe_store(&fifo->taken, fifo->taken + 1);
	}
	tpe_spin_unlock(&fifo->head_lock);
	return found;
}

/* Taking the producers' lock orders this with every offer, as the pool requires. */
size_t tpe_fifo_size(void *self)
{
	struct tpe_fifo *const fifo = self;

	tpe_spin_lock(&fifo->tail_lock, TPE_BACKOFF_BRIEF);
	const uint64_t size = fifo->added - tpe_load(&fifo->taken);

	tpe_spin_unlock(&fifo->tail_lock);
	return (size_t)size;
}

/* Closes every hole, and frees the segments that this empties. Needs head_lock. */
static void compact(struct tpe_fifo *fifo)
{
	struct tpe_cursor from = fifo->head;
	struct tpe_cursor to = fifo->head;

	tpe_spin_lock(&fifo->tail_lock, TPE_BACKOFF_BRIEF);
	for (; reach_slot(fifo, &from) && from.slot->run; from.slot++) {
		if (from.slot->run != hole && reach_slot(fifo, &to))
			*to.slot++ = *from.slot;
	}

	struct tpe_segment *const emptied = to.segment->next;

	memset(to.slot, 0, (size_t)(to.end - to.slot) * sizeof(tpe_task));
	to.segment->next = NULL;
	fifo->tail = to;
	fifo->holes = 0;
	tpe_spin_unlock(&fifo->tail_lock);
	unmap_chain(emptied);
}

size_t tpe_fifo_remove(void *self, tpe_match_fn *match, void *context, size_t limit)
{
	struct tpe_fifo *const fifo = self;
	size_t removed = 0;

	tpe_spin_lock(&fifo->head_lock, TPE_BACKOFF_BRIEF);
	const size_t size = tpe_fifo_size(fifo);

	front(fifo);
	struct tpe_cursor at = fifo->head;

	for (size_t seen = 0; seen < size && removed < limit && reach_slot(fifo, &at); at.slot++) {
		if (at.slot->run == hole)
			continue;
		seen++;
		if (match(at.slot, context)) {
			at.slot->run = hole;
			removed++;
		}
	}
	fifo->holes += removed;
	tpe_store(&fifo->taken, fifo->taken + removed);
	/* Compacting only when holes outnumber tasks keeps its cost constant per removal. */
	if (fifo->holes > size - removed + SEGMENT_SLOTS)
		compact(fifo);
	tpe_spin_unlock(&fifo->head_lock);
	return removed;
}

void tpe_fifo_trim(void *self)
{
	struct tpe_fifo *const fifo = self;

	tpe_spin_lock(&fifo->spare_lock, TPE_BACKOFF_BRIEF);
	struct tpe_segment *const spares = fifo->spares;

	fifo->spares = NULL;
	fifo->spare_count = 0;
	tpe_spin_unlock(&fifo->spare_lock);
	unmap_chain(spares);
}

uint64_t tpe_fifo_capacity(void *self)
{
	const struct tpe_fifo *const fifo = self;

	return fifo->capacity;
}

int tpe_fifo_create(void **self, uint64_t capacity, tpe_error *error)
{
	struct tpe_fifo *const fifo = TPE_NEW_ALIGNED(struct tpe_fifo);

	if (!fifo)
		return tpe_error_set(error, -ENOMEM, "out of memory");
	fifo->capacity = capacity;
	*self = fifo;
	return 0;
}

void tpe_fifo_destroy(void *self)
{
	struct tpe_fifo *const fifo = self;

	unmap_chain(fifo->head.segment ? fifo->head.segment : fifo->first);
	unmap_chain(fifo->spares);
	free(fifo);
}
