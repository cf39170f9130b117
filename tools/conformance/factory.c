#include "conformance.h"

#include <pthread.h>

enum { WORKERS = 8, LIVES = 100 };

static _Thread_local bool is_submitter;
static atomic_int starts, failures;

static void note_start(void *unused)
{
	(void)unused;
	REQUIRE(!is_submitter, "spawn starts a new thread, but entry ran in the calling one");
	starts++;
}

static void note_failure(const tpe_task *task, int error, void *unused)
{
	(void)task;
	(void)error;
	(void)unused;
	failures++;
}

static tpe_pool *open_watched_pool(const struct subject *subject, int workers)
{
	tpe_config config = config_for(subject, workers);

	is_submitter = true;
	config.on_thread_start = note_start;
	config.on_uncaught = note_failure;
	return open_pool(&config);
}

static void starts_a_thread(const struct subject *subject)
{
	tpe_pool *pool = open_watched_pool(subject, 1);
	struct witness witness = {0};
	const tpe_task task = witness_task(&witness);

	REQUIRE(tpe_try_execute(pool, &task) == 0,
	        "spawn starts a thread and returns 0, but it refused the very first");
	AWAIT(witness.runs);
	tpe_pool_destroy(pool);
	require_outcome(&witness, 0);
	REQUIRE(starts == 1, "a thread calls entry once, but it was called %d times", starts);
}

/* A factory may refuse, so only the threads that it claims to have started must appear. */
static void threads_run_together(const struct subject *subject)
{
	tpe_pool *pool = open_watched_pool(subject, WORKERS);
	const int claimed = tpe_pool_prestart(pool, WORKERS);
	struct latch latch = {0};

	for (int i = 0; i < claimed; i++)
		tpe_execute(pool, stay_at_latch, &latch);
	AWAIT(latch.arrived == claimed);
	latch.open = true;
	tpe_pool_destroy(pool);
}

static void fail(void *arg)
{
	(void)arg;
	tpe_fail(-EDOM);
}

static void end_thread(void *arg)
{
	(void)arg;
	pthread_exit(NULL);
}

static void survives_failures(const struct subject *subject)
{
	tpe_pool *pool = open_watched_pool(subject, 1);
	const int accepted =
	        (tpe_execute(pool, fail, NULL) == 0) + (tpe_execute(pool, end_thread, NULL) == 0);

	AWAIT(failures == accepted);
	tpe_pool_destroy(pool);
}

static void threads_can_be_joined(const struct subject *subject)
{
	for (int i = 0; i < LIVES; i++) {
		expect("the threads must be joinable unless the traits say that they are detached");
		tpe_pool *pool = open_watched_pool(subject, 2);

		tpe_pool_prestart(pool, 2);
		tpe_pool_destroy(pool);
	}
}

const struct rule factory_rules[] = {
        {"spawn must start a thread that calls entry once", starts_a_thread},
        {"the threads must run side by side", threads_run_together},
        {"a task must be able to fail or end its thread", survives_failures},
        {"the threads must end with their pool", threads_can_be_joined},
        {0},
};
