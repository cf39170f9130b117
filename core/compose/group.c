/* A group lists its members, which are futures, from their submission until they end. */
#include "group.h"

#include "../submit.h"

static void free_group(tpe_group *group)
{
	tpe_pool_release(group->pool);
	free(group);
}

/* A failure outranks a drop, and otherwise the first counts. */
static void note_outcome(struct tpe_verdict *round, struct tpe_verdict outcome)
{
	if (outcome.status != 0 && round->status != -TPE_EFAILED && round->status != outcome.status)
		*round = outcome;
}

/* The group may be freed as soon as this unlocks it. */
static void shrink_and_unlock(tpe_group *group)
{
	tpe_store(&group->size, group->size - 1);
	if (group->size > 0) {
		tpe_group_unlock(group);
	} else if (group->abandoned) {
		tpe_group_unlock(group);
		free_group(group);
	} else {
		tpe_waitlist_wake_and_unlock(&group->waiters);
	}
}

static void leave_group(struct tpe_member *member, struct tpe_verdict outcome)
{
	tpe_group *const group = member->group;

	tpe_group_lock(group);
	TAILQ_REMOVE(&group->members, member, link);
	note_outcome(&group->round, outcome);
	shrink_and_unlock(group);
}

static void member_ended(tpe_future *future)
{
	leave_group(TPE_CONTAINER(future, struct tpe_member, future),
	            (struct tpe_verdict){future->status, future->error});
}

static int invoke_plain(tpe_future *future)
{
	future->run(future->arg);
	return 0;
}

static const struct tpe_future_ops call_ops = {.job = {TPE_FUTURE_JOB_OPS}, .ended = member_ended};
static const struct tpe_future_ops plain_ops = {
        .job = {TPE_FUTURE_JOB_OPS}, .invoke = invoke_plain, .ended = member_ended};
static const struct tpe_future_ops helper_ops = {.job = {TPE_FUTURE_JOB_OPS, .uncounted = true},
                                                 .invoke = invoke_plain,
                                                 .ended = member_ended};

static bool join_group(struct tpe_member *member, tpe_group *group)
{
	member->group = group;
	tpe_group_lock(group);
	if (group->cancelled) {
		tpe_group_unlock(group);
		return false;
	}
	TAILQ_INSERT_TAIL(&group->members, member, link);
	tpe_store(&group->size, group->size + 1);
	tpe_store(&group->joined, group->joined + 1);
	/* A waiting worker can run it. */
	if (group->helpers > 0)
		tpe_waitlist_wake_and_unlock(&group->waiters);
	else
		tpe_group_unlock(group);
	return true;
}

/* False if the group's cancellation has ended the member already. */
static bool withdraw_refused(struct tpe_job *job)
{
	tpe_job_lock(job);
	const bool loose = job->phase == TPE_LOOSE;

	if (loose)
		tpe_job_move(job, TPE_ENDED, NULL);
	tpe_job_unlock(job);
	return loose;
}

/* The submitter holds a handle if there is anything to dispose of, in case it is refused. */
static int add_member(tpe_group *group, const struct tpe_future_ops *ops, const tpe_call *call,
                      tpe_run_fn *run, tpe_future **out)
{
	const bool has_handle = out || call->dispose;
	tpe_future *const future = tpe_future_new(ops, call, group->pool->multicore, has_handle);

	if (!future)
		return -ENOMEM;
	if (run)
		future->run = run;

	struct tpe_member *const member = TPE_CONTAINER(future, struct tpe_member, future);
	const tpe_task task = tpe_future_task(future);
	int status = -ECANCELED;

	if (join_group(member, group)) {
		if (ops->job.uncounted)
			status =
			        tpe_admit(group->pool, &task, tpe_this_thread.visit) == TPE_ADMITTED
			                ? 0
			                : -EAGAIN;
		else
			status = tpe_execute_task(group->pool, &task);
		if (status != 0 && withdraw_refused(&future->job))
			leave_group(member, (struct tpe_verdict){0});
	}
	return tpe_future_deliver(future, has_handle, status, out);
}

static int check_group(const tpe_group *group)
{
	return group ? tpe_pool_check(group->pool) : -EINVAL;
}

