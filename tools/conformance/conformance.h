/* One deterministic check for each rule of tpe-plugin(7), made through a pool. */
#ifndef TOOLS_CONFORMANCE_H
#define TOOLS_CONFORMANCE_H

#include "../harness/random.h"
#include "../harness/verdict.h"
#include "../torture/torture.h"

#include <stdatomic.h>

struct rule {
	const char *text;
	void (*check)(const struct subject *subject);
};

/* Each table ends with an entry that has no text. */
extern const struct rule queue_rules[], policy_rules[], factory_rules[];

/* Holds workers until it is opened. */
struct latch {
	atomic_int arrived;
	atomic_bool open;
};

/* A task that counts its outcomes. */
struct witness {
	atomic_int runs, drops, returns;
};

tpe_config config_for(const struct subject *subject, int workers);
tpe_pool *open_pool(const tpe_config *config);
void stay_at_latch(void *latch);
/* Opens a pool with one worker, which waits at the latch. */
tpe_pool *open_held_pool(const struct subject *subject, struct latch *latch);

tpe_task witness_task(struct witness *witness);
int witness_call(void *witness, void **result);
/* The rule for every submission: one outcome if it returned 0, and otherwise none. */
void require_outcome(const struct witness *witness, int result);

#endif
