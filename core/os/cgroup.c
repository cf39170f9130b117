#include "cgroup.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The process's place in the one hierarchy that has the CPU controller. */
struct membership {
	bool unified;
	char path[PATH_MAX];
};

static FILE *open_in(const char *directory, const char *name)
{
	char path[PATH_MAX];
	const int length = snprintf(path, sizeof(path), "%s/%s", directory, name);

	return length < PATH_MAX ? fopen(path, "rce") : NULL;
}

/* Reads the positive numbers at the start of a file, and leaves 0 for the others. */
static void read_numbers(const char *directory, const char *name, long long *numbers, int count)
{
	FILE *const file = open_in(directory, name);
	char line[64];

	if (!file)
		return;

	char *at = fgets(line, sizeof(line), file);

	for (int i = 0; at && i < count; i++)
		numbers[i] = strtoll(at, &at, 10);
	fclose(file);
}

static int limit_in(const char *directory, bool unified)
{
	enum { QUOTA, PERIOD };
	long long numbers[2] = {0};

	if (unified) {
		read_numbers(directory, "cpu.max", numbers, 2);
	} else {
		read_numbers(directory, "cpu.cfs_quota_us", &numbers[QUOTA], 1);
		if (numbers[QUOTA] > 0)
			read_numbers(directory, "cpu.cfs_period_us", &numbers[PERIOD], 1);
	}
	if (numbers[QUOTA] <= 0 || numbers[PERIOD] <= 0)
		return INT_MAX;

	const long long cpus = (numbers[QUOTA] - 1) / numbers[PERIOD] + 1;

	return cpus < INT_MAX ? (int)cpus : INT_MAX;
}

static bool lists_cpu(char *names)
{
	while (names) {
		if (strcmp(strsep(&names, ",\n"), "cpu") == 0)
			return true;
	}
	return false;
}

/* Lines are "id:controllers:path". A v1 hierarchy with the controller takes it from v2. */
static bool find_membership(const char *root, struct membership *membership)
{
	FILE *const file = open_in(root, "proc/self/cgroup");
	char *line = NULL;
	size_t size = 0;
	bool found = false;

	if (!file)
		return false;
	while ((!found || membership->unified) && getline(&line, &size, file) > 0) {
		char *rest = line;

		strsep(&rest, ":");

		char *const controllers = strsep(&rest, ":");
		const bool unified = controllers && *controllers == '\0';

		if (!rest || (!unified && !lists_cpu(controllers)))
			continue;
		found = true;
		membership->unified = unified;
		snprintf(membership->path, sizeof(membership->path), "%s", strsep(&rest, "\n"));
	}
	free(line);
	fclose(file);
	return found;
}

/* The kernel writes a space in a path as \040. */
static char *unescape(char *path)
{
	char *to = path;

	for (const char *from = path; *from; from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to++ = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 |
			               (from[3] - '0'));
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return path;
}

/* Lines are "id parent device subtree mount-point ... - type source options". */
static int limit_under_mount(const char *root, const struct membership *membership, char *line)
{
	char *details = strstr(line, " - ");
	char directory[PATH_MAX];

	if (!details)
		return INT_MAX;
	*details = '\0';
	details += strlen(" - ");
	if (strcmp(strsep(&details, " "), membership->unified ? "cgroup2" : "cgroup") != 0)
		return INT_MAX;
	strsep(&details, " ");
	for (int skipped = 0; skipped < 3; skipped++)
		strsep(&line, " ");

	char *const subtree = strsep(&line, " ");

	if (!line || (!membership->unified && !lists_cpu(details)))
		return INT_MAX;

	const char *const mount_point = unescape(strsep(&line, " "));
	const size_t hidden = strcmp(unescape(subtree), "/") == 0 ? 0 : strlen(subtree);
	const char *const below = membership->path + strnlen(membership->path, hidden);

	if (strncmp(membership->path, subtree, hidden) != 0 || (*below != '/' && *below != '\0') ||
	    snprintf(directory, sizeof(directory), "%s%s%s", root, mount_point,
	             strcmp(below, "/") == 0 ? "" : below) >= PATH_MAX)
		return INT_MAX;

	char *const top = directory + strlen(root) + strlen(mount_point);
	int tightest = INT_MAX;

	for (char *end = top + strlen(top); end; end = strrchr(top, '/')) {
		*end = '\0';

		const int limit = limit_in(directory, membership->unified);

		tightest = limit < tightest ? limit : tightest;
	}
	return tightest;
}

int tpe_cgroup_cpu_limit(const char *root)
{
	struct membership membership;
	FILE *const mounts =
	        find_membership(root, &membership) ? open_in(root, "proc/self/mountinfo") : NULL;
	char *line = NULL;
	size_t size = 0;
	int limit = INT_MAX;

	if (!mounts)
		return INT_MAX;
	while (limit == INT_MAX && getline(&line, &size, mounts) > 0)
		limit = limit_under_mount(root, &membership, line);
	free(line);
	fclose(mounts);
	return limit;
}