int tpe_group_execute(tpe_group *group, tpe_run_fn *run, void *arg)
{
	const int status = run ? check_group(group) : -EINVAL;

	return status == 0 ? add_member(group, &plain_ops, &(tpe_call){.arg = arg}, run, NULL)
	                   : status;
}

int tpe_group_submit(tpe_group *group, const tpe_call *call, tpe_future **out)
{
	tpe_call own = {0};
	int status = check_group(group);

	if (out)
		*out = NULL;
	if (status == 0)
		status = tpe_call_import(&own, call);
	return status == 0 ? add_member(group, &call_ops, &own, NULL, out) : status;
}

bool tpe_group_try_add(tpe_group *group, tpe_run_fn *run, void *arg)
{
	return check_group(group) == 0 &&
	       add_member(group, &helper_ops, &(tpe_call){.arg = arg}, run, NULL) == 0;
}

/* Needs the lock. Goes round the list once; members may leave meanwhile, but none can join. */
static void cancel_each(tpe_group *group)
{
	for (uint32_t left = group->size; left > 0 && !TAILQ_EMPTY(&group->members); left--) {
		struct tpe_member *const member = TAILQ_FIRST(&group->members);
		/* Another caller's round takes members out of ours, so it must do our part too. */
		const bool interrupting = group->interrupting;

		TAILQ_REMOVE(&group->members, member, link);
		TAILQ_INSERT_TAIL(&group->members, member, link);
		tpe_job_retain(&member->future.job);
		tpe_group_unlock(group);
		tpe_future_stop(&member->future,
		                interrupting ? TPE_INTERRUPT_IF_RUNNING : TPE_LEAVE_IF_RUNNING);
		tpe_job_release(&member->future.job);
		tpe_group_lock(group);
	}
}

void tpe_group_cancel_members(tpe_group *group, bool interrupt)
{
	tpe_group_lock(group);
	group->cancelled = true;
	note_outcome(&group->round, (struct tpe_verdict){-ECANCELED, -ECANCELED});
	/* We count as a member, so that no waiter frees the group under us. */
	tpe_store(&group->size, group->size + 1);
	cancel_each(group);
	/* Only now, or an interrupted member's worker would go on to start another. */
	if (interrupt) {
		group->interrupting = true;
		cancel_each(group);
	}
	shrink_and_unlock(group);
}

void tpe_group_cancel(tpe_group *group)
{
	if (check_group(group) == 0)
		tpe_group_cancel_members(group, true);
}

void tpe_group_init(tpe_group *group, tpe_pool *pool)
{
	*group = (tpe_group){.pool = pool};
	TAILQ_INIT(&group->members);
}

int tpe_group_create(tpe_group **out, tpe_pool *pool)
{
	if (!out)
		return -EINVAL;
	*out = NULL;

	const int status = tpe_pool_check(pool);

	if (status != 0)
		return status;
	*out = malloc(sizeof(**out));
	if (!*out)
		return -ENOMEM;
	tpe_group_init(*out, pool);
	tpe_pool_retain(pool);
	return 0;
}

static bool is_called_by_member(const tpe_group *group)
{
	for (const struct tpe_frame *frame = tpe_this_thread.frame; frame; frame = frame->outer) {
		const struct tpe_job *const job = frame->job;

		if (job && (job->ops == &call_ops.job || job->ops == &plain_ops.job) &&
		    TPE_CONTAINER(job, const struct tpe_member, future.job)->group == group)
			return true;
	}
	return false;
}

int tpe_group_wait(tpe_group *group, tpe_duration timeout)
{
	const int status = timeout < 0 ? -EINVAL : check_group(group);

	if (status != 0)
		return status;
	return is_called_by_member(group)
	               ? -EDEADLK
	               : tpe_group_await(group, tpe_deadline(timeout), TPE_INTERRUPTIBLE);
}

int tpe_group_error(const tpe_group *group)
{
	return check_group(group) != 0 ? check_group(group) : (int)tpe_load(&group->last_error);
}

void tpe_group_destroy(tpe_group *group)
{
	if (check_group(group) != 0)
		return;
	if (is_called_by_member(group)) {
		tpe_group_lock(group);
		group->abandoned = true;
		tpe_group_unlock(group);
		return;
	}
	tpe_group_await(group, TPE_FOREVER, TPE_UNINTERRUPTIBLE);
	free_group(group);
}
