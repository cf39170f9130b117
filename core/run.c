#include "run.h"

static void report_failure(const struct tpe_frame *frame, const tpe_task *task)
{
	const tpe_config *const config = &frame->pool->config;

	if (config->on_uncaught)
		config->on_uncaught(task, frame->error, config->user_data);
	if (frame->worker) {
		const struct tpe_module *const factory = &frame->worker->factory->module;

		if (factory->ops.factory.uncaught)
			factory->ops.factory.uncaught(factory->self, task, frame->error);
	}
}

void tpe_report_outcome(struct tpe_frame *frame, const tpe_task *task, enum tpe_stage stage)
{
	tpe_pool *const pool = frame->pool;

	if (stage != TPE_AFTER_BODY)
		frame->error = -EOWNERDEAD;
	/* before_execute ended the thread. A future learns of that from the frame. */
	if (stage == TPE_BEFORE_BODY && !tpe_job_of(task) && task->drop)
		task->drop(task->arg, -EOWNERDEAD);
	if (!pool)
		return;
	if (frame->worker && pool->config.after_execute)
		pool->config.after_execute(task, frame->error, pool->config.user_data);
	if (!frame->worker)
		tpe_count(pool, TPE_COUNT_CALLER_RAN);
	else if (frame->error)
		tpe_count(pool, TPE_COUNT_FAILED);
	if (frame->error)
		report_failure(frame, task);
}

struct guest {
	tpe_pool *pool;
	struct tpe_waiter entry;
};

static void guest_leaves(struct guest *guest)
{
	if (tpe_inherited(guest->pool->generation))
		return;
	pthread_mutex_lock(&guest->pool->lock);
	LIST_REMOVE(&guest->entry, link);
	pthread_mutex_unlock(&guest->pool->lock);
}

int tpe_run_as_guest(tpe_pool *pool, const tpe_task *task)
{
	struct guest guest TPE_ON_EXIT(guest_leaves) = {pool, {.thread = &tpe_this_thread}};

	pthread_mutex_lock(&pool->lock);
	LIST_INSERT_HEAD(&pool->guests, &guest.entry, link);
	pthread_mutex_unlock(&pool->lock);
	return tpe_run_loose(pool, NULL, task, TPE_AS_NESTED);
}

int tpe_task_run(const tpe_task *task)
{
	tpe_pool *const pool = tpe_rejecting_pool();

	if (!task || !task->run)
		return -EINVAL;
	return pool ? tpe_run_as_guest(pool, task) : tpe_run_loose(NULL, NULL, task, TPE_AS_NESTED);
}

void tpe_drop_loose(tpe_pool *pool, const tpe_task *task, int why)
{
	struct tpe_job *const job = tpe_job_of(task);

	if (job && !tpe_job_take_loose(job, pool, NULL))
		return;
	if (!job || !job->ops->uncounted)
		tpe_count(pool, TPE_COUNT_DISCARDED);
	if (job)
		job->ops->drop(job, why == 0 ? -ECANCELED : why);
	else if (task->drop)
		task->drop(task->arg, why);
}

void tpe_task_drop(const tpe_task *task, int why)
{
	if (task)
		tpe_drop_loose(tpe_rejecting_pool(), task, why);
}
