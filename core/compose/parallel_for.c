/* The caller and some helpers claim ranges from one cursor until none is left. */
#include "../run.h"
#include "group.h"

enum {
	/* No first range is more than this part of a share, in case all the work is in it. */
	FIRST_RANGES_PER_SHARE = 64,
	/* A claim costs a cache miss, so ranges grow until one takes about this long. */
	WORTHWHILE_RANGE = 32 * TPE_MICROSECONDS,
	MAX_GROWTH = 16,
	/* Nor is a last range less than this part of a first one. */
	LAST_RANGES_PER_FIRST = 4,
	/* Calling a helper and waiting for it costs more than it saves on a loop this short. */
	BRIEF_LOOP = 3 * TPE_MICROSECONDS,
	LONGEST_SOLO = 2 * BRIEF_LOOP,
	/* If a loop turns out not to be brief, helpers come at most one such range late. */
	SOLO_RANGES_PER_SHARE = 4,
};

/* The body of this thread's last loop, if that was brief. Only a hint. */
static __thread tpe_range_fn *brief_body;

struct loop {
	uint64_t claimed TPE_OWN_LINE; /* atomic; the rest is constant */
	size_t begin;
	uint64_t count;
	uint64_t grain;
	uint64_t participants;
	tpe_range_fn *body;
	void *arg;
};

/* The part of a loop that the caller runs before it has helpers. */
struct solo {
	struct loop *loop;
	tpe_instant until;
};

static uint64_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static uint64_t larger(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* Runs `most` indexes, or fewer towards the end so that all finish together. Returns how many. */
static uint64_t run_range(struct loop *loop, uint64_t least, uint64_t most)
{
	for (;;) {
		const uint64_t start = tpe_load(&loop->claimed);
		const uint64_t left = loop->count - start;
		const uint64_t share = larger(left / loop->participants, least);
		const uint64_t size = smaller(smaller(share, most), left);

		if (size == 0)
			return 0;
		if (tpe_cas(&loop->claimed, start, start + size)) {
			loop->body(loop->begin + start, loop->begin + start + size, loop->arg);
			return size;
		}
	}
}

static uint64_t part_of_share(const struct loop *loop, uint64_t parts)
{
	return loop->count / loop->participants / parts + 1;
}

static void take_part(void *arg)
{
	struct loop *const loop = arg;

	if (loop->grain) {
		while (run_range(loop, loop->grain, loop->grain) > 0)
			continue;
		return;
	}

	const uint64_t first = part_of_share(loop, FIRST_RANGES_PER_SHARE);
	const uint64_t least = first / LAST_RANGES_PER_FIRST + 1;
	tpe_instant began = tpe_now();

	for (uint64_t most = first, size; (size = run_range(loop, least, most)) > 0;) {
		const tpe_instant now = tpe_now();
		const uint64_t growth = (uint64_t)(WORTHWHILE_RANGE / (now - began + 1));

		most = growth == 0 ? larger(size / 2, first) : size * smaller(growth, MAX_GROWTH);
		began = now;
	}
}

static void go_solo(void *arg)
{
	const struct solo *const solo = arg;
	uint64_t size = part_of_share(solo->loop, FIRST_RANGES_PER_SHARE);

	while (run_range(solo->loop, size, size) > 0 && !tpe_passed(solo->until))
		size = part_of_share(solo->loop, SOLO_RANGES_PER_SHARE);
}

/* With too few indexes, the first range would be much of the loop if the hint were wrong. */
static bool is_likely_brief(const struct loop *loop)
{
	return loop->body == brief_body && loop->grain == 0 &&
	       loop->count / loop->participants >= FIRST_RANGES_PER_SHARE;
}

/* In a frame of its own, so that tpe_fail() fails the loop and not the caller's task. */
static void run_here(tpe_run_fn *run, void *arg, int *status)
{
	const tpe_task share = {.run = run, .arg = arg};

	if (tpe_run_loose(NULL, NULL, &share, TPE_AS_NESTED) != 0)
		*status = -TPE_EFAILED;
}

static uint64_t count_helpers(const tpe_pool *pool, uint64_t count, uint64_t grain)
{
	const uint64_t cpus = (uint64_t)pool->affinity_cpus;
	const uint64_t core = tpe_load(&pool->core_workers);
	const uint64_t max = tpe_load(&pool->max_workers);
	const uint64_t ranges = grain ? (count - 1) / grain + 1 : count;
	uint64_t helpers = larger(core, smaller(max, cpus));

	/* The caller takes a worker's part, or a processor if the pool was sized to fill them. */
	if (tpe_worker_of(pool) || (grain == 0 && helpers == cpus))
		helpers--;
	return smaller(helpers, ranges - 1);
}

struct crew {
	tpe_group group;
	int *status;
};

/* However the caller leaves, no helper may go on using its stack. */
static void dismiss(struct crew *crew)
{
	if (tpe_pool_check(crew->group.pool) != 0) {
		/* The body has forked, and the helpers are in the parent. */
		*crew->status = -ECHILD;
		return;
	}
	tpe_group_cancel_members(&crew->group, false);
	if (tpe_group_await(&crew->group, TPE_FOREVER, TPE_UNINTERRUPTIBLE) == -TPE_EFAILED)
		*crew->status = -TPE_EFAILED;
}

static void run_with_helpers(tpe_pool *pool, struct loop *loop, int *status)
{
	struct crew crew TPE_ON_EXIT(dismiss) = {.status = status};

	tpe_group_init(&crew.group, pool);
	for (uint64_t i = 1; i < loop->participants; i++) {
		if (!tpe_group_try_add(&crew.group, take_part, loop))
			break;
	}
	run_here(take_part, loop, status);
}

static void run_loop(tpe_pool *pool, struct loop *loop, int *status)
{
	TPE_VISIT(visit, pool, TPE_VISIT_ONLY);
	const tpe_instant began = tpe_now();

	if (is_likely_brief(loop))
		run_here(go_solo, &(struct solo){loop, began + LONGEST_SOLO}, status);
	if (tpe_load(&loop->claimed) < loop->count)
		run_with_helpers(pool, loop, status);
	brief_body = tpe_now() - began < BRIEF_LOOP ? loop->body : NULL;
}

int tpe_parallel_for(tpe_pool *pool, size_t begin, size_t end, size_t grain, tpe_range_fn *body,
                     void *arg)
{
	int status = body && begin <= end ? tpe_pool_check(pool) : -EINVAL;

	if (status != 0 || begin == end)
		return status;

	struct loop loop = {
	        0,    begin, end - begin, grain, 1 + count_helpers(pool, end - begin, grain),
	        body, arg};

	run_loop(pool, &loop, &status);
	return status;
}
