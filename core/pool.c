/* Creating and destroying a pool. */
#include "cells.h"
#include "error.h"
#include "observe/latency.h"
#include "os/cpus.h"
#include "settings/options.h"
#include "visit.h"
#include "worker.h"

void tpe_pool_retain(tpe_pool *pool)
{
	tpe_add(&pool->references, 1);
}

void tpe_pool_release(tpe_pool *pool)
{
	if (!tpe_drop_reference(&pool->references))
		return;
	for (size_t i = 0; i < TPE_EXTENSIONS; i++) {
		if (pool->extensions[i])
			pool->extensions[i]->ops->destroy(pool->extensions[i]);
	}
	while (pool->shared_modules) {
		struct tpe_shared_module *const record = pool->shared_modules;

		pool->shared_modules = record->next;
		free(record);
	}
	tpe_latency_free(pool->latencies);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

struct tpe_extension *tpe_pool_extend(tpe_pool *pool, size_t slot,
                                      const struct tpe_extension_ops *ops, size_t size)
{
	pthread_mutex_lock(&pool->lock);
	struct tpe_extension *extension = pool->extensions[slot];

	if (!extension && (extension = tpe_aligned_zeroed(_Alignof(tpe_pool), size))) {
		*extension = (struct tpe_extension){ops, pool};
		tpe_store_ptr(&pool->extensions[slot], extension);
	}
	pthread_mutex_unlock(&pool->lock);
	return extension;
}

static void dismantle(tpe_pool *pool)
{
	struct tpe_visit visit;

	/* The modules' destructors are callbacks too. */
	tpe_visit_begin(&visit, pool, TPE_VISIT_ONLY);
	/* Tasks that the policy has kept may still submit, and are then refused without it. */
	pthread_mutex_lock(&pool->lock);
	struct tpe_shared_module *const policy = pool->policy;

	tpe_store_ptr(&pool->policy, NULL);
	pthread_mutex_unlock(&pool->lock);
	tpe_shared_module_put(&policy);
	tpe_shared_module_put(&pool->factory);
	tpe_module_close(&pool->queue.module);
	tpe_visit_finish(&visit);
	tpe_pool_release(pool);
}

static int open_queue(tpe_pool *pool, const tpe_config *config, tpe_error *error)
{
	struct tpe_queue *const queue = &pool->queue;
	const int status = tpe_module_open(&queue->module, TPE_MODULE_QUEUE, config, error);

	if (status != 0)
		return status;
	queue->self = queue->module.self;
	queue->ops = queue->module.ops.queue;
	tpe_sanitizer_watch_queue(queue, config->queue_ops != NULL);
	pool->room.capacity = tpe_module_capacity(&queue->module);
	if (pool->room.capacity != TPE_UNBOUNDED)
		pool->room.kind = pool->room.capacity > 0 ? TPE_ROOM_BOUNDED : TPE_ROOM_HAND_OFF;
	return 0;
}

static int build(tpe_pool **out, const tpe_config *config, tpe_error *error)
{
	tpe_pool *const pool = tpe_fork_watch() == 0 ? TPE_NEW_ALIGNED(tpe_pool) : NULL;

	if (!pool)
		return tpe_error_plain(error, -ENOMEM);
	pool->generation = tpe_fork_generation;
	pool->references = 1;
	pool->config = *config;
	pool->hooked = config->before_execute || config->after_execute;
	pool->affinity_cpus = tpe_affinity_cpus();
	pool->multicore = pool->affinity_cpus > 1;
	pthread_mutex_init(&pool->lock, NULL);
	TAILQ_INIT(&pool->workers);
	/* Waking the newest lets the surplus expire under a trickle of tasks. */
	tpe_seekers_init(&pool->idle, TPE_NEWEST_FIRST);
	tpe_seekers_init(&pool->room.submitters, TPE_OLDEST_FIRST);

	int status = tpe_adopt_config(pool, config, error);

	if (status == 0)
		status = open_queue(pool, config, error);
	if (status == 0)
		status = tpe_shared_module_open(pool, TPE_MODULE_POLICY, config, &pool->policy,
		                                error);
	if (status == 0)
		status = tpe_shared_module_open(pool, TPE_MODULE_FACTORY, config, &pool->factory,
		                                error);
	if (status != 0) {
		dismantle(pool);
		return status;
	}
	tpe_exit_update(pool);
	*out = pool;
	return 0;
}

int tpe_pool_create(tpe_pool **out, const tpe_config *config, tpe_error *error)
{
	tpe_config own = TPE_CONFIG_INIT;
	tpe_options settings = {0};

	if (!out)
		return tpe_error_set(error, -EINVAL,
		                     "the pointer that should receive the pool is NULL");
	*out = NULL;
	tpe_error_set(error, 0, "%s", "");

	int status = config ? tpe_import_struct(&own, sizeof(own), config,
	                                        "tpe_config (start it from TPE_CONFIG_INIT)", error)
	                    : 0;

	if (status == 0 && own.settings) {
		status = tpe_options_from_settings(&settings, own.settings, error);
		if (status == 0)
			status = tpe_settings_read(&settings, &own);
	}
	if (status == 0)
		status = build(out, &own, error);
	tpe_options_free(&settings);
	return status;
}

int tpe_pool_destroy(tpe_pool *pool)
{
	if (!pool)
		return 0;
	if (tpe_inherited(pool->generation))
		return -ECHILD;
	if (tpe_is_inside(pool))
		return -EDEADLK;
	tpe_finish(pool);
	tpe_exit_forget(pool);
	tpe_await_visitors(pool);
	tpe_crew_join(pool);
	dismantle(pool);
	tpe_cells_flush();
	return 0;
}
