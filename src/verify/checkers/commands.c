/* Checkers that run a command of the workflow's, with no shell, and judge what it says. */
#include "base/fs.h"
#include "base/pattern.h"
#include "base/str.h"
#include "report/report.h"
#include "verify/checkers/bench.h"

#include <fnmatch.h>
#include <math.h>

#define COMMAND_PARAMS \
    "arguments: {type: array, items: {type: [string, number]}}\n" SUBPROCESS_TIMEOUT_PARAM
#define PATTERNS "{type: object, additionalProperties: {type: string}}"

static json_t *words_of(const json_t *args)
{
    json_t *words = json_make("[O]", json_get(args, "cmd"));
    JSON_EACH(argument, json_get(args, "arguments")) {
        AUTO_FREE char *number = json_text(argument);
        json_array_append_new(words, json_is_string(argument) ? json_incref(argument)
                                                              : json_string(number));
    }
    return words;
}

static bool is_script(const char *path)
{
    static const char *const ENDINGS[] = {".py", ".sh", ".bash", ".tcl", ".pl", ".ys"};
    for (size_t i = 0; i < COUNT(ENDINGS); i++) {
        if (str_ends(path, ENDINGS[i]))
            return true;
    }
    return false;
}

/* The first script among the words is what runs, and later ones are its data. Gives "" for none. */
static json_t *script_of(const struct check *check)
{
    AUTO_JSON json_t *words = words_of(check->args);
    JSON_EACH(word, words) {
        const char *path = json_string_value(word);
        bool is_program = word_index == 0 ? strchr(path, '/') != NULL : is_script(path);
        if (is_program && files_exist(check, path))
            return json_incref(word);
    }
    return json_string("");
}

/* A script that was there before the agent is the workflow's, wherever it lies. */
static bool pin_script(const struct check *check, struct error *err)
{
    AUTO_FREE char *args = json_text(check->args), *key = xasprintf("script %s", args);
    AUTO_JSON json_t *script = check_recall(check, key);
    if (!script) {
        script = script_of(check);
        if (!check_remember(check, key, json_incref(script), err))
            return false;
    }
    return !json_string_length(script) || check_pin(check, json_string_value(script), err);
}

static struct sandbox_spec *command_spec(const struct check *check, struct error *err)
{
    const char *program = json_get_text(check->args, "cmd");
    const char *tool = json_get_text_or(check->args, "tool", basename(program));
    bool in_workspace = strchr(program, '/') &&
                        (*program != '/' || fs_is_within(program, check->context->workspace));
    struct sandbox_spec *spec =
        str_eq(program, "python") || str_eq(program, "python3")
            ? subprocess_python_spec(check, false, err)
            : subprocess_spec(check, tool, in_workspace ? "/usr/bin/env" : program, err);
    AUTO_JSON json_t *words = words_of(check->args);
    if (!in_workspace)
        json_array_remove(words, 0);
    if (spec) {
        json_array_extend(spec->argv, words);
        json_put_text(spec->env, "PYTHONPYCACHEPREFIX", "/tmp/pycache");
    }
    return spec;
}

static bool prepare(struct check *check, struct error *err)
{
    if (!json_get(check->args, "cmd"))
        return true;
    AUTO_SPEC(spec) = command_spec(check, err);
    return spec && pin_script(check, err);
}

static bool run_command(const struct check *check, struct subprocess *subprocess, struct error *err)
{
    AUTO_SPEC(spec) = pin_script(check, err) ? command_spec(check, err) : NULL;
    if (!spec)
        return false;
    subprocess_show_workspace(spec, check, true);
    return subprocess_run(check, spec, subprocess, err);
}

/* By its characters a pattern is plain text, a glob or a regular expression. */
static bool occurs(const char *pattern, const char *output)
{
    if (strstr(output, pattern))
        return true;
    bool is_expression = strpbrk(pattern, "[](){}+^$|\\") || strstr(pattern, ".*");
    if (!is_expression && strpbrk(pattern, "*?")) {
        AUTO_FREE char *anywhere = xasprintf("*%s*", pattern);
        return fnmatch(anywhere, output, 0) == 0;
    }
    AUTO_PATTERN struct pattern *expression = pattern_compile(pattern, NULL);
    return expression && pattern_match(expression, output, strlen(output));
}

static const char *first_message(const json_t *patterns, const char *output)
{
    JSON_EACH_PAIR(pattern, message, patterns) {
        if (occurs(pattern, output))
            return json_string_value(message);
    }
    return NULL;
}

