/*
 * A pool's insides. The state only advances:
 *
 *   RUNNING             -> SHUTDOWN    tpe_pool_shutdown()
 *   RUNNING or SHUTDOWN -> STOP        tpe_pool_shutdown_now()
 *   SHUTDOWN or STOP    -> TIDYING     no task, worker or hold is left
 *   TIDYING             -> TERMINATED  on_terminated has returned
 */
#ifndef TPE_POOL_INTERNAL_H
#define TPE_POOL_INTERNAL_H

#include "module.h"
#include "os/fork.h"
#include "room.h"
#include "waitlist.h"

#include <pthread.h>

enum {
	TPE_COUNT_BITS = 29,
	TPE_MAX_WORKERS = (1 << TPE_COUNT_BITS) - 1,
};

/* How long a waiter sleeps between its tries to start a worker for stranded tasks. */
#define TPE_RESCUE_INTERVAL (20 * TPE_MILLISECONDS)
/* The same for one that waits for a queued job, since nobody tells it that this is stranded. */
#define TPE_WATCH_INTERVAL (200 * TPE_MILLISECONDS)

/* What became of tasks, other than being run by a worker. */
enum tpe_counter {
	TPE_COUNT_REJECTED, /* one for each tpe_reject_reason */
	TPE_COUNT_DISCARDED = TPE_COUNT_REJECTED + TPE_REJECT_NO_THREAD + 1,
	TPE_COUNT_CANCELLED,
	TPE_COUNT_EXPIRED,
	TPE_COUNT_RETURNED,
	TPE_COUNT_CALLER_RAN,
	TPE_COUNT_FAILED,
	TPE_COUNTERS
};

struct tpe_queue {
	void *self; /* with ops, what the pool calls: the module's own, or a sanitizer's */
	tpe_queue_ops ops;
	struct tpe_module module;
	bool instrumented;
};

/* A policy or factory, which may be replaced while it is in use. Records last with the pool. */
struct tpe_shared_module {
	struct tpe_module module;
	uint32_t references; /* atomic; once 0, it stays so until the record is reused */
	uint32_t vacant;     /* atomic */
	struct tpe_shared_module *next;
};

/* State that a layer above keeps in a pool. It is made on first use. */
struct tpe_extension {
	const struct tpe_extension_ops *ops;
	tpe_pool *pool;
};

struct tpe_drain;

struct tpe_extension_ops {
	/* After each change to SHUTDOWN (drain is NULL) or STOP. */
	void (*shut_down)(struct tpe_extension *self, struct tpe_drain *drain);
	void (*add_to_stats)(struct tpe_extension *self, tpe_stats *stats);
	void (*destroy)(struct tpe_extension *self);
	/* Optional: work that should be queued by now. Its end wakes the observers. */
	bool (*has_due_work)(struct tpe_extension *self);
};

enum { TPE_EXTENSIONS = 2 }; /* compose/extensions.h gives out the slots */

/*
 * Lock order: a group, a job, then its source or a timer heap; the pool, a queue, then a job or a
 * thread.
 */
struct tpe_pool {
	/* Read for every task. The atomic ones are written under lock. */
	uint32_t control;     /* atomic: the state, then 29 bits of worker count */
	uint32_t grow_below;  /* atomic: under this many workers, a submitter may start one */
	uint32_t max_workers; /* atomic */
	uint16_t generation;  /* constant: of fork() */
	uint32_t eager;       /* atomic */
	uint32_t sampling;    /* atomic */
	bool hooked;          /* constant: has before_execute or after_execute */
	bool multicore;       /* constant: polling can pay */
	struct tpe_queue queue;

	/* Atomic; written under lock. */
	uint32_t core_workers; /* the core size, plus the workers that declared they block */
	uint32_t lasting;      /* up to this many workers never expire */
	uint64_t keep_alive;
	uint64_t spin;
	struct tpe_shared_module *policy; /* NULL while the pool is being destroyed */
	struct tpe_shared_module *factory;
	struct tpe_latencies *latencies;
	struct tpe_extension *extensions[TPE_EXTENSIONS];

	struct tpe_room room;
	struct tpe_seekers idle;
	struct tpe_waitlist observers TPE_OWN_LINE; /* await idleness, termination or no visitors */

	/* Atomic. */
	uint64_t visits TPE_OWN_LINE; /* see visit.c */
	uint64_t holds_ended;
	uint64_t dead_entries;    /* in the queue, of jobs that were withdrawn */
	uint64_t places_withheld; /* by threads that wait for room; never too high */
	uint64_t counters[TPE_COUNTERS];
	uint32_t references;            /* to this struct: the handle, and what may outlive it */
	uint32_t workers_awaiting_room; /* never too high while there is room */
	uint32_t trim_pending;          /* some worker will trim the queue soon */

