// Taskflow's executor. A task submitted by a worker goes to that worker's own queue.
#include "harness/pool.hpp"

#include <array>
#include <taskflow/taskflow.hpp>

namespace
{

class Taskflow final : public bench::Pool
{
public:
	explicit Taskflow(const bench::Options &options) : executor(options.workers())
	{
	}

	void execute(bench::Task task) override
	{
		executor.silent_async(task);
	}

	void submit(std::size_t slot, std::size_t value) override
	{
		futures[slot] = executor.async([value] { return value; });
	}

	std::size_t get(std::size_t slot) override
	{
		return futures[slot].get();
	}

private:
	tf::Executor executor;
	std::array<std::future<std::size_t>, bench::futures_at_once> futures;
};

} // namespace

int main(int argc, char **argv)
{
	bench::run(argc, argv, tf::version(), bench::pool_workloads(bench::make<Taskflow>));
}
