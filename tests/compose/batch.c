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
	return suite;
}
