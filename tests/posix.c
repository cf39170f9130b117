/* What the posix factory's threads are like. */
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>

#include "suite.h"

enum { KIB = 1024, MIB = 1024 * KIB };

struct portrait {
	char name[16];
	size_t stack;
	cpu_set_t cpus;
	int nice;
	sigset_t blocked;
};

static int portray(void *portrait)
{
	struct portrait *self = portrait;
	pthread_attr_t attributes;

	pthread_getname_np(pthread_self(), self->name, sizeof(self->name));
	pthread_getattr_np(pthread_self(), &attributes);
	pthread_attr_getstacksize(&attributes, &self->stack);
	pthread_attr_destroy(&attributes);
	self->nice = getpriority(PRIO_PROCESS, 0);
	pthread_sigmask(SIG_BLOCK, NULL, &self->blocked);
	return sched_getaffinity(0, sizeof(self->cpus), &self->cpus);
}

static struct portrait own_portrait(void)
{
	struct portrait portrait = {0};

	OK(portray(&portrait));
	return portrait;
}

static struct portrait worker_of(tpe_pool *pool)
{
	struct portrait portrait = {0};

	OK(result_in_task(pool, portray, &portrait));
	return portrait;
}

static struct portrait worker_made_by(const char *spec)
{
	const tpe_config config = config_with_spec(TPE_MODULE_FACTORY, spec);
	tpe_pool *pool = pool_from(&config);
	const struct portrait portrait = worker_of(pool);

	OK(tpe_pool_destroy(pool));
	return portrait;
}

static int last_usable_cpu(void)
{
	const struct portrait own = own_portrait();
	int cpu = CPU_SETSIZE - 1;

	while (!CPU_ISSET(cpu, &own.cpus))
		cpu--;
	return cpu;
}

static int pin_self(int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	return sched_setaffinity(0, sizeof(only), &only);
}

static const char *const names[][3] = {
        {"posix", "tpe-1", "tpe-10"},
        {"posix:name=Io", "Io-1", "Io-10"},
        {"posix:name=abcdefghijklmnopqrstuvwxyz", "abcdefghijklm-1", "abcdefghijkl-10"},
        {"posix:name=abcdefghijk\xc3\xa9z", "abcdefghijk\xc3\xa9-1", "abcdefghijk-10"},
        {"posix:name=%s%n", "%s%n-1", "%s%n-10"},
};

