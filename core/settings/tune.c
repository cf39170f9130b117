/* Changing a running pool. New modules are made first, and then all takes effect under the lock. */
#include "../error.h"
#include "../visit.h"
#include "../worker.h"
#include "options.h"

/* The modules that a change brings, and afterwards the ones that it has replaced. */
struct change {
	tpe_options settings;
	struct tpe_module queue; /* only its capacity and spec are used */
	struct tpe_shared_module *policy;
	struct tpe_shared_module *factory;
};

static void discard_change(struct change *change)
{
	tpe_module_close(&change->queue);
	tpe_shared_module_put(&change->policy);
	tpe_shared_module_put(&change->factory);
	tpe_options_free(&change->settings);
}

static int open_modules(tpe_pool *pool, struct change *change, tpe_error *error)
{
	tpe_config given = TPE_CONFIG_INIT;
	int status = tpe_settings_read(&change->settings, &given);

	if (status == 0 && given.queue)
		status = tpe_module_open(&change->queue, TPE_MODULE_QUEUE, &given, error);
	if (status == 0 && given.policy)
		status = tpe_shared_module_open(pool, TPE_MODULE_POLICY, &given, &change->policy,
		                                error);
	if (status == 0 && given.factory)
		status = tpe_shared_module_open(pool, TPE_MODULE_FACTORY, &given, &change->factory,
		                                error);
	return status;
}

/* Needs the lock. */
static int check_queue(const tpe_pool *pool, const struct tpe_module *wanted, uint64_t capacity,
                       tpe_error *error)
{
	const struct tpe_module *const own = &pool->queue.module;
	const bool resizable =
	        pool->room.kind == TPE_ROOM_BOUNDED && capacity > 0 && capacity != TPE_UNBOUNDED;

	if (!wanted->spec ||
	    (own->spec && strcmp(own->spec_but_capacity, wanted->spec_but_capacity) == 0 &&
	     (resizable || capacity == pool->room.capacity)))
		return 0;
	return tpe_error_set(
	        error, -EINVAL,
	        "queue \"%.60s\" cannot replace \"%.60s\": a running pool can only change "
	        "one capacity for another",
	        wanted->spec, own->spec ? own->spec : "the program's own");
}

/* Needs the lock. An unchanged spec keeps its instance, with whatever that has counted. */
static void exchange(struct tpe_shared_module **slot, struct tpe_shared_module **fresh)
{
	struct tpe_shared_module *const old = *slot;

	if (!*fresh || !old ||
	    (old->module.spec && strcmp(old->module.spec, (*fresh)->module.spec) == 0))
		return;
	tpe_store_ptr(slot, *fresh);
	*fresh = old;
}

static int commit(tpe_pool *pool, struct change *change, tpe_error *error)
{
	const uint64_t capacity = change->queue.spec ? tpe_module_capacity(&change->queue) : 0;

	pthread_mutex_lock(&pool->lock);
	const int core_before = pool->core_threads;
	tpe_config config = pool->config;
	int status = check_queue(pool, &change->queue, capacity, error);

	tpe_settings_read(&change->settings, &config);
	if (status == 0)
		status = tpe_adopt_config(pool, &config, error);
	if (status == 0) {
		if (change->queue.spec) {
			char *const old_spec = pool->queue.module.spec;

			pool->queue.module.spec = change->queue.spec;
			change->queue.spec = old_spec;
			tpe_store(&pool->room.capacity, capacity);
		}
		exchange(&pool->policy, &change->policy);
		exchange(&pool->factory, &change->factory);
	}

	const int added_core = pool->core_threads - core_before;

	pthread_mutex_unlock(&pool->lock);
	if (status == 0) {
		tpe_exit_update(pool);
		tpe_serve_backlog(pool, added_core);
	}
	return status;
}

int tpe_pool_tune(tpe_pool *pool, const char *settings, tpe_error *error)
{
	int status = tpe_pool_check(pool);

	if (!pool || !settings)
		return tpe_error_set(error, -EINVAL, "the %s is NULL",
		                     pool ? "settings text" : "pool");
	if (status != 0)
		return tpe_error_plain(error, status);

	TPE_VISIT(visit, pool, TPE_VISIT_ONLY);
	struct change change TPE_ON_EXIT(discard_change) = {0};

	tpe_error_set(error, 0, "%s", "");
	status = tpe_options_from_settings(&change.settings, settings, error);
	if (status == 0)
		status = open_modules(pool, &change, error);
	return status == 0 ? commit(pool, &change, error) : status;
}

/* Takes the lock, and gives a configuration to change and pass to finish_change(). */
static tpe_config begin_change(tpe_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	return pool->config;
}

static int finish_change(tpe_pool *pool, const tpe_config *config)
{
	TPE_VISIT(visit, pool, TPE_VISIT_ONLY);
	const int core_before = pool->core_threads;
	const int status = tpe_adopt_config(pool, config, NULL);
	const int added_core = pool->core_threads - core_before;

	pthread_mutex_unlock(&pool->lock);
	if (status == 0)
		tpe_serve_backlog(pool, added_core);
	return status;
}

int tpe_pool_resize(tpe_pool *pool, int core_threads, int max_threads)
{
	const int status = tpe_pool_check(pool);

	if (status != 0)
		return status;

	tpe_config config = begin_change(pool);

	config.core_threads = core_threads;
	config.max_threads = max_threads;
	return finish_change(pool, &config);
}

int tpe_pool_set_keep_alive(tpe_pool *pool, tpe_duration keep_alive, bool core_timeout)
{
	const int status = tpe_pool_check(pool);

	if (status != 0)
		return status;

	tpe_config config = begin_change(pool);

	config.keep_alive = keep_alive;
	config.core_timeout = core_timeout;
	return finish_change(pool, &config);
}

int tpe_pool_prestart(tpe_pool *pool, int at_most)
{
	const int status = at_most < 0 ? -EINVAL : tpe_pool_check(pool);
	int started = 0;

	if (status != 0)
		return status;

	TPE_VISIT(visit, pool, TPE_VISIT_ONLY);

	while (started < at_most && (tpe_is_running(pool) || tpe_queue_size(pool) > 0) &&
	       tpe_crew_start(pool, NULL, &pool->core_workers) == TPE_STARTED)
		started++;
	return started;
}
