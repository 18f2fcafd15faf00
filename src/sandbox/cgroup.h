/* The cgroups of one sandbox, v1 or v2, for the limits cpu_cores, memory_gb and max_processes. */
#pragma once

#include "sandbox/limits.h"

#include <sys/types.h>

struct cgroup;

/* Makes what it can for the limits that are set, and removes what dead owners left. Never NULL.
 * `parents` is from hierarchy_find(). */
struct cgroup *cgroup_create(struct limits limits, const json_t *parents);
/* Moves a process in, and records in `enforced` each limit that the kernel now holds. */
void cgroup_admit(struct cgroup *cgroup, pid_t pid, json_t *enforced);
bool cgroup_has_killed_for_memory(const struct cgroup *cgroup);
/* How many processes the kernel has killed for want of memory in hacoo's own cgroup, where a tree
 * that has none stays. */
double cgroup_kills_outside(const struct cgroup *cgroup);
/* Its processes must be gone. NULL is ignored. */
void cgroup_remove(struct cgroup *cgroup);

/* Whether any of the limits is one for a cgroup. */
bool cgroup_is_wanted(struct limits limits);
