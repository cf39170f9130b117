/* A module's spec, or a pool's settings, split into keys and values. */
#ifndef TPE_SETTINGS_OPTIONS_H
#define TPE_SETTINGS_OPTIONS_H

#include <stdio.h>
#include <tpe/plugin.h>

enum {
	TPE_MAX_OPTIONS = 32,
	TPE_MAX_SPEC_BYTES = 4096,
	TPE_MAX_SETTINGS_BYTES = 65536,
};

struct tpe_option {
	const char *key; /* NULL for a bare value that nobody has asked for */
	const char *value;
	bool bare;
	bool asked;
};

struct tpe_options {
	char *storage;    /* holds the strings */
	const char *name; /* of the module; NULL for settings */
	struct tpe_option items[TPE_MAX_OPTIONS];
	size_t count;
	char valid_keys[160]; /* those asked for so far */
	int status;           /* of the first bad value */
	tpe_error *error;
};

/* After either of these, whatever it returned, call tpe_options_free(). */
int tpe_options_from_spec(tpe_options *options, const char *spec, tpe_error *error);
int tpe_options_from_settings(tpe_options *options, const char *text, tpe_error *error);
void tpe_options_free(tpe_options *options);

/* A number of threads, or TPE_AUTO. */
bool tpe_options_get_size(tpe_options *options, const char *key, int min, int max, int *value);

/* The spec in its normal form, to free, or NULL. `except` is a key to leave out, or NULL. */
char *tpe_options_spec(const tpe_options *options, const char *except);
void tpe_print_quoted(FILE *stream, const char *text);

#endif
