#include "job.h"

void tpe_job_run_fn(void *job)
{
	const tpe_task task = tpe_job_task(job, 0);

	tpe_task_run(&task);
}

void tpe_job_drop_fn(void *job, int why)
{
	const tpe_task task = tpe_job_task(job, 0);

	tpe_task_drop(&task, why);
}

bool tpe_task_is_plain(const tpe_task *task)
{
	return task && !tpe_job_of(task);
}

/* Locks a job that should be loose. If it was cancelled instead, nobody has counted that yet. */
static bool lock_if_loose(struct tpe_job *job, tpe_pool *pool)
{
	tpe_job_lock(job);
	if (likely(job->phase == TPE_LOOSE))
		return true;
	if (!job->ops->uncounted)
		tpe_count(pool, TPE_COUNT_CANCELLED);
	tpe_job_release_and_unlock(job);
	return false;
}

bool tpe_job_take_loose(struct tpe_job *job, tpe_pool *pool, struct tpe_frame *runner)
{
	if (!lock_if_loose(job, pool))
		return false;
	job->runner = runner;
	tpe_job_move(job, TPE_TAKEN, NULL);
	tpe_job_unlock(job);
	return true;
}

static void mark_queued(struct tpe_job *job, tpe_pool *pool)
{
	tpe_store_ptr(&job->offered_by, &tpe_this_thread);
	tpe_job_move(job, TPE_QUEUED, pool);
}

bool tpe_job_enter_queue(struct tpe_job *job, tpe_pool *pool)
{
	/* Nobody else can know of a job whose submitting call has yet to deliver it. */
	if (job->ops->exclusive || job == tpe_this_thread.newborn) {
		tpe_this_thread.newborn = NULL;
		mark_queued(job, pool);
		return true;
	}
	if (!lock_if_loose(job, pool))
		return false;
	mark_queued(job, pool);
	/* A worker that waits for it can now run it. */
	tpe_waitlist_wake_and_unlock(&job->waiters);
	return true;
}

bool tpe_job_leave_queue(struct tpe_job *job, tpe_pool *pool, enum tpe_phase next,
                         struct tpe_frame *runner)
{
	if (job->ops->exclusive) {
		tpe_job_move(job, next, NULL);
		return true;
	}
	tpe_job_lock(job);
	if (unlikely(job->phase != TPE_QUEUED)) {
		tpe_sub(&pool->dead_entries, 1);
		tpe_job_release_and_unlock(job);
		return false;
	}
	job->runner = runner;
	tpe_job_move(job, next, NULL);
	tpe_job_unlock(job);
	return true;
}

void tpe_job_withdraw(struct tpe_job *job)
{
	if (job->phase == TPE_QUEUED)
		tpe_add(&job->pool->dead_entries, 1);
	tpe_job_count_references(job, 1);
	tpe_job_move(job, TPE_TAKEN, NULL);
}
