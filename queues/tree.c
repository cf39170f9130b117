/* Nodes are never merged: a queue drains from the front, so each one empties soon enough. */
#include "tree.h"

#include <internal/system.h>

enum {
	LEAF_TASKS = 64,
	BRANCH_CHILDREN = 170,
	SLAB_BYTES = 256 * 1024,
};

struct leaf {
	unsigned first, end;
	tpe_task tasks[LEAF_TASKS];
};

/* Priorities in children[i] are at most ceilings[i], and those in children[i - 1] at least that. */
struct branch {
	unsigned count;
	int ceilings[BRANCH_CHILDREN];
	union tpe_node *children[BRANCH_CHILDREN];
};

union tpe_node {
	struct leaf leaf;
	struct branch branch;
	union tpe_node *next; /* of a spare node */
};

struct tpe_slab {
	struct tpe_slab *next;
	union tpe_node nodes[SLAB_BYTES / sizeof(union tpe_node)];
};

_Static_assert(sizeof(struct tpe_slab) <= SLAB_BYTES, "the link fits behind the nodes");

/* The new right half of a node that had to split; `node` is NULL if it did not. */
struct sibling {
	union tpe_node *node;
	int ceiling;
};

static void give_node(struct tpe_tree *tree, union tpe_node *node)
{
	node->next = tree->spares;
	tree->spares = node;
	tree->spare_count++;
}

static union tpe_node *take_node(struct tpe_tree *tree)
{
	union tpe_node *const node = tree->spares;

	tree->spares = node->next;
	tree->spare_count--;
	return node;
}

/* An insertion may split a node on each level and add a root, and must not fail halfway. */
static bool reserve_nodes(struct tpe_tree *tree)
{
	if (tree->spare_count >= tree->height + 2)
		return true;

	struct tpe_slab *const slab = tpe_pages_map(SLAB_BYTES, tree->slabs != NULL);

	if (!slab)
		return false;
	slab->next = tree->slabs;
	tree->slabs = slab;
	for (size_t i = sizeof(slab->nodes) / sizeof(*slab->nodes); i > 0; i--)
		give_node(tree, &slab->nodes[i - 1]);
	return true;
}

static unsigned place_in_leaf(const struct leaf *leaf, int priority)
{
	unsigned place = leaf->end;

	while (place > leaf->first && leaf->tasks[place - 1].priority < priority)
		place--;
	return place;
}

static void put_in_leaf(struct leaf *leaf, unsigned place, const tpe_task *task)
{
	tpe_task *const tasks = leaf->tasks;

	if (leaf->end < LEAF_TASKS) {
		if (place < leaf->end)
			memmove(&tasks[place + 1], &tasks[place],
			        (leaf->end - place) * sizeof(*task));
		leaf->end++;
	} else {
		memmove(&tasks[leaf->first - 1], &tasks[leaf->first],
		        (place - leaf->first) * sizeof(*task));
		leaf->first--;
		place--;
	}
	tasks[place] = *task;
}

static struct sibling insert_in_leaf(struct tpe_tree *tree, struct leaf *leaf, const tpe_task *task)
{
	const unsigned place = place_in_leaf(leaf, task->priority);

	if (leaf->end - leaf->first < LEAF_TASKS) {
		put_in_leaf(leaf, place, task);
		return (struct sibling){0};
	}

	/* A run of equals only grows at its end, so cutting there leaves its leaves full. */
	const unsigned cut = leaf->tasks[0].priority == task->priority ? place : LEAF_TASKS / 2;
	union tpe_node *const node = take_node(tree);
	struct leaf *const right = &node->leaf;

	right->first = 0;
	right->end = LEAF_TASKS - cut;
	memcpy(right->tasks, leaf->tasks + cut, right->end * sizeof(*task));
	leaf->end = cut;
	if (place > cut || cut == LEAF_TASKS)
		put_in_leaf(right, place - cut, task);
	else
		put_in_leaf(leaf, place, task);
	return (struct sibling){node, right->tasks[0].priority};
}

static void move_children(struct branch *to, unsigned at, const struct branch *from, unsigned first)
{
	const size_t count = from->count - first;

	memmove(to->ceilings + at, from->ceilings + first, count * sizeof(int));
	memmove(to->children + at, from->children + first, count * sizeof(union tpe_node *));
}

static struct sibling insert_in_branch(struct tpe_tree *tree, struct branch *branch, unsigned place,
                                       struct sibling child)
{
	const unsigned half = BRANCH_CHILDREN / 2;
	struct sibling right = {0};

	if (branch->count == BRANCH_CHILDREN) {
		right = (struct sibling){take_node(tree), branch->ceilings[half]};
		move_children(&right.node->branch, 0, branch, half);
		right.node->branch.count = BRANCH_CHILDREN - half;
		branch->count = half;
		if (place > half) {
			branch = &right.node->branch;
			place -= half;
		}
	}
	move_children(branch, place + 1, branch, place);
	branch->ceilings[place] = child.ceiling;
	branch->children[place] = child.node;
	branch->count++;
	return right;
}

