/*
 * Runs one test over many queues and policies. Check passes the variant as `_i`, and prints it with
 * a failure: its tens are the policy and its units the queue.
 */
#ifndef TESTS_VARIANTS_H
#define TESTS_VARIANTS_H

#include "support.h"

#define OK(call) ck_assert_int_eq(call, 0)

/* What the bounded variants hold. No power of two, so that rounding would show. */
enum { CAPACITY = 7 };

enum queue_kind { SYNCHRONOUS, BOUNDED, BOUNDED_PRIORITY, UNBOUNDED, PRIORITY, STEALING };
enum policy_kind { ABORT, CALLER_RUNS, DISCARD, DISCARD_OLDEST, BLOCK };

#define ONLY(kind) (1U << (kind))
enum {
	ALL_QUEUES = ONLY(STEALING + 1) - 1,
	HOLDING_QUEUES = ALL_QUEUES & ~ONLY(SYNCHRONOUS),
	ORDERED_QUEUES = HOLDING_QUEUES & ~ONLY(STEALING),
	BOUNDED_QUEUES = ONLY(BOUNDED) | ONLY(BOUNDED_PRIORITY),
	FILLABLE_QUEUES = BOUNDED_QUEUES | ONLY(SYNCHRONOUS),
	ENDLESS_QUEUES = ALL_QUEUES & ~FILLABLE_QUEUES,
	ALL_POLICIES = ONLY(BLOCK + 1) - 1,
};

void add_variants(TCase *tcase, const TTest *test, unsigned queues, unsigned policies);
/* The same, with the abort policy. */
void add_queues(TCase *tcase, const TTest *test, unsigned queues);
/* Adds a case that cannot run under a sanitizer, valgrind or an emulator. */
TCase *add_native_case(Suite *suite, const char *name);

enum queue_kind queue_of(int variant);
enum policy_kind policy_of(int variant);
uint64_t capacity_of(int variant);

/* `base` may be NULL. A policy in it replaces the variant's policy. */
tpe_pool *variant_pool_from(int variant, const tpe_config *base, const char *settings);
tpe_pool *variant_pool(int variant, const char *settings);

/* A pool whose only worker is held at a gate. */
struct jam {
	tpe_pool *pool;
	struct gate gate;
	struct probe backlog[CAPACITY];
	int queued;
};

/* `base` may be NULL. */
void jam_start(struct jam *jam, int variant, const tpe_config *base);
/* Also queues CAPACITY probes, unless the queue is synchronous. */
void jam_start_full(struct jam *jam, int variant, const tpe_config *base);
/* Opens the gate and destroys the pool. */
void jam_end(struct jam *jam);

#endif
