/* Splits specs and settings into options, and joins options into a spec. */
#include "../error.h"
#include "../text.h"
#include "options.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define SPACES " \t\r\n\v\f"
#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

/* A piece of the user's text. */
struct span {
	const char *start;
	const char *end;
};

struct parser {
	tpe_options *options;
	char *free_storage;
};

/* For printing with "%.*s". */
#define QUOTED(span)                                                                               \
	((span).end - (span).start < 60 ? (int)((span).end - (span).start) : 60), (span).start

static struct span trimmed(struct span span)
{
	while (span.start < span.end && strchr(SPACES, *span.start))
		span.start++;
	while (span.start < span.end && strchr(SPACES, span.end[-1]))
		span.end--;
	return span;
}

/* Just past the quoted string that opens at `at`, or NULL if it does not close. */
static const char *past_quotes(const char *at)
{
	for (at++; *at && *at != '"'; at++)
		at += at[0] == '\\' && at[1] != '\0';
	return *at ? at + 1 : NULL;
}

/* The first of the delimiters outside quotes, or the end. Every quote is known to close. */
static const char *find_unquoted(struct span span, const char *delimiters)
{
	const char *at = span.start;

	while (at < span.end && !strchr(delimiters, *at))
		at = *at == '"' ? past_quotes(at) : at + 1;
	return at;
}

/* Copies a piece without its outer spaces, and without its quotes if they enclose all of it. */
static char *keep(struct parser *parser, struct span span)
{
	char *const copy = parser->free_storage;
	char *to = copy;

	span = trimmed(span);

	const bool quoted =
	        span.start < span.end && *span.start == '"' && past_quotes(span.start) == span.end;

	for (const char *from = span.start + quoted; from < span.end - quoted; from++) {
		from += quoted && from[0] == '\\' && (from[1] == '"' || from[1] == '\\');
		*to++ = *from;
	}
	*to++ = '\0';
	parser->free_storage = to;
	return copy;
}

static char *folded(char *word)
{
	for (char *at = word; *at; at++)
		*at = tpe_fold(*at);
	return word;
}

static int add_item(struct parser *parser, struct span item)
{
	tpe_options *const options = parser->options;
	const char *const equals = find_unquoted(item, "=");
	struct tpe_option option = {.bare = equals == item.end};

	item = trimmed(item);
	if (item.start == item.end)
		return 0;
	if (options->count == TPE_MAX_OPTIONS)
		return tpe_error_set(options->error, -EINVAL, "more than %d options",
		                     TPE_MAX_OPTIONS);
	if (*item.start == '=' || (option.bare && (!options->name || options->count > 0)))
		return tpe_error_set(
		        options->error, -EINVAL, "\"%.*s\" is not key=value%s", QUOTED(item),
		        options->name ? "; write numbers without commas, and quote lists" : "");
	if (!option.bare) {
		option.key = folded(keep(parser, (struct span){item.start, equals}));
		item.start = equals + 1;
		if (item.start == item.end)
			return tpe_error_set(options->error, -EINVAL, "\"%.60s\" has no value",
			                     option.key);
		for (size_t i = 0; i < options->count; i++) {
			if (!options->items[i].bare &&
			    strcmp(options->items[i].key, option.key) == 0)
				return tpe_error_set(options->error, -EINVAL,
				                     "\"%.60s\" is given twice", option.key);
		}
	}
	option.value = keep(parser, item);
	options->items[options->count++] = option;
	return 0;
}

static int start_parser(struct parser *parser, const char *text, size_t limit, tpe_error *error)
{
	const size_t length = strnlen(text, limit + 1);

	*parser->options = (tpe_options){.error = error};
	if (length > limit) {
		tpe_error_set(error, -EINVAL, "the text is longer than %zu bytes", limit);
		return -EINVAL;
	}
	/* Each piece's terminator takes the place of the delimiter that follows it. */
	parser->free_storage = parser->options->storage = malloc(length + 1);
	if (parser->free_storage)
		return 0;
	tpe_error_plain(error, -ENOMEM);
	return -ENOMEM;
}

static int refuse_open_quote(const char *quote, tpe_error *error)
{
	return tpe_error_set(error, -EINVAL, "the quote at %.40s does not close", quote);
}

