/* From a configuration to the limits that submitters and workers read. */
#include "../error.h"
#include "../observe/latency.h"
#include "../os/cpus.h"
#include "../worker.h"

#include <inttypes.h>

static int check_sizes(int core, int max, tpe_error *error)
{
	if (core != TPE_AUTO && (core < 0 || core > TPE_MAX_WORKERS))
		return tpe_error_set(error, -EINVAL, "core_threads is %d; it must be from 0 to %d",
		                     core, TPE_MAX_WORKERS);
	if (max != TPE_AUTO && (max < 1 || max > TPE_MAX_WORKERS))
		return tpe_error_set(error, -EINVAL, "max_threads is %d; it must be from 1 to %d",
		                     max, TPE_MAX_WORKERS);
	if (core != TPE_AUTO && max != TPE_AUTO && max < core)
		return tpe_error_set(error, -EINVAL,
		                     "max_threads (max=%d) is below core_threads (core=%d)", max,
		                     core);
	return 0;
}

static int check_times(const tpe_config *config, tpe_error *error)
{
	if (config->keep_alive < 0)
		return tpe_error_set(error, -EINVAL, "keep_alive is negative: %" PRId64 " ns",
		                     config->keep_alive);
	if (config->spin < 0)
		return tpe_error_set(error, -EINVAL, "spin is negative: %" PRId64 " ns",
		                     config->spin);
	if (config->core_timeout && config->keep_alive == 0)
		return tpe_error_set(error, -EINVAL, "core_timeout needs a keep_alive above 0");
	return 0;
}

static int resolve_core(tpe_pool *pool, const tpe_config *config)
{
	if (config->core_threads != TPE_AUTO)
		return config->core_threads;
	if (pool->usable_cpus == 0)
		pool->usable_cpus = tpe_usable_cpus(pool->affinity_cpus);
	return config->max_threads != TPE_AUTO && config->max_threads < pool->usable_cpus
	               ? config->max_threads
	               : pool->usable_cpus;
}

int tpe_adopt_config(tpe_pool *pool, const tpe_config *config, tpe_error *error)
{
	int status = check_sizes(config->core_threads, config->max_threads, error);

	if (status == 0)
		status = check_times(config, error);
	if (status == 0 && config->histograms && !tpe_latency_prepare(pool))
		status = tpe_error_plain(error, -ENOMEM);
	if (status != 0)
		return status;
	pool->core_threads = resolve_core(pool, config);
	/* Field by field, because workers read the hooks without the lock. */
	pool->config.core_threads = config->core_threads;
	pool->config.max_threads = config->max_threads;
	pool->config.keep_alive = config->keep_alive;
	pool->config.spin = config->spin;
	pool->config.core_timeout = config->core_timeout;
	pool->config.eager = config->eager;
	pool->config.keep_timers = config->keep_timers;
	pool->config.histograms = config->histograms;
	tpe_publish_limits(pool);
	tpe_seekers_wake_all(&pool->idle);
	return 0;
}

void tpe_publish_limits(tpe_pool *pool)
{
	const tpe_config *const config = &pool->config;
	const int at_least_one = pool->core_threads > 0 ? pool->core_threads : 1;
	const int max = config->max_threads == TPE_AUTO ? at_least_one : config->max_threads;
	const int wanted = pool->blocked_workers > 0 ? at_least_one + pool->blocked_workers
	                                             : pool->core_threads;
	const uint32_t core = (uint32_t)(wanted < max ? wanted : max);
	const uint32_t lasted = pool->lasting;

	tpe_store(&pool->max_workers, (uint32_t)max);
	tpe_store(&pool->core_workers, core);
	tpe_store(&pool->grow_below, config->eager ? (uint32_t)max : core);
	tpe_store(&pool->lasting, config->core_timeout ? 0 : core);
	tpe_store(&pool->eager, config->eager);
	tpe_store(&pool->sampling, config->histograms);
	tpe_store(&pool->keep_alive, (uint64_t)config->keep_alive);
	tpe_store(&pool->spin, (uint64_t)config->spin);
	/* Workers that parked without a time limit are surplus now. */
	if (tpe_count_of(pool->control) <= lasted && tpe_count_of(pool->control) > pool->lasting)
		tpe_seekers_wake_all(&pool->idle);
}

void tpe_serve_backlog(tpe_pool *pool, int added_core)
{
	size_t waiting = tpe_queue_size(pool);
	const uint64_t dead = tpe_load(&pool->dead_entries);

	for (; added_core > 0 && waiting > dead; added_core--, waiting--) {
		if (tpe_crew_start(pool, NULL, &pool->core_workers) != TPE_STARTED)
			break;
	}
	if (tpe_load(&pool->eager))
		tpe_crew_grow_eagerly(pool);
	/* They may now have room, or a worker to start. */
	tpe_seekers_wake_all(&pool->room.submitters);
}
