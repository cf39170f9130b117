/*
 * The torture engine, on the public interface alone. A round is one pool's life, with a random
 * choice of settings, kinds of work and ending. Call it under supervise().
 */
#ifndef TOOLS_TORTURE_H
#define TOOLS_TORTURE_H

#include <tpe/plugin.h>

struct subject {
	const char *queue, *policy, *factory;
	/* The queue's spec up to the number that is its capacity, if that is to be tuned. */
	const char *capacity_prefix;
	/* Each producer's tasks of one priority must leave the queue in order. */
	bool fifo;
	/*
	 * The policy may keep tasks until it is destroyed, and the factory may refuse. Nothing then
	 * waits for a task, and the outcomes are checked at the end.
	 */
	bool lenient;
	bool one_core;
};

struct totals {
	uint64_t rounds, rests, capacity_races;
	uint64_t ran, dropped, returned, refused;
	uint64_t threads;
};

void torture_round(const struct subject *subject, uint64_t seed, struct totals *totals);
void print_totals(const struct totals *totals);

#endif
