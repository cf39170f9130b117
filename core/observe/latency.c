#include "latency.h"

enum {
	STEP_BITS = 3, /* each power of two is cut into 8 buckets */
	STEPS = 1 << STEP_BITS,
	BUCKETS = (64 - STEP_BITS) * STEPS,
	SAMPLES_PER_WINDOW = 64,
	WINDOW = 32 * TPE_MILLISECONDS,
	MAX_STRIDE = 4096,
};

struct histogram {
	uint64_t count;
	tpe_duration max;
	uint64_t buckets[BUCKETS];
};

struct stamp {
	struct tpe_sample sample;
	unsigned next_free;
};

/* All guarded by lock. Stamps are numbered from 1. */
struct tpe_latencies {
	struct tpe_spinlock lock;
	struct stamp *stamps;
	unsigned used, capacity;
	unsigned first_free;
	struct histogram queue_wait, run_time;
};

__thread size_t tpe_unsampled_offers;

static __thread struct pace {
	tpe_instant window_start;
	uint32_t samples; /* in this window */
	uint32_t stride;  /* mean offers per sample; 0 at first */
	uint32_t skipped; /* offers between the last sample and the next */
} pace;

/* Aims at SAMPLES_PER_WINDOW. Returns the weight of the sample that is taken now. */
static uint32_t pace_sampling(tpe_instant now)
{
	const uint32_t weight = pace.skipped + 1;
	const tpe_duration elapsed = now - pace.window_start;

	if (++pace.samples == SAMPLES_PER_WINDOW || elapsed > WINDOW) {
		const int64_t offers = (int64_t)pace.samples * pace.stride;
		const int64_t fitting = offers * (WINDOW / SAMPLES_PER_WINDOW) / (elapsed + 1);
		/* A short burst should not blind us to the trickle that follows it. */
		const int64_t limit = pace.stride * 4 < MAX_STRIDE ? pace.stride * 4 : MAX_STRIDE;
		const int64_t stride = fitting < limit ? fitting : limit;

		pace = (struct pace){.window_start = now,
		                     .stride = stride > 1 ? (uint32_t)stride : 1};
	}
	/* A fixed stride could fall in step with a pattern in the tasks. */
	pace.skipped = pace.stride <= 1 ? 0 : pace.stride / 2 + (uint32_t)(now % (pace.stride - 1));
	tpe_unsampled_offers = pace.skipped;
	return weight;
}

bool tpe_latency_prepare(tpe_pool *pool)
{
	if (!pool->latencies) {
		tpe_store_ptr(&pool->latencies, calloc(1, sizeof(*pool->latencies)));
		pace = (struct pace){0};
		tpe_unsampled_offers = 0;
	}
	return pool->latencies != NULL;
}

void tpe_latency_free(struct tpe_latencies *latencies)
{
	if (latencies)
		free(latencies->stamps);
	free(latencies);
}

/* Needs the lock. 0 if memory is short. */
static unsigned new_stamp(struct tpe_latencies *latencies)
{
	const unsigned reused = latencies->first_free;

	if (reused) {
		latencies->first_free = latencies->stamps[reused - 1].next_free;
		return reused;
	}
	if (latencies->used == latencies->capacity) {
		const unsigned capacity = latencies->capacity * 2 + SAMPLES_PER_WINDOW;
		struct stamp *const stamps = realloc(latencies->stamps, capacity * sizeof(*stamps));

		if (!stamps)
			return 0;
		latencies->stamps = stamps;
		latencies->capacity = capacity;
	}
	return ++latencies->used;
}

static struct tpe_latencies *lock_latencies(const tpe_pool *pool)
{
	struct tpe_latencies *const latencies = tpe_load_ptr(&pool->latencies);

	tpe_lock(&latencies->lock);
	return latencies;
}

void tpe_latency_stamp(tpe_pool *pool, tpe_task *entry)
{
	const tpe_instant now = tpe_now();
	const struct tpe_sample sample = {now, pace_sampling(now)};
	struct tpe_latencies *const latencies = lock_latencies(pool);

	entry->flags = new_stamp(latencies);
	if (entry->flags)
		latencies->stamps[entry->flags - 1].sample = sample;
	tpe_unlock(&latencies->lock);
}

struct tpe_sample tpe_latency_collect(tpe_pool *pool, tpe_task *entry)
{
	struct tpe_latencies *const latencies = lock_latencies(pool);
	struct stamp *const stamp = &latencies->stamps[entry->flags - 1];
	const struct tpe_sample sample = stamp->sample;

	stamp->next_free = latencies->first_free;
	latencies->first_free = entry->flags;
	tpe_unlock(&latencies->lock);
	entry->flags = 0;
	return sample;
}

static void add_to(struct histogram *histogram, tpe_duration value, uint32_t weight)
{
	const int shift = 63 - STEP_BITS - __builtin_clzll((uint64_t)value | STEPS);

	histogram->buckets[(int64_t)shift * STEPS + (value >> shift)] += weight;
	histogram->count += weight;
	histogram->max = value > histogram->max ? value : histogram->max;
}

static tpe_duration top_of_bucket(unsigned bucket)
{
	const unsigned shift = bucket < STEPS ? 0 : bucket / STEPS - 1;

	return (tpe_duration)(((uint64_t)(bucket - shift * STEPS + 1) << shift) - 1);
}

void tpe_latency_record(tpe_pool *pool, struct tpe_sample sample, tpe_instant started_at)
{
	const tpe_duration run_time = tpe_now() - started_at;
	struct tpe_latencies *const latencies = lock_latencies(pool);

	add_to(&latencies->queue_wait, started_at - sample.offered_at, sample.weight);
	add_to(&latencies->run_time, run_time, sample.weight);
	tpe_unlock(&latencies->lock);
}

static tpe_duration percentile(const struct histogram *histogram, uint64_t percent)
{
	unsigned bucket = 0;

	for (uint64_t below = histogram->buckets[0]; below * 100 < histogram->count * percent;)
		below += histogram->buckets[++bucket];
	return tpe_sooner(top_of_bucket(bucket), histogram->max);
}

static tpe_latency summarise(const struct histogram *histogram)
{
	return (tpe_latency){histogram->count, percentile(histogram, 50), percentile(histogram, 99),
	                     histogram->max};
}

void tpe_latency_report(const tpe_pool *pool, tpe_stats *stats)
{
	if (!tpe_load(&pool->sampling))
		return;

	struct tpe_latencies *const latencies = lock_latencies(pool);

	stats->queue_wait = summarise(&latencies->queue_wait);
	stats->run_time = summarise(&latencies->run_time);
	tpe_unlock(&latencies->lock);
}
