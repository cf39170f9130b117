/* The posix factory's values that name signals and processors. Each is false for bad text. */
#ifndef TPE_FACTORIES_LISTS_H
#define TPE_FACTORIES_LISTS_H

#include <internal/system.h>
#include <signal.h>
#include <stdbool.h>

/* 10, USR1, SIGUSR1 or RTMIN+2. */
bool tpe_parse_signal(const char *text, int *number);
/* INT,TERM */
bool tpe_parse_signals(const char *text, sigset_t *set);
/* 0,2,4-7 */
bool tpe_parse_cpus(const char *text, struct tpe_cpu_set *cpus);

#endif
