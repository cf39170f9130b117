/* A future's life: submitted, run or cancelled, ended, released. */
#include "future.h"

#include "backlog.h"
#include "error.h"
#include "run.h"

_Static_assert(sizeof(tpe_future) <= TPE_CELL_BYTES, "a future fits a cell");

void tpe_future_free(struct tpe_job *job)
{
	tpe_cell_free(job);
}

void tpe_future_take_listeners(tpe_future *future, struct tpe_listener **pending)
{
	while (future->listeners) {
		struct tpe_listener *const listener = future->listeners;

		future->listeners = listener->next;
		listener->next = *pending;
		*pending = listener;
	}
}

/* The listeners that a thread has yet to tell. One that ends another future nests a second list. */
struct notification {
	struct tpe_listener *pending;
	const struct notification *outer;
};

static __thread const struct notification *innermost_notification;

static void notify_all(struct notification *notification)
{
	innermost_notification = notification;
	while (notification->pending) {
		struct tpe_listener *const listener = notification->pending;

		notification->pending = listener->next;
		listener->notify(listener, &notification->pending);
	}
	innermost_notification = notification->outer;
}

static void notify_all_even_if_thread_exits(struct tpe_listener *listeners)
{
	struct notification notification TPE_ON_EXIT(notify_all) = {listeners,
	                                                            innermost_notification};

	notify_all(&notification);
}

bool tpe_listener_is_pending_here(const struct tpe_listener *listener)
{
	for (const struct notification *list = innermost_notification; list; list = list->outer) {
		for (const struct tpe_listener *other = list->pending; other; other = other->next) {
			if (other == listener)
				return true;
		}
	}
	return false;
}

static void dispose_of(tpe_future *future)
{
	future->dispose(future->arg, tpe_load(&future->collected) ? NULL : future->result);
}

static void report_end_and_release(tpe_future *const *ended)
{
	tpe_future *const future = *ended;

	if (tpe_future_ops_of(future)->ended)
		tpe_future_ops_of(future)->ended(future);
	tpe_job_release(&future->job);
}

/* Needs the lock and a taken future. Consumes a reference. */
static void end_and_unlock(tpe_future *future, int status, int error)
{
	struct tpe_job *const job = &future->job;
	struct tpe_worker *const worker = tpe_this_thread.worker;
	struct tpe_listener *listeners = NULL;
	const bool disposes = future->dispose && future->handles == 0;

	future->status = status;
	future->error = error;
	job->runner = NULL;
	tpe_future_take_listeners(future, &listeners);
	tpe_sanitizer_release(&job->waiters.lock); /* for getters that take no lock */
	tpe_job_move(job, TPE_ENDED, NULL);
	if (likely(!listeners && future->handles > 0 && !tpe_future_ops_of(future)->ended)) {
		tpe_job_count_references(job, -1);
		tpe_waitlist_wake_and_unlock(&job->waiters);
		return;
	}
	tpe_waitlist_wake_and_unlock(&job->waiters);

	tpe_future *const ended TPE_ON_EXIT(report_end_and_release) = future;

	if ((disposes || listeners) && worker && tpe_activity_of(worker->activity) == TPE_LOOKING)
		tpe_worker_show(worker, TPE_BUSY);
	if (disposes)
		dispose_of(future);
	if (listeners)
		notify_all_even_if_thread_exits(listeners);
}

void tpe_future_drop(struct tpe_job *job, int why)
{
	tpe_job_lock(job);
	end_and_unlock(TPE_CONTAINER(job, tpe_future, job), -ECANCELED, why);
}

struct attempt {
	tpe_future *future;
	struct tpe_frame *frame;
	enum tpe_footing footing;
	bool expired;
	int error; /* that the call returned */
};

static void make_call(void *arg)
{
	struct attempt *const attempt = arg;
	tpe_future *const future = attempt->future;

	attempt->error = tpe_future_ops_of(future)->invoke
	                         ? tpe_future_ops_of(future)->invoke(future)
	                         : future->call(future->arg, &future->result);
}

/* Needs the lock. */
static bool ending_runs_user_code(const tpe_future *future)
{
	for (const struct tpe_listener *listener = future->listeners; listener;
	     listener = listener->next) {
		if (listener->runs_user_code)
			return true;
	}
	/* A listener may drop the last handle. */
	return future->dispose && (future->handles == 0 || future->listeners);
}

