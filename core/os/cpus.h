/* How many processors the calling thread can use. */
#ifndef TPE_OS_CPUS_H
#define TPE_OS_CPUS_H

#include "cgroup.h"

#include <internal/system.h>

static inline int tpe_affinity_cpus(void)
{
	struct tpe_cpu_set cpus;

	if (sched_getaffinity(0, sizeof(cpus), cpus.sets) != 0)
		return 1;
	return CPU_COUNT_S(sizeof(cpus), cpus.sets);
}

static inline int tpe_usable_cpus(int affinity_cpus)
{
	const int quota = affinity_cpus > 1 ? tpe_cgroup_cpu_limit("") : 1;

	return quota < affinity_cpus ? quota : affinity_cpus;
}

#endif
