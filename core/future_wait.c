/* Waiting for futures. */
#include "backlog.h"
#include "future.h"
#include "run.h"

/* One future of those that a thread waits for. */
struct interest {
	struct tpe_waiter waiter;
	enum tpe_phase seen;
};

struct survey {
	size_t ended; /* the first such index, or the count */
	size_t running_here;
	size_t running_elsewhere;
	size_t queued;
	size_t continuations; /* that are loose */
};

/* What a continuation waits for, nearest first, with a reference to each job. */
struct chain {
	tpe_future **links;
	size_t count, capacity;
};

enum chain_state { CHAIN_MOVED, CHAIN_WAITS, CHAIN_WAITS_FOR_US };

struct nested_run {
	struct tpe_worker *worker;
	const void *outer_function;
};

static void restore_function(const struct nested_run *run)
{
	tpe_store_ptr(&run->worker->function, run->outer_function);
}

bool tpe_future_help_and_unlock(tpe_future *future)
{
	struct tpe_job *const job = &future->job;
	tpe_pool *const pool = job->pool;
	struct tpe_worker *const worker = job->phase == TPE_QUEUED ? tpe_worker_of(pool) : NULL;

	if (!worker || worker->retired || !tpe_is_serving(pool, tpe_control(pool))) {
		tpe_job_unlock(job);
		return false;
	}

	const struct nested_run run TPE_ON_EXIT(restore_function) = {worker, worker->function};
	struct tpe_frame frame = tpe_frame_for(pool, worker, job);

	tpe_job_withdraw(job);
	job->runner = &frame;
	tpe_job_unlock(job);
	tpe_backlog_sweep(pool);
	tpe_future_run(job, &frame, TPE_AS_NESTED);
	return true;
}

/* Needs the lock. */
static bool runs_here(const struct tpe_job *job)
{
	return job->runner && job->runner->thread == &tpe_this_thread;
}

static struct survey take_survey(tpe_future *const *futures, size_t count,
                                 struct interest *interests)
{
	struct survey survey = {0};

	for (; survey.ended < count; survey.ended++) {
		struct tpe_job *const job = &futures[survey.ended]->job;

		tpe_job_lock(job);
		const enum tpe_phase phase = job->phase;

		if (runs_here(job))
			survey.running_here++;
		else if (phase == TPE_TAKEN)
			survey.running_elsewhere++;
		tpe_job_unlock(job);
		if (phase == TPE_ENDED)
			break;
		survey.queued += phase == TPE_QUEUED;
		survey.continuations +=
		        phase == TPE_LOOSE && tpe_future_ops_of(futures[survey.ended])->source;
		interests[survey.ended].seen = phase;
	}
	return survey;
}

static bool help_one(tpe_future *const *futures, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		tpe_job_lock(&futures[i]->job);
		if (tpe_future_help_and_unlock(futures[i]))
			return true;
	}
	return false;
}

static void rescue(struct tpe_job *job)
{
	TPE_PENDING_VISIT(visit);

	tpe_job_lock(job);
	if (job->phase == TPE_QUEUED && tpe_count_of(tpe_control(job->pool)) == 0)
		tpe_visit_begin(&visit, job->pool, TPE_VISIT_ONLY);
	tpe_job_unlock(job);
	if (visit.pool)
		tpe_crew_rescue(visit.pool);
}

/* Returns it with a reference to its job, or NULL. */
static tpe_future *retain_source(tpe_future *future)
{
	const struct tpe_future_ops *const ops = tpe_future_ops_of(future);

	tpe_job_lock(&future->job);
	tpe_future *const source =
	        ops->source && future->job.phase == TPE_LOOSE ? ops->source(future) : NULL;

	if (source) {
		tpe_job_lock(&source->job);
		tpe_job_count_references(&source->job, 1);
		tpe_job_unlock(&source->job);
	}
	tpe_job_unlock(&future->job);
	return source;
}

/* If memory is short the chain is too, and the waiter's next look tries again. */
static void trace_chain(struct chain *chain, tpe_future *future)
{
	for (;; chain->links[chain->count++] = future) {
		if (chain->count == chain->capacity) {
			tpe_future **const links = reallocarray(
			        chain->links, chain->capacity * 2 + 8, sizeof(tpe_future *));

			if (!links)
				return;
			chain->links = links;
			chain->capacity = chain->capacity * 2 + 8;
		}
		future = retain_source(future);
		if (!future)
			return;
	}
}

static void release_chain(struct chain *chain)
{
	while (chain->count > 0)
		tpe_job_release(&chain->links[--chain->count]->job);
	free(chain->links);
}

/* Does for the calls that a continuation waits for, oldest first, what a wait on each would. */
static enum chain_state follow_chain(tpe_future *future, bool may_help)
{
	struct chain chain TPE_ON_EXIT(release_chain) = {0};
	bool helped = false;