static void finish_attempt(const struct attempt *attempt)
{
	tpe_future *const future = attempt->future;
	const struct tpe_future_ops *const ops = tpe_future_ops_of(future);
	int error = attempt->frame->error ? attempt->frame->error : attempt->error;
	int status = error ? -TPE_EFAILED : 0;

	tpe_job_lock(&future->job);
	/* Whoever sees the future end may submit again at once, and must find the worker free. */
	if (attempt->footing == TPE_AS_TURN && !ending_runs_user_code(future))
		tpe_worker_become_available(attempt->frame->worker);
	if (unlikely(ops->repeat) && !error) {
		error = future->cancel_requested ? -ECANCELED : ops->repeat(future);
		if (error == 0) {
			future->job.runner = NULL;
			tpe_job_unlock(&future->job);
			return;
		}
		status = -ECANCELED;
	} else if (unlikely(attempt->expired)) {
		status = -ECANCELED;
		error = -ETIMEDOUT;
	} else if (error && future->cancel_requested) {
		status = -ECANCELED;
	}
	end_and_unlock(future, status, error);
}

void tpe_future_run(struct tpe_job *job, struct tpe_frame *frame, enum tpe_footing footing)
{
	tpe_future *const future = TPE_CONTAINER(job, tpe_future, job);
	const tpe_task task = tpe_future_task(future);
	struct attempt attempt TPE_ON_EXIT(finish_attempt) = {future, frame, footing, false, 0};

	if (unlikely(future->start_by) && tpe_now() > future->start_by) {
		attempt.expired = true;
		tpe_count(frame->pool, TPE_COUNT_EXPIRED);
		return;
	}
	tpe_perform(frame,
	            (struct tpe_work){&task, make_call, &attempt, future->call, future->arg});
}

tpe_future *tpe_future_new(const struct tpe_future_ops *ops, const tpe_call *call, bool multicore,
                           bool with_handle)
{
	tpe_future *const future = tpe_cell_new();

	if (unlikely(!future))
		return NULL;
	/* Field by field: gcc would clear the whole with an instruction that is slow to start. */
	future->job = (struct tpe_job){.ops = &ops->job, .references = 1U + with_handle};
	future->call = call->call;
	future->arg = call->arg;
	future->result = NULL;
	future->status = 0;
	future->error = 0;
	future->handles = with_handle;
	future->cancel_requested = false;
	future->multicore = multicore;
	future->generation = tpe_fork_generation;
	future->collected = false;
	future->priority = call->priority;
	future->listeners = NULL;
	future->dispose = call->dispose;
	future->start_by = tpe_deadline(call->start_within);
	return future;
}

int tpe_future_deliver(tpe_future *future, bool has_handle, int status, tpe_future **out)
{
	if (unlikely(status != 0)) {
		tpe_job_lock(&future->job);
		future->dispose = NULL;
		tpe_job_count_references(&future->job, -has_handle);
		tpe_job_release_and_unlock(&future->job);
	} else if (out) {
		*out = future;
	} else if (has_handle) {
		tpe_future_release(future);
	}
	return status;
}

int tpe_call_import(tpe_call *copy, const tpe_call *given)
{
	if (!given || tpe_import_struct(copy, sizeof(*copy), given, "tpe_call", NULL) != 0)
		return -EINVAL;
	return copy->call && copy->start_within >= 0 ? 0 : -EINVAL;
}

TPE_INLINE int submit(tpe_pool *pool, int status, const tpe_call *call, tpe_future **out)
{
	static const struct tpe_future_ops ops = {.job = {TPE_FUTURE_JOB_OPS}};

	if (out)
		*out = NULL;
	if (likely(status == 0))
		status = tpe_pool_check(pool);
	if (unlikely(status != 0))
		return status;

	tpe_future *const future = tpe_future_new(&ops, call, pool->multicore, out != NULL);

	if (unlikely(!future))
		return -ENOMEM;

	const tpe_task task = tpe_future_task(future);

	tpe_this_thread.newborn = &future->job;
	status = tpe_execute_task(pool, &task);
	tpe_this_thread.newborn = NULL;
	return tpe_future_deliver(future, out != NULL, status, out);
}

