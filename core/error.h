#ifndef TPE_ERROR_H
#define TPE_ERROR_H

#include <stdio.h>
#include <tpe/plugin.h>

/* Sets the message that tpe_strerror() gives, and returns the code. */
int tpe_error_plain(tpe_error *error, int code);

/*
 * Copies a caller's struct, which starts with its size, over defaults in `copy`. The caller may
 * have been built against later headers, if it leaves the fields that we lack at zero.
 */
int tpe_import_struct(void *copy, size_t size, const void *given, const char *type,
                      tpe_error *error);

#endif
