// Timers, overload and large backlogs. Chores.java has those that the JDK can do too.
#include "harness/tally.hpp"
#include "libtpe.hpp"

#include <algorithm>
#include <thread>
#include <vector>

namespace bench
{
namespace
{

void timers(const Options &options)
{
	const Libtpe pool(options);
	const bool cancel_oldest = options.number("oldest", 0) != 0;
	std::vector<tpe_future *> pending(options.number("pending", 100000));
	std::size_t scheduled = 0;
	std::size_t slot = 0;
	const auto schedule = [&](tpe_future *&timer) {
		const tpe_duration delay = TPE_HOURS + scatter(scheduled++) * TPE_MICROSECONDS;

		check(tpe_schedule(pool.handle(), delay, identity_call, nullptr, &timer));
	};
	const auto cancel = [](tpe_future *timer) {
		require(tpe_future_cancel(timer, false), "a timer could not be cancelled");
		tpe_future_release(timer);
	};
	// A timer due now ends only after any work that was left to the timer thread.
	const auto flush = [&] {
		tpe_future *last = nullptr;

		check(tpe_schedule(pool.handle(), 0, identity_call, nullptr, &last));
		check(tpe_future_get(last, TPE_FOREVER, nullptr));
		tpe_future_release(last);
	};

	require(!pending.empty(), "pending must be at least 1");
	flush();
	const double before = resident_bytes();
	std::for_each(pending.begin(), pending.end(), schedule);
	report("bytes", (resident_bytes() - before) / static_cast<double>(pending.size()));
	measure(options, [&](std::size_t count) {
		return timed([&] {
			for (std::size_t i = 0; i < count; i++) {
				cancel(pending[slot]);
				schedule(pending[slot]);
				if (cancel_oldest && ++slot == pending.size())
					slot = 0;
			}
			flush();
		});
	});
	std::for_each(pending.begin(), pending.end(), cancel);
}

// Every task counts once, whether it runs, is dropped or is refused.
void reject(const Options &options)
{
	Libtpe pool(options);
	const tpe_task task{empty_task, nullptr, [](void *, int) { tally::add(); }, 0, 0};
	const std::size_t capacity = pool.stats().capacity;
	std::size_t rejected = 0;

	require(capacity != UINT64_MAX, "give a bounded queue");
	hold_workers(pool, options.workers());
	for (std::size_t i = 0; i < capacity; i++)
		check(tpe_execute_task(pool.handle(), &task));
	measure(options, [&](std::size_t count) {
		rejected += count;
		return timed([&] {
			for (std::size_t i = 0; i < count; i++)
				if (tpe_execute_task(pool.handle(), &task) == -EAGAIN)
					tally::add();
			tally::await(count);
		});
	});
	require(pool.stats().rejected == rejected, "a task was not rejected");
	release_workers(capacity);
}

// Each trial gets a new pool whose workers are held, and must release them.
template <Nanos (*trial)(Libtpe &, std::size_t)>
void on_held_pool(const Options &options)
{
	measure(options, [&](std::size_t count) {
		Libtpe pool(options);

		hold_workers(pool, options.workers());
		return trial(pool, count);
	});
}

void queue_numbered_tasks(Libtpe &pool, std::size_t count)
{
	for (std::size_t i = 0; i < count; i++)
		pool.execute({empty_task, to_arg(i)});
}

void remove_numbered_task(const Libtpe &pool, std::size_t number)
{
	const tpe_task task{empty_task, to_arg(number), nullptr, 0, 0};

	check(tpe_pool_remove(pool.handle(), &task));
}

Nanos shutdown_now(Libtpe &pool, std::size_t count)
{
	const auto reclaim = [](const tpe_task *, void *) { tally::add(); };

	queue_numbered_tasks(pool, count);
	const Nanos elapsed =
	        timed([&] { tpe_pool_shutdown_now(pool.handle(), reclaim, nullptr); });
	require(pool.stats().returned == count, "not every task came back");
	release_workers(count);
	return elapsed;
}

Nanos remove_each(Libtpe &pool, std::size_t count)
{
	queue_numbered_tasks(pool, count);
	const Nanos elapsed = timed([&] {
		for (std::size_t i = 0; i < count; i++)
			remove_numbered_task(pool, i);
	});
	release_workers();
	return elapsed;
}

Nanos remove_last(Libtpe &pool, std::size_t count)
{
	queue_numbered_tasks(pool, count);
	const Nanos elapsed = timed([&] { remove_numbered_task(pool, count - 1); });
	release_workers(count - 1);
	return elapsed;
}

// Timed until the pool is rid of the futures, since cancelling may only mark them.
Nanos cancel_futures(Libtpe &pool, std::size_t count)
{
	std::vector<tpe_future *> futures(count);

	for (tpe_future *&future : futures)
		check(tpe_submit(pool.handle(), identity_call, nullptr, &future));
	return timed([&] {
		for (tpe_future *future : futures) {
			require(tpe_future_cancel(future, false),
			        "a future could not be cancelled");
			tpe_future_release(future);
		}
		pool.execute({empty_task, nullptr});
		release_workers(1);
	});
}

// Times filling and draining a backlog, and reports its memory at the fullest.
void measure_backlog(Libtpe &pool, const Options &options,
                     const std::function<void(std::size_t index)> &add_task)
{
	const double before = resident_bytes();
	double bytes_each = 0;

	measure(options, [&](std::size_t count) {
		hold_workers(pool, options.workers());
		const Nanos filling = timed([&] {
			for (std::size_t i = 0; i < count; i++)
				add_task(i);
		});
		bytes_each = (resident_bytes() - before) / static_cast<double>(count);
		return filling + timed([&] { release_workers(count); });
	});
	report("bytes", bytes_each);
}

void live_keys(const Options &options)
{
	Libtpe pool(options);

	measure_backlog(pool, options, [&](std::size_t key) {
		pool.execute_keyed(key, {empty_task, nullptr});
	});
}

void large_group(const Options &options)
{
	Libtpe pool(options);
	tpe_group *group = nullptr;

	check(tpe_group_create(&group, pool.handle()));
	measure_backlog(pool, options,
	                [&](std::size_t) { check(tpe_group_execute(group, empty_task, nullptr)); });
	check(tpe_group_wait(group, TPE_FOREVER));
	tpe_group_destroy(group);
}

// With stats=0 the polling thread wakes as often but asks nothing, which is the fair reference.
void polled(const Options &options)
{
	Libtpe pool(options);
	const bool read_stats = options.number("stats", 1) != 0;
	std::atomic<bool> finished{false};

	tpe_pool_prestart(pool.handle(), INT_MAX);
	std::thread poller([&] {
		while (!finished) {
			if (read_stats)
				pool.stats();
			sleep_for(100 * microsecond);
		}
	});
	workload::empty(pool, options);
	finished = true;
	poller.join();
}

} // namespace

Workloads libtpe_chores()
{
	return {
	        {"timers", timers},
	        {"reject", reject},
	        {"shutdown-now", on_held_pool<shutdown_now>},
	        {"remove-each", on_held_pool<remove_each>},
	        {"remove-last", on_held_pool<remove_last>},
	        {"cancel", on_held_pool<cancel_futures>},
	        {"live-keys", live_keys},
	        {"group", large_group},
	        {"polled", polled},
	};
}

} // namespace bench
