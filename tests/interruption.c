/* Telling a running task to stop. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>

#include "suite.h"

static int sleep_forever(void *unused UNUSED)
{
	return tpe_sleep(TPE_FOREVER);
}

static int is_interrupted(void *unused UNUSED)
{
	return tpe_interrupted();
}

/* A call whose future can be cancelled, and which first passes a gate. */
struct victim {
	struct gate *gate;
	caller_fn *call;
	void *arg;
	int result;
	bool interrupted_afterwards;
};

static int victim_call(void *victim, void **result UNUSED)
{
	struct victim *self = victim;

	gate_pass(self->gate);
	self->result = self->call(self->arg);
	self->interrupted_afterwards = tpe_interrupted();
	return 0;
}

enum timing { BEFORE_THE_CALL, DURING_THE_CALL, TIMINGS };

/* Makes the call in a task that is interrupted, and returns its result. */
static int interrupted_result(tpe_pool *pool, enum timing timing, caller_fn *call, void *arg)
{
	struct gate gate = {.open = timing == DURING_THE_CALL};
	struct victim victim = {.gate = &gate, .call = call, .arg = arg};
	tpe_future *future = submit_call(pool, victim_call, &victim);

	EVENTUALLY(gate.arrived && others_stay_asleep());
	ck_assert(!tpe_future_cancel(future, true));
	gate_open(&gate);
	OK(tpe_future_get(future, PATIENCE, NULL));
	tpe_future_release(future);
	ck_assert(victim.interrupted_afterwards);
	return victim.result;
}

START_TEST(outside_a_task_nothing_is_interrupted)
{
	const int64_t start = now();

	tpe_fail(-EIO);
	ck_assert(!tpe_interrupted());
	OK(tpe_sleep(0));
	OK(tpe_sleep(MOMENT));
	ck_assert_int_ge(now() - start, MOMENT);
	ck_assert_int_eq(tpe_sleep(-1), -EINVAL);
	ck_assert_int_eq(tpe_interrupt_fd(), -EINVAL);
}
END_TEST

