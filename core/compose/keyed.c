/*
 * Keyed order. A key with tasks has exactly one job, which is queued, running, or in the hands of
 * a submitter or handler. In those last hands nothing else would keep the pool from terminating
 * with the key's other tasks unrun, so the strand then holds the pool.
 */
#include "../backlog.h"
#include "../submit.h"
#include "extensions.h"
#include "parcel.h"
#include "strands.h"

enum {
	SHARD_BITS = 6,
	SHARDS = 1 << SHARD_BITS,
	TASKS_PER_TURN = 16,
};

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

struct keys {
	struct tpe_extension extension;
	struct tpe_shard shards[SHARDS];
};

/* One owner's time with a strand. It ends by passing the strand on, even if the thread exits. */
struct turn {
	struct tpe_strand *strand; /* NULL once it has gone or is somebody else's */
	tpe_pool *pool;
	tpe_task task;
	bool has_more;             /* there may be a ready task, and the strand holds no hold */
	enum tpe_strand_hold hold; /* to end with the turn */
};

static struct tpe_strand *strand_of(const struct tpe_job *job)
{
	return TPE_CONTAINER(job, struct tpe_strand, job);
}

static void lock_shard(struct tpe_shard *shard)
{
	tpe_lock_with(&shard->lock, TPE_BACKOFF_STREAMING);
}

/* Needs the shard's lock. */
static void hold_pool(struct tpe_strand *strand)
{
	if (strand->hold == TPE_NO_HOLD)
		strand->hold = tpe_pool_enter(strand->shard->pool, TPE_VISIT_HOLD) ? TPE_HOLDING
		                                                                   : TPE_VISITING;
}

/* Needs the ready lock. After a stop, the tasks are the drain's. */
static bool take_ready(struct turn *turn)
{
	struct tpe_shard *const shard = turn->strand->shard;

	if (tpe_state_of(tpe_control(turn->pool)) >= TPE_STOP ||
	    !tpe_task_list_pop(&turn->strand->ready, &turn->task))
		return false;
	tpe_store(&shard->left, shard->left + 1);
	return true;
}

/* The turn's task has had its outcome. Returns false if no other takes its place. */
static bool advance(struct turn *turn)
{
	struct tpe_strand *const strand = turn->strand;
	struct tpe_shard *const shard = strand->shard;

	if (turn->has_more) {
		tpe_lock(&shard->ready_lock);
		const bool taken = take_ready(turn);

		turn->has_more = strand->ready.first != NULL;
		tpe_unlock(&shard->ready_lock);
		if (taken)
			return true;
	}
	lock_shard(shard);
	/* Holds are taken only before the first advance of a turn. */
	if (strand->hold != TPE_NO_HOLD)
		turn->hold = strand->hold;
	strand->hold = TPE_NO_HOLD;
	strand->admitted = true;

	/* Only we, or a drain that holds the shard's lock, could change whether any is ready. */
	bool taken = strand->ready.first || strand->waiting.first;

	if (taken) {
		tpe_lock(&shard->ready_lock);
		/* Leaving the others be lets their blocks grow large. */
		if (!strand->ready.first)
			tpe_task_list_splice(&strand->ready, &strand->waiting);
		taken = take_ready(turn);
		turn->has_more = strand->ready.first != NULL;
		strand->orphaned = !taken;
		tpe_unlock(&shard->ready_lock);
	} else {
		tpe_strand_remove(&shard->strands, strand);
	}
	tpe_unlock(&shard->lock);
	if (!taken)
		turn->strand = NULL;
	return taken;
}

/* Sends the strand to the back of the queue, with the place that its current task has. */
static int requeue(struct turn *turn)
{
	struct tpe_job *const job = &turn->strand->job;
	const tpe_task task = tpe_job_task(job, turn->task.priority);

	turn->strand->current = turn->task;
	tpe_job_move(job, TPE_LOOSE, NULL);

	const int status = tpe_enqueue_owed(turn->pool, &task);

	if (status == 0)
		turn->strand = NULL;
	return status;
}

static void end_turn(struct turn *turn)
{
	while (turn->strand && advance(turn)) {
		const int status = requeue(turn);

		if (status != 0)
			tpe_drop_loose(turn->pool, &turn->task, status);
	}
	if (turn->hold != TPE_NO_HOLD)
		tpe_pool_leave(turn->pool, turn->hold == TPE_HOLDING);
}

static struct turn turn_with(struct tpe_strand *strand)
{
	return (struct turn){
	        .strand = strand, .pool = strand->shard->pool, .task = strand->current};
}

/* With nothing else queued, going to the back would only move the key to another processor. */
static bool is_unrivalled(const tpe_pool *pool)
{
	return tpe_count_of(tpe_control(pool)) <= tpe_load(&pool->max_workers) &&
	       tpe_queue_size(pool) == 0;
}

