/* Runs a check in a process of its own, so that a hang or a crash becomes a report. */
#ifndef TOOLS_VERDICT_H
#define TOOLS_VERDICT_H

#include <tpe/plugin.h>

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

/* Polls without calling the pool, since a call could rescue a stranded task. */
#define AWAIT(condition)                                                                           \
	for (int polls = 0; !(condition); polls++)                                                 \
	pause_between_polls(polls)

#define REQUIRE(condition, ...) ((condition) ? (void)0 : broken(__VA_ARGS__))

/*
 * Returns whether `check` came to its end; otherwise it has printed why not. The check counts as
 * hung once `patience` passes without a call of expect().
 */
bool supervise(void (*check)(const void *arg), const void *arg, tpe_duration patience);

/* Names the rule that a hang or a crash from now on would break. */
void expect(const char *rule);
/* Sets text that a report adds, such as the settings in use. */
void set_scene(const char *format, ...) PRINTF_LIKE(1);
/* Reports a broken rule and ends the check, from any thread. */
_Noreturn void broken(const char *format, ...) PRINTF_LIKE(1);

tpe_stats stats_now(tpe_pool *pool);
int64_t clock_now(void);
void nap(tpe_duration duration);
void pause_between_polls(int polls);

#endif