START_TEST(only_shutdown_now_interrupts_running_tasks)
{
	tpe_pool *pool = variant_pool(_i, "core=3");
	struct caller sleepers[3];

	for (int i = 0; i < COUNT_OF(sleepers); i++)
		caller_execute(&sleepers[i], pool, sleep_forever, NULL);
	OK(tpe_pool_resize(pool, 1, 1));
	OK(tpe_pool_set_keep_alive(pool, 1, true));
	OK(tpe_pool_shutdown(pool));
	for (int i = 0; i < COUNT_OF(sleepers); i++)
		caller_await_asleep(&sleepers[i]);
	OK(tpe_pool_shutdown_now(pool, NULL, NULL));
	for (int i = 0; i < COUNT_OF(sleepers); i++)
		ck_assert_int_eq(caller_result(&sleepers[i]), -EINTR);
	ck_assert_uint_eq(settled_stats(pool).completed, 3);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_task_that_starts_after_shutdown_now_is_interrupted)
{
	struct gate gate = {0};
	tpe_config config = TPE_CONFIG_INIT;
	struct caller task;

	config.on_thread_start = gate_pass;
	config.user_data = &gate;
	tpe_pool *pool = pool_from(&config);

	caller_execute(&task, pool, sleep_forever, NULL);
	OK(tpe_pool_shutdown_now(pool, NULL, NULL));
	gate_open(&gate);
	ck_assert_int_eq(caller_result(&task), -EINTR);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(every_wait_is_interruptible_and_the_next_task_is_unaffected)
{
	tpe_pool *pool = pool_of("core=1");
	const tpe_config blocking = config_with_spec(TPE_MODULE_POLICY, "block");
	struct gate gate = {0};
	struct probe slow = {.gate = &gate};
	struct offer offer = {.pool = variant_pool_from(SYNCHRONOUS, &blocking, "core=1")};
	tpe_future *future = submit_probe(offer.pool, &slow);
	const struct {
		caller_fn *call;
		void *arg;
	} waits[] = {
	        {sleep_forever, NULL},    {get_future, future},
	        {await_idle, offer.pool}, {await_termination, offer.pool},
	        {execute_offer, &offer},  {execute_offer_patiently, &offer},
	};

	for (int i = 0; i < COUNT_OF(waits); i++) {
		ck_assert_int_eq(interrupted_result(pool, _i, waits[i].call, waits[i].arg), -EINTR);
		ck_assert(!result_in_task(pool, is_interrupted, NULL));
	}
	gate_open(&gate);
	OK(get_future(future));
	/* A call that need not wait succeeds. */
	OK(interrupted_result(pool, BEFORE_THE_CALL, get_future, future));
	tpe_future_release(future);
	OK(tpe_pool_destroy(offer.pool));
	OK(tpe_pool_destroy(pool));
	ASSERT_UNTOUCHED(&offer.probe);
}
END_TEST

static int nap(void *finished, void **result UNUSED)
{
	*(bool *)finished = tpe_sleep(MOMENT) == 0;
	return 0;
}

static int use_a_pool_of_its_own(void *finished)
{
	tpe_pool *pool = NULL;

	tpe_pool_create(&pool, NULL, NULL);
	tpe_submit(pool, nap, finished, NULL);
	return tpe_pool_destroy(pool);
}

START_TEST(destroy_finishes_in_an_interrupted_task)
{
	tpe_pool *pool = pool_of("core=1");
	bool finished = false;

	OK(interrupted_result(pool, BEFORE_THE_CALL, use_a_pool_of_its_own, &finished));
	ck_assert(finished);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static void fail_if_interrupted(void *unused UNUSED)
{
	tpe_fail(tpe_interrupted() ? -EINTR : tpe_sleep(1));
}

static int run_a_nested_task(void *unused UNUSED)
{
	const tpe_task task = {.run = fail_if_interrupted};

	return tpe_task_run(&task);
}

START_TEST(a_nested_task_has_its_own_interruption)
{
	tpe_pool *pool = pool_of("core=1");

	OK(interrupted_result(pool, BEFORE_THE_CALL, run_a_nested_task, NULL));
	OK(tpe_pool_destroy(pool));
}
END_TEST

static int sleep_in_a_task(void *pool)
{
	return result_in_task(pool, sleep_forever, NULL);
}

START_TEST(shutdown_now_interrupts_a_task_that_its_caller_runs)
{
	struct jam jam;
	struct caller submitter;

	jam_start_full(&jam, _i, NULL);
	caller_block(&submitter, sleep_in_a_task, jam.pool);
	ck_assert_int_eq(tpe_pool_shutdown_now(jam.pool, NULL, NULL), jam.queued);
	ck_assert_int_eq(caller_result(&submitter), -EINTR);
	jam_end(&jam);
}
END_TEST

static int poll_for_interruption(void *milliseconds)
{
	struct pollfd entry = {.fd = tpe_interrupt_fd(), .events = POLLIN};

	if (entry.fd != tpe_interrupt_fd() || fcntl(entry.fd, F_GETFD) != FD_CLOEXEC)
		return -EBADF;
	return poll(&entry, 1, (int)(intptr_t)milliseconds);
}

START_TEST(the_descriptor_becomes_readable_and_is_closed_with_the_task)
{
	const int descriptors = open_descriptors();
	tpe_pool *pool = pool_of("core=1");

	ck_assert_int_eq(interrupted_result(pool, _i, poll_for_interruption, (void *)-1), 1);
	ck_assert_int_eq(result_in_task(pool, poll_for_interruption, NULL), 0);
	OK(await_idle(pool));
	ck_assert_int_eq(open_descriptors(), descriptors);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static int ask_without_descriptors(void *unused UNUSED)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){.rlim_max = limit.rlim_max});
	const int result = tpe_interrupt_fd();

	setrlimit(RLIMIT_NOFILE, &limit);
	return tpe_interrupt_fd() >= 0 ? result : 0;
}

START_TEST(running_out_of_descriptors_is_reported_and_passes)
{
	tpe_pool *pool = pool_of("core=1");

	ck_assert_int_eq(result_in_task(pool, ask_without_descriptors, NULL), -EMFILE);
	OK(tpe_pool_destroy(pool));
}
END_TEST

/* Blocks twice, since a signal that came only once would leave the second call waiting. */
static int read_twice(void *pipe_ends)
{
	char byte = 0;
	int interruptions = 0;

	for (int i = 0; i < 2; i++)
		interruptions += read(*(const int *)pipe_ends, &byte, 1) < 0 && errno == EINTR;
	return interruptions;
}

static int doze(void *unused UNUSED)
{
	return usleep(10000);
}

