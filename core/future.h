/* A job with a result. Members of groups, timers and continuations are kinds of future. */
#ifndef TPE_FUTURE_INTERNAL_H
#define TPE_FUTURE_INTERNAL_H

#include "cells.h"
#include "job.h"

/* Told once that a future has ended. It has a handle on that future, which it must release. */
struct tpe_listener {
	struct tpe_listener *next;
	/* May put more listeners on *pending, to be told after it returns, instead of recursing. */
	void (*notify)(struct tpe_listener *self, struct tpe_listener **pending);
	bool runs_user_code;
};

/* Guarded by the job's lock unless it says otherwise. The outcome is constant once it has ended. */
struct tpe_future {
	struct tpe_job job;
	union { /* constant; the kind of future says which */
		tpe_call_fn *call;
		tpe_run_fn *run;
		tpe_then_fn *then;
	};
	void *arg;    /* constant */
	void *result; /* its runner's */
	int status;   /* what tpe_future_get() returns */
	int error;
	uint32_t handles; /* also atomic; they share one of the job's references */
	bool cancel_requested;
	bool multicore;                 /* constant: polling for it can pay */
	uint16_t generation;            /* constant: of fork() */
	uint32_t collected;             /* atomic */
	int priority;                   /* constant */
	struct tpe_listener *listeners; /* newest first */
	tpe_dispose_fn *dispose;
	tpe_instant start_by; /* its holder's; 0 for no limit */
};

struct tpe_future_ops {
	struct tpe_job_ops job;
	/* All optional. All but the first and the last are called under the job's lock. */
	int (*invoke)(tpe_future *future);      /* in place of calling `call` */
	void (*unschedule)(tpe_future *future); /* a loose one that has a pool is being cancelled */
	int (*repeat)(tpe_future *future); /* after a run: 0 if it will run again, or why not */
	tpe_future *(*source)(tpe_future *future); /* that a loose one waits for, or NULL */
	const struct tpe_listener *(*listener)(tpe_future *future); /* that it has on its source */
	void (*ended)(tpe_future *future);
};

TPE_INLINE const struct tpe_future_ops *tpe_future_ops_of(const tpe_future *future)
{
	return TPE_CONTAINER(future->job.ops, const struct tpe_future_ops, job);
}

void tpe_future_run(struct tpe_job *job, struct tpe_frame *frame, enum tpe_footing footing);
void tpe_future_drop(struct tpe_job *job, int why);
void tpe_future_free(struct tpe_job *job);

#define TPE_FUTURE_JOB_OPS .run = tpe_future_run, .drop = tpe_future_drop, .free = tpe_future_free

TPE_INLINE int tpe_future_check(const tpe_future *future)
{
	if (unlikely(!future))
		return -EINVAL;
	return tpe_inherited(future->generation) ? -ECHILD : 0;
}

TPE_INLINE bool tpe_future_has_ended(const tpe_future *future)
{
	if (tpe_load(&future->job.phase) != TPE_ENDED)
		return false;
	tpe_sanitizer_acquire(&future->job.waiters.lock);
	return true;
}

TPE_INLINE tpe_task tpe_future_task(tpe_future *future)
{
	return tpe_job_task(&future->job, future->priority);
}

/* Checks and copies a user's descriptor. */
int tpe_call_import(tpe_call *copy, const tpe_call *given);

/*
 * A loose future in a cell, or NULL. The caller owns its task, and a handle if it asks for one.
 */
tpe_future *tpe_future_new(const struct tpe_future_ops *ops, const tpe_call *call, bool multicore,
                           bool with_handle);
/*
 * Ends a submitting call: passes the handle to *out or releases it. After an error it disposes of
 * the future without calling the user. Returns `status`.
 */
int tpe_future_deliver(tpe_future *future, bool has_handle, int status, tpe_future **out);

enum tpe_if_running { TPE_LEAVE_IF_RUNNING, TPE_MARK_IF_RUNNING, TPE_INTERRUPT_IF_RUNNING };

/* Cancels. A call that is left running ends as if nothing had happened. */
bool tpe_future_stop(tpe_future *future, enum tpe_if_running if_running);

/* Takes a handle for the listener, and tells it now if the future has ended. */
void tpe_future_listen(tpe_future *future, struct tpe_listener *listener);
/* Moves the future's listeners to the front of *pending, oldest first. Needs the lock. */
void tpe_future_take_listeners(tpe_future *future, struct tpe_listener **pending);
/* Whether the calling thread is to tell it, once the listener that it is in has returned. */
bool tpe_listener_is_pending_here(const struct tpe_listener *listener);

/* future_wait.c */

/* Needs the lock, and releases it. Runs the future if it is queued in the calling worker's pool. */
bool tpe_future_help_and_unlock(tpe_future *future);
/* Runs those that are queued in the calling worker's pool, and such calls that they follow. */
void tpe_future_help_all(tpe_future *const *futures, size_t count);
/* Waits for one of the futures, which are all valid, and stores its index. */
int tpe_future_await(tpe_future *const *futures, size_t count, tpe_instant deadline,
                     enum tpe_patience patience, size_t *index);

#endif
