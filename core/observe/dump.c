/* What each worker is doing, as text. */
#include "../error.h"
#include "../text.h"
#include "../worker.h"

#include <dlfcn.h>
#include <inttypes.h>

struct sighting {
	int index;
	pid_t thread_id;
	bool busy;
	const void *function;
	tpe_duration stuck_for; /* 0 if it has moved on */
};

/* Needs the pool's lock. A turn and a count of tasks together tell one task from the next. */
static struct sighting sight(struct tpe_worker *worker, tpe_instant now)
{
	const uint64_t activity = tpe_load(&worker->activity);
	const uint64_t progress = activity + tpe_load(&worker->completed);

	if (progress != worker->dumped_progress) {
		worker->dumped_progress = progress;
		worker->dumped_at = now;
	}
	return (struct sighting){worker->index, worker->thread_id,
	                         tpe_activity_of(activity) == TPE_BUSY,
	                         tpe_load_ptr(&worker->function), now - worker->dumped_at};
}

/* Copies, because dladdr() takes the loader's lock, under which user code may call the pool. */
static struct sighting *sight_workers(tpe_pool *pool, size_t *count)
{
	struct tpe_worker *worker = NULL;

	pthread_mutex_lock(&pool->lock);
	const tpe_instant now = tpe_now();
	struct sighting *const sightings = calloc((size_t)pool->threads + 1, sizeof(*sightings));

	TAILQ_FOREACH (worker, &pool->workers, link) {
		if (sightings && worker->enlisted)
			sightings[(*count)++] = sight(worker, now);
	}
	pthread_mutex_unlock(&pool->lock);
	return sightings;
}

static void print_function(FILE *stream, const void *function)
{
	Dl_info where;

	if (dladdr(function, &where) == 0) {
		fprintf(stream, "%p", function);
		return;
	}
	if (where.dli_sname && where.dli_saddr == function)
		fprintf(stream, "%s ", where.dli_sname);
	fputc('(', stream);
	/* A file name could otherwise forge a line. */
	for (const char *at = where.dli_fname; *at; at++)
		fputc((unsigned char)*at < ' ' ? '?' : *at, stream);
	fprintf(stream, "+0x%" PRIxPTR ")", (uintptr_t)function - (uintptr_t)where.dli_fbase);
}

static void print_worker(FILE *stream, const struct sighting *worker)
{
	fprintf(stream, "worker %d tid %d ", worker->index, (int)worker->thread_id);
	if (worker->thread_id == 0 || (worker->busy && !worker->function)) {
		fputs("starting", stream);
	} else if (!worker->busy) {
		fputs("idle", stream);
	} else {
		fputs("running ", stream);
		print_function(stream, worker->function);
		if (worker->stuck_for > 0)
			fprintf(stream, " stuck for %" PRId64 ".%03" PRId64 "s",
			        worker->stuck_for / TPE_SECONDS,
			        worker->stuck_for % TPE_SECONDS / TPE_MILLISECONDS);
	}
	fputc('\n', stream);
}

int tpe_pool_dump(tpe_pool *pool, char **text)
{
	static const char *const states[] = {"running", "shutdown", "stop", "tidying",
	                                     "terminated"};
	tpe_stats stats = TPE_STATS_INIT;
	int status = tpe_pool_stats(pool, &stats);
	size_t count = 0;
	struct sighting *const workers = status == 0 ? sight_workers(pool, &count) : NULL;
	struct tpe_text buffer;

	status = tpe_text_start(&buffer, status == 0 && !workers ? -ENOMEM : status, text);
	if (status == 0) {
		fprintf(buffer.stream, "pool %s: %d threads, %d active, %" PRIu64 " queued\n",
		        states[tpe_pool_state(pool)], stats.threads, stats.active, stats.queued);
		for (size_t i = 0; workers && i < count; i++)
			print_worker(buffer.stream, &workers[i]);
		status = tpe_text_finish(&buffer, text);
	}
	free(workers);
	return status;
}
