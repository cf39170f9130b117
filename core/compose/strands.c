#include "strands.h"

enum {
	FIRST_BLOCK_TASKS = 2,
	MAX_BLOCK_TASKS = 128,
	MIN_BUCKETS = 16,
	/* Strands are made by submitters and ended by workers, which malloc() handles badly. */
	MAX_SPARES = 32,
};

struct tpe_task_block {
	struct tpe_task_block *next;
	uint16_t first, end, capacity;
	tpe_task tasks[];
};

void tpe_task_list_splice(struct tpe_task_list *list, struct tpe_task_list *more)
{
	if (!more->first)
		return;
	if (list->last)
		list->last->next = more->first;
	else
		list->first = more->first;
	list->last = more->last;
	*more = (struct tpe_task_list){0};
}

bool tpe_task_list_push(struct tpe_task_list *list, const tpe_task *task)
{
	struct tpe_task_block *block = list->last;

	if (!block || block->end == block->capacity) {
		const unsigned wanted = block ? block->capacity * 4U : FIRST_BLOCK_TASKS;
		const unsigned capacity = wanted < MAX_BLOCK_TASKS ? wanted : MAX_BLOCK_TASKS;

		block = malloc(sizeof(*block) + capacity * sizeof(*task));
		if (!block)
			return false;
		*block = (struct tpe_task_block){.capacity = (uint16_t)capacity};
		tpe_task_list_splice(list, &(struct tpe_task_list){block, block});
	}
	block->tasks[block->end++] = *task;
	return true;
}

bool tpe_task_list_pop(struct tpe_task_list *list, tpe_task *out)
{
	struct tpe_task_block *const block = list->first;

	if (!block)
		return false;
	*out = block->tasks[block->first++];
	if (block->first == block->end) {
		list->first = block->next;
		if (!list->first)
			list->last = NULL;
		free(block);
	}
	return true;
}

size_t tpe_task_list_length(const struct tpe_task_list *list)
{
	size_t length = 0;

	for (const struct tpe_task_block *block = list->first; block; block = block->next)
		length += (size_t)(block->end - block->first);
	return length;
}

static struct tpe_strand **bucket_for(const struct tpe_strand_table *table, uint64_t hash)
{
	return &table->buckets[hash & (table->bucket_count - 1)];
}

static void link_strand(const struct tpe_strand_table *table, struct tpe_strand *strand)
{
	struct tpe_strand **const bucket = bucket_for(table, strand->hash);

	strand->next = *bucket;
	*bucket = strand;
}

/* If memory is short, the old buckets will do. */
static void rehash(struct tpe_strand_table *table, size_t bucket_count)
{
	const struct tpe_strand_table old = *table;
	struct tpe_strand **const buckets = calloc(bucket_count, sizeof(struct tpe_strand *));

	if (!buckets)
		return;
	table->buckets = buckets;
	table->bucket_count = bucket_count;
	for (size_t i = 0; i < old.bucket_count; i++) {
		for (struct tpe_strand *strand = old.buckets[i], *next; strand; strand = next) {
			next = strand->next;
			link_strand(table, strand);
		}
	}
	free(old.buckets);
}

struct tpe_strand *tpe_strand_find(const struct tpe_strand_table *table, uint64_t hash)
{
	struct tpe_strand *strand = table->count > 0 ? *bucket_for(table, hash) : NULL;

	while (strand && strand->hash != hash)
		strand = strand->next;
	return strand;
}

struct tpe_strand *tpe_strand_add(struct tpe_strand_table *table, uint64_t hash)
{
	struct tpe_strand *strand = table->spares;

	if (table->count >= table->bucket_count / 2)
		rehash(table, table->bucket_count > 0 ? table->bucket_count * 4 : MIN_BUCKETS);
	if (strand) {
		table->spares = strand->next;
		table->spare_count--;
	} else if (!table->buckets || !(strand = malloc(sizeof(*strand)))) {
		return NULL;
	}
	*strand = (struct tpe_strand){.hash = hash};
	link_strand(table, strand);
	table->count++;
	return strand;
}

static void unlink_strand(struct tpe_strand_table *table, struct tpe_strand **link)
{
	struct tpe_strand *const strand = *link;

	*link = strand->next;
	table->count--;
	if (table->spare_count == MAX_SPARES) {
		free(strand);
		return;
	}
	strand->next = table->spares;
	table->spares = strand;
	table->spare_count++;
}

static void shrink_to_fit(struct tpe_strand_table *table)
{
	size_t fitting = table->bucket_count;

	while (fitting > MIN_BUCKETS && table->count < fitting / 64)
		fitting /= 4;
	if (fitting < table->bucket_count)
		rehash(table, fitting);
}

void tpe_strand_remove(struct tpe_strand_table *table, struct tpe_strand *strand)
{
	struct tpe_strand **link = bucket_for(table, strand->hash);

	while (*link != strand)
		link = &(*link)->next;
	unlink_strand(table, link);
	shrink_to_fit(table);
}

void tpe_strands_strip(struct tpe_strand_table *table, struct tpe_task_list *into)
{
	for (size_t i = 0; i < table->bucket_count; i++) {
		for (struct tpe_strand **link = &table->buckets[i]; *link;) {
			struct tpe_strand *const strand = *link;

			tpe_task_list_splice(into, &strand->ready);
			tpe_task_list_splice(into, &strand->waiting);
			if (strand->orphaned)
				unlink_strand(table, link);
			else
				link = &strand->next;
		}
	}
	shrink_to_fit(table);
}

void tpe_strand_table_free(struct tpe_strand_table *table)
{
	while (table->spares) {
		struct tpe_strand *const spare = table->spares;

		table->spares = spare->next;
		free(spare);
	}
	free(table->buckets);
}
