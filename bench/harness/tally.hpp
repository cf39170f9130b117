// Counts finished work. Each thread writes a cache line of its own, so counting never contends.
#ifndef BENCH_TALLY_HPP
#define BENCH_TALLY_HPP

#include "harness.hpp"

#include <atomic>

namespace bench::tally
{

struct alignas(isolated) Counter {
	std::atomic<std::uint64_t> done{0};
	bool taken = false; // guarded by the registry's lock
};

Counter *claim();

inline void add(std::uint64_t amount = 1)
{
	static thread_local Counter *mine = nullptr;

	if (mine == nullptr)
		mine = claim();
	mine->done.store(mine->done.load(std::memory_order_relaxed) + amount,
	                 std::memory_order_release);
}

// Expects `more` than before, and sleeps until all of it is done. Fails if too much was done.
// Only the main thread calls it.
void await(std::uint64_t more);

} // namespace bench::tally

#endif
