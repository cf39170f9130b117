/* The ways out of the queue, other than to a worker. */
#ifndef TPE_BACKLOG_H
#define TPE_BACKLOG_H

#include "job.h"

/* A tpe_pool_shutdown_now() in progress. */
struct tpe_drain {
	tpe_pool *pool;
	tpe_reclaim_fn *reclaim;
	void *context;
	int64_t count;
};

/* For an entry that is out of the queue: frees its place and makes it loose. False if it is dead.
 */
bool tpe_backlog_release(tpe_pool *pool, tpe_task *entry);
/* Takes a submitter's own task out again. False if it has gone to have its outcome. */
bool tpe_backlog_take_back(tpe_pool *pool, const tpe_task *task);
/* After a withdrawal: frees the job's place, and the dead entries if there are many. */
void tpe_backlog_sweep(tpe_pool *pool);

void tpe_backlog_drain(struct tpe_drain *drain);
/* Hands back or drops one loose task. */
void tpe_drain_task(struct tpe_drain *drain, tpe_task task);

#endif
