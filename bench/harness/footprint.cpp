// Workloads that measure what a pool holds and burns.
#include "pool.hpp"

#include <algorithm>

namespace bench::workload
{

void memory(Pool &pool, const Options &options)
{
	const std::size_t count = options.number("count", 1000000);

	hold_workers(pool, options.workers());
	const double before = resident_bytes();
	for (std::size_t i = 0; i < count; i++)
		pool.execute({empty_task, nullptr});
	const double full = resident_bytes();
	release_workers(count);
	sleep_for(options.run_time());
	const double drained = resident_bytes();

	report("bytes", (full - before) / static_cast<double>(count));
	report("kept_kib", std::max(0.0, drained - before) / 1024);
}

void idle(Pool & /*pool*/, const Options &options)
{
	const auto others_cpu = [] {
		const Nanos mine = now(CLOCK_THREAD_CPUTIME_ID);

		return now(CLOCK_PROCESS_CPUTIME_ID) - mine;
	};

	sleep_for(options.run_time());
	const Nanos before = others_cpu();
	const Nanos elapsed = timed([&] { sleep_for(options.run_time()); });
	const Nanos burnt = std::max<Nanos>(0, others_cpu() - before);

	report("cpu_percent", 100 * static_cast<double>(burnt) / static_cast<double>(elapsed));
}

} // namespace bench::workload
