/* Tests a queue, policy or factory against the rules of tpe-plugin(7). */
#include "conformance/conformance.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_BROKEN = 1, EXIT_USAGE = 2 };

static const double LONGEST_SECONDS = 1e9;

static const char usage[] =
        "usage: tpe-check [OPTION]... queue|policy|factory SPEC\n"
        "Test a libtpe module, built in or a plugin, and say which rule it breaks.\n"
        "\n"
        "  --seconds N    torture it for this long (5; 0 skips the torture)\n"
        "  --patience N   call it hung after this many seconds (20)\n"
        "  --seed N       the seed of the first round of torture (1)\n"
        "  --fifo         also require a queue to keep the order of submission\n"
        "  --help         print this text\n";

struct request {
	struct subject subject; /* the modules that are not under test are NULL */
	const struct rule *rules;
	const struct rule *rule; /* the one being checked */
	tpe_duration length, patience;
	uint64_t seed;
};

static _Noreturn void refuse(const char *problem, const char *argument)
{
	fprintf(stderr, "tpe-check: %s: %s\n%s", problem, argument, usage);
	exit(EXIT_USAGE);
}

static tpe_duration parse_seconds(const char *text)
{
	char *end;
	const double seconds = strtod(text, &end);

	if (end == text || *end || !(seconds >= 0 && seconds <= LONGEST_SECONDS))
		refuse("not a number of seconds", text);
	return (tpe_duration)(seconds * (double)TPE_SECONDS);
}

static uint64_t parse_seed(const char *text)
{
	char *end;
	const uint64_t seed = strtoull(text, &end, 10);

	if (end == text || *end)
		refuse("not a seed", text);
	return seed;
}

static void parse_options(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
	        {"seconds", required_argument, NULL, 't'},
	        {"patience", required_argument, NULL, 'p'},
	        {"seed", required_argument, NULL, 's'},
	        {"fifo", no_argument, NULL, 'f'},
	        {"help", no_argument, NULL, 'h'},
	        {0},
	};

	for (;;) {
		switch (getopt_long(argc, argv, "h", options, NULL)) {
		case -1:
			return;
		case 't':
			request->length = parse_seconds(optarg);
			break;
		case 'p':
			request->patience = parse_seconds(optarg);
			if (request->patience == 0)
				refuse("the patience must be positive", optarg);
			break;
		case 's':
			request->seed = parse_seed(optarg);
			break;
		case 'f':
			request->subject.fifo = true;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		default:
			fputs(usage, stderr);
			exit(EXIT_USAGE);
		}
	}
}

static void choose_subject(struct request *request, const char *kind, const char *spec)
{
	struct subject *subject = &request->subject;

	if (strcmp(kind, "queue") == 0) {
		subject->queue = spec;
		request->rules = queue_rules;
	} else if (strcmp(kind, "policy") == 0) {
		subject->policy = spec;
		request->rules = policy_rules;
	} else if (strcmp(kind, "factory") == 0) {
		subject->factory = spec;
		request->rules = factory_rules;
	} else {
		refuse("not a kind of module", kind);
	}
	if (subject->fifo && !subject->queue)
		refuse("--fifo is for queues, not for a", kind);
	subject->lenient = !subject->queue;
}

static void load(const struct subject *subject)
{
	const tpe_config config = config_for(subject, 1);

	tpe_pool_destroy(open_pool(&config));
}

static void check_rule(const void *arg)
{
	const struct request *request = arg;

	expect(request->rule->text);
	request->rule->check(&request->subject);
}

static bool obeys(struct request *request, const struct rule *rule)
{
	request->rule = rule;
	const bool passed = supervise(check_rule, request, request->patience);

	if (passed)
		printf("ok: %s\n", rule->text);
	return passed;
}

/* Pairs the module under test with built-in ones of the other kinds. */
static void torture(const void *arg)
{
	static const char *const queues[] = {"bounded:1", "bounded:16", "synchronous",
	                                     "priority:capacity=4"};
	/* The last could wait for ever on a factory that refuses. */
	static const char *const policies[] = {"abort", "caller-runs", "discard", "discard-oldest",
	                                       "block"};
	const struct request *request = arg;
	const int64_t end = clock_now() + request->length;
	struct totals totals = {0};
	uint64_t seed = request->seed;

	do {
		struct subject subject = request->subject;
		struct random random = {~seed};

		if (!subject.queue)
			subject.queue = PICK(&random, queues);
		if (!subject.policy)
			subject.policy =
			        policies[random_below(&random, LENGTH(policies) - subject.lenient)];
		if (!subject.factory)
			subject.factory = "posix";
		subject.one_core = one_in(&random, 4);
		torture_round(&subject, seed++, &totals);
	} while (clock_now() < end);
	printf("ok: torture: ");
	print_totals(&totals);
}

int main(int argc, char **argv)
{
	static const struct rule loading = {"create and destroy must work", load};
	struct request request = {
	        .length = 5 * TPE_SECONDS, .patience = 20 * TPE_SECONDS, .seed = 1};

	parse_options(&request, argc, argv);
	if (argc - optind != 2)
		refuse("expected two arguments", "a kind and a spec");
	choose_subject(&request, argv[optind], argv[optind + 1]);

	/* One broken rule usually breaks the later ones too, so the first says the most. */
	bool passed = obeys(&request, &loading);

	for (const struct rule *rule = request.rules; passed && rule->text; rule++)
		passed = obeys(&request, rule);
	if (passed && request.length > 0)
		passed = supervise(torture, &request, request.patience);
	printf("%s %s: %s\n", argv[optind], argv[optind + 1], passed ? "passed" : "FAILED");
	return passed ? EXIT_SUCCESS : EXIT_BROKEN;
}