int tpe_options_from_spec(tpe_options *options, const char *spec, tpe_error *error)
{
	struct parser parser = {.options = options};
	int status = start_parser(&parser, spec, TPE_MAX_SPEC_BYTES, error);

	if (status != 0)
		return status;
	for (const char *at = strchr(spec, '"'); at; at = strchr(past_quotes(at), '"')) {
		if (!past_quotes(at))
			return refuse_open_quote(at, error);
	}

	const char *const end = spec + strlen(spec);
	const char *at = find_unquoted((struct span){spec, end}, ":");
	char *const name = keep(&parser, (struct span){spec, at});

	options->name = strchr(name, '/') ? name : folded(name);
	while (status == 0 && at < end) {
		const char *const start = at + 1;

		at = find_unquoted((struct span){start, end}, ",");
		status = add_item(&parser, (struct span){start, at});
	}
	return status;
}

static bool starts_item(const char *at)
{
	const size_t key_length = strspn(at, KEY_CHARACTERS);

	return key_length > 0 && at[key_length + strspn(at + key_length, BLANKS)] == '=';
}

/* Not the one in 1,000, which is to be refused whole. */
static bool is_separating_comma(const char *at)
{
	return at[0] == ',' && (at[1] < '0' || at[1] > '9');
}

/*
 * A setting may have blanks inside it, so it runs to the end of the line, a comment or the next
 * `key=`. After a spec's colon or one of its commas, that key is the spec's own. Stops at a quote
 * that does not close.
 */
static const char *end_of_setting(const char *at)
{
	bool in_spec = false;
	bool in_options = false;
	char last = '\0';

	while (*at && !strchr("\r\n;", *at) && (in_spec || *at != '#') &&
	       (in_options || !is_separating_comma(at))) {
		if (strchr(BLANKS, *at)) {
			const char *const next = at + strspn(at, BLANKS);

			if (*next == '#' || (starts_item(next) && last != ':' && last != ','))
				break;
			at = next;
		} else if (*at == '"' && !past_quotes(at)) {
			break;
		} else {
			last = *at;
			in_options |= in_spec && last == '=';
			in_spec |= last == ':';
			at = last == '"' ? past_quotes(at) : at + 1;
		}
	}
	return at;
}

int tpe_options_from_settings(tpe_options *options, const char *text, tpe_error *error)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	struct parser parser = {.options = options};
	int status = start_parser(&parser, text, TPE_MAX_SETTINGS_BYTES, error);

	if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
		text += strlen(byte_order_mark);
	while (status == 0 && *(text += strspn(text, SPACES ",;"))) {
		const char *const start = text;

		text = *start == '#' ? start + strcspn(start, "\r\n") : end_of_setting(start);
		if (*text == '"')
			status = refuse_open_quote(text, error);
		else if (*start != '#')
			status = add_item(&parser, (struct span){start, text});
	}
	return status;
}

void tpe_options_free(tpe_options *options)
{
	free(options->storage);
}

void tpe_print_quoted(FILE *stream, const char *text)
{
	fputc('"', stream);
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			fputc('\\', stream);
		fputc(*text, stream);
	}
	fputc('"', stream);
}

static void print_piece(FILE *stream, const char *text)
{
	if (*text && !strpbrk(text, SPACES "\",:;=#"))
		fputs(text, stream);
	else
		tpe_print_quoted(stream, text);
}

char *tpe_options_spec(const tpe_options *options, const char *except)
{
	char *text = NULL;
	struct tpe_text buffer;
	char separator = ':';

	if (tpe_text_start(&buffer, 0, &text) != 0)
		return NULL;

	FILE *const stream = buffer.stream;

	print_piece(stream, options->name);
	for (size_t i = 0; i < options->count; i++) {
		const struct tpe_option *const option = &options->items[i];

		if (except && option->key && tpe_same_word(option->key, except))
			continue;
		fputc(separator, stream);
		separator = ',';
		if (!option->bare || options->count > 1)
			fprintf(stream, "%s=", option->key);
		print_piece(stream, option->value);
	}
	tpe_text_finish(&buffer, &text);
	return text;
}
