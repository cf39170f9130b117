/* tpe_parallel_for(). */
#include "fixtures.h"

/* A loop with a probe for each index. */
struct loop {
	tpe_pool *pool;
	size_t begin;
	int count;
	size_t grain;
	struct probe *probes;
	atomic_int misshapen;
	struct gate gate;
};

static void visit(size_t begin, size_t end, void *arg)
{
	struct loop *loop = arg;
	const bool last = end == loop->begin + loop->count;

	if (begin >= end ||
	    (loop->grain && (last ? end - begin > loop->grain : end - begin != loop->grain)))
		atomic_fetch_add(&loop->misshapen, 1);
	for (size_t i = begin; i < end; i++)
		probe_run(&loop->probes[i - loop->begin]);
}

static int loop_run(struct loop *loop, tpe_range_fn *body)
{
	return tpe_parallel_for(loop->pool, loop->begin, loop->begin + loop->count, loop->grain,
	                        body, loop);
}

static void assert_covers(struct loop *loop, tpe_range_fn *body, int result)
{
	loop->probes = probes_new(loop->count);
	ck_assert_int_eq(loop_run(loop, body), result);
	assert_each_ran_once(loop->probes, loop->count);
	ck_assert_int_eq(loop->misshapen, 0);
	free(loop->probes);
}

START_TEST(bad_and_empty_ranges_call_nothing)
{
	struct loop loop = {.pool = pool_of("core=2")};

	OK(tpe_parallel_for(loop.pool, 5, 5, 0, visit, &loop));
	ck_assert_int_eq(tpe_parallel_for(loop.pool, 5, 4, 0, visit, &loop), -EINVAL);
	ck_assert_int_eq(tpe_parallel_for(loop.pool, 0, 4, 0, NULL, &loop), -EINVAL);
	ck_assert_int_eq(tpe_parallel_for(NULL, 0, 4, 0, visit, &loop), -EINVAL);
	OK(tpe_pool_destroy(loop.pool));
	ck_assert_int_eq(loop.misshapen, 0);
}
END_TEST

START_TEST(every_index_is_visited_once)
{
	static const int counts[] = {1, 2, 7, 64, 10007};
	static const size_t grains[] = {0, 1, 3, 64, SIZE_MAX / 2 + 1, SIZE_MAX};
	struct loop loop = {.pool = pool_of("core=8 queue=%s", queue_specs[_i])};

	for (int c = 0; c < COUNT_OF(counts); c++)
		for (int g = 0; g < COUNT_OF(grains); g++) {
			loop.count = counts[c];
			loop.grain = grains[g];
			loop.begin = 0;
			assert_covers(&loop, visit, 0);
			loop.begin = SIZE_MAX - loop.count;
			assert_covers(&loop, visit, 0);
		}
	OK(tpe_pool_destroy(loop.pool));
}
END_TEST

static void add_length(size_t begin, size_t end, void *total)
{
	atomic_fetch_add((atomic_size_t *)total, end - begin);
}

START_TEST(the_widest_range_does_not_overflow)
{
	tpe_pool *pool = pool_of("core=4");
	atomic_size_t total = 0;

	OK(tpe_parallel_for(pool, 0, SIZE_MAX, _i ? SIZE_MAX / 5 + 9 : 0, add_length, &total));
	ck_assert_uint_eq(total, SIZE_MAX);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_busy_or_closed_pool_leaves_it_to_the_caller)
{
	struct gate gate = {0};
	struct probe bystanders[4] = {0};
	const int waiting = _i < HOLDING_QUEUES ? 4 : 0;
	struct loop loop = {
	        .count = 1000,
	        .pool = pool_of("core=2 queue=%s policy=discard-oldest", queue_specs[_i])};

	occupy(loop.pool, &gate, 2);
	for (int i = 0; i < waiting; i++)
		OK(tpe_execute(loop.pool, probe_run, &bystanders[i]));
	assert_covers(&loop, visit, 0);
	OK(tpe_pool_shutdown(loop.pool));
	assert_covers(&loop, visit, 0);
	finish(loop.pool, &gate);
	assert_each_ran_once(bystanders, waiting);
}
END_TEST

