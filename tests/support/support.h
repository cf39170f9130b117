/* What every Check suite shares. Record in workers and assert on the main thread. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <check.h>
#include <stdatomic.h>
#include <tpe/plugin.h>

/* The limit on a wait that should succeed. Only a failing test takes this long. */
#define PATIENCE (30 * TPE_SECONDS)

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Polls until a condition that has no gate holds, such as a figure in the statistics. */
#define EVENTUALLY(condition)                                                                      \
	for (int64_t give_up = now() + PATIENCE; !(condition);)                                    \
	poll_again(give_up, #condition, __FILE__, __LINE__)

/* Holds any number of threads until the test opens it. Zero is a shut gate. */
struct gate {
	atomic_int arrived;
	atomic_int open;
};

/* A task that records its outcomes, and first passes the gate if it has one. */
struct probe {
	struct gate *gate;
	atomic_int runs;
	atomic_int drops;
	atomic_int why;
};

/* Each test program defines this. */
Suite *make_suite(void);
/* Adds a case with the standard time limit. */
TCase *add_case(Suite *suite, const char *name);

int64_t now(void);
void poll_again(int64_t give_up, const char *condition, const char *file, int line);

/* A task: arrives at the gate and waits until it is open. */
void gate_pass(void *gate);
void gate_await_arrivals(struct gate *gate, int count);
void gate_open(struct gate *gate);

void probe_run(void *probe);
void probe_drop(void *probe, int why);
/* A call that runs the probe and gives it as the result. */
int probe_call(void *probe, void **result);
tpe_task probe_task(struct probe *probe);

/* Creates a pool from settings text, or fails the test. */
tpe_pool *pool_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
tpe_pool *pool_from(const tpe_config *config);
tpe_stats stats_of(tpe_pool *pool);
/* Holds `count` more workers at the gate. */
void occupy(tpe_pool *pool, struct gate *gate, int count);

#endif
