/* Interruption, failure, and the steps that every wait shares. */
#include "thread.h"

#include "os/event.h"
#include "pool.h"

__thread struct tpe_thread tpe_this_thread;

static bool is_interrupted(const struct tpe_frame *frame)
{
	return frame && (tpe_load(&frame->interrupted) ||
	                 (frame->pool && tpe_state_of(tpe_control(frame->pool)) >= TPE_STOP));
}

/* Needs thread->lock. */
static void raise_alerts(struct tpe_thread *thread)
{
	for (const struct tpe_frame *frame = thread->watched; frame; frame = frame->outer) {
		if (frame->event_plus_one && is_interrupted(frame))
			tpe_event_set(frame->event_plus_one - 1);
	}
	if (thread->alarm.signal && is_interrupted(thread->watched))
		tpe_alarm_start(&thread->alarm);
}

/* The lock orders this with tpe_thread_alert(): one of the two sees both the frame and the flag. */
static void watch_from(struct tpe_thread *thread, struct tpe_frame *frame)
{
	tpe_lock(&thread->lock);
	thread->watched = frame;
	tpe_alarm_stop(&thread->alarm);
	raise_alerts(thread);
	tpe_unlock(&thread->lock);
}

void tpe_frame_watch(struct tpe_frame *frame)
{
	watch_from(frame->thread, frame);
}

void tpe_frame_unwatch(struct tpe_frame *frame)
{
	watch_from(frame->thread, frame->outer);
	if (frame->event_plus_one)
		tpe_event_close(frame->event_plus_one - 1);
	frame->event_plus_one = 0;
}

struct tpe_parker *tpe_thread_alert(struct tpe_thread *thread)
{
	tpe_lock(&thread->lock);
	raise_alerts(thread);
	tpe_unlock(&thread->lock);
	return tpe_parker_post(&thread->parker);
}

bool tpe_interrupted(void)
{
	return is_interrupted(tpe_this_thread.frame);
}

int tpe_interrupt_fd(void)
{
	struct tpe_frame *const frame = tpe_this_thread.frame;

	if (!frame)
		return -EINVAL;
	if (!frame->event_plus_one) {
		const int event = tpe_event_open();

		if (event < 0)
			return event;
		tpe_lock(&frame->thread->lock);
		frame->event_plus_one = event + 1;
		tpe_unlock(&frame->thread->lock);
		tpe_frame_watch(frame);
	}
	return frame->event_plus_one - 1;
}

void tpe_fail(int error)
{
	struct tpe_frame *const frame = tpe_this_thread.frame;

	if (frame && frame->error == 0)
		frame->error = error;
}

int tpe_wait_status(tpe_instant deadline, enum tpe_patience patience)
{
	if (tpe_passed(deadline))
		return -ETIMEDOUT;
	return patience == TPE_INTERRUPTIBLE && tpe_interrupted() ? -EINTR : 0;
}

void tpe_wait_sleep(tpe_instant deadline, tpe_duration recheck)
{
	struct tpe_thread *const thread = &tpe_this_thread;

	tpe_store(&thread->waits_forever, deadline == TPE_FOREVER);
	tpe_parker_sleep(&thread->parker, tpe_sooner(deadline, tpe_deadline(recheck)));
	tpe_store(&thread->waits_forever, false);
}

int tpe_sleep(tpe_duration duration)
{
	if (duration < 0)
		return -EINVAL;
	for (const tpe_instant deadline = tpe_deadline(duration); !tpe_interrupted();) {
		if (tpe_passed(deadline))
			return 0;
		tpe_wait_sleep(deadline, TPE_FOREVER);
	}
	return -EINTR;
}

bool tpe_spin_until(const uint32_t *word, uint32_t value, tpe_instant deadline)
{
	struct tpe_spin_record *const record = &tpe_this_thread.spins;
	tpe_instant since = 0;

	if (!tpe_spin_is_worth_trying(record))
		return false;
	do {
		for (int i = 0; i < TPE_LOOKS_PER_CLOCK_READ; i++) {
			tpe_pause(1);
			if (tpe_load(word) == value)
				return tpe_spin_note(record, true);
		}
	} while (tpe_spin_has_time(&since, TPE_WAITER_SPIN) && !tpe_passed(deadline));
	return tpe_spin_note(record, false);
}
