/* What a flow's stage read, wrote and answered, kept in the server's home so that a later run can
 * prove that it would do the same. For a worker.
 *
 * A file is opened only as the caller could open it. One that they could not, such as a part of a
 * PDK, is known by its inode, size and time of change. */
#pragma once

#include "server/caller.h"

/* `job` is {owner, key, tool, run_id, workdir, account}, where `tool` is from
 * reuse_describe_tool(). The name of the job's entry covers that tool as it is now. The caller
 * frees it. */
char *reuse_entry_name(const json_t *job);

/* Gives the entry's {run_id, workdir, stages}, having brought its outputs into the job's workdir.
 */
json_t *reuse_recall(const struct caller *caller, const json_t *job, const char *name,
                     struct error *why_not);

/* `job` also has `stages`, and `calls`: each one's {submitted_at, finished_at, reads, writes,
 * searched}. */
bool reuse_remember(const struct caller *caller, const json_t *job, const char *name,
                    struct error *why_not);

/* All that the settings say of a tool, for the loop's thread. NULL unless its adapter is reusable.
 */
json_t *reuse_describe_tool(const char *tool, const char *version);
