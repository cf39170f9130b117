// What tpe.hpp adds to the C calls: ownership, callables, results and exceptions.
#include <array>
#include <atomic>
#include <future>
#include <pthread.h>
#include <vector>

#include <check.h>
#include <tpe/tpe.hpp>

// From support.h, whose atomics are C only.
extern "C" Suite *make_suite();
extern "C" TCase *add_case(Suite *suite, const char *name);

using namespace std::chrono_literals;

namespace
{

// Holds the one worker of a pool until it is opened. Declare it after the pool.
class blocker
{
public:
	explicit blocker(tpe::pool &pool)
	{
		pool.execute([opened = gate_.get_future()] { opened.wait(); });
	}

	void open()
	{
		gate_.set_value();
	}

private:
	std::promise<void> gate_;
};

template <class F>
int error_from(F function)
{
	try {
		function();
	} catch (const tpe::error &error) {
		return error.code();
	}
	return 0;
}

template <class F>
std::string message_from(F function)
{
	try {
		function();
	} catch (const std::exception &exception) {
		return exception.what();
	}
	return "nothing thrown";
}

#define ASSERT_ERROR(statement, code) ck_assert_int_eq(error_from([&] { statement; }), code)
#define ASSERT_MESSAGE(statement, part)                                                            \
	ck_assert(message_from([&] { statement; }).find(part) != std::string::npos)

int seven()
{
	return 7;
}

START_TEST(results_of_every_kind_come_back)
{
	tpe::pool pool;
	int number = 0;

	ck_assert_int_eq(pool.submit(seven).get(), 7);
	pool.submit([&] { number = 3; }).get();
	ck_assert_int_eq(number, 3);
	ck_assert_ptr_eq(&pool.submit([&]() -> int & { return number; }).get(), &number);
	ck_assert(pool.submit([] { return std::string(100, 'x'); }).get() == std::string(100, 'x'));

	auto pass_on = [owned = std::make_unique<int>(5)]() mutable { return std::move(owned); };
	ck_assert_int_eq(*pool.submit(std::move(pass_on)).get(), 5);
}
END_TEST

START_TEST(callables_of_every_size_run)
{
	static std::atomic<int> sum;
	{
		tpe::pool pool("core=4");
		const std::array<int, 64> large = {1000};
		auto copied = [owned = std::make_shared<int>(100000)] { sum += *owned; };

		pool.execute([] { sum += 1; });
		pool.execute([small = char{10}] { sum += small; });
		pool.execute(+[] { return sum += 100; });
		pool.execute([large] { sum += large[0]; });
		pool.execute([owned = std::make_unique<int>(10000)] { sum += *owned; });
		pool.execute(copied);
		pool.execute(copied);
	}
	ck_assert_int_eq(sum, 211111);
}
END_TEST

START_TEST(get_rethrows_and_works_once)
{
	tpe::pool pool;
	auto future = pool.submit([]() -> int { throw std::out_of_range("too far"); });

	ck_assert(future.valid());
	ASSERT_MESSAGE(future.get(), "too far");
	ck_assert(!future.valid());
	ASSERT_ERROR(future.get(), -EINVAL);
	ASSERT_ERROR(pool.submit([] { tpe_fail(-EIO); }).get(), -EIO);
}
END_TEST

START_TEST(exceptions_reach_on_uncaught)
{
	std::vector<std::exception_ptr> seen;
	tpe_config config = TPE_CONFIG_INIT;

	config.core_threads = 1;
	config.user_data = &seen;
	config.on_uncaught = [](const tpe_task * /*task*/, int error, void *list) {
		static_cast<decltype(seen) *>(list)->push_back(tpe::take_exception(error));
	};
	{
		tpe::pool pool(config);

		pool.execute([] { throw std::runtime_error("small"); });
		pool.execute([text = std::string("large")] { throw std::runtime_error(text); });
		pool.execute([] { tpe_fail(-EIO); });
		pool.submit([] { throw std::runtime_error("for the future alone"); });
	}
	ck_assert_uint_eq(seen.size(), 3);
	ASSERT_MESSAGE(std::rethrow_exception(seen[0]), "small");
	ASSERT_MESSAGE(std::rethrow_exception(seen[1]), "large");
	ASSERT_ERROR(std::rethrow_exception(seen[2]), -EIO);
}
END_TEST

START_TEST(a_task_may_end_its_thread)
{
	const auto token = std::make_shared<int>();
	{
		tpe::pool pool("core=1");

		pool.execute([token] { pthread_exit(nullptr); });
		ASSERT_ERROR(pool.submit([token] { pthread_exit(nullptr); }).get(), -EOWNERDEAD);
		ck_assert_int_eq(pool.submit(seven).get(), 7);
	}
	ck_assert_int_eq(token.use_count(), 1);
}
END_TEST

START_TEST(captures_end_with_the_call)
{
	const auto token = std::make_shared<int>();
	tpe::pool pool;
	auto future = pool.submit([token] {});

	ck_assert(future.wait_for(std::chrono::hours::max()));
	ck_assert_int_eq(token.use_count(), 1);
}
END_TEST

START_TEST(refused_tasks_throw_and_are_freed)
{
	const auto token = std::make_shared<int>();
	tpe::pool pool("core=1 queue=synchronous");
	const blocker worker(pool);

	ASSERT_ERROR(pool.execute([] {}), -EAGAIN);
	ASSERT_ERROR(pool.execute([token] {}), -EAGAIN);
	pool.shutdown();
	ASSERT_ERROR(pool.submit([token] {}), -ESHUTDOWN);
	ck_assert_int_eq(token.use_count(), 1);
}
END_TEST

START_TEST(dropped_tasks_are_freed)
{
	const auto token = std::make_shared<int>();
	{
		tpe::pool pool("core=1");
		const blocker worker(pool);
		auto cancelled = pool.submit([token] {});

		ck_assert(cancelled.cancel());
		ASSERT_ERROR(cancelled.get(), -ECANCELED);
		auto drained = pool.submit([token] {});
		pool.execute([token] {});
		ck_assert_int_eq(pool.shutdown_now(), 2);
		ASSERT_ERROR(drained.get(), -ECANCELED);
	}
	ck_assert_int_eq(token.use_count(), 1);
}
END_TEST

START_TEST(an_abandoned_result_is_freed)
{
	const auto token = std::make_shared<int>();
	{
		tpe::pool pool("core=1");
		const blocker worker(pool);

		pool.submit([&] {
			*token = 1;
			return std::shared_ptr<int>(token);
		});
	}
	ck_assert_int_eq(*token, 1);
	ck_assert_int_eq(token.use_count(), 1);
}
END_TEST

START_TEST(waits_time_out)
{
	tpe::pool pool("core=1");
	blocker worker(pool);
	auto future = pool.submit(seven);

	ck_assert(!future.wait_for(1ms));
	ck_assert(!future.wait_for(std::chrono::hours::min()));
	ck_assert(!pool.await_idle(0.001s));
	worker.open();
	ck_assert(pool.await_idle());
	ck_assert(!pool.await_termination(0s));
	pool.shutdown();
	ck_assert(pool.await_termination());
	ck_assert_int_eq(future.get(), 7);
}
END_TEST

START_TEST(an_interrupted_get_keeps_the_future)
{
	tpe::pool held("core=1");
	blocker worker(held);
	auto inner = held.submit(seven);
	tpe::pool pool;
	std::promise<void> started;
	auto outer = pool.submit([&] {
		started.set_value();
		return error_from([&] { inner.get(); });
	});

	started.get_future().wait();
	ck_assert(!outer.cancel(true));
	ck_assert_int_eq(outer.get(), -EINTR);
	worker.open();
	ck_assert_int_eq(inner.get(), 7);
}
END_TEST

START_TEST(priorities_are_passed_on)
{
	std::string order;
	{
		tpe::pool pool("core=1 queue=priority");
		const blocker worker(pool);

		pool.execute([&] { order += 'c'; });
		pool.submit([&] { order += 'b'; }, 1);
		pool.execute([&] { order += 'a'; }, 2);
	}
	ck_assert_str_eq(order.c_str(), "abc");
}
END_TEST

START_TEST(settings_apply_or_name_their_fault)
{
	tpe::pool pool("core=1");

	ASSERT_MESSAGE(tpe::pool("queue=no-such-queue"), "no-such-queue");
	ASSERT_MESSAGE(pool.tune("colour=red"), "colour");
	pool.tune("core=3");
	ck_assert_int_eq(pool.stats().core_threads, 3);
}
END_TEST

START_TEST(pools_move_and_futures_outlive_them)
{
	tpe::future<int> future;
	tpe::pool first;
	tpe_pool *handle = first.native_handle();
	tpe::pool second(std::move(first));

	ck_assert_ptr_eq(second.native_handle(), handle);
	future = second.submit(seven);
	second = tpe::pool("core=5");
	ck_assert(future.wait_for(0s));
	ck_assert_int_eq(future.get(), 7);
	ck_assert_int_eq(second.stats().core_threads, 5);
}
END_TEST

START_TEST(tasks_may_use_a_pool_that_is_being_destroyed)
{
	int error = 0;
	{
		tpe::pool pool;

		pool.execute([&] {
			while (tpe_pool_state(pool.native_handle()) == TPE_RUNNING)
				tpe_sleep(TPE_MILLISECONDS);
			error = error_from([&] { pool.execute([] {}); });
		});
	}
	ck_assert_int_eq(error, -ESHUTDOWN);
}
END_TEST

START_TEST(a_task_that_destroys_its_pool_shuts_it_down)
{
	auto pool = std::make_unique<tpe::pool>();
	tpe_pool *handle = pool->native_handle();
	std::promise<void> submitted;
	auto future = pool->submit([&] {
		submitted.get_future().wait();
		pool.reset();
	});

	submitted.set_value();
	future.get();
	ck_assert_int_eq(tpe_pool_await_termination(handle, 30 * TPE_SECONDS), 0);
	ck_assert_int_eq(tpe_pool_destroy(handle), 0);
}
END_TEST

} // namespace

Suite *make_suite()
{
	Suite *suite = suite_create("tpe.hpp");
	TCase *tests = add_case(suite, "c++");

	for (const TTest *test :
	     {results_of_every_kind_come_back, callables_of_every_size_run,
	      get_rethrows_and_works_once, exceptions_reach_on_uncaught, a_task_may_end_its_thread,
	      captures_end_with_the_call, refused_tasks_throw_and_are_freed,
	      dropped_tasks_are_freed, an_abandoned_result_is_freed, waits_time_out,
	      an_interrupted_get_keeps_the_future, priorities_are_passed_on,
	      settings_apply_or_name_their_fault, pools_move_and_futures_outlive_them,
	      tasks_may_use_a_pool_that_is_being_destroyed,
	      a_task_that_destroys_its_pool_shuts_it_down})
		tcase_add_test(tests, test);
	return suite;
}