int tpe_submit(tpe_pool *pool, tpe_call_fn *call, void *arg, tpe_future **out)
{
	return submit(pool, call ? 0 : -EINVAL, &(tpe_call){.call = call, .arg = arg}, out);
}

int tpe_submit_call(tpe_pool *pool, const tpe_call *call, tpe_future **out)
{
	tpe_call own = {0};

	return submit(pool, tpe_call_import(&own, call), &own, out);
}

/* Needs the lock, and releases it. */
static bool cancel_running(tpe_future *future, enum tpe_if_running if_running)
{
	struct tpe_frame *const runner = future->job.runner;
	const bool prevents_repeats =
	        runner && tpe_future_ops_of(future)->repeat && !future->cancel_requested;
	struct tpe_parker *sleeper = NULL;

	future->cancel_requested |= if_running != TPE_LEAVE_IF_RUNNING;
	if (runner && if_running == TPE_INTERRUPT_IF_RUNNING) {
		tpe_swap(&runner->interrupted, true);
		sleeper = tpe_thread_alert(runner->thread);
	}
	tpe_job_unlock(&future->job);
	tpe_parker_wake(sleeper);
	return prevents_repeats;
}

bool tpe_future_stop(tpe_future *future, enum tpe_if_running if_running)
{
	struct tpe_job *const job = &future->job;
	TPE_PENDING_VISIT(visit);

	tpe_job_lock(job);
	if (job->phase >= TPE_TAKEN)
		return cancel_running(future, if_running);
	if (job->phase == TPE_QUEUED)
		tpe_visit_begin(&visit, job->pool, TPE_VISIT_HOLD);
	else if (job->pool)
		tpe_future_ops_of(future)->unschedule(future);
	tpe_job_withdraw(job);
	if (visit.pool) {
		tpe_job_unlock(job);
		if (!job->ops->uncounted)
			tpe_count(visit.pool, TPE_COUNT_CANCELLED);
		tpe_backlog_sweep(visit.pool);
		tpe_job_lock(job);
	}
	end_and_unlock(future, -ECANCELED, -ECANCELED);
	return true;
}

bool tpe_future_cancel(tpe_future *future, bool interrupt)
{
	return tpe_future_check(future) == 0 &&
	       tpe_future_stop(future, interrupt ? TPE_INTERRUPT_IF_RUNNING : TPE_MARK_IF_RUNNING);
}

static void release_job(struct tpe_job *const *job)
{
	tpe_job_release(*job);
}

/* For the holder of a handle. The lock comes last: whoever lowered the counts has then let go. */
static bool is_only_ours(const tpe_future *future)
{
	const struct tpe_job *const job = &future->job;

	if (tpe_load(&future->handles) != 1 || tpe_load(&job->references) != 1 ||
	    tpe_load(&job->waiters.lock.held))
		return false;
	tpe_sanitizer_acquire(&job->waiters.lock);
	return true;
}

void tpe_future_release(tpe_future *future)
{
	if (tpe_future_check(future) != 0)
		return;
	if (likely(is_only_ours(future) && !future->dispose)) {
		tpe_cell_free(future);
		return;
	}
	tpe_job_lock(&future->job);
	tpe_store(&future->handles, future->handles - 1);
	if (future->handles > 0) {
		tpe_job_unlock(&future->job);
	} else if (likely(!future->dispose) || future->job.phase != TPE_ENDED) {
		tpe_job_release_and_unlock(&future->job);
	} else {
		struct tpe_job *const job TPE_ON_EXIT(release_job) = &future->job;

		tpe_job_unlock(job);
		dispose_of(future);
	}
}

void tpe_future_listen(tpe_future *future, struct tpe_listener *listener)
{
	tpe_job_lock(&future->job);
	const bool ended = future->job.phase == TPE_ENDED;

	tpe_store(&future->handles, future->handles + 1);
	listener->next = future->listeners;
	if (!ended)
		future->listeners = listener;
	tpe_job_unlock(&future->job);
	if (ended)
		notify_all_even_if_thread_exits(listener);
}

int tpe_future_error(const tpe_future *future)
{
	const int status = tpe_future_check(future);

	if (status != 0)
		return status;
	return tpe_future_has_ended(future) ? future->error : 0;
}
