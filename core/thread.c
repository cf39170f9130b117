/* Interruption, failure, and the steps that every wait shares. */
#include "thread.h"

#include "os/event.h"
#include "pool.h"

enum {
	LOOKS_PER_CLOCK_READ = 8,
	MAX_SPIN_HALVINGS = 6,
};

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

tpe_duration tpe_spin_budget(tpe_duration most)
{
	const unsigned halvings = tpe_this_thread.spin_halvings;

	return halvings < MAX_SPIN_HALVINGS ? most >> halvings : 0;
}

void tpe_spin_learn(tpe_duration most, tpe_duration waited)
{
	unsigned *const halvings = &tpe_this_thread.spin_halvings;

	if (waited < most)
		*halvings = 0;
	else if (*halvings < MAX_SPIN_HALVINGS)
		++*halvings;
}

tpe_instant tpe_spin_until(const uint32_t *word, uint32_t value, tpe_instant deadline)
{
	const tpe_instant start = tpe_now();
	const tpe_instant end = tpe_sooner(deadline, start + tpe_spin_budget(TPE_WAITER_SPIN));

	for (tpe_instant now = start; now < end; now = tpe_now()) {
		for (int i = 0; i < LOOKS_PER_CLOCK_READ; i++) {
			tpe_pause(1);
			if (tpe_load(word) == value)
				return 0;
		}
	}
	return start;
}
