/* The timing reports that OpenLane 2 and LibreLane write, in ns: summary.rpt, violator_list.rpt and
 * the end of checks.rpt. */
#include "report/formats/formats.h"

/* Each side has a worst slack, a total and a count, with the same for register paths in between. */
enum column {
    CORNER,
    HOLD = 1,
    SETUP = 6,
    CAPACITANCE = 11,
    SLEW,
    COLUMN_COUNT
};

static void read_side(struct reading *reading, enum check_id side, struct text corner,
                      const struct text *cells)
{
    struct figures figures = {text_number(cells[0]), text_number(cells[2]), text_number(cells[3])};
    if (isnan(figures.wns) || isnan(figures.count))
        reading_check(reading, side)->doubt = "a corner has no slack";
    if (text_is(corner, "Overall"))
        timing_add_design(reading, side, figures);
    else
        timing_add_group(reading, side, corner, NO_TEXT, figures);
}

static void read_rule(struct reading *reading, const char *rule, struct text cell)
{
    struct report_check *check = reading_check(reading, CHECK_DESIGN_RULE);
    double count = text_number(cell);
    check->concluded = true;
    if (isnan(count))
        check->doubt = "a design rule has no count";
    else if (count > 0)
        report_check_add_rule(check, text_of(rule), count);
}

static bool read_summary(struct reading *reading, UNUSED struct state *state, struct text line)
{
    struct text cells[COLUMN_COUNT];
    size_t count = text_cells(line, "│", cells, COLUMN_COUNT);
    if (count >= CAPACITANCE) {
        read_side(reading, CHECK_HOLD, cells[CORNER], cells + HOLD);
        read_side(reading, CHECK_SETUP, cells[CORNER], cells + SETUP);
        timing_next_scenario(reading);
    } else if (text_has(line, "┘")) {
        reading->checks[CHECK_TIMING].open = false;
        reading_may_end_here(reading);
        reading_follow(reading, NULL, NULL);
    } else if (!text_has(line, "┩")) {
        reading_follow(reading, NULL, NULL);
    }
    if (count == COLUMN_COUNT && text_is(cells[CORNER], "Overall")) {
        read_rule(reading, "max capacitance", cells[CAPACITANCE]);
        read_rule(reading, "max slew", cells[SLEW]);
    }
    return false;
}

static void on_summary(struct reading *reading, struct state *state,
                       UNUSED const struct match *match)
{
    reading_recognise(reading, "openlane", "timing");
    timing_restart(reading, CHECK_SETUP);
    timing_restart(reading, CHECK_HOLD);
    reading_next_run(reading, CHECK_DESIGN_RULE);
    reading_check(reading, CHECK_TIMING)->open = true;
    reading_follow(reading, read_summary, state);
}

/* In a step's log the list is one report of many, and the others give the verdict. */
static void on_violator_list(struct reading *reading, UNUSED struct state *state,
                             UNUSED const struct match *match)
{
    if (reading->kind || reading->is_log)
        return;
    reading_recognise(reading, "openlane", "constraint");
    struct report_check *check = reading_check(reading, CHECK_TIMING);
    check->concluded = check->endless = true;
}

static void on_violator(struct reading *reading, UNUSED struct state *state,
                        const struct match *match)
{
    enum check_id side = match->argument ? CHECK_HOLD : CHECK_SETUP;
    double slack = match->number[3];
    bool is_listed = reading->checks[side].added && !reading_is_from(reading, "openlane");
    if (!is_listed)
        timing_add_path(reading, side,
                        &(struct path){match->text[1], match->text[2], match->text[0], NO_TEXT,
                                       slack, .violated = true});
    timing_add_design(reading, side, (struct figures){slack, NAN, NAN});
}

/* The command prints nothing when all is constrained, so its heading is the last of checks.rpt. */
static bool read_setup_check(struct reading *reading, UNUSED struct state *state, struct text line)
{
    if (text_is_ruler(line)) {
        reading_may_end_here(reading);
        return false;
    }
    if (text_match(line, "Warning: There ", NULL))
        timing_unconstrained(reading);
    reading_follow(reading, NULL, NULL);
    return false;
}

static void on_setup_check(struct reading *reading, struct state *state,
                           UNUSED const struct match *match)
{
    reading_follow(reading, read_setup_check, state);
}

static const struct rule rules[] = {
    {"┃ Corner/Group ", on_summary},
    {"Violator List$", on_violator_list},
    {"[setup %w] %w -> %w : %n", on_violator},
    {"[hold %w] %w -> %w : %n", on_violator, "hold"},
    {"check_setup -verbose -unconstrained_endpoints", on_setup_check},
    {0},
};

const struct format openlane_timing_format = {rules};
