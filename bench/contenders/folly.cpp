// folly's CPUThreadPoolExecutor, with a SerialExecutor made in advance for each key.
#include "harness/pool.hpp"

#include <array>
#include <folly/executors/CPUThreadPoolExecutor.h>
#include <folly/executors/SerialExecutor.h>
#include <folly/futures/Future.h>
#include <optional>
#include <vector>

namespace
{

class Folly final : public bench::Pool
{
public:
	explicit Folly(const bench::Options &options)
	    : pool(std::make_pair(options.workers(), options.workers()))
	{
	}

	void execute(bench::Task task) override
	{
		pool.add(task);
	}

	void prepare_keys(std::size_t keys) override
	{
		while (serials.size() < keys)
			serials.push_back(folly::SerialExecutor::create(&pool));
	}

	void execute_keyed(std::size_t key, bench::Task task) override
	{
		serials[key]->add(task);
	}

	void submit(std::size_t slot, std::size_t value) override
	{
		futures[slot] = folly::via(&pool, [value] { return value; });
	}

	std::size_t get(std::size_t slot) override
	{
		return std::move(*futures[slot]).get();
	}

private:
	folly::CPUThreadPoolExecutor pool;
	std::vector<folly::Executor::KeepAlive<>> serials;
	std::array<std::optional<folly::Future<std::size_t>>, bench::futures_at_once> futures;
};

} // namespace

int main(int argc, char **argv)
{
	bench::run(argc, argv, PACKAGE_VERSION, bench::pool_workloads(bench::make<Folly>));
}
