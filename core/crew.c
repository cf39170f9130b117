/* How workers come and go. The count in the state word changes only under the pool's lock. */
#include "visit.h"
#include "worker.h"

/* Needs the lock. The starter and the thread both call this, and the first one counts. */
static void enlist(tpe_pool *pool, struct tpe_worker *worker)
{
	if (worker->enlisted)
		return;
	worker->enlisted = true;
	if (++pool->threads > pool->largest)
		pool->largest = pool->threads;
	if (pool->room.kind == TPE_ROOM_HAND_OFF && !worker->first_task.run) {
		worker->lends_place = true;
		tpe_room_free(&pool->room, 1);
	}
}

static void disown_and_unlock(tpe_pool *pool, struct tpe_worker *worker)
{
	const bool last = --worker->owners == 0;

	pthread_mutex_unlock(&pool->lock);
	if (last)
		free(worker);
}

/* Needs the lock. Gives the worker the lowest free index. */
static void link_worker(tpe_pool *pool, struct tpe_worker *worker)
{
	struct tpe_worker *next = TAILQ_FIRST(&pool->workers);

	for (; next && next->index == worker->index; next = TAILQ_NEXT(next, link))
		worker->index++;
	if (next)
		TAILQ_INSERT_BEFORE(next, worker, link);
	else
		TAILQ_INSERT_TAIL(&pool->workers, worker, link);
}

/* Needs the lock, and the count lowered already. */
static void unlink_worker(tpe_pool *pool, struct tpe_worker *worker)
{
	TAILQ_REMOVE(&pool->workers, worker, link);
	worker->retired = true;
	pool->threads -= worker->enlisted;
	pool->completed_by_departed += worker->completed;
	pool->lingering += worker->enlisted;
}

/* With a worker fewer, blocked submitters may start one or be deadlocked, and the pool be idle. */
static void announce_vacancy(tpe_pool *pool)
{
	tpe_seekers_wake_all(&pool->room.submitters);
	tpe_waitlist_wake(&pool->observers);
}

bool tpe_crew_retire(struct tpe_worker *worker, bool expired)
{
	tpe_pool *const pool = worker->pool;

	pthread_mutex_lock(&pool->lock);
	const uint32_t control = pool->control;
	const bool running = tpe_state_of(control) == TPE_RUNNING;
	const bool unwanted =
	        !tpe_is_serving(pool, control) || tpe_count_of(control) > pool->max_workers;
	bool retires = unwanted || !running || (expired && tpe_count_of(control) > pool->lasting);

	/* If its place is gone, a task is on its way. After shutdown its submitter takes that back.
	 */
	const bool repays = retires && running && worker->lends_place;

	if (repays && tpe_room_take(&pool->room, 1) == 0) {
		retires = false;
	} else if (retires) {
		worker->lends_place &= !repays;
		/* Pairs with the re-check after an offer: we see the task, or its submitter the
		 * count. */
		tpe_sub(&pool->control, 1);
		retires = unwanted || tpe_queue_size(pool) == 0;
		if (retires)
			unlink_worker(pool, worker);
		else
			tpe_add(&pool->control, 1);
	}
	pthread_mutex_unlock(&pool->lock);
	return retires;
}

static void join_quietly(pthread_t thread)
{
	int cancel_state = 0;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_join(thread, NULL);
	pthread_setcancelstate(cancel_state, NULL);
}

struct departure {
	bool has_predecessor;
	pthread_t predecessor;
};

static void join_predecessor(const struct departure *departure)
{
	if (departure->has_predecessor)
		join_quietly(departure->predecessor);
}

void tpe_crew_join(tpe_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	const struct departure last = {pool->has_unjoined, pool->unjoined};

	pool->has_unjoined = false;
	pthread_mutex_unlock(&pool->lock);
	join_predecessor(&last);
}

