/* Counters, histograms and their Prometheus text. */
#include "fixtures.h"

#define REPLACEMENT "\xEF\xBF\xBD"

/* Leaves a pool in which the counters mostly differ, so that none can pass for another. */
static tpe_pool *pool_with_history(void)
{
	struct gate gate = {0};
	tpe_pool *pool = held_pool(&gate, "queue=bounded:20 policy=caller-runs");
	const tpe_task idle = {.run = idle_run};

	for (int i = 0; i < 2; i++) {
		tpe_future *future = submitted(pool, idle_call, NULL);

		ck_assert(tpe_future_cancel(future, false));
		tpe_future_release(future);
	}
	for (int i = 0; i < 4; i++) {
		OK(tpe_execute_task(pool, &idle));
		OK(tpe_pool_remove(pool, &idle));
	}
	for (int i = 0; i < 9; i++)
		OK(tpe_execute_within(pool, &idle, 1));
	for (int i = 0; i < 3; i++)
		OK(tpe_execute(pool, fail_run, NULL));
	for (int i = 0; i < 8 + 5; i++)
		OK(tpe_execute_task(pool, &idle));
	ck_assert_int_eq(tpe_try_execute(pool, &idle), -EAGAIN);
	ck_assert_int_eq(tpe_execute_timed(pool, &idle, BRIEFLY), -ETIMEDOUT);
	ck_assert_int_eq(stats_of(pool).active, 1);
	gate_open(&gate);
	OK(tpe_pool_shutdown(pool));
	for (int i = 0; i < 6; i++)
		ck_assert_int_eq(tpe_execute_task(pool, &idle), -ESHUTDOWN);
	OK(tpe_pool_await_termination(pool, PATIENCE));
	return pool;
}

