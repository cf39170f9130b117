// Boost.Asio's thread_pool, with a strand made in advance for each key.
#include "harness/pool.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/version.hpp>
#include <vector>

namespace
{

namespace asio = boost::asio;

class Asio final : public bench::Pool
{
public:
	explicit Asio(const bench::Options &options) : pool(options.workers())
	{
	}

	~Asio() override
	{
		pool.join();
	}

	void execute(bench::Task task) override
	{
		asio::post(pool, task);
	}

	void prepare_keys(std::size_t keys) override
	{
		while (strands.size() < keys)
			strands.emplace_back(pool.get_executor());
	}

	void execute_keyed(std::size_t key, bench::Task task) override
	{
		asio::post(strands[key], task);
	}

private:
	asio::thread_pool pool;
	std::vector<asio::strand<asio::thread_pool::executor_type>> strands;
};

} // namespace

int main(int argc, char **argv)
{
	bench::run(argc, argv, BOOST_LIB_VERSION, bench::pool_workloads(bench::make<Asio>));
}
