/* The plugins in this folder are sound, until their one option names a flaw. */
#ifndef TESTS_FLAW_H
#define TESTS_FLAW_H

#include <stdio.h>
#include <string.h>
#include <tpe/plugin.h>

static char flaw[32];

static inline bool has_flaw(const char *name)
{
	return strcmp(flaw, name) == 0;
}

static inline int read_flaw(tpe_options *options)
{
	const char *name = "";

	tpe_options_get_string(options, "flaw", &name);
	snprintf(flaw, sizeof(flaw), "%s", name);
	return tpe_options_check(options);
}

#endif
