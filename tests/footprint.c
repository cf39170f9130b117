/* What a pool costs: memory, wake-ups and system calls. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "suite.h"

enum { BURST = 1000000, MIB = 1 << 20 };

/* Queues a burst behind the jam, and returns the resident memory from before. */
static long queue_burst(struct jam *jam, int variant)
{
	int errors = 0;

	jam_start(jam, variant, NULL);
	const long before = resident_bytes();

	for (int i = 0; i < BURST; i++)
		errors += tpe_execute(jam->pool, do_nothing, NULL) != 0;
	ck_assert_int_eq(errors, 0);
	return before;
}

START_TEST(a_queued_task_takes_33_bytes_which_come_back)
{
	struct jam jam;
	const long before = queue_burst(&jam, _i);

	ck_assert_int_le(resident_bytes() - before, 33L * BURST);
	gate_open(&jam.gate);
	EVENTUALLY(resident_bytes() - before < MIB);
	jam_end(&jam);
}
END_TEST

START_TEST(termination_releases_the_backlog)
{
	struct jam jam;
	const long before = queue_burst(&jam, _i);

	ck_assert_int_eq(tpe_pool_shutdown_now(jam.pool, NULL, NULL), BURST);
	gate_open(&jam.gate);
	OK(await_termination(jam.pool));
	ck_assert_int_lt(resident_bytes() - before, MIB);
	jam_end(&jam);
}
END_TEST

START_TEST(a_large_capacity_or_maximum_costs_nothing_until_it_is_used)
{
	const long before = resident_bytes();
	tpe_pool *pool = pool_of("core=1 max=500m queue=%s:1024g", _i ? "priority" : "bounded");

	for (int i = 0; i < 10; i++)
		OK(tpe_execute(pool, do_nothing, NULL));
	ck_assert_int_lt(resident_bytes() - before, MIB);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(cancelled_calls_do_not_pile_up_behind_a_busy_worker)
{
	struct jam jam;
	struct probe probe = {0};

	jam_start(&jam, _i, NULL);
	const long before = resident_bytes();

	for (int i = 0; i < BURST / 10; i++) {
		tpe_future *future = submit_probe(jam.pool, &probe);

		tpe_future_cancel(future, false);
		tpe_future_release(future);
	}
	ck_assert_int_lt(resident_bytes() - before, MIB);
	jam_end(&jam);
}
END_TEST

START_TEST(a_queue_that_cannot_grow_refuses_and_keeps_what_it_has)
{
	struct jam jam;
	struct probe probe = {0};
	struct rlimit limit;
	int accepted = 0;
	int error = 0;

	jam_start(&jam, _i, NULL);
	OK(getrlimit(RLIMIT_DATA, &limit));
	OK(setrlimit(RLIMIT_DATA,
	             &(struct rlimit){.rlim_cur = (rlim_t)16 * MIB, .rlim_max = limit.rlim_max}));
	while (accepted < BURST && (error = execute_probe(jam.pool, &probe)) == 0)
		accepted++;
	setrlimit(RLIMIT_DATA, &limit);
	ck_assert_int_eq(error, -ENOMEM);
	OK(execute_probe(jam.pool, &probe));
	jam_end(&jam);
	ASSERT_OUTCOMES(&probe, accepted + 1, 0);
}
END_TEST

static bool nothing_wakes_for_a_while(void)
{
	const struct census before = take_census();

	usleep(150000);
	const struct census after = take_census();

	return !before.awake && !after.awake && before.switches == after.switches;
}

START_TEST(an_idle_pool_never_wakes)
{
	tpe_pool *pool = variant_pool(_i, "core=2 max=4");

	for (int i = 0; i < 5; i++) {
		OK(tpe_execute(pool, do_nothing, NULL));
		OK(tpe_sleep(10 * TPE_MILLISECONDS));
	}
	EVENTUALLY(others_stay_asleep());
	ck_assert(nothing_wakes_for_a_while());
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(blocked_callers_never_wake)
{
	struct jam jam;
	struct caller callers[3];

	jam_start_full(&jam, BOUNDED, NULL);
	struct offer offer = {.pool = jam.pool};

	caller_block(&callers[0], await_idle, jam.pool);
	caller_block(&callers[1], await_termination, jam.pool);
	caller_block(&callers[2], execute_offer_patiently, &offer);
	ck_assert(nothing_wakes_for_a_while());
	jam_end(&jam);
	for (int i = 0; i < COUNT_OF(callers); i++)
		caller_result(&callers[i]);
}
END_TEST

enum { NO_SYSTEM_CALL = 40, SYSTEM_CALL };

static void report_system_call(int number UNUSED)
{
	_exit(SYSTEM_CALL);
}

/* From here on, any system call of this thread but _exit() ends the test with SYSTEM_CALL. */
static void forbid_system_calls(void)
{
	struct sock_filter rules[] = {
	        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
	        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
	        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
	};
	const struct sock_fprog program = {.len = COUNT_OF(rules), .filter = rules};

	ck_assert(signal(SIGSYS, report_system_call) != SIG_ERR);
	OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
		ck_abort_msg("seccomp: %s", strerror(errno));
}

static void make_round_trips(tpe_pool *pool, int count, atomic_int *runs)
{
	for (int i = 0; i < count; i++) {
		const int before = *runs;

		/* A synchronous queue refuses until the worker is back. */
		while (tpe_execute(pool, increment, runs) != 0)
			continue;
		while (*runs == before)
			continue;
	}
}

START_TEST(execute_makes_no_system_call_while_a_worker_searches)
{
	tpe_pool *pool = variant_pool(_i, "core=1 spin=1h");
	atomic_int runs = 0;

	make_round_trips(pool, 2, &runs);
	forbid_system_calls();
	make_round_trips(pool, 30, &runs);
	_exit(NO_SYSTEM_CALL);
}
END_TEST

START_TEST(waking_a_sleeping_worker_is_seen_as_a_system_call)
{
	tpe_pool *pool = pool_of("core=1");
	atomic_int runs = 0;

	make_round_trips(pool, 2, &runs);
	EVENTUALLY(others_stay_asleep());
	forbid_system_calls();
	make_round_trips(pool, 1, &runs);
	_exit(NO_SYSTEM_CALL);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("footprint");
	TCase *tcase = add_native_case(suite, "memory");

	add_queues(tcase, a_queued_task_takes_33_bytes_which_come_back, ENDLESS_QUEUES);
	add_queues(tcase, termination_releases_the_backlog, ENDLESS_QUEUES);
	tcase_add_loop_test(tcase, a_large_capacity_or_maximum_costs_nothing_until_it_is_used, 0,
	                    2);
	add_queues(tcase, cancelled_calls_do_not_pile_up_behind_a_busy_worker, HOLDING_QUEUES);
	add_queues(tcase, a_queue_that_cannot_grow_refuses_and_keeps_what_it_has, ENDLESS_QUEUES);

	tcase = add_native_case(suite, "idleness");
	add_queues(tcase, an_idle_pool_never_wakes, ALL_QUEUES);
	tcase_add_test(tcase, blocked_callers_never_wake);

	tcase = add_native_case(suite, "system calls");
	tcase_add_loop_exit_test(tcase, execute_makes_no_system_call_while_a_worker_searches,
	                         NO_SYSTEM_CALL, SYNCHRONOUS, STEALING + 1);
	tcase_add_exit_test(tcase, waking_a_sleeping_worker_is_seen_as_a_system_call, SYSTEM_CALL);
	return suite;
}
