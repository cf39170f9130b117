/* Small tasks, and assertions about what became of them. */
#ifndef TESTS_TASKS_H
#define TESTS_TASKS_H

#include "support.h"

#define UNUSED __attribute__((unused))

#define ASSERT_OUTCOMES(probe, run_count, drop_count)                                              \
	ck_assert_msg((probe)->runs == (run_count) && (probe)->drops == (drop_count),              \
	              "%s ran %d times and was dropped %d times", #probe, (probe)->runs,           \
	              (probe)->drops)
#define ASSERT_UNTOUCHED(probe) ASSERT_OUTCOMES(probe, 0, 0)
#define ASSERT_RAN(probe) ASSERT_OUTCOMES(probe, 1, 0)
#define ASSERT_DROPPED(probe)                                                                      \
	do {                                                                                       \
		ASSERT_OUTCOMES(probe, 0, 1);                                                      \
		ck_assert_int_eq((probe)->why, -ECANCELED);                                        \
	} while (0)

#define ASSERT_CONTAINS(text, part)                                                                \
	ck_assert_msg(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)

/* Long enough to be a real wait, for timeouts that are meant to expire. */
#define MOMENT (5 * TPE_MILLISECONDS)

/* Asserts that a call which waits for MOMENT times out, and not early. */
#define ASSERT_TIMES_OUT(call)                                                                     \
	do {                                                                                       \
		const int64_t began = now();                                                       \
		ck_assert_int_eq(call, -ETIMEDOUT);                                                \
		ck_assert_int_ge(now() - began, MOMENT);                                           \
	} while (0)

void do_nothing(void *unused);
/* Adds one to an atomic_int. */
void increment(void *counter);
/* Calls tpe_fail(-EIO). */
void fail_with_eio(void *unused);
/* Calls pthread_exit(). */
void exit_thread(void *unused);

int execute_probe(tpe_pool *pool, struct probe *probe);
/* These fail the test if the call is refused. */
tpe_future *submit_probe(tpe_pool *pool, struct probe *probe);
tpe_future *submit_call(tpe_pool *pool, tpe_call_fn *call, void *arg);
/* The future of a continuation that runs the probe in the pool, or inline if that is NULL. */
tpe_future *then_probe(tpe_future *source, tpe_pool *pool, struct probe *probe);

/* A task that notes its turn, from 1, among those that share a counter. */
struct ticket {
	atomic_int *turns;
	atomic_int turn;
};
tpe_task ticket_task(struct ticket *ticket, atomic_int *turns, int priority);
int execute_ticket(tpe_pool *pool, struct ticket *ticket, atomic_int *turns, int priority);

/* A reclaim function that runs each task at once. */
void reclaim_by_running(const tpe_task *task, void *unused);

/* Waits until nothing is queued or running, and returns the counters. */
tpe_stats settled_stats(tpe_pool *pool);

/* Asserts that creation fails with this code, and returns the error. */
tpe_error refusal_of(const tpe_config *config, int code);
/* A default configuration, but for the spec of one module. */
tpe_config config_with_spec(tpe_module_kind kind, const char *spec);

#endif
