/* A JSON object of metrics. The names of OpenROAD's flows and of Yosys are translated, hacoo's own
 * are judged as if a report had given them, and other numbers are passed on. */
#include "report/formats/formats.h"

#include "base/str.h"

#define MAX_DOCUMENT (1 << 20)
#define MAX_PASSED_ON 60

enum meaning {
    SLACK,
    CLAMPED_SLACK, /* 0 when met */
    TNS,
    ENDPOINTS,
    VIOLATIONS,
    LARGEST,
    LAST_NUMBER,
    LAST_COUNT,
    ERRORS
};

/* By the end of the name, since flows put the stage first: "finish__timing__setup__ws". */
static const struct known {
    const char *suffix;
    enum meaning meaning;
    enum check_id check;
    const char *metric; /* or the rule that is violated */
} known_names[] = {
    {"setup_wns_ns", SLACK, CHECK_SETUP},
    {"hold_wns_ns", SLACK, CHECK_HOLD},
    {"worst_slack_ns", SLACK, CHECK_TIMING},
    {"setup_tns_ns", TNS, CHECK_SETUP},
    {"hold_tns_ns", TNS, CHECK_HOLD},
    {"hold_violating_paths", ENDPOINTS, CHECK_HOLD},
    {"violating_paths", ENDPOINTS, CHECK_SETUP},
    {"timing__setup__ws", SLACK, CHECK_SETUP},
    {"timing__hold__ws", SLACK, CHECK_HOLD},
    {"timing__setup__wns", CLAMPED_SLACK, CHECK_SETUP},
    {"timing__hold__wns", CLAMPED_SLACK, CHECK_HOLD},
    {"timing__setup__tns", TNS, CHECK_SETUP},
    {"timing__hold__tns", TNS, CHECK_HOLD},
    {"setup_violation_count", ENDPOINTS, CHECK_SETUP},
    {"hold_violation_count", ENDPOINTS, CHECK_HOLD},
    {"timing__setup_vio__count", ENDPOINTS, CHECK_SETUP},
    {"timing__hold_vio__count", ENDPOINTS, CHECK_HOLD},
    {"drc_violations", VIOLATIONS, CHECK_DRC},
    {"route__drc_errors", VIOLATIONS, CHECK_DRC},
    {"drc_error__count", VIOLATIONS, CHECK_DRC},
    {"lvs_error__count", VIOLATIONS, CHECK_LVS},
    {"antenna__violating__nets", VIOLATIONS, CHECK_ANTENNA},
    {"antenna_violations", VIOLATIONS, CHECK_ANTENNA},
    {"connectivity_violations", VIOLATIONS, CHECK_CONNECTIVITY},
    {"ir_violations", VIOLATIONS, CHECK_IR_DROP},
    {"equivalence_violations", VIOLATIONS, CHECK_EQUIVALENCE},
    {"em_violations", VIOLATIONS, CHECK_EM},
    {"design_rule_violations", VIOLATIONS, CHECK_DESIGN_RULE},
    {"drv__max_slew", VIOLATIONS, CHECK_DESIGN_RULE, "max slew"},
    {"drv__max_cap", VIOLATIONS, CHECK_DESIGN_RULE, "max capacitance"},
    {"drv__max_fanout", VIOLATIONS, CHECK_DESIGN_RULE, "max fanout"},
    {"max_slew_violation__count", VIOLATIONS, CHECK_DESIGN_RULE, "max slew"},
    {"max_cap_violation__count", VIOLATIONS, CHECK_DESIGN_RULE, "max capacitance"},
    {"max_fanout_violation__count", VIOLATIONS, CHECK_DESIGN_RULE, "max fanout"},
    {"antenna_violation__count", VIOLATIONS, CHECK_ANTENNA},
    {"power_grid_violation__count", VIOLATIONS, CHECK_CONNECTIVITY, "power grid"},
    {"critical_disconnected_pin__count", VIOLATIONS, CHECK_CONNECTIVITY, "disconnected pin"},
    {"illegal_overlap__count", VIOLATIONS, CHECK_DECLARED, "illegal overlap"},
    {"xor_difference__count", VIOLATIONS, CHECK_DECLARED, "XOR difference"},
    {"instance_unmapped__count", VIOLATIONS, CHECK_DECLARED, "unmapped cell"},
    {"check_error__count", VIOLATIONS, CHECK_DECLARED, "synthesis check"},
    {"lint_error__count", VIOLATIONS, CHECK_DECLARED, "lint error"},
    {"_violation__count", VIOLATIONS, CHECK_DESIGN_RULE},
    {"violations_total", VIOLATIONS, CHECK_DECLARED},
    {"power__total", LAST_NUMBER, 0, "total_power_w"},
    {"design__instance__area", LAST_NUMBER, 0, "cell_area"},
    {"design__instance__count", LAST_COUNT, 0, "cell_count"},
    {"drop__worst", LARGEST, 0, "worst_ir_drop_v"},
    {"flow__errors__count", ERRORS},
    {"error_count", ERRORS},
};

