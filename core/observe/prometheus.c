/* Statistics in the Prometheus text format. */
#include "../error.h"
#include "../text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct reading {
	char *name; /* escaped */
	tpe_stats stats;
	tpe_state state;
};

/* The lines of one metric for one pool. */
struct series {
	FILE *stream;
	const char *metric;
	const struct reading *reading;
};

/* The well-formed sequences of UTF-8, by their first two bytes. Later ones are 0x80 to 0xbf. */
static const struct {
	unsigned char first_min, first_max, second_min, second_max, length;
} utf8_forms[] = {
        {0x01, 0x7f, 0x00, 0xff, 1}, {0xc2, 0xdf, 0x80, 0xbf, 2}, {0xe0, 0xe0, 0xa0, 0xbf, 3},
        {0xe1, 0xec, 0x80, 0xbf, 3}, {0xed, 0xed, 0x80, 0x9f, 3}, {0xee, 0xef, 0x80, 0xbf, 3},
        {0xf0, 0xf0, 0x90, 0xbf, 4}, {0xf1, 0xf3, 0x80, 0xbf, 4}, {0xf4, 0xf4, 0x80, 0x8f, 4},
};

/* The length of the valid character at `text`, or 0. */
static size_t character_length(const unsigned char *text)
{
	size_t length = 0;

	for (size_t i = 0; i < sizeof(utf8_forms) / sizeof(*utf8_forms); i++) {
		if (text[0] >= utf8_forms[i].first_min && text[0] <= utf8_forms[i].first_max &&
		    text[1] >= utf8_forms[i].second_min && text[1] <= utf8_forms[i].second_max)
			length = utf8_forms[i].length;
	}
	for (size_t i = 2; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
	}
	return length;
}

static char *escape_label(const char *name)
{
	static const char replacement[] = "\xef\xbf\xbd";
	char *const escaped = malloc(strlen(name) * strlen(replacement) + 1);
	char *to = escaped;

	if (!escaped)
		return NULL;
	while (*name) {
		const size_t length = character_length((const unsigned char *)name);

		if (*name == '\\' || *name == '"' || *name == '\n')
			*to++ = '\\';
		if (length == 0)
			to = stpcpy(to, replacement);
		else
			to = mempcpy(to, *name == '\n' ? "n" : name, length);
		name += length > 0 ? length : 1;
	}
	*to = '\0';
	return escaped;
}

static void start_line(const struct series *series, const char *suffix, const char *labels)
{
	fprintf(series->stream, "tpe_%s%s{pool=\"%s\"%s%s} ", series->metric, suffix,
	        series->reading->name, *labels ? "," : "", labels);
}

static void print_count(const struct series *series, const char *labels, uint64_t count)
{
	start_line(series, "", labels);
	fprintf(series->stream, "%" PRIu64 "\n", count);
}

/* Not "%f", which follows the locale. */
static void print_seconds(const struct series *series, const char *labels, tpe_duration time)
{
	start_line(series, "", labels);
	fprintf(series->stream, "%" PRId64 ".%09" PRId64 "\n", time / TPE_SECONDS,
	        time % TPE_SECONDS);
}

static void print_latency(const struct series *series, const tpe_latency *latency)
{
	if (latency->count == 0)
		return;
	print_seconds(series, "quantile=\"0.5\"", latency->p50);
	print_seconds(series, "quantile=\"0.99\"", latency->p99);
	print_seconds(series, "quantile=\"1\"", latency->max);
	start_line(series, "_count", "");
	fprintf(series->stream, "%" PRIu64 "\n", latency->count);
}

enum metric {
	STATE,
	THREADS,
	ACTIVE,
	LARGEST,
	CORE,
	MAX,
	QUEUED,
	CAPACITY,
	TASKS,
	REJECTED,
	QUEUE_WAIT,
	RUN_TIME,
	METRICS
};

