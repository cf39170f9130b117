/* Typed access to options. */
#include "options.h"
#include "values.h"

#include <inttypes.h>
#include <string.h>

static void note_valid_key(tpe_options *options, const char *key)
{
	const size_t used = strlen(options->valid_keys);

	snprintf(options->valid_keys + used, sizeof(options->valid_keys) - used, "%s%s",
	         used > 0 ? ", " : "", key);
}

static const char *find_value(tpe_options *options, const char *key)
{
	const char *value = NULL;

	if (!options || !key)
		return NULL;
	note_valid_key(options, key);
	for (size_t i = 0; i < options->count; i++) {
		struct tpe_option *const option = &options->items[i];

		if (!option->key)
			option->key = key;
		if (!tpe_same_word(option->key, key))
			continue;
		if (value && options->status == 0)
			options->status = tpe_error_set(options->error, -EINVAL,
			                                "\"%s\" is given twice", key);
		option->asked = true;
		value = option->value;
	}
	return value;
}

static bool refuse(tpe_options *options, const char *key, const char *value, const char *expected)
{
	if (options->status == 0)
		options->status = tpe_error_set(options->error, -EINVAL, "%s \"%.60s\" is not %s",
		                                key, value, expected);
	return false;
}

bool tpe_options_get_string(tpe_options *options, const char *key, const char **value)
{
	const char *const text = find_value(options, key);

	if (text)
		*value = text;
	return text != NULL;
}

bool tpe_options_get_int(tpe_options *options, const char *key, int64_t min, int64_t max,
                         int64_t *value)
{
	const char *const text = find_value(options, key);
	char expected[80];
	int64_t number = 0;

	if (!text)
		return false;
	if (tpe_parse_int(text, &number) && number >= min && number <= max) {
		*value = number;
		return true;
	}
	snprintf(expected, sizeof(expected), "a whole number from %" PRId64 " to %" PRId64, min,
	         max);
	return refuse(options, key, text, expected);
}

bool tpe_options_get_duration(tpe_options *options, const char *key, tpe_duration *value)
{
	const char *const text = find_value(options, key);
	tpe_duration duration = 0;

	if (!text)
		return false;
	if (!tpe_parse_duration(text, &duration))
		return refuse(
		        options, key, text,
		        "a duration: give a number and a unit (ns, us, ms, s, min, h, d), 0 or "
		        "forever");
	*value = duration;
	return true;
}

bool tpe_options_get_bool(tpe_options *options, const char *key, bool *value)
{
	const char *const text = find_value(options, key);
	bool truth = false;

	if (!text)
		return false;
	if (!tpe_parse_bool(text, &truth))
		return refuse(options, key, text, "true or false");
	*value = truth;
	return true;
}

bool tpe_options_get_size(tpe_options *options, const char *key, int min, int max, int *value)
{
	const char *const text = find_value(options, key);
	char expected[80];
	int64_t number = TPE_AUTO;

	if (!text)
		return false;
	if (tpe_same_word(text, "auto") ||
	    (tpe_parse_int(text, &number) && number >= min && number <= max)) {
		*value = (int)number;
		return true;
	}
	snprintf(expected, sizeof(expected), "auto or a whole number from %d to %d", min, max);
	return refuse(options, key, text, expected);
}

int tpe_options_check(tpe_options *options)
{
	if (!options)
		return -EINVAL;
	for (size_t i = 0; i < options->count && options->status == 0; i++) {
		const struct tpe_option *const option = &options->items[i];

		if (!option->asked)
			options->status = tpe_error_set(
			        options->error, -EINVAL, "unknown %s \"%.60s\"; valid: %s",
			        options->name ? "option" : "setting",
			        option->key ? option->key : option->value,
			        options->valid_keys[0] ? options->valid_keys : "none");
	}
	return options->status;
}
