/*
 * Replays on libtpe what Recorder.java saw the JDK's executor do. After each step, once the workers
 * are asleep, the pool must be described by the same text. TPE_JDK_RECORDING names another file.
 */
#include "census.h"
#include "support.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_TASKS = 64, TEXT_SIZE = 512 };

/* The letters of GatedTask.Fate, and one for a task that had two outcomes. */
enum fate {
	WAITING = 'w',
	RUNNING = 'r',
	FINISHED = 'F',
	INTERRUPTED = 'I',
	CALLER_RAN = 'C',
	DROPPED = 'D',
	REFUSED = 'X',
	HANDED_BACK = 'B',
	REPEATED = '!'
};

struct gated_task {
	int id;
	struct gate gate;
	atomic_bool fatal;
	atomic_int fate;
};

struct scenario {
	tpe_pool *pool;
	struct gated_task tasks[MAX_TASKS];
	int task_count;
	char result[TEXT_SIZE / 2]; /* of the last step */
};

static void advance(struct gated_task *task, enum fate from, enum fate to)
{
	int expected = from;

	if (!atomic_compare_exchange_strong(&task->fate, &expected, to))
		atomic_store(&task->fate, REPEATED);
}

static void run_gated(void *arg)
{
	struct gated_task *task = arg;

	if (tpe_worker_index() < 0) {
		advance(task, WAITING, CALLER_RAN);
		return;
	}
	advance(task, WAITING, RUNNING);
	gate_pass(&task->gate);
	advance(task, RUNNING, tpe_interrupted() ? INTERRUPTED : FINISHED);
	if (atomic_load(&task->fatal))
		pthread_exit(NULL);
}

static void drop_gated(void *task, int why)
{
	(void)why;
	advance(task, WAITING, DROPPED);
}

static struct gated_task *task_at(struct scenario *scenario, int id)
{
	ck_assert_msg(id >= 0 && id < scenario->task_count, "no task %d", id);
	return &scenario->tasks[id];
}

static void note_status(struct scenario *scenario, int status)
{
	snprintf(scenario->result, sizeof(scenario->result), "%s",
	         status == 0 ? "ok" : strerrorname_np(-status));
}

static void step_execute(struct scenario *scenario, int id, int priority)
{
	ck_assert(id == scenario->task_count && id < MAX_TASKS);
	struct gated_task *task = &scenario->tasks[scenario->task_count++];

	task->id = id;
	atomic_store(&task->fate, WAITING);
	const int status = tpe_execute_task(scenario->pool, &(tpe_task){.run = run_gated,
	                                                                .arg = task,
	                                                                .drop = drop_gated,
	                                                                .priority = priority});

	if (status != 0)
		advance(task, WAITING, REFUSED);
	note_status(scenario, status);
}

static void step_end(struct scenario *scenario, int id, bool kill_worker)
{
	struct gated_task *task = task_at(scenario, id);

	atomic_store(&task->fatal, kill_worker);
	gate_open(&task->gate);
	note_status(scenario, 0);
}

static void step_remove(struct scenario *scenario, int id)
{
	struct gated_task *task = task_at(scenario, id);
	const int status =
	        tpe_pool_remove(scenario->pool, &(tpe_task){.run = run_gated, .arg = task});

	if (status == 0)
		advance(task, WAITING, HANDED_BACK);
	note_status(scenario, status);
}

static void reclaim(const tpe_task *reclaimed, void *context)
{
	struct gated_task *task = reclaimed->arg;
	char *ids = context;
	const size_t used = strlen(ids);

	advance(task, WAITING, HANDED_BACK);
	snprintf(ids + used, sizeof(",00"), ",%d", task->id);
}

static void step_shutdown_now(struct scenario *scenario)
{
	char ids[MAX_TASKS * 3 + 1] = "";
	const int64_t count = tpe_pool_shutdown_now(scenario->pool, reclaim, ids);

	snprintf(scenario->result, sizeof(scenario->result), "%" PRId64 "%s", count, ids);
}

