#include "backlog.h"

#include "observe/latency.h"
#include "run.h"
#include "submit.h"

enum { DEAD_ENTRIES_PER_CHECK = 1024 };

struct search {
	const tpe_task *wanted;
	tpe_task found;
};

bool tpe_backlog_release(tpe_pool *pool, tpe_task *entry)
{
	struct tpe_job *const job = tpe_job_of(entry);

	if (entry->flags)
		tpe_latency_collect(pool, entry);
	if (job && !tpe_job_leave_queue(job, pool, TPE_LOOSE, NULL))
		return false;
	tpe_room_free(&pool->room, 1);
	return true;
}

static bool remove_first(tpe_pool *pool, tpe_match_fn *match, struct search *search)
{
	return pool->queue.ops.remove(pool->queue.self, match, search, 1) == 1 &&
	       tpe_backlog_release(pool, &search->found);
}

/* Plain tasks that are alike can stand in for each other. A job's address may have been reused. */
static bool is_identical(const tpe_task *entry, void *context)
{
	struct search *const search = context;
	const tpe_task *const wanted = search->wanted;

	search->found = *entry;
	return entry->run == wanted->run && entry->arg == wanted->arg &&
	       entry->drop == wanted->drop && entry->priority == wanted->priority &&
	       (!tpe_job_of(entry) ||
	        tpe_load_ptr(&tpe_job_of(entry)->offered_by) == &tpe_this_thread);
}

bool tpe_backlog_take_back(tpe_pool *pool, const tpe_task *task)
{
	/* Until we are done, the queue may be empty while a task's fate is still open. */
	TPE_VISIT(visit, pool, TPE_VISIT_HOLD);
	struct search search = {.wanted = task};

	return remove_first(pool, is_identical, &search);
}

static bool is_same_call(const tpe_task *entry, void *context)
{
	struct search *const search = context;
	const struct tpe_job *const job = tpe_job_of(entry);
	const tpe_task *const task = !job                  ? entry
	                             : job->ops->removable ? job->ops->cargo(job)
	                                                   : NULL;

	if (!task || task->run != search->wanted->run || task->arg != search->wanted->arg)
		return false;
	search->found = *entry;
	return true;
}

/* Separates a loose task from its wrapper, if it has a plain one inside. */
static bool unwrap(tpe_pool *pool, tpe_task *task)
{
	for (struct tpe_job *job; (job = tpe_job_of(task)) && job->ops->cargo;) {
		tpe_job_take_loose(job, pool, NULL);
		*task = *job->ops->cargo(job);
		job->ops->drop(job, 0);
	}
	return !tpe_job_of(task);
}

int tpe_pool_remove(tpe_pool *pool, const tpe_task *task)
{
	const int status = task && task->run ? tpe_pool_check(pool) : -EINVAL;

	if (status != 0)
		return status;

	TPE_VISIT(visit, pool, TPE_VISIT_HOLD);
	struct search search = {.wanted = task};

	if (!visit.holds || pool->room.kind == TPE_ROOM_HAND_OFF ||
	    !remove_first(pool, is_same_call, &search))
		return -ENOENT;
	unwrap(pool, &search.found);
	tpe_count(pool, TPE_COUNT_RETURNED);
	return 0;
}

static bool take_victim(const tpe_pool *pool, const tpe_task *newcomer, tpe_task *victim)
{
	const struct tpe_queue *const queue = &pool->queue;

	return queue->ops.evict ? queue->ops.evict(queue->self, newcomer, victim)
	                        : queue->ops.poll(queue->self, victim);
}

int tpe_pool_evict(tpe_pool *pool, const tpe_task *newcomer, tpe_task *victim)
{
	const int status = newcomer && victim ? tpe_pool_check(pool) : -EINVAL;

	if (status != 0)
		return status;

	TPE_VISIT(visit, pool, TPE_VISIT_HOLD);
	size_t passed_over = 0;

	if (!tpe_is_running(pool))
		return -ESHUTDOWN;
	while (pool->room.kind != TPE_ROOM_HAND_OFF && take_victim(pool, newcomer, victim)) {
		struct tpe_job *const job = tpe_job_of(victim);
		const bool unevictable = job && job->ops->unevictable;

		if (unevictable)
			tpe_room_overdraw(&pool->room); /* so that its place is never free */
		if (!tpe_backlog_release(pool, victim)) {
			tpe_room_free(&pool->room, unevictable);
		} else if (!unevictable) {
			if (job && job->ops->evicted)
				job->ops->evicted(job);
			return 0;
		} else {
			tpe_enqueue_or_drop(pool, victim);
			if (++passed_over >= tpe_queue_size(pool))
				break;
		}
	}
	return -ENOENT;
}

static bool bury_if_dead(const tpe_task *entry, void *context)
{
	tpe_pool *const pool = context;
	struct tpe_job *const job = tpe_job_of(entry);
	tpe_task copy = *entry;

	if (!job || tpe_load(&job->phase) == TPE_QUEUED)
		return false;
	/* Only a periodic job comes back to life, and then it brings a new entry. */
	if (copy.flags)
		tpe_latency_collect(pool, &copy);
	tpe_sub(&pool->dead_entries, 1);
	tpe_job_release(job);
	return true;
}

void tpe_backlog_sweep(tpe_pool *pool)
{
	const uint64_t dead = tpe_load(&pool->dead_entries);

	tpe_room_free(&pool->room, 1);
	/* A sweep then removes at least half of what it reads. */
	if (dead >= DEAD_ENTRIES_PER_CHECK && dead * 2 >= tpe_queue_size(pool))
		pool->queue.ops.remove(pool->queue.self, bury_if_dead, pool, SIZE_MAX);
}

void tpe_drain_task(struct tpe_drain *drain, tpe_task task)
{
	const bool plain = unwrap(drain->pool, &task);

	drain->count += plain || !tpe_job_of(&task)->ops->uncounted;
	if (!plain || !drain->reclaim) {
		tpe_drop_loose(drain->pool, &task, -ECANCELED);
		return;
	}
	tpe_count(drain->pool, TPE_COUNT_RETURNED);
	tpe_reclaim_fn *const reclaim = drain->reclaim;

	/* If it ends the thread, the rest of the tasks are dropped on the way out. */
	drain->reclaim = NULL;
	reclaim(&task, drain->context);
	drain->reclaim = reclaim;
}

/* In a hand-off queue, only what overdrew the room has no worker coming for it. */
static bool has_backlog(const tpe_pool *pool)
{
	return pool->room.kind != TPE_ROOM_HAND_OFF || tpe_room_vacant(&pool->room) < 0;
}

void tpe_backlog_drain(struct tpe_drain *drain)
{
	tpe_pool *const pool = drain->pool;
	tpe_task entry;

	/* Only size is ordered with offers: one that it misses sees the stop, and takes itself
	 * back. */
	while (tpe_queue_size(pool) > 0 && has_backlog(pool)) {
		while (has_backlog(pool) && pool->queue.ops.poll(pool->queue.self, &entry)) {
			if (tpe_backlog_release(pool, &entry))
				tpe_drain_task(drain, entry);
		}
	}
}
