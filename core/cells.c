#include "cells.h"

#include <internal/atomic.h>
#include <pthread.h>
#include <stdlib.h>

#if defined(__SANITIZE_ADDRESS__)
#define TPE_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define TPE_ADDRESS_SANITIZER
#endif
#endif

/* Reuse would hide a stale pointer from the sanitizer. */
#ifdef TPE_ADDRESS_SANITIZER
enum { MAX_KEPT = 0 };
#else
enum { MAX_KEPT = 4096 };
#endif

struct cell {
	struct cell *next;
};

static __thread struct {
	struct cell *kept;
	int allowance; /* kept cells plus vacancies */
	int vacancies;
} cache;

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t flush_key;
static bool has_key;

void tpe_cells_flush(void)
{
	while (cache.kept) {
		struct cell *const cell = cache.kept;

		cache.kept = cell->next;
		free(cell);
	}
	cache.allowance = 0;
	cache.vacancies = 0;
}

static void flush_at_thread_exit(void *unused)
{
	(void)unused;
	tpe_cells_flush();
}

static void create_key(void)
{
	has_key = pthread_key_create(&flush_key, flush_at_thread_exit) == 0;
}

static bool may_keep_more(void)
{
	if (cache.allowance >= MAX_KEPT)
		return false;
	if (cache.allowance > 0)
		return true;
	pthread_once(&key_once, create_key);
	return has_key && pthread_setspecific(flush_key, &cache) == 0;
}

void *tpe_cell_new(void)
{
	struct cell *const cell = cache.kept;

	if (likely(cell)) {
		cache.kept = cell->next;
		cache.vacancies++;
		return cell;
	}
	if (may_keep_more()) {
		cache.allowance++;
		cache.vacancies++;
	}
	return malloc(TPE_CELL_BYTES);
}

void tpe_cell_free(void *cell)
{
	struct cell *const kept = cell;

	if (cache.vacancies == 0) {
		free(cell);
		return;
	}
	kept->next = cache.kept;
	cache.kept = kept;
	cache.vacancies--;
}
