#include "keeper/call.h"

#include "base/fs.h"
#include "base/responsive.h"
#include "base/str.h"
#include "keeper/visibility.h"
#include "sandbox/view.h"

const json_t *call_method(const json_t *spec, const json_t *call)
{
    return json_get(json_get(spec, "methods"), json_get_text(call, "method"));
}

const char *call_workdir(const json_t *spec)
{
    return json_get_text(json_get(spec, "sandbox"), "cwd");
}

/* Gathers the strings in `value` whose schema says `file: read` or `file: write`. */
static void gather_paths(const json_t *schema, json_t *value, const char *inherited,
                         json_t *request)
{
    const char *use = json_get_text_or(schema, "file", inherited);
    if (use && json_string_length(value))
        json_array_append(json_get(request, str_eq(use, "read") ? "reads" : "writes"), value);
    JSON_EACH(item, value)
        gather_paths(json_get(schema, "items"), item, use, request);
    JSON_EACH_PAIR(key, member, value)
        gather_paths(json_get(json_get(schema, "properties"), key), member, NULL, request);
}

/* A call that was stored before an upgrade lacks the parameters that its method has gained. */
static json_t *with_defaults(const json_t *method, const json_t *call)
{
    json_t *arguments = json_copy(json_get(call, "arguments")) ?: json_object();
    JSON_EACH_PAIR(key, schema, json_get(method, "params"))
        if (!json_object_get(arguments, key))
            json_object_set(arguments, key, json_get(schema, "default"));
    return arguments;
}

static json_t *make_request(const json_t *method, const json_t *call)
{
    json_t *request =
        json_make("{s[] s[] so}", "reads", "writes", "arguments", with_defaults(method, call));
    json_copy_members(request, call, "method", "memo", NULL);
    JSON_EACH_PAIR(key, value, json_get(request, "arguments"))
        gather_paths(json_get(json_get(method, "params"), key), value, NULL, request);
    return request;
}

/* Mounts guard the settings that exist. This keeps a caller from making new ones. */
static bool check_writes(const json_t *spec, const json_t *request, struct error *err)
{
    JSON_EACH(path, json_get(request, "writes")) {
        AUTO_FREE char *named = fs_join(call_workdir(spec), json_string_value(path));
        AUTO_FREE char *real = fs_resolve(named);
        if (view_lies_in_settings(visibility_shows(json_get(spec, "visibility"), real) ? real
                                                                                       : named))
            return FAIL(err, E_DENIED,
                        "%s is part of .git or an agent's settings; choose another path", named);
    }
    return true;
}

/* A sandbox's link leads where it did at the spawn, as only that was checked. */
static bool check_links(const json_t *spec, const json_t *paths, struct error *err)
{
    JSON_EACH_PAIR(link, target, json_get(json_get(spec, "sandbox"), "links")) {
        JSON_EACH(path, paths) {
            AUTO_FREE char *named = fs_join(call_workdir(spec), json_string_value(path));
            AUTO_FREE char *real = fs_is_within(named, link) ? fs_resolve(link) : NULL;
            if (real && !visibility_shows(json_get(spec, "visibility"), link) &&
                !str_eq(real, json_string_value(target)))
                return FAIL(err, E_DENIED,
                            "%s no longer leads to %s, which is what the instance was given; "
                            "spawn another for the new place",
                            link, json_string_value(target));
        }
    }
    return true;
}

static bool check_kit(const json_t *spec, const char *name, struct error *err)
{
    const json_t *pdk = json_get(json_get(json_get(spec, "start"), "pdks"), name);
    JSON_EACH(path, json_get(pdk, "mounts"))
        if (!responsive_path(json_string_value(path), true))
            return FAIL(err, E_BACKEND_ERROR,
                        "the file system of %s, which holds the PDK %s, does not answer; call "
                        "again once it does",
                        json_string_value(path), name);
    return true;
}

