#include "fixtures.h"

#include <stdarg.h>
#include <unistd.h>

const char *const queue_specs[ALL_QUEUES] = {
        "unbounded", "priority", "stealing", "bounded:4", "priority:capacity=4", "synchronous",
};
const char *const policy_specs[ALL_POLICIES] = {
        "abort", "caller-runs", "discard", "discard-oldest", "block",
};

void idle_run(void *unused)
{
	(void)unused;
}

void fail_run(void *unused)
{
	(void)unused;
	tpe_fail(RUN_ERROR);
}

void exit_run(void *unused)
{
	pthread_exit(unused);
}

int idle_call(void *unused, void **result)
{
	*result = unused;
	return 0;
}

int fail_call(void *unused, void **result)
{
	(void)unused;
	(void)result;
	return CALL_ERROR;
}

int exit_call(void *unused, void **result)
{
	(void)result;
	pthread_exit(unused);
}

int interruptible_call(void *gate, void **result)
{
	(void)result;
	atomic_fetch_add(&((struct gate *)gate)->arrived, 1);
	return tpe_sleep(TPE_FOREVER);
}

struct ticket *tickets_new(int count)
{
	struct ticket *tickets = calloc(1, count * sizeof(*tickets) + sizeof(atomic_int));

	ck_assert_ptr_nonnull(tickets);
	for (int i = 0; i < count; i++)
		tickets[i].dispenser = (atomic_int *)&tickets[count];
	return tickets;
}

void ticket_run(void *ticket)
{
	struct ticket *self = ticket;

	self->number = atomic_fetch_add(self->dispenser, 1) + 1;
}

int ticket_call(void *ticket, void **result)
{
	ticket_run(ticket);
	*result = ticket;
	return 0;
}

void assert_in_order(const struct ticket *tickets, int count)
{
	for (int i = 0; i < count; i++)
		if (tickets[i].number != i + 1)
			ck_abort_msg("task %d ran as number %d", i + 1, tickets[i].number);
}

struct probe *probes_new(int count)
{
	struct probe *probes = calloc(count, sizeof(*probes));

	ck_assert_ptr_nonnull(probes);
	return probes;
}

void assert_each_ran_once(const struct probe *probes, int count)
{
	for (int i = 0; i < count; i++)
		if (probes[i].runs != 1 || probes[i].drops != 0)
			ck_abort_msg("task %d: %d runs, %d drops", i, probes[i].runs,
			             probes[i].drops);
}

void probe_dispose(void *probe, void *result)
{
	probe_drop(probe, result == probe ? 0 : -ECANCELED);
}

void assert_dropped(const struct probe *probe, int why)
{
	ck_assert_int_eq(probe->runs, 0);
	ck_assert_int_eq(probe->drops, 1);
	ck_assert_int_eq(probe->why, why);
}

tpe_pool *held_pool(struct gate *gate, const char *format, ...)
{
	char settings[256];
	va_list args;

	va_start(args, format);
	vsnprintf(settings, sizeof(settings), format, args);
	va_end(args);

	tpe_pool *pool = pool_of("core=1 max=1 %s", settings);

	occupy(pool, gate, 1);
	return pool;
}

void finish(tpe_pool *pool, struct gate *gate)
{
	gate_open(gate);
	OK(tpe_pool_destroy(pool));
}

tpe_stats stats_at_rest(tpe_pool *pool)
{
	OK(tpe_pool_await_idle(pool, PATIENCE));
	return stats_of(pool);
}

tpe_future *submitted(tpe_pool *pool, tpe_call_fn *call, void *arg)
{
	tpe_future *future = NULL;

	OK(tpe_submit(pool, call, arg, &future));
	return future;
}

void assert_ends(tpe_future *future, int status, int error, int line)
{
	const int got = tpe_future_get(future, PATIENCE, NULL);

	ck_assert_msg(got == status && tpe_future_error(future) == error,
	              "line %d: ended with %d and error %d, not %d and %d", line, got,
	              tpe_future_error(future), status, error);
	tpe_future_release(future);
}

void release_all(tpe_future **futures, int count)
{
	for (int i = 0; i < count; i++)
		tpe_future_release(futures[i]);
}

pthread_t thread_start(void *(*entry)(void *), void *arg)
{
	pthread_t thread;

	OK(pthread_create(&thread, NULL, entry, arg));
	return thread;
}

void run_on_small_stack(void *(*entry)(void *), void *arg)
{
	pthread_attr_t attributes;
	pthread_t thread;

	OK(pthread_attr_init(&attributes));
	/* The least that aarch64 allows. */
	OK(pthread_attr_setstacksize(&attributes, MEBIBYTE / 8));
	OK(pthread_create(&thread, &attributes, entry, arg));
	OK(pthread_join(thread, NULL));
	OK(pthread_attr_destroy(&attributes));
}

void let_pass(tpe_duration duration)
{
	for (const int64_t end = now() + duration; now() <= end;)
		usleep(200);
}

static int nursery_spawn(void *self, tpe_thread_fn *entry, void *arg)
{
	struct nursery *nursery = self;
	pthread_t thread;

	if (nursery->failing)
		return -EAGAIN;
	atomic_fetch_add(&nursery->spawned, 1);
	return -pthread_create(&thread, NULL, entry, arg);
}

tpe_pool *nursery_pool(struct nursery *nursery, const char *settings)
{
	static const tpe_factory_ops ops = {
	        .struct_size = sizeof(ops), .name = "nursery", .spawn = nursery_spawn};
	tpe_config config = TPE_CONFIG_INIT;

	config.settings = settings;
	config.factory_ops = &ops;
	config.factory_data = nursery;
	return pool_from(&config);
}
