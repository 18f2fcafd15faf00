/* One process tree, cut off from the machine and held to its limits.
 *
 * The first process inside is hacoo's stub. It starts the program and stays until its owner lets go
 * or dies, so the program's forks outlive the program and nothing outlives the owner. The functions
 * may be called from several threads, except sandbox_end(). */
#pragma once

#include "base/json.h"

#include <sys/types.h>

struct sandbox;

/* Starts a program with the three descriptors as its standard streams. `spec` has:
 *
 *   argv      the program's absolute path and its arguments
 *   cwd       where it works, and where it starts unless `start_folder` names another place
 *   env       its whole environment, but for defaults of PATH, HOME, TMPDIR and LANG
 *   setup     a site's bash text to run first, such as "module load x"
 *   mounts    [{path, source?, writable?, optional?, guarded?}], beyond the system's folders and a
 *             private /tmp. `source` defaults to `path`. In a `guarded` folder, which a caller
 *             chose, .git and agent settings are read-only, and it is refused if a link leads to it
 *   links     {path: target}, the other names of guarded mounts
 *   hidden    files and folders that stay out of sight though a mount covers them; a mount that
 *             lies inside one is still seen
 *   no_unix_sockets  it can connect to none, in a mount or in the host's network
 *   account   {uid, gid, groups?} to run as; only for an owner that is root
 *   limits    as SANDBOX_LIMITS_SCHEMA describes
 *   granted   those of them that the site set. Only these can go beyond the machine's share
 *   license_servers  ["host:port"], all that `network: license` reaches
 *
 * Fails with E_SANDBOX_UNAVAILABLE, and the remedy, when the kernel forbids the isolation or a
 * limit cannot be held. */
struct sandbox *sandbox_start(const json_t *spec, const int streams[3], struct error *err);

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
