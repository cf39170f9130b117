/* Four children to a node: half the depth of a binary heap, for the same cache misses per level. */
#include "timer_heap.h"

#include <stdlib.h>

enum { ARITY = 4, MIN_CAPACITY = 64 };

static bool precedes(const struct tpe_heap_entry *a, const struct tpe_heap_entry *b)
{
	return a->due != b->due ? a->due < b->due : a->order < b->order;
}

static void put(struct tpe_timer_heap *heap, size_t at, struct tpe_heap_entry entry)
{
	heap->entries[at] = entry;
	entry.link->position = at + 1;
}

static void sift_up(struct tpe_timer_heap *heap, size_t at, struct tpe_heap_entry entry)
{
	for (; at > 0 && precedes(&entry, &heap->entries[(at - 1) / ARITY]); at = (at - 1) / ARITY)
		put(heap, at, heap->entries[(at - 1) / ARITY]);
	put(heap, at, entry);
}

/* Moves the gap down for as long as a child must precede the entry, and returns where it ends. */
static size_t sink_gap(struct tpe_timer_heap *heap, size_t at, const struct tpe_heap_entry *entry)
{
	for (size_t first; (first = at * ARITY + 1) < heap->count;) {
		size_t least = first;

		for (size_t child = first + 1; child < first + ARITY && child < heap->count;
		     child++)
			least = precedes(&heap->entries[child], &heap->entries[least]) ? child
			                                                               : least;
		if (!precedes(&heap->entries[least], entry))
			break;
		put(heap, at, heap->entries[least]);
		at = least;
	}
	return at;
}

static bool resize(struct tpe_timer_heap *heap, size_t capacity)
{
	struct tpe_heap_entry *const entries = realloc(heap->entries, capacity * sizeof(*entries));

	if (entries) {
		heap->entries = entries;
		heap->capacity = capacity;
	}
	return entries != NULL;
}

static void shrink_to_fit(struct tpe_timer_heap *heap)
{
	if (heap->capacity > MIN_CAPACITY && heap->count < heap->capacity / 8)
		resize(heap, heap->count * 2 > MIN_CAPACITY ? heap->count * 2 : MIN_CAPACITY);
}

bool tpe_heap_insert(struct tpe_timer_heap *heap, struct tpe_heap_link *link, tpe_instant due)
{
	if (heap->count == heap->capacity &&
	    !resize(heap, heap->count ? heap->count * 2 : MIN_CAPACITY))
		return false;
	sift_up(heap, heap->count++, (struct tpe_heap_entry){due, heap->insertions++, link});
	return true;
}

void tpe_heap_remove(struct tpe_timer_heap *heap, struct tpe_heap_link *link)
{
	const struct tpe_heap_entry last = heap->entries[--heap->count];

	if (last.link != link)
		sift_up(heap, sink_gap(heap, link->position - 1, &last), last);
	link->position = 0;
	shrink_to_fit(heap);
}

void tpe_heap_extract(struct tpe_timer_heap *heap, tpe_heap_filter_fn *takes, void *context)
{
	const size_t count = heap->count;

	heap->count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct tpe_heap_entry entry = heap->entries[i];

		if (takes(&entry, context))
			entry.link->position = 0;
		else
			sift_up(heap, heap->count++, entry);
	}
	shrink_to_fit(heap);
}
