/* The check has a sandbox of its own, with none of the caller's folders or limits, so that nothing
 * that one caller does can decide whether the program is trusted for all. */
#include "keeper/known_answers.h"

#include "adapter/spec.h"
#include "adapter/tests.h"
#include "base/clock.h"
#include "base/config.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/schema.h"
#include "base/str.h"
#include "keeper/call.h"
#include "keeper/inputs.h"
#include "keeper/probe.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *program_of(const struct sandbox_spec *sandbox)
{
    return json_get_text_or(sandbox->env, "HACOO_BINARY",
                            json_string_value(json_array_get(sandbox->argv, 0)));
}

/* The program (and Yosys's ABC), how it is run, and all of hacoo that reads it. */
static char *entry_of(const json_t *check, const struct sandbox_spec *sandbox)
{
    AUTO_JSON json_t *key = json_object(), *files = json_copy(json_get(check, "files"));
    json_copy_members(key, check, "calls", "start", NULL);
    json_put(key, "run",
             json_make("[OOs?s?]", sandbox->argv, sandbox->env, sandbox->setup, sandbox->image));
    AUTO_FREE char *program = fs_resolve(program_of(sandbox));
    json_array_append_new(files, json_from_text(program));
    json_array_append_new(files, json_format("%s-abc", program));
    JSON_EACH(file, files)
        json_put_text(key, json_string_value(file), inputs_stamp(json_string_value(file)).hex);
    AUTO_FREE char *text = json_text(key);
    return fs_join(json_get_text(check, "cache"), digest_of_text(text).hex);
}

static bool is_script(const char *program)
{
    char start[2] = "";
    AUTO_CLOSE int fd = open(program, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && read(fd, start, sizeof start) == sizeof start && !memcmp(start, "#!", 2);
}

/* What a script starts can change while the script does not, so its result lasts only a while. */
static bool is_remembered(const struct sandbox_spec *sandbox, const char *entry)
{
    struct stat status;
    return stat(entry, &status) == 0 &&
           (clock_wall() - (double)status.st_mtime < PROBE_UNSEEN_SEC ||
            !(probe_is_unseen(sandbox) || is_script(program_of(sandbox))));
}

/* A spec for tool_start(), whose folders are in `scratch`. */
static json_t *spec_within(const json_t *instance, const char *scratch, struct error *err)
{
    AUTO_JSON json_t *spec = json_deep_copy(json_get(instance, "known_answers"));
    json_copy_members(spec, instance, "tool", "language", "checkpoint", "errors", "methods", NULL);
    EDIT_SPEC(sandbox, json_get(spec, "sandbox"));
    AUTO_SPEC(of_instance) = sandbox_spec_read(json_get(instance, "sandbox"));
    const json_t *account = sandbox->account;
    AUTO_FREE char *state = fs_join(scratch, "state"), *work = fs_join(scratch, "work");
    if (!spec_give_folder(state, account, err) || !spec_give_folder(work, account, err) ||
        !spec_give_folder(scratch, account, err))
        return NULL;
    spec_move_state(sandbox, SPEC_SCRATCH, state);
    sandbox_spec_mount(sandbox, work, MOUNT_WRITABLE);
    str_set(&sandbox->cwd, work);
    json_put_text(sandbox->env, "HACOO_WORKDIR", work);
    sandbox->limits.network = of_instance->limits.network ?: sandbox->limits.network;
    return TAKE(spec);
}

static bool refuse(const json_t *spec, const json_t *call, const char *difference,
                   struct error *err)
{
    const char *tool = json_get_text(spec, "tool");
    AUTO_FREE char *variable = config_variable(tool, "_BIN");
    AUTO_SPEC(sandbox) = sandbox_spec_read(json_get(spec, "sandbox"));
    return FAIL(err, E_VERSION_UNSUPPORTED,
                "%s gives a wrong answer on a tiny design, so it cannot be trusted as %s; name "
                "another version in %s or the settings. For %s (%s), hacoo %s",
                program_of(sandbox), tool, variable, json_get_text_or(call, "about", "a call"),
                json_get_text(call, "method"), difference);
}

/* A call that is to fail goes to a copy, since it may leave the tool in any state, or end it. */
static bool try_call(const json_t *spec, struct tool *tool, json_t *call, struct watch *watch,
                     struct error *err)
{
    AUTO_JSON json_t *schema = schema_of_params(json_get(call_method(spec, call), "params"));
    if (!schema_check(schema, json_get(call, "arguments"), NULL, err))
        return FAIL(err, E_BACKEND_ERROR, "the known answers of %s do not suit its adapter: %s",
                    json_get_text(spec, "tool"), err->message);
    bool needs_copy = (json_get(call, "error") || json_get(call, "says")) &&
                      str_eq(json_get_text(spec, "checkpoint"), "fork");
    struct tool *target = needs_copy ? tool_fork(tool, watch, err) : tool;
    if (!target)
        return false;
    AUTO_ERROR(failure);
    AUTO_JSON json_t *answer = json_object();
    enum outcome outcome = call_run_quietly(spec, target, call, watch, answer, &failure);
    const char *breach = tool_breach(target);
    if (needs_copy)
        tool_end(target);
    if (outcome == OUTCOME_STOPPED)
        return FAIL(err, failure.code, "%s", failure.message);
    if (breach)
        return FAIL(err, E_BACKEND_ERROR, "%s went over the site's %s limit on a tiny design",
                    json_get_text(spec, "tool"), breach);
    AUTO_FREE char *difference = tests_difference(call, json_get(answer, "data"), &failure);
    return !difference || refuse(spec, call, difference, err);
}

static bool try_calls(const json_t *instance, const char *scratch, struct watch *watch,
                      struct error *err)
{
    AUTO_JSON json_t *spec = spec_within(instance, scratch, err);
    struct tool *tool = spec ? tool_start(spec, watch, err) : NULL;
    bool ok = tool != NULL;
    JSON_EACH(call, json_get(spec, "calls"))
        ok = ok && try_call(spec, tool, call, watch, err);
    tool_end(tool);
    return ok;
}

bool known_answers_check(const json_t *spec, struct watch *watch, struct error *err)
{
    const json_t *check = json_get(spec, "known_answers");
    AUTO_SPEC(sandbox) = sandbox_spec_read(json_get(check, "sandbox"));
    AUTO_FREE char *entry = check ? entry_of(check, sandbox) : NULL;
    if (!check || is_remembered(sandbox, entry))
        return true;
    AUTO_FREE char *scratch = xasprintf("%s.XXXXXX", json_get_text(spec, "state_folder"));
    if (!mkdtemp(scratch))
        return FAIL(err, E_GATEWAY_ERROR, "cannot make %s: %m", scratch);
    bool ok = try_calls(spec, scratch, watch, err);
    fs_remove_tree(scratch);
    /* If a link was turned meanwhile, another program may have given the answers. */
    AUTO_FREE char *entry_now = entry_of(check, sandbox);
    const char *program = program_of(sandbox);
    if (ok && str_eq(entry, entry_now) &&
        fs_make_folders(json_get_text(check, "cache"), 0700, NULL))
        fs_replace(entry, program, strlen(program), 0600, NULL);
    return ok;
}
