// Workloads that time a stream of tasks, from the first submission to the end of the last task.
#include "pool.hpp"
#include "tally.hpp"

#include <algorithm>
#include <thread>
#include <vector>

namespace bench::workload
{
namespace
{

// Shares `count` among threads that start together, the caller being one of them.
Nanos produce(std::size_t producers, std::size_t count,
              const std::function<void(std::size_t)> &submit_share)
{
	std::atomic<std::size_t> absent{producers};
	std::vector<std::thread> others;

	for (std::size_t i = 1; i < producers; i++)
		others.emplace_back([&] {
			absent--;
			while (absent != 0)
				std::this_thread::yield();
			submit_share(count / producers);
		});
	while (absent != 1)
		std::this_thread::yield();
	return timed([&] {
		absent--;
		submit_share(count / producers + count % producers);
		for (std::thread &other : others)
			other.join();
		tally::await(count);
	});
}

void measure_stream(const Options &options, const std::function<void(std::size_t)> &submit_share)
{
	const std::size_t producers = options.number("producers", 1);

	require(producers > 0, "producers must be at least 1");
	measure(options,
	        [&](std::size_t count) { return produce(producers, count, submit_share); });
}

void measure_copies(Pool &pool, const Options &options, Task task)
{
	measure_stream(options, [&pool, task](std::size_t share) {
		for (std::size_t i = 0; i < share; i++)
			pool.execute(task);
	});
}

void busy_task(void *nanoseconds)
{
	const Nanos end = now() + static_cast<Nanos>(from_arg(nanoseconds));

	while (now() < end) {
	}
	tally::add();
}

void sleeping_task(void *nanoseconds)
{
	sleep_for(static_cast<Nanos>(from_arg(nanoseconds)));
	tally::add();
}

void *task_length(const Options &options)
{
	return to_arg(options.number("us", 1) * microsecond);
}

Pool *tree_pool = nullptr;

void tree_task(void *size)
{
	const std::size_t below = from_arg(size) - 1;

	for (const std::size_t half : {below / 2, below - below / 2})
		if (half != 0)
			tree_pool->spawn({tree_task, to_arg(half)});
	tally::add();
}

// Each key's next turn. Only the pool's ordering guards it.
struct alignas(64) Turn {
	std::uint32_t next = 0;
};
std::vector<Turn> turns;

void keyed_task(void *key_and_turn)
{
	const std::uintptr_t packed = from_arg(key_and_turn);

	require(turns[packed >> 32U].next++ == static_cast<std::uint32_t>(packed),
	        "a key's tasks ran out of order");
	tally::add();
}

} // namespace

void empty(Pool &pool, const Options &options)
{
	measure_copies(pool, options, {empty_task, nullptr});
}

void busy(Pool &pool, const Options &options)
{
	measure_copies(pool, options, {busy_task, task_length(options)});
}

void sleeping(Pool &pool, const Options &options)
{
	measure_copies(pool, options, {sleeping_task, task_length(options)});
}

void batch(Pool &pool, const Options &options)
{
	if (options.number("single", 0) != 0)
		return empty(pool, options);
	measure_stream(options, [&pool](std::size_t share) {
		for (std::size_t done = 0; done < share; done += batch_size)
			pool.execute_batch({empty_task, nullptr},
			                   std::min(batch_size, share - done));
	});
}

void priority(Pool &pool, const Options &options)
{
	const std::size_t shift = 31 - std::min<std::size_t>(options.number("bits", 3), 31);

	measure_stream(options, [&pool, shift](std::size_t share) {
		for (std::size_t i = 0; i < share; i++)
			pool.execute_ranked({empty_task, nullptr},
			                    static_cast<int>(scatter(i) >> shift));
	});
}

void tree(Pool &pool, const Options &options)
{
	tree_pool = &pool;
	measure(options, [&pool](std::size_t count) {
		return produce(1, count, [&pool](std::size_t size) {
			pool.execute({tree_task, to_arg(size)});
		});
	});
}

void keyed(Pool &pool, const Options &options)
{
	const std::size_t keys = options.number("keys", 1000);
	std::size_t key = 0;
	std::uint32_t turn = 0;

	require(keys > 0, "keys must be at least 1");
	turns.resize(keys);
	pool.prepare_keys(keys);
	measure(options, [&](std::size_t count) {
		return produce(1, count, [&](std::size_t share) {
			for (std::size_t i = 0; i < share; i++) {
				pool.execute_keyed(key, {keyed_task, to_arg(key << 32U | turn)});
				if (++key == keys) {
					key = 0;
					turn++;
				}
			}
		});
	});
}

void futures(Pool &pool, const Options &options)
{
	measure(options, [&pool](std::size_t count) {
		return timed([&] {
			for (std::size_t done = 0; done < count; done += futures_at_once) {
				const std::size_t wave = std::min(futures_at_once, count - done);

				for (std::size_t slot = 0; slot < wave; slot++)
					pool.submit(slot, done + slot);
				for (std::size_t slot = 0; slot < wave; slot++)
					require(pool.get(slot) == done + slot,
					        "a future had the wrong result");
			}
		});
	});
}

} // namespace bench::workload
