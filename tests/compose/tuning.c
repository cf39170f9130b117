/* tpe_pool_tune() on a running pool. */
#include "fixtures.h"

static void tune(tpe_pool *pool, const char *settings)
{
	tpe_error error;

	if (tpe_pool_tune(pool, settings, &error) != 0)
		ck_abort_msg("\"%s\" was refused: %s", settings, error.message);
}

static char *settings_of(tpe_pool *pool)
{
	char *text = NULL;

	OK(tpe_pool_settings(pool, &text));
	return text;
}

static const struct {
	const char *text;
	int code;
} spoilers[] = {
        {"core=5 max=4", -EINVAL},
        {"core=5", -EINVAL},
        {"core=3 queue=bounded:9 policy=discard keep-alive=30", -EINVAL},
        {"core=3 queue=bounded:9 policy=nonesuch", -ENOENT},
        {"core=3 queue=bounded:9 policy=discard factory=posix:stack=huge", -EINVAL},
        {"core=3 policy=discard factory=posix:name=new queue=unbounded", -EINVAL},
        {"core=3 policy=discard queue=priority:capacity=9", -EINVAL},
        {"core=3 policy=discard queue=bounded:0", -EINVAL},
        {"core=3 histograms=on keep-alive=0 core-timeout=on", -EINVAL},
        {"core=3 policy=discard colour=blue", -EINVAL},
        {NULL, -EINVAL},
};

START_TEST(one_bad_item_changes_nothing)
{
	struct gate gate = {0};
	tpe_pool *pool = pool_of("core=1 max=4 queue=bounded:1");
	char *before = settings_of(pool);
	tpe_error error = {0};

	ck_assert_int_eq(tpe_pool_tune(NULL, "core=1", NULL), -EINVAL);
	ck_assert_int_eq(tpe_pool_tune(pool, spoilers[_i].text, &error), spoilers[_i].code);
	ck_assert_int_eq(error.code, spoilers[_i].code);
	ck_assert_str_ne(error.message, "");

	char *after = settings_of(pool);

	ck_assert_str_eq(after, before);
	ck_assert_int_eq(stats_of(pool).core_threads, 1);
	for (int i = 0; i < 6; i++)
		ck_assert_int_eq(tpe_execute(pool, gate_pass, &gate), i < 5 ? 0 : -EAGAIN);
	finish(pool, &gate);
	free(before);
	free(after);
}
END_TEST

START_TEST(only_a_queue_with_a_capacity_gets_another)
{
	tpe_pool *endless = pool_of("queue=priority");
	tpe_pool *limited = pool_of("queue=priority:capacity=4");

	ck_assert_int_eq(tpe_pool_tune(endless, "queue=priority:capacity=4", NULL), -EINVAL);
	tune(endless, "queue=PRIORITY");
	tune(limited, "queue=Priority:2k");
	ck_assert_uint_eq(stats_of(endless).capacity, UINT64_MAX);
	ck_assert_uint_eq(stats_of(limited).capacity, 2048);
	OK(tpe_pool_destroy(endless));
	OK(tpe_pool_destroy(limited));
}
END_TEST

