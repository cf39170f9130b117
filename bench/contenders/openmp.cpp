// The compiler's OpenMP.
#include "harness/loop.hpp"

#include <algorithm>

namespace
{

void static_for(std::size_t items, std::size_t threads)
{
#pragma omp parallel for schedule(static) num_threads(threads)
	for (std::size_t part = 0; part < threads; part++)
		bench::loop_body(items * part / threads, items * (part + 1) / threads);
}

// Parts small enough to balance the skewed loop, and large enough to pay for taking them.
void dynamic_for(std::size_t items, std::size_t threads)
{
	const std::size_t parts = std::clamp(items / 128, threads, threads * 64);

#pragma omp parallel for schedule(dynamic) num_threads(threads)
	for (std::size_t part = 0; part < parts; part++)
		bench::loop_body(items * part / parts, items * (part + 1) / parts);
}

void loop(const bench::Options &options)
{
	const auto parallel_for = options.text("schedule") == "static" ? static_for : dynamic_for;
	const std::size_t threads = options.workers();

	bench::measure_loop(options, [=](std::size_t items) { parallel_for(items, threads); });
}

} // namespace

int main(int argc, char **argv)
{
	bench::run(argc, argv, PACKAGE_VERSION, {{"loop", loop}});
}
