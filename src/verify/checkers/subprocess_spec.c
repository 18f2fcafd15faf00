#include "adapter/site.h"
#include "base/clock.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "verify/checkers/subprocess.h"

#include <math.h>

#define DEFAULT_TIMEOUT_SEC 120
#define MAX_ASKED_TIMEOUT_SEC 3600
#define DEFAULT_MEMORY_GB 4
#define DEFAULT_DISK_GB 2
#define DEFAULT_PROCESSES 512
#define MAX_ANSWER_BYTES (1 << 20)

void subprocess_switch_program(struct sandbox_spec *spec, const char *name)
{
    json_array_clear(spec->argv);
    json_add_words(spec->argv, "/usr/bin/env", name, NULL);
}

void subprocess_include(struct sandbox_spec *spec, const struct sandbox_spec *other)
{
    json_t *env = spec->env, *other_env = other->env;
    const char *path = json_get_text(env, "PATH"), *other_path = json_get_text(other_env, "PATH");
    if (path && other_path) {
        AUTO_FREE char *first = xstrndup(path, strcspn(path, ":"));
        json_put(env, "PATH", json_format("%s:%s:%s", first, other_path, path));
    }
    json_object_update_missing(env, other_env);
    SPEC_EACH_MOUNT(mount, other)
    sandbox_spec_mount_at(spec, mount->source, mount->path, mount->flags);
}

void subprocess_wrap(struct sandbox_spec *spec, const char *script)
{
    json_t *argv = json_make("[ssss]", "/bin/sh", "-c", script, "sh");
    json_array_extend(argv, spec->argv);
    json_decref(spec->argv);
    spec->argv = argv;
}

void subprocess_show_workspace(struct sandbox_spec *spec, const struct check *check,
                               bool writes_output)
{
    const struct checker_context *context = check->context;
    str_set(&spec->cwd, context->workspace);
    sandbox_spec_mount(spec, context->workspace, MOUNT_READ_ONLY);
    AUTO_FREE char *named = fs_join(context->workspace, context->out), *out = fs_resolve(named);
    /* Guarded, so that a link in its place cannot make another folder writable. */
    if (writes_output && fs_is_folder(out) && fs_is_within(out, context->workspace))
        sandbox_spec_mount(spec, named, MOUNT_WRITABLE | MOUNT_GUARDED);
    JSON_EACH(path, context->read_only)
        sandbox_spec_mount(spec, json_string_value(path), MOUNT_OPTIONAL);
}

static double timeout_of(const struct check *check, double usual)
{
    double own = json_get_number(check->args, "timeout", 0);
    double asked = json_get_number(check->context->call_args, "timeout", 0);
    if (asked > 0)
        return fmin(asked, own > 0 ? own : MAX_ASKED_TIMEOUT_SEC);
    return own > 0 ? own : usual;
}

void subprocess_allow_longer(struct sandbox_spec *spec, const struct check *check, double seconds)
{
    spec->limits.most[LIMIT_TIMEOUT_SEC] = spec->granted.most[LIMIT_TIMEOUT_SEC];
    limits_lower(&spec->limits, LIMIT_TIMEOUT_SEC, timeout_of(check, seconds));
}

static struct sandbox_spec *spec_of_site(const struct check *check, const char *tool,
                                         const char *binary, const json_t *site, struct error *err)
{
    struct sandbox_spec *spec = site_sandbox(tool, binary, site, NULL, err);
    if (!spec)
        return NULL;
    double *most = spec->limits.most;
    most[LIMIT_MEMORY_GB] = most[LIMIT_MEMORY_GB] ?: DEFAULT_MEMORY_GB;
    most[LIMIT_DISK_GB] = most[LIMIT_DISK_GB] ?: DEFAULT_DISK_GB;
    most[LIMIT_PROCESSES] = most[LIMIT_PROCESSES] ?: DEFAULT_PROCESSES;
    if (limits_read(json_get(site, "sandbox")).network != NETWORK_LICENSE)
        spec->limits.network = NETWORK_NONE;
    limits_lower(&spec->limits, LIMIT_TIMEOUT_SEC, timeout_of(check, DEFAULT_TIMEOUT_SEC));
    json_add_words(spec->hidden, config_home(), check->context->state_folder, NULL);
    json_array_extend(spec->hidden, (json_t *)check->context->hidden);
    return spec;
}

struct sandbox_spec *subprocess_spec(const struct check *check, const char *tool,
                                     const char *binary, struct error *err)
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
        AUTO_SPEC(spec) = subprocess_spec(check, tool, tool, err);
        found = spec != NULL;
    }
    va_end(tools);
    return found;
}

/* Asks one of the site's programs where it lives, which a sandbox must know before it starts. */
static char *ask(const char *const *argv, struct error *err)
{
    AUTO_CAPTURE(capture, .keep_last = MAX_ANSWER_BYTES, .errors_apart = true,
                 .deadline = clock_steady() + DEFAULT_TIMEOUT_SEC);
    if (!capture_run(&capture, argv, err))
        return NULL;
    if (capture.status != 0)
        return FAIL_NULL(err, E_BACKEND_ERROR, "`%s %s` %s; repair that installation", argv[0],
                         argv[1], capture.ending ? "did not end" : "failed");
    return xstrdup(capture_last_line(&capture));
}

static json_t *locate_python(const struct check *check, bool cocotb, struct error *err)
{
    AUTO_SPEC(usual) = cocotb ? subprocess_spec(check, "cocotb", "cocotb-config", err)
                              : subprocess_spec(check, "python", "python3", err);
    if (!usual)
        return NULL;
    const char *program = json_string_value(json_array_get(usual->argv, 0));
    AUTO_FREE char *python =
        cocotb ? ask((const char *[]){program, "--python-bin", NULL}, err) : xstrdup(program);
    AUTO_FREE char *script = fs_installed("python_host/locate.py");
    const char *argv[] = {python, "-EB", script, cocotb ? "cocotb" : "python", NULL};
    AUTO_FREE char *answer = python ? ask(argv, err) : NULL;
    return answer ? json_parse(answer, strlen(answer), err) : NULL;
}

struct sandbox_spec *subprocess_python_spec(const struct check *check, bool cocotb,
                                            struct error *err)
{
    static json_t *located[2];
    if (!located[cocotb] && !(located[cocotb] = locate_python(check, cocotb, err)))
        return NULL;
    const json_t *found = located[cocotb];
    const char *tool = cocotb ? "cocotb" : "python";
    AUTO_JSON json_t *site = site_tool(tool, NULL, err);
    json_put_text(site, "bin", json_get_text(found, "executable"));
    struct sandbox_spec *spec = spec_of_site(check, tool, tool, site, err);
    if (!spec)
        return NULL;
    json_array_clear(spec->argv);
    json_array_extend(spec->argv, json_get(found, "argv"));
    json_object_update_missing(spec->env, json_get(found, "env"));
    JSON_EACH(path, json_get(found, "mounts"))
        sandbox_spec_mount(spec, json_string_value(path), MOUNT_READ_ONLY);
    return spec;
}
