#include "keeper/job.h"

#include "adapter/version.h"
#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"
#include "base/tcl_data.h"
#include "keeper/batch.h"
#include "keeper/consent.h"
#include "keeper/job_files.h"
#include "keeper/job_result.h"
#include "keeper/probe.h"
#include "wire/op.h"

#include <math.h>

#define OUTPUT_TAIL_BYTES 2000
#define MIN_READING_SEC 60

static bool check_version(const json_t *probe, const json_t *words, struct watch *watch,
                          json_t *warnings, struct error *err)
{
    const json_t *adapter = json_get(probe, "adapter");
    AUTO_JSON json_t *uses = version_uses_of_words(words);
    if (!version_matters(adapter, uses))
        return true;
    AUTO_JSON json_t *version = probe_version(probe, false, watch, NULL);
    if (watch->stopped)
        return FAIL(err, E_CANCELLED, "it had not begun");
    return version_admits(adapter, version, uses, warnings, err);
}

/* An adapter's command gets its arguments as data, since a tool would take them for options. */
static void add_script_data(struct sandbox_spec *sandbox, const json_t *spec)
{
    JSON_EACH_PAIR(variable, value, json_get(spec, "script_data")) {
        AUTO_BUF(text);
        if (str_eq(json_get_text(spec, "language"), "python"))
            json_write(&text, value);
        else
            tcl_data_write(&text, value);
        json_put_text(sandbox->env, variable, buf_text(&text));
    }
}

static json_t *describe(const json_t *end, json_t *result, const struct transcript *transcript)
{
    json_t *data = json_make("{so so sO}", "result", result, "output",
                             transcript_tail(transcript, OUTPUT_TAIL_BYTES), "sandbox_stats",
                             json_get(end, "stats"));
    json_object_update(data, (json_t *)end);
    json_object_del(data, "stats");
    return data;
}

static json_t *run(const json_t *spec, const struct op *op, struct watch *watch, struct error *err)
{
    const char *id = op->id;
    AUTO_SPEC(sandbox) = sandbox_spec_read(json_get(spec, "sandbox"));
    struct job_files files = {json_get_text(spec, "folder"), sandbox->account,
                              json_get(op->request, "input_files")};
    AUTO_JSON json_t *warnings = json_array();
    add_script_data(sandbox, spec);
    if (!check_version(json_get(spec, "probe"), json_get(op->request, "args"), watch, warnings,
                       err) ||
        !job_files_stage(&files, json_get(op->request, "outputs"), sandbox, err))
        return NULL;

    struct report_options options = {.tool = json_get_text(spec, "tool"),
                                     .raw_log = json_get_text(spec, "log"),
                                     .patterns = json_get(spec, "report")};
    AUTO_REPORT_PARSER struct report_parser *parser = report_open(&options, err);
    AUTO_TRANSCRIPT(transcript, json_get_text(spec, "log"),
                    json_get_number(spec, "max_log_bytes", 0), true, json_get(spec, "errors"));
    AUTO_JSON json_t *end = parser ? batch_run(sandbox, watch, &transcript, parser, err) : NULL;
    if (!end)
        return NULL;

    options.complete = str_eq(json_get_text(end, "termination"), "exited");
    if (options.complete)
        report_set_complete(parser);
    /* Reading what it left may take as long again as it was allowed to run. */
    double allowed = sandbox->limits.most[LIMIT_TIMEOUT_SEC] ?: INFINITY;
    watch->deadline = clock_steady() + fmax(allowed, MIN_READING_SEC);
    AUTO_JSON json_t *left_out = json_array();
    AUTO_JSON json_t *found = job_files_find(&files, json_get(op->request, "outputs"), left_out);
    json_t *result = job_result_read(parser, &options, found, watch);
    job_result_expect(result, found, json_get(op->request, "outputs"));
    job_result_temper(result, end, &transcript, left_out);
    json_t *data = describe(end, result, &transcript);
    json_put(data, "output_files",
             job_files_pack(found, json_get_number(spec, "max_output_bytes", 0),
                            json_get_text(spec, "workspace"), id, left_out));
    json_object_set(data, "left_out", left_out);
    json_object_set(data, "warnings", warnings);
    return data;
}

static json_t *answer(const json_t *spec, const json_t *message, struct uplink *uplink)
{
    AUTO_OP struct op *op = op_from_json(message);
    AUTO_ERROR(err);
    struct watch watch = {uplink};
    json_t *data = NULL;
    if (json_get(spec, "error"))
        json_to_error(json_get(spec, "error"), &err);
    else if (!consent_admits_job(spec, message, &err))
        data = NULL;
    else if (op->kind == OP_VERSION)
        data = probe_version(json_get(spec, "probe"), json_get_flag(op->request, "refresh"), &watch,
                             &err);
    else
        data = run(spec, op, &watch, &err);
    return data ? json_make("{so}", "data", data)
                : json_make("{so}", "error", json_from_error(&err));
}

void job_main(struct uplink *uplink, const json_t *spec)
{
    while (!uplink_dismissed(uplink)) {
        const json_t *op = uplink_begin(uplink);
        if (!op) {
            uplink_wait(uplink, -1);
            continue;
        }
        AUTO_JSON json_t *result = answer(spec, op, uplink);
        uplink_finish(uplink, result);
        if (json_get(spec, "folder"))
            fs_remove_tree(json_get_text(spec, "folder"));
    }
    uplink_leave(uplink);
    uplink_free(uplink);
}
