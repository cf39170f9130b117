/* Submitters that wait for room. */
#include "submit.h"
#include "worker.h"

/* Lets the workers free a fair part of the places between two looks at their cache line. */
enum { PLACES_PER_PAUSE = 8, MAX_PAUSES_PER_LOOK = 96 };

struct room_wait {
	tpe_pool *pool;
	int64_t wanted;            /* vacant places */
	const struct tpe_job *job; /* that is being submitted, or NULL */
	tpe_instant deadline;
};

static bool may_go_on(const struct room_wait *wait)
{
	return tpe_room_vacant(&wait->pool->room) >= wait->wanted || !tpe_is_running(wait->pool);
}

static bool spin(const struct room_wait *wait)
{
	struct tpe_spin_record *const record = &tpe_this_thread.spins;
	const uint64_t pauses = tpe_load(&wait->pool->room.capacity) / PLACES_PER_PAUSE + 1;
	tpe_instant since = 0;

	if (!wait->pool->multicore || !tpe_seekers_alone(&wait->pool->room.submitters) ||
	    !tpe_spin_is_worth_trying(record))
		return false;
	do {
		tpe_pause(pauses < MAX_PAUSES_PER_LOOK ? (unsigned)pauses : MAX_PAUSES_PER_LOOK);
		if (may_go_on(wait))
			return tpe_spin_note(record, true);
	} while (tpe_spin_has_time(&since, TPE_WAITER_SPIN));
	return tpe_spin_note(record, false);
}

static size_t count_followers(const struct tpe_job *job, const tpe_pool *pool)
{
	return job && job->ops->count_followers ? job->ops->count_followers(job, pool) : 0;
}

/* The places that cannot become vacant for as long as the calling thread waits. */
static uint64_t count_withheld(const struct room_wait *wait)
{
	const tpe_pool *const pool = wait->pool;
	uint64_t places = count_followers(wait->job, pool);

	for (const struct tpe_holdup *holdup = tpe_this_thread.holdup; holdup;
	     holdup = holdup->outer)
		places += count_followers(holdup->job, pool);
	return places + (pool->room.kind == TPE_ROOM_HAND_OFF && tpe_serving_worker_of(pool));
}

/*
 * For a parked thread that counts as waiting and sees no room. Only workers make room, and each
 * looked for it after the last that it made, so if all of them are here then none will come. Nor
 * will it if the waiters withhold every place that there can be.
 */
static bool is_deadlocked(tpe_pool *pool, bool is_worker, bool withholds)
{
	pthread_mutex_lock(&pool->lock); /* without it, the count may dip for a moment */
	const uint32_t workers = tpe_count_of(pool->control) + pool->being_replaced;
	const uint64_t places =
	        pool->room.kind == TPE_ROOM_HAND_OFF ? workers : pool->room.capacity;
	const bool deadlocked = (is_worker && tpe_load(&pool->workers_awaiting_room) >= workers) ||
	                        (withholds && tpe_load(&pool->places_withheld) >= places);

	pthread_mutex_unlock(&pool->lock);
	return deadlocked;
}

/* Whether waiting could end only by a wake-up. A thread that failed to start is worth a retry. */
static bool has_all_workers(tpe_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	const bool all = (uint32_t)pool->threads >= pool->max_workers;

	pthread_mutex_unlock(&pool->lock);
	return all;
}

static int sleep_until_woken(const struct room_wait *wait, const struct tpe_seeker *seeker,
                             tpe_duration retry_after)
{
	const tpe_instant retry = tpe_deadline(retry_after);
	int status = 0;

	while (status == 0 && !tpe_load(&seeker->woken) && !tpe_passed(retry)) {
		tpe_wait_sleep(wait->deadline, retry_after);
		status = tpe_wait_status(wait->deadline, TPE_INTERRUPTIBLE);
	}
	return status;
}

/* For a thread that may itself be why there is no room. */
static int sleep_unless_deadlocked(const struct room_wait *wait, const struct tpe_seeker *seeker)
{
	tpe_pool *const pool = wait->pool;
	const bool is_worker = tpe_serving_worker_of(pool) != NULL;
	const uint64_t withheld = count_withheld(wait);
	int status = 0;

	tpe_add(&pool->places_withheld, withheld);
	tpe_add(&pool->workers_awaiting_room, is_worker);
	if (is_deadlocked(pool, is_worker, withheld > 0))
		status = may_go_on(wait) ? 0 : -EDEADLK;
	else /* nobody tells us when more tasks line up behind ours */
		status = sleep_until_woken(wait, seeker, TPE_RESCUE_INTERVAL);
	tpe_sub(&pool->workers_awaiting_room, is_worker);
	tpe_sub(&pool->places_withheld, withheld);
	return status;
}

static int park(const struct room_wait *wait)
{
	tpe_pool *const pool = wait->pool;
	const bool may_deadlock = tpe_serving_worker_of(pool) || tpe_this_thread.holdup ||
	                          (wait->job && wait->job->ops->count_followers);
	struct tpe_seeker seeker;
	int status = 0;

	tpe_seekers_park(&pool->room.submitters, &seeker);
	for (bool stays = true;
	     stays && status == 0 && !tpe_load(&seeker.woken) && !may_go_on(wait);) {
		/* One that wants no place can miss its turn to one that does. */
		stays = wait->wanted > 0 && has_all_workers(pool);
		status = may_deadlock
		                 ? sleep_unless_deadlocked(wait, &seeker)
		                 : sleep_until_woken(wait, &seeker,
		                                     stays ? TPE_FOREVER : TPE_RESCUE_INTERVAL);
	}
	tpe_seekers_unpark(&pool->room.submitters, &seeker);
	return status;
}

/* Returns 0 when it is worth trying again. */
static int seek_room(const struct room_wait *wait)
{
	tpe_seekers_arrive(&wait->pool->room.submitters);
	const int status = spin(wait) ? 0 : park(wait);

	tpe_seekers_depart(&wait->pool->room.submitters);
	return status;
}

/* Those who freed places while we searched woke nobody, and we take one at most. */
static void pass_on(const struct room_wait *wait)
{
	struct tpe_room *const room = &wait->pool->room;

	if (tpe_seekers_all_parked(tpe_load(&room->submitters.counts)) &&
	    tpe_room_vacant(room) >= wait->wanted)
		tpe_seekers_wake_one(&room->submitters);
}

int tpe_await_room(tpe_pool *pool, const tpe_task *task, tpe_instant deadline)
{
	TPE_VISIT(visit, pool, TPE_VISIT_ONLY);
	const struct room_wait wait TPE_ON_EXIT(pass_on) = {
	        pool, task ? 1 : 0, task ? tpe_job_of(task) : NULL, deadline};
	enum tpe_admission admission = TPE_SATURATED;
	int status = 0;

	while (status == 0 && admission == TPE_SATURATED) {
		if (!task && may_go_on(&wait))
			return 0;
		status = tpe_wait_status(deadline, TPE_INTERRUPTIBLE);
		if (status == 0)
			status = seek_room(&wait);
		/* A stop interrupts the pool's own tasks too, and they should hear of the stop. */
		if (task && (status == 0 || status == -EDEADLK || !tpe_is_running(pool)))
			admission = tpe_admit(pool, task, &visit);
	}

	const int refusal = task ? tpe_refuse(pool, admission) : 0;

	return admission == TPE_SATURATED ? status : refusal;
}