void tpe_crew_depart(tpe_pool *pool, struct tpe_shared_module *factory)
{
	const bool joinable = !factory->module.traits.detached;
	struct departure departure TPE_ON_EXIT(join_predecessor) = {0};

	TPE_VISIT(visit, pool, TPE_VISIT_ONLY);
	tpe_shared_module_release(factory);
	pthread_mutex_lock(&pool->lock);
	if (joinable) {
		departure = (struct departure){pool->has_unjoined, pool->unjoined};
		pool->has_unjoined = true;
		pool->unjoined = pthread_self();
	}
	pool->lingering--;
	pthread_mutex_unlock(&pool->lock);
	tpe_try_terminate(pool);
}

/* The worker's thread is ending under it. */
static void write_off(struct tpe_worker *worker)
{
	tpe_pool *const pool = worker->pool;

	if (worker->first_task.run) {
		tpe_count(pool, TPE_COUNT_DISCARDED);
		tpe_task_drop(&worker->first_task, -EOWNERDEAD);
	}
	pthread_mutex_lock(&pool->lock);
	tpe_sub(&pool->control, 1);
	pool->being_replaced++;
	unlink_worker(pool, worker);
	pthread_mutex_unlock(&pool->lock);
}

static void replace(tpe_pool *pool, bool was_serving)
{
	/* A start hook that ends its thread would end every replacement too. */
	if (was_serving && (tpe_is_running(pool) || tpe_queue_size(pool) > 0))
		tpe_crew_start(pool, NULL, &pool->max_workers);
	pthread_mutex_lock(&pool->lock);
	pool->being_replaced--;
	pthread_mutex_unlock(&pool->lock);
}

struct career {
	struct tpe_worker *worker;
	bool serving;
};

static void leave_pool(const struct career *career)
{
	struct tpe_worker *const worker = career->worker;
	tpe_pool *const pool = worker->pool;
	struct tpe_shared_module *const factory = worker->factory;

	tpe_this_thread.worker = NULL;
	pthread_mutex_lock(&pool->lock);
	disown_and_unlock(pool, worker);
	tpe_crew_depart(pool, factory);
}

static void wind_down(const struct career *career)
{
	struct tpe_worker *const worker = career->worker;
	tpe_pool *const pool = worker->pool;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);

	const bool lost = !worker->retired;

	if (lost)
		write_off(worker);
	if (worker->lends_place)
		tpe_room_overdraw(&pool->room);
	if (lost)
		replace(pool, career->serving);
	announce_vacancy(pool);
	if (worker->trim_due != TPE_FOREVER)
		tpe_worker_trim(worker);
	if (pool->config.on_thread_exit)
		pool->config.on_thread_exit(pool->config.user_data);
}

static void *worker_main(void *arg)
{
	struct tpe_worker *const worker = arg;
	tpe_pool *const pool = worker->pool;
	struct tpe_thread *const thread = &tpe_this_thread;
	const struct career whole TPE_ON_EXIT(leave_pool) = {worker, false};
	struct career career TPE_ON_EXIT(wind_down) = whole;

	thread->worker = worker;
	thread->alarm.thread_id = tpe_thread_id();
	pthread_mutex_lock(&pool->lock);
	thread->alarm.signal = worker->factory->module.traits.interrupt_signal;
	worker->thread = thread;
	worker->thread_id = thread->alarm.thread_id;
	enlist(pool, worker);
	pthread_mutex_unlock(&pool->lock);
	if (pool->config.on_thread_start)
		pool->config.on_thread_start(pool->config.user_data);
	career.serving = true;
	tpe_worker_serve(worker);
	return NULL;
}

void tpe_crew_linger(tpe_pool *pool, int threads)
{
	pthread_mutex_lock(&pool->lock);
	pool->lingering += threads;
	pthread_mutex_unlock(&pool->lock);
}

bool tpe_crew_spawn(tpe_pool *pool, tpe_thread_fn *entry, void *arg,
                    struct tpe_shared_module **factory)
{
	struct tpe_shared_module *const shared = tpe_shared_module_acquire(&pool->factory);
	/* The new thread may be gone, with its reference, before spawn returns. */
	struct tpe_shared_module *ours TPE_ON_EXIT(tpe_shared_module_put) = shared;

	tpe_add(&shared->references, 1);
	*factory = shared;
	if (shared->module.ops.factory.spawn(shared->module.self, entry, arg) == 0)
		return true;
	tpe_shared_module_release(shared);
	return false;
}

