/* The changes of state that pool.h lists. */
#include "backlog.h"
#include "os/probes.h"
#include "worker.h"

/* Needs the lock. Returns false if the pool was that far already. */
static bool advance(tpe_pool *pool, tpe_state state)
{
	if (tpe_state_of(pool->control) >= state)
		return false;
	tpe_swap(&pool->control, (uint32_t)state << TPE_COUNT_BITS | tpe_count_of(pool->control));
	TPE_PROBE(state, pool, (int)state);
	return true;
}

static void become_terminated(tpe_pool *const *tidying)
{
	tpe_pool *const pool = *tidying;

	pthread_mutex_lock(&pool->lock);
	advance(pool, TPE_TERMINATED);
	pthread_mutex_unlock(&pool->lock);
	tpe_waitlist_wake(&pool->observers);
}

static void tidy(tpe_pool *pool)
{
	TPE_VISIT(visit, pool, TPE_VISIT_ONLY);
	tpe_pool *const tidying TPE_ON_EXIT(become_terminated) = pool;

	if (pool->queue.ops.trim)
		pool->queue.ops.trim(pool->queue.self);
	if (pool->config.on_terminated)
		pool->config.on_terminated(pool, pool->config.user_data);
}

static bool is_winding_down_without_workers(uint32_t control)
{
	const tpe_state state = tpe_state_of(control);

	return (state == TPE_SHUTDOWN || state == TPE_STOP) && tpe_count_of(control) == 0;
}

void tpe_try_terminate(tpe_pool *pool)
{
	/* A count of 0 may be a retirement that is being undone; the lock settles it. */
	if (!is_winding_down_without_workers(tpe_control(pool)))
		return;
	pthread_mutex_lock(&pool->lock);
	/*
	 * Whoever holds the pool and queues a task now needs our lock to start a worker, so it
	 * still holds when we try to close.
	 */
	const bool done = is_winding_down_without_workers(pool->control) && pool->lingering == 0 &&
	                  tpe_queue_size(pool) == 0 && tpe_close_holds(pool);

	if (done)
		advance(pool, TPE_TIDYING);
	pthread_mutex_unlock(&pool->lock);
	if (done)
		tidy(pool);
}

/* Needs the lock, which keeps the listed threads alive. The state is their interruption. */
static void alert_running_tasks(const tpe_pool *pool)
{
	const struct tpe_worker *worker = NULL;
	const struct tpe_waiter *guest = NULL;

	TAILQ_FOREACH (worker, &pool->workers, link) {
		if (worker->thread)
			tpe_parker_wake(tpe_thread_alert(worker->thread));
	}
	LIST_FOREACH (guest, &pool->guests, link)
		tpe_parker_wake(tpe_thread_alert(guest->thread));
}

struct clearance {
	tpe_pool *pool; /* NULL once it is done */
	struct tpe_drain *drain;
};

/* Is called again if a callback ends the thread halfway. */
static void clear_out(struct clearance *clearance)
{
	const tpe_pool *const pool = clearance->pool;

	if (pool && clearance->drain)
		tpe_backlog_drain(clearance->drain);
	for (size_t i = 0; pool && i < TPE_EXTENSIONS; i++) {
		struct tpe_extension *const extension = tpe_load_ptr(&pool->extensions[i]);

		if (extension)
			extension->ops->shut_down(extension, clearance->drain);
	}
	clearance->pool = NULL;
}

static void announce_shutdown(tpe_pool *const *announced)
{
	tpe_pool *const pool = *announced;

	if (pool && pool->config.on_shutdown)
		pool->config.on_shutdown(pool, pool->config.user_data);
}

/* With a drain it stops the pool. */
static void shut_down(tpe_pool *pool, struct tpe_drain *drain)
{
	TPE_VISIT(visit, pool, TPE_VISIT_HOLD);

	if (!visit.holds)
		return;
	pthread_mutex_lock(&pool->lock);
	const bool first = tpe_is_running(pool);
	const bool advanced = advance(pool, drain ? TPE_STOP : TPE_SHUTDOWN);

	if (advanced && drain)
		alert_running_tasks(pool);
	pthread_mutex_unlock(&pool->lock);
	tpe_seekers_wake_all(&pool->idle);
	tpe_seekers_wake_all(&pool->room.submitters);
	tpe_pool *const announced TPE_ON_EXIT(announce_shutdown) = first ? pool : NULL;
	struct clearance clearance TPE_ON_EXIT(clear_out) = {pool, drain};

	clear_out(&clearance);
}

int tpe_pool_shutdown(tpe_pool *pool)
{
	const int status = tpe_pool_check(pool);

	if (status == 0)
		shut_down(pool, NULL);
	return status;
}

int64_t tpe_pool_shutdown_now(tpe_pool *pool, tpe_reclaim_fn *reclaim, void *context)
{
	struct tpe_drain drain = {pool, reclaim, context, 0};
	const int status = tpe_pool_check(pool);

	if (status != 0)
		return status;
	shut_down(pool, &drain);
	return drain.count;
}

tpe_state tpe_pool_state(const tpe_pool *pool)
{
	return tpe_pool_check(pool) == 0 ? tpe_state_of(tpe_control(pool)) : TPE_TERMINATED;
}
