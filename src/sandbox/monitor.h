/* A thread that follows a running sandbox. It holds each limit that the kernel does not, finds the
 * peak of memory, and says when the program has ended. */
#pragma once

#include "sandbox/cgroup.h"
#include "sandbox/machine.h"
#include "sandbox/usage.h"

struct monitor;

/* Takes on the limits that `enforced` does not list, and lists them. Call it before the program
 * starts. `channel` turns readable when the program ends, and shutting it down ends the tree. */
struct monitor *monitor_create(const struct usage *usage, struct limits limits, json_t *enforced,
                               int channel);
/* Takes on the machine's share too, likewise. */
void monitor_hold_share(struct monitor *monitor, struct machine_share share,
                        const struct cgroup *cgroup, json_t *enforced);
bool monitor_start(struct monitor *monitor, struct error *err);
int monitor_exit_fd(const struct monitor *monitor);
const char *monitor_breach(const struct monitor *monitor);
bool monitor_saw_kernel_kill(const struct monitor *monitor);

void monitor_stop(struct monitor *monitor);
/* After monitor_stop(), once the tree is gone: looks at the disk a last time. */
void monitor_check_leftovers(struct monitor *monitor);
double monitor_peak_memory(const struct monitor *monitor);
void monitor_free(struct monitor *monitor);