static bool wants_worker(const tpe_pool *pool, const tpe_task *first_task, const uint32_t *limit)
{
	const uint32_t control = tpe_control(pool);

	return tpe_count_of(control) < tpe_load(limit) &&
	       (first_task ? tpe_state_of(control) == TPE_RUNNING : tpe_is_serving(pool, control));
}

static bool reserve(tpe_pool *pool, struct tpe_worker *worker, const tpe_task *first_task,
                    const uint32_t *limit)
{
	worker->pool = pool;
	worker->owners = 2;
	worker->trim_due = TPE_FOREVER;
	if (first_task) {
		worker->first_task = *first_task;
		worker->first_offered_at = tpe_load(&pool->sampling) ? tpe_now() : 0;
		tpe_worker_show(worker, TPE_BUSY);
	}
	pthread_mutex_lock(&pool->lock);
	const bool wanted = wants_worker(pool, first_task, limit);

	if (wanted) {
		link_worker(pool, worker);
		/* Workers that parked without a time limit may be surplus from now on. */
		if (tpe_count_of(tpe_add(&pool->control, 1)) == pool->lasting)
			tpe_seekers_wake_all(&pool->idle);
	}
	pthread_mutex_unlock(&pool->lock);
	return wanted;
}

static enum tpe_start start_worker(tpe_pool *pool, const tpe_task *first_task,
                                   const uint32_t *limit)
{
	TPE_VISIT(visit, pool, TPE_VISIT_ONLY);
	struct tpe_worker *const worker = TPE_NEW_ALIGNED(struct tpe_worker);

	if (!worker) {
		tpe_try_terminate(pool); /* which also takes the lock, as it expects of us */
		return TPE_START_FAILED;
	}
	if (!reserve(pool, worker, first_task, limit)) {
		free(worker);
		return TPE_NOT_NEEDED;
	}

	const bool started = tpe_crew_spawn(pool, worker_main, worker, &worker->factory);

	pthread_mutex_lock(&pool->lock);
	if (started) {
		enlist(pool, worker);
		disown_and_unlock(pool, worker);
		return TPE_STARTED;
	}
	tpe_sub(&pool->control, 1);
	unlink_worker(pool, worker);
	pthread_mutex_unlock(&pool->lock);
	free(worker);
	/* Waiters retry by the clock: waking them would have each retry the others' failures. */
	if (first_task)
		tpe_waitlist_wake(&pool->observers);
	tpe_try_terminate(pool);
	return TPE_START_FAILED;
}

enum tpe_start tpe_crew_start(tpe_pool *pool, const tpe_task *first_task, const uint32_t *limit)
{
	return wants_worker(pool, first_task, limit) ? start_worker(pool, first_task, limit)
	                                             : TPE_NOT_NEEDED;
}

enum tpe_start tpe_crew_start_first(tpe_pool *pool)
{
	static const uint32_t one = 1;

	return tpe_crew_start(pool, NULL, &one);
}

void tpe_crew_rescue(tpe_pool *pool)
{
	if (tpe_count_of(tpe_control(pool)) == 0 && tpe_queue_size(pool) > 0)
		tpe_crew_start_first(pool);
}

int64_t tpe_crew_spare(tpe_pool *pool)
{
	const struct tpe_worker *worker = NULL;
	int64_t spare = -(int64_t)tpe_queue_size(pool);

	pthread_mutex_lock(&pool->lock);
	TAILQ_FOREACH (worker, &pool->workers, link)
		spare += tpe_activity_of(tpe_load(&worker->activity)) != TPE_BUSY;
	pthread_mutex_unlock(&pool->lock);
	return spare;
}

void tpe_crew_grow_eagerly(tpe_pool *pool)
{
	if (tpe_control(pool) < tpe_load(&pool->max_workers) && tpe_crew_spare(pool) < 0)
		tpe_crew_start(pool, NULL, &pool->max_workers);
}

int tpe_worker_index(void)
{
	return tpe_this_thread.worker ? tpe_this_thread.worker->index : -1;
}
