// A baseline: one thread spinning on a mailbox of one task. No round trip can be much shorter.
#include "harness/crew.hpp"

#include <atomic>

namespace
{

class Mailbox final : public bench::Pool
{
public:
	explicit Mailbox(const bench::Options &options) : crew(options, [this] { work(); })
	{
		bench::require(options.workers() == 1, "the mailbox needs workers=1");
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
		for (std::uint64_t seen = 0;; seen++) {
			while (posted.load(std::memory_order_acquire) == seen) {
			}
			if (letter.run == nullptr)
				return;
			letter();
		}
	}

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
