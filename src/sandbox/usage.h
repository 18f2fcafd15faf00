/* What a running tree uses, as /proc shows it. `pids` is the tree, from process_descendants(). */
#pragma once

#include "sandbox/spec.h"

#include <sys/types.h>

struct usage {
    pid_t stub;
    int stub_io;     /* opened early, as the stub later shuts others out */
    int scratch[3];  /* its folders that live in memory, or -1 */
    json_t *folders; /* the host's folders that it may write to */
    double disk_limit;
};

/* Call it before the stub is told to go on. */
void usage_open(struct usage *usage, pid_t stub, const struct sandbox_spec *spec);
void usage_close(struct usage *usage);

/* Totals since the start, with those of processes that have ended. */
double usage_cpu_seconds(const struct usage *usage, const json_t *pids);
double usage_io_bytes(const struct usage *usage, const json_t *pids);

/* The files in /tmp and /dev/shm. */
double usage_scratch_bytes(const struct usage *usage);
/* Memory in use, with files in /tmp. Pages that processes share count once, unless the answer is
 * at most `enough` anyway. `largest` becomes the process that holds most, or 0. */
double usage_memory_bytes(const struct usage *usage, const json_t *pids, double enough,
                          pid_t *largest);
/* The size of all files that it could have written, even deleted ones that it holds open. */
double usage_disk_bytes(const struct usage *usage, const json_t *pids);
int usage_threads(pid_t pid);
