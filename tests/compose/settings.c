/* Settings as text: how people type and save them, and how they print. */
#include "fixtures.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
enum { LONGEST_TEXT = 65536 };

static int create(tpe_pool **pool, const char *settings, tpe_error *error)
{
	tpe_config config = TPE_CONFIG_INIT;

	config.settings = settings;
	return tpe_pool_create(pool, &config, error);
}

/* What a pool made from the settings prints. The caller frees it. */
static char *printed(const char *settings)
{
	tpe_pool *pool = NULL;
	tpe_error error;
	char *text = NULL;

	if (create(&pool, settings, &error) != 0)
		ck_abort_msg("\"%.200s\" was refused: %s", settings, error.message);
	OK(tpe_pool_settings(pool, &text));
	OK(tpe_pool_destroy(pool));
	return text;
}

static void assert_prints(const char *settings, const char *expected)
{
	char *text = printed(settings);

	ck_assert_str_eq(text, expected);
	free(text);
}

static void assert_same_meaning(const char *settings, const char *reference)
{
	char *expected = printed(reference);

	assert_prints(settings, expected);
	free(expected);
}

static const char *const spellings[] = {
        "core=3 max=32 keep-alive=30s queue=bounded:1024 policy=discard-oldest",
        "CORE=3 Max=32 Keep-Alive=30S QUEUE=Bounded:1024 POLICY=DISCARD-OLDEST",
        "policy=discard_oldest queue=bounded:capacity=1024 keep_alive=30s max=32 core=3",
        "   core=3    max=32  keep-alive=30s queue=bounded:1024   policy=discard-oldest   ",
        "core\t=\t3\tmax=32\tkeep-alive=30s\tqueue=bounded:1024\tpolicy=discard-oldest\t",
        "core=3\nmax=32\nkeep-alive=30s\nqueue=bounded:1024\npolicy=discard-oldest\n",
        "core=3\r\nmax=32\r\nkeep-alive=30s\r\nqueue=bounded:1k\r\npolicy=discard-oldest\r\n",
        "core=3\rmax=32\rkeep-alive=30s\rqueue=bounded:1024\rpolicy=discard-oldest\r",
        "\n core=3\n\t\nmax=32\r\n\r\nkeep-alive=30s\n\nqueue=bounded:1k policy=discard-oldest",
        (BYTE_ORDER_MARK "core=3 max=32 keep-alive=30s queue=bounded:1024 policy=discard-oldest"),
        "core = 3 max =32 keep-alive= 30s queue = bounded : 1024 policy = discard-oldest",
        "core=3 max=32 keep-alive=30s queue=bounded: capacity = 1024 policy=discard-oldest",
        "#a\ncore=3 # max=9\r\nmax=32#b\rkeep-alive=30s queue=bounded:1k policy=discard-oldest",
        "core=3 max=32 keep-alive=30 seconds queue=bounded:1 KiB policy=discard-oldest",
        "core=\"3\" max=32 keep-alive=\"30s\" queue=\"bounded:1024\" policy=\"discard-oldest\"",
        "core=3, max=32,keep-alive=30s; queue=bounded:1024, policy=discard-oldest",
        "core=03 max=032 keep-alive=0.5min queue=bounded:1kb policy=discard-oldest",
};

START_TEST(every_spelling_means_the_same)
{
	char *text = printed(spellings[_i]);
	tpe_pool *pool = pool_of("%s", spellings[_i]);
	const tpe_stats stats = stats_of(pool);
	struct gate gate = {0};
	struct probe oldest = {0};
	const tpe_task task = probe_task(&oldest);

	ck_assert_int_eq(stats.core_threads, 3);
	ck_assert_int_eq(stats.max_threads, 32);
	ck_assert_uint_eq(stats.capacity, 1024);
	ASSERT_CONTAINS(text, "keep-alive=30s");
	free(text);
	OK(tpe_pool_tune(pool, "core=1 max=1 queue=bounded:1", NULL));
	occupy(pool, &gate, 1);
	OK(tpe_execute_task(pool, &task));
	OK(tpe_execute(pool, idle_run, NULL));
	assert_dropped(&oldest, -ECANCELED);
	finish(pool, &gate);
}
END_TEST

