/* Moves that wait for several tasks at once: groups, invocations and loops. */
#include "round.h"

enum { MAX_MEMBERS = 8, MAX_LOOP = 300 };

static void check_group_status(struct ticket *const *members, int count, int status, bool cancelled)
{
	bool failed = false;
	bool dropped = false;

	for (int i = 0; i < count; i++) {
		if (PEEK(members[i]->runs) == 0)
			dropped = true;
		else if (members[i]->result != 0)
			failed = true;
	}
	const int expected = failed ? -TPE_EFAILED : dropped ? -ECANCELED : 0;

	REQUIRE(status == expected || (status == -ECANCELED && cancelled) ||
	                (status == -EINTR && tpe_interrupted()),
	        "a group tells its members' outcome, but it gave %d for %d", status, expected);
}

static void group_round(struct actor *actor, tpe_group *group)
{
	struct ticket *members[MAX_MEMBERS];
	const bool cancelled = one_in(&actor->random, 4);
	int count = 0;

	for (int left = random_below(&actor->random, MAX_MEMBERS); left >= 0; left--) {
		members[count] = issue(actor, "member of a group");
		count += answered(members[count],
		                  tpe_group_execute(group, run_ticket, members[count]));
	}
	if (cancelled)
		tpe_group_cancel(group);
	int status = one_in(&actor->random, 3) ? tpe_group_wait(group, brief(actor)) : -ETIMEDOUT;

	if (status == -ETIMEDOUT)
		status = tpe_group_wait(group, TPE_FOREVER);
	check_group_status(members, count, status, cancelled);
	for (int i = 0; i < count; i++)
		settle_ended(members[i]);
}

static void use_group(struct actor *actor)
{
	tpe_group *group;

	REQUIRE(tpe_group_create(&group, actor->round->pool) == 0, "tpe_group_create failed");
	do
		group_round(actor, group);
	while (one_in(&actor->random, 3));
	if (one_in(&actor->random, 2)) {
		struct ticket *last = issue(actor, "future in a group");
		const tpe_call call = call_of(last);

		answered(last, tpe_group_submit(group, &call, NULL));
	}
	tpe_group_destroy(group);
}

static void invoke(struct actor *actor)
{
	const size_t count = 1 + (size_t)random_below(&actor->random, MAX_MEMBERS);
	const tpe_duration timeout = one_in(&actor->random, 3) ? brief(actor) : TPE_FOREVER;
	tpe_invocation calls[MAX_MEMBERS];
	size_t winner;

	for (size_t i = 0; i < count; i++) {
		const tpe_call call = call_of(issue(actor, "invocation"));

		calls[i] = (tpe_invocation){.call = call.call, .arg = call.arg};
	}
	if (one_in(&actor->random, 2))
		tpe_invoke_all(actor->round->pool, calls, count, timeout);
	else if (tpe_invoke_any(actor->round->pool, calls, count, timeout, &winner) == 0)
		REQUIRE(calls[winner].status == 0, "the winner of tpe_invoke_any has succeeded");
	for (size_t i = 0; i < count; i++) {
		struct ticket *ticket = calls[i].arg;

		check_future(ticket, calls[i].status, calls[i].result);
		/* A refusal shows only as a cancelled element. */
		ticket->after_shutdown = false;
		answered(ticket, 0);
		settle_ended(ticket);
	}
}

static void visit(size_t begin, size_t end, void *arg)
{
	unsigned char *visits = arg;

	for (size_t i = begin; i < end; i++)
		visits[i]++;
	if (begin % 64 == 1)
		nap(TPE_MICROSECONDS);
}

static void loop(struct actor *actor)
{
	unsigned char visits[MAX_LOOP] = {0};
	const size_t end = 1 + (size_t)random_below(&actor->random, MAX_LOOP);
	const size_t grain = (size_t)random_below(&actor->random, 5);
	const int result = tpe_parallel_for(actor->round->pool, 1, end, grain, visit, visits);

	REQUIRE(result == 0, "a loop always finishes, but one returned %d", result);
	for (size_t i = 0; i < MAX_LOOP; i++)
		REQUIRE(visits[i] == (i >= 1 && i < end),
		        "a loop covers each index once, but %zu of 1 to %zu had %d visits", i, end,
		        visits[i]);
}

const struct move group_moves[] = {
        {"group", use_group, NESTS | PATIENT},
        {"invoke", invoke, NESTS | PATIENT | HIDDEN_DROPS},
        {"loop", loop, NESTS | PATIENT | HIDDEN_RUNS | HIDDEN_DROPS},
        {0},
};
