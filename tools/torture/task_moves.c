/* Moves that submit and remove plain tasks. */
#include "round.h"

enum { MAX_BATCH = 40, REMOVE_WINDOW = 16 };

static struct ticket *issue_in_line(struct actor *actor, const char *kind)
{
	struct ticket *ticket = issue(actor, kind);

	ticket->in_line = true;
	return ticket;
}

static void execute(struct actor *actor)
{
	const tpe_task task = task_of(issue_in_line(actor, "plain task"));

	answered(task.arg, tpe_execute_task(actor->round->pool, &task));
}

static void try_execute(struct actor *actor)
{
	const tpe_task task = task_of(issue_in_line(actor, "tried task"));

	answered(task.arg, tpe_try_execute(actor->round->pool, &task));
}

static void execute_timed(struct actor *actor)
{
	const tpe_task task = task_of(issue_in_line(actor, "timed task"));
	const bool forever = !actor->round->subject->lenient && one_in(&actor->random, 2);

	answered(task.arg, tpe_execute_timed(actor->round->pool, &task,
	                                     forever ? TPE_FOREVER : brief(actor)));
}

static void execute_within(struct actor *actor)
{
	const tpe_task task = task_of(issue_in_line(actor, "task with a deadline"));

	answered(task.arg, tpe_execute_within(actor->round->pool, &task, 1 + brief(actor)));
}

static void execute_batch(struct actor *actor)
{
	const size_t count = (size_t)random_below(&actor->random, MAX_BATCH);
	tpe_task tasks[MAX_BATCH] = {0};
	size_t accepted = SIZE_MAX;

	for (size_t i = 0; i < count; i++)
		tasks[i] = task_of(issue_in_line(actor, "task of a batch"));
	const int result = tpe_execute_batch(actor->round->pool, tasks, count, &accepted);

	REQUIRE(result == 0 ? accepted == count : accepted < count,
	        "a batch takes a prefix, but it returned %d and took %zu of %zu", result, accepted,
	        count);
	for (size_t i = 0; i < count; i++) {
		struct ticket *ticket = tasks[i].arg;

		/* The error is that of the first refused task, which may predate the shutdown. */
		ticket->after_shutdown &= i <= accepted;
		answered(ticket, i < accepted ? 0 : result);
	}
}

static void execute_keyed(struct actor *actor)
{
	struct ticket *ticket = issue(actor, "keyed task");
	const tpe_task task = task_of(ticket);

	ticket->key = random_below(&actor->random, KEYS);
	/* It could wait for room that only the tasks behind it hold. */
	if (ticket->body == SUBMIT_MORE)
		ticket->body = YIELD;
	answered(ticket, tpe_execute_keyed(actor->round->pool, (uint64_t)ticket->key << 40, &task));
}

/* The victim may be another actor's and still in the making, so only its address is used. */
static void remove_recent(struct actor *actor)
{
	struct round *round = actor->round;
	struct ticket model = {0};
	tpe_task task = task_of(&model);

	execute(actor);
	const int index = PEEK(round->issued) - 1 - random_below(&actor->random, REMOVE_WINDOW);

	task.arg = &round->tickets[index < 0 ? 0 : index];
	const int result = tpe_pool_remove(round->pool, &task);

	REQUIRE(result == 0 || result == -ENOENT, "tpe_pool_remove returned %d", result);
	if (result == 0)
		settle(task.arg, RETURNED);
}

const struct move task_moves[] = {
        {"execute", execute, NESTS},      {"try", try_execute, NESTS},
        {"timed", execute_timed, NESTS},  {"deadline", execute_within, NESTS},
        {"batch", execute_batch, NESTS},  {"keyed", execute_keyed, NESTS | PATIENT},
        {"remove", remove_recent, NESTS}, {0},
};
