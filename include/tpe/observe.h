/* Counters, metrics and diagnosis. */
#ifndef TPE_OBSERVE_H
#define TPE_OBSERVE_H

#include <tpe/base.h>

/**
 * tpe_pool_stats - read a pool's counters
 *
 * Start from TPE_STATS_INIT. The figures are exact whenever the pool is at rest. Every task that
 * the pool took then counts in one of queued, active, completed, caller_ran, dropped and returned,
 * and so does each run of a timer. A rejection is counted whatever the policy then does with the
 * task, and so is a failure of tpe_try_execute() or tpe_execute_timed().
 *
 * The latencies are zero unless the histograms setting is on. They come from a sample: every task
 * while a thread submits fewer than about 2,000 a second, thinning out to one in 4,096, with each
 * sample weighted by the tasks that it stands for. Percentiles are at most 12.5% too high, and
 * `max` is the largest sample. A key's turn on a worker counts as one task.
 */
typedef struct tpe_latency {
	uint64_t count;
	tpe_duration p50, p99, max;
} tpe_latency;
typedef struct tpe_stats {
	size_t struct_size;
	int core_threads, max_threads;
	int threads, active, largest;
	uint64_t queued;     /* waiting in the queue or for their key */
	uint64_t completed;  /* run to their end by workers */
	uint64_t rejected;   /* the sum of the three reasons below */
	uint64_t dropped;    /* never run: discarded, cancelled, expired or drained */
	uint64_t failed;     /* the part of completed that failed */
	uint64_t cancelled;  /* the part of dropped that its owner cancelled */
	uint64_t expired;    /* the part of dropped that missed its start deadline */
	uint64_t returned;   /* handed back by tpe_pool_remove() or tpe_pool_shutdown_now() */
	uint64_t caller_ran; /* run by a handler */
	uint64_t rejected_saturated, rejected_shutdown, rejected_no_thread;
	uint64_t capacity; /* of the queue; UINT64_MAX if it has none */
	tpe_latency queue_wait, run_time;
} tpe_stats;
#define TPE_STATS_INIT                                                                             \
	{                                                                                          \
		sizeof(tpe_stats), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,           \
		        {0, 0, 0, 0},                                                              \
		{                                                                                  \
			0, 0, 0, 0                                                                 \
		}                                                                                  \
	}
TPE_API int tpe_pool_stats(tpe_pool *pool, tpe_stats *stats);

/**
 * tpe_metrics_text - print counters for Prometheus
 *
 * Prints the statistics of `count` pools in the Prometheus text format, each with its name as the
 * label `pool`. Names are escaped, and bytes that are not UTF-8 become U+FFFD.
 *
 * # Return value
 *
 * 0 and a string that the caller frees with free(). -EINVAL for a NULL or repeated name, -ENOMEM.
 */
typedef struct tpe_named_pool {
	const char *name;
	tpe_pool *pool;
} tpe_named_pool;
TPE_API int tpe_metrics_text(const tpe_named_pool *pools, size_t count, char **text);

/**
 * tpe_pool_dump - print what each worker is doing
 *
 * Prints a line for the pool and one for each worker: its index, its thread id, and whether it is
 * starting or idle, or which function it is running. A worker that is in the same task as at the
 * previous dump is marked as stuck, with the time since it was first seen there.
 *
 *     pool running: 2 threads, 1 active, 14 queued
 *     worker 0 tid 4711 idle
 *     worker 1 tid 4712 running resize_image (./server+0x12a0) stuck for 5.002s
 *
 * Function names come from dladdr(), so link with -rdynamic. A function that it cannot name is
 * shown by file and offset, for addr2line.
 *
 * # Return value
 *
 * 0 and a string that the caller frees with free(), or -ENOMEM.
 */
TPE_API int tpe_pool_dump(tpe_pool *pool, char **text);

#endif
