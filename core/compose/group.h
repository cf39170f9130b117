/* Groups: membership (group.c) and waiting (group_wait.c). A loop keeps one on its stack. */
#ifndef TPE_COMPOSE_GROUP_H
#define TPE_COMPOSE_GROUP_H

#include "../future.h"

struct tpe_verdict {
	int status; /* what tpe_group_wait() returns */
	int error;
};

struct tpe_group {
	tpe_pool *pool;              /* constant */
	struct tpe_waitlist waiters; /* its lock guards the rest */
	uint32_t size;               /* also atomic: members, and cancellations in progress */
	uint32_t joined;             /* also atomic: changes with each new member */
	TAILQ_HEAD(tpe_members, tpe_member) members;
	struct tpe_verdict round; /* so far */
	uint32_t last_error;      /* also atomic: of the last round */
	unsigned waits;           /* calls in progress, which all get the round's verdict */
	unsigned helpers;         /* those of them that would run a member */
	bool cancelled;
	bool interrupting;
	bool abandoned; /* destroyed by a member */
};

struct tpe_member {
	tpe_future future;
	tpe_group *group;             /* constant */
	TAILQ_ENTRY(tpe_member) link; /* guarded by the group's lock */
};

_Static_assert(sizeof(struct tpe_member) <= TPE_CELL_BYTES, "a member fits a cell");

TPE_INLINE void tpe_group_lock(tpe_group *group)
{
	tpe_lock(&group->waiters.lock);
}

TPE_INLINE void tpe_group_unlock(tpe_group *group)
{
	tpe_unlock(&group->waiters.lock);
}

void tpe_group_init(tpe_group *group, tpe_pool *pool);
/* For a visitor of the pool. Adds a member that is no task of the user's, unless it is refused. */
bool tpe_group_try_add(tpe_group *group, tpe_run_fn *run, void *arg);
/* Drops the members not yet started. */
void tpe_group_cancel_members(tpe_group *group, bool interrupt);
int tpe_group_await(tpe_group *group, tpe_instant deadline, enum tpe_patience patience);

#endif
