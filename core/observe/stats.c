#include "../worker.h"
#include "latency.h"

static uint64_t count_queued(tpe_pool *pool)
{
	const int64_t live = (int64_t)(tpe_queue_size(pool) - tpe_load(&pool->dead_entries));
	/* A hand-off is not waiting. What overdrew the room is. */
	const int64_t most =
	        pool->room.kind == TPE_ROOM_HAND_OFF ? -tpe_room_vacant(&pool->room) : live;

	return live <= 0 || most <= 0 ? 0 : (uint64_t)(live < most ? live : most);
}

static void read_extensions(const tpe_pool *pool, tpe_stats *stats)
{
	for (size_t i = 0; i < TPE_EXTENSIONS; i++) {
		struct tpe_extension *const extension = tpe_load_ptr(&pool->extensions[i]);

		if (extension)
			extension->ops->add_to_stats(extension, stats);
	}
}

static void read_workers(tpe_pool *pool, tpe_stats *stats)
{
	const struct tpe_worker *worker = NULL;

	pthread_mutex_lock(&pool->lock);
	stats->core_threads = pool->core_threads;
	stats->max_threads = (int)pool->max_workers;
	stats->capacity = pool->room.capacity;
	stats->threads = pool->threads;
	stats->largest = pool->largest;
	stats->completed = pool->completed_by_departed;
	TAILQ_FOREACH (worker, &pool->workers, link) {
		stats->active += worker->enlisted &&
		                 tpe_activity_of(tpe_load(&worker->activity)) == TPE_BUSY;
		stats->completed += tpe_load(&worker->completed);
	}
	pthread_mutex_unlock(&pool->lock);
}

static void read_counters(const tpe_pool *pool, tpe_stats *stats)
{
	uint64_t counts[TPE_COUNTERS];

	for (size_t i = 0; i < TPE_COUNTERS; i++)
		counts[i] = tpe_load(&pool->counters[i]);
	stats->rejected_saturated = counts[TPE_COUNT_REJECTED + TPE_REJECT_SATURATED];
	stats->rejected_shutdown = counts[TPE_COUNT_REJECTED + TPE_REJECT_SHUTDOWN];
	stats->rejected_no_thread = counts[TPE_COUNT_REJECTED + TPE_REJECT_NO_THREAD];
	stats->rejected =
	        stats->rejected_saturated + stats->rejected_shutdown + stats->rejected_no_thread;
	stats->cancelled = counts[TPE_COUNT_CANCELLED];
	stats->expired = counts[TPE_COUNT_EXPIRED];
	stats->dropped = counts[TPE_COUNT_DISCARDED] + stats->cancelled + stats->expired;
	stats->returned = counts[TPE_COUNT_RETURNED];
	stats->caller_ran = counts[TPE_COUNT_CALLER_RAN];
	stats->failed = counts[TPE_COUNT_FAILED];
}

int tpe_pool_stats(tpe_pool *pool, tpe_stats *stats)
{
	const int status =
	        stats && stats->struct_size >= sizeof(*stats) ? tpe_pool_check(pool) : -EINVAL;

	if (status != 0)
		return status;
	*stats = (tpe_stats){.struct_size = stats->struct_size};
	read_counters(pool, stats);
	stats->queued = count_queued(pool);
	read_extensions(pool, stats);
	read_workers(pool, stats);
	tpe_latency_report(pool, stats);
	return 0;
}
