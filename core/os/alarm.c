#include "alarm.h"

#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <tpe/base.h>
#include <unistd.h>

pid_t tpe_thread_id(void)
{
	return gettid();
}

void tpe_thread_vanish(void)
{
	for (;;)
		syscall(SYS_exit, 0);
}

void tpe_alarm_start(struct tpe_alarm *alarm)
{
	const struct timespec period = {.tv_nsec = TPE_MILLISECONDS};
	const struct itimerspec schedule = {.it_interval = period, .it_value = period};
	struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = alarm->signal};

	if (alarm->ringing)
		return;
	alarm->ringing = true;
	event._sigev_un._tid = alarm->thread_id;
	alarm->repeats = timer_create(CLOCK_MONOTONIC, &event, &alarm->timer) == 0;
	if (alarm->repeats)
		timer_settime(alarm->timer, 0, &schedule, NULL);
	tgkill(getpid(), alarm->thread_id, alarm->signal);
}

void tpe_alarm_stop(struct tpe_alarm *alarm)
{
	const struct timespec no_wait = {0};
	sigset_t signals;

	if (!alarm->ringing)
		return;
	alarm->ringing = false;
	if (alarm->repeats)
		timer_delete(alarm->timer);
	/* Whatever was pending has been delivered by now, unless the task blocked the signal. */
	sigemptyset(&signals);
	sigaddset(&signals, alarm->signal);
	while (syscall(SYS_rt_sigtimedwait, &signals, NULL, &no_wait, (size_t)(_NSIG / 8)) > 0)
		continue;
}
