/* Keyed order: submitting to a key, and handing its waiting tasks back after a stop. */
#include "../backlog.h"
#include "../submit.h"
#include "extensions.h"
#include "parcel.h"
#include "turns.h"

enum {
	SHARD_BITS = 6,
	SHARDS = 1 << SHARD_BITS,
};

struct keys {
	struct tpe_extension extension;
	struct tpe_shard shards[SHARDS];
};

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

		tpe_shard_lock(shard);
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
		tpe_strand_hold_pool(strand);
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
	static const struct tpe_extension_ops ops = {.shut_down = hand_back_waiting,
	                                             .add_to_stats = count_waiting,
	                                             .destroy = destroy_keys};
	struct tpe_extension *const extension =
	        tpe_extension_of(pool, TPE_KEYS_SLOT, &ops, sizeof(struct keys));
	const uint64_t hash = hash_of(key);
	enum tpe_admission admission = TPE_NO_MEMORY;

	if (!extension)
		return TPE_NO_MEMORY;

	struct tpe_shard *const shard = &TPE_CONTAINER(extension, struct keys, extension)
	                                         ->shards[hash >> (64 - SHARD_BITS)];

	tpe_shard_lock(shard);
	struct tpe_strand *strand = tpe_strand_find(&shard->strands, hash);

	if (!shard->pool)
		shard->pool = pool;
	if (strand) {
		admission = wait_in_line(strand, task, forced);
	} else if ((strand = tpe_strand_add(&shard->strands, hash))) {
		strand->job = (struct tpe_job){.ops = &tpe_strand_ops, .references = 1};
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
		tpe_strand_drop(&fresh->job, 0);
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
		tpe_strand_run(&fresh->job, frame, TPE_AS_NESTED);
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
