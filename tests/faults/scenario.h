/* A scenario uses a pool while acquisitions fail. The runner then checks what became of it. */
#ifndef TESTS_SCENARIO_H
#define TESTS_SCENARIO_H

#include "../../tools/conformance/conformance.h"
#include "inject.h"

struct scenario {
	const char *name;
	const char *settings;
	void (*play)(tpe_pool *pool);
};

/* Ends with an entry that has no name. */
extern const struct scenario scenarios[];

/* The runner opens it after the scenario. */
extern struct latch latch;

/* A task whose outcome the runner checks against what record() was told. */
tpe_task new_task(void);
tpe_call new_call(void);
bool record(void *arg, int result);

/* Whether a call succeeded. It may fail only for want of what was denied. */
#define SUCCEEDS(call) succeeded(#call, call)
bool succeeded(const char *call, int result);

#endif
