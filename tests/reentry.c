/* Every kind of callback may call its pool, and none can wait for it. */
#include "suite.h"

enum site {
	TASK,
	BEFORE,
	AFTER,
	UNCAUGHT,
	THREAD_START,
	THREAD_EXIT,
	SHUTDOWN,
	TERMINATED,
	HANDLER,
	CALLER_RAN,
	DROP,
	RECLAIM,
	FACTORY,
	SITES
};

static tpe_pool *pool;
static enum site chosen_site;
static atomic_bool visited;
static int destroyed, awaited, awaited_idle, harmless_failures;

/* Calls the pool, the first time that the chosen callback runs. */
static void visit(enum site site)
{
	const tpe_task absent = {.run = increment};
	tpe_stats stats = TPE_STATS_INIT;

	if (site != chosen_site || atomic_exchange(&visited, true))
		return;
	destroyed = tpe_pool_destroy(pool);
	awaited = await_termination(pool);
	awaited_idle = await_idle(pool);
	/* Each of these would hang if the callback ran under a lock that it needs. */
	harmless_failures =
	        (tpe_pool_stats(pool, &stats) != 0) + (tpe_pool_resize(pool, 1, 1) != 0) +
	        (tpe_pool_set_keep_alive(pool, TPE_HOURS, false) != 0) +
	        (tpe_pool_remove(pool, &absent) != -ENOENT) + (tpe_pool_prestart(pool, 1) != 0);
}

static void failing_task(void *gate)
{
	visit(TASK);
	gate_pass(gate);
	tpe_fail(-EIO);
}

static void visit_from(void *site)
{
	visit((enum site)(intptr_t)site);
}

static void before(const tpe_task *task UNUSED, void *data UNUSED)
{
	visit(BEFORE);
}

static void after(const tpe_task *task UNUSED, int error UNUSED, void *data UNUSED)
{
	visit(AFTER);
}

static void uncaught(const tpe_task *task UNUSED, int error UNUSED, void *data UNUSED)
{
	visit(UNCAUGHT);
}

static void thread_start(void *data UNUSED)
{
	visit(THREAD_START);
}

static void thread_exit(void *data UNUSED)
{
	visit(THREAD_EXIT);
}

static void shut_down(tpe_pool *own UNUSED, void *data UNUSED)
{
	visit(SHUTDOWN);
}

static void terminated(tpe_pool *own UNUSED, void *data UNUSED)
{
	visit(TERMINATED);
}

static int reject(void *self UNUSED, tpe_pool *own UNUSED, const tpe_task *task,
                  tpe_reject_reason reason UNUSED)
{
	visit(HANDLER);
	return tpe_task_run(task);
}

static void drop(void *arg UNUSED, int why UNUSED)
{
	visit(DROP);
}

static void reclaim(const tpe_task *task UNUSED, void *context UNUSED)
{
	visit(RECLAIM);
}

START_TEST(a_callback_can_call_its_pool_but_not_wait_for_it)
{
	const tpe_policy_ops policy = {
	        .struct_size = sizeof(policy), .name = "runs", .reject = reject};
	struct test_factory factory = {.on_spawn = visit_from, .context = (void *)FACTORY};
	tpe_config config = config_with_factory(&factory);
	const tpe_task queued = {.run = do_nothing, .drop = drop};
	struct gate gate = {0};

	config.settings = "core=1 max=1 queue=bounded:1";
	config.policy_ops = &policy;
	config.before_execute = before;
	config.after_execute = after;
	config.on_uncaught = uncaught;
	config.on_thread_start = thread_start;
	config.on_thread_exit = thread_exit;
	config.on_shutdown = shut_down;
	config.on_terminated = terminated;
	chosen_site = _i;
	visited = false;
	pool = pool_from(&config);

	OK(tpe_execute(pool, failing_task, &gate));
	gate_await_arrivals(&gate, 1);
	OK(tpe_execute_task(pool, &queued));
	OK(tpe_execute(pool, visit_from, (void *)CALLER_RAN));
	ck_assert_int_eq(tpe_pool_state(pool), TPE_RUNNING);
	ck_assert_int_eq(tpe_pool_shutdown_now(pool, _i == RECLAIM ? reclaim : NULL, NULL), 1);
	gate_open(&gate);
	OK(tpe_pool_destroy(pool));

	ck_assert(visited);
	ck_assert_int_eq(destroyed, -EDEADLK);
	ck_assert_int_eq(awaited, -EDEADLK);
	ck_assert_int_eq(awaited_idle, -EDEADLK);
	ck_assert_int_eq(harmless_failures, 0);
}
END_TEST

START_TEST(a_refused_self_join_leaves_the_pool_working)
{
	caller_fn *const joins[] = {destroy_pool, await_termination, await_idle};
	tpe_pool *own = variant_pool(_i, "core=1 max=4");

	for (int i = 0; i < COUNT_OF(joins); i++)
		ck_assert_int_eq(result_in_task(own, joins[i], own), -EDEADLK);
	ck_assert_int_eq(tpe_pool_state(own), TPE_RUNNING);
	ck_assert_uint_eq(settled_stats(own).completed, COUNT_OF(joins));
	OK(tpe_pool_destroy(own));
}
END_TEST

struct detour {
	tpe_pool *through, *own;
	int result;
};

static void destroy_own_pool(void *detour)
{
	struct detour *self = detour;

	self->result = tpe_pool_destroy(self->own);
}

static int take_detour(void *detour)
{
	return tpe_execute(((struct detour *)detour)->through, destroy_own_pool, detour);
}

START_TEST(a_self_join_is_seen_through_another_pool)
{
	struct jam other;

	jam_start(&other, _i, NULL);
	struct detour detour = {.through = other.pool, .own = pool_of("core=1")};

	OK(result_in_task(detour.own, take_detour, &detour));
	ck_assert_int_eq(detour.result, -EDEADLK);
	OK(tpe_pool_destroy(detour.own));
	jam_end(&other);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("reentry");
	TCase *tcase = add_case(suite, "reentry");

	tcase_add_loop_test(tcase, a_callback_can_call_its_pool_but_not_wait_for_it, 0, SITES);
	add_queues(tcase, a_refused_self_join_leaves_the_pool_working, ALL_QUEUES);
	add_variants(tcase, a_self_join_is_seen_through_another_pool, ONLY(SYNCHRONOUS),
	             ONLY(CALLER_RUNS));
	return suite;
}
