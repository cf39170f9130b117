/*
 * A program's own definitions come first in symbol lookup, so these also catch the allocations
 * inside strdup(), fopen() and open_memstream().
 */
#include "inject.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <time.h>

enum { MAX_HOLDINGS = 1 << 14 };

/* AddressSanitizer allocates before it can check anything. */
#define EARLY __attribute__((no_sanitize("address", "undefined")))

#define REAL(name)                                                                                 \
	__extension__({                                                                            \
		static void *_Atomic real;                                                         \
		if (!real)                                                                         \
			real = dlsym(RTLD_NEXT, #name);                                            \
		(__typeof__(&(name)))real;                                                         \
	})

static atomic_bool tracking, failing, persistent;
static atomic_int countdown, timers;
static const char *_Atomic first_failure;
/* A sanitizer allocates in a new thread before its start routine, and must not fail. */
static _Thread_local bool immune = true;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct holding {
	const void *address;
	const char *call;
} holdings[MAX_HOLDINGS];
static int holding_count;

void fail_after(int successes, bool persistently)
{
	countdown = successes;
	persistent = persistently;
	immune = false;
	tracking = true;
	failing = true;
}

void stop_failing(void)
{
	failing = false;
}

void set_immune(bool exempt)
{
	immune = exempt;
}

const char *failed_call(void)
{
	return first_failure;
}

const char *leaking_call(void)
{
	if (timers != 0)
		return "timer_create";
	return holding_count > 0 ? holdings[0].call : NULL;
}

EARLY static bool fails(const char *call, int error)
{
	if (!failing || immune)
		return false;
	const int left = countdown--;
	const char *none = NULL;

	if (left > 0 || (left < 0 && !persistent))
		return false;
	atomic_compare_exchange_strong(&first_failure, &none, call);
	errno = error;
	return true;
}

EARLY static void *acquired(const char *call, void *address)
{
	if (!tracking || immune || !address || address == MAP_FAILED)
		return address;
	pthread_mutex_lock(&lock);
	if (holding_count == MAX_HOLDINGS)
		abort();
	holdings[holding_count++] = (struct holding){address, call};
	pthread_mutex_unlock(&lock);
	return address;
}

EARLY static void released(const void *address)
{
	if (!tracking || !address)
		return;
	pthread_mutex_lock(&lock);
	for (int i = holding_count - 1; i >= 0; i--) {
		if (holdings[i].address == address) {
			holdings[i] = holdings[--holding_count];
			break;
		}
	}
	pthread_mutex_unlock(&lock);
}

#define ALLOCATE(name, ...) (fails(#name, ENOMEM) ? NULL : acquired(#name, REAL(name)(__VA_ARGS__)))

EARLY static __typeof__(&free) real_free(void)
{
	return REAL(free);
}

EARLY void *malloc(size_t size)
{
	/* dlsym() frees its last message, so looking up free() from free() could recurse. */
	real_free();
	return ALLOCATE(malloc, size);
}

EARLY void *calloc(size_t nmemb, size_t size)
{
	return ALLOCATE(calloc, nmemb, size);
}

EARLY void *aligned_alloc(size_t alignment, size_t size)
{
	return ALLOCATE(aligned_alloc, alignment, size);
}

EARLY void *realloc(void *ptr, size_t size)
{
	if (fails("realloc", ENOMEM))
		return NULL;
	released(ptr);
	return acquired("realloc", REAL(realloc)(ptr, size));
}

EARLY void free(void *ptr)
{
	released(ptr);
	real_free()(ptr);
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
	if (fails("mmap", ENOMEM))
		return MAP_FAILED;
	return acquired("mmap", REAL(mmap)(addr, len, prot, flags, fd, offset));
}

int munmap(void *addr, size_t len)
{
	released(addr);
	return REAL(munmap)(addr, len);
}

int eventfd(unsigned count, int flags)
{
	return fails("eventfd", EMFILE) ? -1 : REAL(eventfd)(count, flags);
}

int timer_create(clockid_t clock_id, struct sigevent *evp, timer_t *timerid)
{
	const int result =
	        fails("timer_create", EAGAIN) ? -1 : REAL(timer_create)(clock_id, evp, timerid);

	timers += result == 0;
	return result;
}

int timer_delete(timer_t timerid)
{
	timers--;
	return REAL(timer_delete)(timerid);
}

struct start {
	void *(*routine)(void *);
	void *arg;
};

static void *start_exposed(void *arg)
{
	const struct start start = *(struct start *)arg;

	free(arg);
	immune = false;
	return start.routine(start.arg);
}

/* What libc allocates for a thread stays in its cache of stacks, and is no leak. */
int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg)
{
	const bool was_immune = immune;

	if (fails("pthread_create", EAGAIN))
		return EAGAIN;
	immune = true;
	struct start *start = malloc(sizeof(*start));

	if (!start)
		abort();
	*start = (struct start){start_routine, arg};
	const int result = REAL(pthread_create)(newthread, attr, start_exposed, start);

	if (result != 0)
		free(start);
	immune = was_immune;
	return result;
}
