/* Numbers, durations and truth values as text. The parsers return false for bad text. */
#ifndef TPE_SETTINGS_VALUES_H
#define TPE_SETTINGS_VALUES_H

#include <stdio.h>
#include <tpe/base.h>

/* Lower case and hyphens, whatever the locale. */
char tpe_fold(char c);
bool tpe_same_word(const char *a, const char *b);

bool tpe_parse_int(const char *text, int64_t *value);
bool tpe_parse_duration(const char *text, tpe_duration *value);
bool tpe_parse_bool(const char *text, bool *value);

void tpe_print_duration(FILE *stream, tpe_duration duration);

#endif