START_TEST(counters_tell_outcomes_and_reasons_apart)
{
	tpe_pool *pool = pool_with_history();
	const tpe_stats stats = stats_of(pool);

	ck_assert_uint_eq(stats.completed, 12);
	ck_assert_uint_eq(stats.failed, 3);
	ck_assert_uint_eq(stats.dropped, 11);
	ck_assert_uint_eq(stats.cancelled, 2);
	ck_assert_uint_eq(stats.expired, 9);
	ck_assert_uint_eq(stats.returned, 4);
	ck_assert_uint_eq(stats.caller_ran, 5);
	ck_assert_uint_eq(stats.rejected_saturated, 7);
	ck_assert_uint_eq(stats.rejected_shutdown, 6);
	ck_assert_uint_eq(stats.rejected_no_thread, 0);
	ck_assert_uint_eq(stats.rejected, 13);
	ck_assert_uint_eq(stats.queued + stats.active + stats.threads, 0);
	ck_assert_uint_eq(stats.queue_wait.count + stats.run_time.count, 0);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_lack_of_threads_is_its_own_reason)
{
	struct nursery nursery = {.failing = true};
	tpe_pool *pool = nursery_pool(&nursery, "core=1");

	ck_assert_int_eq(tpe_execute(pool, idle_run, NULL), -EAGAIN);
	ck_assert_uint_eq(stats_of(pool).rejected_no_thread, 1);
	ck_assert_uint_eq(stats_of(pool).rejected, 1);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(the_counters_add_up)
{
	const char *policy = policy_specs[_i % ALL_POLICIES];
	tpe_pool *pool =
	        pool_of("core=3 queue=%s policy=%s", queue_specs[_i / ALL_POLICIES], policy);
	const tpe_task task = {.run = idle_run};
	tpe_group *group = NULL;
	uint64_t taken = 0;

	OK(tpe_group_create(&group, pool));
	for (int i = 0; i < 200; i++) {
		tpe_future *future = NULL;

		taken += tpe_execute(pool, i % 50 ? idle_run : fail_run, NULL) == 0;
		taken += tpe_execute_keyed(pool, i % 2, &task) == 0;
		taken += tpe_execute_within(pool, &task, 1 + i * 100) == 0;
		taken += tpe_group_execute(group, idle_run, NULL) == 0;
		taken += tpe_submit(pool, idle_call, NULL, &future) == 0;
		tpe_future_cancel(future, false);
		tpe_future_release(future);
	}
	tpe_pool_shutdown_now(pool, NULL, NULL);
	OK(tpe_pool_await_termination(pool, PATIENCE));

	const tpe_stats stats = stats_of(pool);

	ck_assert_uint_eq(stats.completed + stats.caller_ran + stats.dropped + stats.returned,
	                  taken);
	ck_assert_uint_eq(stats.queued, 0);
	tpe_group_destroy(group);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static void assert_ordered(const tpe_latency *latency)
{
	ck_assert_int_le(latency->p50, latency->p99);
	ck_assert_int_le(latency->p99, latency->max + latency->max / 8);
}

static int sleep_and_measure(void *duration, void **result)
{
	const int64_t start = now();

	(void)result;
	tpe_sleep(*(tpe_duration *)duration);
	*(tpe_duration *)duration = now() - start;
	return 0;
}

START_TEST(slow_submitters_have_every_task_measured)
{
	tpe_duration durations[] = {BRIEFLY, BRIEFLY, 20 * BRIEFLY, BRIEFLY, BRIEFLY};
	tpe_pool *pool = pool_of("core=1 histograms=on queue=%s", queue_specs[_i]);
	const int64_t start = now();

	for (int i = 0; i < COUNT_OF(durations); i++)
		ASSERT_ENDS(submitted(pool, sleep_and_measure, &durations[i]), 0, 0);

	const tpe_stats stats = stats_at_rest(pool);
	const tpe_duration elapsed = now() - start;

	ck_assert_uint_eq(stats.run_time.count, COUNT_OF(durations));
	ck_assert_uint_eq(stats.queue_wait.count, COUNT_OF(durations));
	ck_assert_int_ge(stats.run_time.p50, BRIEFLY);
	/* Three of the five runs last as long as the median. */
	ck_assert_int_le(stats.run_time.p50, elapsed / 3 * 9 / 8);
	ck_assert_int_ge(stats.run_time.p99, durations[2]);
	ck_assert_int_ge(stats.run_time.max, durations[2]);
	ck_assert_int_le(stats.run_time.max + stats.queue_wait.max, elapsed);
	assert_ordered(&stats.run_time);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(the_wait_in_the_queue_is_measured_once_switched_on)
{
	struct gate gate = {0};
	struct probe removed = {0};
	const tpe_task task = probe_task(&removed);
	size_t accepted = 0;
	tpe_pool *pool = held_pool(&gate, "queue=%s", queue_specs[_i]);

	OK(tpe_pool_tune(pool, "histograms=on", NULL));
	/* Being measured must not hide a task from its owner. */
	OK(tpe_execute_task(pool, &task));
	OK(tpe_pool_remove(pool, &task));
	let_pass(BRIEFLY);
	if (_i == 0)
		OK(tpe_execute_batch(pool, &task, 1, &accepted));
	else if (_i == 1)
		OK(tpe_execute_keyed(pool, 1, &task));
	else
		OK(tpe_execute_task(pool, &task));
	let_pass(5 * BRIEFLY);
	gate_open(&gate);
	ck_assert_int_ge(stats_at_rest(pool).queue_wait.max, 5 * BRIEFLY);
	OK(tpe_pool_destroy(pool));
	assert_each_ran_once(&removed, 1);
}
END_TEST

START_TEST(weighted_samples_stand_for_every_task)
{
	enum { COUNT = 300000 };
	tpe_pool *pool = pool_of("core=2 histograms=on");

	for (int i = 0; i < COUNT; i++)
		tpe_execute(pool, idle_run, NULL);

	const tpe_stats stats = stats_at_rest(pool);

	ck_assert_uint_eq(stats.completed, COUNT);
	ck_assert_uint_gt(stats.run_time.count, COUNT * 9 / 10);
	ck_assert_uint_lt(stats.run_time.count, COUNT * 11 / 10);
	assert_ordered(&stats.queue_wait);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static char *text_of(const tpe_named_pool *pools, size_t count)
{
	char *text = NULL;

	OK(tpe_metrics_text(pools, count, &text));
	return text;
}

START_TEST(bad_names_and_pools_are_refused)
{
	tpe_pool *pool = pool_of("core=1");
	const tpe_named_pool pools[] = {{"a", pool}, {"b", pool},    {"a", pool},   {NULL, pool},
	                                {"c", NULL}, {"\xFE", pool}, {"\xFF", pool}};
	char *text = NULL;

	ck_assert_int_eq(tpe_metrics_text(pools, 3, &text), -EINVAL);
	ck_assert_int_eq(tpe_metrics_text(pools + 3, 1, &text), -EINVAL);
	ck_assert_int_eq(tpe_metrics_text(pools + 4, 1, &text), -EINVAL);
	/* These two differ only until they are escaped. */
	ck_assert_int_eq(tpe_metrics_text(pools + 5, 2, &text), -EINVAL);
	ck_assert_int_eq(tpe_metrics_text(NULL, 1, &text), -EINVAL);
	ck_assert_int_eq(tpe_metrics_text(pools, 1, NULL), -EINVAL);
	ck_assert_ptr_null(text);
	text = text_of(NULL, 0);
	ck_assert_ptr_null(strstr(text, "pool="));
	free(text);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static const char *const labels[][2] = {
        {"a\"b\\c\nd", "a\\\"b\\\\c\\nd"},
        {"%s%n {x}, \t#", "%s%n {x}, \t#"},
        {"", ""},
        {"\xC3\xA9\xE2\x82\xAC\xF0\x9F\x98\x80", "\xC3\xA9\xE2\x82\xAC\xF0\x9F\x98\x80"},
        {"caf\xE9", "caf" REPLACEMENT},
        {"\x80z", REPLACEMENT "z"},
        {"\xC3\"", REPLACEMENT "\\\""},
        {"\xC0\xAF", REPLACEMENT REPLACEMENT},                                 /* overlong */
        {"\xE0\x80\xAF", REPLACEMENT REPLACEMENT REPLACEMENT},                 /* overlong */
        {"\xED\xA0\x80", REPLACEMENT REPLACEMENT REPLACEMENT},                 /* a surrogate */
        {"\xF4\x90\x80\x80", REPLACEMENT REPLACEMENT REPLACEMENT REPLACEMENT}, /* too high */
};

START_TEST(names_are_escaped)
{
	const tpe_named_pool named = {labels[_i][0], pool_of("core=1")};
	char *text = text_of(&named, 1);
	char expected[64];

	snprintf(expected, sizeof(expected), "{pool=\"%s\"} ", labels[_i][1]);
	ASSERT_CONTAINS(text, expected);
	free(text);
	OK(tpe_pool_destroy(named.pool));
}
END_TEST

/* The format allows each family one TYPE line, with all of its samples right after it. */
static void assert_well_formed(char *text)
{
	char family[64] = "";

	ck_assert_int_eq(text[strlen(text) - 1], '\n');
	for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
		char *end = NULL;

		if (sscanf(line, "# TYPE %63s", family) == 1) {
			char again[80];

			snprintf(again, sizeof(again), "# TYPE %s ", family);
			ck_assert_ptr_null(strstr(rest, again));
		} else if (*line != '#') {
			ck_assert_msg(*family && !strncmp(line, family, strlen(family)), "%s",
			              line);
			ASSERT_CONTAINS(line, "} ");
			strtod(strrchr(line, ' '), &end);
			ck_assert_str_eq(end, "");
		}
	}
}

START_TEST(the_text_gives_each_pools_figures)
{
	static const char *const lines[] = {
	        "\ntpe_state{pool=\"old\"} 4\n",
	        "\ntpe_state{pool=\"new\"} 0\n",
	        "\ntpe_threads{pool=\"new\"} 1\n",
	        "\ntpe_active_threads{pool=\"new\"} 0\n",
	        "\ntpe_largest_threads{pool=\"old\"} 1\n",
	        "\ntpe_core_threads{pool=\"new\"} 2\n",
	        "\ntpe_max_threads{pool=\"new\"} 5\n",
	        "\ntpe_queued_tasks{pool=\"old\"} 0\n",
	        "\ntpe_queue_capacity{pool=\"old\"} 20\n",
	        "\ntpe_tasks_total{pool=\"old\",outcome=\"succeeded\"} 9\n",
	        "\ntpe_tasks_total{pool=\"old\",outcome=\"failed\"} 3\n",
	        "\ntpe_tasks_total{pool=\"old\",outcome=\"caller_ran\"} 5\n",
	        "\ntpe_tasks_total{pool=\"old\",outcome=\"discarded\"} 0\n",
	        "\ntpe_tasks_total{pool=\"old\",outcome=\"cancelled\"} 2\n",
	        "\ntpe_tasks_total{pool=\"old\",outcome=\"expired\"} 9\n",
	        "\ntpe_tasks_total{pool=\"old\",outcome=\"returned\"} 4\n",
	        "\ntpe_rejected_total{pool=\"old\",reason=\"saturated\"} 7\n",
	        "\ntpe_rejected_total{pool=\"old\",reason=\"shutdown\"} 6\n",
	        "\ntpe_rejected_total{pool=\"old\",reason=\"no_thread\"} 0\n",
	        "\ntpe_run_time_seconds_count{pool=\"new\"} 1\n",
	        "\ntpe_queue_wait_seconds{pool=\"new\",quantile=\"0.99\"} ",
	        "\n# TYPE tpe_tasks_total counter\n",
	};
	const tpe_named_pool pools[] = {{"old", pool_with_history()},
	                                {"new", pool_of("core=2 max=5 histograms=on")}};

	ASSERT_ENDS(submitted(pools[1].pool, idle_call, NULL), 0, 0);
	OK(tpe_pool_await_idle(pools[1].pool, PATIENCE));

	char *text = text_of(pools, 2);

	for (int i = 0; i < COUNT_OF(lines); i++)
		ASSERT_CONTAINS(text, lines[i]);
	ck_assert_ptr_null(strstr(text, "tpe_queue_capacity{pool=\"new\""));
	ck_assert_ptr_null(strstr(text, "_seconds{pool=\"old\""));
	assert_well_formed(text);
	free(text);
	OK(tpe_pool_destroy(pools[0].pool));
	OK(tpe_pool_destroy(pools[1].pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("metrics");
	TCase *tcase = add_case(suite, "metrics");

	tcase_add_test(tcase, counters_tell_outcomes_and_reasons_apart);
	tcase_add_test(tcase, a_lack_of_threads_is_its_own_reason);
	tcase_add_loop_test(tcase, the_counters_add_up, 0, ALL_QUEUES * ALL_POLICIES);
	tcase_add_loop_test(tcase, slow_submitters_have_every_task_measured, 0, ALL_QUEUES);
	tcase_add_loop_test(tcase, the_wait_in_the_queue_is_measured_once_switched_on, 0,
	                    HOLDING_QUEUES);
	tcase_add_test(tcase, weighted_samples_stand_for_every_task);
	tcase_add_test(tcase, bad_names_and_pools_are_refused);
	tcase_add_loop_test(tcase, names_are_escaped, 0, COUNT_OF(labels));
	tcase_add_test(tcase, the_text_gives_each_pools_figures);
	return suite;
}
