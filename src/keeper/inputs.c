#include "keeper/inputs.h"

#include "base/fs.h"
#include "base/str.h"
#include "keeper/visibility.h"

#include <sys/stat.h>

/* How far into an input that is a folder, such as a library, we look. */
#define FOLDER_DEPTH 3

static void add_listing(struct buf *stamp, const json_t *visibility, const char *path)
{
    AUTO_JSON json_t *found = strchr(path, '*') ? fs_search(path) : NULL;
    JSON_EACH(file, found) {
        AUTO_CLOSE int fd = visibility_open(visibility, json_string_value(file));
        if (fd >= 0)
            buf_printf(stamp, "%s ", json_string_value(file));
    }
}

static void add_stamp(struct buf *stamp, const json_t *visibility, const char *path, int depth)
{
    struct stat status;
    AUTO_CLOSE int fd = visibility_open(visibility, path);
    if (fstat(fd, &status) != 0) {
        add_listing(stamp, visibility, path);
        return;
    }
    buf_printf(stamp, "%lu:%ld:%ld.%ld ", status.st_ino, status.st_size, status.st_ctim.tv_sec,
               status.st_ctim.tv_nsec);
    AUTO_JSON json_t *names = S_ISDIR(status.st_mode) && depth ? fs_list(path) : NULL;
    JSON_EACH(name, names) {
        AUTO_FREE char *inner = fs_join(path, json_string_value(name));
        add_stamp(stamp, visibility, inner, depth - 1);
    }
}

static struct digest stamp_of(const json_t *visibility, const char *path)
{
    AUTO_BUF(stamp);
    add_stamp(&stamp, visibility, path, FOLDER_DEPTH);
    return digest_of(buf_text(&stamp), stamp.length);
}

struct digest inputs_stamp(const char *path)
{
    return stamp_of(NULL, path);
}

/* What is not a plain file is known by its stamp. */
static struct digest hash_of(const json_t *visibility, const char *path)
{
    struct digest hash;
    AUTO_CLOSE int fd = visibility_open(visibility, path);
    AUTO_FREE char *opened = xasprintf("/proc/self/fd/%d", fd);
    return digest_of_file(opened, &hash) ? hash : stamp_of(visibility, path);
}

const char *inputs_changed(const json_t *visibility, const json_t *record)
{
    JSON_EACH_PAIR(path, known, record)
        if (!str_eq(hash_of(visibility, path).hex, json_get_text(known, "hash")))
            return path;
    return NULL;
}

/* This runs before every call, and no caller learns the answer, so it does without `visibility`. */
bool inputs_touched(const json_t *record)
{
    JSON_EACH_PAIR(path, known, record)
        if (!str_eq(inputs_stamp(path).hex, json_get_text(known, "stamp")))
            return true;
    return false;
}
