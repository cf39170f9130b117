/* In a library built with -DTPE_CHAOS, every atomic operation first comes here. */
#include "../../tools/harness/random.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SITES_PER_WEAK_SPOT = 24, LONGEST_SLEEP_NS = 200000 };

void tpe_chaos(void);

static atomic_uint_fast64_t next_thread_seed;

/* Each thread has a temperament: how often it stalls anywhere, and a few places where it does. */
static _Thread_local struct {
	struct random random;
	uint64_t weak_spots;
	int odds;
} self;

__attribute__((constructor)) static void read_seed(void)
{
	const char *seed = getenv("TORTURE_SEED");

	next_thread_seed = seed ? strtoull(seed, NULL, 10) : 0;
}

void tpe_chaos(void)
{
	static const int odds[] = {16, 128, 1024, 8192};

	if (!self.odds) {
		self.random.state = atomic_fetch_add(&next_thread_seed, 1);
		self.weak_spots = random_next(&self.random);
		self.odds = PICK(&self.random, odds);
	}
	const uintptr_t offset = (uintptr_t)__builtin_return_address(0) - (uintptr_t)tpe_chaos;
	struct random site = {self.weak_spots ^ offset};

	if (!one_in(&self.random, one_in(&site, SITES_PER_WEAK_SPOT) ? 4 : self.odds))
		return;
	/* Raw system calls, since those of libc are cancellation points. */
	const int saved_errno = errno;
	const struct timespec pause = {0, random_below(&self.random, LONGEST_SLEEP_NS)};

	if (one_in(&self.random, 3))
		syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &pause, NULL);
	else
		syscall(SYS_sched_yield);
	errno = saved_errno;
}
