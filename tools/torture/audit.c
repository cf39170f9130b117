/* The checks that the director makes while the actors rest. */
#include "round.h"

#include <inttypes.h>

enum { MAX_RACED_CAPACITY = 2048 };

static bool is_closed(struct ticket *ticket)
{
	const enum answer answer = atomic_load(&ticket->answer);

	return answer == REFUSED || (answer == TAKEN && atomic_load(&ticket->fate) != PENDING);
}

/* A task's children are issued before its own fate, so the loop cannot end early. */
void await_outcomes(struct round *round)
{
	for (; round->audited < PEEK(round->issued); round->audited++) {
		struct ticket *ticket = &round->tickets[round->audited];

		if (!is_closed(ticket) && !round->pool)
			broken("a task has exactly one outcome, but a %s had none when the pool "
			       "was gone",
			       ticket->kind);
		AWAIT(is_closed(ticket));
		const enum fate fate = PEEK(ticket->fate);
		const bool refused = PEEK(ticket->answer) == REFUSED;

		REQUIRE(!refused || (fate == PENDING && PEEK(ticket->runs) == 0),
		        "a refused task stays the caller's, but a %s was also run or dropped",
		        ticket->kind);
		round->runs += (uint64_t)PEEK(ticket->runs);
		round->tally.refused += refused;
		round->tally.ran += fate == RAN;
		round->tally.dropped += fate == DROPPED;
		round->tally.returned += fate == RETURNED;
		/* From now on, a late outcome of a refused task shows as a second one. */
		if (refused)
			POKE(ticket->fate, RETURNED);
	}
}

static void require_count(const char *name, uint64_t counted, uint64_t seen)
{
	REQUIRE(counted == seen,
	        "the counters are exact at rest, but %s is %" PRIu64 " instead of %" PRIu64, name,
	        counted, seen);
}

void audit_counters(struct round *round)
{
	const tpe_stats stats = stats_now(round->pool);

	require_count("queued", stats.queued, 0);
	require_count("active", (uint64_t)stats.active, 0);
	require_count("returned", stats.returned, round->tally.returned);
	require_count("rejected", stats.rejected,
	              stats.rejected_saturated + stats.rejected_shutdown +
	                      stats.rejected_no_thread);
	require_count("the number of after_execute calls", (uint64_t)PEEK(round->tasks_ended),
	              (uint64_t)PEEK(round->tasks_begun));
	if (!(round->traits & HIDDEN_RUNS))
		require_count("completed + caller_ran", stats.completed + stats.caller_ran,
		              round->runs);
	if (!(round->traits & HIDDEN_DROPS))
		require_count("dropped", stats.dropped, round->tally.dropped);
	REQUIRE(stats.failed <= stats.completed && stats.cancelled + stats.expired <= stats.dropped,
	        "the counters are exact at rest, but a part exceeds its whole");
}

void audit_termination(struct round *round)
{
	REQUIRE(PEEK(round->shutdown_hooks) == 1 && PEEK(round->terminated_hooks) == 1,
	        "on_shutdown and on_terminated run once, but they ran %d and %d times",
	        PEEK(round->shutdown_hooks), PEEK(round->terminated_hooks));
	REQUIRE(PEEK(round->threads_started) == PEEK(round->threads_exited),
	        "no worker outlives termination, but one did");
}

static tpe_task gated_task(struct actor *actor)
{
	struct ticket *ticket = issue(actor, "gated task");

	ticket->body = STAY_AT_GATE;
	return task_of(ticket);
}

static void fill_queue(struct actor *actor)
{
	struct round *round = actor->round;

	while (PEEK(round->admitted) <= MAX_RACED_CAPACITY) {
		const bool was_full = atomic_load(&round->found_full);
		const tpe_task task = gated_task(actor);

		if (!answered(task.arg, tpe_try_execute(round->pool, &task)))
			break;
		REQUIRE(!was_full, "a queue refuses only when it is full, but it took a task after "
		                   "refusing one");
		BUMP(round->admitted);
	}
	atomic_store(&round->found_full, true);
}

/* The timer thread may still be queueing a timer that has since been cancelled. */
static void let_timer_thread_finish(struct round *round, struct actor *director)
{
	struct ticket *ticket = issue(director, "timer");
	const tpe_call call = call_of(ticket);

	answered(ticket, tpe_schedule_call(round->pool, 100 * TPE_MICROSECONDS, TPE_REPEAT_NEVER, 0,
	                                   &call, NULL));
	await_outcomes(round);
}

/* Holds every worker at a gate, which shows a lost wake-up, and lets the actors fill the queue. */
void race_for_capacity(struct round *round, struct actor *director)
{
	const uint64_t capacity = stats_now(round->pool).capacity;

	POKE(round->gate_open, false);
	POKE(round->found_full, false);
	POKE(round->at_gate, 0);
	POKE(round->admitted, 0);
	if (round->traits & KEEPS_TIME)
		let_timer_thread_finish(round, director);
	expect("as many tasks as there are workers must run at once");
	for (int i = 0; i < round->steady_workers; i++) {
		const tpe_task task = gated_task(director);

		REQUIRE(answered(task.arg, tpe_execute_timed(round->pool, &task, TPE_FOREVER)),
		        "a pool with an idle worker takes a task");
	}
	AWAIT(PEEK(round->at_gate) == round->steady_workers);
	if (capacity <= MAX_RACED_CAPACITY) {
		start_script(round, fill_queue);
		finish_script(round);
		REQUIRE((uint64_t)PEEK(round->admitted) == capacity,
		        "a queue holds exactly its capacity, but it took %d of %" PRIu64,
		        PEEK(round->admitted), capacity);
		require_count("queued", stats_now(round->pool).queued, capacity);
		round->tally.capacity_races++;
	}
	POKE(round->gate_open, true);
}
