/* The stealing queue, with tasks that submit tasks. */
#include "fixtures.h"

/* A task that submits children, and then does `afterwards` with its gate. */
struct parent {
	tpe_pool *pool;
	int count;
	struct probe *children;
	tpe_run_fn *afterwards;
	struct gate gate;
};

static void parent_run(void *arg)
{
	struct parent *self = arg;

	for (int i = 0; i < self->count; i++) {
		const tpe_task child = probe_task(&self->children[i]);

		tpe_execute_task(self->pool, &child);
	}
	self->afterwards(&self->gate);
}

static void parent_start(struct parent *parent, tpe_pool *pool, int count, tpe_run_fn *afterwards)
{
	*parent = (struct parent){pool, count, probes_new(count), afterwards, {0}};
	OK(tpe_execute(pool, parent_run, parent));
}

static void await_children_and_finish(struct parent *parent)
{
	for (int i = 0; i < parent->count; i++)
		EVENTUALLY(parent->children[i].runs > 0);
	finish(parent->pool, &parent->gate);
	assert_each_ran_once(parent->children, parent->count);
	free(parent->children);
}

static const int brood_sizes[] = {1, 2, 300, 20000};

START_TEST(no_task_is_stranded_behind_a_blocked_worker)
{
	tpe_pool *pool = pool_of("core=3 queue=stealing");
	struct parent parent;

	ck_assert_int_eq(tpe_pool_prestart(pool, 3), 3);
	parent_start(&parent, pool, brood_sizes[_i], gate_pass);
	await_children_and_finish(&parent);
}
END_TEST

START_TEST(no_task_is_lost_with_its_worker)
{
	struct parent parent;

	parent_start(&parent, pool_of("core=1 queue=stealing"), brood_sizes[_i], exit_run);
	await_children_and_finish(&parent);
}
END_TEST

START_TEST(no_task_is_stranded_by_a_retiring_worker)
{
	struct gate gate = {0};
	struct parent parent;
	tpe_pool *pool = pool_of("core=2 queue=stealing");

	occupy(pool, &gate, 1);
	parent_start(&parent, pool, brood_sizes[_i], gate_pass);
	gate_await_arrivals(&parent.gate, 1);
	OK(tpe_pool_resize(pool, 1, 1));
	gate_open(&parent.gate);
	EVENTUALLY(stats_of(pool).threads == 1);
	gate_open(&gate);
	await_children_and_finish(&parent);
}
END_TEST

START_TEST(a_workers_own_tasks_can_be_counted_removed_and_drained)
{
	const int count = brood_sizes[_i];
	struct parent parent;
	tpe_pool *pool = pool_of("core=1 queue=stealing");

	parent_start(&parent, pool, count, gate_pass);
	gate_await_arrivals(&parent.gate, 1);
	ck_assert_uint_eq(stats_of(pool).queued, count);

	const tpe_task middle = probe_task(&parent.children[count / 2]);

	OK(tpe_pool_remove(pool, &middle));
	ck_assert_int_eq(tpe_pool_remove(pool, &middle), -ENOENT);
	ck_assert_int_eq(tpe_pool_shutdown_now(pool, NULL, NULL), count - 1);
	finish(pool, &parent.gate);
	for (int i = 0; i < count; i++)
		if (parent.children[i].runs || parent.children[i].drops != (i != count / 2))
			ck_abort_msg("child %d had the wrong outcome", i);
	free(parent.children);
}
END_TEST

START_TEST(tasks_for_another_pool_run_there)
{
	tpe_pool *home = pool_of("core=1 queue=stealing");
	struct parent parent = {
	        pool_of("core=1 queue=stealing"), 100, probes_new(100), idle_run, {0}};

	OK(tpe_execute(home, parent_run, &parent));
	ck_assert_uint_eq(stats_at_rest(home).completed, 1);
	OK(tpe_pool_destroy(home));
	await_children_and_finish(&parent);
}
END_TEST

/* Each task submits `fan_out` more, for as long as the budget lasts. */
struct swarm {
	tpe_pool *pool;
	int fan_out;
	atomic_int budget;
	atomic_int runs;
};

static void swarm_run(void *arg)
{
	struct swarm *swarm = arg;

	for (int i = 0; i < swarm->fan_out && atomic_fetch_sub(&swarm->budget, 1) > 0; i++)
		tpe_execute(swarm->pool, swarm_run, swarm);
	atomic_fetch_add(&swarm->runs, 1);
}

START_TEST(a_tree_of_tasks_runs_whole)
{
	enum { COUNT = 100000 };
	static const int workers[] = {1, 2, 16, 300};
	struct swarm swarm = {pool_of("core=%d queue=stealing", workers[_i]), 2, COUNT - 1, 0};

	OK(tpe_execute(swarm.pool, swarm_run, &swarm));
	ck_assert_uint_eq(stats_at_rest(swarm.pool).completed, COUNT);
	ck_assert_int_eq(swarm.runs, COUNT);
	OK(tpe_pool_destroy(swarm.pool));
}
END_TEST

START_TEST(outside_submissions_are_not_starved)
{
	struct swarm swarm = {pool_of("core=1 queue=stealing"), 1, INT_MAX, 0};

	OK(tpe_execute(swarm.pool, swarm_run, &swarm));
	EVENTUALLY(swarm.runs > 10);
	for (int i = 0; i < 10; i++)
		ASSERT_ENDS(submitted(swarm.pool, idle_call, NULL), 0, 0);
	ck_assert_int_gt(atomic_exchange(&swarm.budget, 0), 0);
	OK(tpe_pool_destroy(swarm.pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("stealing");
	TCase *tcase = add_case(suite, "stealing");

	tcase_add_loop_test(tcase, no_task_is_stranded_behind_a_blocked_worker, 0,
	                    COUNT_OF(brood_sizes));
	tcase_add_loop_test(tcase, no_task_is_lost_with_its_worker, 0, COUNT_OF(brood_sizes));
	tcase_add_loop_test(tcase, no_task_is_stranded_by_a_retiring_worker, 0,
	                    COUNT_OF(brood_sizes));
	tcase_add_loop_test(tcase, a_workers_own_tasks_can_be_counted_removed_and_drained, 0,
	                    COUNT_OF(brood_sizes));
	tcase_add_test(tcase, tasks_for_another_pool_run_there);
	tcase_add_loop_test(tcase, a_tree_of_tasks_runs_whole, 0, 4);
	tcase_add_test(tcase, outside_submissions_are_not_starved);
	return suite;
}
