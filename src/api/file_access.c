#include "api/file_access.h"

#include "server/folders.h"

#include <fcntl.h>

void file_access_close(struct open_file *file)
{
    free(file->path);
    mem_cleanup_close(&file->fd);
}

json_t *file_access_context(const struct task *task, struct error *err)
{
    AUTO_FREE char *base = folders_base(task->caller, err);
    return base ? json_make("{so so}", "base", json_from_text(base), "account",
                            folders_account(task->owner, NULL))
                : NULL;
}

void file_access_offload(struct task *task, struct worker *worker, task_work_fn *work)
{
    AUTO_ERROR(err);
    json_t *context = file_access_context(task, &err);
    if (context)
        task_offload(task, worker, work, context);
    else
        task_finish(task, NULL, &err);
}

bool file_access_open(struct open_file *file, const struct task *task, const json_t *context,
                      const char *path, int flags, struct error *err)
{
    file->path = folders_resolve(task->caller, json_get_text(context, "base"), path, err);
    file->fd = file->path ? folders_open(task->caller, json_get(context, "account"), file->path,
                                         flags, err)
                          : -1;
    return file->fd >= 0 && ((fstat(file->fd, &file->status) == 0 &&
                              (flags & O_DIRECTORY || S_ISREG(file->status.st_mode))) ||
                             FAIL(err, E_ARGUMENT_ERROR, "%s is not a plain file", file->path));
}

struct worker *file_access_searcher(void)
{
    static struct worker *worker;
    return worker = worker ?: worker_new_for_each_user(1);
}
