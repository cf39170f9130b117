// oneTBB: enqueue from outside, a task group from inside, and parallel_for.
#include "harness/loop.hpp"
#include "harness/pool.hpp"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

namespace
{

constexpr auto thread_limit = tbb::global_control::max_allowed_parallelism;

class Tbb final : public bench::Pool
{
public:
	// The limit counts the main thread, for which the arena reserves no place.
	explicit Tbb(const bench::Options &options)
	    : limit(thread_limit, options.workers() + 1),
	      arena(static_cast<int>(options.workers()), 0)
	{
	}

	~Tbb() noexcept override
	{
		group.wait();
	}

	void execute(bench::Task task) override
	{
		arena.enqueue(task);
	}

	void spawn(bench::Task task) override
	{
		group.run(task);
	}

private:
	tbb::global_control limit;
	tbb::task_arena arena;
	tbb::task_group group;
};

template <class Partitioner>
void partitioned_for(std::size_t items)
{
	using Range = tbb::blocked_range<std::size_t>;

	tbb::parallel_for(
	        Range(0, items),
	        [](const Range &range) { bench::loop_body(range.begin(), range.end()); },
	        Partitioner());
}

void loop(const bench::Options &options)
{
	const tbb::global_control limit(thread_limit, options.workers());

	bench::measure_loop(options, options.text("schedule") == "static"
	                                     ? partitioned_for<tbb::static_partitioner>
	                                     : partitioned_for<tbb::auto_partitioner>);
}

} // namespace

int main(int argc, char **argv)
{
	bench::Workloads offered = bench::pool_workloads(bench::make<Tbb>);

	offered["loop"] = loop;
	bench::run(argc, argv, PACKAGE_VERSION, offered);
}
