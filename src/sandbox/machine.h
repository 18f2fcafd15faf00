/* The limits of a sandbox for which the site has set none. They come from the size of the machine
 * that it runs on, or of the cgroup that hacoo is confined to. */
#pragma once

#include "sandbox/limits.h"

struct machine_share {
    double machine_bytes;
    /* Each is INFINITY where another limit takes its place. */
    double memory_bytes, scratch_bytes, processes;
};

/* `granted` is what the site set, and `parents` is from hierarchy_find(). A caller's wish for more
 * than the share is taken out of `limits`. */
struct machine_share machine_share(struct limits *limits, struct limits granted,
                                   const json_t *parents);

/* Has the kernel, when memory runs out, kill this process and its children before any that is not
 * a tool's. `scratch_part` is the part of the machine's memory that its sandbox's files take, which
 * the kernel would otherwise hold against nobody. */
void machine_offer_to_kill(pid_t pid, double scratch_part);
