/* What the library knows of each thread: the tasks it is inside, and how to interrupt them. */
#ifndef TPE_THREAD_H
#define TPE_THREAD_H

#include "lock.h"
#include "os/alarm.h"
#include "os/parker.h"
#include "spin.h"

#include <tpe/task.h>

/* A running task. Frames nest when a task runs another. Only its thread writes a frame. */
struct tpe_frame {
	struct tpe_frame *outer;
	struct tpe_thread *thread;
	tpe_pool *pool;            /* whose stop interrupts it; may be NULL */
	struct tpe_worker *worker; /* NULL unless a worker of that pool runs it as such */
	struct tpe_job *job;       /* NULL for a plain task */
	uint32_t interrupted;      /* atomic; set by others, under the job's lock */
	int error;
	int event_plus_one; /* guarded by thread->lock: from tpe_interrupt_fd(), or 0 */
	unsigned blocking;  /* depth of tpe_blocking_begin() */
};

/* A job in a thread's hands that other tasks may wait behind. These nest too. */
struct tpe_holdup {
	const struct tpe_holdup *outer;
	const struct tpe_job *job; /* NULL once it has gone or is somebody else's */
};

struct tpe_thread {
	struct tpe_frame *frame;         /* own thread only, like the next five: the innermost */
	struct tpe_worker *worker;       /* if it is one */
	struct tpe_visit *visit;         /* the innermost */
	const struct tpe_holdup *holdup; /* the innermost */
	struct tpe_spin_record spins;
	const struct tpe_job *newborn; /* a job that it is submitting and has not yet shared */
	struct tpe_parker parker;
	uint32_t waits_forever; /* atomic; a hint for exit() */

	struct tpe_spinlock lock;
	/* Guarded by lock, and written by the thread alone. Frames from here out may have events.
	 */
	struct tpe_frame *watched;
	struct tpe_alarm alarm; /* guarded by lock; with a signal, every frame is watched */
};

extern __thread struct tpe_thread tpe_this_thread __attribute__((visibility("hidden")));

void tpe_frame_watch(struct tpe_frame *frame);
void tpe_frame_unwatch(struct tpe_frame *frame);

/*
 * Makes a thread notice that one of its frames has become interrupted. The caller holds a lock that
 * keeps the thread alive, and may unlock before passing the result to tpe_parker_wake().
 */
struct tpe_parker *tpe_thread_alert(struct tpe_thread *thread);

enum tpe_patience { TPE_INTERRUPTIBLE, TPE_UNINTERRUPTIBLE };

/* One step of a wait: -ETIMEDOUT, -EINTR, or 0 if the caller should go on. */
int tpe_wait_status(tpe_instant deadline, enum tpe_patience patience);
/* Sleeps until woken, or the deadline, or `recheck` from now. */
void tpe_wait_sleep(tpe_instant deadline, tpe_duration recheck);

/* Polls for a word to take a value, if that has been paying. */
bool tpe_spin_until(const uint32_t *word, uint32_t value, tpe_instant deadline);

#endif
