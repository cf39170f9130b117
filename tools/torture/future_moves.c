/* Moves with futures: waits, cancellation, continuations, timers and completion queues. */
#include "round.h"

#include <poll.h>

enum { SET_SIZE = 4 };

/* Returns NULL if the call was refused. */
static struct ticket *submit(struct actor *actor, const char *kind)
{
	struct ticket *ticket = issue(actor, kind);
	tpe_call call = call_of(ticket);

	if (one_in(&actor->random, 8))
		call.start_within = 1 + brief(actor);
	const int result = tpe_submit_call(actor->round->pool, &call, &ticket->future);

	return answered(ticket, result) ? ticket : NULL;
}

static void collect(struct ticket *ticket, tpe_duration timeout)
{
	void *result = NULL;
	const int status = tpe_future_get(ticket->future, timeout, &result);

	REQUIRE(timeout != TPE_FOREVER || status != -ETIMEDOUT, "TPE_FOREVER never expires");
	check_future(ticket, status, result);
	tpe_future_release(ticket->future);
}

static void cancel(struct actor *actor, struct ticket *ticket)
{
	ticket->start_prevented = tpe_future_cancel(ticket->future, one_in(&actor->random, 2));
	collect(ticket, 0);
}

static void submit_and_forget(struct actor *actor)
{
	struct ticket *ticket = issue(actor, "forgotten future");
	const tpe_call call = call_of(ticket);

	answered(ticket, tpe_submit_call(actor->round->pool, &call, NULL));
}

static void submit_and_get(struct actor *actor)
{
	struct ticket *ticket = submit(actor, "future");

	if (ticket)
		collect(ticket, one_in(&actor->random, 3) ? brief(actor) : TPE_FOREVER);
}

static void swap_and_cancel(struct actor *actor, int slot, struct ticket *ticket)
{
	struct ticket *displaced = atomic_exchange(&actor->round->shelf[slot], ticket);

	if (displaced)
		cancel(actor, displaced);
}

static void submit_and_cancel(struct actor *actor)
{
	swap_and_cancel(actor, random_below(&actor->random, SHELF_SLOTS),
	                submit(actor, "cancelled future"));
}

void clear_shelf(struct actor *actor)
{
	for (int slot = 0; slot < SHELF_SLOTS; slot++)
		swap_and_cancel(actor, slot, NULL);
}

static size_t submit_set(struct actor *actor, struct ticket **tickets, tpe_future **futures)
{
	size_t count = 0;

	for (int i = 0; i < SET_SIZE; i++) {
		tickets[count] = submit(actor, "future of a set");
		if (tickets[count]) {
			futures[count] = tickets[count]->future;
			count++;
		}
	}
	return count;
}

static bool has_ended(tpe_future *future)
{
	const int status = tpe_future_get(future, 0, NULL);

	return status != -ETIMEDOUT && status != -EINTR;
}

static void wait_for_set(struct actor *actor)
{
	struct ticket *tickets[SET_SIZE];
	tpe_future *futures[SET_SIZE];
	const size_t count = submit_set(actor, tickets, futures);
	size_t first = 0;

	if (tpe_future_wait_any(futures, count, TPE_FOREVER, &first) == 0)
		REQUIRE(has_ended(futures[first]), "tpe_future_wait_any names an ended future");
	const bool all = tpe_future_wait_all(futures, count, brief(actor)) == 0;

	for (size_t i = 0; i < count; i++) {
		REQUIRE(!all || has_ended(futures[i]), "tpe_future_wait_all waits for all");
		collect(tickets[i], 0);
	}
}

static void take_completions(struct actor *actor)
{
	struct ticket *tickets[SET_SIZE];
	tpe_future *futures[SET_SIZE];
	size_t count = submit_set(actor, tickets, futures);
	tpe_completions *queue;

	REQUIRE(tpe_completions_create(&queue) == 0, "tpe_completions_create failed");
	for (size_t i = 0; i < count; i++) {
		REQUIRE(tpe_completions_watch(queue, futures[i], tickets[i]) == 0,
		        "tpe_completions_watch failed");
		tpe_future_release(futures[i]);
	}
	/* Sometimes the queue is destroyed with results still to come. */
	for (const size_t abandoned = one_in(&actor->random, 4) ? 2 : 0; count > abandoned;) {
		struct pollfd ready = {.fd = tpe_completions_fd(queue), .events = POLLIN};
		tpe_completion entry;

		if (poll(&ready, 1, -1) != 1 || tpe_completions_take(queue, &entry, 1) != 1)
			continue;
		REQUIRE(((struct ticket *)entry.tag)->future == entry.future &&
		                has_ended(entry.future),
		        "a completion is an ended future with its own tag");
		collect(entry.tag, 0);
		count--;
	}
	tpe_completions_destroy(queue);
}

