/* Tells objects that were inherited through fork(), whose threads and lock holders are gone. */
#ifndef TPE_OS_FORK_H
#define TPE_OS_FORK_H

#include <internal/atomic.h>

/* Written only in a new child, which has one thread. */
extern uint16_t tpe_fork_generation __attribute__((visibility("hidden")));

/* Call before making an object that notes the generation. Returns 0 or -ENOMEM. */
int tpe_fork_watch(void);

TPE_INLINE bool tpe_inherited(uint16_t generation)
{
	return unlikely(generation != tpe_fork_generation);
}

#endif
