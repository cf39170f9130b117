#include "parker.h"

#include <internal/atomic.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { AWAKE, ASLEEP, POSTED };

void tpe_parker_sleep(struct tpe_parker *parker, tpe_instant deadline)
{
	const struct timespec until = {deadline / TPE_SECONDS, deadline % TPE_SECONDS};

	if (tpe_cas(&parker->state, AWAKE, ASLEEP))
		syscall(SYS_futex, &parker->state, FUTEX_WAIT_BITSET_PRIVATE, ASLEEP,
		        deadline == TPE_FOREVER ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);
	/* Pairs with the swap in tpe_parker_post(): who wipes a notice sees what it was about. */
	tpe_swap(&parker->state, AWAKE);
}

struct tpe_parker *tpe_parker_post(struct tpe_parker *parker)
{
	return tpe_swap(&parker->state, POSTED) == ASLEEP ? parker : NULL;
}

void tpe_parker_wake(struct tpe_parker *parker)
{
	if (parker)
		syscall(SYS_futex, parker, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}
