/* Submission: start a core worker, else queue, else start a further worker, else reject. */
#include "submit.h"

#include "backlog.h"
#include "observe/latency.h"
#include "run.h"

bool tpe_ensure_worker(tpe_pool *pool, uint32_t control_before)
{
	const uint32_t count = tpe_count_of(tpe_control(pool));

	/* The worker that we counted on may have retired just before the offer. */
	if (count == 0 && tpe_crew_start_first(pool) == TPE_START_FAILED)
		return tpe_count_of(tpe_control(pool)) > 0;
	if (count > 0 && count < tpe_count_of(control_before) && tpe_is_running(pool))
		tpe_crew_start(pool, NULL, &pool->core_workers);
	tpe_summon_worker(pool);
	return true;
}

/* The state word has changed since the offer began, or shows no worker. */
static TPE_COLD enum tpe_admission recheck(tpe_pool *pool, const tpe_task *task,
                                           uint32_t control_before, struct tpe_visit *visit)
{
	tpe_visit_ensure(visit, pool);
	/* A shutdown may have drained the queue, or seen it empty, before our offer. */
	if (!tpe_is_running(pool))
		return tpe_backlog_take_back(pool, task) ? TPE_SHUT_DOWN : TPE_ADMITTED;
	if (!tpe_ensure_worker(pool, control_before) && tpe_backlog_take_back(pool, task))
		return TPE_NO_THREAD;
	return TPE_ADMITTED;
}

enum offer { OFFERED, WITHDRAWN, OUT_OF_MEMORY };

static TPE_COLD enum offer undo_offer(tpe_pool *pool, tpe_task entry)
{
	return tpe_backlog_release(pool, &entry) ? OUT_OF_MEMORY : WITHDRAWN;
}

static TPE_COLD enum offer offer_sample(tpe_pool *pool, tpe_task entry)
{
	tpe_latency_stamp(pool, &entry);
	return pool->queue.ops.offer(pool->queue.self, &entry) == 0 ? OFFERED
	                                                            : undo_offer(pool, entry);
}

/* For a task that has a place, which is freed unless the task gets into the queue. */
TPE_INLINE enum offer offer(tpe_pool *pool, const tpe_task *task)
{
	if (tpe_job_of(task) && !tpe_job_enter_queue(task->arg, pool)) {
		tpe_room_free(&pool->room, 1);
		return WITHDRAWN;
	}
	if (unlikely(tpe_load(&pool->sampling)) && tpe_latency_skip(1) == 0)
		return offer_sample(pool, *task);
	return likely(pool->queue.ops.offer(pool->queue.self, task) == 0) ? OFFERED
	                                                                  : undo_offer(pool, *task);
}

static enum tpe_start start_with(tpe_pool *pool, const tpe_task *task, const uint32_t *limit,
                                 struct tpe_visit *visit)
{
	if (tpe_control(pool) >= tpe_load(limit))
		return TPE_NOT_NEEDED;
	tpe_visit_ensure(visit, pool);
	return tpe_crew_start(pool, task, limit);
}

static TPE_COLD bool start_before_queueing(tpe_pool *pool, const tpe_task *task,
                                           struct tpe_visit *visit)
{
	const bool eager = tpe_load(&pool->eager) && tpe_crew_spare(pool) <= 0;

	return start_with(pool, task, eager ? &pool->max_workers : &pool->core_workers, visit) ==
	       TPE_STARTED;
}

static enum tpe_admission start_for_overflow(tpe_pool *pool, const tpe_task *task,
                                             struct tpe_visit *visit)
{
	const enum tpe_start start = start_with(pool, task, &pool->max_workers, visit);
	const uint32_t control = tpe_control(pool);

	if (start == TPE_STARTED)
		return TPE_ADMITTED;
	if (tpe_state_of(control) != TPE_RUNNING)
		return TPE_SHUT_DOWN;
	return start == TPE_START_FAILED && tpe_count_of(control) == 0 ? TPE_NO_THREAD
	                                                               : TPE_SATURATED;
}

TPE_INLINE enum tpe_admission admit(tpe_pool *pool, const tpe_task *task, struct tpe_visit *visit)
{
	const struct tpe_job *const job = tpe_job_of(task);

	if (job && job->ops->admit)
		return job->ops->admit(task->arg, pool, visit);

	const uint32_t control = tpe_control(pool);

	if (unlikely(tpe_state_of(control) != TPE_RUNNING))
		return TPE_SHUT_DOWN;
	if (unlikely(control < tpe_load(&pool->grow_below)) &&
	    start_before_queueing(pool, task, visit))
		return TPE_ADMITTED;
	if (unlikely(tpe_room_take(&pool->room, 1) == 0))
		return start_for_overflow(pool, task, visit);

	const enum offer outcome = offer(pool, task);

	if (unlikely(outcome != OFFERED))
		return outcome == WITHDRAWN ? TPE_ADMITTED : TPE_NO_MEMORY;

	/* The queue orders the offer before these loads; see "size" in tpe/plugin.h. */
	const uint32_t control_after = tpe_control(pool);

	if (unlikely(control_after != control || control == 0))
		return recheck(pool, task, control, visit);
	tpe_summon_worker(pool);
	return TPE_ADMITTED;
}

