/* Runs the formats over the lines. Rules are indexed by their first character, so that a line meets
 * only the few that could match it. */
#include "report/report.h"

#include "report/declared.h"
#include "report/formats/formats.h"
#include "report/run_unit.h"
#include "report/timing.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

/* Small enough to stay in the processor's cache between the kernel's copy and the scan. */
#define READ_SIZE 65536
#define ANY_START 0
#define NUMBER_START '0'

#define FORMAT_ADDRESS(name) &name##_format,
static const struct format *const formats[] = {EACH_FORMAT(FORMAT_ADDRESS)};

static const char *const check_names[CHECK_COUNT] = {
    [CHECK_LVS] = "lvs",
    [CHECK_SETUP] = "setup",
    [CHECK_HOLD] = "hold",
    [CHECK_TIMING] = "timing",
    [CHECK_DRC] = "drc",
    [CHECK_CONNECTIVITY] = "connectivity",
    [CHECK_ANTENNA] = "antenna",
    [CHECK_IR_DROP] = "ir_drop",
    [CHECK_EM] = "em",
    [CHECK_DESIGN_RULE] = "design_rule",
    [CHECK_EQUIVALENCE] = "equivalence",
    [CHECK_DECLARED] = "declared",
};

struct indexed_rule {
    const struct rule *rule;
    struct state *state;
    struct indexed_rule *next;
};

struct report_parser {
    struct reading reading;
    struct state *states[COUNT(formats)];
    struct indexed_rule *rules, *by_start[UCHAR_MAX + 1];
    struct declared *declared;
    bool finished;
};

static unsigned char start_of_template(const char *template)
{
    if (template[0] != '%' || template[1] == '%')
        return isdigit((unsigned char)template[0]) ? NUMBER_START : (unsigned char)template[0];
    return template[1] == 'n' ? NUMBER_START : ANY_START;
}

static void index_rules(struct report_parser *parser)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT(formats); i++)
        for (const struct rule *rule = formats[i]->rules; rule->template; rule++)
            count++;
    struct indexed_rule *slot = parser->rules = xcalloc(count, sizeof *slot);
    for (size_t i = 0; i < COUNT(formats); i++) {
        parser->states[i] = xcalloc(1, formats[i]->state_size + 1);
        for (const struct rule *rule = formats[i]->rules; rule->template; rule++)
            *slot++ = (struct indexed_rule){rule, parser->states[i]};
    }
    while (slot > parser->rules) { /* backwards, so that each list is in the tables' order */
        slot--;
        struct indexed_rule **head = &parser->by_start[start_of_template(slot->rule->template)];
        slot->next = *head;
        *head = slot;
    }
}

static void try_rules(struct reading *reading, const struct indexed_rule *slot, struct text line)
{
    for (; slot; slot = slot->next)
        reading_try_rule(reading, slot->rule, slot->state, line);
}

static void remember(struct reading *reading, struct text line)
{
    if (reading->lines.skimming || text_is_ruler(line))
        return;
    struct buf *slot = &reading->previous[reading->latest ^= 1];
    slot->length = 0;
    buf_add(slot, line.start, line.length);
}

static void read_line(void *context, const struct line *line)
{
    struct report_parser *parser = context;
    struct reading *reading = &parser->reading;
    reading->line = line;
    reading->line_number++;
    bool taken = parser->declared && declared_read(parser->declared, reading, line->text);
    taken |= reading->follow && reading->follow(reading, reading->follow_state, line->text);
    if (!taken && !line->continues) {
        unsigned char start = (unsigned char)*line->text.start;
        bool is_digit = start >= '0' && start <= '9';
        if (!is_digit)
            try_rules(reading, parser->by_start[start], line->text);
        if (is_digit || start == '-' || start == '+')
            try_rules(reading, parser->by_start[NUMBER_START], line->text);
        try_rules(reading, parser->by_start[ANY_START], line->text);
    }
    if (parser->declared) /* its patterns may match any line */
        reading->lines.skimming = NULL;
    remember(reading, line->text);
}

static bool check_options(const struct report_options *options, struct error *err)
{
    if (options->time_unit && isnan(text_unit(text_of(options->time_unit), "s")))
        return FAIL(err, E_ARGUMENT_ERROR, "'%s' is not a time unit; use fs, ps, ns, us, ms or s",
                    options->time_unit);
    if (options->limit > REPORT_MAX_PAGE_END ||
        options->offset > REPORT_MAX_PAGE_END - options->limit)
        return FAIL(err, E_ARGUMENT_ERROR,
                    "only the first %d violations can be listed; lower the offset or the limit",
                    REPORT_MAX_PAGE_END);
    return true;
}

struct report_parser *report_open(const struct report_options *given, struct error *err)
{
    struct report_options options = given ? *given : (struct report_options){0};
    options.limit = options.limit ? options.limit : REPORT_DEFAULT_LIMIT;
    struct declared *declared = NULL;
    if (!check_options(&options, err) ||
        (options.patterns && !(declared = declared_compile(options.patterns, err))))
        return NULL;

