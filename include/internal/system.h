/* The few system calls that the core and the built-in modules both need. */
#ifndef TPE_INTERNAL_SYSTEM_H
#define TPE_INTERNAL_SYSTEM_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Room for the most processors that Linux can be built for. */
struct tpe_cpu_set {
	cpu_set_t sets[8192 / CPU_SETSIZE];
};

static inline void tpe_system_yield(void)
{
	sched_yield();
}

/* Not nanosleep(), which is a cancellation point. */
static inline void tpe_system_nap(void)
{
	const struct timespec nap = {.tv_nsec = 50000};

	syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &nap, NULL);
}

/* Zeroed memory that, unlike the heap's, is sure to leave the process when it is unmapped. */
static inline void *tpe_pages_map(size_t size, bool all_needed)
{
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (all_needed ? MAP_POPULATE : 0);
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);

	return pages == MAP_FAILED ? NULL : pages;
}

static inline void tpe_pages_unmap(void *pages, size_t size)
{
	munmap(pages, size);
}

static inline void *tpe_aligned_zeroed(size_t alignment, size_t size)
{
	void *memory = aligned_alloc(alignment, size);

	return memory ? memset(memory, 0, size) : NULL;
}

/* calloc() for a type that keeps fields on cache lines of their own. */
#define TPE_NEW_ALIGNED(type) ((type *)tpe_aligned_zeroed(_Alignof(type), sizeof(type)))

#endif