enum tpe_admission tpe_admit(tpe_pool *pool, const tpe_task *task, struct tpe_visit *visit)
{
	return admit(pool, task, visit);
}

int tpe_enqueue_owed(tpe_pool *pool, const tpe_task *task)
{
	const uint32_t control = tpe_control(pool);

	if (!tpe_is_serving(pool, control)) {
		tpe_room_free(&pool->room, 1);
		return -ESHUTDOWN;
	}

	const enum offer outcome = offer(pool, task);

	if (outcome != OFFERED)
		return outcome == WITHDRAWN ? 0 : -ENOMEM;
	if (!tpe_is_serving(pool, tpe_control(pool)))
		return tpe_backlog_take_back(pool, task) ? -ESHUTDOWN : 0;

	const bool overflows =
	        pool->room.kind != TPE_ROOM_UNLIMITED && tpe_room_vacant(&pool->room) < 0;

	if (tpe_is_running(pool))
		tpe_crew_start(pool, NULL, overflows ? &pool->max_workers : &pool->core_workers);
	/* Observers retry for stranded tasks, once they know of them. */
	if (!tpe_ensure_worker(pool, control))
		tpe_waitlist_wake(&pool->observers);
	return 0;
}

void tpe_enqueue_or_drop(tpe_pool *pool, const tpe_task *task)
{
	const int status = tpe_enqueue_owed(pool, task);

	if (status != 0)
		tpe_drop_loose(pool, task, status);
}

int tpe_refuse(tpe_pool *pool, enum tpe_admission refusal)
{
	if (refusal == TPE_ADMITTED || refusal == TPE_NO_MEMORY)
		return refusal == TPE_ADMITTED ? 0 : -ENOMEM;
	/* A policy's retries belong to the rejection that it is handling. */
	if (tpe_rejecting_pool() != pool)
		tpe_count(pool, TPE_COUNT_REJECTED + (enum tpe_counter)refusal);
	return refusal == TPE_SHUT_DOWN ? -ESHUTDOWN : -EAGAIN;
}

int tpe_reject(tpe_pool *pool, const tpe_task *task, enum tpe_admission refusal)
{
	tpe_this_thread.newborn = NULL; /* the policy may share it */
	if (refusal == TPE_NO_MEMORY)
		return -ENOMEM;

	TPE_VISIT(visit, pool, refusal == TPE_SHUT_DOWN ? TPE_VISIT_ONLY : TPE_VISIT_HOLD);
	struct tpe_shared_module *const policy TPE_ON_EXIT(tpe_shared_module_put) =
	        tpe_shared_module_acquire(&pool->policy);
	/* With the hold, a task that the policy runs or drops comes before on_terminated. */
	const tpe_reject_reason reason =
	        tpe_is_running(pool) ? (tpe_reject_reason)refusal : TPE_REJECT_SHUTDOWN;

	TPE_PROBE(reject, pool, task->run, task->arg, (int)reason);
	tpe_count(pool, TPE_COUNT_REJECTED + (enum tpe_counter)reason);
	if (!policy)
		return -ESHUTDOWN;
	visit.rejecting = true;
	return policy->module.ops.policy.reject(policy->module.self, pool, task, reason);
}

TPE_INLINE int execute(tpe_pool *pool, const tpe_task *task)
{
	const int status = tpe_check_submission(pool, task);

	if (unlikely(status != 0))
		return status;
	TPE_PROBE(submit, pool, task->run, task->arg);

	TPE_PENDING_VISIT(visit);
	const enum tpe_admission admission = admit(pool, task, &visit);

	return likely(admission == TPE_ADMITTED) ? 0 : tpe_reject(pool, task, admission);
}

int tpe_execute(tpe_pool *pool, tpe_run_fn *run, void *arg)
{
	const tpe_task task = {.run = run, .arg = arg};

	return execute(pool, &task);
}

int tpe_execute_task(tpe_pool *pool, const tpe_task *task)
{
	return execute(pool, task);
}

int tpe_try_execute(tpe_pool *pool, const tpe_task *task)
{
	const int status = tpe_check_submission(pool, task);

	if (status != 0)
		return status;
	TPE_PROBE(submit, pool, task->run, task->arg);
	TPE_PENDING_VISIT(visit);
	return tpe_refuse(pool, tpe_admit(pool, task, &visit));
}

int tpe_execute_timed(tpe_pool *pool, const tpe_task *task, tpe_duration timeout)
{
	const int status = timeout < 0 ? -EINVAL : tpe_check_submission(pool, task);

	if (status != 0)
		return status;
	TPE_PROBE(submit, pool, task->run, task->arg);

	TPE_PENDING_VISIT(visit);
	const enum tpe_admission admission = tpe_admit(pool, task, &visit);

	if (admission != TPE_SATURATED)
		return tpe_refuse(pool, admission);
	return tpe_await_room(pool, task, tpe_deadline(timeout));
}
