/* Four children to a node: half the depth of a binary heap, for the same cache misses per level. */
#include "timer_heap.h"

#include <stdlib.h>

enum {
	ARITY = 4,
	MIN_CAPACITY = 64,
	LARGE_HEAP = 1024,
	/* How long unsorted entries are collected, and how long is then left to sort them. */
	GRACE = 250 * TPE_MILLISECONDS,
	/* Sorting goes in steps, with time between them for others to use the heap. */
	SORTED_PER_STEP = 4096,
	STEP_INTERVAL = 200 * TPE_MICROSECONDS,
};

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
	for (size_t first; (first = at * ARITY + 1) < heap->sorted;) {
		size_t least = first;

		for (size_t child = first + 1; child < first + ARITY && child < heap->sorted;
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

static bool may_stay_unsorted(struct tpe_timer_heap *heap, tpe_instant due, tpe_instant now)
{
	const tpe_instant horizon = heap->horizon ? heap->horizon : now + GRACE + GRACE;

	if (heap->count < LARGE_HEAP || due < horizon || horizon - now < GRACE)
		return false;
	if (!heap->horizon)
		heap->sort_at = now + GRACE;
	heap->horizon = horizon;
	return true;
}

bool tpe_heap_insert(struct tpe_timer_heap *heap, struct tpe_heap_link *link, tpe_instant due,
                     tpe_instant now)
{
	const struct tpe_heap_entry entry = {due, heap->insertions++, link};

	if (heap->count == heap->capacity &&
	    !resize(heap, heap->count ? heap->count * 2 : MIN_CAPACITY))
		return false;
	if (may_stay_unsorted(heap, due, now)) {
		put(heap, heap->count, entry);
	} else {
		if (heap->sorted < heap->count)
			put(heap, heap->count, heap->entries[heap->sorted]);
		sift_up(heap, heap->sorted++, entry);
	}
	heap->count++;
	return true;
}

void tpe_heap_remove(struct tpe_timer_heap *heap, struct tpe_heap_link *link)
{
	size_t gap = link->position - 1;

	if (gap < heap->sorted) {
		const struct tpe_heap_entry last = heap->entries[--heap->sorted];

		if (last.link != link)
			sift_up(heap, sink_gap(heap, gap, &last), last);
		gap = heap->sorted;
	}
	if (gap < --heap->count)
		put(heap, gap, heap->entries[heap->count]);
	link->position = 0;
	shrink_to_fit(heap);
}

static void sort_more(struct tpe_timer_heap *heap, tpe_instant now)
{
	const size_t most = now < heap->horizon ? SORTED_PER_STEP : SIZE_MAX;

	for (size_t i = 0; i < most && heap->sorted < heap->count; i++, heap->sorted++)
		sift_up(heap, heap->sorted, heap->entries[heap->sorted]);
	heap->sort_at = tpe_sooner(now + STEP_INTERVAL, heap->horizon);
	if (heap->sorted == heap->count)
		heap->horizon = 0;
}

struct tpe_heap_link *tpe_heap_first_due(struct tpe_timer_heap *heap, tpe_instant now)
{
	if (heap->horizon && now >= heap->sort_at)
		sort_more(heap, now);
	return heap->sorted > 0 && heap->entries[0].due <= now ? heap->entries[0].link : NULL;
}

tpe_instant tpe_heap_next_visit(const struct tpe_timer_heap *heap)
{
	return tpe_sooner(heap->sorted > 0 ? heap->entries[0].due : TPE_FOREVER,
	                  heap->horizon ? heap->sort_at : TPE_FOREVER);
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
	heap->sorted = heap->count;
	heap->horizon = 0;
	shrink_to_fit(heap);
}
