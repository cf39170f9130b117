/* A worker's loop: take a task and run it, or else search, park and perhaps expire. */
#include "worker.h"

#include "backlog.h"
#include "observe/latency.h"
#include "run.h"

enum {
	/* A burst this long may have left spare memory in the queue. */
	TRIM_AFTER_TURNS = 1024 * TPE_ACTIVITY_TURN,
	TRIM_DELAY = 100 * TPE_MILLISECONDS,
	/* How long to stay after a retirement was refused, however short the keep-alive. */
	MIN_STAY = TPE_MILLISECONDS,
	IDLE_SPIN = 8 * TPE_MICROSECONDS,

	/* Chasing a busy submitter slot by slot costs both a cache miss for every task. */
	STREAM_TASKS = 2,
	STREAM_PAUSES = 64,
};

/* The entry's place is settled, or freed for another task. */
TPE_INLINE void settle_place(tpe_pool *pool, struct tpe_worker *worker)
{
	if (pool->room.kind == TPE_ROOM_BOUNDED)
		tpe_room_free(&pool->room, 1);
	worker->lends_place = false;
}

static __attribute__((noinline)) void run_job(struct tpe_worker *worker, struct tpe_job *job)
{
	struct tpe_frame frame = tpe_frame_for(worker->pool, worker, job);

	if (tpe_job_leave_queue(job, worker->pool, TPE_TAKEN, &frame)) {
		settle_place(worker->pool, worker);
		job->ops->run(job, &frame, TPE_AS_TURN);
	}
}

TPE_INLINE void run_entry(tpe_pool *pool, struct tpe_worker *worker, const tpe_task *entry)
{
	if (tpe_job_of(entry)) {
		run_job(worker, entry->arg);
		return;
	}

	struct tpe_frame frame = tpe_frame_for(pool, worker, NULL);

	settle_place(pool, worker);
	tpe_perform_plain(&frame, entry);
}

static TPE_COLD void run_sampled_entry(struct tpe_worker *worker, tpe_task *entry)
{
	const struct tpe_sample sample = tpe_latency_collect(worker->pool, entry);
	const uint64_t completed = worker->completed;
	const tpe_instant start = tpe_now();

	run_entry(worker->pool, worker, entry);
	if (worker->completed != completed)
		tpe_latency_record(worker->pool, sample, start);
}

/* One load tells a worker that the pool is running and is not above its maximum. */
TPE_INLINE bool all_is_usual(const tpe_pool *pool)
{
	return likely(tpe_control(pool) <= tpe_load(&pool->max_workers));
}

/* How long a worker of a running pool may stay idle. */
static tpe_duration time_to_live(const tpe_pool *pool)
{
	return tpe_control(pool) > tpe_load(&pool->lasting)
	               ? (tpe_duration)tpe_load(&pool->keep_alive)
	               : TPE_FOREVER;
}

/* A searcher's poll. It stays LOOKING if it finds a task. */
TPE_INLINE bool look(tpe_pool *pool, struct tpe_worker *worker, tpe_task *entry)
{
	tpe_worker_show(worker, TPE_LOOKING);
	if (tpe_is_serving(pool, tpe_control(pool)) &&
	    pool->queue.ops.poll(pool->queue.self, entry))
		return true;
	tpe_worker_show(worker, TPE_IDLE);
	return false;
}

/* Polls for a while, if it is the only searcher. Sets *since once it has read the clock. */
TPE_INLINE bool spin(tpe_pool *pool, struct tpe_worker *worker, tpe_task *entry, tpe_instant *since)
{
	if (!tpe_load(&pool->spin) &&
	    !(pool->multicore && tpe_spin_is_worth_trying(&worker->spins)))
		return false;
	while (all_is_usual(pool) && tpe_seekers_alone(&pool->idle)) {
		for (int i = 0; i < TPE_LOOKS_PER_CLOCK_READ; i++) {
			tpe_pause(1);
			if (look(pool, worker, entry))
				return tpe_spin_note(&worker->spins, true);
		}

		const tpe_duration chosen = (tpe_duration)tpe_load(&pool->spin);

		if (tpe_passed(worker->trim_due))
			tpe_worker_trim(worker);
		if (!tpe_spin_has_time(since,
		                       chosen ? tpe_sooner(chosen, time_to_live(pool)) : IDLE_SPIN))
			return tpe_spin_note(&worker->spins, false);
	}
	return false;
}

void tpe_worker_trim(struct tpe_worker *worker)
{
	tpe_pool *const pool = worker->pool;

	worker->trim_due = TPE_FOREVER;
	tpe_store(&pool->trim_pending, false);
	pool->queue.ops.trim(pool->queue.self);
}

/* Not at once, since the next burst would need the memory again. One worker sees to it. */
static TPE_COLD void plan_trim(struct tpe_worker *worker)
{
	tpe_pool *const pool = worker->pool;

	worker->trimmed_at_turn = worker->activity;
	if (pool->queue.ops.trim && !tpe_load(&pool->trim_pending) &&
	    tpe_cas(&pool->trim_pending, false, true))
		worker->trim_due = tpe_now() + TRIM_DELAY;
}

