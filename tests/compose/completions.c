/* The completion queue. */
#include "fixtures.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

static tpe_completions *queue_new(void)
{
	tpe_completions *queue = NULL;

	OK(tpe_completions_create(&queue));
	return queue;
}

static bool readable(const tpe_completions *queue)
{
	return poll(&(struct pollfd){tpe_completions_fd(queue), POLLIN, 0}, 1, 0) == 1;
}

static int edge_triggered(const tpe_completions *queue)
{
	const int epoll = epoll_create1(EPOLL_CLOEXEC);

	OK(epoll_ctl(epoll, EPOLL_CTL_ADD, tpe_completions_fd(queue),
	             &(struct epoll_event){.events = EPOLLIN | EPOLLET}));
	return epoll;
}

static bool edge_within(int epoll, tpe_duration timeout)
{
	return epoll_wait(epoll, &(struct epoll_event){0}, 1, (int)(timeout / TPE_MILLISECONDS)) ==
	       1;
}

START_TEST(bad_arguments_are_refused)
{
	tpe_completions *queue = queue_new();
	tpe_pool *pool = pool_of("core=1");
	tpe_future *future = submitted(pool, idle_call, NULL);
	tpe_completion entry;

	ck_assert_int_eq(tpe_completions_create(NULL), -EINVAL);
	ck_assert_int_eq(tpe_completions_watch(NULL, future, NULL), -EINVAL);
	ck_assert_int_eq(tpe_completions_watch(queue, NULL, NULL), -EINVAL);
	ck_assert_int_eq(tpe_completions_fd(NULL), -EINVAL);
	ck_assert_uint_eq(tpe_completions_take(NULL, &entry, 1), 0);
	ck_assert_uint_eq(tpe_completions_take(queue, &entry, 1), 0);
	tpe_completions_destroy(NULL);
	tpe_completions_destroy(queue);
	tpe_future_release(future);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(running_out_of_descriptors_is_an_error)
{
	tpe_completions *queue = NULL;
	struct rlimit saved;

	OK(getrlimit(RLIMIT_NOFILE, &saved));
	OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, saved.rlim_max}));

	const int error = tpe_completions_create(&queue);

	OK(setrlimit(RLIMIT_NOFILE, &saved));
	ck_assert_int_eq(error, -EMFILE);
}
END_TEST

START_TEST(every_kind_of_end_arrives_oldest_first)
{
	static tpe_call_fn *const calls[] = {idle_call, idle_call, fail_call, exit_call};
	static const int statuses[] = {-ECANCELED, 0, -TPE_EFAILED, -TPE_EFAILED};
	struct gate gate = {0};
	tpe_pool *pool = held_pool(&gate, "queue=unbounded");
	tpe_completions *queue = queue_new();
	tpe_future *futures[4];
	tpe_completion entries[5];

	for (int i = 0; i < 4; i++) {
		futures[i] = submitted(pool, calls[i], NULL);
		OK(tpe_completions_watch(queue, futures[i], &futures[i]));
	}
	ck_assert(!readable(queue));
	ck_assert(tpe_future_cancel(futures[0], false));
	ck_assert(readable(queue));
	release_all(futures, 4);
	finish(pool, &gate);
	ck_assert_uint_eq(tpe_completions_take(queue, entries, 0), 0);
	ck_assert_uint_eq(tpe_completions_take(queue, entries, 3), 3);
	ck_assert(readable(queue));
	ck_assert_uint_eq(tpe_completions_take(queue, entries + 3, 2), 1);
	ck_assert(!readable(queue));
	for (int i = 0; i < 4; i++) {
		ck_assert_ptr_eq(entries[i].tag, &futures[i]);
		ck_assert_int_eq(tpe_future_get(entries[i].future, 0, NULL), statuses[i]);
		tpe_future_release(entries[i].future);
	}
	tpe_completions_destroy(queue);
}
END_TEST

