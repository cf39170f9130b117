/* What the library allocates, and what it does when it cannot. This program replaces malloc(). */
#include "suite.h"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *ptr, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *ptr);

static atomic_long allocations, live_blocks;
/* If positive, this thread's allocations fail from that many calls on. */
static _Thread_local int fail_from;

static bool may_allocate(void)
{
	allocations++;
	if (fail_from == 1) {
		errno = ENOMEM;
		return false;
	}
	fail_from -= fail_from > 0;
	return true;
}

static void *counted(void *block)
{
	live_blocks += block != NULL;
	return block;
}

void *malloc(size_t size)
{
	return may_allocate() ? counted(__libc_malloc(size)) : NULL;
}

void *calloc(size_t nmemb, size_t size)
{
	return may_allocate() ? counted(__libc_calloc(nmemb, size)) : NULL;
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return may_allocate() ? counted(__libc_memalign(alignment, size)) : NULL;
}

void *realloc(void *ptr, size_t size)
{
	if (!ptr)
		return malloc(size);
	return may_allocate() ? __libc_realloc(ptr, size) : NULL;
}

void free(void *ptr)
{
	live_blocks -= ptr != NULL;
	__libc_free(ptr);
}

START_TEST(execute_makes_no_allocation_per_task)
{
	enum { TASKS = 20000 };
	tpe_pool *pool = variant_pool(_i, "core=2");
	int errors = 0;

	ck_assert_int_eq(tpe_pool_prestart(pool, 2), 2);
	const long before = allocations;

	for (int i = 0; i < TASKS; i++)
		errors += tpe_execute(pool, do_nothing, NULL) != 0;
	const long made = allocations - before;

	ck_assert_int_eq(errors, 0);
	/* A queue may grow by whole blocks. */
	ck_assert_int_lt(made, TASKS / 100);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static const char *const settings[] = {
        NULL,
        "queue=bounded:8 policy=block:timeout=1s factory=posix:name=io,daemon=false",
        "queue=priority",
        "queue=stealing",
        "queue=synchronous histograms=true",
};

START_TEST(creation_without_memory_says_so_and_leaks_nothing)
{
	tpe_config config = TPE_CONFIG_INIT;
	int result = -ENOMEM;
	int attempt = 0;

	config.settings = settings[_i];
	OK(tpe_pool_destroy(pool_from(&config)));
	while (result != 0) {
		const long before = live_blocks;
		tpe_pool *pool = NULL;
		tpe_error error = {0};

		fail_from = ++attempt;
		result = tpe_pool_create(&pool, &config, &error);
		tpe_pool_destroy(pool);
		fail_from = 0;
		const long leaked = live_blocks - before;

		ck_assert_int_eq(leaked, 0);
		if (result != 0) {
			ck_assert_int_eq(result, -ENOMEM);
			ASSERT_CONTAINS(error.message, "memory");
		}
	}
	ck_assert_int_gt(attempt, 1);
}
END_TEST

START_TEST(submission_without_memory_is_refused_and_the_pool_recovers)
{
	tpe_pool *pool = variant_pool(_i, "core=1");
	struct probe probe = {0};
	tpe_future *future = NULL;

	fail_from = 1;
	const int executed = execute_probe(pool, &probe);
	const int submitted = tpe_submit(pool, probe_call, &probe, &future);

	fail_from = 0;
	ck_assert(executed == -EAGAIN || executed == -ENOMEM);
	ck_assert_int_eq(submitted, -ENOMEM);
	ck_assert_ptr_null(future);
	OK(execute_probe(pool, &probe));
	OK(tpe_pool_destroy(pool));
	ASSERT_RAN(&probe);
}
END_TEST

START_TEST(shutdown_now_needs_no_memory)
{
	struct jam jam;

	jam_start_full(&jam, _i, NULL);
	fail_from = 1;
	const int64_t drained = tpe_pool_shutdown_now(jam.pool, NULL, NULL);

	fail_from = 0;
	ck_assert_int_eq(drained, jam.queued);
	jam_end(&jam);
}
END_TEST

static struct gate seen_empty;

static int shut_down_slowly(void *pool)
{
	stop_at(AFTER_SIZE, &seen_empty);
	return tpe_pool_shutdown(pool);
}

static int cancel_without_memory(void *future)
{
	fail_from = 1;
	const bool cancelled = tpe_future_cancel(future, false);

	fail_from = 0;
	return cancelled;
}

START_TEST(termination_waits_for_a_continuation_queued_without_memory_for_a_worker)
{
	struct test_queue queue = TEST_QUEUE_INIT;
	tpe_pool *pool = pool_with_steps(&queue, NULL);
	struct probe probe = {0};
	struct caller closer;
	struct caller canceller;
	struct jam other;

	jam_start(&other, UNBOUNDED, NULL);
	tpe_future *source = submit_probe(other.pool, &other.backlog[0]);

	tpe_future_release(then_probe(source, pool, &probe));
	caller_start(&closer, shut_down_slowly, pool);
	gate_await_arrivals(&seen_empty, 1);
	caller_block(&canceller, cancel_without_memory, source);
	gate_open(&seen_empty);
	OK(caller_result(&closer));
	ck_assert(caller_result(&canceller));
	OK(tpe_pool_destroy(pool));
	ASSERT_RAN(&probe);
	tpe_future_release(source);
	jam_end(&other);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("allocation");
	TCase *tcase = add_native_case(suite, "allocation");

	add_variants(tcase, execute_makes_no_allocation_per_task, ALL_QUEUES, ONLY(CALLER_RUNS));
	tcase_add_loop_test(tcase, creation_without_memory_says_so_and_leaks_nothing, 0,
	                    COUNT_OF(settings));
	add_queues(tcase, submission_without_memory_is_refused_and_the_pool_recovers, ALL_QUEUES);
	add_queues(tcase, shutdown_now_needs_no_memory, HOLDING_QUEUES);
	tcase_add_test(tcase,
	               termination_waits_for_a_continuation_queued_without_memory_for_a_worker);
	return suite;
}