static void run_strand(struct tpe_job *job, struct tpe_frame *frame, enum tpe_footing footing)
{
	struct turn turn TPE_ON_EXIT(end_turn) = turn_with(strand_of(job));
	(void)footing;
	for (unsigned ran = 1;; ran++) {
		frame->error = tpe_run_loose(frame->pool, frame->worker, &turn.task, TPE_AS_NESTED);
		if (!advance(&turn))
			return;
		/* If the queue will not take it, it may as well go on here. */
		if (frame->worker && (ran % TASKS_PER_TURN != 0 || is_unrivalled(frame->pool)))
			tpe_room_free(&turn.pool->room, 1);
		else if (requeue(&turn) == 0)
			return;
	}
}

static void drop_strand(struct tpe_job *job, int why)
{
	struct turn turn TPE_ON_EXIT(end_turn) = turn_with(strand_of(job));

	if (why != 0)
		tpe_drop_loose(NULL, &turn.task, why);
}

static const tpe_task *current_task(const struct tpe_job *job)
{
	return &strand_of(job)->current;
}

static void hold_while_evicted(struct tpe_job *job)
{
	struct tpe_shard *const shard = strand_of(job)->shard;

	lock_shard(shard);
	hold_pool(strand_of(job));
	tpe_unlock(&shard->lock);
}

/* Nothing withdraws a strand, so only its table ever frees it. */
static const struct tpe_job_ops strand_ops = {.run = run_strand,
                                              .drop = drop_strand,
                                              .cargo = current_task,
                                              .evicted = hold_while_evicted,
                                              .exclusive = true};

struct stripped {
	struct tpe_drain *drain;
	struct tpe_task_list tasks;
};

static void hand_back(struct stripped *stripped)
{
	for (tpe_task task; tpe_task_list_pop(&stripped->tasks, &task);) {
		tpe_room_free(&stripped->drain->pool->room, 1);
		tpe_drain_task(stripped->drain, task);
	}
}

static void hand_back_waiting(struct tpe_extension *extension, struct tpe_drain *drain)
{
	struct keys *const keys = TPE_CONTAINER(extension, struct keys, extension);

	for (size_t i = 0; drain && i < SHARDS; i++) {
		struct tpe_shard *const shard = &keys->shards[i];
		struct stripped stripped TPE_ON_EXIT(hand_back) = {.drain = drain};

		lock_shard(shard);
		tpe_lock(&shard->ready_lock);
		tpe_strands_strip(&shard->strands, &stripped.tasks);
		tpe_store(&shard->left, shard->joined);
		tpe_unlock(&shard->ready_lock);
		tpe_unlock(&shard->lock);
		hand_back(&stripped);
	}
}

static void count_waiting(struct tpe_extension *extension, tpe_stats *stats)
{
	struct keys *const keys = TPE_CONTAINER(extension, struct keys, extension);

	for (struct tpe_shard *shard = keys->shards; shard < keys->shards + SHARDS; shard++) {
		const uint64_t left = tpe_load(&shard->left);

		stats->queued += tpe_load(&shard->joined) - left;
	}
}

static void destroy_keys(struct tpe_extension *extension)
{
	struct keys *const keys = TPE_CONTAINER(extension, struct keys, extension);

	for (size_t i = 0; i < SHARDS; i++)
		tpe_strand_table_free(&keys->shards[i].strands);
	free(keys);
}

/* Each step can be undone, so distinct keys have distinct hashes. */
static uint64_t hash_of(uint64_t key)
{
	const uint64_t odd = 0x9e3779b97f4a7c15;

	key = (key ^ key >> 32) * odd;
	key = (key ^ key >> 32) * odd;
	return key ^ key >> 32;
}

/* Needs the shard's lock. `forced` is for a task that a handler has accepted already. */
static enum tpe_admission wait_in_line(struct tpe_strand *strand, const tpe_task *task, bool forced)
{
	struct tpe_shard *const shard = strand->shard;
	tpe_pool *const pool = shard->pool;

	if (!strand->admitted)
		hold_pool(strand);
	/* After the hold; and under the lock, which the drain takes after a stop. */
	if (tpe_state_of(tpe_control(pool)) > (forced ? TPE_SHUTDOWN : TPE_RUNNING))
		return TPE_SHUT_DOWN;
	if (forced)
		tpe_room_overdraw(&pool->room);
	else if (tpe_room_take(&pool->room, 1) == 0)
		return TPE_SATURATED;
	if (!tpe_task_list_push(&strand->waiting, task)) {
		tpe_room_free(&pool->room, 1);
		return TPE_NO_MEMORY;
	}
	tpe_store(&shard->joined, shard->joined + 1);
	return TPE_ADMITTED;
}

/* Puts the task behind its key's others, or else makes it *fresh, a strand that the caller owns. */
static enum tpe_admission join_key(tpe_pool *pool, uint64_t key, const tpe_task *task, bool forced,
                                   struct tpe_strand **fresh)
{
	static const struct tpe_extension_ops ops = {hand_back_waiting, count_waiting,
	                                             destroy_keys};
	struct tpe_extension *const extension =
	        tpe_extension_of(pool, TPE_KEYS_SLOT, &ops, sizeof(struct keys));
	const uint64_t hash = hash_of(key);
	enum tpe_admission admission = TPE_NO_MEMORY;

