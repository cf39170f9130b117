/* Text that grows in memory. open_memstream() would drop output silently when it cannot grow. */
#ifndef TPE_TEXT_H
#define TPE_TEXT_H

#include <stdbool.h>
#include <stdio.h>

struct tpe_text {
	FILE *stream;
	char *data;
	size_t length, capacity;
	bool truncated;
};

/* Clears *out. Unless `status` is an error already, opens the stream. Returns 0 or the error. */
int tpe_text_start(struct tpe_text *text, int status, char **out);
/* Stores the string, for the caller to free, or returns -ENOMEM. */
int tpe_text_finish(struct tpe_text *text, char **out);

#endif
