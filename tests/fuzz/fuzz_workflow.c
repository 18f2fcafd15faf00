/* A workflow, read as a flow and as a mission. After a NUL byte, each line is an --override and an
 * expression. Nothing runs, and no server is asked. */
#include "base/fs.h"
#include "base/str.h"
#include "flow/expression.h"
#include "flow/flow.h"
#include "verify/mission.h"

#include <fcntl.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char folder[] = "/tmp/hacoo-fuzz-XXXXXX";

static void remove_folder(void)
{
    fs_remove_tree(folder);
}

static void expect_reason(bool worked, struct error *err)
{
    if (!worked && (!err->message || str_starts(err->message, "(null)")))
        abort();
    error_clear(err);
}

static void read_as_flow(const char *text, const json_t *expressions)
{
    AUTO_ERROR(err);
    AUTO_YAML(file);
    if (!yaml_read_text(&file, "flow", text, strlen(text), NULL) || !json_is_object(file.root))
        return;
    AUTO_JSON json_t *params = json_object();
    json_object_update(params, json_get(file.root, "params"));
    AUTO_JSON json_t *names = json_copy(params);
    AUTO_FREE char *where = NULL;
    expect_reason(flow_check(file.root, params, NULL, NULL, names, &where, &err), &err);
    JSON_EACH(expression, expressions) {
        AUTO_JSON json_t *value = expression_value(json_string_value(expression), names, &err);
        expect_reason(value, &err);
    }
}

static void read_as_mission(const char *text, json_t *overrides)
{
    AUTO_ERROR(err);
    AUTO_FREE char *path = fs_join(folder, "mission.yaml");
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    fs_write_all(fd, text, strlen(text));
    AUTO_JSON json_t *options = json_make("{ss sO}", "config", path, "override", overrides);
    AUTO_MISSION(mission);
    bool loaded = mission_load(&mission, folder, "chip", options, &err);
    expect_reason(loaded, &err);
    if (loaded)
        json_decref(mission_describe(&mission));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool made;
    if (!made)
        made = mkdtemp(folder) && atexit(remove_folder) == 0 && setenv("HOME", folder, 1) == 0;
    AUTO_FREE char *text = xstrndup((const char *)data, strnlen((const char *)data, size));
    size_t used = strlen(text) + (strlen(text) < size);
    AUTO_FREE char *tail = xstrndup((const char *)data + used, size - used);
    AUTO_JSON json_t *lines = json_array();
    for (char *rest = tail, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            json_array_append_new(lines, json_from_text(line));
    read_as_flow(text, lines);
    /* It includes only itself, and none of the machine's files. */
    if (!strstr(text, "include") || !strchr(text, '/'))
        read_as_mission(text, lines);
    return 0;
}
