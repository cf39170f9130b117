/*
 * Plays each scenario again and again, failing its first acquisition, then its second, and so on
 * until none is left to fail. Each play has a process of its own.
 */
#include "scenario.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_ENTRIES = 1 << 14 };
enum outage { ONE_CALL, UNTIL_PLAYED, UNTIL_DESTROYED, OUTAGES };

struct play {
	const struct scenario *scenario;
	enum outage outage;
	int successes;
	bool *reached; /* shared with the parent: whether anything was made to fail */
};

static struct entry {
	struct witness witness;
	int result;
	bool disposed;
} entries[MAX_ENTRIES];
static atomic_int entry_count;

struct latch latch;

tpe_task new_task(void)
{
	return witness_task(&entries[entry_count++].witness);
}

static void dispose(void *arg, void *uncollected)
{
	struct entry *entry = arg;

	(void)uncollected;
	/* A second dispose then shows as a second outcome. */
	if (entry->witness.runs == 0 || entry->disposed)
		entry->witness.drops++;
	entry->disposed = true;
}

tpe_call new_call(void)
{
	tpe_call call = TPE_CALL_INIT;

	call.call = witness_call;
	call.arg = new_task().arg;
	call.dispose = dispose;
	return call;
}

bool succeeded(const char *call, int result)
{
	REQUIRE(result == 0 || (failed_call() &&
	                        (result == -ENOMEM || result == -EAGAIN || result == -EMFILE)),
	        "%s gave \"%s\" (failed call: %s)", call, tpe_strerror(result),
	        failed_call() ? failed_call() : "none");
	return result == 0;
}

bool record(void *arg, int result)
{
	((struct entry *)arg)->result = result;
	return succeeded("a submission", result);
}

static int count_files(const char *path)
{
	int count = 0;

	set_immune(true);
	DIR *directory = opendir(path);

	REQUIRE(directory, "cannot read %s", path);
	while (readdir(directory))
		count++;
	closedir(directory);
	set_immune(false);
	return count;
}

static void prove_alive(tpe_pool *pool)
{
	const tpe_task task = new_task();
	const struct witness *witness = task.arg;

	expect("the pool must finish its work once the outage is over");
	REQUIRE(tpe_pool_await_idle(pool, TPE_FOREVER) == 0, "awaiting idleness failed");
	const tpe_stats stats = stats_now(pool);

	REQUIRE(stats.queued == 0 && stats.active == 0 && stats.threads <= stats.max_threads,
	        "the counters must stay true");
	expect("the pool must take new work once the outage is over");
	REQUIRE(tpe_try_execute(pool, &task) == 0, "the pool refused work after the outage");
	AWAIT(witness->runs);
}

static void live(const struct play *play)
{
	tpe_config config = TPE_CONFIG_INIT;
	tpe_error error = {0};
	tpe_pool *pool;

	config.settings = play->scenario->settings;
	expect("every call must return");
	if (!SUCCEEDS(tpe_pool_create(&pool, &config, &error))) {
		REQUIRE(error.code < 0 && strstr(error.message, "memory"),
		        "the message must name the cause, but it is \"%s\"", error.message);
		return;
	}
	play->scenario->play(pool);
	latch.open = true;
	if (play->outage != UNTIL_DESTROYED) {
		stop_failing();
		if (tpe_pool_state(pool) == TPE_RUNNING)
			prove_alive(pool);
	}
	expect("destroying the pool must return");
	REQUIRE(tpe_pool_destroy(pool) == 0, "destroying the pool failed");
}

static void run_play(const void *arg)
{
	static const char *const outages[] = {"alone", "and all until the scenario ends",
	                                      "and all later ones"};
	const struct play *play = arg;
	const int descriptors = count_files("/proc/self/fd");
	const int threads = count_files("/proc/self/task");

	set_scene("scenario \"%s\" (%s), failing acquisition %d %s", play->scenario->name,
	          play->scenario->settings, play->successes + 1, outages[play->outage]);
	fail_after(play->successes, play->outage != ONE_CALL);
	live(play);
	stop_failing();
	for (int i = 0; i < entry_count; i++)
		require_outcome(&entries[i].witness, entries[i].result);
	expect("no thread may be left");
	AWAIT(count_files("/proc/self/task") <= threads);
	REQUIRE(count_files("/proc/self/fd") == descriptors, "a descriptor leaked");
	REQUIRE(!leaking_call(), "what %s acquired has leaked", leaking_call());
	*play->reached = failed_call() != NULL;
}

/* Returns the number of plays, or -1 if one went wrong. */
static int sweep(struct play play)
{
	for (;; play.successes++) {
		if (!supervise(run_play, &play, 30 * TPE_SECONDS))
			return -1;
		if (!*play.reached)
			return play.successes;
	}
}

static void *exit_at_once(void *arg)
{
	pthread_exit(arg);
}

/* The first pthread_exit() loads the unwinder for good, and aborts if it cannot. */
static void load_unwinder(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, exit_at_once, NULL) == 0)
		pthread_join(thread, NULL);
}

/* An argument selects the scenarios of that name. */
int main(int argc, char **argv)
{
	struct play play = {.reached = mmap(NULL, sizeof(bool), PROT_READ | PROT_WRITE,
	                                    MAP_SHARED | MAP_ANONYMOUS, -1, 0)};
	bool passed = play.reached != MAP_FAILED;
	int total = 0;

	load_unwinder();
	for (play.scenario = scenarios; play.scenario->name; play.scenario++) {
		if (argc > 1 && strcmp(argv[1], play.scenario->name) != 0)
			continue;
		int plays = 1;

		for (play.outage = ONE_CALL; play.outage < OUTAGES && plays > 0; play.outage++) {
			plays = sweep(play);
			total += plays;
		}
		passed = passed && plays > 0;
		printf("%s: %s (%s), %d acquisitions\n", plays > 0 ? "ok" : "FAILED",
		       play.scenario->name, play.scenario->settings, plays);
	}
	printf("%d plays with a fault\n", total);
	return passed && total > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