static bool check_script(struct check *check, struct error *err)
{
    AUTO_SUBPROCESS(subprocess);
    if (!run_command(check, &subprocess, err))
        return false;
    const json_t *wanted = json_get(check->args, "pass_pattern");
    const char *bad =
        first_message(json_get(check->args, "fail_pattern"), buf_text(&subprocess.output));
    const char *good = first_message(wanted, buf_text(&subprocess.output));
    AUTO_FREE char *ending = subprocess_describe(&subprocess),
                   *expected = json_join(wanted, "\", \"");
    if (bad || subprocess.exit_code != 0)
        return REFUSE(check, "%s\n%s", bad ? bad : "The command failed.", ending);
    if (!good && json_object_size(wanted))
        return REFUSE(check, "The command printed none of \"%s\".\n%s", expected, ending);
    return check_pass(check, "%s", good ? good : "The command succeeded.");
}

const struct checker_type script_checker = {
    "BashScriptChecker",
    COMMAND_PARAMS "cmd: {type: string, minLength: 1, required: true}\n"
                   "pass_pattern: " PATTERNS "\nfail_pattern: " PATTERNS,
    check_script,
    .prepare = prepare,
};

static json_t *result_of(const struct check *check, struct error *err)
{
    struct report_options options = {.tool = json_get_text(check->args, "tool"),
                                     .kind = json_get_text(check->args, "kind"),
                                     .time_unit = json_get_text(check->args, "time_unit"),
                                     .limit = 5};
    const char *path = json_get_text(check->args, "report");
    AUTO_SUBPROCESS(subprocess);
    if (path && !files_protected(check, path))
        return FAIL_NULL(err, E_DENIED,
                         "The agent can write %s, so it is no evidence. Let the "
                         "checker run the tool with `cmd`.",
                         path);
    if (path ? !files_read_bytes(check, path, &subprocess.output, err)
             : !run_command(check, &subprocess, err))
        return NULL;
    AUTO_FREE char *ending = subprocess_describe(&subprocess);
    if (subprocess.exit_code != 0)
        return REFUSE_NULL(check, "The tool failed. %s", ending);
    options.complete = !path;
    return report_parse_bytes(buf_text(&subprocess.output), subprocess.output.length, &options,
                              err);
}

static bool check_bound(const struct check *check, const char *name, const json_t *bound,
                        struct error *err)
{
    double value = json_get_number(check->metrics, name, NAN);
    AUTO_FREE char *known = json_join(check->metrics, ", ");
    if (isnan(value))
        return FAIL(err, E_BACKEND_ERROR, "The tool's result has no number for %s. It has: %s.",
                    name, *known ? known : "none");
    double least = json_get_number(bound, "min", -INFINITY);
    double most = json_get_number(bound, "max", INFINITY);
    return (value >= least && value <= most) ||
           REFUSE(check, "%s is %g, and must be at %s %g.", name, value,
                  value < least ? "least" : "most", value < least ? least : most);
}

static bool check_result(struct check *check, struct error *err)
{
    AUTO_JSON json_t *result = result_of(check, err);
    if (!result)
        return false;
    const json_t *metrics = json_get(result, "metrics"), *bounds = json_get(check->args, "metrics");
    json_object_update(check->metrics, (json_t *)metrics);
    enum verdict verdict = verdict_of(result);
    const char *reason = json_get_text_or(result, "reason", "");
    bool by_verdict = !json_object_size(bounds) || json_get_flag(check->args, "must_pass");
    if (str_eq(json_get_text(result, "status"), "error") ||
        (by_verdict && verdict != VERDICT_PASS)) {
        AUTO_FREE char *worst = json_text(json_get(result, "violations") ?: json_null());
        verdict = verdict_worse(verdict, VERDICT_UNKNOWN);
        check_decide(check, verdict, "The tool's verdict is %s: %s\nViolations: %s",
                     verdict_name(verdict), reason, worst);
        return false;
    }
    JSON_EACH_PAIR(name, bound, bounds) {
        if (!check_bound(check, name, bound, err))
            return false;
    }
    return check_pass(check, "%s",
                      by_verdict ? "The tool's verdict is pass."
                                 : "The metrics are within their bounds.");
}

static bool validate_result(const json_t *args, struct error *err)
{
    JSON_EACH_PAIR(name, bound, json_get(args, "metrics")) {
        if (!json_object_size(bound))
            return FAIL(err, E_ARGUMENT_ERROR, "the metric %s needs `min` or `max`", name);
    }
    return !json_get(args, "cmd") != !json_get(args, "report") ||
           FAIL(err, E_ARGUMENT_ERROR, "give either `cmd` or `report`");
}

const struct checker_type tool_result_checker = {
    "ToolResultChecker",
    COMMAND_PARAMS "cmd: {type: string, minLength: 1}\nreport: {type: string}\n"
                   "tool: {type: string}\nkind: {type: string}\n"
                   "time_unit: {type: string, enum: [fs, ps, ns, us, ms, s]}\n"
                   "must_pass: {type: boolean}\n"
                   "metrics: {type: object, additionalProperties: {type: object, "
                   "properties: {min: {type: number}, max: {type: number}}}}",
    check_result,
    .validate = validate_result,
    .prepare = prepare,
};
