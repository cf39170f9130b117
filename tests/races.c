/* Loops that give lost wake-ups, hangs and double outcomes many chances to show. */
#include "suite.h"

static void meet(void *barrier)
{
	pthread_barrier_wait(barrier);
}

START_TEST(as_many_tasks_as_workers_always_meet)
{
	enum { PARTIES = 6 };
	tpe_pool *pool = variant_pool(_i, "core=6");
	pthread_barrier_t barrier;
	int errors = 0;

	OK(pthread_barrier_init(&barrier, NULL, PARTIES));
	ck_assert_int_eq(tpe_pool_prestart(pool, PARTIES), PARTIES);
	for (int round = 0; round < 2000 && !errors; round++) {
		errors += tpe_pool_await_idle(pool, PATIENCE) != 0;
		for (int i = 0; i < PARTIES; i++)
			errors += tpe_execute(pool, meet, &barrier) != 0;
	}
	ck_assert_int_eq(errors, 0);
	OK(tpe_pool_destroy(pool));
	OK(pthread_barrier_destroy(&barrier));
}
END_TEST

/* The threads that are there anyway. A sanitizer starts one of its own with the first. */
static int baseline_threads(void)
{
	struct jam jam;

	jam_start(&jam, UNBOUNDED, NULL);
	const int threads = take_census().threads - 1;

	jam_end(&jam);
	return threads;
}

START_TEST(short_lived_pools_leave_no_thread)
{
	enum { ROUNDS = 3400 }; /* over 20,000 for the six queues */
	const int threads = baseline_threads();
	atomic_int runs = 0;
	int errors = 0;

	for (int round = 0; round < ROUNDS; round++) {
		tpe_pool *pool = variant_pool(_i, "core=2");

		if (round % 2)
			errors += tpe_execute(pool, increment, &runs) != 0;
		errors += tpe_pool_destroy(pool) != 0;
	}
	ck_assert_int_eq(errors, 0);
	ck_assert_int_eq(runs, ROUNDS / 2);
	EVENTUALLY(take_census().threads == threads);
}
END_TEST

static void count_exit(void *exits)
{
	usleep(1000);
	increment(exits);
}

START_TEST(destroy_ends_256_idle_workers)
{
	const int threads = baseline_threads();
	tpe_config config = config_with_spec(TPE_MODULE_FACTORY, "posix:stack=256k");
	atomic_int exits = 0;

	config.on_thread_exit = count_exit;
	config.user_data = &exits;
	tpe_pool *pool = variant_pool_from(_i, &config, "core=256");

	ck_assert_int_eq(tpe_pool_prestart(pool, INT_MAX), 256);
	EVENTUALLY(others_stay_asleep());
	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(exits, 256);
	EVENTUALLY(take_census().threads == threads);
}
END_TEST

/* Thread-local destructors run after the library's last line, so only a join waits for them. */
static pthread_key_t exit_key;

static void arm_exit_key(void *exits)
{
	pthread_setspecific(exit_key, exits);
}

START_TEST(destroy_joins_its_threads_even_those_that_expired)
{
	tpe_config config = TPE_CONFIG_INIT;
	atomic_int exits = 0;

	OK(pthread_key_create(&exit_key, count_exit));
	config.settings = _i ? "core=8 keep-alive=1ns core-timeout=true" : "core=8";
	config.on_thread_start = arm_exit_key;
	config.user_data = &exits;
	tpe_pool *pool = pool_from(&config);
	const int started = tpe_pool_prestart(pool, 8);

	OK(tpe_pool_destroy(pool));
	ck_assert_int_eq(exits, started);
}
END_TEST

