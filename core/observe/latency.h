/*
 * Histograms of queue wait and run time, from a sample of tasks. A sampled entry carries, in its
 * flags, the number of a stamp that holds the time of its offer.
 */
#ifndef TPE_OBSERVE_LATENCY_H
#define TPE_OBSERVE_LATENCY_H

#include "../pool.h"

struct tpe_sample {
	tpe_instant offered_at;
	uint32_t weight; /* the tasks that it stands for */
};

/* The calling thread's offers before its next sample. */
extern __thread size_t tpe_unsampled_offers __attribute__((visibility("hidden")));

/* How many of `count` offers go before the next sample. Counts those as made. */
TPE_INLINE size_t tpe_latency_skip(size_t count)
{
	const size_t skipped = count < tpe_unsampled_offers ? count : tpe_unsampled_offers;

	tpe_unsampled_offers -= skipped;
	return skipped;
}

/* Needs the pool's lock. False if memory is short. */
bool tpe_latency_prepare(tpe_pool *pool);
void tpe_latency_free(struct tpe_latencies *latencies);

/* Every stamped entry must be collected when it leaves the queue, which clears its flags. */
void tpe_latency_stamp(tpe_pool *pool, tpe_task *entry);
struct tpe_sample tpe_latency_collect(tpe_pool *pool, tpe_task *entry);
void tpe_latency_record(tpe_pool *pool, struct tpe_sample sample, tpe_instant started_at);

void tpe_latency_report(const tpe_pool *pool, tpe_stats *stats);

#endif
