/*
 * Tortures every built-in queue under every built-in policy.
 *
 *   torture SECONDS [SEED [again]]
 *
 * A round's seed decides all but the thread schedule. "again" repeats that one round, which is how
 * to chase a failure. TORTURE_PATIENCE is the number of seconds after which a round has hung.
 */
#include "../../tools/harness/random.h"
#include "../../tools/harness/verdict.h"
#include "../../tools/torture/torture.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct request {
	tpe_duration length;
	uint64_t seed, seed_step;
};

static const struct subject queues[] = {
        {.queue = "unbounded", .fifo = true},
        {.queue = "bounded:1", .capacity_prefix = "bounded:", .fifo = true},
        {.queue = "bounded:37", .capacity_prefix = "bounded:", .fifo = true},
        {.queue = "synchronous", .fifo = true},
        {.queue = "priority", .fifo = true},
        {.queue = "priority:capacity=5", .capacity_prefix = "priority:capacity=", .fifo = true},
        {.queue = "stealing"},
};

static const char *const policies[] = {"abort",          "caller-runs", "discard",
                                       "discard-oldest", "block",       "block:timeout=200us"};

static const char *const factories[] = {"posix", "posix", "posix:name=torture,stack=512k",
                                        "posix:interrupt-signal=10"};

/* Consecutive seeds walk through every pair of queue and policy. */
static struct subject subject_of(uint64_t seed)
{
	struct subject subject = queues[seed % LENGTH(queues)];
	struct random random = {~seed};

	subject.policy = policies[seed / LENGTH(queues) % LENGTH(policies)];
	subject.factory = PICK(&random, factories);
	subject.one_core = one_in(&random, 4);
	return subject;
}

static void run_rounds(const void *arg)
{
	const struct request *request = arg;
	const int64_t end = clock_now() + request->length;
	struct totals totals = {0};
	uint64_t seed = request->seed;

	do {
		const struct subject subject = subject_of(seed);

		torture_round(&subject, seed, &totals);
		seed += request->seed_step;
	} while (clock_now() < end);
	print_totals(&totals);
}

int main(int argc, char **argv)
{
	const char *patience = getenv("TORTURE_PATIENCE");

	if (argc < 2) {
		fprintf(stderr, "usage: %s SECONDS [SEED [again]]\n", argv[0]);
		return EXIT_FAILURE;
	}
	const struct request request = {
	        .length = tpe_duration_of(strtoll(argv[1], NULL, 10), TPE_SECONDS),
	        .seed = argc > 2 ? strtoull(argv[2], NULL, 10) : (uint64_t)time(NULL) * 1000000,
	        .seed_step = argc > 3 ? 0 : 1,
	};

	printf("%s: %s s from seed %" PRIu64 "\n", argv[0], argv[1], request.seed);
	return supervise(run_rounds, &request,
	                 tpe_duration_of(patience ? strtoll(patience, NULL, 10) : 30, TPE_SECONDS))
	               ? EXIT_SUCCESS
	               : EXIT_FAILURE;
}