static int continue_ticket(tpe_future *ended, void *arg, void **result)
{
	REQUIRE(has_ended(ended), "a continuation follows the end of its future");
	*result = arg;
	return perform(arg);
}

static int settle_continuation(tpe_future *ended, void *arg, void **result)
{
	const int status = tpe_future_get(ended, 0, result);

	check_future(arg, status, *result);
	settle_ended(arg);
	return 0;
}

static void chain(struct actor *actor)
{
	struct ticket *first = submit(actor, "continued future");

	if (!first)
		return;
	struct ticket *next = issue(actor, "continuation");
	tpe_future *future;

	if (answered(next, tpe_future_then(first->future, actor->round->pool, continue_ticket, next,
	                                   &future))) {
		REQUIRE(tpe_future_then(future, NULL, settle_continuation, next, NULL) == 0,
		        "an inline continuation is always taken");
		if (one_in(&actor->random, 4))
			tpe_future_cancel(future, true);
		tpe_future_release(future);
	}
	if (one_in(&actor->random, 4))
		cancel(actor, first);
	else
		tpe_future_release(first->future);
}

static struct ticket *schedule(struct actor *actor, tpe_duration delay, tpe_repeat repeat)
{
	struct ticket *ticket = issue(actor, "timer");
	const tpe_call call = call_of(ticket);

	ticket->periodic = repeat != TPE_REPEAT_NEVER;
	/* Its runs would make the same move without limit. */
	if (ticket->periodic && ticket->body == SUBMIT_MORE)
		ticket->body = FAIL;
	ticket->not_before = clock_now() + delay;
	const int result =
	        tpe_schedule_call(actor->round->pool, delay, repeat,
	                          ticket->periodic ? 1 + brief(actor) : 0, &call, &ticket->future);

	return answered(ticket, result) ? ticket : NULL;
}

static void schedule_once(struct actor *actor)
{
	const bool distant = one_in(&actor->random, 4);
	struct ticket *ticket =
	        schedule(actor, distant ? TPE_HOURS : brief(actor), TPE_REPEAT_NEVER);

	if (!ticket)
		return;
	if (distant)
		cancel(actor, ticket);
	else if (one_in(&actor->random, 2))
		swap_and_cancel(actor, random_below(&actor->random, SHELF_SLOTS), ticket);
	else
		collect(ticket, one_in(&actor->random, 4) ? TPE_FOREVER : 0);
}

static void schedule_periodic(struct actor *actor)
{
	static const tpe_repeat repeats[] = {TPE_REPEAT_FIXED_RATE, TPE_REPEAT_CATCH_UP,
	                                     TPE_REPEAT_FIXED_DELAY};
	struct ticket *ticket = schedule(actor, brief(actor), PICK(&actor->random, repeats));

	if (!ticket)
		return;
	tpe_future_get(ticket->future, 2 * brief(actor), NULL);
	tpe_future_cancel(ticket->future, one_in(&actor->random, 2));
	const int status = tpe_future_get(ticket->future, TPE_FOREVER, NULL);

	REQUIRE(!PEEK(ticket->running) &&
	                (status == -ECANCELED || (status == -TPE_EFAILED && ticket->result != 0)),
	        "a periodic future ends between runs, cancelled or failed, but one gave %d",
	        status);
	tpe_future_release(ticket->future);
}

const struct move future_moves[] = {
        {"forget", submit_and_forget, NESTS},
        {"cancel", submit_and_cancel, 0},
        {"get", submit_and_get, NESTS | PATIENT},
        {"set", wait_for_set, NESTS | PATIENT},
        {"completions", take_completions, PATIENT},
        {"then", chain, NESTS | PATIENT | HIDDEN_DROPS},
        {"timer", schedule_once, KEEPS_TIME | PATIENT | HIDDEN_DROPS},
        {"periodic", schedule_periodic, KEEPS_TIME | PATIENT | HIDDEN_DROPS},
        {0},
};
