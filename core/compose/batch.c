/* Many tasks with one reservation, one offer and one wake-up. */
#include "../backlog.h"
#include "../observe/latency.h"
#include "../run.h"
#include "../submit.h"

/* Keeps the queue's lock, and the wait for the first wake-up, short. */
enum { MAX_RUN = 1024 };

/* How many tasks at the front need nothing but a place and an offer. */
static size_t ordinary_prefix(const tpe_pool *pool, const tpe_task *tasks, size_t count)
{
	const uint32_t control = tpe_control(pool);
	const size_t limit = count < MAX_RUN ? count : MAX_RUN;
	size_t length = 0;

	if (tpe_state_of(control) != TPE_RUNNING || control == 0 ||
	    control < tpe_load(&pool->grow_below))
		return 0;
	while (length < limit && tasks[length].run && !tasks[length].flags &&
	       !tpe_job_of(&tasks[length]))
		length++;
	return tpe_load(&pool->sampling) ? tpe_latency_skip(length) : length;
}

static size_t offer_all(const struct tpe_queue *queue, const tpe_task *tasks, size_t count)
{
	size_t offered = 0;

	if (queue->ops.offer_many)
		return queue->ops.offer_many(queue->self, tasks, count);
	while (offered < count && queue->ops.offer(queue->self, &tasks[offered]) == 0)
		offered++;
	return offered;
}

/* A stop may have drained the queue before our offer. Returns how many tasks stay accepted. */
static size_t retract(tpe_pool *pool, const tpe_task *tasks, size_t offered)
{
	while (offered > 0 && tpe_backlog_take_back(pool, &tasks[offered - 1]))
		offered--;
	/* A later task has had its outcome, so these are part of the prefix. */
	for (size_t i = 0; i < offered; i++) {
		if (tpe_backlog_take_back(pool, &tasks[i]))
			tpe_drop_loose(pool, &tasks[i], -ECANCELED);
	}
	return offered;
}

/* Returns how many tasks it has queued. The others are left to the cascade. */
static size_t queue_run(tpe_pool *pool, const tpe_task *tasks, size_t count)
{
	TPE_VISIT(visit, pool, TPE_VISIT_HOLD);
	const uint32_t control = tpe_control(pool);

	if (tpe_state_of(control) != TPE_RUNNING)
		return 0;

	const size_t places = tpe_room_take(&pool->room, count);
	const size_t offered = places > 0 ? offer_all(&pool->queue, tasks, places) : 0;

	if (offered < places)
		tpe_room_free(&pool->room, places - offered);
	for (size_t i = 0; i < offered; i++)
		TPE_PROBE(submit, pool, tasks[i].run, tasks[i].arg);
	/* The hold lets a plain shutdown count them as accepted before it. */
	if (!tpe_is_serving(pool, tpe_control(pool)))
		return retract(pool, tasks, offered);
	if (offered > 0)
		tpe_ensure_worker(pool, control);
	return offered;
}

int tpe_execute_batch(tpe_pool *pool, const tpe_task *tasks, size_t count, size_t *accepted)
{
	if (!accepted)
		return -EINVAL;
	*accepted = 0;

	int status = tasks || count == 0 ? tpe_pool_check(pool) : -EINVAL;

	if (status != 0)
		return status;

	TPE_VISIT(visit, pool, TPE_VISIT_ONLY);

	while (status == 0 && *accepted < count) {
		const tpe_task *const next = &tasks[*accepted];
		const bool has_room =
		        pool->room.kind == TPE_ROOM_UNLIMITED || tpe_room_vacant(&pool->room) > 1;
		const size_t ordinary =
		        has_room ? ordinary_prefix(pool, next, count - *accepted) : 0;
		const size_t queued = ordinary > 0 ? queue_run(pool, next, ordinary) : 0;

		if (queued == 0)
			status = tpe_execute_task(pool, next);
		*accepted += queued > 0 ? queued : status == 0;
	}
	return status;
}
