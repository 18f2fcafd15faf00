/* A thread that follows a running sandbox. It holds each limit that the kernel does not, finds the
 * peak of memory, and says when the program has ended. */
#pragma once

#include "sandbox/cgroup.h"
#include "sandbox/machine.h"
#include "sandbox/usage.h"

struct warden;

/* Takes on the limits that `enforced` does not list, and lists them. Call it before the program
 * starts. `channel` turns readable when the program ends, and shutting it down ends the tree. */
struct warden *warden_create(const struct usage *usage, const json_t *limits, json_t *enforced,
                             int channel);
/* Takes on the machine's share too, likewise. */
void warden_hold_share(struct warden *warden, struct machine_share share,
                       const struct cgroup *cgroup, json_t *enforced);
bool warden_start(struct warden *warden, struct error *err);
int warden_exit_fd(const struct warden *warden);
const char *warden_breach(const struct warden *warden);
bool warden_saw_kernel_kill(const struct warden *warden);

void warden_stop(struct warden *warden);
/* After warden_stop(), once the tree is gone: looks at the disk a last time. */
void warden_check_remains(struct warden *warden);
double warden_peak_memory(const struct warden *warden);
void warden_free(struct warden *warden);
