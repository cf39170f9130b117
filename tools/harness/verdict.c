#include "verdict.h"

#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { TEXT_SIZE = 1024, EAGER_POLLS = 20 };

static const tpe_duration SUPERVISOR_TICK = 2 * TPE_MILLISECONDS;

/* Shared with the supervisor, which reads the texts only once the check's process is gone. */
static struct blackboard {
	atomic_uint heartbeat;
	atomic_bool complaining;
	bool finished;
	char rule[TEXT_SIZE];
	char scene[TEXT_SIZE];
	char complaint[TEXT_SIZE];
} * board;

int64_t clock_now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * TPE_SECONDS + time.tv_nsec;
}

void nap(tpe_duration duration)
{
	const struct timespec time = {duration / TPE_SECONDS, duration % TPE_SECONDS};

	nanosleep(&time, NULL);
}

void pause_between_polls(int polls)
{
	nap(polls < EAGER_POLLS ? TPE_MICROSECONDS : 200 * TPE_MICROSECONDS);
}

void expect(const char *rule)
{
	snprintf(board->rule, TEXT_SIZE, "%s", rule);
	atomic_fetch_add_explicit(&board->heartbeat, 1, memory_order_relaxed);
}

void set_scene(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(board->scene, TEXT_SIZE, format, args);
	va_end(args);
}

void broken(const char *format, ...)
{
	va_list args;

	while (atomic_exchange(&board->complaining, true))
		pause();
	va_start(args, format);
	vsnprintf(board->complaint, TEXT_SIZE, format, args);
	va_end(args);
	_exit(EXIT_FAILURE);
}

tpe_stats stats_now(tpe_pool *pool)
{
	tpe_stats stats = TPE_STATS_INIT;

	REQUIRE(tpe_pool_stats(pool, &stats) == 0, "tpe_pool_stats failed");
	return stats;
}

/* Returns false if the child had to be killed. Counting ticks forgives a suspended machine. */
static bool reap(pid_t child, tpe_duration patience, int *status)
{
	unsigned heartbeat = 0;

	for (tpe_duration silence = 0; silence < patience; silence += SUPERVISOR_TICK) {
		if (waitpid(child, status, WNOHANG) == child)
			return true;
		nap(SUPERVISOR_TICK);
		if (heartbeat != atomic_load(&board->heartbeat)) {
			heartbeat = atomic_load(&board->heartbeat);
			silence = 0;
		}
	}
	kill(child, SIGKILL);
	waitpid(child, status, 0);
	return false;
}

static bool judge(pid_t child, tpe_duration patience)
{
	int status = 0;
	const bool ended = reap(child, patience, &status);

	if (ended && status == 0 && board->finished)
		return true;
	if (board->complaint[0])
		printf("BROKEN: %s\n", board->complaint);
	else if (!ended)
		printf("BROKEN: %s, but it hung\n", board->rule);
	else if (WIFSIGNALED(status))
		printf("BROKEN: %s, but it crashed (%s)\n", board->rule,
		       strsignal(WTERMSIG(status)));
	else
		printf("BROKEN: %s, but the process exited with status %d\n", board->rule,
		       WEXITSTATUS(status));
	if (board->scene[0])
		printf("        with %s\n", board->scene);
	return false;
}

bool supervise(void (*check)(const void *arg), const void *arg, tpe_duration patience)
{
	board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
	             0);
	if (board == MAP_FAILED) {
		perror("mmap");
		return false;
	}
	/* An inherited SIG_IGN would hide the child's status. */
	signal(SIGCHLD, SIG_DFL);
	fflush(NULL);
	const pid_t child = fork();

	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		check(arg);
		board->finished = true;
		expect("the process must exit cleanly");
		exit(EXIT_SUCCESS);
	}
	if (child < 0)
		perror("fork");
	const bool passed = child > 0 && judge(child, patience);

	munmap(board, sizeof(*board));
	fflush(stdout);
	return passed;
}