struct state {
    struct buf document;
    long depth;
    bool in_string, escaped;
    size_t passed_on;
    double rule_counts[COUNT(known_names)]; /* the largest of any stage */
};

static void apply(struct reading *reading, struct state *state, const struct known *known,
                  double value)
{
    bool is_time = known->meaning <= TNS && !str_ends(known->suffix, "_ns");
    value = is_time ? reading_time(reading, value, NO_TEXT) : value;
    struct figures figures = {known->meaning <= CLAMPED_SLACK ? value : NAN,
                              known->meaning == TNS ? value : NAN,
                              known->meaning == ENDPOINTS ? value : NAN};
    if (known->meaning == CLAMPED_SLACK)
        figures = timing_unclamp(reading, known->check, figures);
    if (known->meaning == SLACK)
        timing_add_slack(reading, known->check, value);
    double *count = &state->rule_counts[known - known_names];
    if (known->meaning == VIOLATIONS && known->metric)
        *count = fmax(*count, value);
    if (known->meaning <= ENDPOINTS)
        timing_add_design(reading, known->check, figures);
    else if (known->meaning == VIOLATIONS && (value > 0 || known->check != CHECK_DECLARED))
        report_check_conclude(&reading->checks[known->check], value);
    else if (known->meaning == LARGEST)
        reading_raise(reading, known->metric, value);
    else if (known->meaning == LAST_NUMBER)
        reading_set_number(reading, known->metric, value);
    else if (known->meaning == LAST_COUNT)
        reading_set_count(reading, known->metric, value);
    else if (known->meaning == ERRORS)
        reading->errors = fmax(reading->errors, value);
}

static const struct known *find_known(const char *name)
{
    const char *net = strstr(name, "__net:");
    AUTO_FREE char *stem = xstrndup(name, net ? (size_t)(net - name) : strlen(name));
    for (size_t i = 0; i < COUNT(known_names); i++)
        if (str_ends(stem, known_names[i].suffix))
            return &known_names[i];
    return NULL;
}

/* Flows write some figures as strings, and "N/A" or null for a step that gave none. */
static void read_member(struct reading *reading, struct state *state, const char *name,
                        json_t *value)
{
    bool is_from_flow = strstr(name, "__");
    const struct known *known = find_known(name);
    double number = json_is_number(value)   ? json_number_value(value)
                    : json_is_string(value) ? text_number(text_of(json_string_value(value)))
                                            : NAN;
    struct match unit;
    if (str_ends(name, "platform__time_units") && json_is_string(value) &&
        text_match(text_of(json_string_value(value)), "%n %u$", &unit))
        reading_learn_time_scale(reading, unit.number[0] * text_unit(unit.text[1], "s") / 1e-9);
    if (is_from_flow && !isnan(number))
        reading_set_tool(reading, "openroad", TOOL_GUESSED);
    if (known && !isnan(number))
        apply(reading, state, known, number);
    else if (known && (known->meaning == SLACK || known->meaning == VIOLATIONS))
        reading_check(reading, known->check)->doubt = "a figure in the JSON is not a number";
    else if (json_is_number(value) && !is_from_flow && state->passed_on++ < MAX_PASSED_ON &&
             strlen(name) < 100)
        json_object_set(reading->metrics, name, value);
}

/* The totals of Yosys's `stat -json`. It counts the marks that flattening leaves as cells. */
static void read_yosys_totals(struct reading *reading, const json_t *design)
{
    reading_set_tool(reading, "yosys", TOOL_LIKELY);
    double marks = json_get_number(json_get(design, "num_cells_by_type"), "$scopeinfo", 0);
    reading_set_count(reading, "cell_count", json_get_number(design, "num_cells", NAN) - marks);
    if (json_get(design, "area"))
        reading_set_number(reading, "cell_area", json_get_number(design, "area", NAN));
}

