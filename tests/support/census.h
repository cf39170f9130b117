/* What the kernel says about this process. */
#ifndef TESTS_CENSUS_H
#define TESTS_CENSUS_H

#include <stdbool.h>

struct census {
	int threads;   /* apart from the caller */
	int awake;     /* those of them that are not sleeping */
	long switches; /* how often they have left a processor, in all */
};

struct census take_census(void);
/*
 * Watches for a millisecond. One look would not do: under valgrind a thread that is ready also
 * sleeps while the observer runs.
 */
bool others_stay_asleep(void);

int open_descriptors(void);
/* Anonymous memory only, so that paging code in does not count. */
long resident_bytes(void);

#endif
