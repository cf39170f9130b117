/* Narrow races, each forced by holding a thread at one step while the others go on. */
#include <signal.h>
#include <sys/mman.h>

#include "suite.h"

enum route { KEYED, WITHIN, SUBMIT, EXECUTE, TRY, TIMED, BATCH, ROUTES };
/* The first routes wrap the task in memory that the library reuses. */
enum { WRAPPING_ROUTES = EXECUTE };

struct submission {
	tpe_pool *pool;
	enum route route;
	enum queue_step step;
	struct gate gate;
	struct probe probe;
};

static int submit(struct submission *self)
{
	const tpe_task task = probe_task(&self->probe);
	size_t accepted = 0;

	switch (self->route) {
	case KEYED:
		return tpe_execute_keyed(self->pool, 1, &task);
	case WITHIN:
		return tpe_execute_within(self->pool, &task, TPE_DAYS);
	case SUBMIT:
		return tpe_submit(self->pool, probe_call, &self->probe, NULL);
	case TRY:
		return tpe_try_execute(self->pool, &task);
	case TIMED:
		return tpe_execute_timed(self->pool, &task, TPE_FOREVER);
	case BATCH:
		return tpe_execute_batch(self->pool, &task, 1, &accepted);
	default:
		return tpe_execute_task(self->pool, &task);
	}
}

static int submit_with_a_stop(void *submission)
{
	struct submission *self = submission;

	stop_at(self->step, &self->gate);
	return submit(self);
}

static int submit_and_stay(void *submission)
{
	struct submission *self = submission;
	const int status = submit(self);

	gate_pass(&self->gate);
	return status;
}

START_TEST(a_submitter_that_meets_a_shutdown_takes_back_only_its_own_task)
{
	struct test_queue queue = TEST_QUEUE_INIT;
	tpe_pool *pool = pool_with_steps(&queue, NULL);
	struct submission first = {.pool = pool, .route = _i, .step = AFTER_OFFER};
	struct submission second = {.pool = pool, .route = _i};
	struct gate busy = {0};
	struct caller slow;
	struct caller worker;

	occupy(pool, &busy, 1);
	caller_start(&slow, submit_with_a_stop, &first);
	gate_await_arrivals(&first.gate, 1);
	gate_open(&busy);
	EVENTUALLY(first.probe.runs == 1);
	/* The worker has freed the first wrapper, so it gets the same address for the second. */
	caller_execute(&worker, pool, submit_and_stay, &second);
	gate_await_arrivals(&second.gate, 1);
	OK(tpe_pool_shutdown(pool));
	gate_open(&first.gate);
	OK(caller_result(&slow));
	gate_open(&second.gate);
	OK(caller_result(&worker));
	OK(tpe_pool_destroy(pool));
	ASSERT_RAN(&first.probe);
	ASSERT_RAN(&second.probe);
}
END_TEST

START_TEST(a_task_behind_a_key_that_is_then_refused_still_runs)
{
	struct test_queue queue = TEST_QUEUE_INIT;
	tpe_pool *pool = pool_with_steps(&queue, NULL);
	struct submission first = {.pool = pool, .route = KEYED, .step = BEFORE_OFFER};
	struct submission second = {.pool = pool, .route = KEYED};
	struct caller slow;

	ck_assert_int_eq(tpe_pool_prestart(pool, 1), 1);
	caller_start(&slow, submit_with_a_stop, &first);
	gate_await_arrivals(&first.gate, 1);
	OK(submit(&second));
	OK(tpe_pool_shutdown(pool));
	/* With the worker gone and the queue empty, only the key keeps the pool alive. */
	EVENTUALLY(stats_of(pool).threads == 0);
	ck_assert_int_eq(tpe_pool_state(pool), TPE_SHUTDOWN);
	gate_open(&first.gate);
	ck_assert_int_eq(caller_result(&slow), -ESHUTDOWN);
	OK(tpe_pool_destroy(pool));
	ASSERT_UNTOUCHED(&first.probe);
	ASSERT_RAN(&second.probe);
}
END_TEST

/* The call is held at `callback`, and will come to `afterwards` once that has returned. */
static void destroy_during_call(tpe_pool *pool, struct gate *callback, struct gate *afterwards)
{
	struct caller destroyer;

	gate_await_arrivals(callback, 1);
	caller_block(&destroyer, destroy_pool, pool);
	gate_open(callback);
	gate_await_arrivals(afterwards, 1);
	caller_await_asleep(&destroyer);
	gate_open(afterwards);
	OK(caller_result(&destroyer));
}

START_TEST(destroy_waits_for_the_whole_submission_that_called_the_factory)
{
	struct gate spawning = {0};
	struct test_factory factory = {.broken = true, .on_spawn = gate_pass, .context = &spawning};
	struct test_queue queue = TEST_QUEUE_INIT;
	struct submission submission = {
	        .pool = pool_with_steps(&queue, &factory), .route = _i, .step = BEFORE_OFFER};
	struct caller submitter;

	caller_start(&submitter, submit_with_a_stop, &submission);
	destroy_during_call(submission.pool, &spawning, &submission.gate);
	ck_assert_int_eq(caller_result(&submitter), -ESHUTDOWN);
	ASSERT_UNTOUCHED(&submission.probe);
}
END_TEST

/* No callback lies between two tasks of a batch, so a page fault holds the thread there. */
static struct {
	tpe_task *second_task; /* at the start of the protected page */
	struct gate gate;
} trap;

static void wait_in_trap(int signal_number UNUSED)
{
	gate_pass(&trap.gate);
	mprotect(trap.second_task, sizeof(tpe_task), PROT_READ);
}

