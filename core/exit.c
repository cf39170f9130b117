/* Pools whose threads are no daemons: exit() lets them finish. */
#include "visit.h"
#include "worker.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, tpe_pool) pools; /* guarded by lock */
static bool prepared;               /* guarded by lock */

/* Needs the lock. */
static void set_listed(tpe_pool *pool, bool listed)
{
	if (listed && !pool->listed_at_exit)
		LIST_INSERT_HEAD(&pools, pool, at_exit);
	if (!listed && pool->listed_at_exit)
		LIST_REMOVE(pool, at_exit);
	pool->listed_at_exit = listed;
}

/* One that waits without a time limit may be waiting for the task that is exiting. */
static bool others_are_at_work(tpe_pool *pool)
{
	const struct tpe_worker *worker = NULL;
	bool at_work = false;

	pthread_mutex_lock(&pool->lock);
	TAILQ_FOREACH (worker, &pool->workers, link) {
		at_work |= !worker->thread || (worker->thread != &tpe_this_thread &&
		                               !tpe_load(&worker->thread->waits_forever));
	}
	pthread_mutex_unlock(&pool->lock);
	return at_work;
}

/* The pool cannot terminate, since the caller will never return to it. */
static void finish_from_inside(tpe_pool *pool)
{
	tpe_pool_shutdown(pool);
	tpe_run_backlog(pool);
	while (others_are_at_work(pool))
		tpe_wait_sleep(tpe_deadline(TPE_MILLISECONDS), TPE_FOREVER);
}

static void finish_pools(void)
{
	for (;;) {
		pthread_mutex_lock(&lock);
		tpe_pool *const pool = LIST_FIRST(&pools);

		if (pool) {
			set_listed(pool, false);
			tpe_pool_enter(pool, TPE_VISIT_ONLY);
		}
		pthread_mutex_unlock(&lock);
		if (!pool)
			return;
		/* Another pool's task may be what this pool's tasks are waiting for. */
		if (tpe_is_inside(pool) || tpe_this_thread.frame)
			finish_from_inside(pool);
		else
			tpe_finish(pool);
		tpe_crew_join(pool);
		tpe_pool_leave(pool, false);
	}
}

static void forget_parents_pools(void)
{
	pthread_mutex_init(&lock, NULL);
	LIST_INIT(&pools);
}

int tpe_exit_prepare(void)
{
	/* Before the lock is first taken, so that no child inherits it held. */
	static uint32_t fork_safe; /* atomic */

	if (!tpe_load(&fork_safe) && pthread_atfork(NULL, NULL, forget_parents_pools) != 0)
		return -ENOMEM;
	tpe_store(&fork_safe, true);
	pthread_mutex_lock(&lock);
	prepared = prepared || atexit(finish_pools) == 0;

	const int status = prepared ? 0 : -ENOMEM;

	pthread_mutex_unlock(&lock);
	return status;
}

void tpe_exit_update(tpe_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	const bool listed = pool->factory->module.traits.finish_at_exit;

	if (listed || pool->ever_at_exit) {
		pool->ever_at_exit = true;
		pthread_mutex_lock(&lock);
		set_listed(pool, listed);
		pthread_mutex_unlock(&lock);
	}
	pthread_mutex_unlock(&pool->lock);
}

void tpe_exit_forget(tpe_pool *pool)
{
	if (!pool->ever_at_exit)
		return;
	pthread_mutex_lock(&lock);
	set_listed(pool, false);
	pthread_mutex_unlock(&lock);
}
