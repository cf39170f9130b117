/*
 * A job is a task that the library manages: a future, a keyed turn, a task with a deadline. It
 * travels as a tpe_task that points to it, and each such task that still needs its outcome owns one
 * reference.
 *
 * A queued job can be withdrawn without touching the queue. Its place is freed at once, and its
 * entry stays behind, dead, until a worker or a sweep comes across it.
 */
#ifndef TPE_JOB_H
#define TPE_JOB_H

#include "visit.h"

enum tpe_phase {
	TPE_LOOSE,  /* in no queue: with its submitter, a handler or a timer */
	TPE_QUEUED, /* holds a place in job->pool */
	TPE_TAKEN,  /* somebody is giving it its outcome */
	TPE_ENDED,
};

/* What became of an attempt to submit. The refusals have the values of their reasons. */
enum tpe_admission {
	TPE_SATURATED = TPE_REJECT_SATURATED,
	TPE_SHUT_DOWN = TPE_REJECT_SHUTDOWN,
	TPE_NO_THREAD = TPE_REJECT_NO_THREAD,
	TPE_NO_MEMORY,
	TPE_ADMITTED,
};

/* On what terms a job runs. */
enum tpe_footing {
	TPE_AS_TURN,   /* a worker got it as its next task */
	TPE_AS_NESTED, /* inside something else: a wait, a handler, a callback */
};

struct tpe_job {
	const struct tpe_job_ops *ops; /* constant */
	struct tpe_waitlist waiters;   /* its lock guards the rest */
	uint32_t phase;                /* also atomic */
	uint32_t references;           /* also atomic */
	tpe_pool *pool;           /* one that cannot terminate before it locks this job, or NULL */
	struct tpe_frame *runner; /* while it runs */
	const struct tpe_thread *offered_by; /* also atomic: who queued it last */
};

struct tpe_job_ops {
	/* Both get a taken job, and consume a reference. */
	void (*run)(struct tpe_job *job, struct tpe_frame *frame, enum tpe_footing footing);
	void (*drop)(struct tpe_job *job, int why);
	void (*free)(struct tpe_job *job);

	/* Optional. The plain task inside, which a drain hands back with `why` 0 to `drop`. */
	const tpe_task *(*cargo)(const struct tpe_job *job);
	/* Optional. Submits in its own way, in place of the cascade. */
	enum tpe_admission (*admit)(struct tpe_job *job, tpe_pool *pool, struct tpe_visit *visit);
	/* Optional. It has left the queue for a handler's hands. */
	void (*evicted)(struct tpe_job *job);
	/* Optional. The tasks that wait behind it, with a place in that pool. */
	size_t (*count_followers)(const struct tpe_job *job, const tpe_pool *pool);
	bool exclusive;   /* only its task refers to it, so it needs no lock */
	bool removable;   /* tpe_pool_remove() looks at its cargo */
	bool unevictable; /* it was queued with no way to refuse it */
	bool uncounted;   /* it is no task of the user's, so its cancellation does not count */
};

/* The `run` and `drop` of a task that points to a job. */
void tpe_job_run_fn(void *job);
void tpe_job_drop_fn(void *job, int why);

TPE_INLINE tpe_task tpe_job_task(struct tpe_job *job, int priority)
{
	return (tpe_task){tpe_job_run_fn, job, tpe_job_drop_fn, priority, 0};
}

TPE_INLINE struct tpe_job *tpe_job_of(const tpe_task *task)
{
	return unlikely(task->run == tpe_job_run_fn) ? task->arg : NULL;
}

TPE_INLINE void tpe_job_lock(struct tpe_job *job)
{
	tpe_lock(&job->waiters.lock);
}

TPE_INLINE void tpe_job_unlock(struct tpe_job *job)
{
	tpe_unlock(&job->waiters.lock);
}

/* Needs the lock. */
TPE_INLINE void tpe_job_move(struct tpe_job *job, enum tpe_phase phase, tpe_pool *pool)
{
	job->pool = pool;
	tpe_store(&job->phase, phase);
}

/* Needs the lock. Returns the new count. */
TPE_INLINE uint32_t tpe_job_count_references(struct tpe_job *job, int change)
{
	const uint32_t references = job->references + (uint32_t)change;

	tpe_store(&job->references, references);
	return references;
}

TPE_INLINE void tpe_job_retain(struct tpe_job *job)
{
	tpe_job_lock(job);
	tpe_job_count_references(job, 1);
	tpe_job_unlock(job);
}

TPE_INLINE void tpe_job_release_and_unlock(struct tpe_job *job)
{
	const bool last = tpe_job_count_references(job, -1) == 0;

	tpe_job_unlock(job);
	if (last)
		job->ops->free(job);
}

TPE_INLINE void tpe_job_release(struct tpe_job *job)
{
	tpe_job_lock(job);
	tpe_job_release_and_unlock(job);
}

/*
 * These three are for the holder of a task that points to the job. They return false, having
 * disposed of that task, if the job was withdrawn. `pool` counts that, and may be NULL in the
 * first.
 */
bool tpe_job_take_loose(struct tpe_job *job, tpe_pool *pool, struct tpe_frame *runner);
bool tpe_job_enter_queue(struct tpe_job *job, tpe_pool *pool);
bool tpe_job_leave_queue(struct tpe_job *job, tpe_pool *pool, enum tpe_phase next,
                         struct tpe_frame *runner);

/*
 * Needs the lock, and a loose or queued job, which it takes with a new reference. For a queued one
 * the caller must be a worker of its pool or hold it, and call tpe_backlog_sweep() after unlocking.
 */
void tpe_job_withdraw(struct tpe_job *job);

#endif