static int execute_trapped_batch(void *pool)
{
	size_t accepted = 0;

	tpe_execute_batch(pool, trap.second_task - 1, 2, &accepted);
	return (int)accepted;
}

START_TEST(destroy_waits_for_the_rest_of_a_batch_whose_task_runs_in_the_caller)
{
	const size_t page = (size_t)getpagesize();
	char *pages =
	        mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const struct sigaction once = {.sa_handler = wait_in_trap, .sa_flags = SA_RESETHAND};
	struct test_factory factory = {.broken = true};
	tpe_config config = config_with_factory(&factory);
	struct gate running = {0};
	struct probe first = {.gate = &running};
	struct probe second = {0};
	struct caller submitter;

	ck_assert_ptr_ne(pages, MAP_FAILED);
	trap.second_task = (tpe_task *)(pages + page);
	trap.second_task[-1] = probe_task(&first);
	trap.second_task[0] = probe_task(&second);
	OK(mprotect(trap.second_task, page, PROT_NONE));
	OK(sigaction(SIGSEGV, &once, NULL));
	config.policy = "caller-runs";
	tpe_pool *pool = pool_from(&config);

	caller_start(&submitter, execute_trapped_batch, pool);
	destroy_during_call(pool, &running, &trap.gate);
	ck_assert_int_ge(caller_result(&submitter), 1);
	ASSERT_RAN(&first);
	ck_assert_int_eq(second.runs, 0);
	OK(munmap(pages, 2 * page));
}
END_TEST

static struct gate parking, before_count, after_count, evicted;

static int stop_before_sleeping(void *unused UNUSED, void **result UNUSED)
{
	stop_at(AFTER_SIZE, &parking);
	return 0;
}

static int check_idleness_slowly(void *pool)
{
	stop_at(BEFORE_SIZE, &before_count);
	stop_at(AFTER_SIZE, &after_count);
	return tpe_pool_await_idle(pool, 0);
}

static int evict_slowly(void *pool)
{
	const tpe_task newcomer = {.run = do_nothing};
	tpe_task victim;

	stop_at(AFTER_POLL, &evicted);
	return tpe_pool_evict(pool, &newcomer, &victim);
}

START_TEST(a_pool_is_not_idle_while_eviction_passes_over_its_only_task)
{
	struct test_queue queue = TEST_QUEUE_INIT;
	tpe_pool *pool = pool_with_steps(&queue, NULL);
	tpe_future *source = submit_call(pool, stop_before_sleeping, NULL);
	struct probe probe = {0};
	struct caller observer;
	struct caller evictor;

	gate_await_arrivals(&parking, 1);
	/* A continuation cannot be evicted, so it goes back into the queue. */
	tpe_future_release(then_probe(source, pool, &probe));
	caller_start(&observer, check_idleness_slowly, pool);
	gate_await_arrivals(&before_count, 1);
	caller_start(&evictor, evict_slowly, pool);
	gate_await_arrivals(&evicted, 1);
	gate_open(&before_count);
	gate_await_arrivals(&after_count, 1);
	gate_open(&evicted);
	ck_assert_int_eq(caller_result(&evictor), -ENOENT);
	gate_open(&after_count);
	ck_assert_int_eq(caller_result(&observer), -ETIMEDOUT);
	gate_open(&parking);
	tpe_future_release(source);
	OK(tpe_pool_destroy(pool));
	ASSERT_RAN(&probe);
}
END_TEST

static struct gate offering;

static int cancel_slowly(void *future)
{
	stop_at(BEFORE_OFFER, &offering);
	return tpe_future_cancel(future, false);
}

START_TEST(a_waiter_woken_before_the_offer_still_rescues_its_continuation)
{
	struct test_factory factory = {.broken = true};
	struct test_queue queue = TEST_QUEUE_INIT;
	tpe_pool *pool = pool_with_steps(&queue, &factory);
	struct probe probe = {0};
	struct caller waiter;
	struct caller canceller;
	struct jam other;

	jam_start(&other, UNBOUNDED, NULL);
	tpe_future *source = submit_probe(other.pool, &other.backlog[0]);
	tpe_future *next = then_probe(source, pool, &probe);

	caller_block(&waiter, get_future, next);
	caller_start(&canceller, cancel_slowly, source);
	gate_await_arrivals(&offering, 1);
	caller_await_asleep(&waiter);
	gate_open(&offering);
	ck_assert(caller_result(&canceller));
	factory.broken = false;
	OK(caller_result(&waiter));
	ASSERT_RAN(&probe);
	tpe_future_release(next);
	tpe_future_release(source);
	OK(tpe_pool_destroy(pool));
	jam_end(&other);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("interleavings");
	TCase *tcase = add_case(suite, "interleavings");

	tcase_add_loop_test(tcase, a_submitter_that_meets_a_shutdown_takes_back_only_its_own_task,
	                    0, WRAPPING_ROUTES);
	tcase_add_loop_test(tcase, destroy_waits_for_the_whole_submission_that_called_the_factory,
	                    0, ROUTES);
	tcase_add_test(tcase, a_pool_is_not_idle_while_eviction_passes_over_its_only_task);
	tcase_add_test(tcase, a_waiter_woken_before_the_offer_still_rescues_its_continuation);
	tcase_add_test(add_native_case(suite, "page-fault"),
	               destroy_waits_for_the_rest_of_a_batch_whose_task_runs_in_the_caller);
	tcase_add_test(tcase, a_task_behind_a_key_that_is_then_refused_still_runs);
	return suite;
}