START_TEST(a_worker_is_available_before_its_future_ends)
{
	tpe_pool *pool = variant_pool(_i, "core=1");
	struct probe probe = {0};
	int errors = 0;

	for (int i = 0; i < 10000; i++) {
		tpe_future *future = submit_probe(pool, &probe);

		errors += get_future(future) != 0;
		tpe_future_release(future);
	}
	ck_assert_int_eq(errors, 0);
	ck_assert_uint_eq(stats_of(pool).rejected, 0);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_task_that_races_the_last_workers_expiry_still_runs)
{
	tpe_pool *pool = variant_pool(_i, "core=0 max=1 keep-alive=0");
	struct probe probe = {0};

	for (int i = 1; i <= 300; i++) {
		OK(execute_probe(pool, &probe));
		/* Not a wait of the pool's, which would start a missing worker. */
		EVENTUALLY(probe.runs == i);
	}
	OK(tpe_pool_destroy(pool));
}
END_TEST

enum { SUBMITTERS = 4, SHARE = 300 };

struct submitter {
	tpe_pool *pool;
	struct gate *start;
	struct probe probes[SHARE];
	int results[SHARE];
	struct caller caller;
};

static int submit_share(void *submitter)
{
	struct submitter *self = submitter;

	gate_pass(self->start);
	for (int i = 0; i < SHARE; i++)
		self->results[i] = execute_probe(self->pool, &self->probes[i]);
	return 0;
}

static void check_share(const struct submitter *submitter, enum policy_kind policy)
{
	bool shut = false;

	for (int i = 0; i < SHARE; i++) {
		const int result = submitter->results[i];
		const int outcomes = submitter->probes[i].runs + submitter->probes[i].drops;
		const bool possible = result == 0 || (result == -EAGAIN && policy == ABORT);

		shut |= result == -ESHUTDOWN;
		if (outcomes != (result == 0) || (shut ? result != -ESHUTDOWN : !possible))
			ck_abort_msg("task %d gave %d and had %d outcomes", i, result, outcomes);
	}
}

static void race_shutdown(int variant, int round)
{
	static struct submitter submitters[SUBMITTERS];
	tpe_pool *pool = variant_pool(variant, "core=2 max=4");
	struct gate start = {0};
	const struct probe *trigger = &submitters[0].probes[round];

	for (int i = 0; i < SUBMITTERS; i++) {
		submitters[i] = (struct submitter){.pool = pool, .start = &start};
		caller_start(&submitters[i].caller, submit_share, &submitters[i]);
	}
	gate_await_arrivals(&start, SUBMITTERS);
	gate_open(&start);
	while (!trigger->runs && !trigger->drops && !submitters[0].caller.done)
		sched_yield();
	if (round % 2)
		tpe_pool_shutdown_now(pool, NULL, NULL);
	else
		tpe_pool_shutdown(pool);
	for (int i = 0; i < SUBMITTERS; i++)
		caller_result(&submitters[i].caller);
	OK(tpe_pool_await_termination(pool, PATIENCE));
	for (int i = 0; i < SUBMITTERS; i++)
		check_share(&submitters[i], policy_of(variant));
	OK(tpe_pool_destroy(pool));
}

START_TEST(submissions_that_race_shutdown_have_one_outcome)
{
	for (int round = 0; round < 20; round++)
		race_shutdown(_i, round);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("races");
	TCase *tcase = add_case(suite, "wake-up");

	add_queues(tcase, as_many_tasks_as_workers_always_meet, ALL_QUEUES);
	add_queues(tcase, a_worker_is_available_before_its_future_ends, ONLY(SYNCHRONOUS));
	add_variants(tcase, a_task_that_races_the_last_workers_expiry_still_runs, ALL_QUEUES,
	             ONLY(BLOCK));

	tcase = add_case(suite, "destroy");
	add_queues(tcase, short_lived_pools_leave_no_thread, ALL_QUEUES);
	add_queues(tcase, destroy_ends_256_idle_workers, ALL_QUEUES);
	tcase_add_loop_test(tcase, destroy_joins_its_threads_even_those_that_expired, 0, 2);

	tcase = add_case(suite, "shutdown");
	add_variants(tcase, submissions_that_race_shutdown_have_one_outcome, ALL_QUEUES,
	             ALL_POLICIES);
	return suite;
}
