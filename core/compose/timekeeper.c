#include "timekeeper.h"

#include "../run.h"
#include "../submit.h"
#include "extensions.h"

struct tpe_timekeeper {
	struct tpe_extension extension TPE_OWN_LINE;
	uint32_t started; /* atomic */
	struct tpe_spinlock lock;
	/* Guarded by lock. */
	struct tpe_timer_heap heap;
	uint64_t cancelled;        /* while pending */
	struct tpe_thread *thread; /* while it serves */
	tpe_instant wakes_at;      /* 0 while it is awake */
	bool claimed;              /* by a thread, so that a second one leaves */
	bool closed; /* the pool is shut down, so the thread leaves with the last timer */
};

struct launch {
	struct tpe_timekeeper *keeper;
	struct tpe_shared_module *factory;
};

static struct tpe_timekeeper *keeper_of(struct tpe_extension *extension)
{
	return TPE_CONTAINER(extension, struct tpe_timekeeper, extension);
}

static struct tpe_timer *timer_of(const struct tpe_heap_link *link)
{
	return TPE_CONTAINER(link, struct tpe_timer, link);
}

static void unlock_and_wake_if(struct tpe_timekeeper *keeper, bool wake)
{
	struct tpe_parker *sleeper = NULL;

	if (wake && keeper->thread) {
		keeper->wakes_at = 0;
		sleeper = tpe_parker_post(&keeper->thread->parker);
	}
	tpe_unlock(&keeper->lock);
	tpe_parker_wake(sleeper);
}

int tpe_timekeeper_add(struct tpe_timer *timer, tpe_instant due, tpe_instant now)
{
	struct tpe_timekeeper *const keeper = timer->keeper;
	tpe_pool *const pool = keeper->extension.pool;
	int status = 0;

	tpe_lock(&keeper->lock);
	/* A shutdown that we do not see here takes this lock afterwards, and finds the timer. */
	if (!tpe_is_running(pool)) {
		status = -ESHUTDOWN;
	} else if (!tpe_heap_insert(&keeper->heap, &timer->link, due, now)) {
		status = -ENOMEM;
	} else {
		timer->due = due;
		timer->future.start_by =
		        timer->start_within ? tpe_after(due, timer->start_within) : 0;
		tpe_job_move(&timer->future.job, TPE_LOOSE, pool);
	}
	unlock_and_wake_if(keeper, tpe_heap_next_visit(&keeper->heap) < keeper->wakes_at);
	return status;
}

void tpe_timekeeper_remove(struct tpe_timer *timer)
{
	struct tpe_timekeeper *const keeper = timer->keeper;

	tpe_lock(&keeper->lock);
	if (timer->link.position != 0) {
		tpe_heap_remove(&keeper->heap, &timer->link);
		tpe_job_count_references(&timer->future.job,
		                         -1); /* the canceller's handle has another */
		keeper->cancelled++;
		tpe_waitlist_wake(&keeper->extension.pool->observers); /* it may have been due */
	}
	/* The pool may terminate and be freed once this unlocks. */
	unlock_and_wake_if(keeper, keeper->closed && keeper->heap.count == 0);
}

/* Needs the lock. Returns a timer that is due, or NULL when no more will come. */
static struct tpe_timer *await_due(struct tpe_timekeeper *keeper)
{
	struct tpe_timer_heap *const heap = &keeper->heap;

	while (heap->count > 0 || !keeper->closed) {
		struct tpe_heap_link *const due = tpe_heap_first_due(heap, tpe_now());
		const tpe_instant next = tpe_heap_next_visit(heap);

		if (due) {
			tpe_heap_remove(heap, due);
			return timer_of(due);
		}
		keeper->wakes_at = next;
		tpe_unlock(&keeper->lock);
		tpe_wait_sleep(next, TPE_FOREVER);
		tpe_lock(&keeper->lock);
		keeper->wakes_at = 0;
	}
	return NULL;
}

static void serve(struct tpe_timekeeper *keeper)
{
	tpe_pool *const pool = keeper->extension.pool;

	TPE_VISIT(visit, pool, TPE_VISIT_ONLY);
	tpe_lock(&keeper->lock);
	if (!keeper->claimed) {
		keeper->claimed = true;
		keeper->thread = &tpe_this_thread;
		for (struct tpe_timer *timer; (timer = await_due(keeper));
		     tpe_lock(&keeper->lock)) {
			const tpe_task task = tpe_future_task(&timer->future);

			TPE_VISIT(firing, pool, TPE_VISIT_HOLD);
			tpe_unlock(&keeper->lock);
			tpe_room_overdraw(&pool->room);
			tpe_enqueue_or_drop(pool, &task);
		}
		keeper->thread = NULL;
	}
	tpe_unlock(&keeper->lock);
}

