/* The syntax of module specs, and the options of the built-in modules. */
#include "suite.h"

static const struct {
	const char *spec;
	uint64_t capacity;
} good_queues[] = {
        {"UNBOUNDED", TPE_UNBOUNDED},
        {"  Synchronous\t", 0},
        {"priority", TPE_UNBOUNDED},
        {"bounded:1024", 1024},
        {"bounded:capacity=1024", 1024},
        {" Bounded : CAPACITY = 5 ", 5},
        {"bounded:\"12\"", 12},
        {"bounded:4k", 4096},
        {"priority:capacity=1", 1},
        {"bounded:1024g", TPE_MAX_CAPACITY},
        {"priority:1024g", TPE_MAX_CAPACITY},
};

START_TEST(queue_specs_give_their_capacity)
{
	const tpe_config config = config_with_spec(TPE_MODULE_QUEUE, good_queues[_i].spec);
	tpe_pool *pool = pool_from(&config);

	ck_assert_uint_eq(stats_of(pool).capacity, good_queues[_i].capacity);
	OK(tpe_pool_destroy(pool));
}
END_TEST

#define QUEUE TPE_MODULE_QUEUE
#define POLICY TPE_MODULE_POLICY
#define FACTORY TPE_MODULE_FACTORY

static const struct {
	tpe_module_kind kind;
	int code;
	const char *spec, *culprit, *advice;
} bad_specs[] = {
        {QUEUE, -ENOENT, "linked", "\"linked\"", "unbounded, bounded, synchronous, priority"},
        {QUEUE, -ENOENT, "abort", "\"abort\"", "unbounded"},
        {POLICY, -ENOENT, "callerruns", "\"callerruns\"",
         "abort, caller-runs, discard, discard-oldest, block"},
        {FACTORY, -ENOENT, "win32", "\"win32\"", "posix"},
        {QUEUE, -EINVAL, "", "queue", ""},
        {QUEUE, -EINVAL, ":5", "queue", ""},
        {QUEUE, -EINVAL, "bounded", "bounded", "capacity"},
        {QUEUE, -EINVAL, "bounded:", "bounded", ""},
        {QUEUE, -EINVAL, "bounded:0", "\"0\"", "from 1"},
        {QUEUE, -EINVAL, "bounded:-1", "\"-1\"", "from 1"},
        {QUEUE, -EINVAL, "bounded:1099511627777", "\"1099511627777\"", "1099511627776"},
        {QUEUE, -EINVAL, "bounded:size=5", "\"size\"", "capacity"},
        {QUEUE, -EINVAL, "bounded:capacity=5,CAPACITY=6", "capacity", "twice"},
        {QUEUE, -EINVAL, "bounded:5,capacity=6", "capacity", "twice"},
        {QUEUE, -EINVAL, "priority:capacity=0", "\"0\"", "from 1"},
        {QUEUE, -EINVAL, "unbounded:5", "\"5\"", "none"},
        {QUEUE, -EINVAL, "synchronous:fair=true", "\"fair\"", "none"},
        {POLICY, -EINVAL, "abort:loudly", "\"loudly\"", "none"},
        {POLICY, -EINVAL, "block:timeout=50", "\"50\"", "ms"},
        {POLICY, -EINVAL, "block:wait=1s", "\"wait\"", "timeout"},
        {FACTORY, -EINVAL, "posix:colour=red", "\"colour\"", "name, stack, cpus, nice"},
        {FACTORY, -EINVAL, "posix:stack=0", "\"0\"", "stack"},
        {FACTORY, -EINVAL, "posix:nice=20", "\"20\"", "-20 to 19"},
        {FACTORY, -EINVAL, "posix:daemon=maybe", "\"maybe\"", "true"},
        {FACTORY, -EINVAL, "posix:cpus=3-1", "\"3-1\"", "cpus"},
        {FACTORY, -EINVAL, "posix:cpus=0-", "\"0-\"", "cpus"},
        {FACTORY, -EINVAL, "posix:cpus=first", "\"first\"", "cpus"},
        {FACTORY, -EINVAL, "posix:cpus=0-99999999999", "\"0-99999999999\"", "cpus"},
        {FACTORY, -EINVAL, "posix:cpus=1023", "\"1023\"", "usable"},
        {FACTORY, -EINVAL, "posix:sigmask=NOISE", "\"NOISE\"", "none"},
        {FACTORY, -EINVAL, "posix:interrupt-signal=0", "\"0\"", "USR1"},
        {FACTORY, -EINVAL, "posix:interrupt-signal=999", "\"999\"", "USR1"},
        {FACTORY, -EINVAL, "posix:interrupt-signal=KILL", "\"KILL\"", "USR1"},
        {FACTORY, -EINVAL, "posix:interrupt-signal=SEGV", "\"SEGV\"", "USR1"},
};

START_TEST(a_bad_spec_is_quoted_and_the_message_says_what_is_valid)
{
	const tpe_config config = config_with_spec(bad_specs[_i].kind, bad_specs[_i].spec);
	const tpe_error error = refusal_of(&config, bad_specs[_i].code);

	ASSERT_CONTAINS(error.message, bad_specs[_i].culprit);
	ASSERT_CONTAINS(error.message, bad_specs[_i].advice);
}
END_TEST