START_TEST(the_signal_breaks_system_calls_and_never_reaches_the_next_task)
{
	tpe_pool *pool = pool_of("core=1 factory=posix:interrupt-signal=%d", SIGUSR1);
	int pipe_ends[2];
	struct caller reader;

	OK(pipe(pipe_ends));
	ck_assert_int_eq(interrupted_result(pool, _i, read_twice, pipe_ends), 2);
	OK(result_in_task(pool, doze, NULL));
	caller_execute(&reader, pool, read_twice, pipe_ends);
	caller_await_asleep(&reader);
	OK(tpe_pool_shutdown_now(pool, NULL, NULL));
	ck_assert_int_eq(caller_result(&reader), 2);
	OK(tpe_pool_destroy(pool));
	OK(close(pipe_ends[0]) | close(pipe_ends[1]));
}
END_TEST

START_TEST(without_the_option_system_calls_go_on)
{
	tpe_pool *pool = pool_of("core=1");

	OK(interrupted_result(pool, BEFORE_THE_CALL, doze, NULL));
	OK(tpe_pool_destroy(pool));
}
END_TEST

static void ignore_signal(int number UNUSED)
{
}

START_TEST(a_programs_own_handler_is_kept_unless_it_restarts_calls)
{
	const tpe_config config =
	        config_with_spec(TPE_MODULE_FACTORY, "posix:interrupt-signal=USR2");
	struct sigaction action = {.sa_handler = ignore_signal, .sa_flags = SA_RESTART};

	OK(sigaction(SIGUSR2, &action, NULL));
	const tpe_error error = refusal_of(&config, -EINVAL);

	ASSERT_CONTAINS(error.message, "SA_RESTART");
	action.sa_flags = 0;
	OK(sigaction(SIGUSR2, &action, NULL));
	OK(tpe_pool_destroy(pool_from(&config)));
	OK(sigaction(SIGUSR2, NULL, &action));
	ck_assert(action.sa_handler == ignore_signal);
}
END_TEST

/* Leaves the signal blocked and pending. */
static int hold_back_the_signal(void *signals)
{
	pthread_sigmask(SIG_BLOCK, signals, NULL);
	return usleep(10000);
}

static int is_pending(void *unused UNUSED)
{
	sigset_t pending;

	sigpending(&pending);
	return sigismember(&pending, SIGUSR1);
}

START_TEST(a_signal_that_the_task_blocked_is_not_left_pending)
{
	tpe_pool *pool = pool_of("core=1 factory=posix:interrupt-signal=SIGUSR1");
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	OK(interrupted_result(pool, BEFORE_THE_CALL, hold_back_the_signal, &signals));
	OK(result_in_task(pool, is_pending, NULL));
	OK(tpe_pool_destroy(pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("interruption");
	TCase *tcase = add_case(suite, "flag");

	tcase_add_test(tcase, outside_a_task_nothing_is_interrupted);
	add_queues(tcase, only_shutdown_now_interrupts_running_tasks, ALL_QUEUES);
	tcase_add_test(tcase, a_task_that_starts_after_shutdown_now_is_interrupted);
	tcase_add_loop_test(tcase, every_wait_is_interruptible_and_the_next_task_is_unaffected, 0,
	                    TIMINGS);
	tcase_add_test(tcase, destroy_finishes_in_an_interrupted_task);
	tcase_add_test(tcase, a_nested_task_has_its_own_interruption);
	add_variants(tcase, shutdown_now_interrupts_a_task_that_its_caller_runs, FILLABLE_QUEUES,
	             ONLY(CALLER_RUNS));

	tcase = add_case(suite, "descriptor");
	tcase_add_loop_test(tcase, the_descriptor_becomes_readable_and_is_closed_with_the_task, 0,
	                    TIMINGS);
	tcase_add_test(tcase, running_out_of_descriptors_is_reported_and_passes);

	tcase = add_case(suite, "signal");
	tcase_add_loop_test(tcase, the_signal_breaks_system_calls_and_never_reaches_the_next_task,
	                    0, TIMINGS);
	tcase_add_test(tcase, without_the_option_system_calls_go_on);
	tcase_add_test(tcase, a_programs_own_handler_is_kept_unless_it_restarts_calls);
	tcase_add_test(tcase, a_signal_that_the_task_blocked_is_not_left_pending);
	return suite;
}
