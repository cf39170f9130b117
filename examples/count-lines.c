/*
 * Counts the lines and bytes of every regular file under a folder.
 *
 * The walk finds files faster than the workers can read them, so the queue is bounded and the
 * policy makes the walk wait: memory stays flat however large the tree is. Ctrl-C stops the pool.
 *
 *     cc count-lines.c $(pkg-config --cflags --libs tpe) -o count-lines
 */
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <tpe/tpe.h>

enum { EXIT_INTERRUPTED = 128 + SIGINT };

static _Atomic uint64_t total_files, total_lines, total_bytes, total_unreadable;
static sigset_t ctrl_c;

static void report_unreadable(const char *path, int error)
{
	fprintf(stderr, "count-lines: %s: %s\n", path, tpe_strerror(error));
	total_unreadable++;
}

/* Adds the file to the totals if it can be read to its end. Returns 0 or an errno value. */
static int count_descriptor(int fd)
{
	char buffer[64 * 1024];
	uint64_t lines = 0;
	uint64_t bytes = 0;
	ssize_t length;

	while ((length = read(fd, buffer, sizeof(buffer))) > 0) {
		if (tpe_interrupted())
			return EINTR;
		bytes += (uint64_t)length;
		for (ssize_t i = 0; i < length; i++)
			lines += buffer[i] == '\n';
	}
	if (length < 0)
		return errno;
	total_files++;
	total_lines += lines;
	total_bytes += bytes;
	return 0;
}

/* The pool calls exactly one of count_file and skip_file, so each frees the path. */
static void count_file(void *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	int error = fd < 0 ? errno : count_descriptor(fd);

	if (error && error != EINTR)
		report_unreadable(path, error);
	if (fd >= 0)
		close(fd);
	free(path);
}

static void skip_file(void *path, int why)
{
	(void)why;
	free(path);
}

static int submit_file(tpe_pool *pool, const char *path)
{
	tpe_task task = {.run = count_file, .drop = skip_file, .arg = strdup(path)};
	int error = task.arg ? tpe_execute_task(pool, &task) : -ENOMEM;

	if (error) /* a task that was refused is still ours */
		free(task.arg);
	return error;
}

static int walk(tpe_pool *pool, char *root)
{
	char *roots[] = {root, NULL};
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	int error = 0;

	if (!tree)
		return -errno;
	while (!error && tpe_pool_state(pool) == TPE_RUNNING) {
		const FTSENT *entry = fts_read(tree);

		if (!entry) {
			error = -errno;
			break;
		}
		int kind = entry->fts_info;

		if (kind == FTS_F)
			error = submit_file(pool, entry->fts_path);
		else if (kind == FTS_NS && entry->fts_level == FTS_ROOTLEVEL)
			error = -entry->fts_errno;
		else if (kind == FTS_NS || kind == FTS_DNR || kind == FTS_ERR)
			report_unreadable(entry->fts_path, entry->fts_errno);
	}
	fts_close(tree);
	return error;
}

/* A thread, because a signal handler may not call the pool. */
static void *stop_on_ctrl_c(void *pool)
{
	int signal_number;

	sigwait(&ctrl_c, &signal_number);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	tpe_pool_shutdown_now(pool, NULL, NULL);
	return NULL;
}

static void print_totals(tpe_pool *pool)
{
	tpe_stats stats = TPE_STATS_INIT;

	tpe_pool_stats(pool, &stats);
	printf("%" PRIu64 " files, %" PRIu64 " lines, %" PRIu64 " bytes, %" PRIu64 " unreadable\n",
	       total_files, total_lines, total_bytes, total_unreadable);
	printf("pool: %d threads, %" PRIu64 " completed, %" PRIu64 " dropped, %" PRIu64
	       " found the queue full\n",
	       stats.largest, stats.completed, stats.dropped, stats.rejected_saturated);
}

int main(int argc, char **argv)
{
	tpe_config config = TPE_CONFIG_INIT;
	tpe_error cause;
	tpe_pool *pool;
	pthread_t stopper;
	void *stopper_result;

	if (argc != 2) {
		fprintf(stderr, "usage: count-lines DIR\n");
		return 2;
	}
	config.queue = "bounded:64";
	config.policy = "block";
	if (tpe_pool_create(&pool, &config, &cause) != 0) {
		fprintf(stderr, "count-lines: %s\n", cause.message);
		return EXIT_FAILURE;
	}
	sigemptyset(&ctrl_c);
	sigaddset(&ctrl_c, SIGINT);
	pthread_sigmask(SIG_BLOCK, &ctrl_c, NULL);
	if (pthread_create(&stopper, NULL, stop_on_ctrl_c, pool) != 0) {
		fprintf(stderr, "count-lines: cannot start a thread\n");
		tpe_pool_destroy(pool);
		return EXIT_FAILURE;
	}

	int error = walk(pool, argv[1]);

	tpe_pool_shutdown(pool);
	tpe_pool_await_termination(pool, TPE_FOREVER);
	pthread_cancel(stopper);
	pthread_join(stopper, &stopper_result);
	print_totals(pool);
	tpe_pool_destroy(pool);

	if (stopper_result != PTHREAD_CANCELED) {
		fprintf(stderr, "count-lines: interrupted; the totals are partial\n");
		return EXIT_INTERRUPTED;
	}
	if (error)
		fprintf(stderr, "count-lines: %s: %s\n", argv[1], tpe_strerror(error));
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
