#include "loop.hpp"

#include "tally.hpp"

#include <algorithm>

namespace bench
{
namespace
{

constexpr std::size_t heavy_cost = 16;
std::size_t first_heavy_item = 0;

void take_steps(std::size_t steps)
{
	for (std::size_t i = 0; i < steps; i++) {
		std::uint64_t hash = i * 0x9e3779b97f4a7c15U;

		hash ^= hash >> 29U;
		// Keeps compilers from dropping or vectorizing the step.
		asm volatile("" : : "r"(hash * hash));
	}
}

// The sum of index + 1 over the items before `end`. Counting by it shows a misplaced range too.
std::uint64_t checksum(std::uint64_t end)
{
	return end * (end + 1) / 2;
}

} // namespace

void loop_body(std::size_t begin, std::size_t end)
{
	const std::size_t split = std::clamp(first_heavy_item, begin, end);

	take_steps(split - begin + (end - split) * heavy_cost);
	tally::add(checksum(end) - checksum(begin));
}

void measure_loop(const Options &options,
                  const std::function<void(std::size_t items)> &parallel_for)
{
	const std::size_t items = options.number("items", 1000000);
	const std::size_t warm_up_items = std::min<std::size_t>(items, 1000000);
	const Nanos run_time = options.run_time();
	const auto repeat = [&](std::size_t size, Nanos duration) {
		const std::size_t between_clock_reads = 100000 / (size + 1) + 1;
		const Nanos start = now();
		std::size_t loops = 0;

		do {
			for (std::size_t i = 0; i < between_clock_reads; i++)
				parallel_for(size);
			loops += between_clock_reads;
		} while (now() < start + duration);
		const Nanos elapsed = now() - start;
		tally::await(loops * checksum(size));
		return static_cast<double>(elapsed) / static_cast<double>(loops);
	};

	first_heavy_item = options.number("skewed", 0) != 0 ? items - items / 8 : items;
	repeat(warm_up_items, run_time / 4);
	report("ns", repeat(items, run_time * 3 / 4));
}

} // namespace bench