static const struct {
	const char *name, *type, *help;
} metrics[METRICS] = {
        [STATE] = {"state", "gauge", "0 running, 1 shutdown, 2 stop, 3 tidying, 4 terminated."},
        [THREADS] = {"threads", "gauge", "Workers."},
        [ACTIVE] = {"active_threads", "gauge", "Workers that are running a task."},
        [LARGEST] = {"largest_threads", "gauge", "The most workers at any one time."},
        [CORE] = {"core_threads", "gauge", "The core size."},
        [MAX] = {"max_threads", "gauge", "The maximum size."},
        [QUEUED] = {"queued_tasks", "gauge", "Tasks that wait in the queue or for their key."},
        [CAPACITY] = {"queue_capacity", "gauge", "The capacity of a queue that has one."},
        [TASKS] = {"tasks_total", "counter", "Tasks that have had their outcome."},
        [REJECTED] = {"rejected_total", "counter", "Rejections, whatever the policy then did."},
        [QUEUE_WAIT] = {"queue_wait_seconds", "summary", "Sampled time from offer to start."},
        [RUN_TIME] = {"run_time_seconds", "summary", "Sampled time from start to end."},
};

static void print_outcomes(const struct series *series, const tpe_stats *stats)
{
	/* A worker counts a failure a moment before the completion. */
	const uint64_t failed = stats->failed < stats->completed ? stats->failed : stats->completed;

	print_count(series, "outcome=\"succeeded\"", stats->completed - failed);
	print_count(series, "outcome=\"failed\"", failed);
	print_count(series, "outcome=\"caller_ran\"", stats->caller_ran);
	print_count(series, "outcome=\"discarded\"",
	            stats->dropped - stats->cancelled - stats->expired);
	print_count(series, "outcome=\"cancelled\"", stats->cancelled);
	print_count(series, "outcome=\"expired\"", stats->expired);
	print_count(series, "outcome=\"returned\"", stats->returned);
}

static void print_series(const struct series *series, enum metric metric)
{
	const tpe_stats *const stats = &series->reading->stats;
	const uint64_t gauges[] = {
	        [STATE] = series->reading->state,
	        [THREADS] = (uint64_t)stats->threads,
	        [ACTIVE] = (uint64_t)stats->active,
	        [LARGEST] = (uint64_t)stats->largest,
	        [CORE] = (uint64_t)stats->core_threads,
	        [MAX] = (uint64_t)stats->max_threads,
	        [QUEUED] = stats->queued,
	        [CAPACITY] = stats->capacity,
	};

	if (metric == TASKS) {
		print_outcomes(series, stats);
	} else if (metric == REJECTED) {
		print_count(series, "reason=\"saturated\"", stats->rejected_saturated);
		print_count(series, "reason=\"shutdown\"", stats->rejected_shutdown);
		print_count(series, "reason=\"no_thread\"", stats->rejected_no_thread);
	} else if (metric > CAPACITY) {
		print_latency(series, metric == QUEUE_WAIT ? &stats->queue_wait : &stats->run_time);
	} else if (gauges[metric] != TPE_UNBOUNDED) {
		print_count(series, "", gauges[metric]);
	}
}

static int take_reading(struct reading *readings, size_t index, const tpe_named_pool *named)
{
	struct reading *const reading = &readings[index];

	if (!named->name)
		return -EINVAL;
	*reading = (struct reading){escape_label(named->name), TPE_STATS_INIT,
	                            tpe_pool_state(named->pool)};
	if (!reading->name)
		return -ENOMEM;
	for (size_t i = 0; i < index; i++) {
		if (strcmp(readings[i].name, reading->name) == 0)
			return -EINVAL;
	}
	return tpe_pool_stats(named->pool, &reading->stats);
}

static void print_metrics(FILE *stream, const struct reading *readings, size_t count)
{
	for (enum metric metric = 0; metric < METRICS; metric++) {
		const char *const name = metrics[metric].name;

		fprintf(stream, "# HELP tpe_%s %s\n# TYPE tpe_%s %s\n", name, metrics[metric].help,
		        name, metrics[metric].type);
		for (size_t i = 0; i < count; i++)
			print_series(&(struct series){stream, name, &readings[i]}, metric);
	}
}

int tpe_metrics_text(const tpe_named_pool *pools, size_t count, char **text)
{
	struct reading *const readings = calloc(count > 0 ? count : 1, sizeof(*readings));
	int status = !pools && count > 0 ? -EINVAL : readings ? 0 : -ENOMEM;
	struct tpe_text buffer;

	for (size_t i = 0; i < count && status == 0; i++)
		status = take_reading(readings, i, &pools[i]);
	status = tpe_text_start(&buffer, status, text);
	if (status == 0) {
		print_metrics(buffer.stream, readings, count);
		status = tpe_text_finish(&buffer, text);
	}
	for (size_t i = 0; readings && i < count; i++)
		free(readings[i].name);
	free(readings);
	return status;
}
