#include "census.h"

#include <check.h>
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STATUS_SIZE = 8192 };

/* False if the file has gone, as that of a thread may at any time. */
static bool read_status(const char *path, char text[STATUS_SIZE])
{
	FILE *file = fopen(path, "re");

	if (!file)
		return false;
	const size_t length = fread(text, 1, STATUS_SIZE - 1, file);

	fclose(file);
	text[length] = '\0';
	return length > 0;
}

static long field_of(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	if (!found)
		ck_abort_msg("no %s in /proc", label);
	return found ? strtol(found + strlen(label), NULL, 10) : 0;
}

/* Calls `visit` with each number that names an entry of the directory. */
static void each_number(const char *path, void (*visit)(long number, void *context), void *context)
{
	DIR *directory = opendir(path);

	if (!directory) {
		ck_abort_msg("cannot list %s", path);
		return;
	}
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (entry->d_name[0] != '.')
			visit(strtol(entry->d_name, NULL, 10), context);
	closedir(directory);
}

static void count_thread(long tid, void *census)
{
	struct census *self = census;
	char path[64];
	char text[STATUS_SIZE];

	snprintf(path, sizeof(path), "/proc/self/task/%ld/status", tid);
	if (tid == gettid() || !read_status(path, text))
		return;
	self->threads++;
	self->awake += !strstr(text, "State:\tS");
	self->switches += field_of(text, "\nvoluntary_ctxt_switches:") +
	                  field_of(text, "\nnonvoluntary_ctxt_switches:");
}

struct census take_census(void)
{
	struct census census = {0};

	each_number("/proc/self/task", count_thread, &census);
	return census;
}

bool others_stay_asleep(void)
{
	const struct census before = take_census();

	usleep(1000);
	const struct census after = take_census();

	return !before.awake && !after.awake && before.switches == after.switches;
}

static void count_descriptor(long fd, void *count)
{
	(void)fd;
	++*(int *)count;
}

int open_descriptors(void)
{
	int count = 0;

	each_number("/proc/self/fd", count_descriptor, &count);
	return count;
}

long resident_bytes(void)
{
	char text[STATUS_SIZE] = "";

	/* Unlike the figure in `status`, this one is exact. */
	read_status("/proc/self/smaps_rollup", text);
	return field_of(text, "\nAnonymous:") * 1024;
}
