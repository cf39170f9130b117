#include "text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static ssize_t append(void *cookie, const char *bytes, size_t count)
{
	struct tpe_text *const text = cookie;
	const size_t needed = text->length + count + 1;

	if (needed > text->capacity) {
		char *const data = realloc(text->data, needed * 2);

		if (!data) {
			text->truncated = true;
			return 0;
		}
		text->data = data;
		text->capacity = needed * 2;
	}
	memcpy(text->data + text->length, bytes, count);
	text->length += count;
	text->data[text->length] = '\0';
	return (ssize_t)count;
}

int tpe_text_start(struct tpe_text *text, int status, char **out)
{
	if (!out)
		return -EINVAL;
	*out = NULL;
	if (status != 0)
		return status;
	*text = (struct tpe_text){0};
	text->stream = fopencookie(text, "w", (cookie_io_functions_t){.write = append});
	if (!text->stream)
		return -ENOMEM;
	/* A buffer could be flushed by any thread's fflush(NULL). */
	setvbuf(text->stream, NULL, _IONBF, 0);
	return 0;
}

int tpe_text_finish(struct tpe_text *text, char **out)
{
	fclose(text->stream);
	if (text->truncated) {
		free(text->data);
		return -ENOMEM;
	}
	*out = text->data;
	return 0;
}
