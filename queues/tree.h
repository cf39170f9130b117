/*
 * Tasks in order of falling priority, in a B+ tree. A task goes in behind its equals, so ties keep
 * their order without a sequence number. Not thread-safe. All zero is an empty tree.
 */
#ifndef TPE_QUEUES_TREE_H
#define TPE_QUEUES_TREE_H

#include <tpe/plugin.h>

union tpe_node;

struct tpe_tree {
	union tpe_node *root; /* NULL if empty; no node in the tree is empty */
	unsigned height;      /* levels of branches above the leaves */
	size_t size;
	union tpe_node *spares;
	size_t spare_count;
	struct tpe_slab *slabs;
};

bool tpe_tree_insert(struct tpe_tree *tree, const tpe_task *task);
bool tpe_tree_pop(struct tpe_tree *tree, tpe_task *out);
/* Removes the oldest task of the lowest priority, unless that priority is above `ceiling`. */
bool tpe_tree_pop_lowest(struct tpe_tree *tree, int ceiling, tpe_task *out);
size_t tpe_tree_remove(struct tpe_tree *tree, tpe_match_fn *match, void *context, size_t limit);
/* Frees all of the tree's memory, and forgets its tasks. */
void tpe_tree_clear(struct tpe_tree *tree);

#endif
