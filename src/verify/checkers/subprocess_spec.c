#include "adapter/site.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/process.h"
#include "base/str.h"
#include "verify/checkers/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT_SEC 120
#define MAX_ASKED_TIMEOUT_SEC 3600
#define DEFAULT_MEMORY_GB 4
#define DEFAULT_DISK_GB 2
#define DEFAULT_PROCESSES 512

void subprocess_add(json_t *spec, ...)
{
    va_list words;
    va_start(words, spec);
    for (const char *word; (word = va_arg(words, const char *));)
        json_array_append_new(json_get(spec, "argv"), json_from_text(word));
    va_end(words);
}

void subprocess_switch_program(json_t *spec, const char *name)
{
    json_put(spec, "argv", json_make("[so]", "/usr/bin/env", json_from_text(name)));
}

void subprocess_include(json_t *spec, const json_t *other)
{
    json_t *env = json_get(spec, "env"), *other_env = json_get(other, "env");
    const char *path = json_get_text(env, "PATH"), *other_path = json_get_text(other_env, "PATH");
    if (path && other_path) {
        AUTO_FREE char *first = xstrndup(path, strcspn(path, ":"));
        json_put(env, "PATH", json_format("%s:%s:%s", first, other_path, path));
    }
    json_object_update_missing(env, other_env);
    json_array_extend(json_get(spec, "mounts"), json_get(other, "mounts"));
}

void subprocess_wrap(json_t *spec, const char *script)
{
    json_t *argv = json_make("[ssss]", "/bin/sh", "-c", script, "sh");
    json_array_extend(argv, json_get(spec, "argv"));
    json_put(spec, "argv", argv);
}

void subprocess_set_env(json_t *spec, const char *name, const char *value)
{
    json_put_text(json_get(spec, "env"), name, value);
}

void subprocess_limit(json_t *spec, const char *name, double most)
{
    json_t *limits = json_get(spec, "limits");
    json_put(limits, name, json_real(fmin(most, json_get_number(limits, name, most))));
}

void subprocess_let_write(json_t *spec, const char *folder)
{
    json_put(site_mount(spec, folder), "writable", json_true());
}

void subprocess_show_workspace(json_t *spec, const struct check *check, bool writes_output)
{
    const struct checker_context *context = check->context;
    json_put_text(spec, "cwd", context->workspace);
    site_mount(spec, context->workspace);
    AUTO_FREE char *named = fs_join(context->workspace, context->out), *out = fs_resolve(named);
    if (writes_output && fs_is_folder(out) && fs_is_within(out, context->workspace)) {
        /* Guarded, so that a link in its place cannot make another folder writable. */
        json_t *mount = site_mount(spec, named);
        json_put(mount, "writable", json_true());
        json_put(mount, "guarded", json_true());
    }
    JSON_EACH(path, context->read_only)
        json_put(site_mount(spec, json_string_value(path)), "optional", json_true());
}

static double timeout_of(const struct check *check)
{
    double own = json_get_number(check->args, "timeout", 0);
    double asked = json_get_number(check->context->call_args, "timeout", 0);
    if (asked > 0)
        return fmin(asked, own > 0 ? own : MAX_ASKED_TIMEOUT_SEC);
    return own > 0 ? own : DEFAULT_TIMEOUT_SEC;
}

static json_t *spec_of_site(const struct check *check, const char *tool, const char *binary,
                            const json_t *site, struct error *err)
{
    json_t *spec = site_sandbox(tool, binary, site, NULL, err);
    if (!spec)
        return NULL;
    AUTO_JSON json_t *defaults = json_make("{si si si}", "memory_gb", DEFAULT_MEMORY_GB, "disk_gb",
                                           DEFAULT_DISK_GB, "max_processes", DEFAULT_PROCESSES);
    json_t *limits = json_get(spec, "limits");
    json_object_update_missing(limits, defaults);
    if (!str_eq(json_get_text(json_get(site, "sandbox"), "network"), "license"))
        json_put_text(limits, "network", "none");
    subprocess_limit(spec, "timeout_sec", timeout_of(check));
    json_t *hidden = json_make("[oo]", json_from_text(config_home()),
                               json_from_text(check->context->state_folder));
    json_array_extend(hidden, (json_t *)check->context->hidden);
    json_put(spec, "hidden", hidden);
    return spec;
}

json_t *subprocess_spec(const struct check *check, const char *tool, const char *binary,
                        struct error *err)
{
    AUTO_JSON json_t *site = site_tool(tool, NULL, err);
    return site ? spec_of_site(check, tool, binary, site, err) : NULL;
}

bool subprocess_need(const struct check *check, struct error *err, ...)
{
    va_list tools;
    va_start(tools, err);
    bool found = true;
    for (const char *tool; found && (tool = va_arg(tools, const char *));) {
        AUTO_JSON json_t *spec = subprocess_spec(check, tool, tool, err);
        found = spec != NULL;
    }
    va_end(tools);
    return found;
}

/* Asks one of the site's own programs where it lives, which a sandbox must know before it starts.
 */
static char *ask(const char *const *argv, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL_NULL(err, E_GATEWAY_ERROR, "cannot make a pipe: %m");
    AUTO_CLOSE int answer = ends[0];
    pid_t pid = process_spawn(argv, NULL, (int[]){-1, ends[1], -1}, err);
    close(ends[1]);
    if (pid < 0)
        return NULL;
    AUTO_BUF(text);
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(answer, buf_room(&text, 4096), 4096))) > 0;)
        buf_grew(&text, got);
    int status = -1;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    if (status != 0)
        return FAIL_NULL(err, E_BACKEND_ERROR, "`%s %s` failed; repair that installation", argv[0],
                         argv[1]);
    return xstrdup(str_trim(text.data));
}

static json_t *locate_python(const struct check *check, bool cocotb, struct error *err)
{
    AUTO_JSON json_t *usual = cocotb ? subprocess_spec(check, "cocotb", "cocotb-config", err)
                                     : subprocess_spec(check, "python", "python3", err);
    if (!usual)
        return NULL;
    const char *program = json_string_value(json_array_get(json_get(usual, "argv"), 0));
    AUTO_FREE char *python =
        cocotb ? ask((const char *[]){program, "--python-bin", NULL}, err) : xstrdup(program);
    AUTO_FREE char *script = fs_installed("python_host/locate.py");
    const char *argv[] = {python, "-EB", script, cocotb ? "cocotb" : "python", NULL};
    AUTO_FREE char *answer = python ? ask(argv, err) : NULL;
    return answer ? json_parse(answer, strlen(answer), err) : NULL;
}

json_t *subprocess_python_spec(const struct check *check, bool cocotb, struct error *err)
{
    static json_t *located[2];
    if (!located[cocotb] && !(located[cocotb] = locate_python(check, cocotb, err)))
        return NULL;
    const json_t *found = located[cocotb];
    const char *tool = cocotb ? "cocotb" : "python";
    AUTO_JSON json_t *site = site_tool(tool, NULL, err);
    json_put_text(site, "bin", json_get_text(found, "executable"));
    json_t *spec = spec_of_site(check, tool, tool, site, err);
    if (!spec)
        return NULL;
    json_put(spec, "argv", json_deep_copy(json_get(found, "argv")));
    json_object_update_missing(json_get(spec, "env"), json_get(found, "env"));
    JSON_EACH(path, json_get(found, "mounts"))
        site_mount(spec, json_string_value(path));
    return spec;
}
