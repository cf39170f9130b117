/* Policies and factories, which tuning can replace without making their users take a lock. */
#include "error.h"
#include "pool.h"

struct tpe_shared_module *tpe_shared_module_acquire(struct tpe_shared_module *const *slot)
{
	for (;;) {
		struct tpe_shared_module *const shared = tpe_load_ptr(slot);
		if (!shared)
			return NULL;

		const uint32_t references = tpe_load(&shared->references);

		if (references == 0 || !tpe_cas(&shared->references, references, references + 1))
			continue;
		/* The record may have been reused since we read the slot. */
		if (tpe_load_ptr(slot) == shared) {
			tpe_sanitizer_acquire(shared);
			return shared;
		}
		tpe_shared_module_release(shared);
	}
}

void tpe_shared_module_release(struct tpe_shared_module *shared)
{
	if (!tpe_drop_reference(&shared->references))
		return;
	tpe_module_close(&shared->module);
	tpe_sanitizer_release(shared);
	tpe_store(&shared->vacant, true);
}

void tpe_shared_module_put(struct tpe_shared_module *const *shared)
{
	if (*shared)
		tpe_shared_module_release(*shared);
}

static struct tpe_shared_module *claim_record(tpe_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	struct tpe_shared_module *record = pool->shared_modules;

	while (record && !tpe_cas(&record->vacant, true, false))
		record = record->next;
	if (!record && (record = calloc(1, sizeof(*record)))) {
		record->next = pool->shared_modules;
		pool->shared_modules = record;
	}
	pthread_mutex_unlock(&pool->lock);
	return record;
}

int tpe_shared_module_open(tpe_pool *pool, tpe_module_kind kind, const tpe_config *config,
                           struct tpe_shared_module **out, tpe_error *error)
{
	struct tpe_shared_module *const record = claim_record(pool);

	if (!record)
		return tpe_error_plain(error, -ENOMEM);
	tpe_sanitizer_acquire(record);

	const int status = tpe_module_open(&record->module, kind, config, error);

	tpe_sanitizer_release(record);
	tpe_store(&record->references, 1);
	*out = record;
	if (status == 0 && record->module.traits.finish_at_exit && tpe_exit_prepare() != 0)
		return tpe_error_plain(error, -ENOMEM);
	return status;
}
