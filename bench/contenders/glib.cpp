// GLib's GThreadPool, with exclusive threads.
#include "harness/pool.hpp"

#include <glib.h>

namespace
{

// GLib carries one pointer per task. To spare it an allocation, the pointer's upper half holds the
// function as its distance from this one, and the lower half the argument.
void unpack_and_run(void *packed, void * /*unused*/)
{
	const std::uintptr_t word = bench::from_arg(packed);
	const std::intptr_t address = reinterpret_cast<std::intptr_t>(unpack_and_run) +
	                              static_cast<std::int32_t>(word >> 32U);

	reinterpret_cast<bench::TaskFn>(address)(bench::to_arg(word & UINT32_MAX));
}

void *pack(bench::Task task)
{
	const std::uintptr_t distance = reinterpret_cast<std::uintptr_t>(task.run) -
	                                reinterpret_cast<std::uintptr_t>(unpack_and_run);

	return bench::to_arg(distance << 32U | bench::from_arg(task.arg));
}

class Glib final : public bench::Pool
{
public:
	explicit Glib(const bench::Options &options)
	    : pool(g_thread_pool_new(unpack_and_run, nullptr, static_cast<int>(options.workers()),
	                             TRUE, nullptr))
	{
	}

	~Glib() override
	{
		g_thread_pool_free(pool, FALSE, TRUE);
	}

	void execute(bench::Task task) override
	{
		g_thread_pool_push(pool, pack(task), nullptr);
	}

private:
	GThreadPool *pool;
};

} // namespace

int main(int argc, char **argv)
{
	bench::run(argc, argv, PACKAGE_VERSION, bench::pool_workloads(bench::make<Glib>));
}
