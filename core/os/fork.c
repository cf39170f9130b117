#include "fork.h"

#include <pthread.h>

uint16_t tpe_fork_generation;

static uint32_t watching; /* atomic; racing threads may each register, which does no harm */

static void note_fork(void)
{
	tpe_fork_generation++;
}

int tpe_fork_watch(void)
{
	const int status = tpe_load(&watching) ? 0 : pthread_atfork(NULL, NULL, note_fork);

	if (status == 0)
		tpe_store(&watching, 1);
	return -status;
}
