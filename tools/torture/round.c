/*
 * The director. Actors make random moves in bursts. After each burst nobody touches the pool until
 * every task has had its outcome, so a stranded task shows. The last burst races the ending.
 */
#include "round.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Moves stop well short of MAX_TICKETS, since those under way still need theirs. */
enum {
	MOVES_PER_ROUND = 600,
	MOVES_AFTER_SHUTDOWN = 8,
	TICKET_BUDGET = MAX_TICKETS / 4,
	NAMES_SIZE = 256
};

tpe_duration brief(struct actor *actor)
{
	static const int limits[] = {1, 2000, 50000, 300000};

	return random_below(&actor->random, PICK(&actor->random, limits));
}

void make_move(struct actor *actor)
{
	struct round *round = actor->round;
	const struct move *move = round->moves[random_below(&actor->random, round->move_count)];

	if (PEEK(round->issued) < TICKET_BUDGET &&
	    (actor->index != NO_ACTOR || move->traits & NESTS))
		move->make(actor);
}

static void step(struct actor *actor)
{
	make_move(actor);
	if (one_in(&actor->random, 16))
		nap(brief(actor));
}

static void burst(struct actor *actor)
{
	for (int i = 0; i < actor->round->moves_per_burst; i++)
		step(actor);
	clear_shelf(actor);
}

static void *act(void *arg)
{
	struct actor *actor = arg;

	for (;;) {
		pthread_barrier_wait(&actor->round->curtain);
		if (!actor->round->script)
			return NULL;
		actor->round->script(actor);
		pthread_barrier_wait(&actor->round->curtain);
	}
}

void start_script(struct round *round, void (*script)(struct actor *actor))
{
	expect("every call on the pool must return");
	round->script = script;
	pthread_barrier_wait(&round->curtain);
}

void finish_script(struct round *round)
{
	pthread_barrier_wait(&round->curtain);
}

/* A few kinds of move at a time meet each other far more often than all of them would. */
static void choose_moves(struct round *round, struct random *random, char *names)
{
	static const struct move *const tables[] = {task_moves, future_moves, group_moves,
	                                            tuning_moves};
	const unsigned excluded =
	        (round->subject->lenient ? PATIENT : 0U) | (round->steady_workers ? RESIZES : 0U);
	const int odds = 1 + random_below(random, 8);
	int length = snprintf(names, NAMES_SIZE, "%s", task_moves->name);

	round->moves[round->move_count++] = task_moves;
	for (int table = 0; table < LENGTH(tables); table++) {
		for (const struct move *move = tables[table]; move->name; move++) {
			if (move == task_moves || move->traits & excluded || !one_in(random, odds))
				continue;
			round->moves[round->move_count++] = move;
			round->traits |= move->traits;
			length += snprintf(names + length, (size_t)(NAMES_SIZE - length), ",%s",
			                   move->name);
		}
	}
}

static void create_pool(struct round *round, struct random *random, uint64_t seed)
{
	static const int sizes[] = {1, 1, 2, 2, 3, 4, 8, MAX_WORKERS};
	static const tpe_duration keep_alives[] = {1, 20 * TPE_MICROSECONDS, 200 * TPE_MICROSECONDS,
	                                           TPE_HOURS, TPE_HOURS};
	static const char *const endings[] = {"at rest", "shutdown", "shutdown_now", "reclaim",
	                                      "destroy"};
	const struct subject *subject = round->subject;
	const bool steady = !subject->lenient && one_in(random, 3);
	tpe_config config = TPE_CONFIG_INIT;
	char names[NAMES_SIZE];
	tpe_error error;

	config.max_threads = PICK(random, sizes);
	config.core_threads =
	        steady ? config.max_threads : random_below(random, config.max_threads + 1);
	config.keep_alive = PICK(random, keep_alives);
	config.core_timeout = !steady && one_in(random, 3);
	config.eager = one_in(random, 4);
	config.keep_timers = one_in(random, 4);
	config.histograms = one_in(random, 4);
	config.queue = subject->queue;
	config.policy = subject->policy;
	config.factory = subject->factory;
	install_hooks(&config, round);
	round->steady_workers = steady ? config.max_threads : 0;
	choose_moves(round, random, names);
	set_scene("seed %" PRIu64
	          ": queue=%s policy=%s factory=%s core=%d max=%d keep-alive=%" PRId64
	          "ns core-timeout=%d eager=%d keep-timers=%d, %d threads%s, moves %s, ending %s",
	          seed, subject->queue, subject->policy, subject->factory, config.core_threads,
	          config.max_threads, config.keep_alive, config.core_timeout, config.eager,
	          config.keep_timers, round->actor_count, subject->one_core ? " on one core" : "",
	          names, endings[round->ending]);
	expect("creating a pool must return");
	REQUIRE(tpe_pool_create(&round->pool, &config, &error) == 0, "creating a pool failed: %s",
	        error.message);
	round->bounded = stats_now(round->pool).capacity != TPE_UNBOUNDED;
}

static void rest(struct round *round)
{
	if (round->subject->lenient)
		return;
	expect("every accepted task must have its outcome without further calls");
	await_outcomes(round);
	expect("a pool whose tasks have all ended must become idle");
	REQUIRE(tpe_pool_await_idle(round->pool, TPE_FOREVER) == 0, "awaiting idleness failed");
	audit_counters(round);
	round->tally.rests++;
}

