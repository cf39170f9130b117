/* Running a key's tasks, and passing the key on. */
#include "turns.h"

#include "../run.h"
#include "../submit.h"

enum { TASKS_PER_TURN = 16 };

/* One owner's time with a strand. It ends by passing the strand on, even if the thread exits. */
struct turn {
	struct tpe_holdup holdup; /* its job is the strand's */
	tpe_pool *pool;
	tpe_task task;
	bool has_more;             /* there may be a ready task, and the strand holds no hold */
	enum tpe_strand_hold hold; /* to end with the turn */
};

static struct tpe_strand *strand_of(const struct tpe_job *job)
{
	return TPE_CONTAINER(job, struct tpe_strand, job);
}

static struct tpe_strand *strand_in(const struct turn *turn)
{
	return strand_of(turn->holdup.job);
}

void tpe_strand_hold_pool(struct tpe_strand *strand)
{
	if (strand->hold == TPE_NO_HOLD)
		strand->hold = tpe_pool_enter(strand->shard->pool, TPE_VISIT_HOLD) ? TPE_HOLDING
		                                                                   : TPE_VISITING;
}

/* Needs the ready lock. After a stop, the tasks are the drain's. */
static bool take_ready(struct turn *turn)
{
	struct tpe_shard *const shard = strand_in(turn)->shard;

	if (tpe_state_of(tpe_control(turn->pool)) >= TPE_STOP ||
	    !tpe_task_list_pop(&strand_in(turn)->ready, &turn->task))
		return false;
	tpe_store(&shard->left, shard->left + 1);
	return true;
}

/* The turn's task has had its outcome. Returns false if no other takes its place. */
static bool advance(struct turn *turn)
{
	struct tpe_strand *const strand = strand_in(turn);
	struct tpe_shard *const shard = strand->shard;

	if (turn->has_more) {
		tpe_lock(&shard->ready_lock);
		const bool taken = take_ready(turn);

		turn->has_more = strand->ready.first != NULL;
		tpe_unlock(&shard->ready_lock);
		if (taken)
			return true;
	}
	tpe_shard_lock(shard);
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
		turn->holdup.job = NULL;
	return taken;
}

/* Sends the strand to the back of the queue, with the place that its current task has. */
static int requeue(struct turn *turn)
{
	struct tpe_strand *const strand = strand_in(turn);
	const tpe_task task = tpe_job_task(&strand->job, turn->task.priority);

	strand->current = turn->task;
	tpe_job_move(&strand->job, TPE_LOOSE, NULL);
	turn->holdup.job = NULL; /* already, since the factory may run after the offer */

	const int status = tpe_enqueue_owed(turn->pool, &task);

	if (status != 0)
		turn->holdup.job = &strand->job;
	return status;
}

static void end_turn(struct turn *turn)
{
	tpe_this_thread.holdup = turn->holdup.outer;
	while (turn->holdup.job && advance(turn)) {
		const int status = requeue(turn);

		if (status != 0)
			tpe_drop_loose(turn->pool, &turn->task, status);
	}
	if (turn->hold != TPE_NO_HOLD)
		tpe_pool_leave(turn->pool, turn->hold == TPE_HOLDING);
}

static void begin_turn(struct turn *turn, const struct tpe_job *job)
{
	*turn = (struct turn){.holdup = {tpe_this_thread.holdup, job},
	                      .pool = strand_of(job)->shard->pool,
	                      .task = strand_of(job)->current};
	tpe_this_thread.holdup = &turn->holdup;
}

/* With nothing else queued, going to the back would only move the key to another processor. */
static bool is_unrivalled(const tpe_pool *pool)
{
	return tpe_count_of(tpe_control(pool)) <= tpe_load(&pool->max_workers) &&
	       tpe_queue_size(pool) == 0;
}

void tpe_strand_run(struct tpe_job *job, struct tpe_frame *frame, enum tpe_footing footing)
{
	struct turn turn TPE_ON_EXIT(end_turn);

	begin_turn(&turn, job);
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

void tpe_strand_drop(struct tpe_job *job, int why)
{
	struct turn turn TPE_ON_EXIT(end_turn);

	begin_turn(&turn, job);
	if (why != 0)
		tpe_drop_loose(NULL, &turn.task, why);
	/* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): end_turn() unlinks it */
}

static const tpe_task *current_task(const struct tpe_job *job)
{
	return &strand_of(job)->current;
}

static void hold_while_evicted(struct tpe_job *job)
{
	struct tpe_shard *const shard = strand_of(job)->shard;

	tpe_shard_lock(shard);
	tpe_strand_hold_pool(strand_of(job));
	tpe_unlock(&shard->lock);
}

static size_t count_followers(const struct tpe_job *job, const tpe_pool *pool)
{
	const struct tpe_strand *const strand = strand_of(job);
	struct tpe_shard *const shard = strand->shard;

	if (shard->pool != pool)
		return 0;
	tpe_shard_lock(shard);
	tpe_lock(&shard->ready_lock);
	const size_t count =
	        tpe_task_list_length(&strand->ready) + tpe_task_list_length(&strand->waiting);

	tpe_unlock(&shard->ready_lock);
	tpe_unlock(&shard->lock);
	return count;
}

/* Nothing withdraws a strand, so only its table ever frees it. */
const struct tpe_job_ops tpe_strand_ops = {.run = tpe_strand_run,
                                           .drop = tpe_strand_drop,
                                           .cargo = current_task,
                                           .evicted = hold_while_evicted,
                                           .count_followers = count_followers,
                                           .exclusive = true};
