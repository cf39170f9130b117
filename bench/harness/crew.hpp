// Threads for the contenders that are only a queue.
#ifndef BENCH_CREW_HPP
#define BENCH_CREW_HPP

#include "pool.hpp"

#include <thread>
#include <vector>

namespace bench
{

// Each thread runs `work`, which returns when it takes a task without a function. Declare the crew
// last in its pool, so that the queue exists before the threads do.
class Crew
{
public:
	Crew(const Options &options, const std::function<void()> &work)
	{
		for (std::size_t i = options.workers(); i > 0; i--)
			threads.emplace_back(work);
	}

	void dismiss(Pool &pool)
	{
		for (std::size_t i = 0; i < threads.size(); i++)
			pool.execute({nullptr, nullptr});
		for (std::thread &thread : threads)
			thread.join();
	}

private:
	std::vector<std::thread> threads;
};

} // namespace bench

#endif
