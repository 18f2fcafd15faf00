/* Finds out whether a folder's file system answers, without waiting long for one that hangs. */
#pragma once

#include <stdbool.h>

/* False once a look at `path` has taken some seconds, and then at once until that look ends. A path
 * that does not exist has answered. With `past_cache`, a file server must answer itself. */
bool responsive_path(const char *path, bool past_cache);
