// Threads on moodycamel's blocking queue, with tokens on both sides.
#include "harness/crew.hpp"

#include <array>
#include <concurrentqueue/blockingconcurrentqueue.h>

namespace
{

class Moodycamel final : public bench::Pool
{
public:
	explicit Moodycamel(const bench::Options &options) : crew(options, [this] { work(); })
	{
	}

	~Moodycamel() override
	{
		crew.dismiss(*this);
	}

	void execute(bench::Task task) override
	{
		queue.enqueue(producer_token(), task);
	}

	void execute_batch(bench::Task task, std::size_t copies) override
	{
		std::array<bench::Task, bench::batch_size> tasks;

		tasks.fill(task);
		queue.enqueue_bulk(producer_token(), tasks.data(), copies);
	}

private:
	// One token per thread, so a process can have only one of these pools.
	moodycamel::ProducerToken &producer_token()
	{
		static thread_local moodycamel::ProducerToken token(queue);

		return token;
	}

	void work()
	{
		moodycamel::ConsumerToken token(queue);
		bench::Task task{};

		for (queue.wait_dequeue(token, task); task.run != nullptr;
		     queue.wait_dequeue(token, task))
			task();
	}

	alignas(bench::isolated) moodycamel::BlockingConcurrentQueue<bench::Task> queue;
	bench::Crew crew;
};

} // namespace

int main(int argc, char **argv)
{
	bench::Workloads offered = bench::pool_workloads(bench::make<Moodycamel>);

	offered.erase("lifecycle");
	bench::run(argc, argv, PACKAGE_VERSION, offered);
}