	if (!extension)
		return TPE_NO_MEMORY;

	struct tpe_shard *const shard = &TPE_CONTAINER(extension, struct keys, extension)
	                                         ->shards[hash >> (64 - SHARD_BITS)];

	lock_shard(shard);
	struct tpe_strand *strand = tpe_strand_find(&shard->strands, hash);

	if (!shard->pool)
		shard->pool = pool;
	if (strand) {
		admission = wait_in_line(strand, task, forced);
	} else if ((strand = tpe_strand_add(&shard->strands, hash))) {
		strand->job = (struct tpe_job){.ops = &strand_ops, .references = 1};
		strand->current = *task;
		strand->shard = shard;
		*fresh = strand;
	}
	tpe_unlock(&shard->lock);
	return admission;
}

static enum tpe_admission admit_keyed(tpe_pool *pool, uint64_t key, const tpe_task *task,
                                      struct tpe_visit *visit)
{
	struct tpe_strand *fresh = NULL;
	enum tpe_admission admission = join_key(pool, key, task, false, &fresh);

	if (!fresh)
		return admission;

	const tpe_task wrapper = tpe_job_task(&fresh->job, task->priority);

	admission = tpe_admit(pool, &wrapper, visit);
	if (admission != TPE_ADMITTED) {
		/* Others may have joined meanwhile, and need a worker. */
		tpe_visit_ensure(visit, pool);
		drop_strand(&fresh->job, 0);
	}
	return admission;
}

/* A policy gets a rejected task as a parcel, so that whatever it does respects the key. */

static enum tpe_admission resubmit_rejected(struct tpe_job *job, tpe_pool *pool,
                                            struct tpe_visit *visit)
{
	const struct tpe_parcel *const parcel = TPE_CONTAINER(job, struct tpe_parcel, job);
	const enum tpe_admission admission = admit_keyed(pool, parcel->key, &parcel->cargo, visit);

	if (admission == TPE_ADMITTED)
		tpe_parcel_free(job);
	return admission;
}

/* Returns true if the task had to join its key instead. */
static bool run_or_join(const struct tpe_parcel *parcel, struct tpe_frame *frame)
{
	TPE_VISIT(visit, parcel->home, TPE_VISIT_HOLD);
	struct tpe_strand *fresh = NULL;
	const enum tpe_admission admission =
	        join_key(parcel->home, parcel->key, &parcel->cargo, true, &fresh);

	if (fresh)
		run_strand(&fresh->job, frame, TPE_AS_NESTED);
	else if (admission != TPE_ADMITTED)
		tpe_drop_loose(frame->pool, &parcel->cargo,
		               admission == TPE_NO_MEMORY ? -ENOMEM : -ECANCELED);
	return !fresh && admission == TPE_ADMITTED;
}

static void free_parcel(struct tpe_job *const *job)
{
	tpe_parcel_free(*job);
}

static void run_rejected(struct tpe_job *job, struct tpe_frame *frame, enum tpe_footing footing)
{
	struct tpe_job *const owned TPE_ON_EXIT(free_parcel) = job;
	const struct tpe_parcel *const parcel = TPE_CONTAINER(job, struct tpe_parcel, job);

	(void)footing;
	/* Running it would have slowed the submitter down. A task might wait for itself, though. */
	if (run_or_join(parcel, frame) && !frame->outer && !tpe_this_thread.worker &&
	    parcel->home->room.kind != TPE_ROOM_UNLIMITED)
		tpe_await_room(parcel->home, NULL, TPE_FOREVER);
}

static TPE_COLD int reject_keyed(tpe_pool *pool, uint64_t key, const tpe_task *task,
                                 enum tpe_admission refusal)
{
	static const struct tpe_job_ops ops = {TPE_PARCEL_OPS, .run = run_rejected,
	                                       .admit = resubmit_rejected};
	struct tpe_parcel *const parcel = tpe_parcel_new(&ops, task);

	if (!parcel)
		return -ENOMEM;
	parcel->key = key;
	parcel->home = pool;
	tpe_pool_retain(pool);

	const tpe_task wrapper = tpe_job_task(&parcel->job, task->priority);
	const int status = tpe_reject(pool, &wrapper, refusal);

	if (status != 0)
		tpe_parcel_free(&parcel->job);
	return status;
}

int tpe_execute_keyed(tpe_pool *pool, uint64_t key, const tpe_task *task)
{
	const int status = tpe_check_submission(pool, task);

	if (unlikely(status != 0))
		return status;
	TPE_PROBE(submit, pool, task->run, task->arg);

	TPE_PENDING_VISIT(visit);
	const enum tpe_admission admission = admit_keyed(pool, key, task, &visit);

	return likely(admission == TPE_ADMITTED) ? 0 : reject_keyed(pool, key, task, admission);
}
