/*
 * A call that may block in the pool or run one of its callbacks is a visit, and destruction waits
 * for it. A visit that holds the pool also delays idleness and termination, because it may have a
 * task in its hands.
 */
#ifndef TPE_VISIT_H
#define TPE_VISIT_H

#include "pool.h"

enum tpe_visit_kind { TPE_VISIT_ONLY, TPE_VISIT_HOLD };

struct tpe_visit {
	tpe_pool *pool; /* NULL until it begins */
	struct tpe_visit *outer;
	const struct tpe_frame *frame; /* that it began in */
	bool holds;                    /* false if asked for too late, once the pool is tidying */
	bool rejecting;                /* it is calling the policy, or is part of such a call */
};

/* A visit that lasts from here, or from a later tpe_visit_begin(), to the end of the scope. */
#define TPE_PENDING_VISIT(name)                                                                    \
	struct tpe_visit name TPE_ON_EXIT(tpe_visit_end);                                          \
	(name).pool = NULL
#define TPE_VISIT(name, pool, kind)                                                                \
	TPE_PENDING_VISIT(name);                                                                   \
	tpe_visit_begin(&(name), pool, kind)

void tpe_visit_begin(struct tpe_visit *visit, tpe_pool *pool, enum tpe_visit_kind kind);
void tpe_visit_finish(struct tpe_visit *visit);

/* For a call that is about to run a callback, and goes on using the pool afterwards. */
TPE_INLINE void tpe_visit_ensure(struct tpe_visit *visit, tpe_pool *pool)
{
	if (!visit->pool)
		tpe_visit_begin(visit, pool, TPE_VISIT_ONLY);
}

TPE_INLINE void tpe_visit_end(struct tpe_visit *visit)
{
	if (visit->pool)
		tpe_visit_finish(visit);
}

/* The same without a scope, for a hold that another thread may end. Entering says if it holds. */
bool tpe_pool_enter(tpe_pool *pool, enum tpe_visit_kind kind);
void tpe_pool_leave(tpe_pool *pool, bool holds);

/* Whether the calling thread is one of the pool's own or is inside one of its callbacks. */
bool tpe_is_inside(const tpe_pool *pool);
/* The pool whose policy is calling, or NULL. */
tpe_pool *tpe_rejecting_pool(void);

/* Also adds the holds that have ended to *ended, so that two looks show one in between. */
bool tpe_is_held(const tpe_pool *pool, uint64_t *ended);
/* Refuses all further holds, unless there is one now. */
bool tpe_close_holds(tpe_pool *pool);
void tpe_await_visitors(tpe_pool *pool);

#endif
