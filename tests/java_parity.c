/*
 * Behaviour that Java programs expect of an executor and that no other suite here is about:
 * swapping the handler and the factory, and invoking sets of calls.
 */
#include "suite.h"

static void check_settings_contain(tpe_pool *pool, const char *part)
{
	char *text = NULL;

	OK(tpe_pool_settings(pool, &text));
	ASSERT_CONTAINS(text, part);
	free(text);
}

START_TEST(settings_read_back_as_they_were_set)
{
	tpe_pool *pool = pool_of("keep-alive=1000ms");

	check_settings_contain(pool, "keep-alive=1s");
	check_settings_contain(pool, "core-timeout=false");
	check_settings_contain(pool, "policy=abort");
	check_settings_contain(pool, "factory=posix");
	OK(tpe_pool_set_keep_alive(pool, TPE_HOURS, true));
	check_settings_contain(pool, "keep-alive=1h");
	check_settings_contain(pool, "core-timeout=true");
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(the_handler_and_the_factory_can_be_replaced_but_not_removed)
{
	struct jam jam;
	struct probe probe = {0};

	jam_start_full(&jam, _i, NULL);
	ck_assert_int_eq(tpe_pool_tune(jam.pool, "policy=", NULL), -EINVAL);
	ck_assert_int_eq(tpe_pool_tune(jam.pool, "factory=", NULL), -EINVAL);
	ck_assert_int_eq(execute_probe(jam.pool, &probe), -EAGAIN);
	OK(tpe_pool_tune(jam.pool, "policy=Caller_Runs factory=posix:name=late", NULL));
	OK(execute_probe(jam.pool, &probe));
	ASSERT_RAN(&probe);
	check_settings_contain(jam.pool, "name=late");
	jam_end(&jam);
}
END_TEST

static int succeed(void *arg, void **result)
{
	*result = arg;
	return 0;
}

static int refuse(void *unused UNUSED, void **result UNUSED)
{
	return -EIO;
}

static int sleep_until_interrupted(void *unused UNUSED, void **result UNUSED)
{
	return tpe_sleep(TPE_FOREVER);
}

static const tpe_duration timeouts[] = {PATIENCE, TPE_FOREVER};

START_TEST(invocations_report_results_and_failures)
{
	tpe_pool *pool = pool_of("core=2");
	tpe_invocation calls[] = {{.call = refuse}, {.call = succeed, .arg = pool}};
	size_t winner = 0;

	ck_assert_int_eq(tpe_invoke_all(pool, calls, 2, timeouts[_i]), -TPE_EFAILED);
	ck_assert_int_eq(calls[0].status, -TPE_EFAILED);
	ck_assert_int_eq(calls[0].error, -EIO);
	ck_assert_ptr_eq(calls[1].result, pool);
	OK(tpe_invoke_all(pool, &calls[1], 1, timeouts[_i]));
	OK(tpe_invoke_any(pool, calls, 2, timeouts[_i], &winner));
	ck_assert_uint_eq(winner, 1);
	ck_assert_int_eq(tpe_invoke_any(pool, calls, 1, timeouts[_i], NULL), -TPE_EFAILED);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(invocations_check_their_sets)
{
	tpe_pool *pool = pool_of("core=2");
	tpe_invocation calls[] = {{.call = sleep_until_interrupted}, {.call = NULL}};

	OK(tpe_invoke_all(pool, calls, 0, timeouts[_i]));
	ck_assert_int_eq(tpe_invoke_any(pool, calls, 0, timeouts[_i], NULL), -EINVAL);
	ck_assert_int_eq(tpe_invoke_all(pool, NULL, 1, timeouts[_i]), -EINVAL);
	ck_assert_int_eq(tpe_invoke_any(pool, NULL, 1, timeouts[_i], NULL), -EINVAL);
	ck_assert_int_eq(tpe_invoke_all(pool, calls, 2, timeouts[_i]), -EINVAL);
	ck_assert_int_eq(tpe_invoke_any(pool, calls, 2, timeouts[_i], NULL), -EINVAL);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(an_invocation_that_times_out_cancels_what_is_left)
{
	tpe_pool *pool = pool_of("core=1");
	tpe_invocation calls[] = {{.call = sleep_until_interrupted},
	                          {.call = sleep_until_interrupted}};

	ASSERT_TIMES_OUT(tpe_invoke_all(pool, calls, 2, MOMENT));
	ck_assert_int_eq(calls[0].status, -ECANCELED);
	ck_assert_int_eq(calls[1].status, -ECANCELED);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_full_or_shut_pool_refuses_every_kind_of_submission)
{
	struct jam jam;
	tpe_invocation call = {.call = succeed};
	const int errors[] = {-EAGAIN, -ESHUTDOWN};

	jam_start_full(&jam, _i, NULL);
	for (int i = 0; i < COUNT_OF(errors); i++) {
		ck_assert_int_eq(tpe_execute(jam.pool, do_nothing, NULL), errors[i]);
		ck_assert_int_eq(tpe_submit(jam.pool, succeed, NULL, NULL), errors[i]);
		ck_assert_int_eq(tpe_invoke_all(jam.pool, &call, 1, PATIENCE), errors[i]);
		ck_assert_int_eq(tpe_invoke_any(jam.pool, &call, 1, PATIENCE, NULL), errors[i]);
		OK(tpe_pool_shutdown(jam.pool));
	}
	jam_end(&jam);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("java_parity");
	TCase *tcase = add_case(suite, "java_parity");

	tcase_add_test(tcase, settings_read_back_as_they_were_set);
	add_queues(tcase, the_handler_and_the_factory_can_be_replaced_but_not_removed,
	           FILLABLE_QUEUES);
	tcase_add_loop_test(tcase, invocations_report_results_and_failures, 0, COUNT_OF(timeouts));
	tcase_add_loop_test(tcase, invocations_check_their_sets, 0, COUNT_OF(timeouts));
	tcase_add_test(tcase, an_invocation_that_times_out_cancels_what_is_left);
	add_queues(tcase, a_full_or_shut_pool_refuses_every_kind_of_submission, FILLABLE_QUEUES);
	return suite;
}
