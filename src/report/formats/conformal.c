/* Conformal's tables of compared points, and its verdicts. A comparison may be tried again with
 * more effort, so what it found is held back until the next pair of designs or modules begins. */
#include "report/formats/formats.h"

#define MAX_COLUMNS 12

struct comparison {
    double equivalent, failing, unproven;
    bool has_unmapped;
};

struct state {
    struct comparison found;
    struct buf columns; /* of the table of unmapped points */
    bool is_golden;
    bool is_of_merges; /* the table is of registers that were merged, and adds to the last one */
    bool is_dynamic;   /* the tool flattens a module that fails, and compares its parent instead */
    double equivalent;
};

static void end_comparison(struct reading *reading, struct state *state)
{
    struct comparison found = state->found;
    state->found = (struct comparison){0};
    if (found.equivalent + found.failing + found.unproven <= 0)
        return;
    struct report_check *check = reading_check(reading, CHECK_EQUIVALENCE);
    check->concluded = true;
    check->stated += found.failing;
    reading_set_count(reading, "equivalent_points", state->equivalent += found.equivalent);
    formats_unproven(reading, found.unproven);
    if (found.has_unmapped)
        check->doubt = "some outputs or registers were not mapped, and so not compared";
}

static bool read_compared(struct reading *reading, struct state *state, struct text line)
{
    double count = text_last_number(line);
    if (*line.start == '=') {
        reading->checks[CHECK_EQUIVALENCE].open = state->is_dynamic;
        reading_follow(reading, NULL, NULL);
    } else if (text_match(line, "Equivalent", NULL)) {
        state->found.equivalent = state->is_of_merges ? state->found.equivalent : fmax(count, 0);
    } else if (text_match(line, "Non-equivalent", NULL)) {
        state->found.failing = fmax(state->found.failing, count);
    } else if (count > 0) { /* aborted, not compared, or equal only when inverted */
        state->found.unproven += count;
    }
    return false;
}

static void on_compared(struct reading *reading, struct state *state,
                        UNUSED const struct match *match)
{
    reading_recognise(reading, "conformal", "equivalence");
    reading_check(reading, CHECK_EQUIVALENCE)->open = true;
    state->is_of_merges = text_match(reading_previous(reading, 0), "Compare results of ", NULL);
    if (!state->is_of_merges)
        state->found.equivalent = state->found.unproven = 0;
    reading_follow(reading, read_compared, state);
}

static void on_mapping(UNUSED struct reading *reading, struct state *state,
                       UNUSED const struct match *match)
{
    state->found.has_unmapped = false;
}

static void on_side(UNUSED struct reading *reading, struct state *state, const struct match *match)
{
    state->is_golden = match->argument != NULL;
}

static void on_columns(struct reading *reading, struct state *state, const struct match *match)
{
    reading_keep(reading, &state->columns, match->text[0]);
}

/* The revised design may have extra ports, as for scan. Z and E gates only model floating nets. */
static void on_unmapped(UNUSED struct reading *reading, struct state *state,
                        const struct match *match)
{
    double counts[MAX_COLUMNS];
    size_t count = text_numbers(match->text[0], counts, MAX_COLUMNS);
    struct text names = text_of_buf(&state->columns);
    for (size_t i = 0; i < count && (!match->argument || state->is_golden); i++) {
        struct text name = text_next_word(&names);
        bool is_compared = text_is(name, "PO") || text_is(name, "DFF") || text_is(name, "DLAT") ||
                           text_is(name, "BBOX");
        state->found.has_unmapped |= is_compared && counts[i] > 0;
    }
}

static void on_verdict(struct reading *reading, UNUSED struct state *state,
                       const struct match *match)
{
    struct text verdict = match->text[0];
    reading_recognise(reading, "conformal", "equivalence");
    end_comparison(reading, state);
    struct report_check *check = reading_check(reading, CHECK_EQUIVALENCE);
    bool failed = text_has(verdict, "NONEQ") || text_has(verdict, "Non-eq");
    if (failed || text_is(verdict, "PASS") || text_is(verdict, "Equivalent"))
        report_check_conclude(check, failed);
    else
        check->doubt = "the proof was not finished";
}

static void on_hierarchy_verdict(struct reading *reading, struct state *state,
                                 const struct match *match)
{
    if (state->is_dynamic && text_is(match->text[0], "Equivalent"))
        state->found = (struct comparison){0};
    state->is_dynamic = false;
    on_verdict(reading, state, match);
}

/* The tool knows of points that were mapped after the last table. */
static void on_incomplete(struct reading *reading, struct state *state, const struct match *match)
{
    state->found.has_unmapped = false;
    if (match->number[0] > 0)
        reading_check(reading, CHECK_EQUIVALENCE)->doubt = "the tool calls the proof incomplete";
}

/* A command's words may be joined by blanks or by underscores. */
static void on_command(struct reading *reading, struct state *state, const struct match *match)
{
    struct text command = match->text[0];
    buf_truncate(&state->columns, 0);
    if (text_match(command, "run%shier", NULL))
        state->is_dynamic = reading_check(reading, CHECK_EQUIVALENCE)->open = true;
    else if (text_match(command, "read%sdesign", NULL) || text_match(command, "reset$", NULL) ||
             (!state->is_dynamic && text_match(command, "set%sroot%smodule", NULL)))
        end_comparison(reading, state);
}

static const struct rule rules[] = {
    {"Compared points %sTotal$", on_compared},
    {"Mapped points: SYSTEM class", on_mapping},
    {"Golden:$", on_side, "golden"},
    {"Revised:$", on_side},
    {"Unmapped points %sTotal$", on_columns},
    {"Not-mapped %s", on_unmapped},
    {"Extra %s", on_unmapped, "of the golden design"},
    {"2. Incomplete verification: %n", on_incomplete},
    {"6. Compare Results:%s", on_verdict},
    {"Hierarchical compare :%s", on_hierarchy_verdict},
    {"// Command:%s", on_command},
    {0},
};

const struct format conformal_format = {rules, sizeof(struct state), end_comparison};
