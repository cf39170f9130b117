/* A pool's pending timers, and the thread that queues them when they fall due. */
#ifndef TPE_COMPOSE_TIMEKEEPER_H
#define TPE_COMPOSE_TIMEKEEPER_H

#include "../future.h"
#include "timer_heap.h"

struct tpe_timekeeper;

/* While it is pending, the heap owns its task. */
struct tpe_timer {
	tpe_future future;
	struct tpe_timekeeper *keeper; /* constant, like the next two */
	tpe_duration period;           /* 0 for a one-shot timer */
	tpe_duration start_within;
	struct tpe_heap_link link; /* guarded by the keeper's lock */
	union {                    /* belong to whoever owns its task */
		tpe_instant due;
		struct tpe_timer *next_cancelled;
	};
};

_Static_assert(sizeof(struct tpe_timer) <= TPE_CELL_BYTES, "a timer fits a cell");

/* Finds the pool's timekeeper, or begins the visit and starts it. */
int tpe_timekeeper_of(tpe_pool *pool, struct tpe_visit *visit, struct tpe_timekeeper **out);
/* For a timer that is locked or not yet shared. Makes it pending: 0, -ESHUTDOWN or -ENOMEM. */
int tpe_timekeeper_add(struct tpe_timer *timer, tpe_instant due, tpe_instant now);
/* For a locked timer. Disposes of its task if it is pending. */
void tpe_timekeeper_remove(struct tpe_timer *timer);

#endif
