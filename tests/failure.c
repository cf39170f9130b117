/* Tasks that fail, and tasks that take their thread with them. */
#include "suite.h"

struct reports {
	atomic_int after_error, uncaught_error, uncaught, starts, exits;
};

static void note_after(const tpe_task *task UNUSED, int error, void *reports)
{
	((struct reports *)reports)->after_error = error;
}

static void note_uncaught(const tpe_task *task UNUSED, int error, void *reports)
{
	((struct reports *)reports)->uncaught_error = error;
	((struct reports *)reports)->uncaught++;
}

static void note_start(void *reports)
{
	((struct reports *)reports)->starts++;
}

static void note_exit(void *reports)
{
	((struct reports *)reports)->exits++;
}

static tpe_config config_with_reports(struct reports *reports)
{
	tpe_config config = TPE_CONFIG_INIT;

	config.core_threads = 1;
	config.after_execute = note_after;
	config.on_uncaught = note_uncaught;
	config.on_thread_start = note_start;
	config.on_thread_exit = note_exit;
	config.user_data = reports;
	return config;
}

static void fail_repeatedly(void *unused UNUSED)
{
	tpe_fail(0);
	tpe_fail(-EIO);
	tpe_fail(-ENOSPC);
}

static void cancel_own_thread(void *unused UNUSED)
{
	pthread_cancel(pthread_self());
	pthread_testcancel();
}

static const struct {
	tpe_run_fn *run;
	int error;
	int threads;
} failures[] = {{fail_repeatedly, -EIO, 1},
                {exit_thread, -EOWNERDEAD, 2},
                {cancel_own_thread, -EOWNERDEAD, 2}};

START_TEST(a_failure_reaches_the_hooks_and_the_pool_goes_on)
{
	for (int i = 0; i < COUNT_OF(failures); i++) {
		struct reports reports = {0};
		const tpe_config config = config_with_reports(&reports);
		tpe_pool *pool = variant_pool_from(_i, &config, NULL);

		OK(tpe_execute(pool, failures[i].run, NULL));
		ck_assert_uint_eq(settled_stats(pool).failed, 1);
		ck_assert_int_eq(reports.after_error, failures[i].error);
		ck_assert_int_eq(reports.uncaught_error, failures[i].error);
		/* A lost worker is replaced without being asked for. */
		EVENTUALLY(reports.starts == failures[i].threads && others_stay_asleep());
		OK(tpe_execute(pool, do_nothing, NULL));
		ck_assert_int_eq(settled_stats(pool).threads, 1);
		OK(tpe_pool_destroy(pool));
		ck_assert_int_eq(reports.after_error, 0);
		ck_assert_int_eq(reports.uncaught, 1);
		ck_assert_int_eq(reports.exits, failures[i].threads);
	}
}
END_TEST

static int call_failure(void *index, void **result UNUSED)
{
	failures[*(const int *)index].run(NULL);
	return 0;
}

