/* Pools when their process forks or exits. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "suite.h"

/* Runs a function in a child process, and returns its exit status, or -1 after a signal. */
static int status_of_child(caller_fn *body, void *arg)
{
	const pid_t child = fork();
	int status = 0;

	if (child == 0)
		_exit(body(arg));
	if (child < 0 || waitpid(child, &status, 0) != child)
		return -1;
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

struct inheritance {
	tpe_pool *pool;
	tpe_future *future;
	atomic_bool over;
};

/* Returns the number of the first call that does not refuse, or 0. */
static int use_inherited_pool(void *inheritance)
{
	const struct inheritance *self = inheritance;
	tpe_pool *pool = self->pool;
	tpe_task task = {.run = do_nothing};
	tpe_stats stats = TPE_STATS_INIT;
	const int64_t results[] = {
	        tpe_execute(pool, do_nothing, NULL),
	        tpe_execute_task(pool, &task),
	        tpe_try_execute(pool, &task),
	        tpe_execute_timed(pool, &task, TPE_FOREVER),
	        tpe_submit(pool, probe_call, NULL, NULL),
	        tpe_pool_remove(pool, &task),
	        tpe_pool_evict(pool, &task, &task),
	        tpe_pool_resize(pool, 1, 1),
	        tpe_pool_set_keep_alive(pool, 1, true),
	        tpe_pool_prestart(pool, 1),
	        tpe_pool_stats(pool, &stats),
	        await_idle(pool),
	        tpe_pool_shutdown(pool),
	        tpe_pool_shutdown_now(pool, NULL, NULL),
	        await_termination(pool),
	        get_future(self->future),
	        tpe_pool_destroy(pool),
	};

	for (int i = 0; i < COUNT_OF(results); i++)
		if (results[i] != -ECHILD)
			return i + 1;
	if (tpe_pool_state(pool) != TPE_TERMINATED || tpe_future_cancel(self->future, true))
		return 100;
	tpe_future_release(self->future);
	return 0;
}

static int use_old_and_new_pools(void *inheritance)
{
	tpe_pool *pool = NULL;
	atomic_int runs = 0;

	if (tpe_pool_create(&pool, NULL, NULL) != 0 || tpe_execute(pool, increment, &runs) != 0 ||
	    tpe_pool_destroy(pool) != 0 || runs != 1)
		return 101;
	return use_inherited_pool(inheritance);
}

static int fork_repeatedly(void *inheritance)
{
	int status = 0;

	for (int i = 0; i < 10 && status == 0; i++)
		status = status_of_child(use_old_and_new_pools, inheritance);
	return status;
}

/* Keeps the pool's locks busy, and returns how many tasks it submitted. */
static int keep_busy(void *inheritance)
{
	struct inheritance *self = inheritance;
	int submitted = 0;

	while (!self->over) {
		struct probe probe = {0};
		tpe_future *future = submit_probe(self->pool, &probe);

		stats_of(self->pool);
		submitted += get_future(future) == 0;
		tpe_future_release(future);
	}
	return submitted;
}

START_TEST(forks_under_load_leave_both_sides_working)
{
	struct gate gate = {0};
	struct probe slow = {.gate = &gate};
	struct inheritance inheritance = {.pool = variant_pool(_i, "core=4")};
	struct caller load;
	struct caller forkers[2];

	inheritance.future = submit_probe(inheritance.pool, &slow);
	caller_start(&load, keep_busy, &inheritance);
	for (int i = 0; i < COUNT_OF(forkers); i++)
		caller_start(&forkers[i], fork_repeatedly, &inheritance);
	for (int i = 0; i < COUNT_OF(forkers); i++)
		OK(caller_result(&forkers[i]));
	inheritance.over = true;
	const int submitted = caller_result(&load);

	gate_open(&gate);
	OK(get_future(inheritance.future));
	ck_assert_uint_eq(settled_stats(inheritance.pool).completed, submitted + 1);
	tpe_future_release(inheritance.future);
	OK(tpe_pool_destroy(inheritance.pool));
}
END_TEST

static int fork_and_use_pools(void *inheritance)
{
	return status_of_child(use_old_and_new_pools, inheritance);
}

START_TEST(a_task_can_fork)
{
	struct inheritance inheritance = {.pool = variant_pool(_i, "core=2")};
	struct gate gate = {0};
	struct probe slow = {.gate = &gate};

	inheritance.future = submit_probe(inheritance.pool, &slow);
	OK(result_in_task(inheritance.pool, fork_and_use_pools, &inheritance));
	gate_open(&gate);
	tpe_future_release(inheritance.future);
	OK(tpe_pool_destroy(inheritance.pool));
}
END_TEST

static void fork_and_return(void *child)
{
	*(pid_t *)child = fork();
}

static void write_a_byte(void *fd)
{
	tpe_fail(write(*(const int *)fd, "x", 1) == 1 ? 0 : -errno);
}

START_TEST(a_child_that_returns_from_its_task_does_not_repeat_the_backlog)
{
	struct jam jam;
	pid_t child = -1;
	int pipe_ends[2];
	char bytes[8];

	OK(pipe(pipe_ends));
	jam_start(&jam, _i, NULL);
	OK(tpe_execute(jam.pool, fork_and_return, &child));
	OK(tpe_execute(jam.pool, write_a_byte, &pipe_ends[1]));
	jam_end(&jam);
	ck_assert_int_eq(waitpid(child, NULL, 0), child);
	ck_assert_int_eq(read(pipe_ends[0], bytes, sizeof(bytes)), 1);
	OK(close(pipe_ends[0]) | close(pipe_ends[1]));
}
END_TEST

struct forking_loop {
	struct gate gate;
	pid_t child;
};

/* The caller forks while a helper is held in the other range. */
static void fork_beside_helper(size_t begin UNUSED, size_t end UNUSED, void *loop)
{
	struct forking_loop *self = loop;

	if (tpe_worker_index() >= 0) {
		gate_pass(&self->gate);
		return;
	}
	gate_await_arrivals(&self->gate, 1);
	self->child = fork();
	gate_open(&self->gate);
}

START_TEST(a_child_does_not_wait_for_the_helpers_of_a_loop)
{
	tpe_pool *pool = pool_of("core=1");
	struct forking_loop loop = {.child = -1};
	const int result = tpe_parallel_for(pool, 0, 2, 1, fork_beside_helper, &loop);
	int status = -1;

	if (loop.child == 0)
		_exit(result != -ECHILD);
	OK(result);
	ck_assert_int_eq(waitpid(loop.child, &status, 0), loop.child);
	OK(status);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static int exit_with_7(void *unused UNUSED)
{
	exit(7);
}

static void exit_from_task(void *gate)
{
	gate_pass(gate);
	exit(7);
}

/* What a child process is to do, and what it got done. */
struct plan {
	int variant;
	const char *factory;
	atomic_int runs;
};

/* Runs the body in a child that shares the plan, and returns how many tasks ran there. */
static int runs_before_exit(caller_fn *body, int variant, const char *factory)
{
	struct plan *plan = mmap(NULL, sizeof(*plan), PROT_READ | PROT_WRITE,
	                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	ck_assert_ptr_ne(plan, MAP_FAILED);
	*plan = (struct plan){.variant = variant, .factory = factory};
	ck_assert_int_eq(status_of_child(body, plan), 7);
	const int runs = plan->runs;

	OK(munmap(plan, sizeof(*plan)));
	return runs;
}

/* Queues three counting tasks behind a first one. */
static tpe_pool *start_plan(struct plan *plan, tpe_run_fn *first, struct gate *gate)
{
	tpe_config config = config_with_spec(TPE_MODULE_FACTORY, plan->factory);
	tpe_pool *pool = variant_pool_from(plan->variant, &config, "core=1");

	tpe_execute(pool, first, gate);
	for (int i = 0; i < 3; i++)
		tpe_execute(pool, increment, &plan->runs);
	return pool;
}

static int exit_past_a_stuck_task(void *plan)
{
	static struct gate never;

	start_plan(plan, gate_pass, &never);
	exit(7);
}

static tpe_pool *_Atomic exiting_pool;

static void wait_for_shutdown(void *unused UNUSED)
{
	while (!exiting_pool || tpe_pool_state(exiting_pool) == TPE_RUNNING)
		usleep(100);
}

static int exit_with_a_backlog(void *plan)
{
	exiting_pool = start_plan(plan, wait_for_shutdown, NULL);
	exit(7);
}

static int exit_in_a_task(void *plan)
{
	static struct gate gate;

	start_plan(plan, exit_from_task, &gate);
	gate_open(&gate);
	return tpe_sleep(TPE_FOREVER);
}

static int exit_after_destroying(void *plan)
{
	tpe_pool_destroy(start_plan(plan, do_nothing, NULL));
	exit(7);
}

START_TEST(by_default_exit_does_not_wait)
{
	ck_assert_int_eq(runs_before_exit(exit_past_a_stuck_task, _i, "posix"), 0);
	ck_assert_int_eq(runs_before_exit(exit_in_a_task, _i, "posix:daemon=true"), 0);
}
END_TEST

START_TEST(exit_lets_a_non_daemon_pool_finish)
{
	ck_assert_int_eq(runs_before_exit(exit_with_a_backlog, _i, "posix:daemon=false"), 3);
	ck_assert_int_eq(runs_before_exit(exit_after_destroying, _i, "posix:daemon=false"), 3);
}
END_TEST

START_TEST(a_task_that_exits_does_not_wait_for_itself)
{
	const int queued = queue_of(_i) == SYNCHRONOUS ? 0 : 3;

	ck_assert_int_eq(runs_before_exit(exit_in_a_task, _i, "posix:daemon=false"), queued);
}
END_TEST

START_TEST(a_child_does_not_wait_for_an_inherited_non_daemon_pool)
{
	const tpe_config config = config_with_spec(TPE_MODULE_FACTORY, "posix:daemon=false");
	struct jam jam;

	jam_start_full(&jam, _i, &config);
	ck_assert_int_eq(status_of_child(exit_with_7, NULL), 7);
	jam_end(&jam);
}
END_TEST

static void report_fault(int number UNUSED)
{
	_exit(7);
}

static void write_to(void *address)
{
	*(volatile char *)address = 1;
}

static int fault_in_a_task(void *unused UNUSED)
{
	tpe_pool *pool = pool_from(NULL);

	signal(SIGSEGV, report_fault);
	tpe_execute(pool, write_to, mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	return tpe_pool_destroy(pool);
}

START_TEST(a_fault_in_a_task_reaches_the_programs_handler)
{
	ck_assert_int_eq(status_of_child(fault_in_a_task, NULL), 7);
}
END_TEST

START_TEST(a_pool_without_threads_is_inert_in_a_child_too)
{
	struct jam jam;
	struct probe probe = {0};

	jam_start(&jam, _i, NULL);
	struct inheritance inheritance = {.pool = variant_pool(_i, NULL),
	                                  .future = submit_probe(jam.pool, &probe)};

	OK(status_of_child(use_inherited_pool, &inheritance));
	tpe_future_release(inheritance.future);
	OK(tpe_pool_destroy(inheritance.pool));
	jam_end(&jam);
}
END_TEST

static void finish_after_shutdown(void *runs)
{
	wait_for_shutdown(NULL);
	usleep(5000);
	increment(runs);
}

static int exit_beside_a_busy_worker(void *plan)
{
	static struct gate gate;
	struct plan *self = plan;

	exiting_pool = pool_of("core=2 factory=%s", self->factory);
	tpe_execute(exiting_pool, finish_after_shutdown, &self->runs);
	tpe_execute(exiting_pool, exit_from_task, &gate);
	gate_open(&gate);
	return tpe_sleep(TPE_FOREVER);
}

START_TEST(a_task_that_exits_waits_for_the_other_workers)
{
	ck_assert_int_eq(
	        runs_before_exit(exit_beside_a_busy_worker, UNBOUNDED, "posix:daemon=false"), 1);
}
END_TEST

/* Most of these end a process with its threads alive, or start threads after a fork. */
Suite *make_suite(void)
{
	Suite *suite = suite_create("process");
	TCase *tcase = add_native_case(suite, "fork");

	add_variants(tcase, forks_under_load_leave_both_sides_working, ALL_QUEUES, ONLY(BLOCK));
	add_queues(tcase, a_task_can_fork, ALL_QUEUES);
	add_queues(tcase, a_child_that_returns_from_its_task_does_not_repeat_the_backlog,
	           HOLDING_QUEUES);
	tcase_add_test(tcase, a_child_does_not_wait_for_the_helpers_of_a_loop);
	add_queues(tcase, a_pool_without_threads_is_inert_in_a_child_too, HOLDING_QUEUES);
	add_queues(tcase, a_child_does_not_wait_for_an_inherited_non_daemon_pool, ALL_QUEUES);

	tcase = add_native_case(suite, "abrupt exit");
	add_queues(tcase, by_default_exit_does_not_wait, ALL_QUEUES);
	add_queues(tcase, a_task_that_exits_does_not_wait_for_itself, ALL_QUEUES);
	tcase_add_test(tcase, a_task_that_exits_waits_for_the_other_workers);
	tcase_add_test(tcase, a_fault_in_a_task_reaches_the_programs_handler);

	tcase = add_case(suite, "orderly exit");
	add_queues(tcase, exit_lets_a_non_daemon_pool_finish, HOLDING_QUEUES);
	return suite;
}
