#include "variants.h"

#include "tasks.h"

enum { RADIX = 10 };

static const char *const queue_specs[] = {
        [SYNCHRONOUS] = "synchronous",
        [BOUNDED] = "bounded:7",
        [BOUNDED_PRIORITY] = "priority:capacity=7",
        [UNBOUNDED] = "unbounded",
        [PRIORITY] = "priority",
        [STEALING] = "stealing",
};

static const char *const policy_specs[] = {
        [ABORT] = "abort",     [CALLER_RUNS] = "caller-runs",
        [DISCARD] = "discard", [DISCARD_OLDEST] = "discard-oldest",
        [BLOCK] = "block",
};

void add_variants(TCase *tcase, const TTest *test, unsigned queues, unsigned policies)
{
	for (int variant = 0; variant < RADIX * COUNT_OF(policy_specs); variant++)
		if ((queues & ONLY(queue_of(variant))) && (policies & ONLY(policy_of(variant))))
			tcase_add_loop_test(tcase, test, variant, variant + 1);
}

void add_queues(TCase *tcase, const TTest *test, unsigned queues)
{
	add_variants(tcase, test, queues, ONLY(ABORT));
}

TCase *add_native_case(Suite *suite, const char *name)
{
	TCase *tcase = add_case(suite, name);

	tcase_set_tags(tcase, "native");
	return tcase;
}

enum queue_kind queue_of(int variant)
{
	return variant % RADIX;
}

enum policy_kind policy_of(int variant)
{
	return variant / RADIX;
}

uint64_t capacity_of(int variant)
{
	if (queue_of(variant) == SYNCHRONOUS)
		return 0;
	return ONLY(queue_of(variant)) & BOUNDED_QUEUES ? CAPACITY : TPE_UNBOUNDED;
}

tpe_pool *variant_pool_from(int variant, const tpe_config *base, const char *settings)
{
	tpe_config config = base ? *base : (tpe_config)TPE_CONFIG_INIT;

	config.queue = queue_specs[queue_of(variant)];
	if (!config.policy_ops && !config.policy)
		config.policy = policy_specs[policy_of(variant)];
	config.settings = settings;
	return pool_from(&config);
}

tpe_pool *variant_pool(int variant, const char *settings)
{
	return variant_pool_from(variant, NULL, settings);
}

void jam_start(struct jam *jam, int variant, const tpe_config *base)
{
	*jam = (struct jam){.pool = variant_pool_from(variant, base, "core=1 max=1")};
	occupy(jam->pool, &jam->gate, 1);
}

void jam_start_full(struct jam *jam, int variant, const tpe_config *base)
{
	jam_start(jam, variant, base);
	jam->queued = queue_of(variant) == SYNCHRONOUS ? 0 : CAPACITY;
	for (int i = 0; i < jam->queued; i++)
		OK(execute_probe(jam->pool, &jam->backlog[i]));
}

void jam_end(struct jam *jam)
{
	gate_open(&jam->gate);
	OK(tpe_pool_destroy(jam->pool));
}