START_TEST(a_finished_loop_leaves_no_place_taken)
{
	struct gate gate = {0};
	struct loop loop = {.count = 1000, .pool = pool_of("core=2 queue=bounded:1")};

	occupy(loop.pool, &gate, 2);
	assert_covers(&loop, visit, 0);
	OK(tpe_execute(loop.pool, idle_run, NULL));
	finish(loop.pool, &gate);
}
END_TEST

static void visit_row(size_t begin, size_t end, void *arg)
{
	struct loop *loop = arg;

	if (tpe_parallel_for(loop->pool, begin, end, 0, visit, loop) != 0)
		tpe_fail(RUN_ERROR);
}

START_TEST(loops_nest)
{
	enum { SIDE = 100 };
	struct loop loop = {
	        .count = SIDE * SIDE,
	        .probes = probes_new(SIDE * SIDE),
	        .pool = pool_of("core=%d queue=%s", _i % 2 ? 8 : 1, queue_specs[_i / 2])};

	OK(tpe_parallel_for(loop.pool, 0, loop.count, SIDE, visit_row, &loop));
	assert_each_ran_once(loop.probes, loop.count);
	free(loop.probes);
	OK(tpe_pool_destroy(loop.pool));
}
END_TEST

/* Index 0 outlasts all the others, so nothing may be reserved behind it. */
static void visit_first_last(size_t begin, size_t end, void *arg)
{
	struct loop *loop = arg;

	if (atomic_fetch_add(&loop->gate.arrived, 1) == loop->count - 1)
		gate_open(&loop->gate);
	while (begin == 0 && !loop->gate.open)
		let_pass(0);
	visit(begin, end, loop);
}

START_TEST(one_slow_range_holds_up_no_other)
{
	struct loop loop = {.count = 100, .grain = 1, .pool = pool_of("core=2")};

	assert_covers(&loop, visit_first_last, 0);
	OK(tpe_pool_destroy(loop.pool));
}
END_TEST

static void visit_and_fail(size_t begin, size_t end, void *loop)
{
	visit(begin, end, loop);
	if (begin == 0)
		tpe_fail(RUN_ERROR);
}

/* The caller lingers until a worker has had a range. */
static void visit_and_end_worker(size_t begin, size_t end, void *arg)
{
	struct loop *loop = arg;

	visit(begin, end, loop);
	if (tpe_worker_index() >= 0) {
		gate_open(&loop->gate);
		pthread_exit(NULL);
	}
	gate_pass(&loop->gate);
}

START_TEST(a_failure_is_reported_after_the_other_ranges)
{
	struct loop loop = {.count = 500, .grain = _i % 2, .pool = pool_of("core=3")};

	assert_covers(&loop, _i / 2 ? visit_and_end_worker : visit_and_fail, -TPE_EFAILED);
	assert_covers(&loop, visit, 0);
	OK(tpe_pool_destroy(loop.pool));
}
END_TEST

static int loop_once_interrupted(void *arg, void **result)
{
	struct loop *loop = arg;

	interruptible_call(&loop->gate, result);
	return loop_run(loop, visit);
}

START_TEST(an_interrupted_caller_still_finishes)
{
	struct loop loop = {.count = 5000, .probes = probes_new(5000), .pool = pool_of("core=4")};
	tpe_future *future = submitted(loop.pool, loop_once_interrupted, &loop);

	gate_await_arrivals(&loop.gate, 1);
	if (_i)
		OK(tpe_pool_shutdown_now(loop.pool, NULL, NULL));
	else
		ck_assert(!tpe_future_cancel(future, true));
	ASSERT_ENDS(future, 0, 0);
	assert_each_ran_once(loop.probes, loop.count);
	free(loop.probes);
	OK(tpe_pool_destroy(loop.pool));
}
END_TEST

