/*
 * Timers by due time, and equals in order of insertion. Not thread-safe. All zero is empty.
 *
 * Most distant timers are timeouts that will soon be cancelled, and sifting through a large heap
 * misses the cache. So there they first wait unsorted, and those that last are sorted well before
 * any of them is due.
 */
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
	size_t sorted; /* the entries at the front, which form the heap */
	size_t count, capacity;
	uint64_t insertions;
	tpe_instant horizon; /* no unsorted entry is due before it; 0 if none is being collected */
	tpe_instant sort_at; /* while there is a horizon: when to sort some more */
};

typedef bool tpe_heap_filter_fn(const struct tpe_heap_entry *entry, void *context);

bool tpe_heap_insert(struct tpe_timer_heap *heap, struct tpe_heap_link *link, tpe_instant due,
                     tpe_instant now);
void tpe_heap_remove(struct tpe_timer_heap *heap, struct tpe_heap_link *link);
/* The first timer, if it is due by now. Otherwise NULL. */
struct tpe_heap_link *tpe_heap_first_due(struct tpe_timer_heap *heap, tpe_instant now);
/* When to call tpe_heap_first_due() next, or TPE_FOREVER. */
tpe_instant tpe_heap_next_visit(const struct tpe_timer_heap *heap);
/* Removes the entries for which `takes` returns true. */
void tpe_heap_extract(struct tpe_timer_heap *heap, tpe_heap_filter_fn *takes, void *context);

#endif
