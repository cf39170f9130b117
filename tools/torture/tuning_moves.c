/* Moves that tune and watch the pool while it works. */
#include "round.h"

#include <stdio.h>
#include <stdlib.h>

enum { SMALL_POOL = 4, MAX_TUNED_CAPACITY = 40 };

static void tune(struct actor *actor, const char *settings)
{
	tpe_error error;

	REQUIRE(tpe_pool_tune(actor->round->pool, settings, &error) == 0,
	        "valid settings are accepted, but \"%s\" gave: %s", settings, error.message);
}

static void resize(struct actor *actor)
{
	struct random *random = &actor->random;
	const int max = 1 + random_below(random, one_in(random, 4) ? MAX_WORKERS : SMALL_POOL);
	const int core = random_below(random, max + 1);
	char settings[64];

	if (one_in(random, 2)) {
		REQUIRE(tpe_pool_resize(actor->round->pool, core, max) == 0, "resizing failed");
		return;
	}
	snprintf(settings, sizeof(settings), "core=%d max=%d eager=%d", core, max,
	         one_in(random, 2));
	tune(actor, settings);
}

static void set_keep_alive(struct actor *actor)
{
	const tpe_duration keep_alive = one_in(&actor->random, 4) ? TPE_HOURS : brief(actor);

	REQUIRE(tpe_pool_set_keep_alive(actor->round->pool, keep_alive,
	                                keep_alive > 0 && one_in(&actor->random, 2)) == 0,
	        "setting the keep-alive failed");
}

static void prestart(struct actor *actor)
{
	tpe_pool_prestart(actor->round->pool, 2);
}

static void set_capacity(struct actor *actor)
{
	const char *prefix = actor->round->subject->capacity_prefix;
	char settings[64];

	if (!prefix)
		return;
	snprintf(settings, sizeof(settings), "queue=%s%d", prefix,
	         1 + random_below(&actor->random, MAX_TUNED_CAPACITY));
	tune(actor, settings);
}

static void swap_modules(struct actor *actor)
{
	static const char *const settings[] = {
	        "policy=abort",
	        "policy=caller-runs",
	        "policy=discard",
	        "policy=discard-oldest",
	        "policy=block",
	        "policy=block:timeout=100us factory=posix",
	        "histograms=on spin=0",
	        "factory=posix:name=tuned,stack=1m",
	        "histograms=off spin=20us",
	};

	tune(actor, PICK(&actor->random, settings));
}

static void observe(struct actor *actor)
{
	tpe_pool *pool = actor->round->pool;
	const tpe_named_pool named = {"torture", pool};
	const tpe_stats stats = stats_now(pool);
	char *text = NULL;
	int result;

	REQUIRE(stats.core_threads <= stats.max_threads && stats.largest <= MAX_WORKERS,
	        "the sizes stay within their limits, but core=%d max=%d largest=%d",
	        stats.core_threads, stats.max_threads, stats.largest);
	switch (random_below(&actor->random, 4)) {
	case 0:
		result = tpe_pool_dump(pool, &text);
		break;
	case 1:
		result = tpe_metrics_text(&named, 1, &text);
		break;
	case 2:
		result = tpe_pool_settings(pool, &text);
		break;
	default:
		result = tpe_pool_await_idle(pool, brief(actor));
	}
	REQUIRE(result == 0 || result == -ETIMEDOUT, "watching a pool returned %d", result);
	free(text);
}

const struct move tuning_moves[] = {
        {"resize", resize, NESTS | RESIZES},
        {"keep-alive", set_keep_alive, NESTS | RESIZES},
        {"prestart", prestart, NESTS},
        {"capacity", set_capacity, NESTS},
        {"modules", swap_modules, NESTS | PATIENT},
        {"observe", observe, 0},
        {0},
};
