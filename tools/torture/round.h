/* What the parts of the torture engine share. */
#ifndef TOOLS_ROUND_H
#define TOOLS_ROUND_H

#include "../harness/random.h"
#include "../harness/verdict.h"
#include "torture.h"

#include <pthread.h>
#include <stdatomic.h>

/* The bookkeeping must not order threads, or it would hide the pool's races from a sanitizer. */
#define PEEK(object) atomic_load_explicit(&(object), memory_order_relaxed)
#define POKE(object, value) atomic_store_explicit(&(object), value, memory_order_relaxed)
#define BUMP(object) atomic_fetch_add_explicit(&(object), 1, memory_order_relaxed)

enum {
	MAX_ACTORS = 24,
	MAX_WORKERS = 32,
	MAX_TICKETS = 1 << 16,
	KEYS = 5,
	PRIORITIES = 3,
	SHELF_SLOTS = 4,
	NO_ACTOR = -1,
	NO_KEY = -1,
	TASK_ERROR = -EDOM,
};

enum answer { UNANSWERED, TAKEN, REFUSED };
enum fate { PENDING, RAN, DROPPED, RETURNED };
enum body { EMPTY, YIELD, SLEEP, BLOCK, FAIL, END_THREAD, SUBMIT_MORE, STAY_AT_GATE };
enum ending { AT_REST, SHUTDOWN, STOP_AND_DROP, STOP_AND_RECLAIM, DESTROY, ENDINGS };

/* The record of one task. Its plain fields are written before it is submitted. */
struct ticket {
	struct round *round;
	const char *kind;
	uint64_t seed;
	enum body body;
	int actor, priority, key;
	bool in_line;        /* goes through the queue in its producer's order */
	bool periodic;       /* may run more than once */
	bool after_shutdown; /* issued when a shutdown had returned */
	int64_t not_before;
	tpe_future *future; /* belongs to whoever holds the handle, as does the next field */
	bool start_prevented;
	int result; /* plain, so that a sanitizer checks the way back */
	atomic_bool running;
	atomic_int runs;
	_Atomic enum answer answer;
	_Atomic enum fate fate;
};

/* A thread that makes moves, or a task that makes one. */
struct actor {
	struct round *round;
	int index;
	struct random random;
	pthread_t thread;
};

enum move_trait {
	NESTS = 1 << 0,        /* a task may make it without risk of a deadlock */
	PATIENT = 1 << 1,      /* relies on the built-in policies and factory */
	RESIZES = 1 << 2,      /* changes how many workers there should be */
	HIDDEN_RUNS = 1 << 3,  /* the pool counts runs that have no ticket */
	HIDDEN_DROPS = 1 << 4, /* the pool and the tickets count drops differently */
	KEEPS_TIME = 1 << 5,   /* uses the timer thread */
};

struct move {
	const char *name;
	void (*make)(struct actor *actor);
	unsigned traits;
};

struct key {
	atomic_bool busy;
	const struct ticket *last_run[MAX_ACTORS]; /* guarded by the pool's promise alone */
	const struct ticket *last_returned[MAX_ACTORS];
};

struct round {
	/* The plan, which is fixed before any thread starts. */
	const struct subject *subject;
	tpe_pool *pool;
	const struct move *moves[32];
	int move_count;
	unsigned traits; /* of all those moves */
	int actor_count, bursts, moves_per_burst;
	int steady_workers; /* if not 0, the pool always has this size */
	bool bounded;
	enum ending ending;

	/* What the actors do next; handed over by `curtain`. NULL sends them home. */
	void (*script)(struct actor *actor);
	pthread_barrier_t curtain;
	struct actor actors[MAX_ACTORS];

	struct ticket *tickets;
	atomic_int issued;
	int audited; /* the tickets before this one have been counted in `tally` */
	struct totals tally;
	uint64_t runs;

	struct key keys[KEYS];
	struct ticket *_Atomic shelf[SHELF_SLOTS]; /* futures that any actor may cancel */

	int moves_before_shutdown;
	atomic_int last_moves;
	atomic_int at_gate, admitted;
	atomic_bool gate_open, found_full;
	atomic_bool shutdown_begun, shutdown_returned;
	atomic_int shutdown_hooks, terminated_hooks;
	atomic_int threads_started, threads_exited, tasks_begun, tasks_ended;
};

/* ticket.c */
struct ticket *issue(struct actor *actor, const char *kind);
/* Records what the submitting call returned, and gives whether the task was taken. */
bool answered(struct ticket *ticket, int result);
void settle(struct ticket *ticket, enum fate fate);
/* For work without a drop function, once the pool has said that it ended. */
void settle_ended(struct ticket *ticket);
void check_future(const struct ticket *ticket, int status, const void *result);
tpe_task task_of(struct ticket *ticket);
tpe_call call_of(struct ticket *ticket);
void run_ticket(void *arg);
void reclaim_ticket(const tpe_task *task, void *context);

/* body.c */
enum body choose_body(struct actor *actor);
int perform(struct ticket *ticket);
void install_hooks(tpe_config *config, struct round *round);
void check_line_order(const struct ticket *ticket);
void forget_line_order(void);

/* The moves; each table ends with an entry that has no name. */
extern const struct move task_moves[], future_moves[], group_moves[], tuning_moves[];
void make_move(struct actor *actor);
tpe_duration brief(struct actor *actor);
void clear_shelf(struct actor *actor);

/* round.c */
void start_script(struct round *round, void (*script)(struct actor *actor));
void finish_script(struct round *round);

/* audit.c */
void await_outcomes(struct round *round);
void audit_counters(struct round *round);
void audit_termination(struct round *round);
void race_for_capacity(struct round *round, struct actor *director);

#endif
