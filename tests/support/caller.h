/* Makes a call on another thread, or in a task, and brings its result to the main thread. */
#ifndef TESTS_CALLER_H
#define TESTS_CALLER_H

#include <pthread.h>

#include "support.h"

typedef int caller_fn(void *arg);

struct caller {
	caller_fn *call;
	void *arg;
	int result;
	atomic_int tid; /* 0 until the call begins */
	atomic_bool done;
	bool has_thread;
	pthread_t thread;
};

/* A task that makes the call. */
void caller_run(void *caller);
/* Makes the call on a new thread. */
void caller_start(struct caller *caller, caller_fn *call, void *arg);
/* The same, and waits until the call has gone to sleep. */
void caller_block(struct caller *caller, caller_fn *call, void *arg);
/* Makes the call in a task of the pool. */
void caller_execute(struct caller *caller, tpe_pool *pool, caller_fn *call, void *arg);
/* Fails the test if the call returns instead. */
void caller_await_asleep(struct caller *caller);
/* Waits for the call to return. */
int caller_result(struct caller *caller);

/* Makes the call in a task of the pool, and waits for it. */
int result_in_task(tpe_pool *pool, caller_fn *call, void *arg);

/* Calls that wait without a limit. */
int get_future(void *future);
int await_termination(void *pool);
int await_idle(void *pool);
int destroy_pool(void *pool);

/* A probe on its way to a pool. */
struct offer {
	tpe_pool *pool;
	struct probe probe;
};
/* By tpe_execute_task(), and by tpe_execute_timed() without a limit. */
int execute_offer(void *offer);
int execute_offer_patiently(void *offer);

#endif
