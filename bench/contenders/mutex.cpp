// A baseline: the pool that everyone writes, on one mutex and one condition variable.
#include "harness/crew.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace
{

class MutexPool final : public bench::Pool
{
public:
	explicit MutexPool(const bench::Options &options) : crew(options, [this] { work(); })
	{
	}

	~MutexPool() override
	{
		crew.dismiss(*this);
	}

	void execute(bench::Task task) override
	{
		std::unique_lock guard(lock);

		queue.push_back(task);
		guard.unlock();
		not_empty.notify_one();
	}

	void execute_batch(bench::Task task, std::size_t copies) override
	{
		std::unique_lock guard(lock);

		queue.insert(queue.end(), copies, task);
		guard.unlock();
		not_empty.notify_all();
	}

private:
	bench::Task take()
	{
		std::unique_lock guard(lock);

		not_empty.wait(guard, [this] { return !queue.empty(); });
		const bench::Task task = queue.front();
		queue.pop_front();
		return task;
	}

	void work()
	{
		for (bench::Task task = take(); task.run != nullptr; task = take())
			task();
	}

	alignas(bench::isolated) std::mutex lock;
	std::condition_variable not_empty;
	std::deque<bench::Task> queue;
	bench::Crew crew;
};

} // namespace

int main(int argc, char **argv)
{
	bench::run(argc, argv, PACKAGE_VERSION, bench::pool_workloads(bench::make<MutexPool>));
}