bool call_check_paths(const json_t *spec, const json_t *call, bool sees_present, struct error *err)
{
    AUTO_JSON json_t *request = make_request(call_method(spec, call), call);
    const json_t *reads = json_get(request, "reads"), *writes = json_get(request, "writes");
    if (json_array_size(writes) && !fs_is_folder(call_workdir(spec)))
        return FAIL(err, E_NOT_FOUND, "the workdir %s is gone; make it again", call_workdir(spec));
    if (!sees_present && json_array_size(reads) + json_array_size(writes))
        return FAIL(err, E_BACKEND_ERROR,
                    "the workdir or an input has been replaced, and this sandbox can show that "
                    "only to a new tool, which raw script rules out; roll back to before the "
                    "script, or spawn another instance");
    return check_kit(spec, json_get_text_or(json_get(call, "arguments"), "pdk", ""), err) &&
           check_links(spec, reads, err) && check_links(spec, writes, err);
}

static void fill_answer(json_t *answer, const json_t *call, const json_t *returns,
                        const json_t *reply, const struct transcript *transcript)
{
    json_t *data = json_get(reply, "data") ? json_incref(json_get(reply, "data")) : json_object();
    JSON_EACH_PAIR(key, schema, returns)
        if (!json_object_get(data, key))
            json_put(data, key, NULL);
    if (str_eq(json_get_text(call, "method"), "api_eval")) {
        json_put(data, "output", transcript_tail(transcript, TRANSCRIPT_TAIL_BYTES));
        if (transcript->total > TRANSCRIPT_TAIL_BYTES)
            json_put(data, "output_bytes", json_integer((json_int_t)transcript->total));
    }
    JSON_EACH(artifact, json_get(reply, "artifacts"))
        if (!json_get(artifact, "content_tail"))
            json_put_text(artifact, "content_tail", "");
    json_put(answer, "data", data);
    json_copy_members(answer, reply, "text", "artifacts", "memo", NULL);
}

enum outcome call_run(const json_t *spec, struct tool *tool, const json_t *call,
                      struct watch *watch, struct transcript *transcript, json_t *answer,
                      struct error *err)
{
    const json_t *method = call_method(spec, call), *returns = json_get(method, "returns");
    if (!method && !str_eq(json_get_text(call, "method"), CALL_TAKE_OVER)) {
        error_set(err, E_UNREGISTERED_METHOD,
                  "this instance began before its adapter had %s; spawn a new one",
                  json_get_text(call, "method"));
        return OUTCOME_REFUSED;
    }
    transcript->error_patterns = json_get(json_get(method, "errors") ? method : spec, "errors");
    AUTO_JSON json_t *request = make_request(method, call), *reply = NULL;
    if (!check_writes(spec, request, err))
        return OUTCOME_REFUSED;
    enum outcome outcome = tool_request(tool, request, returns, watch, transcript, &reply, err);
    json_array_extend(json_get(request, "reads"), json_get(reply, "reads"));
    json_copy_members(answer, request, "reads", "writes", NULL);
    json_copy_members(answer, reply, "searched", NULL);

    const char *printed = transcript->errors.data;
    if (printed && outcome == OUTCOME_OK) {
        error_set(err, E_BACKEND_ERROR, "%s", printed);
        return OUTCOME_FAILED;
    }
    if (printed && outcome == OUTCOME_FAILED && !strstr(err->message, printed))
        error_set(err, err->code, "%s\n%s", err->message, printed);
    if (outcome == OUTCOME_OK)
        fill_answer(answer, call, returns, reply, transcript);
    return outcome;
}

enum outcome call_run_quietly(const json_t *spec, struct tool *tool, const json_t *call,
                              struct watch *watch, json_t *answer, struct error *err)
{
    AUTO_TRANSCRIPT(transcript, 0);
    return call_run(spec, tool, call, watch, &transcript, answer, err);
}

static bool needs_script(const json_t *method_or_param)
{
    return str_eq(json_get_text(method_or_param, "needs"), "script");
}

bool call_runs_script(const json_t *spec, const json_t *call)
{
    const json_t *method = json_get(call, "method") ? call_method(spec, call) : NULL;
    bool runs = str_eq(json_get_text(call, "method"), "api_eval") || needs_script(method);
    JSON_EACH_PAIR(name, value, json_get(call, "arguments")) {
        const json_t *param = json_get(json_get(method, "params"), name);
        runs |= needs_script(param) && !json_is_false(value) &&
                !json_equal(value, json_get(param, "default"));
    }
    JSON_EACH(candidate, json_get(call, "candidates"))
        JSON_EACH(inner, json_get(candidate, "calls"))
            runs |= call_runs_script(spec, inner);
    return runs || (json_get(call, "measure") && call_runs_script(spec, json_get(call, "measure")));
}