START_TEST(keys_left_out_stay_and_auto_follows)
{
	tpe_pool *pool = pool_of("core=2 keep-alive=7s policy=discard");

	tune(pool, "");
	tune(pool, "core=50");
	ck_assert_int_eq(stats_of(pool).max_threads, 50);
	tune(pool, "core=auto max=1");
	ck_assert_int_eq(stats_of(pool).core_threads, 1);
	OK(tpe_pool_resize(pool, 3, 6));
	tune(pool, "eager=on");

	char *text = settings_of(pool);

	ASSERT_CONTAINS(text, "core=3");
	ASSERT_CONTAINS(text, "max=6");
	ASSERT_CONTAINS(text, "keep-alive=7s");
	ASSERT_CONTAINS(text, "policy=discard");
	free(text);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(sizes_and_switches_act_at_once)
{
	struct gate gate = {0};
	tpe_pool *pool = held_pool(&gate, "queue=%s", queue_specs[_i]);

	for (int i = 0; i < 3; i++)
		OK(tpe_execute(pool, gate_pass, &gate));
	tune(pool, "max=5 core=4");
	gate_await_arrivals(&gate, 4);
	tune(pool, "eager=true");
	occupy(pool, &gate, 1);
	gate_open(&gate);
	tune(pool, "core=1 max=2");
	EVENTUALLY(stats_of(pool).threads == 2);
	tune(pool, "keep-alive=1ms");
	EVENTUALLY(stats_of(pool).threads == 1);
	tune(pool, "core-timeout=true");
	EVENTUALLY(stats_of(pool).threads == 0);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static void *submit_one(void *pool)
{
	return tpe_execute(pool, idle_run, NULL) ? pool : NULL;
}

static void join_accepted(pthread_t submitter)
{
	void *refused = NULL;

	OK(pthread_join(submitter, &refused));
	ck_assert_ptr_null(refused);
}

START_TEST(a_lowered_capacity_keeps_tasks_and_a_raised_one_wakes_submitters)
{
	const char *kind = _i ? "priority" : "bounded";
	struct gate gate = {0};
	struct probe probes[10] = {0};
	tpe_pool *pool = held_pool(&gate, "queue=%s:10 policy=block", kind);
	pthread_t blocked[3];
	char text[64];

	for (int i = 0; i < 10; i++)
		OK(tpe_execute(pool, probe_run, &probes[i]));
	snprintf(text, sizeof(text), "queue=%s:5", kind);
	tune(pool, text);
	ck_assert_uint_eq(stats_of(pool).capacity, 5);
	ck_assert_int_eq(tpe_try_execute(pool, &(tpe_task){.run = idle_run}), -EAGAIN);
	for (int i = 0; i < 3; i++)
		blocked[i] = thread_start(submit_one, pool);
	EVENTUALLY(stats_of(pool).rejected == 4);
	ck_assert_uint_eq(stats_of(pool).queued, 10);
	snprintf(text, sizeof(text), "queue=%s:13", kind);
	tune(pool, text);
	for (int i = 0; i < 3; i++)
		join_accepted(blocked[i]);
	ck_assert_uint_eq(stats_of(pool).queued, 13);
	ck_assert_int_eq(tpe_try_execute(pool, &(tpe_task){.run = idle_run}), -EAGAIN);
	finish(pool, &gate);
	assert_each_ran_once(probes, 10);
}
END_TEST

START_TEST(a_policy_can_be_replaced_while_a_submitter_is_in_it)
{
	struct gate gate = {0};
	struct probe probe = {0};
	tpe_pool *pool = held_pool(&gate, "queue=synchronous policy=block");
	const pthread_t blocked = thread_start(submit_one, pool);

	EVENTUALLY(stats_of(pool).rejected == 1);
	tune(pool, "policy=abort");
	ck_assert_int_eq(tpe_execute(pool, probe_run, &probe), -EAGAIN);
	tune(pool, "policy=caller-runs");
	OK(tpe_execute(pool, probe_run, &probe));
	ck_assert_int_eq(probe.runs, 1);
	gate_open(&gate);
	join_accepted(blocked);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static int tune_own_pool(void *pool, void **result)
{
	(void)result;
	return tpe_pool_tune(pool, "policy=discard factory=posix:name=New max=2 core=2", NULL);
}

static int read_thread_name(void *name, void **result)
{
	(void)result;
	return pthread_getname_np(pthread_self(), name, 16);
}

START_TEST(a_new_factory_makes_the_next_workers)
{
	tpe_pool *pool = pool_of("core=1 factory=posix:name=old");
	char name[16] = "";

	ASSERT_ENDS(submitted(pool, tune_own_pool, pool), 0, 0);
	ASSERT_ENDS(submitted(pool, read_thread_name, name), 0, 0);
	ASSERT_CONTAINS(name, "New-");
	OK(tpe_pool_destroy(pool));
}
END_TEST

enum { TASKS = 40000, SUBMITTERS = 4, TUNERS = 2 };

struct load {
	tpe_pool *pool;
	struct probe *probes;
	atomic_int next;
	atomic_int faults;
};

static void *submit_load(void *arg)
{
	struct load *load = arg;

	for (int i; (i = atomic_fetch_add(&load->next, 1)) < TASKS;) {
		const tpe_task task = probe_task(&load->probes[i]);

		if (tpe_execute_task(load->pool, &task) != 0)
			task.drop(task.arg, 0);
	}
	return NULL;
}

/* Every change keeps max at twice core, so another ratio would be half a change. */
static void *tune_load(void *arg)
{
	struct load *load = arg;

	for (int i = 0; i < 30 || (load->next < TASKS && i < 1000); i++) {
		const int core = 1 << i % 3;
		tpe_stats stats = TPE_STATS_INIT;
		char text[160];

		snprintf(text, sizeof(text),
		         "core=%d max=%d keep-alive=%dms queue=bounded:%d policy=%s histograms=%d "
		         "factory=posix:name=w%d",
		         core, 2 * core, i % 2, 1 + i % 7 * 9, policy_specs[i % ALL_POLICIES],
		         i % 2, i);
		if (tpe_pool_tune(load->pool, text, NULL) || tpe_pool_stats(load->pool, &stats) ||
		    stats.max_threads != 2 * stats.core_threads)
			atomic_fetch_add(&load->faults, 1);
		sched_yield();
	}
	return NULL;
}

START_TEST(changes_under_load_are_whole_and_lose_nothing)
{
	struct load load = {pool_of("core=1 max=2 queue=bounded:8"), probes_new(TASKS), 0, 0};
	pthread_t threads[SUBMITTERS + TUNERS];

	for (int i = 0; i < COUNT_OF(threads); i++)
		threads[i] = thread_start(i < TUNERS ? tune_load : submit_load, &load);
	for (int i = 0; i < COUNT_OF(threads); i++)
		OK(pthread_join(threads[i], NULL));
	ck_assert_uint_eq(stats_at_rest(load.pool).queued, 0);
	OK(tpe_pool_destroy(load.pool));
	ck_assert_int_eq(load.faults, 0);
	for (int i = 0; i < TASKS; i++)
		if (load.probes[i].runs + load.probes[i].drops != 1)
			ck_abort_msg("task %d did not have one outcome", i);
	free(load.probes);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("tuning");
	TCase *tcase = add_case(suite, "tuning");

	tcase_add_loop_test(tcase, one_bad_item_changes_nothing, 0, COUNT_OF(spoilers));
	tcase_add_test(tcase, only_a_queue_with_a_capacity_gets_another);
	tcase_add_test(tcase, keys_left_out_stay_and_auto_follows);
	tcase_add_loop_test(tcase, sizes_and_switches_act_at_once, 0, HOLDING_QUEUES);
	tcase_add_loop_test(tcase, a_lowered_capacity_keeps_tasks_and_a_raised_one_wakes_submitters,
	                    0, 2);
	tcase_add_test(tcase, a_policy_can_be_replaced_while_a_submitter_is_in_it);
	tcase_add_test(tcase, a_new_factory_makes_the_next_workers);
	tcase_add_test(tcase, changes_under_load_are_whole_and_lose_nothing);
	return suite;
}
