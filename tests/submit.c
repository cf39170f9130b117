/* The cascade of core worker, queue, extra worker and rejection, and the ways to enter it. */
#include "suite.h"

START_TEST(the_cascade_goes_core_queue_max_reject)
{
	tpe_pool *pool = variant_pool(_i, "core=2 max=4");
	const int capacity = (int)capacity_of(_i);
	struct gate gate = {0};
	struct probe queued = {0};
	struct probe refused = {0};

	occupy(pool, &gate, 2);
	for (int i = 0; i < capacity; i++)
		OK(execute_probe(pool, &queued));
	ck_assert_int_eq(stats_of(pool).threads, 2);
	/* The extra workers start with the newcomers, and not with the backlog. */
	occupy(pool, &gate, 2);
	ck_assert_int_eq(stats_of(pool).threads, 4);
	ck_assert_uint_eq(stats_of(pool).queued, capacity);
	ASSERT_UNTOUCHED(&queued);
	ck_assert_int_eq(execute_probe(pool, &refused), -EAGAIN);
	gate_open(&gate);
	OK(tpe_pool_destroy(pool));
	ASSERT_OUTCOMES(&queued, capacity, 0);
	ASSERT_UNTOUCHED(&refused);
}
END_TEST

START_TEST(below_core_a_worker_starts_although_others_are_idle)
{
	tpe_pool *pool = variant_pool(_i, "core=3 max=5");

	for (int submitted = 1; submitted <= 5; submitted++) {
		OK(tpe_execute(pool, do_nothing, NULL));
		ck_assert_int_eq(settled_stats(pool).threads, submitted < 3 ? submitted : 3);
	}
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_queue_that_never_fills_keeps_the_pool_at_core)
{
	tpe_pool *pool = variant_pool(_i, "core=1 max=8");
	struct gate gate = {0};

	occupy(pool, &gate, 1);
	for (int i = 0; i < 100; i++)
		OK(tpe_execute(pool, do_nothing, NULL));
	gate_open(&gate);
	ck_assert_int_eq(settled_stats(pool).largest, 1);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_pool_without_core_threads_starts_one_for_its_queue)
{
	tpe_pool *pool = variant_pool(_i, "core=0 max=4");
	struct gate gate = {0};

	occupy(pool, &gate, 1);
	OK(tpe_execute(pool, do_nothing, NULL));
	ck_assert_int_eq(stats_of(pool).threads, 1);
	gate_open(&gate);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(bad_tasks_are_invalid)
{
	tpe_pool *pool = variant_pool(_i, "core=1");
	struct probe probe = {0};
	const tpe_task good = probe_task(&probe);
	const tpe_task no_function = {.arg = &probe, .drop = probe_drop};
	const tpe_task flagged = {
	        .run = probe_run, .arg = &probe, .drop = probe_drop, .flags = 1U << 30};
	const tpe_task *const bad[] = {NULL, &no_function, &flagged};

	for (int i = 0; i < COUNT_OF(bad); i++) {
		ck_assert_int_eq(tpe_execute_task(pool, bad[i]), -EINVAL);
		ck_assert_int_eq(tpe_try_execute(pool, bad[i]), -EINVAL);
		ck_assert_int_eq(tpe_execute_timed(pool, bad[i], 0), -EINVAL);
	}
	ck_assert_int_eq(tpe_execute(pool, NULL, NULL), -EINVAL);
	ck_assert_int_eq(tpe_execute_timed(pool, &good, -1), -EINVAL);
	ck_assert_int_eq(tpe_pool_remove(pool, NULL), -EINVAL);
	ck_assert_int_eq(stats_of(pool).threads, 0);
	OK(tpe_pool_destroy(pool));
	ASSERT_UNTOUCHED(&probe);
}
END_TEST

START_TEST(try_and_timed_never_call_the_policy)
{
	struct jam jam;
	struct probe probe = {0};
	const tpe_task task = probe_task(&probe);

	jam_start_full(&jam, _i, NULL);
	ck_assert_int_eq(tpe_try_execute(jam.pool, &task), -EAGAIN);
	ck_assert_int_eq(tpe_execute_timed(jam.pool, &task, 0), -ETIMEDOUT);
	ASSERT_TIMES_OUT(tpe_execute_timed(jam.pool, &task, MOMENT));
	OK(tpe_pool_shutdown(jam.pool));
	ck_assert_int_eq(tpe_try_execute(jam.pool, &task), -ESHUTDOWN);
	ck_assert_int_eq(tpe_execute_timed(jam.pool, &task, TPE_FOREVER), -ESHUTDOWN);
	ck_assert_uint_eq(stats_of(jam.pool).rejected_saturated, 3);
	ck_assert_uint_eq(stats_of(jam.pool).rejected_shutdown, 2);
	ck_assert_uint_eq(stats_of(jam.pool).dropped, 0);
	jam_end(&jam);
	ASSERT_UNTOUCHED(&probe);
}
END_TEST

START_TEST(try_and_timed_take_a_task_that_fits)
{
	tpe_pool *pool = variant_pool(_i, "core=0 max=2");
	struct probe probe = {0};
	const tpe_task task = probe_task(&probe);

	OK(tpe_try_execute(pool, &task));
	OK(tpe_execute_timed(pool, &task, 0));
	OK(tpe_pool_destroy(pool));
	ASSERT_OUTCOMES(&probe, 2, 0);
}
END_TEST

static void open_the_gate(struct jam *jam)
{
	gate_open(&jam->gate);
}

static void raise_the_maximum(struct jam *jam)
{
	OK(tpe_pool_resize(jam->pool, 1, 2));
}

static void remove_a_task(struct jam *jam)
{
	const tpe_task task = probe_task(&jam->backlog[CAPACITY / 2]);

	OK(tpe_pool_remove(jam->pool, &task));
}

static void check_wait_for_room_ends(int variant, void (*make_room)(struct jam *))
{
	struct jam jam;
	struct caller submitter;

	jam_start_full(&jam, variant, NULL);
	struct offer offer = {.pool = jam.pool};

	caller_block(&submitter, execute_offer_patiently, &offer);
	make_room(&jam);
	OK(caller_result(&submitter));
	jam_end(&jam);
	ASSERT_RAN(&offer.probe);
}

START_TEST(a_worker_that_moves_on_makes_room)
{
	check_wait_for_room_ends(_i, open_the_gate);
}
END_TEST

START_TEST(a_higher_maximum_makes_room)
{
	check_wait_for_room_ends(_i, raise_the_maximum);
}
END_TEST

START_TEST(a_removal_makes_room)
{
	check_wait_for_room_ends(_i, remove_a_task);
}
END_TEST

START_TEST(one_task_can_be_resubmitted_through_rejections)
{
	enum { TIMES = 1000 };
	tpe_pool *pool = variant_pool(_i, "core=1 max=16");
	struct probe probe = {0};

	for (int i = 0; i < TIMES; i++)
		EVENTUALLY(execute_probe(pool, &probe) == 0);
	OK(tpe_pool_destroy(pool));
	ASSERT_OUTCOMES(&probe, TIMES, 0);
}
END_TEST

/* Holds a submitter between its look at the state and the arrival of its task in the queue. */
struct late_offer {
	struct test_queue queue;
	struct gate gate;
	struct offer offer;
	struct caller submitter;
};

static void late_offer_start(struct late_offer *late)
{
	*late = (struct late_offer){.queue = TEST_QUEUE_INIT};
	const tpe_config config = config_with_queue(&late->queue);

	late->queue.before_offer = gate_pass;
	late->queue.context = &late->gate;
	late->offer.pool = pool_from(&config);
	ck_assert_int_eq(tpe_pool_prestart(late->offer.pool, 1), 1);
	caller_start(&late->submitter, execute_offer, &late->offer);
	gate_await_arrivals(&late->gate, 1);
}

START_TEST(a_task_queued_just_after_shutdown_is_taken_back_or_served)
{
	struct late_offer late;

	late_offer_start(&late);
	OK(_i ? tpe_pool_shutdown_now(late.offer.pool, NULL, NULL)
	      : tpe_pool_shutdown(late.offer.pool));
	EVENTUALLY(others_stay_asleep());
	gate_open(&late.gate);
	const int result = caller_result(&late.submitter);

	ck_assert(result == 0 || result == -ESHUTDOWN);
	OK(tpe_pool_await_termination(late.offer.pool, PATIENCE));
	ck_assert_int_eq(late.offer.probe.runs + late.offer.probe.drops, result == 0);
	ck_assert_uint_eq(late.queue.count, 0);
	OK(tpe_pool_destroy(late.offer.pool));
}
END_TEST

START_TEST(a_task_queued_just_after_the_last_worker_left_gets_a_new_one)
{
	struct late_offer late;

	late_offer_start(&late);
	OK(tpe_pool_set_keep_alive(late.offer.pool, 1, true));
	EVENTUALLY(stats_of(late.offer.pool).threads == 0);
	gate_open(&late.gate);
	OK(caller_result(&late.submitter));
	EVENTUALLY(late.offer.probe.runs == 1);
	OK(tpe_pool_destroy(late.offer.pool));
}
END_TEST

START_TEST(a_queue_without_memory_leaves_the_task_with_its_caller)
{
	struct test_queue queue = TEST_QUEUE_INIT;
	const tpe_config config = config_with_queue(&queue);
	tpe_pool *pool = pool_from(&config);
	struct gate gate = {0};
	struct probe probe = {0};
	tpe_future *future = NULL;

	occupy(pool, &gate, 1);
	queue.offer_error = -ENOMEM;
	ck_assert_int_eq(execute_probe(pool, &probe), -ENOMEM);
	ck_assert_int_eq(tpe_submit(pool, probe_call, &probe, &future), -ENOMEM);
	ck_assert_ptr_null(future);
	queue.offer_error = 0;
	OK(execute_probe(pool, &probe));
	gate_open(&gate);
	OK(tpe_pool_destroy(pool));
	ASSERT_RAN(&probe);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("submit");
	TCase *tcase = add_case(suite, "cascade");

	add_queues(tcase, the_cascade_goes_core_queue_max_reject, FILLABLE_QUEUES);
	add_queues(tcase, below_core_a_worker_starts_although_others_are_idle, ALL_QUEUES);
	add_queues(tcase, a_queue_that_never_fills_keeps_the_pool_at_core, ENDLESS_QUEUES);
	add_queues(tcase, a_pool_without_core_threads_starts_one_for_its_queue, HOLDING_QUEUES);
	add_queues(tcase, one_task_can_be_resubmitted_through_rejections, FILLABLE_QUEUES);
	add_variants(tcase, bad_tasks_are_invalid, ONLY(BOUNDED), ALL_POLICIES);
	tcase_add_loop_test(tcase, a_task_queued_just_after_shutdown_is_taken_back_or_served, 0, 2);
	tcase_add_test(tcase, a_task_queued_just_after_the_last_worker_left_gets_a_new_one);
	tcase_add_test(tcase, a_queue_without_memory_leaves_the_task_with_its_caller);

	tcase = add_case(suite, "room");
	add_variants(tcase, try_and_timed_never_call_the_policy, FILLABLE_QUEUES, ALL_POLICIES);
	add_queues(tcase, try_and_timed_take_a_task_that_fits, ALL_QUEUES);
	add_queues(tcase, a_worker_that_moves_on_makes_room, FILLABLE_QUEUES);
	add_queues(tcase, a_higher_maximum_makes_room, FILLABLE_QUEUES);
	add_queues(tcase, a_removal_makes_room, BOUNDED_QUEUES);
	return suite;
}
