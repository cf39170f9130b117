/* Timers by due time, and equals in order of insertion. Not thread-safe. All zero is empty. */
#ifndef TPE_COMPOSE_TIMER_HEAP_H
#define TPE_COMPOSE_TIMER_HEAP_H

#include "../os/clock.h"

/* Part of a timer: where it is in the heap, counted from 1, or 0 if it is not there. */
struct tpe_heap_link {
	size_t position;
};

struct tpe_heap_entry {
	tpe_instant due;
	uint64_t order;
	struct tpe_heap_link *link;
};

struct tpe_timer_heap {
	struct tpe_heap_entry *entries;
	size_t count, capacity;
	uint64_t insertions;
};

typedef bool tpe_heap_filter_fn(const struct tpe_heap_entry *entry, void *context);

bool tpe_heap_insert(struct tpe_timer_heap *heap, struct tpe_heap_link *link, tpe_instant due);
void tpe_heap_remove(struct tpe_timer_heap *heap, struct tpe_heap_link *link);
/* Removes the entries for which `takes` returns true. */
void tpe_heap_extract(struct tpe_timer_heap *heap, tpe_heap_filter_fn *takes, void *context);

#endif