static const char *const synonyms[][2] = {
        {"", NULL},
        {" \t\r\n# nothing\n", NULL},
        {BYTE_ORDER_MARK, NULL},
        {"core=AUTO max=auto keep-alive=1min queue=unbounded policy=abort factory=posix", NULL},
        {"keep-alive=1500ms", "keep-alive=1.5s"},
        {"keep-alive=2000ns", "keep-alive=2us"},
        {"keep-alive=2000 microseconds", "keep-alive=2 milliseconds"},
        {"keep-alive=1 second", "keep-alive=1000000000nanoseconds"},
        {"keep-alive=90 Minutes", "keep-alive=1.5H"},
        {"keep-alive=48hours", "keep-alive=2d"},
        {"keep-alive=5m", "keep-alive=300 sec"},
        {"keep-alive=99999999999999999999d", "keep-alive=forever"},
        {"core=+2, max=4; eager=on,", "core=2 max=4 eager=on"},
        {"keep-alive=106751.999d", "keep-alive=forever"},
        {"keep-alive=1day", "keep-alive=86400s"},
        {"keep-alive=0", "keep-alive=0s"},
        {"keep-alive=FOREVER", "keep-alive=9223372036854775807ns"},
        {"spin=0.05ms", "spin=50us"},
        {"max=1k", "max=1024"},
        {"max=2M", "max=2097152"},
        {"eager=YES histograms=On core-timeout=1", "eager=true histograms=true core_timeout=TRUE"},
        {"eager=no histograms=OFF core-timeout=0 keep-timers=False", NULL},
};

START_TEST(units_and_synonyms_agree)
{
	assert_same_meaning(synonyms[_i][0], synonyms[_i][1]);
}
END_TEST

static const struct {
	const char *text;
	int code;
	const char *named; /* what the message must mention */
} refusals[] = {
        {"keep-alive=30", -EINVAL, "30"},
        {"keep-alive=30 core=1", -EINVAL, "keep-alive"},
        {"keep-alive=1,5s", -EINVAL, "1,5s"},
        {"keep-alive=1h30min", -EINVAL, "1h30min"},
        {"keep-alive=-1s", -EINVAL, "-1s"},
        {"keep-alive=s", -EINVAL, "keep-alive"},
        {"keep-alive=0 core-timeout=true", -EINVAL, "keep"},
        {"spin=3 parsecs", -EINVAL, "parsecs"},
        {"core=1 core=1", -EINVAL, "core"},
        {"keep-alive=1s\nKEEP_ALIVE=2s", -EINVAL, "twice"},
        {"cores=4", -EINVAL, "cores"},
        {"threads=4", -EINVAL, "keep-alive"},
        {"core", -EINVAL, "core"},
        {"core=", -EINVAL, "core"},
        {"core=\nmax=4", -EINVAL, "core"},
        {"core: 4", -EINVAL, "core"},
        {"core==4", -EINVAL, "core"},
        {"=4", -EINVAL, "4"},
        {"[pool]\ncore=4", -EINVAL, "[pool]"},
        {"core=four", -EINVAL, "four"},
        {"core=1.5", -EINVAL, "1.5"},
        {"core=0x10", -EINVAL, "0x10"},
        {"core=4 8", -EINVAL, "8"},
        {"core=-1", -EINVAL, "-1"},
        {"core=-2147483648", -EINVAL, "-2147483648"},
        {"max=0", -EINVAL, "max"},
        {"max=1,000", -EINVAL, "1,000"},
        {"max=1g", -EINVAL, "max"},
        {"max=4294967297", -EINVAL, "4294967297"},
        {"max=99999999999999999999999", -EINVAL, "9999"},
        {"max=17179869185g", -EINVAL, "17179869185g"},
        {"core=5 max=4", -EINVAL, "max"},
        {"eager=maybe", -EINVAL, "maybe"},
        {"queue=bounded", -EINVAL, "capacity"},
        {"queue=bounded:0", -EINVAL, "capacity"},
        {"queue=bounded:1,024", -EINVAL, "024"},
        {"queue=bounded:size=4", -EINVAL, "size"},
        {"queue=bounded:capacity=4,capacity=4", -EINVAL, "capacity"},
        {"queue=\"bounded:4,capacity=5\"", -EINVAL, "twice"},
        {"queue=\"bounded:\\\"4\"", -EINVAL, "quote"},
        {"queue=bonded:4", -ENOENT, "bonded"},
        {"policy=panic", -ENOENT, "caller-runs"},
        {"policy=block:timeout=50", -EINVAL, "50"},
        {"factory=posix:name=\"io", -EINVAL, "quote"},
};

START_TEST(a_refusal_names_its_cause)
{
	tpe_pool *pool = NULL;
	tpe_error error = {0};
	const int code = create(&pool, refusals[_i].text, &error);

	ck_assert_msg(code == refusals[_i].code, "\"%s\" gave %d", refusals[_i].text, code);
	ck_assert_int_eq(error.code, code);
	ck_assert_ptr_null(pool);
	ASSERT_CONTAINS(error.message, refusals[_i].named);
	ck_assert_int_eq(create(&pool, refusals[_i].text, NULL), code);
}
END_TEST

