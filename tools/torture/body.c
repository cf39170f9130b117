/* What happens on the workers: the tasks' bodies, the hooks, and the checks of order. */
#include "round.h"

#include <sched.h>
#include <string.h>

enum { PERIODIC_RUNS_BEFORE_FAILURE = 3 };

/*
 * Tickets are issued at rising addresses, so any one consumer of a FIFO sees each producer's
 * rising. The exception is a worker's first task, which may have bypassed the queue.
 */
static _Thread_local const struct ticket *last_in_line[MAX_ACTORS][PRIORITIES];
static _Thread_local bool past_first_task;

static _Thread_local bool on_own_worker;

void check_line_order(const struct ticket *ticket)
{
	if (!ticket->in_line || !ticket->round->subject->fifo || ticket->actor == NO_ACTOR)
		return;
	const struct ticket **last = &last_in_line[ticket->actor][ticket->priority];

	REQUIRE(!*last || *last < ticket,
	        "a FIFO queue keeps each producer's order, but a %s overtook an earlier %s",
	        (*last)->kind, ticket->kind);
	*last = ticket;
}

void forget_line_order(void)
{
	memset((void *)last_in_line, 0, sizeof(last_in_line));
}

enum body choose_body(struct actor *actor)
{
	static const enum body leaves[] = {YIELD, YIELD, SLEEP, FAIL};
	struct random *random = &actor->random;

	if (one_in(random, 8))
		return PICK(random, leaves);
	if (actor->index == NO_ACTOR)
		return EMPTY;
	if (one_in(random, 100))
		return one_in(random, 2) ? BLOCK : END_THREAD;
	return one_in(random, 12) ? SUBMIT_MORE : EMPTY;
}

static void enter_key(const struct ticket *ticket)
{
	struct key *key = &ticket->round->keys[ticket->key];

	REQUIRE(!atomic_exchange_explicit(&key->busy, true, memory_order_relaxed),
	        "the tasks of one key never overlap, but two ran at once");
	if (ticket->actor == NO_ACTOR)
		return;
	const struct ticket **last = &key->last_run[ticket->actor];

	REQUIRE(!*last || *last < ticket, "the tasks of one key run in order, but one overtook");
	*last = ticket;
}

static int act_out(const struct ticket *ticket)
{
	struct round *round = ticket->round;
	struct actor self = {.round = round, .index = NO_ACTOR, .random = {ticket->seed}};

	switch (ticket->body) {
	case YIELD:
		sched_yield();
		return 0;
	case SLEEP:
		return tpe_sleep(brief(&self));
	case BLOCK:
		tpe_blocking_begin();
		nap(brief(&self));
		tpe_blocking_end();
		return 0;
	case FAIL:
		return !ticket->periodic || PEEK(ticket->runs) >= PERIODIC_RUNS_BEFORE_FAILURE
		               ? TASK_ERROR
		               : 0;
	case SUBMIT_MORE:
		/* A task that a policy has taken elsewhere could overlap tpe_pool_destroy(). */
		if (on_own_worker || !round->subject->lenient)
			make_move(&self);
		return 0;
	case STAY_AT_GATE:
		BUMP(round->at_gate);
		AWAIT(PEEK(round->gate_open));
		return 0;
	default:
		return 0;
	}
}

int perform(struct ticket *ticket)
{
	REQUIRE(BUMP(ticket->runs) == 0 || ticket->periodic,
	        "a task has exactly one outcome, but a %s ran twice", ticket->kind);
	REQUIRE(PEEK(ticket->fate) == PENDING,
	        "a task has exactly one outcome, but a %s ran after it had ended", ticket->kind);
	REQUIRE(!atomic_exchange_explicit(&ticket->running, true, memory_order_relaxed),
	        "the runs of a timer never overlap, but two did");
	REQUIRE(!ticket->not_before || clock_now() >= ticket->not_before,
	        "a timer never fires early, but one did");
	if (past_first_task)
		check_line_order(ticket);
	past_first_task = tpe_worker_index() >= 0;
	if (ticket->key != NO_KEY)
		enter_key(ticket);
	const int result = act_out(ticket);

	ticket->result = result;
	if (ticket->key != NO_KEY)
		POKE(ticket->round->keys[ticket->key].busy, false);
	POKE(ticket->running, false);
	return result;
}

static void before_execute(const tpe_task *task, void *round)
{
	(void)task;
	BUMP(((struct round *)round)->tasks_begun);
}

static void after_execute(const tpe_task *task, int error, void *round)
{
	(void)task;
	(void)error;
	BUMP(((struct round *)round)->tasks_ended);
}

static void on_thread_start(void *round)
{
	on_own_worker = true;
	BUMP(((struct round *)round)->threads_started);
}

static void on_thread_exit(void *round)
{
	BUMP(((struct round *)round)->threads_exited);
}

static void on_shutdown(tpe_pool *pool, void *round)
{
	REQUIRE(tpe_pool_state(pool) != TPE_RUNNING,
	        "on_shutdown runs in a pool that is shut down");
	BUMP(((struct round *)round)->shutdown_hooks);
}

static void on_terminated(tpe_pool *pool, void *data)
{
	struct round *round = data;

	REQUIRE(tpe_pool_state(pool) == TPE_TIDYING, "on_terminated runs in TPE_TIDYING");
	REQUIRE(PEEK(round->threads_started) == PEEK(round->threads_exited),
	        "on_terminated follows every on_thread_exit");
	BUMP(round->terminated_hooks);
}

void install_hooks(tpe_config *config, struct round *round)
{
	/* A pool without task hooks may take another path, so some rounds have none. */
	if (round->actor_count % 4 != 0) {
		config->before_execute = before_execute;
		config->after_execute = after_execute;
	}
	config->on_thread_start = on_thread_start;
	config->on_thread_exit = on_thread_exit;
	config->on_shutdown = on_shutdown;
	config->on_terminated = on_terminated;
	config->user_data = round;
}
