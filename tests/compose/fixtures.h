/* Calls and checks that the suites in this folder share. */
#ifndef TESTS_COMPOSE_FIXTURES_H
#define TESTS_COMPOSE_FIXTURES_H

#include "census.h"
#include "support.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OK(call) ck_assert_int_eq((call), 0)
#define ASSERT_CONTAINS(text, part)                                                                \
	ck_assert_msg(strstr(text, part), "no \"%s\" in:\n%.3000s", part, text)

/* For waits that should time out, and deadlines that should pass. */
#define BRIEFLY (2 * TPE_MILLISECONDS)
#define MEBIBYTE (1024L * 1024)

/* The errors of fail_call() and fail_run(). */
enum { CALL_ERROR = 77, RUN_ERROR = -EIO };

/* The first ROOMY_QUEUES never fill, and all but the last hold at least four tasks. */
enum { ROOMY_QUEUES = 3, HOLDING_QUEUES = 5, ALL_QUEUES = 6, ALL_POLICIES = 5 };
extern const char *const queue_specs[ALL_QUEUES];
extern const char *const policy_specs[ALL_POLICIES];

void idle_run(void *unused);
void fail_run(void *unused);
void exit_run(void *unused);
int idle_call(void *unused, void **result);
int fail_call(void *unused, void **result);
int exit_call(void *unused, void **result);
/* Arrives at the gate without waiting there, and returns -EINTR once interrupted. */
int interruptible_call(void *gate, void **result);

/* Tickets are numbered from 1 in the order that their tasks run. */
struct ticket {
	atomic_int *dispenser;
	int number;
};
/* The caller frees them with free(). */
struct ticket *tickets_new(int count);
void ticket_run(void *ticket);
int ticket_call(void *ticket, void **result);
void assert_in_order(const struct ticket *tickets, int count);

struct probe *probes_new(int count);
void assert_each_ran_once(const struct probe *probes, int count);
/* Counts as a drop, for the reason 0 if it gets the result of probe_call(), else -ECANCELED. */
void probe_dispose(void *probe, void *result);
void assert_dropped(const struct probe *probe, int why);

/* A pool whose only worker is held at the gate, with further settings. */
tpe_pool *held_pool(struct gate *gate, const char *format, ...)
        __attribute__((format(printf, 2, 3)));
/* Opens the gate and destroys the pool. */
void finish(tpe_pool *pool, struct gate *gate);
tpe_stats stats_at_rest(tpe_pool *pool);

tpe_future *submitted(tpe_pool *pool, tpe_call_fn *call, void *arg);
/* Waits for the future, checks how it ended, and releases it. */
#define ASSERT_ENDS(future, status, error) assert_ends(future, status, error, __LINE__)
void assert_ends(tpe_future *future, int status, int error, int line);
void release_all(tpe_future **futures, int count);

pthread_t thread_start(void *(*entry)(void *), void *arg);
void run_on_small_stack(void *(*entry)(void *), void *arg);
void let_pass(tpe_duration duration);

/* A factory of plain threads that counts them, and fails while it is told to. */
struct nursery {
	atomic_int spawned;
	atomic_bool failing;
};
tpe_pool *nursery_pool(struct nursery *nursery, const char *settings);

#endif
