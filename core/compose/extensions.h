/* The slots in which the layers of this folder keep state in a pool. */
#ifndef TPE_COMPOSE_EXTENSIONS_H
#define TPE_COMPOSE_EXTENSIONS_H

#include "../pool.h"

enum tpe_extension_slot { TPE_KEYS_SLOT, TPE_TIMERS_SLOT, TPE_EXTENSION_SLOTS };

_Static_assert((int)TPE_EXTENSION_SLOTS == (int)TPE_EXTENSIONS, "the pool has a slot for each");

/* The extension, made from zeroed memory on first use, or NULL if memory is short. */
TPE_INLINE struct tpe_extension *tpe_extension_of(tpe_pool *pool, enum tpe_extension_slot slot,
                                                  const struct tpe_extension_ops *ops, size_t size)
{
	struct tpe_extension *const extension = tpe_load_ptr(&pool->extensions[slot]);

	return likely(extension) ? extension : tpe_pool_extend(pool, slot, ops, size);
}

#endif
