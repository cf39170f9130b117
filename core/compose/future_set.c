/* Waiting for sets of futures, and running sets of calls. */
#include "../future.h"

static int check_set(tpe_future *const *futures, size_t count, tpe_duration timeout)
{
	int status = timeout < 0 || (!futures && count > 0) ? -EINVAL : 0;

	for (size_t i = 0; i < count && status == 0; i++)
		status = tpe_future_check(futures[i]);
	return status;
}

static int await_all(tpe_future *const *futures, size_t count, tpe_instant deadline,
                     enum tpe_patience patience)
{
	size_t index = 0;
	int status = 0;

	/* First the queued ones, since a running one may be waiting for them. */
	if (deadline == TPE_FOREVER)
		tpe_future_help_all(futures, count);
	for (size_t i = 0; i < count && status == 0; i++)
		status = tpe_future_await(&futures[i], 1, deadline, patience, &index);
	return status;
}

int tpe_future_wait_all(tpe_future *const *futures, size_t count, tpe_duration timeout)
{
	const int status = check_set(futures, count, timeout);

	return status == 0 ? await_all(futures, count, tpe_deadline(timeout), TPE_INTERRUPTIBLE)
	                   : status;
}

int tpe_future_wait_any(tpe_future *const *futures, size_t count, tpe_duration timeout,
                        size_t *index)
{
	int status = count > 0 ? check_set(futures, count, timeout) : -EINVAL;
	size_t ended = 0;

	if (status == 0)
		status = tpe_future_await(futures, count, tpe_deadline(timeout), TPE_INTERRUPTIBLE,
		                          &ended);
	if (status == 0 && index)
		*index = ended;
	return status;
}

/* A set of calls in flight. */
struct invocation {
	tpe_invocation *calls;
	tpe_future *
	        *futures; /* of the calls that were submitted, and then room for as many again */
	size_t submitted;
	tpe_instant deadline;
};

/* However the caller leaves, no call may go on using its array. */
static void collect(const struct invocation *invocation)
{
	for (size_t i = invocation->submitted; i > 0; i--)
		tpe_future_cancel(invocation->futures[i - 1], true);
	await_all(invocation->futures, invocation->submitted, TPE_FOREVER, TPE_UNINTERRUPTIBLE);
	for (size_t i = 0; i < invocation->submitted; i++) {
		tpe_future *const future = invocation->futures[i];

		invocation->calls[i].result = future->result;
		invocation->calls[i].status = future->status;
		invocation->calls[i].error = future->error;
		tpe_future_release(future);
	}
	free(invocation->futures);
}

static int check_calls(tpe_pool *pool, tpe_invocation *calls, size_t count, tpe_duration timeout)
{
	int status = timeout < 0 || (!calls && count > 0) ? -EINVAL : tpe_pool_check(pool);

	for (size_t i = 0; calls && i < count; i++) {
		calls[i] =
		        (tpe_invocation){calls[i].call, calls[i].arg, NULL, -ECANCELED, -ECANCELED};
		if (!calls[i].call)
			status = -EINVAL;
	}
	return status;
}

static int submit_all(tpe_pool *pool, struct invocation *invocation, size_t count)
{
	TPE_VISIT(visit, pool, TPE_VISIT_ONLY);

	for (size_t i = 0; i < count; i++, invocation->submitted++) {
		const tpe_invocation *const call = &invocation->calls[i];
		/* The policy may have spent the time, by blocking or by running calls here. */
		const int status =
		        tpe_passed(invocation->deadline)
		                ? -ETIMEDOUT
		                : tpe_submit(pool, call->call, call->arg, &invocation->futures[i]);

		if (status != 0)
			return status;
	}
	return 0;
}

/* For futures that have all ended. */
static int worst_status(const struct invocation *invocation)
{
	int status = 0;

	for (size_t i = 0; i < invocation->submitted && status != -TPE_EFAILED; i++) {
		if (invocation->futures[i]->status != 0)
			status = invocation->futures[i]->status;
	}
	return status;
}

static int await_success(const struct invocation *invocation, size_t *winner)
{
	tpe_future **const pending = invocation->futures + invocation->submitted;

	for (;;) {
		size_t count = 0;

		for (size_t i = 0; i < invocation->submitted; i++) {
			tpe_future *const future = invocation->futures[i];

			if (!tpe_future_has_ended(future)) {
				pending[count++] = future;
			} else if (future->status == 0) {
				*winner = i;
				return 0;
			}
		}
		if (count == 0)
			return worst_status(invocation);

		const int status = tpe_future_await(pending, count, invocation->deadline,
		                                    TPE_INTERRUPTIBLE, winner);

		if (status != 0)
			return status;
	}
}

/* With a `winner` it waits for the first success, and otherwise for every call. */
static int invoke(tpe_pool *pool, tpe_invocation *calls, size_t count, tpe_duration timeout,
                  size_t *winner)
{
	int status = check_calls(pool, calls, count, timeout);

	if (status != 0 || count == 0)
		return status;

	struct invocation invocation TPE_ON_EXIT(collect) = {
	        calls, calloc(count, 2 * sizeof(tpe_future *)), 0, tpe_deadline(timeout)};

	status = invocation.futures ? submit_all(pool, &invocation, count) : -ENOMEM;
	if (status == 0 && winner)
		return await_success(&invocation, winner);
	if (status == 0)
		status = await_all(invocation.futures, count, invocation.deadline,
		                   TPE_INTERRUPTIBLE);
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the analyser does not follow cleanups */
	return status == 0 ? worst_status(&invocation) : status;
}

int tpe_invoke_all(tpe_pool *pool, tpe_invocation *calls, size_t count, tpe_duration timeout)
{
	return invoke(pool, calls, count, timeout, NULL);
}

int tpe_invoke_any(tpe_pool *pool, tpe_invocation *calls, size_t count, tpe_duration timeout,
                   size_t *winner)
{
	size_t index = 0;
	const int status = count > 0 ? invoke(pool, calls, count, timeout, &index) : -EINVAL;

	if (status == 0 && winner)
		*winner = index;
	return status;
}
