#ifndef TPE_OS_CGROUP_H
#define TPE_OS_CGROUP_H

/*
 * The tightest CPU quota on this process's cgroup (v1 or v2) and its ancestors, in CPUs and rounded
 * up, or INT_MAX if none can be read. `root` goes in front of every path.
 */
int tpe_cgroup_cpu_limit(const char *root);

#endif
