/* Reading the CPU quota from made-up cgroup trees. */
#include <ftw.h>
#include <sys/stat.h>

#include "../core/os/cgroup.h"
#include "suite.h"

#define OTHER_MOUNTS "21 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
#define V2_MOUNT OTHER_MOUNTS "30 21 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw\n"
#define V1_MOUNTS                                                                                  \
	OTHER_MOUNTS "31 21 0:27 / /cpuset rw - cgroup cgroup rw,cpuset\n"                         \
	             "32 21 0:28 / /cpu rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n"
#define V1_GROUPS "5:cpuset:/other\n4:cpu,cpuacct:/a/b\n"

struct tree {
	int limit;
	const char *groups;
	const char *mounts;
	const char *files[4][2];
};

static const struct tree trees[] = {
        /* Version 2: rounding, no limit, and ancestors. */
        {2, "0::/a/b\n", V2_MOUNT, {{"cg/a/b/cpu.max", "150000 100000\n"}}},
        {2, "0::/a/b\n", V2_MOUNT, {{"cg/a/b/cpu.max", "200000 100000\n"}}},
        {1, "0::/\n", V2_MOUNT, {{"cg/cpu.max", "1000 100000"}}},
        {INT_MAX, "0::/a/b\n", V2_MOUNT, {{"cg/a/b/cpu.max", "max 100000\n"}}},
        {3,
         "0::/a/b\n",
         V2_MOUNT,
         {{"cg/a/b/cpu.max", "800000 100000\n"}, {"cg/a/cpu.max", "250000 100000\n"}}},
        {3,
         "0::/a/b\n",
         V2_MOUNT,
         {{"cg/a/b/cpu.max", "300000 100000\n"}, {"cg/a/cpu.max", "800000 100000\n"}}},
        {4,
         "0::/a/b\n",
         V2_MOUNT,
         {{"cg/a/b/cpu.max", "max 100000\n"}, {"cg/cpu.max", "400000 100000\n"}}},
        {INT_MAX, "0::/a/b\n", V2_MOUNT, {{"cg/a/sibling/cpu.max", "1 1\n"}, {"cpu.max", "1 1\n"}}},

        /* Version 1, alone and beside version 2. */
        {2,
         V1_GROUPS,
         V1_MOUNTS,
         {{"cpu/a/b/cpu.cfs_quota_us", "75000\n"}, {"cpu/a/b/cpu.cfs_period_us", "50000\n"}}},
        {INT_MAX,
         V1_GROUPS,
         V1_MOUNTS,
         {{"cpu/a/b/cpu.cfs_quota_us", "-1\n"}, {"cpu/a/b/cpu.cfs_period_us", "100000\n"}}},
        {3,
         V1_GROUPS,
         V1_MOUNTS,
         {{"cpu/a/b/cpu.cfs_quota_us", "9\n"},
          {"cpu/a/b/cpu.cfs_period_us", "1\n"},
          {"cpu/a/cpu.cfs_quota_us", "3\n"},
          {"cpu/a/cpu.cfs_period_us", "1\n"}}},
        {5,
         "0::/\n" V1_GROUPS,
         V2_MOUNT V1_MOUNTS,
         {{"cpu/a/b/cpu.cfs_quota_us", "5\n"}, {"cpu/a/b/cpu.cfs_period_us", "1\n"}}},

        /* A container that sees a subtree, another group's subtree, and a space in a path. */
        {6,
         "0::/pod/a\n",
         "30 21 0:26 /pod /cg rw - cgroup2 none rw\n",
         {{"cg/a/cpu.max", "6 1\n"}}},
        {INT_MAX,
         "0::/podium\n",
         "30 21 0:26 /pod /cg rw - cgroup2 none rw\n",
         {{"cg/cpu.max", "6 1\n"}, {"cgium/cpu.max", "6 1\n"}}},
        {7,
         "0::/a:b\n",
         "30 21 0:26 / /c\\040g rw - cgroup2 none rw\n",
         {{"c g/a:b/cpu.max", "7 1\n"}}},

        /* Garbage. */
        {INT_MAX, "0::/\n", V2_MOUNT, {{"cg/cpu.max", ""}}},
        {INT_MAX, "0::/\n", V2_MOUNT, {{"cg/cpu.max", "two cpus\n"}}},
        {INT_MAX, "0::/\n", V2_MOUNT, {{"cg/cpu.max", "100000 0\n"}}},
        {INT_MAX, "0::/\n", V2_MOUNT, {{"cg/cpu.max", "-5 -1\n"}}},
        {INT_MAX, "0::/\n", V2_MOUNT, {{"cg/cpu.max", "99999999999999999999999 1\n"}}},
        {INT_MAX, V1_GROUPS, V1_MOUNTS, {{"cpu/a/b/cpu.cfs_quota_us", "100000\n"}}},
        {INT_MAX, "nonsense\n:\n\n", V2_MOUNT, {{"cg/cpu.max", "1 1\n"}}},
        {INT_MAX,
         "0::/\n",
         "nonsense\n - \n - cgroup2\n1 2 - cgroup2 x y\n",
         {{"cg/cpu.max", "1 1\n"}}},
        {INT_MAX, "0::/\n", NULL, {{"cg/cpu.max", "1 1\n"}}},
        {INT_MAX, NULL, V2_MOUNT, {{"cg/cpu.max", "1 1\n"}}},
};

/* Makes the file and its directories, unless there is no text. */
static void write_file(const char *root, const char *name, const char *text)
{
	char path[PATH_MAX];

	if (!text)
		return;
	snprintf(path, sizeof(path), "%s/%s", root, name);
	for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		ck_assert(mkdir(path, 0700) == 0 || errno == EEXIST);
		*slash = '/';
	}
	FILE *file = fopen(path, "we");

	ck_assert_ptr_nonnull(file);
	fputs(text, file);
	OK(fclose(file));
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
                        struct FTW *place UNUSED)
{
	return remove(path);
}

START_TEST(the_tightest_quota_is_found_and_rounded_up)
{
	const struct tree *tree = &trees[_i];
	char root[] = "cgroup-XXXXXX";

	ck_assert_ptr_nonnull(mkdtemp(root));
	write_file(root, "proc/self/cgroup", tree->groups);
	write_file(root, "proc/self/mountinfo", tree->mounts);
	for (int i = 0; i < COUNT_OF(tree->files); i++)
		write_file(root, tree->files[i][0], tree->files[i][1]);
	const int limit = tpe_cgroup_cpu_limit(root);

	OK(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
	ck_assert_int_eq(limit, tree->limit);
}
END_TEST

START_TEST(the_default_size_is_the_lesser_of_quota_and_affinity)
{
	const int quota = tpe_cgroup_cpu_limit("");
	tpe_pool *pool = pool_from(NULL);
	cpu_set_t cpus;

	OK(sched_getaffinity(0, sizeof(cpus), &cpus));
	ck_assert_int_eq(stats_of(pool).core_threads,
	                 quota < CPU_COUNT(&cpus) ? quota : CPU_COUNT(&cpus));
	OK(tpe_pool_destroy(pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("cgroup");
	TCase *tcase = add_case(suite, "cgroup");

	tcase_add_loop_test(tcase, the_tightest_quota_is_found_and_rounded_up, 0, COUNT_OF(trees));
	tcase_add_test(tcase, the_default_size_is_the_lesser_of_quota_and_affinity);
	return suite;
}
