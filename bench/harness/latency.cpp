// Workloads with one task at a time.
#include "pool.hpp"
#include "tally.hpp"

#include <algorithm>
#include <sys/prctl.h>
#include <vector>

namespace bench::workload
{
namespace
{

struct alignas(isolated) Echo {
	std::atomic<std::uintptr_t> number{0};
} echo;

void echo_task(void *number)
{
	echo.number.store(from_arg(number), std::memory_order_release);
}

std::vector<Nanos> started;

void stamp_task(void *index)
{
	started[from_arg(index)] = now();
	tally::add();
}

} // namespace

void round_trip(Pool &pool, const Options &options)
{
	std::uint32_t sent = 0;

	measure(options, [&](std::size_t count) {
		return timed([&] {
			for (std::size_t i = 0; i < count; i++) {
				pool.execute({echo_task, to_arg(++sent)});
				while (echo.number.load(std::memory_order_acquire) != sent) {
				}
			}
		});
	});
}

void sparse(Pool &pool, const Options &options)
{
	constexpr Nanos settling_time = 5000 * microsecond;
	const Nanos gap = static_cast<Nanos>(options.number("us", 500)) * microsecond;

	require(gap > 0, "us must be at least 1");
	const auto count = static_cast<std::size_t>(options.run_time() / gap + 1);
	std::vector<Nanos> waits(count);

	started.resize(count);
	// The default slack would double a gap of 50 microseconds. The workers keep theirs.
	prctl(PR_SET_TIMERSLACK, 1UL);
	sleep_for(settling_time);
	const Nanos cpu_before = now(CLOCK_PROCESS_CPUTIME_ID);
	for (std::size_t i = 0; i < count; i++) {
		waits[i] = now();
		pool.execute({stamp_task, to_arg(i)});
		sleep_for(waits[i] + gap - now());
	}
	tally::await(count);
	report("cpu_ns", static_cast<double>(now(CLOCK_PROCESS_CPUTIME_ID) - cpu_before) /
	                         static_cast<double>(count));

	for (std::size_t i = 0; i < count; i++)
		waits[i] = started[i] - waits[i];
	std::sort(waits.begin(), waits.end());
	report("p50_ns", static_cast<double>(waits[count / 2]));
	report("p99_ns", static_cast<double>(waits[count * 99 / 100]));
}

} // namespace bench::workload
