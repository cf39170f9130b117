#include "lists.h"

#include <ctype.h>
#include <limits.h>
#include <strings.h>

/* Each of these moves *text past what it accepts, and past the blanks that follow. */

static bool accept_word(const char **text, const char *word)
{
	const size_t length = strlen(word);

	if (strncasecmp(*text, word, length) != 0)
		return false;
	*text += length;
	*text += strspn(*text, " \t");
	return true;
}

static bool accept_number(const char **text, int *number)
{
	char *end = NULL;

	if (!isdigit((unsigned char)**text))
		return false;

	const long value = strtol(*text, &end, 10);

	*number = value > SHRT_MAX ? SHRT_MAX : (int)value;
	*text = end;
	return accept_word(text, "");
}

static bool accept_signal_name(const char **text, int *number)
{
	int offset = 0;

	accept_word(text, "SIG");
	if (accept_word(text, "RTMIN")) {
		const bool valid = !accept_word(text, "+") || accept_number(text, &offset);

		*number = SIGRTMIN + offset;
		return valid;
	}
	for (*number = 1; *number < SIGRTMIN; ++*number) {
		const char *const name = sigabbrev_np(*number);

		if (name && accept_word(text, name))
			return true;
	}
	return false;
}

static bool accept_signal(const char **text, int *number)
{
	return (accept_number(text, number) || accept_signal_name(text, number)) && *number > 0 &&
	       *number <= SIGRTMAX;
}

bool tpe_parse_signal(const char *text, int *number)
{
	return accept_signal(&text, number) && *text == '\0';
}

bool tpe_parse_signals(const char *text, sigset_t *set)
{
	int number = 0;

	sigemptyset(set);
	accept_word(&text, "");
	do {
		if (!accept_signal(&text, &number) || sigaddset(set, number) != 0)
			return false;
	} while (accept_word(&text, ","));
	return *text == '\0';
}

bool tpe_parse_cpus(const char *text, struct tpe_cpu_set *cpus)
{
	CPU_ZERO_S(sizeof(*cpus), cpus->sets);
	accept_word(&text, "");
	do {
		int first = 0;

		if (!accept_number(&text, &first))
			return false;

		int last = first;

		if (accept_word(&text, "-") && !accept_number(&text, &last))
			return false;
		if (last < first || (size_t)last >= sizeof(*cpus) * CHAR_BIT)
			return false;
		for (size_t cpu = (size_t)first; cpu <= (size_t)last; cpu++)
			CPU_SET_S(cpu, sizeof(*cpus), cpus->sets);
	} while (accept_word(&text, ","));
	return *text == '\0';
}