START_TEST(many_results_make_one_wake_up)
{
	tpe_pool *pool = pool_of("core=1");
	tpe_future *future = submitted(pool, idle_call, NULL);
	tpe_completions *queue = queue_new();
	const int epoll = edge_triggered(queue);

	OK(tpe_pool_destroy(pool));
	for (int i = 0; i < 10; i++) {
		OK(tpe_completions_watch(queue, future, NULL));
		ck_assert_int_eq(edge_within(epoll, 0), i == 0);
	}
	OK(close(epoll));
	tpe_completions_destroy(queue);
	tpe_future_release(future);
}
END_TEST

START_TEST(destroy_releases_ended_and_pending_futures)
{
	struct gate gate = {0};
	struct probe probes[] = {{0}, {.gate = &gate}};
	tpe_pool *pool = pool_of("core=1");
	tpe_completions *queue = queue_new();
	const int descriptor = tpe_completions_fd(queue);

	for (int i = 0; i < 2; i++) {
		const tpe_call call = {sizeof(call), probe_call, &probes[i], probe_dispose, 0, 0};
		tpe_future *future = NULL;

		OK(tpe_submit_call(pool, &call, &future));
		OK(tpe_completions_watch(queue, future, NULL));
		tpe_future_release(future);
	}
	gate_await_arrivals(&gate, 1);
	ck_assert_int_eq(probes[0].drops, 0);
	ck_assert_int_eq(fcntl(descriptor, F_GETFD), FD_CLOEXEC);
	tpe_completions_destroy(queue);
	ck_assert_int_eq(fcntl(descriptor, F_GETFD), -1);
	ck_assert_int_eq(probes[0].drops, 1);
	ck_assert_int_eq(probes[1].drops, 0);
	finish(pool, &gate);
	ck_assert_int_eq(probes[1].drops, 1);
	ck_assert_int_eq(probes[0].why + probes[1].why, 0);
}
END_TEST

START_TEST(an_edge_triggered_loop_misses_nothing)
{
	enum { COUNT = 20000, IN_FLIGHT = 16, TAKE = 5 };
	tpe_pool *pool = pool_of("core=8");
	tpe_completions *queue = queue_new();
	struct probe *probes = probes_new(COUNT);
	const int epoll = edge_triggered(queue);
	tpe_completion entries[TAKE];

	for (int sent = 0, received = 0; received < COUNT;) {
		for (tpe_future *future; sent < COUNT && sent - received < IN_FLIGHT; sent++) {
			if (tpe_submit(pool, idle_call, NULL, &future) != 0 ||
			    tpe_completions_watch(queue, future, &probes[sent]) != 0)
				ck_abort_msg("call %d was refused", sent);
			tpe_future_release(future);
		}
		if (!edge_within(epoll, PATIENCE))
			ck_abort_msg("no wake-up after %d results", received);
		for (size_t taken = TAKE; taken == TAKE; received += (int)taken) {
			taken = tpe_completions_take(queue, entries, TAKE);
			for (size_t i = 0; i < taken; i++) {
				probe_run(entries[i].tag);
				tpe_future_release(entries[i].future);
			}
		}
	}
	OK(tpe_pool_destroy(pool));
	assert_each_ran_once(probes, COUNT);
	OK(close(epoll));
	tpe_completions_destroy(queue);
	free(probes);
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("completions");
	TCase *tcase = add_case(suite, "completions");
	TCase *native = add_case(suite, "native");

	tcase_set_tags(native, "native");
	tcase_add_test(tcase, bad_arguments_are_refused);
	tcase_add_test(native, running_out_of_descriptors_is_an_error);
	tcase_add_test(tcase, every_kind_of_end_arrives_oldest_first);
	tcase_add_test(tcase, many_results_make_one_wake_up);
	tcase_add_test(tcase, destroy_releases_ended_and_pending_futures);
	tcase_add_test(tcase, an_edge_triggered_loop_misses_nothing);
	return suite;
}
