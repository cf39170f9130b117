/* Time, errors and the opaque types. */
#ifndef TPE_BASE_H
#define TPE_BASE_H

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TPE_API extern "C" __attribute__((visibility("default")))
#else
#define TPE_API extern __attribute__((visibility("default")))
#endif

typedef struct tpe_pool tpe_pool;
typedef struct tpe_future tpe_future;
typedef struct tpe_group tpe_group;
typedef struct tpe_completions tpe_completions;

/**
 * tpe_duration_of - make a duration
 *
 * A duration is a count of nanoseconds, such as `30 * TPE_SECONDS`. tpe_duration_of() multiplies
 * without overflow: a product too large becomes TPE_FOREVER, and one too small INT64_MIN.
 */
typedef int64_t tpe_duration;
#define TPE_NANOSECONDS INT64_C(1)
#define TPE_MICROSECONDS INT64_C(1000)
#define TPE_MILLISECONDS (1000 * TPE_MICROSECONDS)
#define TPE_SECONDS (1000 * TPE_MILLISECONDS)
#define TPE_MINUTES (60 * TPE_SECONDS)
#define TPE_HOURS (60 * TPE_MINUTES)
#define TPE_DAYS (24 * TPE_HOURS)
#define TPE_FOREVER INT64_MAX
TPE_API tpe_duration tpe_duration_of(int64_t count, tpe_duration unit);

/**
 * tpe_strerror - describe an error
 *
 * Returns a constant description of a code of either sign. -TPE_EFAILED says that a task ran and
 * failed. Calls that check settings also fill in a tpe_error, whose message names the cause.
 */
#define TPE_EFAILED 4001
typedef struct tpe_error {
	int code;
	char message[256];
} tpe_error;
TPE_API const char *tpe_strerror(int code);

#endif
