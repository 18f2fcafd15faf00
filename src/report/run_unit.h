/* The time unit of a report that prints none, from the other files of its run. */
#pragma once

/* The unit, such as "ps", if `path` is a log or report of a run of OpenROAD's flow scripts that
 * recorded one. Otherwise NULL. The caller frees it. */
char *run_unit_beside(const char *path);
