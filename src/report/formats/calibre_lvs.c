/* Calibre's LVS report and transcript. The overall result is the first box; those of single cells
 * follow. Its "Error:" lines describe the design, not the run. */
#include "report/formats/formats.h"

struct state {
    struct buf section;   /* such as "INCORRECT NETS" */
    double discrepancies; /* they are numbered within each cell */
    bool has_result;
};

static void set_result(struct reading *reading, struct text result)
{
    struct report_check *check = reading_check(reading, CHECK_LVS);
    text_put(reading->metrics, "lvs_result", result);
    check->concluded = true;
    if (!text_is(result, "CORRECT"))
        check->stated = 1;
    if (text_is(result, "NOT COMPARED"))
        report_check_add_rule(check, result, 1);
}

static void add_discrepancy(struct reading *reading, struct state *state, struct text detail)
{
    json_t *entry =
        report_check_add_rule(&reading->checks[CHECK_LVS], text_of_buf(&state->section), 1);
    if (!entry)
        return;
    AUTO_BUF(words);
    for (struct text word; (word = text_next_word(&detail)).length;)
        buf_printf(&words, "%s%.*s", words.length ? " " : "", (int)word.length, word.start);
    struct match at;
    if (text_match(text_of_buf(&words), "%w(%n,%n)", &at))
        report_check_put_point(entry, at.number[1], at.number[2]);
    text_put(entry, "detail", text_of_buf(&words));
}

static struct text result_in_box(struct text line)
{
    return text_of(text_match(line, "%s# CORRECT #", NULL) ? "CORRECT"
                   : text_has(line, "INCORRECT")           ? "INCORRECT"
                   : text_has(line, "NOT COMPARED")        ? "NOT COMPARED"
                                                           : "");
}

static bool read_report(struct reading *reading, struct state *state, struct text line)
{
    struct match match;
    struct report_check *check = &reading->checks[CHECK_LVS];
    if (!state->has_result) {
        struct text result = result_in_box(line);
        if ((state->has_result = result.length > 0))
            set_result(reading, result);
    } else if (text_match(line, "Error:%s", &match)) {
        if (!text_has(line, "(see below)") && !state->section.data)
            report_check_add_rule(check, match.text[0], 1);
    } else if (text_match(line, "Warning:", NULL)) {
        if (text_has(line, "refer to the same data"))
            check->doubt = "the layout was compared with itself, not with a source netlist";
        return state->section.data != NULL; /* they are repeated for each cell */
    } else if (text_match(line, "INCORRECT %u$", NULL) || text_match(line, "%u ERRORS$", NULL)) {
        reading_keep(reading, &state->section, line);
    } else if (text_match(line, "CELL SUMMARY", NULL) ||
               text_match(line, "INFORMATION AND", NULL) ||
               text_match(line, "CELL COMPARISON", NULL) ||
               text_match(line, "LVS PARAMETERS", NULL) ||
               text_match(line, "UNMATCHED OBJECTS", NULL) ||
               text_match(line, "DETAILED INSTANCE", NULL)) {
        reading_keep(reading, &state->section, NO_TEXT);
        state->discrepancies = 0;
    } else if (state->section.length && text_match(line, "%w %s", &match) &&
               text_number(match.text[0]) == state->discrepancies + 1) {
        state->discrepancies++;
        add_discrepancy(reading, state, match.text[1]);
    } else if (text_match(line, "Total Elapsed Time:", NULL)) {
        check->open = false;
        reading_follow(reading, NULL, NULL);
    }
    return true;
}

static void on_summary(struct reading *reading, UNUSED struct state *state,
                       UNUSED const struct match *match)
{
    reading_set_tool(reading, "calibre", TOOL_NAMED);
    reading_recognise(reading, "calibre", "lvs");
    reading_check(reading, CHECK_LVS);
}

static void on_report(struct reading *reading, struct state *state, const struct match *match)
{
    on_summary(reading, state, match);
    reading->checks[CHECK_LVS].open = true;
}

static void on_overall(struct reading *reading, struct state *state, const struct match *match)
{
    on_report(reading, state, match);
    state->has_result = false;
    reading_follow(reading, read_report, state);
}

static void on_completed(struct reading *reading, UNUSED struct state *state,
                         const struct match *match)
{
    reading_recognise(reading, "calibre", "lvs");
    set_result(reading, match->text[0]);
}

/* The summary only counts the warnings, and one of them may void the result. */
static void on_summary_warnings(struct reading *reading, UNUSED struct state *state,
                                const struct match *match)
{
    if (match->number[0] > 0)
        reading_check(reading, CHECK_LVS)->doubt = "the comparison gave warnings: read its report";
}

static void on_summary_status(struct reading *reading, struct state *state,
                              const struct match *match)
{
    on_completed(reading, state, match);
    reading->checks[CHECK_LVS].endless = true;
}

static const struct rule rules[] = {
    {"=== CALIBRE::LVS%sSUMMARY REPORT", on_summary},
    {"LVS Comparison Status: %s.", on_summary_status},
    {"Comparison Warning Types Detected: %n", on_summary_warnings},
    {"## L V S R E P O R T", on_report},
    {"OVERALL COMPARISON RESULTS", on_overall},
    {"LVS completed. %s.", on_completed},
    {0},
};

const struct format calibre_lvs_format = {rules, sizeof(struct state)};
