// libtpe through its C++ header.
#include "harness/pool.hpp"

#include <array>
#include <tpe/tpe.hpp>

namespace
{

class LibtpeCxx final : public bench::Pool
{
public:
	explicit LibtpeCxx(const bench::Options &options)
	    : pool("core=" + std::to_string(options.workers())),
	      boxed(options.number("boxed", 0) != 0)
	{
	}

	// A callable of one word travels in the task, and one of two is boxed on the heap.
	void execute(bench::Task task) override
	{
		if (boxed || task.arg != nullptr)
			pool.execute(task);
		else
			pool.execute([run = task.run] { run(nullptr); });
	}

	void submit(std::size_t slot, std::size_t value) override
	{
		futures[slot] = pool.submit([value] { return value; });
	}

	std::size_t get(std::size_t slot) override
	{
		return futures[slot].get();
	}

private:
	tpe::pool pool;
	bool boxed;
	std::array<tpe::future<std::size_t>, bench::futures_at_once> futures;
};

} // namespace

int main(int argc, char **argv)
{
	bench::run(argc, argv, PACKAGE_VERSION, bench::pool_workloads(bench::make<LibtpeCxx>));
}
