/* Errors, and the checks that many calls share. */
#include "error.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_STRUCT_SIZE = 4096 };

const char *tpe_strerror(int code)
{
	const int number = code < 0 && code != INT_MIN ? -code : code;

	switch (number) {
	case TPE_EFAILED:
		return "The task failed";
	case EAGAIN:
		return "The pool is full or cannot start a thread";
	case ESHUTDOWN:
		return "The pool is shut down";
	case ETIMEDOUT:
		return "Timed out";
	case EINTR:
		return "The task was interrupted";
	case EDEADLK:
		return "The caller would wait for itself";
	case EOWNERDEAD:
		return "The task ended its thread";
	case ECHILD:
		return "Inherited through fork";
	default: {
		const char *const description = strerrordesc_np(number);

		return description ? description : "Unknown error";
	}
	}
}

int tpe_error_set(tpe_error *error, int code, const char *format, ...)
{
	char message[sizeof(error->message)] = ""; /* an argument may be the old message */
	va_list arguments;

	if (!error)
		return code;
	va_start(arguments, format);
	if (format)
		vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	error->code = code;
	memcpy(error->message, message, sizeof(message));
	return code;
}

int tpe_error_plain(tpe_error *error, int code)
{
	return tpe_error_set(error, code, "%s",
	                     code == -ENOMEM ? "out of memory" : tpe_strerror(code));
}

int tpe_import_struct(void *copy, size_t size, const void *given, const char *type,
                      tpe_error *error)
{
	const size_t given_size = *(const size_t *)given;
	const unsigned char *const bytes = given;

	if (given_size < size || given_size > MAX_STRUCT_SIZE)
		return tpe_error_set(error, -EINVAL, "%s has a struct_size of %zu instead of %zu",
		                     type, given_size, size);
	for (size_t i = size; i < given_size; i++) {
		if (bytes[i] != 0)
			return tpe_error_set(
			        error, -EINVAL,
			        "%s has a struct_size of %zu and uses fields that this "
			        "version of libtpe lacks",
			        type, given_size);
	}
	memcpy(copy, given, size);
	return 0;
}

tpe_duration tpe_duration_of(int64_t count, tpe_duration unit)
{
	tpe_duration product = 0;

	if (__builtin_mul_overflow(count, unit, &product))
		return (count < 0) == (unit < 0) ? TPE_FOREVER : INT64_MIN;
	return product;
}
