/* Waiting for futures. */
#include "backlog.h"
#include "future_chain.h"
#include "run.h"

/* One future of those that a thread waits for. */
struct interest {
	struct tpe_chain chain;
	tpe_future *front;   /* of the chain, at the last survey */
	enum tpe_phase seen; /* the front's, likewise */
	struct tpe_waiter on_last, on_front;
};

struct future_wait {
	struct interest *interests;
	size_t count;
	tpe_instant deadline;
	bool helps;            /* it is a worker's, and has no deadline */
	tpe_instant trace_due; /* 0 at first; TPE_FOREVER if none of the futures has a chain */
};

/* Of the fronts. */
struct survey {
	size_t ended;
	size_t waiting_for_us;
	size_t running_elsewhere; /* and waited for themselves */
	size_t queued;
};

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
	struct tpe_worker *const worker =
	        job->phase == TPE_QUEUED ? tpe_serving_worker_of(pool) : NULL;

	if (!worker || !tpe_is_serving(pool, tpe_control(pool))) {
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

static bool run_if_queued(tpe_future *future)
{
	tpe_job_lock(&future->job);
	return tpe_future_help_and_unlock(future);
}

/* Returns how many links it had to look at. */
static size_t help_chain(tpe_future *future)
{
	struct tpe_chain chain TPE_ON_EXIT(tpe_chain_release) = {.last = future};

	tpe_chain_trace(&chain, TPE_FOREVER);

	const size_t links = chain.count;

	while (!tpe_future_has_ended(future) && !tpe_interrupted() &&
	       run_if_queued(tpe_chain_front(&chain)))
		continue;
	return links;
}

void tpe_future_help_all(tpe_future *const *futures, size_t count)
{
	size_t links = 0;

	for (size_t i = 0; i < count && tpe_this_thread.worker && !tpe_interrupted(); i++) {
		if (!run_if_queued(futures[i]) && links < TPE_MOST_LINKS_FOLLOWED)
			links += help_chain(futures[i]);
	}
}

/* Now and then, since nobody tells us when a link in the middle of a chain is cancelled. */
static void trace_chains(struct future_wait *wait)
{
	size_t links = 0;
	bool any = false;

	for (size_t i = 0; i < wait->count && links < TPE_MOST_LINKS_FOLLOWED; i++) {
		struct tpe_chain *const chain = &wait->interests[i].chain;

		tpe_chain_trace(chain, wait->deadline);
		links += chain->count;
		any |= tpe_future_ops_of(chain->last)->source != NULL;
	}
	wait->trace_due = any ? tpe_deadline(TPE_WATCH_INTERVAL) : TPE_FOREVER;
}

/* Needs the lock. */
static bool waits_for_us(tpe_future *future)
{
	const struct tpe_job *const job = &future->job;
	const struct tpe_future_ops *const ops = tpe_future_ops_of(future);

	if (job->phase == TPE_LOOSE)
		return ops->listener && tpe_listener_is_pending_here(ops->listener(future));
	return job->runner && job->runner->thread == &tpe_this_thread;
}

static struct survey take_survey(const struct future_wait *wait)
{
	struct survey survey = {0};

	for (size_t i = 0; i < wait->count; i++) {
		struct interest *const interest = &wait->interests[i];
		tpe_future *const front = tpe_chain_front(&interest->chain);

		tpe_job_lock(&front->job);
		const enum tpe_phase phase = front->job.phase;

		if (waits_for_us(front))
			survey.waiting_for_us++;
		else if (phase == TPE_TAKEN && front == interest->chain.last)
			survey.running_elsewhere++;
		tpe_job_unlock(&front->job);
		survey.ended += phase == TPE_ENDED;
		survey.queued += phase == TPE_QUEUED;
		interest->front = front;
		interest->seen = phase;
	}
	return survey;
}

static bool help_one(const struct future_wait *wait)
{
	for (size_t i = 0; i < wait->count; i++) {
		if (run_if_queued(wait->interests[i].front))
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

/* Only a thread that may run the next link needs to hear of each one. */
static tpe_future *watched_link(const struct future_wait *wait, const struct interest *interest)
{
	return wait->helps && interest->front != interest->chain.last ? interest->front : NULL;
}

/* Sleeps, unless a future has ended or been queued since the survey. */
static void sleep_on(const struct future_wait *wait, tpe_duration recheck)
{
	struct interest *const end = wait->interests + wait->count;
	bool unchanged = true;

	for (struct interest *interest = wait->interests; interest < end; interest++) {
		tpe_future *const link = watched_link(wait, interest);

		tpe_waitlist_join(&interest->chain.last->job.waiters, &interest->on_last);
		if (link)
			tpe_waitlist_join(&link->job.waiters, &interest->on_front);

		const enum tpe_phase phase = tpe_load(&interest->front->job.phase);

		unchanged &= phase == interest->seen || phase == TPE_TAKEN || phase == TPE_LOOSE;
		unchanged &= !tpe_future_has_ended(interest->chain.last);
	}
	if (unchanged)
		tpe_wait_sleep(wait->deadline, recheck);
	for (struct interest *interest = wait->interests; interest < end; interest++) {
		tpe_future *const link = watched_link(wait, interest);

		tpe_waitlist_leave(&interest->chain.last->job.waiters, &interest->on_last);
		if (link)
			tpe_waitlist_leave(&link->job.waiters, &interest->on_front);
	}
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

static void release_chains(const struct future_wait *wait)
{
	for (size_t i = 0; i < wait->count; i++)
		tpe_chain_release(&wait->interests[i].chain);
}

static int await_any(tpe_future *const *futures, size_t count, struct interest *interests,
                     tpe_instant deadline, enum tpe_patience patience)
{
	struct future_wait wait TPE_ON_EXIT(release_chains) = {
	        interests, count, deadline, tpe_this_thread.worker && deadline == TPE_FOREVER, 0};

	for (size_t i = 0; i < count; i++)
		interests[i].chain = (struct tpe_chain){.last = futures[i]};
	while (first_ended(futures, count) == count) {
		if (deadline != 0 && tpe_passed(wait.trace_due))
			trace_chains(&wait);

		const struct survey survey = take_survey(&wait);
		const int status = tpe_wait_status(deadline, patience);

		if (survey.ended > 0)
			continue;
		if (survey.waiting_for_us == count && deadline != 0)
			return -EDEADLK;
		if (status == 0 && wait.helps && survey.queued > 0 &&
		    survey.running_elsewhere == 0 && help_one(&wait))
			continue;
		for (size_t i = 0; i < count && survey.queued > 0; i++)
			rescue(&interests[i].front->job);
		if (status != 0)
			return status;
		sleep_on(&wait, survey.queued > 0 || wait.trace_due != TPE_FOREVER
		                        ? TPE_WATCH_INTERVAL
		                        : TPE_FOREVER);
	}
	return 0;
}

static int await_one(tpe_future *future, tpe_instant deadline, enum tpe_patience patience)
{
	struct interest interest;

	/* A worker would rather run it than poll for it. */
	if (tpe_this_thread.worker && deadline == TPE_FOREVER && !tpe_interrupted() &&
	    run_if_queued(future) && tpe_future_has_ended(future))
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