/* The last child that may hold the priority. The search has no branch to mispredict. */
static unsigned child_for(const struct branch *branch, int priority)
{
	unsigned low = 0;

	for (unsigned span = branch->count; span > 1; span -= span / 2)
		low += branch->ceilings[low + span / 2] >= priority ? span / 2 : 0;
	return low;
}

static struct sibling insert_below(struct tpe_tree *tree, union tpe_node *node, unsigned height,
                                   const tpe_task *task)
{
	if (height == 0)
		return insert_in_leaf(tree, &node->leaf, task);

	const unsigned child = child_for(&node->branch, task->priority);
	const struct sibling split =
	        insert_below(tree, node->branch.children[child], height - 1, task);

	return split.node ? insert_in_branch(tree, &node->branch, child + 1, split) : split;
}

bool tpe_tree_insert(struct tpe_tree *tree, const tpe_task *task)
{
	if (!reserve_nodes(tree))
		return false;
	if (!tree->root) {
		tree->root = take_node(tree);
		tree->root->leaf.first = 0;
		tree->root->leaf.end = 0;
	}

	const struct sibling split = insert_below(tree, tree->root, tree->height, task);

	if (split.node) {
		union tpe_node *const root = take_node(tree);

		root->branch.count = 1;
		root->branch.ceilings[0] = INT_MAX;
		root->branch.children[0] = tree->root;
		insert_in_branch(tree, &root->branch, 1, split);
		tree->root = root;
		tree->height++;
	}
	tree->size++;
	return true;
}

struct removal {
	tpe_match_fn *match;
	void *context;
	int ceiling; /* higher priorities are passed over */
	size_t wanted;
};

/* These two return true if they have emptied the node. */
static bool remove_from_leaf(struct leaf *leaf, struct removal *removal)
{
	for (unsigned i = leaf->first; i < leaf->end && removal->wanted > 0; i++) {
		const tpe_task *const task = &leaf->tasks[i];

		if (task->priority > removal->ceiling || !removal->match(task, removal->context))
			continue;
		memmove(leaf->tasks + leaf->first + 1, leaf->tasks + leaf->first,
		        (i - leaf->first) * sizeof(*task));
		leaf->first++;
		removal->wanted--;
	}
	return leaf->first == leaf->end;
}

static bool remove_below(struct tpe_tree *tree, union tpe_node *node, unsigned height,
                         struct removal *removal)
{
	if (height == 0)
		return remove_from_leaf(&node->leaf, removal);

	struct branch *const branch = &node->branch;
	unsigned i = removal->ceiling == INT_MAX ? 0 : child_for(branch, removal->ceiling + 1);

	while (i < branch->count && removal->wanted > 0) {
		if (remove_below(tree, branch->children[i], height - 1, removal)) {
			give_node(tree, branch->children[i]);
			move_children(branch, i, branch, i + 1);
			branch->count--;
		} else {
			i++;
		}
	}
	return branch->count == 0;
}

static size_t remove_tasks(struct tpe_tree *tree, struct removal removal)
{
	const size_t wanted = removal.wanted;

	if (tree->root && remove_below(tree, tree->root, tree->height, &removal)) {
		give_node(tree, tree->root);
		tree->root = NULL;
		tree->height = 0;
	}
	for (; tree->height > 0 && tree->root->branch.count == 1; tree->height--) {
		union tpe_node *const only_child = tree->root->branch.children[0];

		give_node(tree, tree->root);
		tree->root = only_child;
	}
	tree->size -= wanted - removal.wanted;
	return wanted - removal.wanted;
}

size_t tpe_tree_remove(struct tpe_tree *tree, tpe_match_fn *match, void *context, size_t limit)
{
	return remove_tasks(tree, (struct removal){match, context, INT_MAX, limit});
}

static bool copy_out(const tpe_task *task, void *out)
{
	*(tpe_task *)out = *task;
	return true;
}

bool tpe_tree_pop(struct tpe_tree *tree, tpe_task *out)
{
	union tpe_node *node = tree->root;

	if (!node)
		return false;
	for (unsigned height = tree->height; height > 0; height--)
		node = node->branch.children[0];
	if (node->leaf.end - node->leaf.first == 1)
		return tpe_tree_remove(tree, copy_out, out, 1) == 1;
	*out = node->leaf.tasks[node->leaf.first++];
	tree->size--;
	return true;
}

bool tpe_tree_pop_lowest(struct tpe_tree *tree, int ceiling, tpe_task *out)
{
	const union tpe_node *node = tree->root;

	if (!node)
		return false;
	for (unsigned height = tree->height; height > 0; height--)
		node = node->branch.children[node->branch.count - 1];

	const int lowest = node->leaf.tasks[node->leaf.end - 1].priority;

	return lowest <= ceiling && remove_tasks(tree, (struct removal){copy_out, out, lowest, 1});
}

void tpe_tree_clear(struct tpe_tree *tree)
{
	while (tree->slabs) {
		struct tpe_slab *const slab = tree->slabs;

		tree->slabs = slab->next;
		tpe_pages_unmap(slab, SLAB_BYTES);
	}
	*tree = (struct tpe_tree){0};
}
