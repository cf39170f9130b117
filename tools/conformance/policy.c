#include "conformance.h"

#include <pthread.h>

/* A pool that rejects the next task, and a thread that relieves it, in case the policy waits. */
struct jam {
	tpe_pool *pool;
	struct latch latch;
	struct witness queued;
	pthread_t relief;
	atomic_bool submitted;
};

static const tpe_duration LONGEST_JAM = 50 * TPE_MILLISECONDS;

static void *relieve(void *arg)
{
	struct jam *jam = arg;

	AWAIT(jam->submitted || stats_now(jam->pool).rejected > 0);
	const int64_t end = clock_now() + LONGEST_JAM;

	AWAIT(jam->submitted || clock_now() > end);
	jam->latch.open = true;
	return NULL;
}

static void start_relief(struct jam *jam)
{
	REQUIRE(pthread_create(&jam->relief, NULL, relieve, jam) == 0,
	        "the checker could not start a thread");
}

static void saturate(struct jam *jam, const struct subject *subject)
{
	const struct subject tight = {.queue = "bounded:1", .policy = subject->policy};
	const tpe_task task = witness_task(&jam->queued);

	jam->pool = open_held_pool(&tight, &jam->latch);
	REQUIRE(tpe_try_execute(jam->pool, &task) == 0, "the checker could not fill a queue");
	start_relief(jam);
}

static void clear(struct jam *jam)
{
	jam->submitted = true;
	pthread_join(jam->relief, NULL);
	tpe_pool_destroy(jam->pool);
}

static void run_stale_task(void *arg)
{
	(void)arg;
	broken("the task pointer lasts only for the call, but the policy used it later");
}

static void submit_and_judge(struct jam *jam)
{
	struct witness newcomer = {0};
	static tpe_task task;

	task = witness_task(&newcomer);
	const int result = tpe_execute_task(jam->pool, &task);

	task = (tpe_task){.run = run_stale_task};
	clear(jam);
	require_outcome(&newcomer, result);
}

static void when_full(const struct subject *subject)
{
	struct jam jam = {0};

	saturate(&jam, subject);
	submit_and_judge(&jam);
	require_outcome(&jam.queued, 0);
}

static void after_shutdown(const struct subject *subject)
{
	struct jam jam = {0};

	saturate(&jam, subject);
	tpe_pool_shutdown(jam.pool);
	submit_and_judge(&jam);
	require_outcome(&jam.queued, 0);
}

static int spawn_once_relieved(void *self, tpe_thread_fn *entry, void *arg)
{
	struct jam *jam = self;
	pthread_t thread;

	return jam->latch.open ? -pthread_create(&thread, NULL, entry, arg) : -EAGAIN;
}

static void without_threads(const struct subject *subject)
{
	static const tpe_factory_ops reluctant = {.struct_size = sizeof(reluctant),
	                                          .name = "reluctant",
	                                          .spawn = spawn_once_relieved};
	tpe_config config = config_for(subject, 1);
	struct jam jam = {0};

	config.factory = NULL;
	config.factory_ops = &reluctant;
	config.factory_data = &jam;
	jam.pool = open_pool(&config);
	start_relief(&jam);
	submit_and_judge(&jam);
}

static void with_a_future(const struct subject *subject)
{
	struct witness newcomer = {0};
	struct jam jam = {0};
	tpe_future *future;

	saturate(&jam, subject);
	const int result = tpe_submit(jam.pool, witness_call, &newcomer, &future);

	clear(&jam);
	if (result == 0) {
		const int status = tpe_future_get(future, 0, NULL);

		REQUIRE(status != -ETIMEDOUT,
		        "a rejected task goes to tpe_task_run or tpe_task_drop, but a future never "
		        "ended");
		newcomer.drops += status == -ECANCELED;
		tpe_future_release(future);
	}
	require_outcome(&newcomer, result);
}

const struct rule policy_rules[] = {
        {"reject must settle or refuse a task when the pool is full", when_full},
        {"reject must settle or refuse a task after shutdown", after_shutdown},
        {"reject must settle or refuse a task when no thread can be started", without_threads},
        {"reject must settle or refuse a task that has a future", with_a_future},
        {0},
};
