#include "keeper/job_paths.h"

#include "base/fs.h"
#include "base/str.h"

#include <limits.h>

#define MAX_INPUT_FILES 1000
#define MAX_PATH_BYTES 1024

static const char *const SYSTEM_FOLDERS[] = {"/bin",   "/dev",   "/etc",    "/lib",
                                             "/lib32", "/lib64", "/libx32", "/proc",
                                             "/sbin",  "/sys",   "/usr"};

static const char *fault_in_names(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path + (*path == '/'));
    for (char *rest = copy, *name; (name = strsep(&rest, "/"));) {
        if (str_eq(name, ".."))
            return "climbs out with \"..\"; name a path inside the job's folder";
        if (strlen(name) > NAME_MAX)
            return "has a name of over 255 bytes";
        if (*path == '/' && name == copy && (!*name || *name == '.' || strpbrk(name, "*?[")))
            return "must start with a plain name, such as /in or /out";
        if (*path == '/' && ((!*name && rest) || str_eq(name, ".")))
            return "has an empty or \".\" part; write it plainly";
    }
    return NULL;
}

static const char *fault_in(const char *path, const struct sandbox_spec *sandbox)
{
    if (!*path || strlen(path) > MAX_PATH_BYTES)
        return "is empty or over 1024 bytes long";
    for (size_t i = 0; i < COUNT(SYSTEM_FOLDERS); i++)
        if (fs_is_within(path, SYSTEM_FOLDERS[i]))
            return "lies in one of the system's folders; use another, such as /in or /out";
    SPEC_EACH_MOUNT(mount, sandbox)
    if (fs_is_within(path, mount->path))
        return "lies in a read-only folder of the tool; use another, such as /in or /out";
    return fault_in_names(path);
}

static bool check(const char *argument, const char *path, const char *fault, struct error *err)
{
    return !fault || FAIL(err, E_ARGUMENT_ERROR, "%s: '%.200s' %s", argument, path, fault);
}

bool job_paths_check(const json_t *order, const struct sandbox_spec *sandbox, struct error *err)
{
    if (json_object_size(json_get(order, "input_files")) > MAX_INPUT_FILES)
        return FAIL(err, E_ARGUMENT_ERROR,
                    "input_files has over %d files; name their folder in `inputs` instead",
                    MAX_INPUT_FILES);
    JSON_EACH_PAIR(path, content, json_get(order, "input_files")) {
        const char *fault = str_ends(path, "/") ? "names no file" : fault_in(path, sandbox);
        if (!check("input_files", path, fault, err))
            return false;
    }
    JSON_EACH(item, json_get(order, "outputs")) {
        const char *pattern = json_string_value(item), *any_depth = strstr(pattern, "**");
        const char *fault = any_depth && strstr(any_depth + 2, "**") ? "has ** more than once"
                                                                     : fault_in(pattern, sandbox);
        if (!check("outputs", pattern, fault, err))
            return false;
    }
    return true;
}
