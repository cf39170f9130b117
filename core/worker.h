/* Workers: their loop (worker.c), and how they come and go (crew.c). */
#ifndef TPE_WORKER_H
#define TPE_WORKER_H

#include "pool.h"

/* The low bits of a worker's activity. The rest counts the times that it began to run. */
enum tpe_activity {
	TPE_IDLE,
	TPE_LOOKING, /* may have a task in its hands; lasts for moments and runs no user code */
	TPE_BUSY,
	TPE_ACTIVITY_TURN = 4,
};

struct tpe_worker {
	/* Atomic; written by the worker alone. */
	uint64_t activity TPE_OWN_LINE;
	uint64_t completed;
	const void *function; /* that it last began to run */

	/* The worker's own, once it has enlisted. */
	tpe_pool *pool;
	int index;
	struct tpe_shared_module *factory;
	tpe_task first_task;          /* run is NULL if it has none, or no longer */
	tpe_instant first_offered_at; /* 0 unless it is sampled */
	bool lends_place;             /* to a hand-off queue */
	bool retired;
	struct tpe_spin_record spins;
	uint64_t trimmed_at_turn;
	tpe_instant trim_due; /* TPE_FOREVER unless it has set pool->trim_pending */

	/* Guarded by the pool's lock. */
	TAILQ_ENTRY(tpe_worker) link;
	struct tpe_thread *thread; /* NULL until it runs */
	pid_t thread_id;
	bool enlisted;
	unsigned owners; /* its starter and its thread */
	uint64_t dumped_progress;
	tpe_instant dumped_at;
};

TPE_INLINE struct tpe_worker *tpe_worker_of(const tpe_pool *pool)
{
	struct tpe_worker *const worker = tpe_this_thread.worker;

	return worker && worker->pool == pool ? worker : NULL;
}

/* The same, unless it has retired: it is then out of the count, and takes no more tasks. */
TPE_INLINE struct tpe_worker *tpe_serving_worker_of(const tpe_pool *pool)
{
	struct tpe_worker *const worker = tpe_worker_of(pool);

	return worker && !worker->retired ? worker : NULL;
}

TPE_INLINE enum tpe_activity tpe_activity_of(uint64_t activity)
{
	return (enum tpe_activity)(activity % TPE_ACTIVITY_TURN);
}

TPE_INLINE void tpe_worker_show(struct tpe_worker *worker, enum tpe_activity activity)
{
	const uint64_t turns = worker->activity - tpe_activity_of(worker->activity);

	tpe_store(&worker->activity,
	          turns + activity + (activity == TPE_BUSY ? TPE_ACTIVITY_TURN : 0));
}

/* Between tasks. The place comes first: a worker that shows as idle takes hand-offs. */
TPE_INLINE void tpe_worker_become_available(struct tpe_worker *worker)
{
	struct tpe_room *const room = &worker->pool->room;

	if (unlikely(room->kind == TPE_ROOM_HAND_OFF) && !worker->lends_place) {
		worker->lends_place = true;
		tpe_room_free(room, 1);
	}
	tpe_worker_show(worker, TPE_LOOKING);
}

/* Runs tasks until the worker has retired. */
void tpe_worker_serve(struct tpe_worker *worker);
void tpe_worker_trim(struct tpe_worker *worker);
/* Runs the queue's tasks in the calling thread, as a last resort. */
void tpe_run_backlog(tpe_pool *pool);

enum tpe_start { TPE_STARTED, TPE_NOT_NEEDED, TPE_START_FAILED };

/* Starts a worker if the pool has fewer than *limit. `first_task` may be NULL. */
enum tpe_start tpe_crew_start(tpe_pool *pool, const tpe_task *first_task, const uint32_t *limit);
/* Starts a worker if there is none. */
enum tpe_start tpe_crew_start_first(tpe_pool *pool);
/* Starts a worker if tasks are queued and there is none. */
void tpe_crew_rescue(tpe_pool *pool);
/* Workers without a task, less the queued tasks. */
int64_t tpe_crew_spare(tpe_pool *pool);
/* Starts a worker, up to the maximum, if a queued task has none to take it. */
void tpe_crew_grow_eagerly(tpe_pool *pool);
/* Takes the calling worker out of the count if the pool can spare it. */
bool tpe_crew_retire(struct tpe_worker *worker, bool expired);

/* For a holder: counts a thread that is no worker before it is spawned, or takes that back. */
void tpe_crew_linger(tpe_pool *pool, int threads);
/* For any thread of the pool. */
bool tpe_crew_spawn(tpe_pool *pool, tpe_thread_fn *entry, void *arg,
                    struct tpe_shared_module **factory);
/* Such a thread's last call. */
void tpe_crew_depart(tpe_pool *pool, struct tpe_shared_module *factory);
/* Joins the threads that have departed. */
void tpe_crew_join(tpe_pool *pool);

/* After tasks were queued, or a searcher stopped while some are. */
TPE_INLINE void tpe_summon_worker(tpe_pool *pool)
{
	const uint64_t counts = tpe_load(&pool->idle.counts);

	if (unlikely(tpe_seekers_all_parked(counts)))
		tpe_seekers_wake_one(&pool->idle);
	else if (unlikely(tpe_load(&pool->eager)) && counts == 0)
		tpe_crew_grow_eagerly(pool);
}

#endif
