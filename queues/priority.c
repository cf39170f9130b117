/* Higher priorities first, and equals in submission order. */
#include "tree.h"

#include <internal/spinlock.h>

struct priority {
	struct tpe_spinlock lock TPE_OWN_LINE;
	struct tpe_tree tree; /* guarded by lock */
	uint64_t capacity;    /* constant */
	/* Atomic; written under lock. It keeps a searching worker off the lock. */
	uint32_t has_tasks TPE_OWN_LINE;
};

static struct tpe_tree *lock_tree(struct priority *queue)
{
	tpe_spin_lock(&queue->lock, TPE_BACKOFF_STREAMING);
	return &queue->tree;
}

static void unlock_tree(struct priority *queue)
{
	if (queue->has_tasks != (queue->tree.size > 0))
		tpe_store(&queue->has_tasks, queue->tree.size > 0);
	tpe_spin_unlock(&queue->lock);
}

static size_t priority_offer_many(void *self, const tpe_task *tasks, size_t count)
{
	struct tpe_tree *const tree = lock_tree(self);
	size_t added = 0;

	while (added < count && tpe_tree_insert(tree, &tasks[added]))
		added++;
	unlock_tree(self);
	return added;
}

static int priority_offer(void *self, const tpe_task *task)
{
	return priority_offer_many(self, task, 1) == 1 ? 0 : -ENOMEM;
}

static bool priority_poll(void *self, tpe_task *out)
{
	const struct priority *const queue = self;

	if (!tpe_load(&queue->has_tasks))
		return false;

	const bool found = tpe_tree_pop(lock_tree(self), out);

	unlock_tree(self);
	return found;
}

static size_t priority_size(void *self)
{
	const size_t size = lock_tree(self)->size;

	unlock_tree(self);
	return size;
}

static size_t priority_remove(void *self, tpe_match_fn *match, void *context, size_t limit)
{
	const size_t removed = tpe_tree_remove(lock_tree(self), match, context, limit);

	unlock_tree(self);
	return removed;
}

static bool priority_evict(void *self, const tpe_task *newcomer, tpe_task *out)
{
	const bool found = tpe_tree_pop_lowest(lock_tree(self), newcomer->priority, out);

	unlock_tree(self);
	return found;
}

static void priority_trim(void *self)
{
	struct tpe_tree *const tree = lock_tree(self);
	struct tpe_tree unused = {0};

	if (tree->size == 0) {
		unused = *tree;
		*tree = (struct tpe_tree){0};
	}
	unlock_tree(self);
	tpe_tree_clear(&unused);
}

static uint64_t priority_capacity(void *self)
{
	const struct priority *const queue = self;

	return queue->capacity;
}

static int priority_create(void **self, tpe_options *options, void *data, tpe_error *error)
{
	struct priority *const queue = TPE_NEW_ALIGNED(struct priority);
	int64_t capacity = 0;
	const bool given = tpe_options_get_int(options, "capacity", 1, TPE_MAX_CAPACITY, &capacity);

	(void)data;
	if (!queue)
		return tpe_error_set(error, -ENOMEM, "out of memory");
	queue->capacity = given ? (uint64_t)capacity : TPE_UNBOUNDED;
	*self = queue;
	return 0;
}

static void priority_destroy(void *self)
{
	struct priority *const queue = self;

	tpe_tree_clear(&queue->tree);
	free(queue);
}

const tpe_queue_ops tpe_priority_queue = {
        .struct_size = sizeof(tpe_queue_ops),
        .name = "priority",
        .create = priority_create,
        .destroy = priority_destroy,
        .offer = priority_offer,
        .poll = priority_poll,
        .size = priority_size,
        .remove = priority_remove,
        .capacity = priority_capacity,
        .evict = priority_evict,
        .offer_many = priority_offer_many,
        .trim = priority_trim,
};
