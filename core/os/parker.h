/*
 * Where one thread sleeps. A notice is kept until the next sleep, and a sleep may end early, so
 * callers loop on their own condition.
 *
 * Waking takes two steps. The notice is posted under whatever lock keeps the sleeper alive, and the
 * system call follows after unlocking. The sleeper may be gone by then, which a futex allows.
 */
#ifndef TPE_OS_PARKER_H
#define TPE_OS_PARKER_H

#include "clock.h"

struct tpe_parker {
	uint32_t state; /* atomic */
};

void tpe_parker_sleep(struct tpe_parker *parker, tpe_instant deadline);
/* Returns the parker if it needs tpe_parker_wake(), and otherwise NULL, which that ignores. */
struct tpe_parker *tpe_parker_post(struct tpe_parker *parker);
void tpe_parker_wake(struct tpe_parker *parker);

#endif