	trace_chain(&chain, future);
	while (chain.count > 0) {
		tpe_future *const link = chain.links[chain.count - 1];

		helped |= may_help && !tpe_interrupted() && !tpe_future_has_ended(future) &&
		          help_one(&link, 1);
		if (!tpe_future_has_ended(link))
			break;
		tpe_job_release(&chain.links[--chain.count]->job);
	}
	if (helped || chain.count == 0)
		return helped ? CHAIN_MOVED : CHAIN_WAITS;

	struct tpe_job *const oldest = &chain.links[chain.count - 1]->job;

	rescue(oldest);
	tpe_job_lock(oldest);
	const bool ours = runs_here(oldest);

	tpe_job_unlock(oldest);
	return ours ? CHAIN_WAITS_FOR_US : CHAIN_WAITS;
}

/* Sleeps, unless a future has ended or been queued since the survey. */
static void sleep_on(tpe_future *const *futures, size_t count, struct interest *interests,
                     tpe_instant deadline, tpe_duration recheck)
{
	bool unchanged = true;

	for (size_t i = 0; i < count; i++) {
		tpe_waitlist_join(&futures[i]->job.waiters, &interests[i].waiter);

		const enum tpe_phase phase = tpe_load(&futures[i]->job.phase);

		unchanged &= phase == interests[i].seen || phase == TPE_TAKEN || phase == TPE_LOOSE;
	}
	if (unchanged)
		tpe_wait_sleep(deadline, recheck);
	for (size_t i = 0; i < count; i++)
		tpe_waitlist_leave(&futures[i]->job.waiters, &interests[i].waiter);
}

static int await_any(tpe_future *const *futures, size_t count, struct interest *interests,
                     tpe_instant deadline, enum tpe_patience patience)
{
	for (size_t round = 0;; round++) {
		const struct survey survey = take_survey(futures, count, interests);
		const int status = tpe_wait_status(deadline, patience);
		const bool may_help =
		        status == 0 && deadline == TPE_FOREVER && survey.running_elsewhere == 0;

		if (survey.ended < count)
			return 0;
		if (survey.running_here == count && deadline != 0)
			return -EDEADLK;
		if (may_help && survey.queued > 0 && help_one(futures, count))
			continue;

		/* One chain a round, since the futures may all be links of the same one. */
		const enum chain_state chain =
		        survey.continuations > 0 && deadline != 0
		                ? follow_chain(futures[round % count], may_help)
		                : CHAIN_WAITS;

		if (chain == CHAIN_MOVED)
			continue;
		if (chain == CHAIN_WAITS_FOR_US && count == 1)
			return -EDEADLK;
		for (size_t i = 0; i < count && survey.queued > 0; i++)
			rescue(&futures[i]->job);
		if (status != 0)
			return status;
		sleep_on(futures, count, interests, deadline,
		         survey.queued + survey.continuations > 0 ? TPE_WATCH_INTERVAL
		                                                  : TPE_FOREVER);
	}
}

static int await_one(tpe_future *future, tpe_instant deadline, enum tpe_patience patience)
{
	struct interest interest;

	/* A worker would rather run it than poll for it. */
	if (tpe_this_thread.worker && deadline == TPE_FOREVER && !tpe_interrupted() &&
	    help_one(&future, 1) && tpe_future_has_ended(future))
		return 0;
	if (future->multicore && deadline != 0 &&
	    tpe_spin_until(&future->job.phase, TPE_ENDED, deadline) && tpe_future_has_ended(future))
		return 0;
	return await_any(&future, 1, &interest, deadline, patience);
}

static void free_interests(struct interest *const *interests)
{
	free(*interests);
}

/* The lowest index of an ended future, or the count. Looks again at those that it has passed. */
static size_t first_ended(tpe_future *const *futures, size_t count)
{
	for (;;) {
		size_t index = 0;

		while (index < count && !tpe_future_has_ended(futures[index]))
			index++;
		if (index == count)
			return count;
		count = index;
	}
}

static int await_several(tpe_future *const *futures, size_t count, tpe_instant deadline,
                         enum tpe_patience patience)
{
	struct interest *const interests TPE_ON_EXIT(free_interests) =
	        calloc(count, sizeof(*interests));

	return interests ? await_any(futures, count, interests, deadline, patience) : -ENOMEM;
}

int tpe_future_await(tpe_future *const *futures, size_t count, tpe_instant deadline,
                     enum tpe_patience patience, size_t *index)
{
	*index = first_ended(futures, count);
	if (*index < count)
		return 0;

	const int status = count > 1 ? await_several(futures, count, deadline, patience)
	                             : await_one(futures[0], deadline, patience);

	*index = first_ended(futures, count);
	return status;
}

int tpe_future_get(tpe_future *future, tpe_duration timeout, void **result)
{
	int status = timeout < 0 ? -EINVAL : tpe_future_check(future);

	if (status == 0 && !tpe_future_has_ended(future))
		status = await_one(future, tpe_deadline(timeout), TPE_INTERRUPTIBLE);
	if (status != 0)
		return status;
	if (result && future->status == 0) {
		*result = future->result;
		if (future->dispose)
			tpe_store(&future->collected, true);
	}
	return future->status;
}