START_TEST(a_failure_reaches_the_future)
{
	struct reports reports = {0};
	const tpe_config config = config_with_reports(&reports);
	tpe_pool *pool = pool_from(&config);
	tpe_future *future = submit_call(pool, call_failure, &_i);

	ck_assert_int_eq(get_future(future), -TPE_EFAILED);
	ck_assert_int_eq(tpe_future_error(future), failures[_i].error);
	ck_assert_int_eq(reports.uncaught_error, failures[_i].error);
	tpe_future_release(future);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static int return_an_error(void *unused UNUSED, void **result UNUSED)
{
	return 42;
}

START_TEST(a_returned_error_goes_to_the_future_alone)
{
	struct reports reports = {0};
	const tpe_config config = config_with_reports(&reports);
	tpe_pool *pool = pool_from(&config);
	tpe_future *future = submit_call(pool, return_an_error, NULL);
	void *result = &reports;

	for (int i = 0; i < 2; i++)
		ck_assert_int_eq(tpe_future_get(future, PATIENCE, &result), -TPE_EFAILED);
	ck_assert_ptr_eq(result, &reports);
	ck_assert(!tpe_future_cancel(future, true));
	ck_assert_int_eq(tpe_future_error(future), 42);
	tpe_future_release(future);
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(reports.after_error | reports.uncaught, 0);
}
END_TEST

START_TEST(a_backlog_of_dying_tasks_is_served_even_after_shutdown)
{
	struct jam jam;
	struct probe last = {0};

	jam_start(&jam, _i, NULL);
	for (int i = 1; i < CAPACITY; i++)
		OK(tpe_execute(jam.pool, exit_thread, NULL));
	OK(execute_probe(jam.pool, &last));
	OK(tpe_pool_shutdown(jam.pool));
	gate_open(&jam.gate);
	EVENTUALLY(tpe_pool_state(jam.pool) == TPE_TERMINATED);
	ASSERT_RAN(&last);
	ck_assert_uint_eq(stats_of(jam.pool).failed, CAPACITY - 1);
	jam_end(&jam);
}
END_TEST

static void fail_around_a_nested_task(void *nested_result)
{
	const tpe_task sound = {.run = do_nothing};
	const tpe_task failing = {.run = fail_with_eio};

	((int *)nested_result)[0] = tpe_task_run(&failing);
	tpe_fail(-ENOSPC);
	((int *)nested_result)[1] = tpe_task_run(&sound);
}

START_TEST(a_nested_task_has_its_own_failure)
{
	int nested[2] = {1, 1};
	const tpe_task outer = {.run = fail_around_a_nested_task, .arg = nested};

	ck_assert_int_eq(tpe_task_run(&outer), -ENOSPC);
	ck_assert_int_eq(nested[0], -EIO);
	ck_assert_int_eq(nested[1], 0);
	ck_assert_int_eq(tpe_task_run(NULL), -EINVAL);
	tpe_task_drop(NULL, -ECANCELED);
	ck_assert(!tpe_task_is_plain(NULL));
}
END_TEST

START_TEST(a_failure_in_the_caller_reaches_on_uncaught)
{
	struct reports reports = {0};
	const tpe_config config = config_with_reports(&reports);
	struct jam jam;

	jam_start_full(&jam, _i, &config);
	OK(tpe_execute(jam.pool, fail_with_eio, NULL));
	ck_assert_int_eq(reports.uncaught_error, -EIO);
	ck_assert_int_eq(reports.after_error, 0);
	jam_end(&jam);
}
END_TEST

static void *submit_a_dying_task(void *pool)
{
	tpe_execute(pool, exit_thread, pool);
	return NULL;
}

START_TEST(a_submitter_that_dies_in_a_task_does_not_hold_the_pool)
{
	struct jam jam;
	pthread_t submitter;
	void *result = NULL;

	jam_start_full(&jam, _i, NULL);
	OK(pthread_create(&submitter, NULL, submit_a_dying_task, jam.pool));
	OK(pthread_join(submitter, &result));
	ck_assert_ptr_eq(result, jam.pool);
	jam_end(&jam);
}
END_TEST

static int wait_for_a_dying_child(void *context, void **result UNUSED)
{
	static int exiting = 1;
	void **pool_and_child = context;
	tpe_future *child = submit_call(pool_and_child[0], call_failure, &exiting);

	pool_and_child[1] = child;
	return get_future(child);
}

START_TEST(a_child_that_dies_inline_fails_its_parent_too)
{
	tpe_pool *pool = variant_pool(_i, "core=1");
	void *pool_and_child[] = {pool, NULL};
	tpe_future *parent = submit_call(pool, wait_for_a_dying_child, pool_and_child);

	ck_assert_int_eq(get_future(parent), -TPE_EFAILED);
	ck_assert_int_eq(tpe_future_error(parent), -EOWNERDEAD);
	ck_assert_int_eq(tpe_future_error(pool_and_child[1]), -EOWNERDEAD);
	tpe_future_release(parent);
	tpe_future_release(pool_and_child[1]);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_start_hook_that_ends_its_thread_still_gives_the_task_an_outcome)
{
	tpe_config config = TPE_CONFIG_INIT;
	struct probe probe = {0};

	config.on_thread_start = exit_thread;
	tpe_pool *pool = variant_pool_from(_i, &config, "core=1");

	OK(execute_probe(pool, &probe));
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(probe.runs + probe.drops, 1);
}
END_TEST

static int wait_in_a_cancelled_thread(void *future, void **unused UNUSED)
{
	pthread_cancel(pthread_self());
	const int result = tpe_future_get(future, MOMENT, NULL);

	pthread_testcancel();
	return result;
}

START_TEST(a_thread_that_is_cancelled_in_a_wait_leaves_the_future_usable)
{
	tpe_pool *pool = pool_of("core=2");
	struct gate gate = {0};
	struct probe slow = {.gate = &gate};
	tpe_future *awaited = submit_probe(pool, &slow);
	tpe_future *waiter = submit_call(pool, wait_in_a_cancelled_thread, awaited);

	ck_assert_int_eq(get_future(waiter), -TPE_EFAILED);
	ck_assert_int_eq(tpe_future_error(waiter), -EOWNERDEAD);
	gate_open(&gate);
	OK(get_future(awaited));
	tpe_future_release(waiter);
	tpe_future_release(awaited);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static void exit_before_the_task(const tpe_task *task UNUSED, void *data UNUSED)
{
	exit_thread(NULL);
}

START_TEST(a_hook_that_ends_its_thread_before_a_task_drops_that_task)
{
	tpe_config config = TPE_CONFIG_INIT;
	struct probe probe = {0};

	config.before_execute = exit_before_the_task;
	tpe_pool *pool = variant_pool_from(_i, &config, "core=2");
	tpe_future *future = submit_probe(pool, &probe);

	OK(execute_probe(pool, &probe));
	OK(tpe_pool_destroy(pool));
	ASSERT_OUTCOMES(&probe, 0, 1);
	ck_assert_int_eq(probe.why, -EOWNERDEAD);
	ck_assert_int_eq(tpe_future_error(future), -EOWNERDEAD);
	tpe_future_release(future);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("failure");
	TCase *tcase = add_case(suite, "failure");

	add_queues(tcase, a_failure_reaches_the_hooks_and_the_pool_goes_on, ALL_QUEUES);
	tcase_add_loop_test(tcase, a_failure_reaches_the_future, 0, COUNT_OF(failures));
	tcase_add_test(tcase, a_returned_error_goes_to_the_future_alone);
	add_queues(tcase, a_backlog_of_dying_tasks_is_served_even_after_shutdown, HOLDING_QUEUES);
	tcase_add_test(tcase, a_nested_task_has_its_own_failure);
	add_variants(tcase, a_failure_in_the_caller_reaches_on_uncaught, FILLABLE_QUEUES,
	             ONLY(CALLER_RUNS));
	add_variants(tcase, a_submitter_that_dies_in_a_task_does_not_hold_the_pool, FILLABLE_QUEUES,
	             ONLY(CALLER_RUNS));
	add_queues(tcase, a_child_that_dies_inline_fails_its_parent_too, HOLDING_QUEUES);
	add_queues(tcase, a_start_hook_that_ends_its_thread_still_gives_the_task_an_outcome,
	           ALL_QUEUES);
	tcase_add_test(tcase, a_thread_that_is_cancelled_in_a_wait_leaves_the_future_usable);
	add_queues(tcase, a_hook_that_ends_its_thread_before_a_task_drops_that_task,
	           HOLDING_QUEUES);
	return suite;
}
