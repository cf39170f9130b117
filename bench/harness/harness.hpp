// What every benchmark program shares: its command line, its clocks and the sizing of a run.
#ifndef BENCH_HARNESS_HPP
#define BENCH_HARNESS_HPP

#include <cstddef>
#include <cstdint>
#include <ctime>
#include <functional>
#include <map>
#include <set>
#include <string>

namespace bench
{

using Nanos = std::int64_t;
constexpr Nanos microsecond = 1000;
constexpr Nanos second = 1000000000;

// Two cache lines, since processors prefetch them in pairs.
constexpr std::size_t isolated = 128;

// The key=value words of the command line.
class Options
{
public:
	Options(char *const *first, char *const *last);
	std::string text(const std::string &key, const std::string &fallback = "") const;
	std::size_t number(const std::string &key, std::size_t fallback) const;
	std::size_t workers() const;
	Nanos run_time() const;
	// A contender that ignored an option would be timed on another job than its rivals.
	void require_all_read() const;

private:
	std::map<std::string, std::string> values;
	mutable std::set<std::string> read{"seconds"};
};

using Workloads = std::map<std::string, std::function<void(const Options &)>>;

// Runs the workload that the command line names, or prints the version, and ends the process.
[[noreturn]] void run(int argc, char **argv, const std::string &version, const Workloads &offered);

[[noreturn]] void fail(const std::string &why);
void report(const char *metric, double value);

inline void require(bool condition, const char *otherwise)
{
	if (!condition)
		fail(otherwise);
}

Nanos now(clockid_t clock = CLOCK_MONOTONIC);
void sleep_for(Nanos duration);
double resident_bytes();

template <class Action>
Nanos timed(const Action &action)
{
	const Nanos start = now();

	action();
	return now() - start;
}

// A trial handles `count` items and returns how long that took. measure() warms up, sizes or
// repeats the trial to fill the run time, and reports the time per item.
using Trial = std::function<Nanos(std::size_t count)>;
void measure(const Options &options, const Trial &trial);

// A fixed pseudo-random number for each index, the same as in Java.
inline std::uint32_t scatter(std::size_t index)
{
	return (static_cast<std::uint32_t>(index) * 2654435761U) & 0x7fffffffU;
}

} // namespace bench

#endif
