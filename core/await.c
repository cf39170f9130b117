/* Waiting for a pool to be idle or terminated. */
#include "visit.h"
#include "worker.h"

enum verdict { YES, NO, UNSURE };

typedef enum verdict condition_fn(tpe_pool *pool);

/* Needs the lock. Adds up the workers' turns, so that two surveys show if one ran in between. */
static enum verdict survey_workers(const tpe_pool *pool, uint64_t *turns)
{
	const struct tpe_worker *worker = NULL;
	enum verdict all_idle = YES;

	TAILQ_FOREACH (worker, &pool->workers, link) {
		const uint64_t activity = tpe_load(&worker->activity);

		if (tpe_activity_of(activity) == TPE_BUSY)
			return NO;
		if (tpe_activity_of(activity) == TPE_LOOKING)
			all_idle = UNSURE;
		*turns += activity / TPE_ACTIVITY_TURN;
	}
	return tpe_is_held(pool, turns) ? NO : all_idle;
}

static bool has_due_work(const tpe_pool *pool)
{
	for (size_t i = 0; i < TPE_EXTENSIONS; i++) {
		struct tpe_extension *const extension = tpe_load_ptr(&pool->extensions[i]);

		if (extension && extension->ops->has_due_work &&
		    extension->ops->has_due_work(extension))
			return true;
	}
	return false;
}

/* After a NO, a worker that runs out of tasks or the last hold will wake the observers. */
static enum verdict is_idle(tpe_pool *pool)
{
	uint64_t turns_before = 0;
	uint64_t turns_after = 0;
	enum verdict verdict = NO;

	/* First, since it goes from there to a hold and then to the queue. */
	if (has_due_work(pool))
		return NO;
	pthread_mutex_lock(&pool->lock);
	if (survey_workers(pool, &turns_before) != NO && tpe_queue_size(pool) == 0)
		verdict = survey_workers(pool, &turns_after);
	pthread_mutex_unlock(&pool->lock);
	tpe_sanitizer_acquire(&pool->idle);
	tpe_sanitizer_acquire(&pool->visits);
	return verdict == YES && turns_before != turns_after ? UNSURE : verdict;
}

static enum verdict is_terminated(tpe_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	const bool terminated = tpe_state_of(pool->control) == TPE_TERMINATED;

	pthread_mutex_unlock(&pool->lock);
	return terminated ? YES : NO;
}

static bool holds_true(condition_fn *condition, tpe_pool *pool)
{
	enum verdict verdict = condition(pool);

	for (unsigned round = 0; verdict == UNSURE; verdict = condition(pool))
		tpe_back_off(round++);
	return verdict == YES;
}

/* False if a task may be stranded. A start that is under way may yet fail. */
static bool is_staffed(tpe_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	const bool staffed =
	        pool->threads > 0 || (TAILQ_EMPTY(&pool->workers) && tpe_queue_size(pool) == 0);

	pthread_mutex_unlock(&pool->lock);
	return staffed;
}

struct observer {
	tpe_pool *pool;
	struct tpe_waiter waiter;
};

static void stop_observing(struct observer *observer)
{
	tpe_waitlist_leave(&observer->pool->observers, &observer->waiter);
}

/* An uninterruptible wait is the last resort, and runs what no worker can. */
static int await(tpe_pool *pool, condition_fn *condition, tpe_instant deadline,
                 enum tpe_patience patience)
{
	TPE_VISIT(visit, pool, TPE_VISIT_ONLY);
	struct observer observer TPE_ON_EXIT(stop_observing) = {.pool = pool};

	tpe_waitlist_join(&pool->observers, &observer.waiter);
	while (!holds_true(condition, pool)) {
		tpe_crew_rescue(pool);

		const bool staffed = is_staffed(pool);

		if (!staffed && patience == TPE_UNINTERRUPTIBLE &&
		    tpe_count_of(tpe_control(pool)) == 0)
			tpe_run_backlog(pool);
		/* Those two ran user code, whose own waits may have used up our wake-up. */
		if (holds_true(condition, pool))
			break;

		const int status = tpe_wait_status(deadline, patience);

		if (status != 0)
			return status;
		tpe_wait_sleep(deadline, staffed ? TPE_FOREVER : TPE_RESCUE_INTERVAL);
	}
	return 0;
}

static int await_for_user(tpe_pool *pool, condition_fn *condition, tpe_duration timeout)
{
	const int status = timeout < 0 ? -EINVAL : tpe_pool_check(pool);

	if (status != 0)
		return status;
	return tpe_is_inside(pool)
	               ? -EDEADLK
	               : await(pool, condition, tpe_deadline(timeout), TPE_INTERRUPTIBLE);
}

int tpe_pool_await_termination(tpe_pool *pool, tpe_duration timeout)
{
	return await_for_user(pool, is_terminated, timeout);
}

int tpe_pool_await_idle(tpe_pool *pool, tpe_duration timeout)
{
	return await_for_user(pool, is_idle, timeout);
}

void tpe_finish(tpe_pool *pool)
{
	tpe_pool_shutdown(pool);
	await(pool, is_terminated, TPE_FOREVER, TPE_UNINTERRUPTIBLE);
}
