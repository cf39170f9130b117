/* Submitters that wait for room. */
#include "submit.h"
#include "worker.h"

/* Lets the workers free several places between two looks at their cache line. */
enum { PAUSES_PER_LOOK = 16 };

struct room_wait {
	tpe_pool *pool;
	int64_t wanted; /* vacant places */
	tpe_instant deadline;
};

static bool may_go_on(const struct room_wait *wait)
{
	return tpe_room_vacant(&wait->pool->room) >= wait->wanted || !tpe_is_running(wait->pool);
}

static bool spin(const struct room_wait *wait)
{
	struct tpe_spin_record *const record = &tpe_this_thread.spins;
	tpe_instant since = 0;

	if (!wait->pool->multicore || !tpe_seekers_alone(&wait->pool->room.submitters) ||
	    !tpe_spin_is_worth_trying(record))
		return false;
	do {
		tpe_pause(PAUSES_PER_LOOK);
		if (may_go_on(wait))
			return tpe_spin_note(record, true);
	} while (tpe_spin_has_time(&since, TPE_WAITER_SPIN));
	return tpe_spin_note(record, false);
}

/*
 * For a parked worker that has seen no room. Only workers make room, and each looked for it after
 * the last that it made, so if all of them are here then none will come.
 */
static bool all_workers_wait(tpe_pool *pool)
{
	return tpe_add(&pool->workers_awaiting_room, 1) + 1 >= tpe_count_of(tpe_control(pool));
}

static int park(const struct room_wait *wait)
{
	tpe_pool *const pool = wait->pool;
	struct tpe_seeker seeker;
	int status = 0;

	tpe_seekers_park(&pool->room.submitters, &seeker);
	if (!may_go_on(wait)) {
		const bool is_worker = tpe_worker_of(pool) != NULL;
		/* A pool below its maximum may yet start the thread that it could not before. */
		const tpe_instant retry =
		        tpe_deadline(tpe_crew_is_full(pool) ? TPE_FOREVER : TPE_RESCUE_INTERVAL);

		if (is_worker && all_workers_wait(pool) && !may_go_on(wait))
			status = -EDEADLK;
		while (status == 0 && !tpe_load(&seeker.woken) && !tpe_passed(retry)) {
			tpe_wait_sleep(tpe_sooner(wait->deadline, retry), TPE_FOREVER);
			status = tpe_wait_status(wait->deadline, TPE_INTERRUPTIBLE);
		}
		if (is_worker)
			tpe_sub(&pool->workers_awaiting_room, 1);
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

	if (tpe_seekers_all_parked(tpe_load(&room->submitters.counts)) && tpe_room_vacant(room) > 0)
		tpe_seekers_wake_one(&room->submitters);
}

int tpe_await_room(tpe_pool *pool, const tpe_task *task, tpe_instant deadline)
{
	const bool for_policy = tpe_rejecting_pool() == pool;
	TPE_VISIT(visit, pool, TPE_VISIT_ONLY);
	const struct room_wait wait TPE_ON_EXIT(pass_on) = {pool, task ? 1 : 0, deadline};
	enum tpe_admission admission = TPE_SATURATED;
	int status = 0;

	while (status == 0 && admission == TPE_SATURATED) {
		if (!task && may_go_on(&wait))
			return 0;
		status = tpe_wait_status(deadline, TPE_INTERRUPTIBLE);
		if (status == 0)
			status = seek_room(&wait);
		/* A stop interrupts the pool's own tasks too, and they should hear of the stop. */
		if (task && (status == 0 || !tpe_is_running(pool)))
			admission = tpe_admit(pool, task);
	}
	visit.rejecting = for_policy;

	const int refusal = task ? tpe_refuse(pool, admission) : 0;

	return admission == TPE_SATURATED ? status : refusal;
}
