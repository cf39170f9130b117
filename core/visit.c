#include "visit.h"

#include "worker.h"

/* The parts of pool->visits. */
#define ONE_VISITOR UINT64_C(1)
#define ONE_HOLD (UINT64_C(1) << 31)
#define CLOSED (UINT64_C(1) << 62)     /* the pool is tidying: holds count for nothing */
#define DESTROYING (UINT64_C(1) << 63) /* somebody waits for the visitors to leave */
#define VISITORS (ONE_HOLD - ONE_VISITOR)
#define HOLDS (CLOSED - ONE_HOLD)

bool tpe_pool_enter(tpe_pool *pool, enum tpe_visit_kind kind)
{
	const bool wants_hold = kind == TPE_VISIT_HOLD;
	const uint64_t before = tpe_add(&pool->visits, ONE_VISITOR + (wants_hold ? ONE_HOLD : 0));

	if (wants_hold && (before & CLOSED))
		tpe_sub(&pool->visits, ONE_HOLD);
	return wants_hold && !(before & CLOSED);
}

/* The pool may be freed as soon as this has changed the count or released the lock. */
static void stop_visiting(tpe_pool **visited)
{
	tpe_pool *const pool = *visited;

	tpe_sanitizer_release(&pool->visits);
	for (uint64_t visits; !((visits = tpe_load(&pool->visits)) & DESTROYING);) {
		if (tpe_cas(&pool->visits, visits, visits - ONE_VISITOR))
			return;
	}
	tpe_lock(&pool->observers.lock);
	tpe_sub(&pool->visits, ONE_VISITOR);
	tpe_waitlist_wake_and_unlock(&pool->observers);
}

void tpe_pool_leave(tpe_pool *pool, bool holds)
{
	tpe_pool *visited TPE_ON_EXIT(stop_visiting) = pool;

	tpe_sanitizer_release(&pool->visits);
	if (!holds)
		return;
	tpe_add(&pool->holds_ended, 1);
	/* Pairs with the change of state: we see the shutdown, or its caller sees no hold. */
	if ((tpe_sub(&pool->visits, ONE_HOLD) & HOLDS) == ONE_HOLD) {
		tpe_waitlist_wake(&pool->observers);
		tpe_try_terminate(pool);
	}
}

void tpe_visit_begin(struct tpe_visit *visit, tpe_pool *pool, enum tpe_visit_kind kind)
{
	struct tpe_thread *const thread = &tpe_this_thread;

	*visit = (struct tpe_visit){
	        .pool = pool,
	        .outer = thread->visit,
	        .frame = thread->frame,
	        .holds = tpe_pool_enter(pool, kind),
	        .rejecting = tpe_rejecting_pool() == pool,
	};
	thread->visit = visit;
}

void tpe_visit_finish(struct tpe_visit *visit)
{
	tpe_this_thread.visit = visit->outer;
	if (!tpe_inherited(visit->pool->generation))
		tpe_pool_leave(visit->pool, visit->holds);
}

bool tpe_is_inside(const tpe_pool *pool)
{
	for (const struct tpe_visit *visit = tpe_this_thread.visit; visit; visit = visit->outer) {
		if (visit->pool == pool)
			return true;
	}
	return tpe_worker_of(pool) != NULL;
}

tpe_pool *tpe_rejecting_pool(void)
{
	const struct tpe_visit *const visit = tpe_this_thread.visit;

	return visit && visit->rejecting && visit->frame == tpe_this_thread.frame ? visit->pool
	                                                                          : NULL;
}

bool tpe_is_held(const tpe_pool *pool, uint64_t *ended)
{
	const uint64_t visits = tpe_load(&pool->visits);

	*ended += tpe_load(&pool->holds_ended);
	return (visits & HOLDS) && !(visits & CLOSED);
}

bool tpe_close_holds(tpe_pool *pool)
{
	for (uint64_t visits; !((visits = tpe_load(&pool->visits)) & HOLDS);) {
		if (tpe_cas(&pool->visits, visits, visits | CLOSED)) {
			tpe_sanitizer_acquire(&pool->visits);
			return true;
		}
	}
	return false;
}

void tpe_await_visitors(tpe_pool *pool)
{
	struct tpe_waiter waiter;

	tpe_waitlist_join(&pool->observers, &waiter);
	tpe_add(&pool->visits, DESTROYING);
	while (tpe_load(&pool->visits) & VISITORS)
		tpe_wait_sleep(TPE_FOREVER, TPE_FOREVER);
	tpe_waitlist_leave(&pool->observers, &waiter);
	tpe_sanitizer_acquire(&pool->visits);
}
