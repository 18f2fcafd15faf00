/* One process tree, cut off from the machine and held to its limits.
 *
 * The first process inside is hacoo's stub. It starts the program and stays until its owner lets go
 * or dies, so the program's forks outlive the program and nothing outlives the owner. The functions
 * may be called from several threads, except sandbox_end(). */
#pragma once

#include "base/capture.h"
#include "sandbox/spec.h"

#include <sys/types.h>

struct sandbox;

/* Starts a program with the three descriptors as its standard streams. Fails with
 * E_SANDBOX_UNAVAILABLE, and the remedy, when the kernel forbids the isolation or a limit cannot be
 * held. */
struct sandbox *sandbox_start(const struct sandbox_spec *spec, const int streams[3],
                              struct error *err);

/* The stub's process id on the host. Everything inside descends from it. */
pid_t sandbox_stub_pid(const struct sandbox *sandbox);

/* Becomes readable when the program has ended, or a limit has ended the tree. */
int sandbox_exit_fd(const struct sandbox *sandbox);

/* "timeout", "memory", "processes" or "disk" once that limit has killed something, else NULL. */
const char *sandbox_breach(struct sandbox *sandbox);
/* Whether the kernel has just killed some tool for want of memory, perhaps this one. */
bool sandbox_memory_ran_out(const struct sandbox *sandbox);

/* For a sandbox that has taken another's mounts (see remount.h), and so must hold their guards. */
void sandbox_swap_placeholders(struct sandbox *one, struct sandbox *other);

/* Kills what is left, waits until it is gone and frees the sandbox. Returns {exit_code, signal,
 * termination, stats}; a program that was still running ends as "cancelled". `exit_code` is null
 * after a signal, and `stats` is the bridge's `sandbox_stats`. */
json_t *sandbox_end(struct sandbox *sandbox);

/* sandbox_start() with the program's output in `capture`. sandbox_finish() waits as capture_wait()
 * does, and then gives what sandbox_end() does, so by then the tree is gone. */
struct sandbox *sandbox_start_captured(const struct sandbox_spec *spec, struct capture *capture,
                                       struct error *err);
json_t *sandbox_finish(struct sandbox *sandbox, struct capture *capture);
/* Both at once. NULL if the program could not start. */
json_t *sandbox_run(const struct sandbox_spec *spec, struct capture *capture, struct error *err);
