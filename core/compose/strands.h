/* A strand is a key that has tasks. Strands live in hash tables, which their owner locks. */
#ifndef TPE_COMPOSE_STRANDS_H
#define TPE_COMPOSE_STRANDS_H

#include "../job.h"

/* Tasks in order. All zero is empty. */
struct tpe_task_list {
	struct tpe_task_block *first, *last;
};

/* A hold on the pool that is not tied to a thread. */
enum tpe_strand_hold { TPE_NO_HOLD, TPE_VISITING, TPE_HOLDING };

/* The job stands for the task whose turn it is. */
struct tpe_strand {
	struct tpe_job job;
	tpe_task current;           /* belongs to whoever owns the job's task */
	struct tpe_shard *shard;    /* constant, like the hash */
	uint64_t hash;              /* of the key, one to one */
	struct tpe_task_list ready; /* guarded by the shard's ready lock; they come first */
	/* Guarded by the shard's lock. */
	struct tpe_strand *next;
	struct tpe_task_list waiting;
	enum tpe_strand_hold hold;
	bool admitted; /* false while its first submission could still be refused */
	bool orphaned; /* after a stop: only its waiting tasks are left, for the drain */
};

/* All zero is empty. */
struct tpe_strand_table {
	struct tpe_strand **buckets;
	size_t bucket_count; /* a power of two */
	size_t count;
	struct tpe_strand *spares;
	size_t spare_count;
};

bool tpe_task_list_push(struct tpe_task_list *list, const tpe_task *task);
bool tpe_task_list_pop(struct tpe_task_list *list, tpe_task *out);
size_t tpe_task_list_length(const struct tpe_task_list *list);
/* Moves all of `more` to the end of the list. */
void tpe_task_list_splice(struct tpe_task_list *list, struct tpe_task_list *more);

struct tpe_strand *tpe_strand_find(const struct tpe_strand_table *table, uint64_t hash);
/* Returns a zeroed strand with that hash, or NULL. */
struct tpe_strand *tpe_strand_add(struct tpe_strand_table *table, uint64_t hash);
void tpe_strand_remove(struct tpe_strand_table *table, struct tpe_strand *strand);
/* Moves every strand's waiting tasks to the list, and removes the orphans. */
void tpe_strands_strip(struct tpe_strand_table *table, struct tpe_task_list *into);
/* For a table without strands. */
void tpe_strand_table_free(struct tpe_strand_table *table);

#endif
