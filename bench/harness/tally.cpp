#include "tally.hpp"

#include <algorithm>
#include <list>
#include <mutex>

namespace bench::tally
{
namespace
{

std::mutex registry_lock;
std::list<Counter> registry;

// A thread that ends passes its counter, with the count, to a later thread.
struct Lease {
	Counter *counter = nullptr;

	~Lease()
	{
		const std::lock_guard guard(registry_lock);

		counter->taken = false;
	}
};

std::uint64_t total()
{
	const std::lock_guard guard(registry_lock);
	std::uint64_t sum = 0;

	for (const Counter &counter : registry)
		sum += counter.done.load(std::memory_order_acquire);
	return sum;
}

} // namespace

Counter *claim()
{
	static thread_local Lease lease;
	const std::lock_guard guard(registry_lock);
	const auto spare = std::find_if(registry.begin(), registry.end(),
	                                [](const Counter &counter) { return !counter.taken; });

	lease.counter = spare == registry.end() ? &registry.emplace_back() : &*spare;
	lease.counter->taken = true;
	return lease.counter;
}

void await(std::uint64_t more)
{
	static std::uint64_t expected = 0;

	expected += more;
	while (total() < expected)
		sleep_for(100 * microsecond);
	require(total() == expected, "more work was done than was submitted");
}

} // namespace bench::tally
