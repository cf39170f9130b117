/* Finding and loading plugins. */
#include "suite.h"

static void search_plugin_dir(void)
{
	OK(setenv("TPE_PLUGIN_PATH", "/nonexistent::relative:" PLUGIN_DIR ":", 1));
}

static const char *const policy_specs[] = {
        "drop-with:61",
        " Drop_With : WHY = 61 ",
        "\"" PLUGIN_DIR "/drop-with.so\":why=61",
};

START_TEST(a_policy_plugin_gets_its_options_and_the_rejections)
{
	const tpe_config config = config_with_spec(TPE_MODULE_POLICY, policy_specs[_i]);
	struct jam jam;
	struct probe probe = {0};

	jam_start(&jam, SYNCHRONOUS, &config);
	OK(execute_probe(jam.pool, &probe));
	ASSERT_OUTCOMES(&probe, 0, 1);
	ck_assert_int_eq(probe.why, -61);
	jam_end(&jam);
}
END_TEST

static int has_the_plugins_name(void *unused UNUSED)
{
	char name[16] = "";

	pthread_getname_np(pthread_self(), name, sizeof(name));
	return strcmp(name, "plugged-in") == 0;
}

START_TEST(queue_and_factory_plugins_work_together)
{
	tpe_pool *pool = pool_of("core=1 queue=stack factory=named");
	struct gate gate = {0};
	struct ticket tickets[5];
	atomic_int turns = 0;

	ck_assert(result_in_task(pool, has_the_plugins_name, NULL));
	occupy(pool, &gate, 1);
	for (int i = 0; i < COUNT_OF(tickets); i++)
		OK(execute_ticket(pool, &tickets[i], &turns, 0));
	gate_open(&gate);
	OK(tpe_pool_destroy(pool));
	for (int i = 0; i < COUNT_OF(tickets); i++)
		ck_assert_int_eq(tickets[i].turn, COUNT_OF(tickets) - i);
}
END_TEST

static const struct {
	const char *spec;
	int code;
	const char *culprit, *reason;
} bad_policies[] = {
        {"absent", -ENOENT, "\"absent\"", "TPE_PLUGIN_PATH"},
        {"/nonexistent/Some_File.so", -ENOENT, "/nonexistent/Some_File.so", "No such file"},
        {"foreign", -ENOEXEC, "foreign.so", "tpe_plugin_entry"},
        {"future-abi", -ENOEXEC, "future-abi.so", "ABI"},
        {"no-vtable", -ENOEXEC, "no-vtable.so", "vtable"},
        {"unresolved", -ENOEXEC, "unresolved.so", "function_of_a_newer_library"},
        {"stack", -ENOEXEC, "stack.so", "queue"},
        {"named", -ENOEXEC, "named.so", "factory"},
        {"\"" PLUGIN_DIR "/../echo.la\"", -ENOEXEC, "echo.la", "ELF"},
        {"\"" PLUGIN_DIR "\"", -ENOEXEC, ".libs", "directory"},
        {"no-reject", -EINVAL, "no-reject", "\"reject\""},
        {"drop-with:why=0", -EINVAL, "\"0\"", "1 to 4095"},
        {"drop-with:when=1", -EINVAL, "\"when\"", "why"},
};

START_TEST(a_bad_plugin_is_refused_with_its_name_and_the_reason)
{
	const tpe_config config = config_with_spec(TPE_MODULE_POLICY, bad_policies[_i].spec);
	const int descriptors = open_descriptors();
	const tpe_error error = refusal_of(&config, bad_policies[_i].code);

	ASSERT_CONTAINS(error.message, bad_policies[_i].culprit);
	ASSERT_CONTAINS(error.message, bad_policies[_i].reason);
	ck_assert_int_eq(open_descriptors(), descriptors);
}
END_TEST

START_TEST(the_working_directory_is_searched_only_by_a_path)
{
	const char *const searches[] = {"", ":", ".", "../.libs"};
	const tpe_config by_name = config_with_spec(TPE_MODULE_POLICY, "drop-with");
	const tpe_config by_path = config_with_spec(TPE_MODULE_POLICY, "./drop-with.so");

	OK(chdir(PLUGIN_DIR));
	for (int i = 0; i < COUNT_OF(searches); i++) {
		OK(setenv("TPE_PLUGIN_PATH", searches[i], 1));
		refusal_of(&by_name, -ENOENT);
	}
	OK(unsetenv("TPE_PLUGIN_PATH"));
	refusal_of(&by_name, -ENOENT);
	OK(tpe_pool_destroy(pool_from(&by_path)));
}
END_TEST

START_TEST(built_in_names_and_earlier_directories_win)
{
	char directory[] = PLUGIN_DIR "/shadow-XXXXXX";
	char links[2][sizeof(directory) + 16];
	char search[2 * sizeof(directory)];
	const tpe_config shadowed = config_with_spec(TPE_MODULE_POLICY, "drop-with");

	ck_assert_ptr_nonnull(mkdtemp(directory));
	for (int i = 0; i < COUNT_OF(links); i++) {
		snprintf(links[i], sizeof(links[i]), "%s/%s.so", directory,
		         i ? "abort" : "drop-with");
		OK(symlink(PLUGIN_DIR "/foreign.so", links[i]));
	}
	snprintf(search, sizeof(search), "%s:%s", directory, PLUGIN_DIR);
	OK(setenv("TPE_PLUGIN_PATH", search, 1));
	refusal_of(&shadowed, -ENOEXEC);
	OK(tpe_pool_destroy(pool_of("policy=abort")));
	OK(unlink(links[0]) | unlink(links[1]));
	OK(rmdir(directory));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("loading");
	TCase *tcase = add_case(suite, "loading");

	tcase_add_checked_fixture(tcase, search_plugin_dir, NULL);
	tcase_add_loop_test(tcase, a_policy_plugin_gets_its_options_and_the_rejections, 0,
	                    COUNT_OF(policy_specs));
	tcase_add_test(tcase, queue_and_factory_plugins_work_together);
	tcase_add_loop_test(tcase, a_bad_plugin_is_refused_with_its_name_and_the_reason, 0,
	                    COUNT_OF(bad_policies));
	tcase_add_test(tcase, the_working_directory_is_searched_only_by_a_path);
	tcase_add_test(tcase, built_in_names_and_earlier_directories_win);
	return suite;
}
