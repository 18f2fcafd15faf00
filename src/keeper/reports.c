#include "keeper/reports.h"

#include "base/str.h"
#include "base/verdict.h"
#include "base/yaml.h"
#include "report/report.h"

#include <pthread.h>

static json_t *options_schema;

static void describe_options(void)
{
    options_schema = yaml_literal(
        "type: object\n"
        "properties:\n"
        "  aside: {type: boolean}\n"
        "  limit: {type: integer}\n"
        "  paths: {type: integer}\n"
        "  max_ir_drop_v: {type: number}\n"
        "  patterns:\n"
        "    type: object\n"
        "    properties: {errors: &list {type: array}, warnings: *list, pass: *list, fail: *list,\n"
        "                 metrics: &map {type: object}, violations: *map}\n");
}

const json_t *reports_options_schema(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe_options);
    return options_schema;
}

static size_t count_of(const json_t *options, const char *key)
{
    json_int_t count = json_get_integer(options, key, 0);
    return count < 0 ? 0 : count > REPORT_MAX_PAGE_END ? REPORT_MAX_PAGE_END : (size_t)count;
}

void reports_begin(struct reports *reports, const json_t *options)
{
    report_free(TAKE(reports->parser));
    error_set(&reports->refusal, E_BACKEND_ERROR, "it did not arrive intact");
    if (!options)
        return;
    const json_t *patterns = json_get(options, "patterns");
    reports->is_aside = json_get_flag(options, "aside");
    reports->limit = count_of(options, "limit");
    reports->parser = report_open(
        &(struct report_options){.tool = json_get_text(options, "tool"),
                                 .time_unit = json_get_text(options, "time_unit"),
                                 .limit = reports->limit,
                                 .paths = count_of(options, "paths"),
                                 .max_ir_drop_v = json_get_number(options, "max_ir_drop_v", 0),
                                 .complete = true,
                                 .patterns = json_object_size(patterns) ? patterns : NULL},
        &reports->refusal);
}

void reports_feed(struct reports *reports, const char *bytes, size_t length)
{
    if (reports->parser)
        report_feed(reports->parser, bytes, length);
}

json_t *reports_end(struct reports *reports)
{
    AUTO_REPORT_PARSER struct report_parser *parser = TAKE(reports->parser);
    if (!parser)
        return json_make(
            "{so}", "error",
            json_format("the report cannot be parsed: %s",
                        reports->refusal.code ? reports->refusal.message : "none began"));
    json_t *result = report_finish(parser);
    if (reports->is_aside)
        return result;
    if (!reports->counted)
        reports->counted = json_array();
    json_array_append(reports->counted, result);
    return result;
}

/* A merge passes over a part that judges nothing. Here each was named for its verdict. */
static json_t *merge(const struct reports *reports)
{
    json_t *whole = report_merge(reports->counted, reports->limit);
    JSON_EACH(part, reports->counted)
        if (verdict_of(whole) != VERDICT_FAIL && verdict_of(part) == VERDICT_UNKNOWN)
            json_copy_members(whole, part, "verdict", "reason", NULL);
    return whole;
}

void reports_complete(const struct reports *reports, json_t *data)
{
    if (!reports->counted)
        return;
    AUTO_JSON json_t *whole = merge(reports);
    AUTO_JSON json_t *added = json_object();
    json_copy_members(added, whole, "status", "metrics", "violations", "violations_total", "capped",
                      "groups", "time_unit_assumed", NULL);
    json_object_update_missing(data, added);
    if (!json_get_text(data, "verdict") || verdict_of(whole) == VERDICT_FAIL)
        json_copy_members(data, whole, "verdict", "reason", NULL);
    else if (!json_get_text(data, "reason"))
        json_copy_members(data, whole, "reason", NULL);
}

void reports_free(struct reports *reports)
{
    report_free(reports->parser);
    error_clear(&reports->refusal);
    json_decref(reports->counted);
}