static void *timekeeper_main(void *arg)
{
	const struct launch launch = *(struct launch *)arg;

	free(arg);
	serve(launch.keeper);
	tpe_crew_depart(launch.keeper->extension.pool, launch.factory);
	return NULL;
}

/* Callers that race each start a thread, rather than wait for one another's factory call. */
static TPE_COLD int start_thread(struct tpe_timekeeper *keeper)
{
	tpe_pool *const pool = keeper->extension.pool;
	TPE_VISIT(visit, pool, TPE_VISIT_HOLD);
	struct launch *const launch = tpe_is_running(pool) ? malloc(sizeof(*launch)) : NULL;

	if (!launch)
		return tpe_is_running(pool) ? -ENOMEM : tpe_refuse(pool, TPE_SHUT_DOWN);
	launch->keeper = keeper;
	tpe_crew_linger(pool, 1);
	if (tpe_crew_spawn(pool, timekeeper_main, launch, &launch->factory)) {
		tpe_store(&keeper->started, true);
		return 0;
	}
	tpe_crew_linger(pool, -1);
	free(launch);
	return tpe_refuse(pool, TPE_NO_THREAD);
}

struct cancellation {
	tpe_pool *pool;
	tpe_instant now; /* what is due by then still runs */
	bool keeps_one_shots;
	struct tpe_timer *timers;
};

static bool is_cancelled(const struct tpe_heap_entry *entry, void *context)
{
	struct cancellation *const cancellation = context;
	struct tpe_timer *const timer = timer_of(entry->link);

	if (entry->due <= cancellation->now ||
	    (cancellation->keeps_one_shots && timer->period == 0))
		return false;
	timer->next_cancelled = cancellation->timers;
	cancellation->timers = timer;
	return true;
}

static void drop_cancelled(struct cancellation *cancellation)
{
	while (cancellation->timers) {
		const tpe_task task = tpe_future_task(&cancellation->timers->future);

		cancellation->timers = cancellation->timers->next_cancelled;
		tpe_drop_loose(cancellation->pool, &task, -ECANCELED);
	}
}

static void shut_down(struct tpe_extension *extension, struct tpe_drain *drain)
{
	struct tpe_timekeeper *const keeper = keeper_of(extension);
	tpe_pool *const pool = extension->pool;
	struct cancellation cancellation TPE_ON_EXIT(drop_cancelled) = {
	        .pool = pool, .now = drain ? -1 : tpe_now()};

	pthread_mutex_lock(&pool->lock);
	cancellation.keeps_one_shots = !drain && pool->config.keep_timers;
	pthread_mutex_unlock(&pool->lock);
	tpe_lock(&keeper->lock);
	keeper->closed = true;
	tpe_heap_extract(&keeper->heap, is_cancelled, &cancellation);
	unlock_and_wake_if(keeper, true);
	drop_cancelled(&cancellation);
}

static void add_to_stats(struct tpe_extension *extension, tpe_stats *stats)
{
	struct tpe_timekeeper *const keeper = keeper_of(extension);

	tpe_lock(&keeper->lock);
	stats->cancelled += keeper->cancelled;
	stats->dropped += keeper->cancelled;
	tpe_unlock(&keeper->lock);
}

static bool has_due_timer(struct tpe_extension *extension)
{
	struct tpe_timekeeper *const keeper = keeper_of(extension);

	tpe_lock(&keeper->lock);
	const bool due = tpe_heap_first_due(&keeper->heap, tpe_now()) != NULL;

	tpe_unlock(&keeper->lock);
	return due;
}

static void destroy(struct tpe_extension *extension)
{
	struct tpe_timekeeper *const keeper = keeper_of(extension);

	free(keeper->heap.entries);
	free(keeper);
}

int tpe_timekeeper_of(tpe_pool *pool, struct tpe_visit *visit, struct tpe_timekeeper **out)
{
	static const struct tpe_extension_ops ops = {shut_down, add_to_stats, destroy,
	                                             has_due_timer};
	struct tpe_extension *const extension =
	        tpe_extension_of(pool, TPE_TIMERS_SLOT, &ops, sizeof(**out));

	if (!extension)
		return -ENOMEM;
	*out = keeper_of(extension);
	if (likely(tpe_load(&(*out)->started)))
		return 0;
	tpe_visit_ensure(visit, pool);
	return start_thread(*out);
}
