// libtpe through its C interface.
#ifndef BENCH_LIBTPE_HPP
#define BENCH_LIBTPE_HPP

#include "harness/pool.hpp"

#include <array>
#include <tpe/tpe.h>

namespace bench
{

inline void check(int status)
{
	if (status != 0)
		fail(tpe_strerror(status));
}

// The call behind every future: its result is its argument.
int identity_call(void *arg, void **result);

class Libtpe final : public Pool
{
public:
	explicit Libtpe(const Options &options);
	~Libtpe() override;
	void execute(Task task) override;
	void execute_batch(Task task, std::size_t copies) override;
	void execute_ranked(Task task, int priority) override;
	void execute_keyed(std::size_t key, Task task) override;
	void submit(std::size_t slot, std::size_t value) override;
	std::size_t get(std::size_t slot) override;

	tpe_stats stats() const;
	tpe_pool *handle() const
	{
		return pool;
	}

private:
	// Workers read this line in the tree workload, so the submitter's writes keep off it.
	tpe_pool *pool = nullptr;
	alignas(isolated) std::array<tpe_future *, futures_at_once> futures{};
};

// The workloads that no native peer has, written straight on the C interface.
Workloads libtpe_chores();

} // namespace bench

#endif