/* Sleeps until it is woken, or returns true when its keep-alive has run out. */
static bool park(struct tpe_worker *worker, tpe_instant idle_since, tpe_duration min_stay)
{
	tpe_pool *const pool = worker->pool;
	struct tpe_seeker seeker;
	bool expired = false;

	tpe_seekers_park(&pool->idle, &seeker);
	/* Read after parking: whoever changes any of these wakes the parked afterwards. */
	const tpe_duration stay = all_is_usual(pool) ? time_to_live(pool) : 0;
	const tpe_instant expiry = tpe_after(idle_since, stay > min_stay ? stay : min_stay);

	for (bool sleep = tpe_queue_size(pool) == 0; sleep && !tpe_load(&seeker.woken);) {
		if (tpe_passed(worker->trim_due))
			tpe_worker_trim(worker);
		expired = tpe_passed(expiry);
		if (expired)
			break;
		tpe_parker_sleep(&seeker.thread->parker, tpe_sooner(expiry, worker->trim_due));
	}
	tpe_seekers_unpark(&pool->idle, &seeker);
	return expired;
}

enum search_result { FOUND, EXPIRED, UNUSUAL };

TPE_INLINE enum search_result search(tpe_pool *pool, struct tpe_worker *worker, tpe_task *entry,
                                     uint64_t streak, tpe_duration min_stay)
{
	tpe_instant idle_since = 0;

	if (unlikely(worker->activity - worker->trimmed_at_turn >= TRIM_AFTER_TURNS))
		plan_trim(worker);
	if (streak >= STREAM_TASKS && pool->multicore)
		tpe_pause(STREAM_PAUSES);
	if (spin(pool, worker, entry, &idle_since))
		return FOUND;
	idle_since = idle_since ? idle_since : tpe_now();
	for (;;) {
		const bool expired = park(worker, idle_since, min_stay);

		if (!all_is_usual(pool))
			return UNUSUAL;
		if (look(pool, worker, entry))
			return FOUND;
		if (expired)
			return EXPIRED;
		/* Settings may have changed, or the task gone to another worker. */
		if (tpe_load(&pool->spin) && spin(pool, worker, entry, &idle_since))
			return FOUND;
	}
}

/* Returns false if the worker has retired instead. */
TPE_INLINE bool await_entry(tpe_pool *pool, struct tpe_worker *worker, tpe_task *entry,
                            uint64_t streak)
{
	for (tpe_duration min_stay = 0;; min_stay = MIN_STAY) {
		tpe_sanitizer_release(&pool->idle);
		tpe_worker_show(worker, TPE_IDLE);
		tpe_seekers_arrive(&pool->idle);
		tpe_waitlist_wake(&pool->observers);

		const enum search_result result = search(pool, worker, entry, streak, min_stay);

		if (result == FOUND)
			tpe_worker_show(worker, TPE_BUSY);

		const uint64_t others = tpe_seekers_depart(&pool->idle);

		/* Submitters who saw us searching woke nobody, and we take one task at most. */
		if ((tpe_seekers_all_parked(others) || (others == 0 && tpe_load(&pool->eager))) &&
		    tpe_queue_size(pool) > 0)
			tpe_summon_worker(pool);
		if (result == FOUND)
			return true;
		if (tpe_crew_retire(worker, result == EXPIRED))
			return false;
		tpe_worker_become_available(worker);
		if (look(pool, worker, entry)) {
			tpe_worker_show(worker, TPE_BUSY);
			return true;
		}
	}
}

/* Whether to leave without finishing the queue: after a stop, or above a lowered maximum. */
static TPE_COLD bool is_dismissed(struct tpe_worker *worker)
{
	const tpe_pool *const pool = worker->pool;
	const uint32_t control = tpe_control(pool);

	if (tpe_is_serving(pool, control) && tpe_count_of(control) <= tpe_load(&pool->max_workers))
		return false;
	return tpe_crew_retire(worker, false);
}

static TPE_COLD void run_first_task(struct tpe_worker *worker)
{
	const tpe_task task = worker->first_task;
	const struct tpe_sample sample = {worker->first_offered_at, 1};
	const tpe_instant start = sample.offered_at ? tpe_now() : 0;

	worker->first_task.run = NULL;
	tpe_run_loose(worker->pool, worker, &task, TPE_AS_TURN);
	if (sample.offered_at && worker->completed > 0)
		tpe_latency_record(worker->pool, sample, start);
}

void tpe_worker_serve(struct tpe_worker *worker)
{
	tpe_pool *const pool = worker->pool;
	tpe_task entry;
	uint64_t streak = 0;

	if (worker->first_task.run)
		run_first_task(worker);
	while (all_is_usual(pool) || !is_dismissed(worker)) {
		tpe_worker_become_available(worker);
		/* While an eager pool can grow, only the search passes on the call for more. */
		if (likely(!tpe_load(&pool->eager) ||
		           tpe_control(pool) >= tpe_load(&pool->max_workers)) &&
		    likely(pool->queue.ops.poll(pool->queue.self, &entry))) {
			tpe_worker_show(worker, TPE_BUSY);
			streak++;
		} else if (await_entry(pool, worker, &entry, streak)) {
			streak = 1;
		} else {
			break;
		}
		if (unlikely(entry.flags))
			run_sampled_entry(worker, &entry);
		else
			run_entry(pool, worker, &entry);
	}
	/* A wake-up that was meant for a task may have ended with us. */
	if (tpe_queue_size(pool) > 0)
		tpe_seekers_notify(&pool->idle);
}

void tpe_run_backlog(tpe_pool *pool)
{
	TPE_VISIT(visit, pool, TPE_VISIT_HOLD);
	tpe_task entry;

	while (visit.holds && tpe_is_serving(pool, tpe_control(pool)) &&
	       pool->queue.ops.poll(pool->queue.self, &entry)) {
		if (tpe_backlog_release(pool, &entry))
			tpe_run_as_guest(pool, &entry);
	}
}