START_TEST(overlong_text_is_refused)
{
	char *text = calloc(1, LONGEST_TEXT + 2);
	tpe_pool *pool = NULL;

	ck_assert_ptr_nonnull(text);
	snprintf(text, LONGEST_TEXT + 1, "%*s", LONGEST_TEXT, "core=3");
	assert_same_meaning(text, "core=3");
	text[LONGEST_TEXT] = ' ';
	ck_assert_int_eq(create(&pool, text, NULL), -EINVAL);
	free(text);
}
END_TEST

static const char *const printables[][2] = {
        {"core=0 max=7", "max=7"},
        {"core=2", "core=2 max=2"},
        {"keep-alive=forever", "keep-alive=forever"},
        {"keep-alive=0", "keep-alive=0"},
        {"keep-alive=1000000001ns", "keep-alive=1000000001ns"},
        {"spin=20us", "spin=20us"},
        {"core-timeout=on", "core-timeout=true"},
        {"eager=on", "eager=true"},
        {"keep-timers=on", "keep-timers=true"},
        {"histograms=on", "histograms=true"},
        {"queue=priority:capacity=9", "9"},
        {"policy=block : timeout = 50 ms\ncore=1", "50"},
        {"factory=posix:name=Io , stack=256k ,\tdaemon=true core=1", "Io"},
        {"factory=posix:name=\"a #b=\\\"c\\\\,\" core=1", "a #b="},
};

START_TEST(printed_settings_read_back)
{
	char *text = printed(printables[_i][0]);
	tpe_pool *pool = pool_of("%s", printables[_i][0]);

	ASSERT_CONTAINS(text, printables[_i][1]);
	assert_prints(text, text);
	OK(tpe_pool_tune(pool, text, NULL));
	OK(tpe_pool_destroy(pool));
	free(text);
}
END_TEST

START_TEST(fields_print_too_and_text_overrides_them)
{
	tpe_config config = TPE_CONFIG_INIT;
	char *text = NULL;

	config.core_threads = 2;
	config.max_threads = 9;
	config.eager = true;
	config.queue = "bounded:5";
	config.factory = " posix : name = \"a b#c\" , stack = 1 m ";
	config.settings = "core=4 queue=bounded:6";

	tpe_pool *pool = pool_from(&config);

	OK(tpe_pool_settings(pool, &text));
	OK(tpe_pool_destroy(pool));
	ASSERT_CONTAINS(text, "a b#c");
	ASSERT_CONTAINS(text, "eager=true");
	pool = pool_of("%s", text);
	ck_assert_int_eq(stats_of(pool).core_threads, 4);
	ck_assert_int_eq(stats_of(pool).max_threads, 9);
	ck_assert_uint_eq(stats_of(pool).capacity, 6);
	OK(tpe_pool_destroy(pool));
	free(text);
}
END_TEST

START_TEST(a_programs_own_module_is_left_out)
{
	struct nursery nursery = {0};
	tpe_pool *pool = nursery_pool(&nursery, "core=1");
	char *text = NULL;

	ck_assert_int_eq(tpe_pool_settings(NULL, &text), -EINVAL);
	ck_assert_int_eq(tpe_pool_settings(pool, NULL), -EINVAL);
	OK(tpe_pool_settings(pool, &text));
	ck_assert_ptr_null(strstr(text, "factory"));
	OK(tpe_pool_tune(pool, text, NULL));
	OK(tpe_execute(pool, idle_run, NULL));
	ck_assert_int_eq(nursery.spawned, 1);
	OK(tpe_pool_destroy(pool));
	free(text);
}
END_TEST

START_TEST(too_many_items_are_refused)
{
	char text[512] = "";
	tpe_pool *pool = NULL;
	tpe_error error;

	for (int i = 0; i < 40; i++)
		snprintf(text + strlen(text), sizeof(text) - strlen(text), "key%d=1 ", i);
	ck_assert_int_eq(create(&pool, text, &error), -EINVAL);
	ASSERT_CONTAINS(error.message, "32");
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("settings");
	TCase *tcase = add_case(suite, "settings");

	tcase_add_loop_test(tcase, every_spelling_means_the_same, 0, COUNT_OF(spellings));
	tcase_add_loop_test(tcase, units_and_synonyms_agree, 0, COUNT_OF(synonyms));
	tcase_add_loop_test(tcase, a_refusal_names_its_cause, 0, COUNT_OF(refusals));
	tcase_add_test(tcase, overlong_text_is_refused);
	tcase_add_loop_test(tcase, printed_settings_read_back, 0, COUNT_OF(printables));
	tcase_add_test(tcase, fields_print_too_and_text_overrides_them);
	tcase_add_test(tcase, a_programs_own_module_is_left_out);
	tcase_add_test(tcase, too_many_items_are_refused);
	return suite;
}
