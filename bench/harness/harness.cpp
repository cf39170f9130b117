#include "harness.hpp"

#include "tally.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <thread>

namespace bench
{

Options::Options(char *const *first, char *const *last)
{
	for (; first != last; ++first) {
		const std::string word = *first;
		const std::size_t equals = word.find('=');

		if (equals == std::string::npos)
			fail("expected key=value, not " + word);
		values[word.substr(0, equals)] = word.substr(equals + 1);
	}
}

std::string Options::text(const std::string &key, const std::string &fallback) const
{
	const auto found = values.find(key);

	read.insert(key);
	return found == values.end() ? fallback : found->second;
}

std::size_t Options::number(const std::string &key, std::size_t fallback) const
{
	const std::string digits = text(key, std::to_string(fallback));

	if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos)
		fail(key + " must be a whole number");
	return std::stoul(digits);
}

std::size_t Options::workers() const
{
	return number("workers", 2);
}

Nanos Options::run_time() const
{
	return static_cast<Nanos>(std::stod(text("seconds", "1")) * second);
}

void Options::require_all_read() const
{
	for (const auto &option : values)
		if (read.count(option.first) == 0)
			fail("this workload has no option " + option.first);
}

void run(int argc, char **argv, const std::string &version, const Workloads &offered)
{
	const std::string name = argc > 1 ? argv[1] : "";
	const auto workload = offered.find(name);

	if (name == "version") {
		std::cout << version;
	} else if (workload != offered.end()) {
		const Options options(argv + 2, argv + argc);

		workload->second(options);
		options.require_all_read();
		tally::await(0);
	} else {
		std::string usage = "usage: PROGRAM WORKLOAD [key=value]...\nworkloads:";

		for (const auto &entry : offered)
			usage += " " + entry.first;
		fail(usage);
	}
	std::cout << '\n' << std::flush;
	// Some peers' threads outlive their pool, so static objects must not be destroyed.
	std::_Exit(EXIT_SUCCESS);
}

void fail(const std::string &why)
{
	std::cerr << why << '\n';
	std::_Exit(EXIT_FAILURE);
}

void report(const char *metric, double value)
{
	std::cout << metric << '=' << value << ' ';
}

Nanos now(clockid_t clock)
{
	timespec time{};

	clock_gettime(clock, &time);
	return time.tv_sec * second + time.tv_nsec;
}

void sleep_for(Nanos duration)
{
	std::this_thread::sleep_for(std::chrono::nanoseconds(duration));
}

double resident_bytes()
{
	// Exact, unlike the counters behind /proc/self/statm.
	std::ifstream rollup("/proc/self/smaps_rollup");
	std::string word;
	double kibibytes = 0;

	while (rollup >> word && word != "Anonymous:") {
	}
	require(static_cast<bool>(rollup >> kibibytes), "cannot read /proc/self/smaps_rollup");
	return kibibytes * 1024;
}

static double repeat_fixed(const Trial &trial, std::size_t count, Nanos run_time)
{
	double elapsed = 0;
	double items = 0;

	trial(count / 10 + 1);
	const Nanos end = now() + run_time * 3 / 4;
	do {
		elapsed += static_cast<double>(trial(count));
		items += static_cast<double>(count);
	} while (now() < end);
	return elapsed / items;
}

// The growing trials are the warm-up. The one that counts is sized from a trial long enough to
// trust.
static double grow_to_fill(const Trial &trial, double run_time)
{
	constexpr double most_growth = 12;
	bool well_sized = false;

	for (std::size_t count = 1;;) {
		const auto elapsed = static_cast<double>(trial(count));
		const double growth = run_time / elapsed;

		if (well_sized && growth < 3)
			return elapsed / static_cast<double>(count);
		well_sized = growth < most_growth;
		count = 1 + static_cast<std::size_t>(static_cast<double>(count) *
		                                     (well_sized ? growth : 4));
	}
}

void measure(const Options &options, const Trial &trial)
{
	const std::size_t count = options.number("count", 0);
	const Nanos run_time = options.run_time();

	report("ns", count != 0 ? repeat_fixed(trial, count, run_time)
	                        : grow_to_fill(trial, static_cast<double>(run_time)));
}

} // namespace bench
