/* The steps of submission, for what is built on it. */
#ifndef TPE_SUBMIT_H
#define TPE_SUBMIT_H

#include "job.h"

TPE_INLINE int tpe_check_submission(const tpe_pool *pool, const tpe_task *task)
{
	return likely(task && task->run && !task->flags) ? tpe_pool_check(pool) : -EINVAL;
}

/* The cascade, without the policy or any count. Begins the visit before it calls the factory. */
enum tpe_admission tpe_admit(tpe_pool *pool, const tpe_task *task, struct tpe_visit *visit);
/* Counts a refusal and consults the policy. Returns the submitter's result. */
int tpe_reject(tpe_pool *pool, const tpe_task *task, enum tpe_admission refusal);
/* Counts a refusal that the policy will not see, and returns its error. */
int tpe_refuse(tpe_pool *pool, enum tpe_admission refusal);

/*
 * Queues work that the pool accepted earlier and that has a place already, also in SHUTDOWN. The
 * caller is a worker of the pool or holds it. Returns 0, -ENOMEM, or -ESHUTDOWN after a stop, and
 * the place is then free.
 */
int tpe_enqueue_owed(tpe_pool *pool, const tpe_task *task);
void tpe_enqueue_or_drop(tpe_pool *pool, const tpe_task *task);

/* After offers: finds a worker, given the state word from before them. False if there is none. */
bool tpe_ensure_worker(tpe_pool *pool, uint32_t control_before);

/* Waits until the pool admits the task. With a NULL task, until it is not overdrawn. */
int tpe_await_room(tpe_pool *pool, const tpe_task *task, tpe_instant deadline);

#endif
