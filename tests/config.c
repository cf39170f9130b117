/* Creating a pool: defaults and bad configurations. Also durations and error texts. */
#include "suite.h"

enum { MOST_THREADS = (1 << 29) - 1 };

START_TEST(defaults_are_a_fixed_size_and_an_unbounded_queue)
{
	const tpe_config config = TPE_CONFIG_INIT;
	tpe_pool *pool = NULL;

	ck_assert_int_eq(config.keep_alive, 60 * TPE_SECONDS);
	ck_assert(!config.core_timeout);
	OK(tpe_pool_create(&pool, NULL, NULL));
	const tpe_stats stats = stats_of(pool);

	ck_assert_int_ge(stats.core_threads, 1);
	ck_assert_int_eq(stats.max_threads, stats.core_threads);
	ck_assert_uint_eq(stats.capacity, TPE_UNBOUNDED);
	ck_assert_int_eq(tpe_pool_state(pool), TPE_RUNNING);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(creation_starts_no_thread)
{
	const int before = take_census().threads;
	tpe_pool *pool = variant_pool(_i, "core=4");

	ck_assert_int_eq(take_census().threads, before);
	ck_assert_int_eq(stats_of(pool).threads, 0);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static const struct {
	int core, max, expected_core, expected_max;
} good_sizes[] = {
        {0, 1, 0, 1},
        {2, 5, 2, 5},
        {0, TPE_AUTO, 0, 1},
        {3, TPE_AUTO, 3, 3},
        {TPE_AUTO, 1, 1, 1},
        {0, MOST_THREADS, 0, MOST_THREADS},
        {MOST_THREADS, TPE_AUTO, MOST_THREADS, MOST_THREADS},
};

START_TEST(good_sizes_are_taken_by_create_and_resize)
{
	tpe_config config = TPE_CONFIG_INIT;

	config.core_threads = good_sizes[_i].core;
	config.max_threads = good_sizes[_i].max;
	tpe_pool *pools[] = {pool_from(&config), pool_of("core=9 max=9")};

	OK(tpe_pool_resize(pools[1], config.core_threads, config.max_threads));
	for (int i = 0; i < COUNT_OF(pools); i++) {
		struct probe probe = {0};

		ck_assert_int_eq(stats_of(pools[i]).core_threads, good_sizes[_i].expected_core);
		ck_assert_int_eq(stats_of(pools[i]).max_threads, good_sizes[_i].expected_max);
		OK(execute_probe(pools[i], &probe));
		OK(tpe_pool_destroy(pools[i]));
		ASSERT_RAN(&probe);
	}
}
END_TEST

static const struct {
	int core, max;
	const char *cause;
} bad_sizes[] = {
        {-1, 1, "core"},
        {-1, TPE_AUTO, "core"},
        {0, 0, "max"},
        {0, -1, "max"},
        {TPE_AUTO, 0, "max"},
        {2, 1, "max"},
        {1, MOST_THREADS + 1, "max"},
        {1, INT_MAX, "max"},
        {INT_MAX, TPE_AUTO, "2147483647"},
};

START_TEST(bad_sizes_are_refused_by_create_and_resize)
{
	tpe_config config = TPE_CONFIG_INIT;
	tpe_pool *pool = pool_of("core=3 max=4");

	config.core_threads = bad_sizes[_i].core;
	config.max_threads = bad_sizes[_i].max;
	const tpe_error error = refusal_of(&config, -EINVAL);

	ASSERT_CONTAINS(error.message, bad_sizes[_i].cause);
	ck_assert_int_eq(tpe_pool_resize(pool, config.core_threads, config.max_threads), -EINVAL);
	ck_assert_int_eq(stats_of(pool).core_threads, 3);
	ck_assert_int_eq(stats_of(pool).max_threads, 4);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static const struct {
	tpe_duration keep_alive;
	bool core_timeout;
} bad_keep_alives[] = {{-1, false}, {INT64_MIN, true}, {0, true}};

START_TEST(bad_keep_alives_are_refused_by_create_and_the_setter)
{
	tpe_config config = TPE_CONFIG_INIT;
	tpe_pool *pool = pool_from(NULL);

	config.keep_alive = bad_keep_alives[_i].keep_alive;
	config.core_timeout = bad_keep_alives[_i].core_timeout;
	const tpe_error error = refusal_of(&config, -EINVAL);

	ASSERT_CONTAINS(error.message, "alive");
	ck_assert_int_eq(tpe_pool_set_keep_alive(pool, config.keep_alive, config.core_timeout),
	                 -EINVAL);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_negative_spin_is_refused)
{
	tpe_config config = TPE_CONFIG_INIT;

	config.spin = -1;
	const tpe_error error = refusal_of(&config, -EINVAL);

	ASSERT_CONTAINS(error.message, "spin");
}
END_TEST

START_TEST(a_config_without_its_initialiser_is_refused)
{
	const tpe_config config = {.core_threads = 1, .max_threads = 1};
	const tpe_error error = refusal_of(&config, -EINVAL);

	ASSERT_CONTAINS(error.message, "TPE_CONFIG_INIT");
}
END_TEST

START_TEST(a_newer_config_is_taken_unless_it_uses_its_new_fields)
{
	struct {
		tpe_config known;
		int64_t added;
	} newer = {TPE_CONFIG_INIT, 0};

	newer.known.struct_size = sizeof(newer);
	OK(tpe_pool_destroy(pool_from(&newer.known)));
	newer.added = 1;
	refusal_of(&newer.known, -EINVAL);
}
END_TEST

START_TEST(the_pool_keeps_no_pointer_to_the_config)
{
	char spec[] = "bounded:3";
	tpe_config config = config_with_spec(TPE_MODULE_QUEUE, spec);
	tpe_pool *pool = pool_from(&config);
	char *settings = NULL;

	memset(spec, 'x', strlen(spec));
	memset(&config, 0xff, sizeof(config));
	OK(tpe_execute(pool, do_nothing, NULL));
	OK(tpe_pool_settings(pool, &settings));
	ASSERT_CONTAINS(settings, "bounded");
	free(settings);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_null_pool_is_invalid)
{
	tpe_task task = {.run = do_nothing};
	tpe_stats stats = TPE_STATS_INIT;
	tpe_future *future = NULL;
	const int64_t results[] = {
	        tpe_pool_create(NULL, NULL, NULL),
	        tpe_execute(NULL, do_nothing, NULL),
	        tpe_execute_task(NULL, &task),
	        tpe_try_execute(NULL, &task),
	        tpe_execute_timed(NULL, &task, 0),
	        tpe_submit(NULL, probe_call, NULL, &future),
	        tpe_pool_remove(NULL, &task),
	        tpe_pool_evict(NULL, &task, &task),
	        tpe_pool_shutdown(NULL),
	        tpe_pool_shutdown_now(NULL, NULL, NULL),
	        tpe_pool_await_termination(NULL, 0),
	        tpe_pool_await_idle(NULL, 0),
	        tpe_pool_resize(NULL, 1, 1),
	        tpe_pool_set_keep_alive(NULL, 1, false),
	        tpe_pool_prestart(NULL, 1),
	        tpe_pool_stats(NULL, &stats),
	};

	for (int i = 0; i < COUNT_OF(results); i++)
		ck_assert_msg(results[i] == -EINVAL, "call %d gave %d", i, (int)results[i]);
	ck_assert_int_eq(tpe_pool_state(NULL), TPE_TERMINATED);
	OK(tpe_pool_destroy(NULL));
}
END_TEST

START_TEST(durations_saturate)
{
	ck_assert_int_eq(tpe_duration_of(2, TPE_DAYS), INT64_C(172800000000000));
	ck_assert_int_eq(tpe_duration_of(-3, TPE_MILLISECONDS), -3000000);
	ck_assert_int_eq(tpe_duration_of(0, TPE_FOREVER), 0);
	ck_assert_int_eq(tpe_duration_of(106751, TPE_DAYS), 106751 * TPE_DAYS);
	ck_assert_int_eq(tpe_duration_of(106752, TPE_DAYS), TPE_FOREVER);
	ck_assert_int_eq(tpe_duration_of(-106752, TPE_DAYS), INT64_MIN);
	ck_assert_int_eq(tpe_duration_of(INT64_MIN, -1), TPE_FOREVER);
}
END_TEST

START_TEST(each_error_has_its_own_description)
{
	const int codes[] = {0,          EINVAL, EAGAIN,      ESHUTDOWN, ETIMEDOUT, ECANCELED,
	                     EDEADLK,    EINTR,  ENOENT,      ENOEXEC,   ENOMEM,    ECHILD,
	                     EOWNERDEAD, EMFILE, TPE_EFAILED, 99999};

	for (int i = 0; i < COUNT_OF(codes); i++) {
		ck_assert_str_eq(tpe_strerror(codes[i]), tpe_strerror(-codes[i]));
		for (int j = 0; j < i; j++)
			ck_assert_str_ne(tpe_strerror(codes[i]), tpe_strerror(codes[j]));
	}
	ck_assert_str_ne(tpe_strerror(INT_MIN), "");
}
END_TEST

START_TEST(a_long_error_message_is_cut)
{
	tpe_error error;

	ck_assert_int_eq(tpe_error_set(&error, -EIO, "%s%999d", "disk", 1), -EIO);
	ck_assert_int_eq(error.code, -EIO);
	ck_assert_uint_eq(strlen(error.message), sizeof(error.message) - 1);
	ASSERT_CONTAINS(error.message, "disk");
	ck_assert_int_eq(tpe_error_set(NULL, -EIO, "unseen"), -EIO);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("config");
	TCase *tcase = add_case(suite, "config");

	tcase_add_test(tcase, defaults_are_a_fixed_size_and_an_unbounded_queue);
	add_queues(tcase, creation_starts_no_thread, ALL_QUEUES);
	tcase_add_loop_test(tcase, good_sizes_are_taken_by_create_and_resize, 0,
	                    COUNT_OF(good_sizes));
	tcase_add_loop_test(tcase, bad_sizes_are_refused_by_create_and_resize, 0,
	                    COUNT_OF(bad_sizes));
	tcase_add_loop_test(tcase, bad_keep_alives_are_refused_by_create_and_the_setter, 0,
	                    COUNT_OF(bad_keep_alives));
	tcase_add_test(tcase, a_negative_spin_is_refused);
	tcase_add_test(tcase, a_config_without_its_initialiser_is_refused);
	tcase_add_test(tcase, a_newer_config_is_taken_unless_it_uses_its_new_fields);
	tcase_add_test(tcase, the_pool_keeps_no_pointer_to_the_config);
	tcase_add_test(tcase, a_null_pool_is_invalid);
	tcase_add_test(tcase, durations_saturate);
	tcase_add_test(tcase, each_error_has_its_own_description);
	tcase_add_test(tcase, a_long_error_message_is_cut);
	return suite;
}