	pthread_mutex_t lock TPE_OWN_LINE;
	/* Guarded by lock, apart from the hooks and user_data, which are constant. */
	tpe_config config; /* as given; its strings and vtables are never read */
	int core_threads;  /* with TPE_AUTO resolved */
	int affinity_cpus;
	int usable_cpus; /* 0 until needed */
	int blocked_workers;
	int threads;             /* workers that are known to have started */
	uint32_t being_replaced; /* lost workers whose successors may not be in the count yet */
	int largest;
	int lingering; /* our threads that are no workers, or no longer */
	uint64_t completed_by_departed;
	TAILQ_HEAD(, tpe_worker) workers; /* by index */
	LIST_HEAD(, tpe_waiter) guests;   /* threads that run a task for a handler */
	bool ever_at_exit;
	bool has_unjoined;
	pthread_t unjoined; /* the last thread to leave, which has joined the one before */
	struct tpe_shared_module *shared_modules;

	/* Guarded by the lock in exit.c. */
	LIST_ENTRY(tpe_pool) at_exit;
	bool listed_at_exit;
};

TPE_INLINE uint32_t tpe_control(const tpe_pool *pool)
{
	return tpe_load(&pool->control);
}

TPE_INLINE tpe_state tpe_state_of(uint32_t control)
{
	return (tpe_state)(control >> TPE_COUNT_BITS);
}

TPE_INLINE uint32_t tpe_count_of(uint32_t control)
{
	return control & TPE_MAX_WORKERS;
}

TPE_INLINE bool tpe_is_running(const tpe_pool *pool)
{
	return tpe_state_of(tpe_control(pool)) == TPE_RUNNING;
}

/* Whether workers still take from the queue. A hand-off is theirs already, even after a stop. */
TPE_INLINE bool tpe_is_serving(const tpe_pool *pool, uint32_t control)
{
	return tpe_state_of(control) <=
	       (pool->room.kind == TPE_ROOM_HAND_OFF ? TPE_STOP : TPE_SHUTDOWN);
}

/* Counts dead entries too. */
TPE_INLINE size_t tpe_queue_size(const tpe_pool *pool)
{
	return pool->queue.ops.size(pool->queue.self);
}

TPE_INLINE void tpe_count(tpe_pool *pool, enum tpe_counter counter)
{
	if (pool)
		tpe_add(&pool->counters[counter], 1);
}

/* What every public call starts with. */
TPE_INLINE int tpe_pool_check(const tpe_pool *pool)
{
	if (unlikely(!pool))
		return -EINVAL;
	return tpe_inherited(pool->generation) ? -ECHILD : 0;
}

/* pool.c */
void tpe_pool_retain(tpe_pool *pool);
void tpe_pool_release(tpe_pool *pool);
/* Fills an empty slot with `size` zeroed bytes, a multiple of the pool's alignment. */
struct tpe_extension *tpe_pool_extend(tpe_pool *pool, size_t slot,
                                      const struct tpe_extension_ops *ops, size_t size);

/* lifecycle.c. Whoever may have removed the last obstacle to termination calls this. */
void tpe_try_terminate(tpe_pool *pool);

/* await.c. Shuts down and waits whatever happens, running stranded tasks in the caller. */
void tpe_finish(tpe_pool *pool);

/* shared_module.c */
struct tpe_shared_module *tpe_shared_module_acquire(struct tpe_shared_module *const *slot);
void tpe_shared_module_release(struct tpe_shared_module *shared);
/* Releases *shared, unless it is NULL. */
void tpe_shared_module_put(struct tpe_shared_module *const *shared);
int tpe_shared_module_open(tpe_pool *pool, tpe_module_kind kind, const tpe_config *config,
                           struct tpe_shared_module **out, tpe_error *error);

/* settings/adopt.c */
/* Needs the lock. Checks all but the modules of a configuration, and makes that the pool's. */
int tpe_adopt_config(tpe_pool *pool, const tpe_config *config, tpe_error *error);
/* Needs the lock. Derives the atomic limits, and wakes whoever sleeps by the old ones. */
void tpe_publish_limits(tpe_pool *pool);
/* After a change: starts a worker for each queued task, up to the rise in the core size. */
void tpe_serve_backlog(tpe_pool *pool, int added_core);

/* settings/text.c */
int tpe_settings_read(tpe_options *options, tpe_config *config);

/* exit.c */
int tpe_exit_prepare(void);
/* Adds the pool to those that exit() waits for, or takes it off, as its factory says. */
void tpe_exit_update(tpe_pool *pool);
void tpe_exit_forget(tpe_pool *pool);

#endif