START_TEST(names_are_numbered_and_shortened_to_keep_the_number)
{
	tpe_pool *pool = pool_of("core=10 factory=%s", names[_i][0]);
	const struct portrait first = worker_of(pool);

	ck_assert_int_eq(tpe_pool_prestart(pool, 8), 8);
	const struct portrait tenth = worker_of(pool);

	ck_assert_str_eq(first.name, names[_i][1]);
	ck_assert_str_eq(tenth.name, names[_i][2]);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static int touch_a_mebibyte(void *unused UNUSED)
{
	volatile char frame[MIB];

	for (int i = MIB - 1; i >= 0; i -= KIB)
		frame[i] = 1;
	return frame[MIB - 1];
}

START_TEST(the_default_stack_does_not_depend_on_the_c_library)
{
	pthread_attr_t small;

	OK(pthread_attr_init(&small));
	OK(pthread_attr_setstacksize(&small, (size_t)256 * KIB));
	OK(pthread_setattr_default_np(&small));
	OK(pthread_attr_destroy(&small));
	tpe_pool *pool = pool_from(NULL);

	ck_assert_int_eq(result_in_task(pool, touch_a_mebibyte, NULL), 1);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static const struct {
	const char *spec;
	int at_least;
} stacks[] = {{"posix:stack=1", 16 * KIB},
              {"posix:stack=256k", 256 * KIB},
              {"posix:stack=7001k", 7001 * KIB},
              {"posix:stack=9999999", 9999999}};

START_TEST(odd_stack_sizes_are_rounded_up)
{
	const size_t stack = worker_made_by(stacks[_i].spec).stack;

	ck_assert_uint_ge(stack, stacks[_i].at_least);
	/* Sanitizers add to a stack. */
	ck_assert_uint_lt(stack, stacks[_i].at_least + 2 * MIB);
}
END_TEST

START_TEST(cpus_pins_the_workers)
{
	const int cpu = last_usable_cpu();
	char spec[64];

	snprintf(spec, sizeof(spec), "posix:cpus=\"%d, %d-%d\"", cpu, cpu, cpu);
	const struct portrait worker = worker_made_by(spec);

	ck_assert_int_eq(CPU_COUNT(&worker.cpus), 1);
	ck_assert(CPU_ISSET(cpu, &worker.cpus));
}
END_TEST

START_TEST(cpus_can_lie_outside_the_creators_affinity)
{
	const struct portrait own = own_portrait();
	int first = 0;
	char spec[32];

	while (!CPU_ISSET(first, &own.cpus))
		first++;
	const int last = last_usable_cpu();

	OK(pin_self(last));
	snprintf(spec, sizeof(spec), "posix:cpus=%d", first);
	const struct portrait worker = worker_made_by(spec);

	ck_assert(CPU_ISSET(first, &worker.cpus));
	ck_assert_int_eq(last_usable_cpu(), last);
}
END_TEST

START_TEST(nice_applies_to_the_workers_alone)
{
	const int own = own_portrait().nice;

	ck_assert_int_eq(worker_made_by("posix:nice=19").nice, 19);
	ck_assert_int_eq(own_portrait().nice, own);
}
END_TEST

START_TEST(a_better_nice_value_is_granted_or_refused_at_creation)
{
	const tpe_config config = config_with_spec(TPE_MODULE_FACTORY, "posix:nice=-20");
	const int own = own_portrait().nice;
	const bool allowed = setpriority(PRIO_PROCESS, 0, -20) == 0;

	OK(setpriority(PRIO_PROCESS, 0, own));
	if (allowed)
		ck_assert_int_eq(worker_made_by(config.factory).nice, -20);
	else
		refusal_of(&config, -EPERM);
	ck_assert_int_eq(own_portrait().nice, own);
}
END_TEST

static int prestart_as_an_odd_thread(void *pool)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	pin_self(last_usable_cpu());
	setpriority(PRIO_PROCESS, 0, 19);
	return tpe_pool_prestart(pool, 1);
}

START_TEST(a_worker_takes_after_the_creator_and_not_its_submitter)
{
	const struct portrait creator = own_portrait();
	tpe_pool *pool = pool_of("core=1 factory=posix:sigmask=inherit");
	struct caller submitter;

	caller_start(&submitter, prestart_as_an_odd_thread, pool);
	ck_assert_int_eq(caller_result(&submitter), 1);
	const struct portrait worker = worker_of(pool);

	ck_assert(CPU_EQUAL(&worker.cpus, &creator.cpus));
	ck_assert_int_eq(sigismember(&worker.blocked, SIGTERM),
	                 sigismember(&creator.blocked, SIGTERM));
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(the_default_size_follows_the_affinity)
{
	const struct portrait own = own_portrait();
	tpe_pool *unpinned = pool_from(NULL);

	OK(pin_self(last_usable_cpu()));
	tpe_pool *pinned = pool_of("max=64");

	ck_assert_int_le(stats_of(unpinned).core_threads, CPU_COUNT(&own.cpus));
	ck_assert_int_eq(stats_of(pinned).core_threads, 1);
	OK(tpe_pool_destroy(unpinned));
	OK(tpe_pool_destroy(pinned));
}
END_TEST

START_TEST(workers_block_all_but_the_fault_signals)
{
	const struct portrait worker = worker_made_by("posix");
	const int blocked[] = {SIGHUP,  SIGINT,  SIGTERM, SIGUSR1,
	                       SIGPIPE, SIGALRM, SIGCHLD, SIGRTMIN};
	const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};

	for (int i = 0; i < COUNT_OF(blocked); i++)
		ck_assert_int_eq(sigismember(&worker.blocked, blocked[i]), 1);
	for (int i = 0; i < COUNT_OF(faults); i++)
		ck_assert_int_eq(sigismember(&worker.blocked, faults[i]), 0);
}
END_TEST

START_TEST(the_signal_mask_is_configurable)
{
	const struct portrait none = worker_made_by("posix:sigmask=none");
	const struct portrait some =
	        worker_made_by("posix:sigmask=\"int, SIGHUP,15,RTMIN+1,SEGV\"");

	for (int number = 1; number <= SIGRTMIN + 2; number++) {
		const bool listed = number == SIGINT || number == SIGHUP || number == SIGTERM ||
		                    number == SIGRTMIN + 1;

		ck_assert_int_eq(sigismember(&none.blocked, number), 0);
		ck_assert_int_eq(sigismember(&some.blocked, number), listed);
	}
}
END_TEST

START_TEST(main_can_wait_for_a_signal_that_it_blocked_after_workers_started)
{
	tpe_pool *pool = variant_pool(_i, "core=8");
	sigset_t term;
	int received = 0;

	/* Check's own handler would pass the signal to the whole process group. */
	ck_assert(signal(SIGTERM, SIG_DFL) != SIG_ERR);
	ck_assert_int_eq(tpe_pool_prestart(pool, 8), 8);
	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	OK(pthread_sigmask(SIG_BLOCK, &term, NULL));
	OK(kill(getpid(), SIGTERM));
	OK(sigwait(&term, &received));
	ck_assert_int_eq(received, SIGTERM);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(starting_a_worker_leaves_the_submitter_as_it_was)
{
	const struct portrait before = own_portrait();

	worker_made_by("posix:name=other,nice=19");
	const struct portrait after = own_portrait();

	ck_assert_str_eq(after.name, before.name);
	ck_assert_int_eq(sigismember(&after.blocked, SIGINT), sigismember(&before.blocked, SIGINT));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("posix");
	TCase *tcase = add_case(suite, "threads");

	tcase_add_loop_test(tcase, names_are_numbered_and_shortened_to_keep_the_number, 0,
	                    COUNT_OF(names));
	tcase_add_test(tcase, the_default_stack_does_not_depend_on_the_c_library);
	tcase_add_loop_test(tcase, odd_stack_sizes_are_rounded_up, 0, COUNT_OF(stacks));
	tcase_add_test(tcase, cpus_pins_the_workers);
	tcase_add_test(tcase, cpus_can_lie_outside_the_creators_affinity);
	tcase_add_test(tcase, nice_applies_to_the_workers_alone);
	tcase_add_test(tcase, a_better_nice_value_is_granted_or_refused_at_creation);
	tcase_add_test(tcase, a_worker_takes_after_the_creator_and_not_its_submitter);
	tcase_add_test(tcase, starting_a_worker_leaves_the_submitter_as_it_was);
	tcase_add_test(tcase, the_default_size_follows_the_affinity);

	tcase = add_case(suite, "signals");
	tcase_add_test(tcase, workers_block_all_but_the_fault_signals);
	tcase_add_test(tcase, the_signal_mask_is_configurable);
	add_queues(tcase, main_can_wait_for_a_signal_that_it_blocked_after_workers_started,
	           ALL_QUEUES);
	return suite;
}