static void read_object(struct reading *reading, struct state *state, const json_t *object)
{
    JSON_EACH_PAIR(name, value, object) {
        if (json_is_boolean(value) && str_eq(name, "lvs_match"))
            report_check_conclude(&reading->checks[CHECK_LVS], json_is_false(value));
        else if (str_eq(name, "metrics") || str_eq(name, "design"))
            read_object(reading, state, value);
        else
            read_member(reading, state, name, value);
    }
    if (json_get(object, "num_cells"))
        read_yosys_totals(reading, object);
    /* A timer's answer as hacoo gives it. */
    json_t *hash = json_get(json_get(object, "constraints"), "hash");
    if (json_is_string(hash)) {
        json_object_set(reading->metrics, "constraints_hash", hash);
        timing_add_slack(reading, CHECK_TIMING, json_get_number(object, "wns", NAN));
    }
    /* A document may lower its own verdict, but only figures can raise it. */
    if (verdict_of(object) == VERDICT_FAIL)
        report_check_conclude(&reading->checks[CHECK_DECLARED], 1);
    else if (str_eq(json_get_text(object, "verdict"), "unknown"))
        reading_check(reading, CHECK_DECLARED);
}

static void end_document(struct reading *reading, struct state *state)
{
    /* Flows repeat a name when a step runs twice, so the last value stands. */
    AUTO_JSON json_t *object =
        json_loadb(buf_text(&state->document), state->document.length, 0, NULL);
    state->depth = 0;
    reading_follow(reading, NULL, NULL);
    if (!object && !text_match(text_of_buf(&state->document), "{ \"%w\" :", NULL))
        return;
    reading_recognise(reading, NULL, "metrics");
    bool is_response = json_get(object, "request_id") && json_is_object(json_get(object, "data"));
    if (object)
        read_object(reading, state, is_response ? json_get(object, "data") : object);
    else if (!reading->checks[CHECK_DECLARED].doubt)
        reading_check(reading, CHECK_DECLARED)->doubt = "the JSON is malformed";
}

/* Copies the first byte of `rest`, or a word that Python writes and JSON lacks. Gives its length.
 */
static size_t copy_next(struct state *state, struct text rest)
{
    static const char *const words[][2] = {{"Infinity", "1e300"}, {"NaN", "null"}};
    for (size_t i = 0; !state->in_string && i < COUNT(words); i++) {
        if (text_match(rest, words[i][0], NULL)) {
            buf_puts(&state->document, words[i][1]);
            return strlen(words[i][0]);
        }
    }
    buf_putc(&state->document, *rest.start);
    return 1;
}

/* The rules still see each line, since a brace may have begun something that is no JSON. */
static bool read_document(struct reading *reading, struct state *state, struct text line)
{
    size_t length = 0;
    do {
        char byte = line.start[length];
        length += copy_next(state, (struct text){line.start + length, line.length - length});
        if (!state->in_string)
            state->depth += (byte == '{') - (byte == '}');
        state->in_string ^= byte == '"' && !state->escaped;
        state->escaped = byte == '\\' && !state->escaped;
    } while (length < line.length && state->depth);
    if (state->document.length > MAX_DOCUMENT)
        reading_check(reading, CHECK_DECLARED)->doubt = "the JSON is longer than 1 MB";
    if (!state->depth || state->document.length > MAX_DOCUMENT)
        end_document(reading, state);
    return false;
}

static void on_brace(struct reading *reading, struct state *state, UNUSED const struct match *match)
{
    if (reading->follow == read_document)
        return;
    reading_keep(reading, &state->document, NO_TEXT);
    state->depth = 0;
    state->in_string = state->escaped = false;
    reading_follow(reading, read_document, state);
    read_document(reading, state, reading->line->text);
}

static void finish(struct reading *reading, struct state *state)
{
    for (size_t i = 0; i < COUNT(known_names); i++)
        if (state->rule_counts[i] > 0)
            report_check_add_rule(&reading->checks[known_names[i].check],
                                  text_of(known_names[i].metric), state->rule_counts[i]);
    if (reading->follow == read_document &&
        text_match(text_of_buf(&state->document), "{ \"", NULL)) {
        reading_recognise(reading, NULL, "metrics");
        reading_check(reading, CHECK_DECLARED)->open = true;
    }
}

static const struct rule rules[] = {
    {"{$", on_brace},
    {"{ \"", on_brace},
    {0},
};

const struct format json_metrics_format = {rules, sizeof(struct state), finish};
