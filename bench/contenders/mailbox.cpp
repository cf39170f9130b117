// A baseline: one thread spinning on a mailbox of one task. No round trip can be much shorter.
#include "harness/crew.hpp"

#include <atomic>
#include <sched.h>

namespace
{

// Moves the caller to the first or second CPU of the process, if it has two. Left alone, the two
// spinning threads sometimes share one CPU for a whole run.
void pin(const cpu_set_t &usable, int rank)
{
	cpu_set_t chosen;

	CPU_ZERO(&chosen);
	for (std::size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &usable) && rank-- == 0)
			CPU_SET(cpu, &chosen);
	sched_setaffinity(0, sizeof(chosen), &chosen);
}

cpu_set_t usable_cpus()
{
	cpu_set_t usable;

	sched_getaffinity(0, sizeof(usable), &usable);
	return usable;
}

class Mailbox final : public bench::Pool
{
public:
	explicit Mailbox(const bench::Options &options) : crew(options, [this] { work(); })
	{
		bench::require(options.workers() == 1, "the mailbox needs workers=1");
		pin(usable, 0);
	}

	~Mailbox() override
	{
		crew.dismiss(*this);
	}

	// The previous task must have started.
	void execute(bench::Task task) override
	{
		letter = task;
		posted.store(++sent, std::memory_order_release);
	}

private:
	void work()
	{
		pin(usable, 1);
		for (std::uint64_t seen = 0;; seen++) {
			while (posted.load(std::memory_order_acquire) == seen) {
			}
			if (letter.run == nullptr)
				return;
			letter();
		}
	}

	const cpu_set_t usable = usable_cpus();
	std::uint64_t sent = 0;
	alignas(bench::isolated) std::atomic<std::uint64_t> posted{0};
	bench::Task letter{};
	bench::Crew crew;
};

} // namespace

int main(int argc, char **argv)
{
	bench::run(argc, argv, PACKAGE_VERSION,
	           {{"round-trip", bench::pool_workloads(bench::make<Mailbox>)["round-trip"]}});
}
