#include "values.h"

#include <inttypes.h>
#include <string.h>

struct unit {
	int64_t factor;
	const char *names[6]; /* the first is the one to print */
};

static const struct unit duration_units[] = {
        {TPE_DAYS, {"d", "day", "days"}},
        {TPE_HOURS, {"h", "hr", "hour", "hours"}},
        {TPE_MINUTES, {"min", "m", "mins", "minute", "minutes"}},
        {TPE_SECONDS, {"s", "sec", "secs", "second", "seconds"}},
        {TPE_MILLISECONDS, {"ms", "msec", "millisecond", "milliseconds"}},
        {TPE_MICROSECONDS, {"us", "usec", "\u00b5s", "\u03bcs", "microsecond", "microseconds"}},
        {TPE_NANOSECONDS, {"ns", "nsec", "nanosecond", "nanoseconds"}},
        {0},
};

static const struct unit size_units[] = {
        {1, {""}},
        {INT64_C(1) << 10, {"k", "kb", "kib"}},
        {INT64_C(1) << 20, {"m", "mb", "mib"}},
        {INT64_C(1) << 30, {"g", "gb", "gib"}},
        {0},
};

enum { YES = 1, NO };

static const struct unit truth_values[] = {
        {YES, {"true", "yes", "on", "1"}},
        {NO, {"false", "no", "off", "0"}},
        {0},
};

char tpe_fold(char c)
{
	if (c >= 'A' && c <= 'Z')
		return (char)(c - 'A' + 'a');
	return (char)(c == '_' ? '-' : c);
}

bool tpe_same_word(const char *a, const char *b)
{
	for (; *a && tpe_fold(*a) == tpe_fold(*b); a++)
		b++;
	return *a == *b;
}

/* 0 if the text names none of the units. */
static int64_t factor_of(const struct unit *units, const char *text)
{
	text += strspn(text, " \t");
	for (; units->factor != 0; units++) {
		for (size_t i = 0; i < sizeof(units->names) / sizeof(*units->names); i++) {
			if (units->names[i] && tpe_same_word(units->names[i], text))
				return units->factor;
		}
	}
	return 0;
}

static size_t count_digits(const char *text)
{
	return strspn(text, "0123456789");
}

/* Saturates. */
static int64_t whole_number(const char *digits, size_t count)
{
	int64_t number = 0;

	for (size_t i = 0; i < count; i++) {
		if (__builtin_add_overflow(tpe_duration_of(number, 10), digits[i] - '0', &number))
			return INT64_MAX;
	}
	return number;
}

bool tpe_parse_int(const char *text, int64_t *value)
{
	const bool negative = *text == '-';
	const char *const digits = text + (negative || *text == '+');
	const size_t count = count_digits(digits);
	const int64_t factor = factor_of(size_units, digits + count);
	int64_t number = 0;

	for (size_t i = 0; i < count; i++) {
		const int digit = digits[i] - '0';

		if (__builtin_mul_overflow(number, 10, &number) ||
		    __builtin_add_overflow(number, negative ? -digit : digit, &number))
			return false;
	}
	return count > 0 && factor != 0 && !__builtin_mul_overflow(number, factor, value);
}

bool tpe_parse_duration(const char *text, tpe_duration *value)
{
	if (tpe_same_word(text, "forever") || strcmp(text, "0") == 0) {
		*value = *text == '0' ? 0 : TPE_FOREVER;
		return true;
	}

	const size_t whole_digits = count_digits(text);
	const char *const fraction = text + whole_digits + (text[whole_digits] == '.');
	const size_t fraction_digits = count_digits(fraction);
	const int64_t unit = factor_of(duration_units, fraction + fraction_digits);
	int64_t part = 0;

	for (size_t i = fraction_digits; i > 0; i--)
		part = (part + (fraction[i - 1] - '0') * unit) / 10;
	if (__builtin_add_overflow(tpe_duration_of(whole_number(text, whole_digits), unit), part,
	                           value))
		*value = TPE_FOREVER;
	return whole_digits + fraction_digits > 0 && unit != 0;
}

bool tpe_parse_bool(const char *text, bool *value)
{
	const int64_t truth = factor_of(truth_values, text);

	*value = truth == YES;
	return truth != 0;
}

void tpe_print_duration(FILE *stream, tpe_duration duration)
{
	const struct unit *unit = duration_units;

	if (duration == 0 || duration == TPE_FOREVER) {
		fputs(duration == 0 ? "0" : "forever", stream);
		return;
	}
	while (duration % unit->factor != 0)
		unit++;
	fprintf(stream, "%" PRId64 "%s", duration / unit->factor, unit->names[0]);
}