    struct report_parser *parser = NEW(struct report_parser);
    parser->declared = declared;
    struct reading *reading = &parser->reading;
    reading->options = (struct report_options){.tool = xstrdup(options.tool),
                                               .kind = xstrdup(options.kind),
                                               .raw_log = xstrdup(options.raw_log),
                                               .offset = options.offset,
                                               .limit = options.limit,
                                               .max_ir_drop_v = options.max_ir_drop_v,
                                               .complete = options.complete};
    reading->lines = (struct lines){read_line, parser};
    reading->metrics = json_object();
    reading->messages = json_make("{s{} s{}}", "error", "warning");
    reading->time_scale = options.time_unit ? text_unit(text_of(options.time_unit), "s") / 1e-9 : 0;
    for (size_t i = 0; i < CHECK_COUNT; i++)
        reading->checks[i] = reading->earlier[i] =
            (struct report_check){check_names[i], options.offset + options.limit};
    timing_init(&reading->timing, options.paths);

    index_rules(parser);
    return parser;
}

void report_feed(struct report_parser *parser, const void *bytes, size_t length)
{
    lines_feed(&parser->reading.lines, bytes, length);
}

void report_set_complete(struct report_parser *parser)
{
    parser->reading.options.complete = true;
}

static void finish_formats(struct report_parser *parser)
{
    parser->finished = true;
    for (size_t i = 0; i < COUNT(formats); i++)
        if (formats[i]->finish)
            formats[i]->finish(&parser->reading, parser->states[i]);
}

static void judge_ir_drop(struct reading *reading)
{
    double limit = reading->options.max_ir_drop_v;
    double drop = json_get_number(reading->metrics, "worst_ir_drop_v", NAN);
    if (!(limit > 0))
        return;
    struct report_check *check = reading_check(reading, CHECK_IR_DROP);
    check->concluded = check->endless = !isnan(drop);
    json_t *entry = drop > limit + 1e-9 ? report_check_add(check, NO_TEXT, -drop, 1) : NULL;
    if (!entry)
        return;
    text_put_number(entry, "drop", drop);
    text_put_number(entry, "limit", limit);
    text_put(entry, "object", text_of(json_get_text_or(reading->metrics, "worst_ir_drop_at", "")));
}

json_t *report_finish(struct report_parser *parser)
{
    struct reading *reading = &parser->reading;
    lines_end(&reading->lines);
    if (reading->lines.broken_gzip)
        reading_error(reading, text_of("the gzip data is damaged or cut off"));
    finish_formats(parser);
    reading_keep_worst_runs(reading);
    timing_finish(reading);
    judge_ir_drop(reading);
    if (parser->declared)
        declared_finish(parser->declared, reading);
    return reading_result(reading);
}

void report_free(struct report_parser *parser)
{
    if (!parser)
        return;
    struct reading *reading = &parser->reading;
    if (!parser->finished)
        finish_formats(parser); /* which is where they free what they hold */
    for (size_t i = 0; i < reading->kept_count; i++)
        buf_free(reading->kept[i]);
    for (size_t i = 0; i < COUNT(formats); i++)
        free(parser->states[i]);
    for (size_t i = 0; i < CHECK_COUNT; i++) {
        report_check_clear(&reading->checks[i]);
        report_check_clear(&reading->earlier[i]);
    }
    for (size_t i = 0; i < COUNT(reading->previous); i++)
        buf_free(&reading->previous[i]);
    lines_free(&reading->lines);
    timing_free(&reading->timing);
    json_decref(reading->metrics);
    json_decref(reading->messages);
    declared_free(parser->declared);
    free((char *)reading->options.tool);
    free((char *)reading->options.kind);
    free((char *)reading->options.raw_log);
    free(reading->kept);
    free(parser->rules);
    free(parser);
}

void report_cleanup(struct report_parser **parser)
{
    report_free(*parser);
}

json_t *report_parse_bytes(const void *bytes, size_t length, const struct report_options *options,
                           struct error *err)
{
    AUTO_REPORT_PARSER struct report_parser *parser = report_open(options, err);
    if (!parser)
        return NULL;
    report_feed(parser, bytes, length);
    return report_finish(parser);
}

json_t *report_parse_fd(int fd, const struct report_options *options, struct error *err)
{
    AUTO_REPORT_PARSER struct report_parser *parser = report_open(options, err);
    if (!parser)
        return NULL;
    AUTO_FREE char *piece = xmalloc(READ_SIZE);
    for (ssize_t length; (length = TEMP_FAILURE_RETRY(read(fd, piece, READ_SIZE)));) {
        if (length < 0)
            return FAIL_NULL(err, E_BACKEND_ERROR, "cannot read %s: %s",
                             options && options->raw_log ? options->raw_log : "the report",
                             strerror(errno));
        report_feed(parser, piece, (size_t)length);
    }
    return report_finish(parser);
}

json_t *report_parse_file(const char *path, const struct report_options *given, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return FAIL_NULL(err, errno == ENOENT ? E_NOT_FOUND : E_BACKEND_ERROR, "cannot read %s: %s",
                         path, strerror(errno));
    struct report_options options = given ? *given : (struct report_options){0};
    options.raw_log = options.raw_log ? options.raw_log : path;
    AUTO_FREE char *unit = options.time_unit ? NULL : run_unit_beside(path);
    options.time_unit = options.time_unit ?: unit;
    return report_parse_fd(fd, &options, err);
}
