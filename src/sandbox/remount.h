/* A mount stays with the file or folder that was there when the sandbox started. These give a
 * running sandbox what is at that path now. Mounts are taken from a second sandbox of the same
 * spec, so they are checked, masked and guarded exactly as at a start. */
#pragma once

#include "base/json.h"

#include <sys/types.h>

/* Puts the mounts at `path` in the sandbox of the process `donor` in place of those in that of
 * `target`. With no donor they are only removed. `is_nested` says that the path lies in another
 * folder of the host. It needs Linux 5.12. */
bool remount(pid_t donor, pid_t target, const char *path, bool is_nested);
