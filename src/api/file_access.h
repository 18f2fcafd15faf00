/* What the methods on files share. Their work is done off the loop, as the user's Unix account. */
#pragma once

#include "runtime/task.h"

#include <sys/stat.h>

#define FILE_PATH "{type: string, required: true, minLength: 1}"

struct open_file {
    char *path; /* with its links resolved */
    int fd;
    struct stat status;
};

#define AUTO_OPEN_FILE(name) CLEANUP(file_access_close) struct open_file name = {.fd = -1}
void file_access_close(struct open_file *file);

json_t *file_access_context(const struct task *task, struct error *err);
/* Runs `work` on a worker, with that context. */
void file_access_offload(struct task *task, struct worker *worker, task_work_fn *work);
/* Opens a plain file that the task's caller may reach, or with O_DIRECTORY a folder. */
bool file_access_open(struct open_file *file, const struct task *task, const json_t *context,
                      const char *path, int flags, struct error *err);
/* A search or a parse keeps a core busy for seconds, so each user has one at a time. */
struct worker *file_access_searcher(void);