static void shut_down(struct actor *actor, enum ending ending)
{
	struct round *round = actor->round;

	atomic_store(&round->shutdown_begun, true);
	if (ending == AT_REST || ending == SHUTDOWN || one_in(&actor->random, 4))
		REQUIRE(tpe_pool_shutdown(round->pool) == 0, "tpe_pool_shutdown failed");
	if (ending == STOP_AND_DROP || ending == STOP_AND_RECLAIM) {
		tpe_reclaim_fn *reclaim = ending == STOP_AND_DROP ? NULL : reclaim_ticket;

		forget_line_order();
		REQUIRE(tpe_pool_shutdown_now(round->pool, reclaim, round) >= 0,
		        "tpe_pool_shutdown_now failed");
	}
	atomic_store(&round->shutdown_returned, true);
}

/* An actor shuts the pool down, since a waiting director would often wake only after the burst. */
static void last_burst(struct actor *actor)
{
	struct round *round = actor->round;

	for (int left = 1; left > -MOVES_AFTER_SHUTDOWN; step(actor)) {
		left = round->moves_before_shutdown - BUMP(round->last_moves);
		if (left == 0)
			shut_down(actor, round->ending);
		else if (left == -1 && one_in(&actor->random, 4))
			shut_down(actor, SHUTDOWN);
	}
	clear_shelf(actor);
}

static void terminate(struct round *round, struct actor *director)
{
	if (round->ending == AT_REST) {
		expect("shutting down must return");
		shut_down(director, AT_REST);
	} else {
		round->moves_before_shutdown =
		        random_below(&director->random, 8 * round->actor_count);
		start_script(round, last_burst);
		finish_script(round);
	}
	expect("a pool that is shut down must terminate without further calls");
	if (!round->subject->lenient)
		AWAIT(tpe_pool_state(round->pool) == TPE_TERMINATED);
	REQUIRE(tpe_pool_await_termination(round->pool, TPE_FOREVER) == 0,
	        "awaiting termination failed");
	audit_termination(round);
	rest(round);
}

static void direct(struct round *round, struct actor *director)
{
	for (int i = 0; i < round->bursts; i++) {
		start_script(round, burst);
		finish_script(round);
		rest(round);
		if (round->steady_workers && one_in(&director->random, round->bursts)) {
			race_for_capacity(round, director);
			rest(round);
		}
	}
	if (round->ending == DESTROY) {
		start_script(round, burst);
		finish_script(round);
		atomic_store(&round->shutdown_begun, true);
	} else {
		terminate(round, director);
	}
	expect("destroying a pool must return");
	REQUIRE(tpe_pool_destroy(round->pool) == 0, "tpe_pool_destroy failed");
	round->pool = NULL;
	audit_termination(round);
	await_outcomes(round);
}

static void pin_to_current_core(void)
{
	cpu_set_t core;

	CPU_ZERO(&core);
	CPU_SET((size_t)sched_getcpu(), &core);
	sched_setaffinity(0, sizeof(core), &core);
}

static void add_totals(struct totals *totals, const struct round *round)
{
	totals->rounds++;
	totals->rests += round->tally.rests;
	totals->capacity_races += round->tally.capacity_races;
	totals->ran += round->tally.ran;
	totals->dropped += round->tally.dropped;
	totals->returned += round->tally.returned;
	totals->refused += round->tally.refused;
	totals->threads += (uint64_t)PEEK(round->threads_started);
}

void torture_round(const struct subject *subject, uint64_t seed, struct totals *totals)
{
	static const int actor_counts[] = {1, 2, 2, 3, 4, 7, 8, 13, MAX_ACTORS};
	static const int burst_lengths[] = {1, 2, 5, 25};
	static struct ticket tickets[MAX_TICKETS];
	struct round round = {.subject = subject, .tickets = tickets};
	struct actor director = {.round = &round, .index = NO_ACTOR, .random = {seed}};
	struct random *random = &director.random;
	cpu_set_t cores;

	sched_getaffinity(0, sizeof(cores), &cores);
	if (subject->one_core)
		pin_to_current_core();
	round.actor_count = PICK(random, actor_counts);
	round.moves_per_burst = PICK(random, burst_lengths);
	round.bursts = random_below(
	        random, 1 + MOVES_PER_ROUND / (round.actor_count * (round.moves_per_burst + 4)));
	/* A pool ends only once, so most lives are short. */
	if (!one_in(random, 4))
		round.bursts = random_below(random, 2);
	round.ending = (enum ending)random_below(random, ENDINGS);
	create_pool(&round, random, seed);

	pthread_barrier_init(&round.curtain, NULL, (unsigned)round.actor_count + 1);
	for (int i = 0; i < round.actor_count; i++) {
		struct actor *actor = &round.actors[i];

		*actor = (struct actor){
		        .round = &round, .index = i, .random = {random_next(random)}};
		REQUIRE(pthread_create(&actor->thread, NULL, act, actor) == 0,
		        "the torture engine could not start a thread");
	}
	direct(&round, &director);
	start_script(&round, NULL);
	for (int i = 0; i < round.actor_count; i++)
		pthread_join(round.actors[i].thread, NULL);
	pthread_barrier_destroy(&round.curtain);

	add_totals(totals, &round);
	memset(tickets, 0, (size_t)PEEK(round.issued) * sizeof(*tickets));
	sched_setaffinity(0, sizeof(cores), &cores);
}

void print_totals(const struct totals *totals)
{
	printf("%" PRIu64 " pools, %" PRIu64 " workers, %" PRIu64 " audits at rest, %" PRIu64
	       " races for capacity; tasks: %" PRIu64 " run, %" PRIu64 " dropped, %" PRIu64
	       " handed back, %" PRIu64 " refused\n",
	       totals->rounds, totals->threads, totals->rests, totals->capacity_races, totals->ran,
	       totals->dropped, totals->returned, totals->refused);
}