/* A step is a verb and up to two numbers. */
static void take_step(struct scenario *scenario, char *step)
{
	char *numbers = strchrnul(step, ' ');
	const char *verb = strndupa(step, numbers - step);
	const int first = (int)strtol(numbers, &numbers, 10);
	const int second = (int)strtol(numbers, NULL, 10);

	if (strcmp(verb, "execute") == 0)
		step_execute(scenario, first, second);
	else if (strcmp(verb, "finish") == 0)
		step_end(scenario, first, false);
	else if (strcmp(verb, "die") == 0)
		step_end(scenario, first, true);
	else if (strcmp(verb, "remove") == 0)
		step_remove(scenario, first);
	else if (strcmp(verb, "resize") == 0)
		note_status(scenario, tpe_pool_resize(scenario->pool, first, second));
	else if (strcmp(verb, "prestart") == 0)
		snprintf(scenario->result, sizeof(scenario->result), "%d",
		         tpe_pool_prestart(scenario->pool, first));
	else if (strcmp(verb, "shutdown") == 0)
		note_status(scenario, tpe_pool_shutdown(scenario->pool));
	else if (strcmp(verb, "shutdown-now") == 0)
		step_shutdown_now(scenario);
	else
		ck_abort_msg("unknown step: %s", step);
}

static void describe(const struct scenario *scenario, char text[TEXT_SIZE])
{
	static const char *const states[] = {"running", "shutdown", "stop", "tidying",
	                                     "terminated"};
	const tpe_stats stats = stats_of(scenario->pool);
	char fates[MAX_TASKS + 1] = "";

	for (int i = 0; i < scenario->task_count; i++)
		fates[i] = (char)atomic_load(&scenario->tasks[i].fate);
	snprintf(text, TEXT_SIZE, "%s %s %d %d %d %" PRIu64 " %" PRIu64 " [%s]", scenario->result,
	         states[tpe_pool_state(scenario->pool)], stats.threads, stats.active, stats.largest,
	         stats.queued, stats.completed, fates);
}

static void replay_step(struct scenario *scenario, char *line, int line_number)
{
	char *arrow = strstr(line, " -> ");
	char actual[TEXT_SIZE];

	ck_assert_msg(arrow && scenario->pool, "line %d is no step of a scenario", line_number);
	const char *expected = arrow + strlen(" -> ");

	*arrow = '\0';
	take_step(scenario, line);
	for (const int64_t give_up = now() + PATIENCE;; usleep(50)) {
		/* Keeps a state that the pool is only passing through from counting as agreement.
		 */
		const bool at_rest = others_stay_asleep();

		describe(scenario, actual);
		if (at_rest && strcmp(actual, expected) == 0)
			return;
		if (now() > give_up)
			ck_abort_msg("line %d: %s\n   JDK: %s\nlibtpe: %s%s", line_number, line,
			             expected, actual, at_rest ? "" : " (not at rest)");
	}
}

START_TEST(agrees_with_the_jdk_at_every_step)
{
	const char *path = getenv("TPE_JDK_RECORDING") ?: COMMITTED_RECORDING;
	FILE *recording = fopen(path, "re");
	struct scenario scenario = {0};
	char line[TEXT_SIZE];
	int scenarios = 0;
	int steps = 0;

	ck_assert_msg(recording, "cannot read %s", path);
	for (int number = 1; fgets(line, sizeof(line), recording); number++) {
		*strchrnul(line, '\n') = '\0';
		if (strncmp(line, "pool ", strlen("pool ")) == 0) {
			ck_assert_ptr_null(scenario.pool);
			scenario.pool = pool_of("%s", line + strlen("pool "));
		} else if (strcmp(line, "destroy") == 0) {
			ck_assert_int_eq(tpe_pool_destroy(scenario.pool), 0);
			scenario = (struct scenario){0};
			scenarios++;
		} else if (line[0] != '#') {
			replay_step(&scenario, line, number);
			steps++;
		}
	}
	fclose(recording);
	ck_assert_msg(steps > 0 && !scenario.pool, "%s is cut short", path);
	printf("%d scenarios and %d steps agree with the JDK\n", scenarios, steps);
	fflush(stdout);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("jdk");

	tcase_add_test(add_case(suite, "replay"), agrees_with_the_jdk_at_every_step);
	return suite;
}