static void end_thread(size_t begin, size_t end, void *loop)
{
	visit(begin, end, loop);
	pthread_exit(NULL);
}

static int loop_that_ends_threads(void *loop, void **result)
{
	(void)result;
	return loop_run(loop, end_thread);
}

START_TEST(the_body_may_end_the_callers_thread)
{
	struct loop loop = {
	        .count = 50, .grain = 1, .probes = probes_new(50), .pool = pool_of("core=4")};

	ASSERT_ENDS(submitted(loop.pool, loop_that_ends_threads, &loop), -TPE_EFAILED, -EOWNERDEAD);
	/* No helper may outlast the caller, so a late visit is a use after free. */
	for (int i = 0; i < loop.count; i++)
		ck_assert_int_le(loop.probes[i].runs, 1);
	free(loop.probes);
	OK(tpe_pool_destroy(loop.pool));
}
END_TEST

/* The worker's range outlasts the caller's share of the loop. */
static void fail_late_on_worker(size_t begin, size_t end, void *arg)
{
	struct loop *loop = arg;

	if (tpe_worker_index() < 0) {
		gate_pass(&loop->gate);
	} else {
		gate_open(&loop->gate);
		let_pass(5 * BRIEFLY);
		tpe_fail(RUN_ERROR);
	}
	visit(begin, end, loop);
}

START_TEST(a_failure_in_the_last_range_is_reported)
{
	struct loop loop = {.count = 2, .grain = 1, .pool = pool_of("core=2")};

	assert_covers(&loop, fail_late_on_worker, -TPE_EFAILED);
	OK(tpe_pool_destroy(loop.pool));
}
END_TEST

/* Does nothing until it is `slow`. Then all but the caller's first range need a helper. */
struct changeable {
	bool slow;
	atomic_int helped;
	atomic_size_t total;
};

static void turn_slow(size_t begin, size_t end, void *changeable)
{
	struct changeable *self = changeable;

	if (!self->slow)
		return;
	if (tpe_worker_index() >= 0)
		self->helped = true;
	else if (begin == 0)
		tpe_sleep(TPE_MILLISECONDS);
	else
		EVENTUALLY(self->helped);
	atomic_fetch_add(&self->total, end - begin);
}

START_TEST(a_loop_that_was_brief_gets_help_when_it_is_not)
{
	tpe_pool *pool = pool_of("core=2");
	struct changeable body = {0};

	for (int i = 0; i < 1000; i++)
		OK(tpe_parallel_for(pool, 0, 256, 0, turn_slow, &body));
	body.slow = true;
	OK(tpe_parallel_for(pool, 0, 256, 0, turn_slow, &body));
	ck_assert(body.helped);
	ck_assert_uint_eq(body.total, 256);
	OK(tpe_pool_destroy(pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("parallel_for");
	TCase *tcase = add_case(suite, "parallel_for");

	tcase_add_test(tcase, bad_and_empty_ranges_call_nothing);
	tcase_add_loop_test(tcase, every_index_is_visited_once, 0, ALL_QUEUES);
	tcase_add_loop_test(tcase, the_widest_range_does_not_overflow, 0, 2);
	tcase_add_loop_test(tcase, a_busy_or_closed_pool_leaves_it_to_the_caller, 0, ALL_QUEUES);
	tcase_add_test(tcase, a_finished_loop_leaves_no_place_taken);
	tcase_add_loop_test(tcase, loops_nest, 0, 2 * ALL_QUEUES);
	tcase_add_test(tcase, one_slow_range_holds_up_no_other);
	tcase_add_loop_test(tcase, a_failure_is_reported_after_the_other_ranges, 0, 4);
	tcase_add_loop_test(tcase, an_interrupted_caller_still_finishes, 0, 2);
	tcase_add_test(tcase, the_body_may_end_the_callers_thread);
	tcase_add_test(tcase, a_failure_in_the_last_range_is_reported);
	tcase_add_test(tcase, a_loop_that_was_brief_gets_help_when_it_is_not);
	return suite;
}
