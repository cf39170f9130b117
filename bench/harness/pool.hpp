// The interface that each contender adapts, and the workloads written on it.
#ifndef BENCH_POOL_HPP
#define BENCH_POOL_HPP

#include "harness.hpp"

#include <memory>

namespace bench
{

// A task is a function and a number, which has 32 bits unless the task is keyed.
using TaskFn = void (*)(void *);
struct Task {
	TaskFn run;
	void *arg;

	void operator()() const
	{
		run(arg);
	}
};

inline void *to_arg(std::uintptr_t number)
{
	return reinterpret_cast<void *>(number);
}

inline std::uintptr_t from_arg(void *arg)
{
	return reinterpret_cast<std::uintptr_t>(arg);
}

void empty_task(void *unused);

constexpr std::size_t batch_size = 256;
constexpr std::size_t futures_at_once = 1000;

// The destructor stops the workers, by which time every task has run. All but execute() is
// optional, and fails the run by default.
class Pool
{
public:
	virtual ~Pool() = default;
	virtual void execute(Task task) = 0;
	// Called from a task. By default it is execute().
	virtual void spawn(Task task);
	// At most batch_size copies of the task.
	virtual void execute_batch(Task task, std::size_t copies);
	virtual void execute_ranked(Task task, int priority);
	// Called before timing, with the number of keys. By default it does nothing.
	virtual void prepare_keys(std::size_t keys);
	virtual void execute_keyed(std::size_t key, Task task);
	// Keeps, in a slot below futures_at_once, the future of a call that returns `value`.
	virtual void submit(std::size_t slot, std::size_t value);
	virtual std::size_t get(std::size_t slot);
};

// Blocks every worker in a task, which also proves that the pool has that many.
void hold_workers(Pool &pool, std::size_t workers);
// Lets them go, and waits for them and for a backlog of tasks that count themselves.
void release_workers(std::size_t backlog = 0);

// Makes a contender's pool, of options.workers() threads.
using PoolFactory = std::unique_ptr<Pool> (*)(const Options &);

template <class Adapter>
std::unique_ptr<Pool> make(const Options &options)
{
	return std::make_unique<Adapter>(options);
}

Workloads pool_workloads(PoolFactory factory);

// These get a pool whose workers have all started.
namespace workload
{
void empty(Pool &pool, const Options &options);
void busy(Pool &pool, const Options &options);
void sleeping(Pool &pool, const Options &options);
void batch(Pool &pool, const Options &options);
void priority(Pool &pool, const Options &options);
void tree(Pool &pool, const Options &options);
void keyed(Pool &pool, const Options &options);
void futures(Pool &pool, const Options &options);
void round_trip(Pool &pool, const Options &options);
void sparse(Pool &pool, const Options &options);
void memory(Pool &pool, const Options &options);
void idle(Pool &pool, const Options &options);
} // namespace workload

} // namespace bench

#endif
