/* Waiting for a group, and running its members meanwhile. */
#include "../worker.h"
#include "group.h"

/* Nothing tells a waiter when a member on its way into the queue gets there. */
#define LOOSE_MEMBER_RECHECK TPE_MILLISECONDS

struct group_wait {
	tpe_group *group; /* NULL once the wait is over */
	bool helps;
};

enum help { HELPED, NONE_QUEUED, ONE_IS_LOOSE };

/* Newest first, which keeps a recursion depth-first. */
static enum help help(tpe_group *group)
{
	enum help result = NONE_QUEUED;

	tpe_group_lock(group);
	for (struct tpe_member *member = TAILQ_LAST(&group->members, tpe_members); member;
	     member = TAILQ_PREV(member, tpe_members, link)) {
		struct tpe_job *const job = &member->future.job;

		tpe_job_lock(job);
		if (job->phase == TPE_QUEUED && job->pool == group->pool) {
			tpe_group_unlock(group);
			return tpe_future_help_and_unlock(&member->future) ? HELPED : NONE_QUEUED;
		}
		if (job->phase == TPE_LOOSE)
			result = ONE_IS_LOOSE;
		tpe_job_unlock(job);
	}
	tpe_group_unlock(group);
	return result;
}

static void rescue(tpe_pool *pool)
{
	if (tpe_count_of(tpe_control(pool)) > 0)
		return;

	/* The hold tells whether the pool is still there to ask. */
	TPE_VISIT(visit, pool, TPE_VISIT_HOLD);

	if (visit.holds)
		tpe_crew_rescue(pool);
}

/* Returns when there may be something new to see. */
static void make_progress(const struct group_wait *wait, tpe_instant deadline)
{
	tpe_group *const group = wait->group;
	const uint32_t joined = tpe_load(&group->joined);
	const enum help helped = wait->helps ? help(group) : NONE_QUEUED;
	struct tpe_waiter waiter;

	if (helped == HELPED ||
	    (group->pool->multicore && tpe_spin_until(&group->size, 0, deadline)))
		return;

	rescue(group->pool);
	tpe_waitlist_join(&group->waiters, &waiter);
	if (tpe_load(&group->size) > 0 && (!wait->helps || tpe_load(&group->joined) == joined))
		tpe_wait_sleep(deadline,
		               helped == ONE_IS_LOOSE ? LOOSE_MEMBER_RECHECK : TPE_WATCH_INTERVAL);
	tpe_waitlist_leave(&group->waiters, &waiter);
}

/* Needs the lock. */
static void sign_off(struct group_wait *wait)
{
	wait->group->waits--;
	wait->group->helpers -= wait->helps;
	wait->group = NULL;
}

static void give_up(struct group_wait *wait)
{
	tpe_group *const group = wait->group;

	if (!group)
		return;
	tpe_group_lock(group);
	sign_off(wait);
	tpe_group_unlock(group);
}

/* If the group is empty, ends the wait and stores its status. The last waiter starts a new round.
 */
static bool end_round(struct group_wait *wait, int *status)
{
	tpe_group *const group = wait->group;

	if (tpe_load(&group->size) > 0)
		return false;
	tpe_group_lock(group);
	const bool empty = group->size == 0;

	if (empty) {
		*status = group->round.status;
		tpe_store(&group->last_error, (uint32_t)group->round.error);
		sign_off(wait);
		if (group->waits == 0) {
			group->round = (struct tpe_verdict){0};
			group->cancelled = false;
			group->interrupting = false;
		}
	}
	tpe_group_unlock(group);
	return empty;
}

int tpe_group_await(tpe_group *group, tpe_instant deadline, enum tpe_patience patience)
{
	struct group_wait wait TPE_ON_EXIT(give_up) = {group, tpe_worker_of(group->pool) != NULL};
	bool interrupted = false;
	int status = 0;

	tpe_group_lock(group);
	group->waits++;
	group->helpers += wait.helps;
	tpe_group_unlock(group);
	while (!end_round(&wait, &status)) {
		status = tpe_wait_status(deadline, patience);
		if (status == -ETIMEDOUT) {
			rescue(group->pool);
			return status;
		}
		if (status == 0) {
			make_progress(&wait, deadline);
			continue;
		}
		/* The running members may be using the caller's stack. */
		tpe_group_cancel_members(group, false);
		interrupted = true;
		patience = TPE_UNINTERRUPTIBLE;
		deadline = TPE_FOREVER;
	}
	return interrupted ? -EINTR : status;
}
