/* What the formats share while one input is read.
 *
 * A log holds reports of many kinds, and few files name their tool, so no format is chosen up
 * front. Each format is a table of rules, every line goes to all the rules that match it, and what
 * they find adds up here. */
#pragma once

#include "report/check.h"
#include "report/lines.h"
#include "report/options.h"
#include "report/timing_totals.h"

struct reading;
/* Each format's file defines its own. It starts zeroed. */
struct state;

struct rule {
    const char *template;
    void (*handle)(struct reading *reading, struct state *state, const struct match *match);
    const char *argument;
};

struct format {
    const struct rule *rules; /* ends in an empty entry */
    size_t state_size;
    /* Called once, at the end of the input, whether or not a rule matched. May be NULL. */
    void (*finish)(struct reading *reading, struct state *state);
};

/* Sees a line before the rules do, and hides it from them by returning true. */
typedef bool follower(struct reading *reading, struct state *state, struct text line);

enum certainty {
    TOOL_UNKNOWN,
    TOOL_GUESSED, /* several tools write this layout */
    TOOL_LIKELY,  /* by a detail of the layout */

    TOOL_NAMED
};

struct reading {
    struct report_options options; /* its strings are copies */
    struct lines lines;
    const struct line *line;
    size_t line_number;
    struct buf previous[2]; /* the last two lines that were not rulers */
    size_t latest;

    const char *tool, *kind;
    enum certainty certainty;
    bool is_log;
    bool awaits_log_end;     /* the log's tool prints a last line, which has not come */
    bool says_violated;      /* some line does, whether or not a format could read it */
    size_t last_result_line; /* see reading_may_end_here() */

    json_t *metrics;
    struct report_check checks[CHECK_COUNT];
    struct report_check
        earlier[CHECK_COUNT]; /* the worst of the runs that a later one did not undo */
    const char *not_judged;   /* why a text that seems to hold a check has none */
    struct timing timing;
    double time_scale;      /* ns in the unit of times that are printed bare, or 0 when not known */
    double late_time_scale; /* the same, if it was learnt after such times had been taken as ns */
    bool time_unit_assumed, has_time_with_unit;
    json_t *messages; /* by severity and id */
    double errors, harmless_errors, warnings;

    follower *follow;
    struct state *follow_state;
    struct buf **kept;
    size_t kept_count;
};

/* Calls the rule's handler if the line matches. */
static inline bool reading_try_rule(struct reading *reading, const struct rule *rule,
                                    struct state *state, struct text line)
{
    struct match match;
    if (!text_match(line, rule->template, &match))
        return false;
    match.argument = rule->argument;
    rule->handle(reading, state, &match);
    return true;
}

void reading_set_tool(struct reading *reading, const char *tool, enum certainty certainty);
/* By the content or by the caller's hint. */
bool reading_is_from(const struct reading *reading, const char *tool);
/* Names the kind of report, unless it has one, and the tool that usually writes it. */
void reading_recognise(struct reading *reading, const char *tool, const char *kind);
void reading_set_version(struct reading *reading, struct text version);

/* Gives the next lines to `follow`, until it or another format calls this again. NULL ends it. */
void reading_follow(struct reading *reading, follower *follow, struct state *state);
/* Copies text into a buffer of a format's state, which the reading will free. */
void reading_keep(struct reading *reading, struct buf *slot, struct text text);
/* The line before this one (0) or the one before that (1), leaving out rulers. */
struct text reading_previous(const struct reading *reading, size_t back);

/* The check, now marked as one that the input speaks of. */
struct report_check *reading_check(struct reading *reading, enum check_id id);
/* The design has been changed in a way that these checks, a bit for each, can see. */
void reading_change(struct reading *reading, unsigned checks);
/* Empties a check for a new run. That replaces the last only if the design has changed since, for
 * otherwise it is of another corner or part, and the one with more violations will count. */
void reading_next_run(struct reading *reading, enum check_id id);
/* At the end, puts back each earlier run that counts. */
void reading_keep_worst_runs(struct reading *reading);
/* reading_next_run(), giving the check marked as open. */
struct report_check *reading_restart(struct reading *reading, enum check_id id);
/* For formats that are a row of results with no end mark: this line completes a result. Once that
 * has been said, the input passes only if it ends on such a line. */
void reading_may_end_here(struct reading *reading);
/* This line, such as a legend, may follow a result without putting its end in doubt. */
void reading_may_still_end(struct reading *reading);

void reading_set_number(struct reading *reading, const char *metric, double number);
void reading_set_count(struct reading *reading, const char *metric, double count);
/* Sets the metric unless it is already as large. True when it did. */
bool reading_raise(struct reading *reading, const char *metric, double number);
/* A time that was printed with `unit`, which may be empty, in ns. */
double reading_time(struct reading *reading, double time, struct text unit);
/* The text shows that bare times, the earlier ones too, have `scale` ns in their unit. */
void reading_learn_time_scale(struct reading *reading, double scale);

/* Count a message of the tool, and keep the first of each id. */
void reading_error(struct reading *reading, struct text message);
void reading_warning(struct reading *reading, struct text message);

/* The ToolResult, once the formats have finished. */
json_t *reading_result(struct reading *reading);
