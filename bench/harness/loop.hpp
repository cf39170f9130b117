// The parallel loop. Every contender calls the same compiled body, on ranges of its own choosing.
#ifndef BENCH_LOOP_HPP
#define BENCH_LOOP_HPP

#include "harness.hpp"

namespace bench
{

void loop_body(std::size_t begin, std::size_t end);

// `parallel_for` calls loop_body() on ranges that cover 0 to `items`, and waits for them.
void measure_loop(const Options &options,
                  const std::function<void(std::size_t items)> &parallel_for);

} // namespace bench

#endif
