/* tpe_pool_dump(). This program exports its symbols, so that dladdr() can name them. */
#include "fixtures.h"

#include <unistd.h>

struct post {
	struct gate gate;
	atomic_int tid;
};

void named_run(void *post)
{
	((struct post *)post)->tid = gettid();
	gate_pass(&((struct post *)post)->gate);
}

int named_call(void *post, void **result)
{
	named_run(post);
	return idle_call(post, result);
}

static void nameless_run(void *post)
{
	named_run(post);
}

static void assert_dump(tpe_pool *pool, const char *present, const char *absent)
{
	char *text = NULL;

	OK(tpe_pool_dump(pool, &text));
	ASSERT_CONTAINS(text, present);
	ck_assert_msg(!strstr(text, absent), "\"%s\" in:\n%s", absent, text);
	free(text);
}

START_TEST(the_first_line_describes_the_pool)
{
	struct gate gate = {0};
	tpe_pool *pool = pool_of("core=2");
	char *text = NULL;

	ck_assert_int_eq(tpe_pool_dump(NULL, &text), -EINVAL);
	ck_assert_int_eq(tpe_pool_dump(pool, NULL), -EINVAL);
	assert_dump(pool, "pool running: 0 threads, 0 active, 0 queued\n", "worker");
	occupy(pool, &gate, 2);
	for (int i = 0; i < 3; i++)
		OK(tpe_execute(pool, idle_run, NULL));
	OK(tpe_pool_shutdown(pool));
	assert_dump(pool, ": 2 threads, 2 active, 3 queued\n", "pool running");
	gate_open(&gate);
	OK(tpe_pool_await_termination(pool, PATIENCE));
	assert_dump(pool, "pool terminated: 0 threads", "worker");
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_worker_is_stuck_only_while_in_the_same_task)
{
	struct post first = {0};
	struct post second = {0};
	tpe_pool *pool = pool_of("core=1");
	char line[64];

	OK(tpe_execute(pool, named_run, &first));
	OK(tpe_execute(pool, named_run, &second));
	gate_await_arrivals(&first.gate, 1);
	snprintf(line, sizeof(line), "\nworker 0 tid %d running named_run (", first.tid);
	assert_dump(pool, line, "stuck");
	let_pass(BRIEFLY);
	assert_dump(pool, ") stuck for ", "stuck for 0.000s");
	gate_open(&first.gate);
	gate_await_arrivals(&second.gate, 1);
	assert_dump(pool, line, "stuck");
	gate_open(&second.gate);
	OK(tpe_pool_await_idle(pool, PATIENCE));
	snprintf(line, sizeof(line), "\nworker 0 tid %d idle\n", first.tid);
	assert_dump(pool, line, "stuck");
	assert_dump(pool, line, "stuck");
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(wrappers_show_the_submitters_function)
{
	enum { FUTURE, TIMER, GROUP, KEYED, DEADLINE, PLAIN };
	struct post post = {0};
	const tpe_task task = {.run = named_run, .arg = &post};
	tpe_pool *pool = pool_of("core=1 histograms=%d", _i % 2);
	tpe_group *group = NULL;
	const int kind = _i / 2;

	OK(tpe_group_create(&group, pool));
	if (kind == FUTURE)
		OK(tpe_submit(pool, named_call, &post, NULL));
	else if (kind == TIMER)
		OK(tpe_schedule(pool, 1, named_call, &post, NULL));
	else if (kind == GROUP)
		OK(tpe_group_execute(group, named_run, &post));
	else if (kind == KEYED)
		OK(tpe_execute_keyed(pool, 1, &task));
	else if (kind == DEADLINE)
		OK(tpe_execute_within(pool, &task, TPE_HOURS));
	else
		OK(tpe_execute_task(pool, &task));
	gate_await_arrivals(&post.gate, 1);
	assert_dump(pool, kind <= TIMER ? "running named_call (" : "running named_run (", "idle");
	finish(pool, &post.gate);
	tpe_group_destroy(group);
}
END_TEST

START_TEST(a_static_function_is_shown_by_file_and_offset)
{
	struct post post = {0};
	tpe_pool *pool = pool_of("core=1");

	OK(tpe_execute(pool, nameless_run, &post));
	gate_await_arrivals(&post.gate, 1);
	assert_dump(pool, "dump+0x", "named_");
	finish(pool, &post.gate);
}
END_TEST

START_TEST(it_is_safe_while_workers_come_and_go)
{
	tpe_pool *pool = pool_of("core=0 max=8 keep-alive=0 queue=synchronous policy=block");

	for (int i = 0; i < 300; i++) {
		OK(tpe_execute(pool, i % 3 ? idle_run : exit_run, NULL));
		OK(tpe_submit(pool, idle_call, NULL, NULL));
		assert_dump(pool, "pool running: ", "tid 0 running");
	}
	OK(tpe_pool_destroy(pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("dump");
	TCase *tcase = add_case(suite, "dump");

	tcase_add_test(tcase, the_first_line_describes_the_pool);
	tcase_add_test(tcase, a_worker_is_stuck_only_while_in_the_same_task);
	tcase_add_loop_test(tcase, wrappers_show_the_submitters_function, 0, 12);
	tcase_add_test(tcase, a_static_function_is_shown_by_file_and_offset);
	tcase_add_test(tcase, it_is_safe_while_workers_come_and_go);
	return suite;
}
