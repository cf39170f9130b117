#include "pool.hpp"

#include "tally.hpp"

#include <condition_variable>
#include <mutex>
#include <utility>

namespace bench
{

void Pool::spawn(Task task)
{
	execute(task);
}

void Pool::execute_batch(Task /*task*/, std::size_t /*copies*/)
{
	fail("this pool has no batches");
}

void Pool::execute_ranked(Task /*task*/, int /*priority*/)
{
	fail("this pool has no priorities");
}

void Pool::prepare_keys(std::size_t /*keys*/)
{
}

void Pool::execute_keyed(std::size_t /*key*/, Task /*task*/)
{
	fail("this pool has no keys");
}

void Pool::submit(std::size_t /*slot*/, std::size_t /*value*/)
{
	fail("this pool has no futures");
}

std::size_t Pool::get(std::size_t /*slot*/)
{
	fail("this pool has no futures");
}

void empty_task(void * /*unused*/)
{
	tally::add();
}

namespace
{

std::mutex gate_lock;
std::condition_variable arrived, opened;
std::size_t held = 0; // guarded by gate_lock; 0 opens the gate

void wait_at_gate(void * /*unused*/)
{
	std::unique_lock guard(gate_lock);

	held++;
	arrived.notify_one();
	opened.wait(guard, [] { return held == 0; });
	tally::add();
}

// Returns how many workers it let go.
std::size_t open_gate()
{
	const std::lock_guard guard(gate_lock);

	opened.notify_all();
	return std::exchange(held, 0);
}

void lifecycle(PoolFactory factory, const Options &options)
{
	measure(options, [&](std::size_t count) {
		return timed([&] {
			for (std::size_t i = 0; i < count; i++) {
				const auto pool = factory(options);

				hold_workers(*pool, options.workers());
				open_gate();
			}
			tally::await(count * options.workers());
		});
	});
}

} // namespace

void hold_workers(Pool &pool, std::size_t workers)
{
	for (std::size_t wanted = 1; wanted <= workers; wanted++) {
		pool.execute({wait_at_gate, nullptr});
		std::unique_lock guard(gate_lock);
		arrived.wait(guard, [wanted] { return held == wanted; });
	}
}

void release_workers(std::size_t backlog)
{
	tally::await(open_gate() + backlog);
}

Workloads pool_workloads(PoolFactory factory)
{
	const auto on_started_pool = [factory](void (*body)(Pool &, const Options &)) {
		return [factory, body](const Options &options) {
			const auto pool = factory(options);

			hold_workers(*pool, options.workers());
			release_workers();
			body(*pool, options);
		};
	};

	return {
	        {"empty", on_started_pool(workload::empty)},
	        {"busy", on_started_pool(workload::busy)},
	        {"sleeping", on_started_pool(workload::sleeping)},
	        {"batch", on_started_pool(workload::batch)},
	        {"priority", on_started_pool(workload::priority)},
	        {"tree", on_started_pool(workload::tree)},
	        {"keyed", on_started_pool(workload::keyed)},
	        {"futures", on_started_pool(workload::futures)},
	        {"round-trip", on_started_pool(workload::round_trip)},
	        {"sparse", on_started_pool(workload::sparse)},
	        {"memory", on_started_pool(workload::memory)},
	        {"idle", on_started_pool(workload::idle)},
	        {"lifecycle", [factory](const Options &options) { lifecycle(factory, options); }},
	};
}

} // namespace bench
