#include "libtpe.hpp"

#include "harness/loop.hpp"

namespace bench
{

int identity_call(void *arg, void **result)
{
	*result = arg;
	return 0;
}

Libtpe::Libtpe(const Options &options)
{
	tpe_config config = TPE_CONFIG_INIT;
	tpe_error error;
	std::string settings;

	for (const std::string key : {"queue", "policy", "factory", "spin", "histograms"})
		if (const std::string value = options.text(key); !value.empty())
			settings.append(key).append("=").append(value).append(" ");
	config.settings = settings.empty() ? nullptr : settings.c_str();
	config.core_threads = static_cast<int>(options.workers());
	if (options.number("hooks", 0) != 0) {
		config.before_execute = [](const tpe_task *, void *) {};
		config.after_execute = [](const tpe_task *, int, void *) {};
	}
	if (tpe_pool_create(&pool, &config, &error) != 0)
		fail(error.message);
}

Libtpe::~Libtpe()
{
	check(tpe_pool_destroy(pool));
}

void Libtpe::execute(Task task)
{
	check(tpe_execute(pool, task.run, task.arg));
}

void Libtpe::execute_batch(Task task, std::size_t copies)
{
	std::array<tpe_task, batch_size> tasks;
	std::size_t accepted = 0;

	tasks.fill({task.run, task.arg, nullptr, 0, 0});
	check(tpe_execute_batch(pool, tasks.data(), copies, &accepted));
}

void Libtpe::execute_ranked(Task task, int priority)
{
	const tpe_task ranked{task.run, task.arg, nullptr, priority, 0};

	check(tpe_execute_task(pool, &ranked));
}

void Libtpe::execute_keyed(std::size_t key, Task task)
{
	const tpe_task keyed{task.run, task.arg, nullptr, 0, 0};

	check(tpe_execute_keyed(pool, key, &keyed));
}

void Libtpe::submit(std::size_t slot, std::size_t value)
{
	check(tpe_submit(pool, identity_call, to_arg(value), &futures[slot]));
}

std::size_t Libtpe::get(std::size_t slot)
{
	void *result = nullptr;

	check(tpe_future_get(futures[slot], TPE_FOREVER, &result));
	tpe_future_release(futures[slot]);
	return from_arg(result);
}

tpe_stats Libtpe::stats() const
{
	tpe_stats counters = TPE_STATS_INIT;

	check(tpe_pool_stats(pool, &counters));
	return counters;
}

static void loop(const Options &options)
{
	const Libtpe pool(options);
	const auto body = [](std::size_t begin, std::size_t end, void *) { loop_body(begin, end); };

	tpe_pool_prestart(pool.handle(), INT_MAX);
	measure_loop(options, [&](std::size_t items) {
		check(tpe_parallel_for(pool.handle(), 0, items, 0, body, nullptr));
	});
}

} // namespace bench

int main(int argc, char **argv)
{
	bench::Workloads offered = bench::pool_workloads(bench::make<bench::Libtpe>);

	offered.merge(bench::libtpe_chores());
	offered["loop"] = bench::loop;
	bench::run(argc, argv, PACKAGE_VERSION, offered);
}
