/*
 * A key with tasks has exactly one job, which is queued, running, or in the hands of
 * a submitter or handler. In those last hands nothing else would keep the pool from terminating
 * with the key's other tasks unrun, so the strand then holds the pool.
 */
#ifndef TPE_COMPOSE_TURNS_H
#define TPE_COMPOSE_TURNS_H

#include "strands.h"

/* Like the FIFO, it has a lock for each side, so that a busy key's two ends do not contend. */
struct tpe_shard {
	struct tpe_spinlock lock TPE_OWN_LINE;
	/* Guarded by lock. */
	tpe_pool *pool; /* constant once it has had a strand */
	struct tpe_strand_table strands;
	uint64_t joined; /* also atomic: tasks that have ever had to wait */

	struct tpe_spinlock ready_lock TPE_OWN_LINE; /* nests inside lock */
	uint64_t left; /* atomic; written under ready_lock: those that wait no more */
};

TPE_INLINE void tpe_shard_lock(struct tpe_shard *shard)
{
	tpe_lock_with(&shard->lock, TPE_BACKOFF_STREAMING);
}

extern const struct tpe_job_ops tpe_strand_ops;

/* Needs the shard's lock. The hold lasts until the strand's next turn ends. */
void tpe_strand_hold_pool(struct tpe_strand *strand);
void tpe_strand_run(struct tpe_job *job, struct tpe_frame *frame, enum tpe_footing footing);
void tpe_strand_drop(struct tpe_job *job, int why);

#endif
