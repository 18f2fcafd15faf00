/* Users' Python classes. Each call starts python_host/host.py in the sandbox with one request, and
 * what an object must keep between calls is remembered here. */
#include "base/fs.h"
#include "base/str.h"
#include "verify/checkers/checker.h"
#include "verify/checkers/subprocess.h"

#include <sys/mman.h>

#define MAX_ANSWER (16 << 20)

static struct sandbox_spec *host_spec(const struct check *check, bool writes_output,
                                      struct error *err)
{
    struct sandbox_spec *spec = subprocess_python_spec(check, false, err);
    if (!spec)
        return NULL;
    AUTO_FREE char *folder = fs_installed("python_host"), *host = fs_join(folder, "host.py");
    sandbox_spec_mount(spec, folder, MOUNT_READ_ONLY);
    subprocess_show_workspace(spec, check, writes_output);
    JSON_EACH(path, check->context->python_path)
        sandbox_spec_mount(spec, json_string_value(path), MOUNT_OPTIONAL);
    json_add_words(spec->argv, "-B", host, NULL);
    return spec;
}

static json_t *exchange(const struct check *check, const struct sandbox_spec *spec,
                        const json_t *request, struct error *err)
{
    AUTO_FREE char *text = json_text(request);
    AUTO_CLOSE int in = fs_memory_file(text, strlen(text));
    AUTO_CLOSE int out = memfd_create("answer", MFD_CLOEXEC);
    AUTO_SUBPROCESS(subprocess);
    if (!subprocess_start(&subprocess, spec, in, out, err) ||
        !subprocess_wait(check, &subprocess, NULL, err))
        return NULL;
    AUTO_FREE char *held = xasprintf("/proc/self/fd/%d", out),
                   *ending = subprocess_describe(&subprocess);
    AUTO_BUF(bytes);
    AUTO_JSON json_t *answer = subprocess.exit_code == 0 && fs_read(held, MAX_ANSWER, &bytes, NULL)
                                   ? json_parse(buf_text(&bytes), bytes.length, NULL)
                                   : NULL;
    if (!json_is_object(answer))
        return FAIL_NULL(err, E_BACKEND_ERROR, "%s gave no answer. %s", check->clss, ending);
    if (json_get(answer, "error"))
        return FAIL_NULL(err, E_BACKEND_ERROR, "%s", json_get_text_or(answer, "error", ""));
    return TAKE(answer);
}

static bool keep(const struct check *check, const char *key, const json_t *before, json_t *after,
                 struct error *err)
{
    return !after || json_equal(before, after) ||
           check_remember(check, key, json_incref(after), err);
}

static json_t *ask_host(const struct check *check, const char *action, const json_t *arguments,
                        struct error *err)
{
    const struct checker_context *context = check->context;
    AUTO_FREE char *args = json_text(check->args ?: json_null());
    AUTO_FREE char *key =
        xasprintf("object %s %s %s", check->clss, args, check->args ? context->stage ?: "" : "");
    AUTO_JSON json_t *state = check_recall(check, key), *pins = check_recall(check, "modules");
    AUTO_JSON json_t *data = check_recall_data(check);
    AUTO_JSON json_t *request = json_make(
        "{ss so sO? sO? so so so so sb sO? sO? sO? sO? sO? sO}", "action", action, "clss",
        json_from_text(check->clss), "args", check->args, "arguments", arguments, "workspace",
        json_from_text(context->workspace), "dut", json_from_text(context->dut), "out",
        json_from_text(context->out), "stage", json_from_text(context->stage), "completing",
        context->completing, "settings", context->settings, "python_path", context->python_path,
        "read_only", context->read_only, "state", state, "pins", pins, "data", data);
    bool acts = str_eq(action, "check") || str_eq(action, "call");
    AUTO_SPEC(spec) = host_spec(check, acts, err);
    AUTO_JSON json_t *answer = spec ? exchange(check, spec, request, err) : NULL;
    bool kept = answer && keep(check, "modules", pins, json_get(answer, "pins"), err) &&
                (!acts || (keep(check, key, state, json_get(answer, "state"), err) &&
                           keep(check, "data", data, json_get(answer, "data"), err)));
    return kept ? TAKE(answer) : NULL;
}

static bool prepare(struct check *check, struct error *err)
{
    AUTO_JSON json_t *answer = ask_host(check, "load", NULL, err);
    AUTO_FREE char *key = xasprintf("variables %s", check->clss);
    return answer &&
           check_remember(check, key, json_boolean(json_get_flag(answer, "has_variables")), err);
}

static bool describe(struct check *check, struct error *err)
{
    AUTO_FREE char *key = xasprintf("variables %s", check->clss);
    AUTO_JSON json_t *has_variables = check_recall(check, key);
    AUTO_JSON json_t *answer =
        json_is_false(has_variables) ? NULL : ask_host(check, "describe", NULL, err);
    json_object_update(check->variables, json_get(answer, "variables"));
    return true;
}

static bool run(struct check *check, struct error *err)
{
    AUTO_JSON json_t *answer = ask_host(check, "check", check->context->call_args, err);
    if (!answer)
        return false;
    if (json_get_flag(answer, "needs_human_check"))
        check_needs_human(check);
    const char *message = json_get_text_or(answer, "message", "");
    return json_get_flag(answer, "passed") ? check_pass(check, "%s", message)
                                           : REFUSE(check, "%s", message);
}

const struct checker_type python_checker = {
    "Python", NULL, run, .prepare = prepare, .describe = describe,
};

json_t *checker_list_tools(const json_t *ex_tools, const struct checker_context *context,
                           struct error *err)
{
    AUTO_JSON json_t *tools = json_array();
    JSON_EACH(clss, ex_tools) {
        struct check check = {context, json_string_value(clss)};
        if (!check.clss || !strchr(check.clss, '.'))
            return FAIL_NULL(err, E_NOT_FOUND,
                             "hacoo has no tool %.80s; in `ex_tools` name a Python class of your "
                             "own as module.Class",
                             check.clss ? check.clss : "of that kind");
        AUTO_JSON json_t *answer = ask_host(&check, "list", NULL, err);
        if (!answer)
            return NULL;
        json_array_append(tools, json_get(answer, "tool"));
    }
    return TAKE(tools);
}

char *checker_call_tool(const json_t *tool, const json_t *arguments,
                        const struct checker_context *context, struct error *err)
{
    struct check check = {context, json_get_text(tool, "clss")};
    AUTO_JSON json_t *answer = ask_host(&check, "call", arguments, err);
    return answer ? xstrdup(json_get_text_or(answer, "text", "")) : NULL;
}
