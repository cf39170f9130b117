/*
 * A signal that keeps coming at one thread, since a single one could arrive just before the system
 * call that it was meant to end. Not thread-safe.
 */
#ifndef TPE_OS_ALARM_H
#define TPE_OS_ALARM_H

#include <stdbool.h>
#include <sys/types.h>

struct tpe_alarm {
	int signal;
	pid_t thread_id;
	bool ringing;
	bool repeats;
	timer_t timer;
};

pid_t tpe_thread_id(void);
/* Ends the calling thread without running any of its cleanup. */
__attribute__((noreturn)) void tpe_thread_vanish(void);

void tpe_alarm_start(struct tpe_alarm *alarm);
/* For the alarm's own thread. No signal is pending afterwards. */
void tpe_alarm_stop(struct tpe_alarm *alarm);

#endif
