/* The ledger: every task has a ticket, which gets one answer and, if taken, one fate. */
#include "round.h"

struct ticket *issue(struct actor *actor, const char *kind)
{
	struct round *round = actor->round;
	const int index = BUMP(round->issued);

	REQUIRE(index < MAX_TICKETS, "the torture engine ran out of tickets");
	struct ticket *ticket = &round->tickets[index];

	ticket->round = round;
	ticket->kind = kind;
	ticket->seed = random_next(&actor->random);
	ticket->body = choose_body(actor);
	ticket->actor = actor->index;
	ticket->priority = random_below(&actor->random, PRIORITIES);
	ticket->key = NO_KEY;
	ticket->after_shutdown = atomic_load(&round->shutdown_returned);
	return ticket;
}

static bool refusal_is_plausible(const struct round *round, int error)
{
	switch (error) {
	case -ESHUTDOWN:
	case -EINTR:
		return atomic_load(&round->shutdown_begun) || tpe_interrupted();
	case -EAGAIN:
	case -ETIMEDOUT:
	case -EDEADLK:
		return round->bounded;
	default:
		return false;
	}
}

bool answered(struct ticket *ticket, int result)
{
	if (!ticket->round->subject->lenient) {
		REQUIRE(result == 0 || refusal_is_plausible(ticket->round, result),
		        "a task is refused only for a reason, but a %s got \"%s\"", ticket->kind,
		        tpe_strerror(result));
		REQUIRE(!ticket->after_shutdown || result == -ESHUTDOWN,
		        "a pool that is shut down refuses with -ESHUTDOWN, but a %s got %d",
		        ticket->kind, result);
	}
	atomic_store_explicit(&ticket->answer, result == 0 ? TAKEN : REFUSED, memory_order_release);
	return result == 0;
}

void settle(struct ticket *ticket, enum fate fate)
{
	static const char *const names[] = {"pending", "run", "dropped", "handed back"};
	const enum fate earlier =
	        atomic_exchange_explicit(&ticket->fate, fate, memory_order_release);

	REQUIRE(earlier == PENDING, "a task has exactly one outcome, but a %s was %s and then %s",
	        ticket->kind, names[earlier], names[fate]);
}

void settle_ended(struct ticket *ticket)
{
	const bool ran = PEEK(ticket->runs) > 0;

	REQUIRE(!PEEK(ticket->running), "work ends after its run, but a %s was still running",
	        ticket->kind);
	REQUIRE(!ran || !ticket->start_prevented,
	        "a successful cancel prevents the start, but a %s ran", ticket->kind);
	settle(ticket, ran ? RAN : DROPPED);
}

void check_future(const struct ticket *ticket, int status, const void *result)
{
	if (status == -ETIMEDOUT || status == -EINTR)
		return;
	const bool ran = PEEK(ticket->runs) > 0;
	const bool failed = ran && ticket->result != 0;
	const bool truthful = status == 0 ? ran && !failed && result == ticket
	                                  : (status == -TPE_EFAILED && failed) ||
	                                            (status == -ECANCELED && (!ran || failed));

	REQUIRE(truthful, "a future tells its call's outcome, but a %s that %s gave \"%s\"",
	        ticket->kind,
	        failed ? "failed"
	        : ran  ? "succeeded"
	               : "never ran",
	        tpe_strerror(status));
}

static void settle_before_termination(struct ticket *ticket, enum fate fate)
{
	const struct round *round = ticket->round;

	REQUIRE(round->subject->lenient || !PEEK(round->terminated_hooks),
	        "termination follows every outcome, but a %s had its own later", ticket->kind);
	settle(ticket, fate);
}

void run_ticket(void *arg)
{
	const struct ticket *ticket = arg;

	tpe_fail(perform(arg));
	REQUIRE(PEEK(ticket->fate) == PENDING, "a wait for a %s returned while it ran",
	        ticket->kind);
}

static void run_task(void *arg)
{
	struct ticket *ticket = arg;
	const bool end_thread = ticket->body == END_THREAD && tpe_worker_index() >= 0;

	run_ticket(ticket);
	settle_before_termination(ticket, RAN);
	if (end_thread)
		pthread_exit(NULL);
}

static void drop_task(void *arg, int why)
{
	const struct ticket *ticket = arg;

	REQUIRE(PEEK(ticket->runs) == 0,
	        "a task has exactly one outcome, but a %s was run and then dropped", ticket->kind);
	REQUIRE(why < 0, "a task is dropped with a negative errno value, but a %s got %d",
	        ticket->kind, why);
	settle_before_termination(arg, DROPPED);
}

tpe_task task_of(struct ticket *ticket)
{
	return (tpe_task){run_task, ticket, drop_task, ticket->priority, 0};
}

void reclaim_ticket(const tpe_task *task, void *context)
{
	struct round *round = context;
	struct ticket *ticket = task->arg;

	REQUIRE(task->run == run_task && task->drop == drop_task &&
	                task->priority == ticket->priority && tpe_task_is_plain(task),
	        "a task is handed back as it was submitted, but one came back changed");
	check_line_order(ticket);
	if (ticket->key != NO_KEY && ticket->actor != NO_ACTOR) {
		const struct ticket **last = &round->keys[ticket->key].last_returned[ticket->actor];

		REQUIRE(!*last || *last < ticket, "a key's tasks are handed back in order");
		*last = ticket;
	}
	settle_before_termination(ticket, RETURNED);
}

static int call_ticket(void *arg, void **result)
{
	*result = arg;
	return perform(arg);
}

static void dispose_ticket(void *arg, void *uncollected)
{
	REQUIRE(!uncollected || uncollected == arg, "dispose gets the call's own result");
	settle_ended(arg);
}

tpe_call call_of(struct ticket *ticket)
{
	tpe_call call = TPE_CALL_INIT;

	call.call = call_ticket;
	call.arg = ticket;
	call.dispose = dispose_ticket;
	call.priority = ticket->priority;
	return call;
}