/* Gives options to a plugin that reports what it read, with the code -ENOMSG. */
static tpe_error echo(const char *options, int code)
{
	char spec[8192];

	OK(setenv("TPE_PLUGIN_PATH", PLUGIN_DIR, 1));
	snprintf(spec, sizeof(spec), "echo:%s", options);
	const tpe_config config = config_with_spec(POLICY, spec);

	return refusal_of(&config, code);
}

static const char *const good_options[][2] = {
        {"Bare_Value", "text=<Bare_Value> number=<-1> time=<-1> flag=<-1>"},
        {" flag = on , TEXT = Two Words ,Whole_Number=3",
         "text=<Two Words> number=<3> time=<-1> flag=<1>"},
        {"text=\" a,b=c:d \"", "text=< a,b=c:d >"},
        {"\"a=b\"", "text=<a=b>"},
        {"text=\"\\\"q\\\" \\\\\"", "text=<\"q\" \\>"},
        {"text=\"\"", "text=<>"},
        {"text=\"a\"b", "text=<\"a\"b>"},
        {"text=a,,flag=on,", "text=<a> number=<-1> time=<-1> flag=<1>"},
        {"text=a:b", "text=<a:b>"},
        {"whole-number=010", "number=<10>"},
        {"whole-number=-2K", "number=<-2048>"},
        {"whole-number=3MiB", "number=<3145728>"},
        {"whole-number=5gb", "number=<5368709120>"},
        {"whole-number=9223372036854775807", "number=<9223372036854775807>"},
        {"whole-number=-9223372036854775808", "number=<-9223372036854775808>"},
        {"time=0", "time=<0>"},
        {"time=7ns", "time=<7>"},
        {"time=7US", "time=<7000>"},
        {"time=50ms", "time=<50000000>"},
        {"time=1.5s", "time=<1500000000>"},
        {"time=0.000000001s", "time=<1>"},
        {"time=2 minutes", "time=<120000000000>"},
        {"time=1h", "time=<3600000000000>"},
        {"time=0.25d", "time=<21600000000000>"},
        {"time=Forever", "time=<9223372036854775807>"},
        {"time=99999999999999999999999.9d", "time=<9223372036854775807>"},
        {"flag=TRUE", "flag=<1>"},
        {"flag=yes", "flag=<1>"},
        {"flag=1", "flag=<1>"},
        {"flag=false", "flag=<0>"},
        {"flag=No", "flag=<0>"},
        {"flag=off", "flag=<0>"},
        {"flag=0", "flag=<0>"},
};

START_TEST(a_module_reads_what_the_spec_says)
{
	const tpe_error error = echo(good_options[_i][0], -ENOMSG);

	ASSERT_CONTAINS(error.message, good_options[_i][1]);
}
END_TEST

static const char *const bad_options[] = {
        "text=\"open",
        "text=\"open\\",
        "=1",
        "one,two",
        "whole-number=",
        "whole-number=k",
        "whole-number=1.5",
        "whole-number=0x10",
        "whole-number=12t",
        "whole-number=9223372036854775808",
        "whole-number=9007199254740992k",
        "time=5",
        "time=s",
        "time=.s",
        "time=-1s",
        "time=1e3s",
        "time=1fortnight",
        "flag=2",
        "flag=",
};

START_TEST(malformed_options_are_invalid)
{
	echo(bad_options[_i], -EINVAL);
}
END_TEST

START_TEST(a_spec_has_at_most_4096_bytes)
{
	char options[4096] = "";

	memset(options, 'x', 4096 - strlen("echo:"));
	echo(options, -ENOMSG);
	options[strlen(options)] = 'x';
	const tpe_error error = echo(options, -EINVAL);

	ASSERT_CONTAINS(error.message, "4096");
}
END_TEST

START_TEST(a_spec_has_at_most_32_options)
{
	char options[512] = "k0=1";

	for (int count = 2; count <= 33; count++) {
		snprintf(options + strlen(options), sizeof(options) - strlen(options), ",k%d=1",
		         count);
		const tpe_error error = echo(options, -EINVAL);

		ASSERT_CONTAINS(error.message, count <= 32 ? "\"k0\"" : "32");
	}
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("specs");
	TCase *tcase = add_case(suite, "built-in");

	tcase_add_loop_test(tcase, queue_specs_give_their_capacity, 0, COUNT_OF(good_queues));
	tcase_add_loop_test(tcase, a_bad_spec_is_quoted_and_the_message_says_what_is_valid, 0,
	                    COUNT_OF(bad_specs));

	tcase = add_case(suite, "syntax");
	tcase_add_loop_test(tcase, a_module_reads_what_the_spec_says, 0, COUNT_OF(good_options));
	tcase_add_loop_test(tcase, malformed_options_are_invalid, 0, COUNT_OF(bad_options));
	tcase_add_test(tcase, a_spec_has_at_most_4096_bytes);
	tcase_add_test(tcase, a_spec_has_at_most_32_options);
	return suite;
}
