/* Continuations: futures that start when another ends. */
#include "../future.h"
#include "../run.h"
#include "../submit.h"

struct continuation {
	tpe_future future;
	struct tpe_listener listener;
	tpe_future
	        *source; /* a handle; NULL once released. Guarded by the job's lock until it runs */
	tpe_pool *target; /* retained until the source ends; NULL to run inline */
};

_Static_assert(sizeof(struct continuation) <= TPE_CELL_BYTES, "a continuation fits a cell");

static struct continuation *continuation_of(struct tpe_job *job)
{
	return TPE_CONTAINER(job, struct continuation, future.job);
}

static void release_source(struct continuation *const *continuation)
{
	tpe_future *const source = (*continuation)->source;

	(*continuation)->source = NULL;
	tpe_future_release(source);
}

static int call_then(tpe_future *future)
{
	struct continuation *const self TPE_ON_EXIT(release_source) = continuation_of(&future->job);

	return future->then(self->source, future->arg, &future->result);
}

static tpe_future *source_of(tpe_future *future)
{
	return continuation_of(&future->job)->source;
}

static const struct tpe_listener *listener_of(tpe_future *future)
{
	return &continuation_of(&future->job)->listener;
}

/* One that never ran lets go of its source when it has ended and is no longer listening. */
static void ended(tpe_future *future)
{
	struct continuation *const self = continuation_of(&future->job);

	tpe_job_lock(&future->job);
	tpe_future *const source = self->listener.notify ? NULL : self->source;

	if (source)
		self->source = NULL;
	tpe_job_unlock(&future->job);
	tpe_future_release(source);
}

/* Returns false, having disposed of its task, if it was cancelled while it waited. */
static bool disarm(struct continuation *self)
{
	struct tpe_job *const job = &self->future.job;

	tpe_job_lock(job);
	const bool wanted = job->phase == TPE_LOOSE;

	self->listener.notify = NULL;
	tpe_job_unlock(job);
	if (!wanted) {
		ended(&self->future);
		tpe_job_release(job);
	}
	return wanted;
}

/* It is about to end in this thread, so its listeners can wait in the caller's loop. */
static void end_here(struct continuation *self, struct tpe_listener **pending,
                     struct tpe_frame *runner, int refusal)
{
	struct tpe_job *const job = &self->future.job;

	if (!tpe_job_take_loose(job, NULL, runner))
		return;
	tpe_job_lock(job);
	tpe_future_take_listeners(&self->future, pending);
	tpe_job_unlock(job);
	if (runner)
		tpe_future_run(job, runner, TPE_AS_NESTED);
	else
		tpe_future_drop(job, refusal);
}

static int enqueue(tpe_pool *pool, struct continuation *self)
{
	TPE_VISIT(visit, pool, TPE_VISIT_HOLD);
	const tpe_task task = tpe_future_task(&self->future);

	if (!visit.holds)
		return -ESHUTDOWN;
	tpe_room_overdraw(&pool->room);

	const int status = tpe_enqueue_owed(pool, &task);

	if (status != 0)
		tpe_count(pool, TPE_COUNT_DISCARDED);
	return status;
}

static void release_target(tpe_pool *const *target)
{
	if (*target)
		tpe_pool_release(*target);
}

static void source_ended(struct tpe_listener *listener, struct tpe_listener **pending)
{
	struct continuation *const self = TPE_CONTAINER(listener, struct continuation, listener);
	tpe_pool *const target TPE_ON_EXIT(release_target) = self->target;

	if (!disarm(self))
		return;
	if (target) {
		const int status = enqueue(target, self);

		if (status != 0)
			end_here(self, pending, NULL, status);
	} else {
		struct tpe_frame frame = tpe_frame_for(NULL, NULL, &self->future.job);

		end_here(self, pending, &frame, 0);
	}
}

int tpe_future_then(tpe_future *future, tpe_pool *pool, tpe_then_fn *then, void *arg,
                    tpe_future **out)
{
	static const struct tpe_future_ops ops = {.job = {TPE_FUTURE_JOB_OPS, .unevictable = true},
	                                          .invoke = call_then,
	                                          .source = source_of,
	                                          .listener = listener_of,
	                                          .ended = ended};
	int status = then ? tpe_future_check(future) : -EINVAL;

	if (out)
		*out = NULL;
	if (status == 0 && pool)
		status = tpe_pool_check(pool);
	if (status == 0 && pool && !tpe_is_running(pool))
		status = tpe_refuse(pool, TPE_SHUT_DOWN);
	if (status != 0)
		return status;

	const tpe_call call = {.arg = arg, .priority = future->priority};
	tpe_future *const next = tpe_future_new(&ops, &call, future->multicore, out != NULL);

	if (!next)
		return -ENOMEM;

	struct continuation *const self = continuation_of(&next->job);

	self->listener = (struct tpe_listener){.notify = source_ended, .runs_user_code = !pool};
	next->then = then;
	self->source = future;
	self->target = pool;
	if (pool)
		tpe_pool_retain(pool);
	if (out)
		*out = next;
	tpe_future_listen(future, &self->listener);
	return 0;
}
