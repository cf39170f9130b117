/* Running one piece of user code as a task: its frame, hooks, failure and count. */
#ifndef TPE_RUN_H
#define TPE_RUN_H

#include "job.h"
#include "os/probes.h"
#include "worker.h"

/* What to run, and what to call it. */
struct tpe_work {
	const tpe_task *task; /* for the hooks */
	tpe_run_fn *run;
	void *arg;
	const void *user_function; /* for dumps and probes */
	const void *user_arg;
};

enum tpe_stage { TPE_BEFORE_BODY, TPE_IN_BODY, TPE_AFTER_BODY };

struct tpe_performance {
	struct tpe_frame *frame;
	const tpe_task *task;
	enum tpe_stage stage;
};

void tpe_report_outcome(struct tpe_frame *frame, const tpe_task *task, enum tpe_stage stage);
void tpe_blocking_abandon(struct tpe_frame *frame);

TPE_INLINE struct tpe_frame tpe_frame_for(tpe_pool *pool, struct tpe_worker *worker,
                                          struct tpe_job *job)
{
	struct tpe_thread *const thread = &tpe_this_thread;

	return (struct tpe_frame){thread->frame, thread, pool, worker, job, 0, 0, 0, 0};
}

TPE_INLINE void tpe_frame_enter(struct tpe_frame *frame)
{
	frame->thread->frame = frame;
	if (unlikely(frame->thread->alarm.signal))
		tpe_frame_watch(frame);
}

TPE_INLINE void tpe_frame_leave(struct tpe_frame *const *entered)
{
	struct tpe_frame *const frame = *entered;
	struct tpe_worker *const worker = frame->worker;

	if (unlikely(frame->thread->watched == frame))
		tpe_frame_unwatch(frame);
	if (unlikely(frame->blocking))
		tpe_blocking_abandon(frame);
	frame->thread->frame = frame->outer;
	if (likely(worker))
		tpe_store(&worker->completed, worker->completed + 1);
}

TPE_INLINE void tpe_conclude(const struct tpe_performance *performance)
{
	struct tpe_frame *const frame = performance->frame;

	if (unlikely(performance->stage != TPE_AFTER_BODY || frame->error || !frame->worker ||
	             frame->pool->hooked))
		tpe_report_outcome(frame, performance->task, performance->stage);
}

/* Leaves the failure, if any, in frame->error; that holds also if the thread exits. */
TPE_INLINE void tpe_perform(struct tpe_frame *frame, const struct tpe_work work)
{
	struct tpe_frame *const entered TPE_ON_EXIT(tpe_frame_leave) = frame;
	struct tpe_performance performance TPE_ON_EXIT(tpe_conclude) = {frame, work.task,
	                                                                TPE_BEFORE_BODY};
	tpe_pool *const pool = frame->pool;
	struct tpe_worker *const worker = frame->worker;

	tpe_frame_enter(frame);
	if (likely(worker)) {
		tpe_store_ptr(&worker->function, work.user_function);
		if (unlikely(pool->hooked) && pool->config.before_execute)
			pool->config.before_execute(work.task, pool->config.user_data);
	}
	TPE_PROBE(start, pool, work.user_function, work.user_arg);
	performance.stage = TPE_IN_BODY;
	work.run(work.arg);
	if (likely(worker)) {
		/* In the child of the task's fork(), going on would repeat the parent's tasks. */
		if (tpe_inherited(pool->generation))
			tpe_thread_vanish();
		/* A cancellation that was meant for this task must not hit the next. */
		pthread_testcancel();
	}
	performance.stage = TPE_AFTER_BODY;
	TPE_PROBE(finish, pool, work.user_function, work.user_arg, frame->error);
}

TPE_INLINE void tpe_perform_plain(struct tpe_frame *frame, const tpe_task *task)
{
	tpe_perform(frame, (struct tpe_work){task, task->run, task->arg, task->run, task->arg});
}

/* Runs a task that is in no queue, and returns its failure. `pool` and `worker` may be NULL. */
TPE_INLINE int tpe_run_loose(tpe_pool *pool, struct tpe_worker *worker, const tpe_task *task,
                             enum tpe_footing footing)
{
	struct tpe_job *const job = tpe_job_of(task);
	struct tpe_frame frame = tpe_frame_for(pool, worker, job);

	if (!job)
		tpe_perform_plain(&frame, task);
	else if (tpe_job_take_loose(job, pool, &frame))
		job->ops->run(job, &frame, footing);
	return frame.error;
}

/* The same for a thread that is no worker of the pool, which its stop should still interrupt. */
int tpe_run_as_guest(tpe_pool *pool, const tpe_task *task);
void tpe_drop_loose(tpe_pool *pool, const tpe_task *task, int why);

#endif
