/* tpe_execute_batch(). */
#include "fixtures.h"

enum { COUNT = 10, CAPACITY = 4 };

struct batch {
	struct probe probes[COUNT];
	tpe_task tasks[COUNT];
	size_t accepted;
};

static void batch_init(struct batch *batch, struct gate *gate)
{
	*batch = (struct batch){.accepted = SIZE_MAX};
	for (int i = 0; i < COUNT; i++) {
		batch->probes[i].gate = gate;
		batch->tasks[i] = probe_task(&batch->probes[i]);
	}
}

static int batch_submit(struct batch *batch, tpe_pool *pool)
{
	return tpe_execute_batch(pool, batch->tasks, COUNT, &batch->accepted);
}

START_TEST(bad_and_empty_batches_take_nothing)
{
	tpe_pool *pool = pool_of("core=1");
	struct batch batch;

	batch_init(&batch, NULL);
	OK(tpe_execute_batch(pool, NULL, 0, &batch.accepted));
	ck_assert_uint_eq(batch.accepted, 0);
	ck_assert_int_eq(tpe_execute_batch(pool, batch.tasks, COUNT, NULL), -EINVAL);
	ck_assert_int_eq(tpe_execute_batch(pool, NULL, 1, &batch.accepted), -EINVAL);
	ck_assert_int_eq(batch_submit(&batch, NULL), -EINVAL);
	OK(tpe_pool_shutdown(pool));
	batch.accepted = 1;
	ck_assert_int_eq(batch_submit(&batch, pool), -ESHUTDOWN);
	ck_assert_uint_eq(batch.accepted, 0);
	ck_assert_int_eq(stats_of(pool).largest, 0);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(it_stops_at_an_invalid_task)
{
	struct gate gate = {0};
	tpe_pool *pool = held_pool(&gate, "queue=unbounded");
	struct batch batch;

	batch_init(&batch, NULL);
	if (_i)
		batch.tasks[3].run = NULL;
	else
		batch.tasks[3].flags = 1U << 30;
	ck_assert_int_eq(batch_submit(&batch, pool), -EINVAL);
	ck_assert_uint_eq(batch.accepted, 3);
	finish(pool, &gate);
	for (int i = 0; i < COUNT; i++)
		ck_assert_int_eq(batch.probes[i].runs + batch.probes[i].drops, i < 3);
}
END_TEST

START_TEST(the_overflow_goes_to_the_policy)
{
	static const struct {
		const char *policy;
		int result;
		const char *fates; /* run, dropped or left */
	} cases[] = {
	        {"abort", -EAGAIN, "rrrr------"},
	        {"caller-runs", 0, "rrrrrrrrrr"},
	        {"discard", 0, "rrrrdddddd"},
	        {"discard-oldest", 0, "ddddddrrrr"},
	        {"block:timeout=1ms", -ETIMEDOUT, "rrrr------"},
	};
	struct gate gate = {0};
	tpe_pool *pool = held_pool(&gate, "queue=%s policy=%s", queue_specs[ROOMY_QUEUES + _i % 2],
	                           cases[_i / 2].policy);
	struct batch batch;

	batch_init(&batch, NULL);
	ck_assert_int_eq(batch_submit(&batch, pool), cases[_i / 2].result);
	ck_assert_uint_eq(batch.accepted, cases[_i / 2].result ? CAPACITY : COUNT);
	ck_assert_uint_eq(stats_of(pool).queued, CAPACITY);
	finish(pool, &gate);
	for (int i = 0; i < COUNT; i++) {
		ck_assert_int_eq(batch.probes[i].runs, cases[_i / 2].fates[i] == 'r');
		ck_assert_int_eq(batch.probes[i].drops, cases[_i / 2].fates[i] == 'd');
	}
}
END_TEST

START_TEST(it_follows_the_cascade)
{
	tpe_pool *pool = pool_of("core=2 max=4 queue=bounded:4");
	struct gate gate = {0};
	struct batch batch;

	batch_init(&batch, &gate);
	ck_assert_int_eq(batch_submit(&batch, pool), -EAGAIN);
	ck_assert_uint_eq(batch.accepted, 8);
	gate_await_arrivals(&gate, 4);
	ck_assert_uint_eq(stats_of(pool).queued, 4);
	finish(pool, &gate);
	assert_each_ran_once(batch.probes, 8);
}
END_TEST

START_TEST(it_wakes_a_worker_for_each_task)
{
	tpe_pool *pool = pool_of("core=%d queue=%s policy=block", COUNT, queue_specs[_i]);
	struct batch batch;

	ck_assert_int_eq(tpe_pool_prestart(pool, COUNT), COUNT);
	for (int round = 0; round < 30; round++) {
		struct gate gate = {0};

		batch_init(&batch, &gate);
		OK(batch_submit(&batch, pool));
		gate_await_arrivals(&gate, COUNT);
		gate_open(&gate);
		OK(tpe_pool_await_idle(pool, PATIENCE));
	}
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_large_batch_keeps_its_order)
{
	enum { LARGE = 20000 };
	static const char *const queues[] = {"unbounded", "priority", "bounded:777"};
	tpe_pool *pool = pool_of("core=%d max=1 queue=%s policy=block", _i % 2, queues[_i / 2]);
	struct ticket *tickets = tickets_new(LARGE);
	tpe_task *tasks = calloc(LARGE, sizeof(*tasks));
	size_t accepted = 0;

	ck_assert_ptr_nonnull(tasks);
	for (int i = 0; i < LARGE; i++)
		tasks[i] = (tpe_task){.run = ticket_run, .arg = &tickets[i]};
	OK(tpe_execute_batch(pool, tasks, LARGE, &accepted));
	free(tasks);
	ck_assert_uint_eq(accepted, LARGE);
	ck_assert_uint_eq(stats_at_rest(pool).completed, LARGE);
	OK(tpe_pool_destroy(pool));
	assert_in_order(tickets, LARGE);
	free(tickets);
}
END_TEST

START_TEST(without_a_thread_it_is_refused)
{
	struct nursery nursery = {.failing = true};
	tpe_pool *pool = nursery_pool(&nursery, _i ? "core=0 max=2" : "core=2");
	struct batch batch;

	batch_init(&batch, NULL);
	ck_assert_int_eq(batch_submit(&batch, pool), -EAGAIN);
	ck_assert_uint_eq(batch.accepted, 0);
	nursery.failing = false;
	OK(batch_submit(&batch, pool));
	OK(tpe_pool_destroy(pool));
	assert_each_ran_once(batch.probes, COUNT);
}
END_TEST

/* A stack with only the required entries, whose offers fail or pause when it holds so many. */
struct stack {
	pthread_mutex_t lock;
	tpe_task tasks[COUNT];
	size_t size;
	size_t limit;
	struct gate *pause; /* optional: at the limit, wait here and then go on */
};

static size_t stack_size(void *self)
{
	struct stack *stack = self;

	pthread_mutex_lock(&stack->lock);
	const size_t size = stack->size;

	pthread_mutex_unlock(&stack->lock);
	return size;
}

static int stack_offer(void *self, const tpe_task *task)
{
	struct stack *stack = self;

	if (stack_size(stack) == stack->limit) {
		if (!stack->pause)
			return -ENOMEM;
		gate_pass(stack->pause);
	}
	pthread_mutex_lock(&stack->lock);
	stack->tasks[stack->size++] = *task;
	pthread_mutex_unlock(&stack->lock);
	return 0;
}

static size_t stack_remove(void *self, tpe_match_fn *match, void *context, size_t limit)
{
	struct stack *stack = self;
	size_t removed = 0;

	pthread_mutex_lock(&stack->lock);
	for (size_t i = stack->size; i > 0 && removed < limit; i--) {
		if (!match(&stack->tasks[i - 1], context))
			continue;
		memmove(&stack->tasks[i - 1], &stack->tasks[i],
		        (stack->size - i) * sizeof(tpe_task));
		stack->size--;
		removed++;
	}
	pthread_mutex_unlock(&stack->lock);
	return removed;
}

static bool copy_task(const tpe_task *task, void *out)
{
	*(tpe_task *)out = *task;
	return true;
}

static bool stack_poll(void *self, tpe_task *out)
{
	return stack_remove(self, copy_task, out, 1) == 1;
}

struct stopper {
	tpe_pool *pool;
	struct gate pause;
};

static void *stop_during_pause(void *arg)
{
	struct stopper *stopper = arg;

	while (!stopper->pause.arrived)
		let_pass(0);
	tpe_pool_shutdown_now(stopper->pool, NULL, NULL);
	gate_open(&stopper->pause);
	return NULL;
}

START_TEST(a_batch_cut_short_in_the_queue_is_still_a_prefix)
{
	static const tpe_queue_ops ops = {.struct_size = sizeof(ops),
	                                  .name = "stack",
	                                  .offer = stack_offer,
	                                  .poll = stack_poll,
	                                  .size = stack_size,
	                                  .remove = stack_remove};
	const bool stops = _i;
	struct stopper stopper = {0};
	struct stack stack = {.lock = PTHREAD_MUTEX_INITIALIZER,
	                      .limit = 3,
	                      .pause = stops ? &stopper.pause : NULL};
	tpe_config config = TPE_CONFIG_INIT;
	struct gate gate = {0};
	struct batch batch;

	config.core_threads = 1;
	config.queue_ops = &ops;
	config.queue_data = &stack;
	stopper.pool = pool_from(&config);
	occupy(stopper.pool, &gate, 1);
	batch_init(&batch, NULL);
	if (stops) {
		const pthread_t thread = thread_start(stop_during_pause, &stopper);

		ck_assert_int_eq(batch_submit(&batch, stopper.pool), -ESHUTDOWN);
		OK(pthread_join(thread, NULL));
	} else {
		ck_assert_int_eq(batch_submit(&batch, stopper.pool), -ENOMEM);
	}
	ck_assert_uint_eq(batch.accepted, 3);
	finish(stopper.pool, &gate);
	for (int i = 0; i < COUNT; i++) {
		ck_assert_int_eq(batch.probes[i].runs, i < 3 && !stops);
		ck_assert_int_eq(batch.probes[i].drops, i < 3 && stops);
	}
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("batch");
	TCase *tcase = add_case(suite, "batch");

	tcase_add_test(tcase, bad_and_empty_batches_take_nothing);
	tcase_add_loop_test(tcase, it_stops_at_an_invalid_task, 0, 2);
	tcase_add_loop_test(tcase, the_overflow_goes_to_the_policy, 0, 2 * ALL_POLICIES);
	tcase_add_test(tcase, it_follows_the_cascade);
	tcase_add_loop_test(tcase, it_wakes_a_worker_for_each_task, 0, ROOMY_QUEUES);
	tcase_add_loop_test(tcase, a_large_batch_keeps_its_order, 0, 6);
	tcase_add_loop_test(tcase, without_a_thread_it_is_refused, 0, 2);
	tcase_add_loop_test(tcase, a_batch_cut_short_in_the_queue_is_still_a_prefix, 0, 2);
	return suite;
}
