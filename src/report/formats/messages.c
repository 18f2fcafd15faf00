/* Errors and warnings. Most tools go on after an error and exit with 0, so these lines are the only
 * sign of it. Some print only the first few of each kind, and count the rest in a summary. */
#include "report/formats/formats.h"

struct state {
    double stated_errors, stated_warnings;
};

static bool is_harmless(struct text line)
{
    /* PrimeTime without a Library Compiler, and Netgen's setup file on a cell that is not used. */
    return text_has(line, "(PT-063)") || text_has(line, "(ignoring)");
}

/* RedHawk repeats each id in a tally: "WARNING(TEC-015): total 38". */
static bool is_tally(struct text line)
{
    return text_match(line, "%w(%w): total %n$", NULL);
}

static void on_error(struct reading *reading, UNUSED struct state *state,
                     UNUSED const struct match *match)
{
    if (is_tally(reading->line->text))
        return;
    reading_error(reading, reading->line->text);
    reading->harmless_errors += is_harmless(reading->line->text);
}

static void on_warning(struct reading *reading, UNUSED struct state *state,
                       UNUSED const struct match *match)
{
    if (!is_tally(reading->line->text))
        reading_warning(reading, reading->line->text);
}

/* A Tcl error has no mark of its own, only a stack trace after it. */
static void on_stack_trace(struct reading *reading, UNUSED struct state *state,
                           UNUSED const struct match *match)
{
    if (reading->errors <= reading->harmless_errors)
        reading_error(reading, reading_previous(reading, 0));
}

/* Yosys puts the file and line first. */
static void on_placed_message(struct reading *reading, struct state *state,
                              const struct match *match)
{
    if (text_match(match->text[2], "ERROR:", NULL))
        on_error(reading, state, match);
    else if (text_match(match->text[2], "Warning:", NULL))
        on_warning(reading, state, match);
}

static void on_cadence_summary(UNUSED struct reading *reading, struct state *state,
                               const struct match *match)
{
    state->stated_warnings = fmax(state->stated_warnings, match->number[0]);
    state->stated_errors = fmax(state->stated_errors, match->number[1]);
}

static void on_warning_total(UNUSED struct reading *reading, struct state *state,
                             const struct match *match)
{
    state->stated_warnings = fmax(state->stated_warnings, match->number[1]);
}

static void finish(struct reading *reading, struct state *state)
{
    reading->errors = fmax(reading->errors, state->stated_errors);
    reading->warnings = fmax(reading->warnings, state->stated_warnings);
}

static void on_prompt(struct reading *reading, struct state *state, const struct match *match);

static const struct rule rules[] = {
    {"dc_shell%s>%s", on_prompt},
    {"pt_shell>%s", on_prompt},
    {"icc%s_shell>%s", on_prompt},
    {"fc_shell>%s", on_prompt},
    {"fm_shell%s>%s", on_prompt},
    {"@%s>%s", on_prompt},
    {"innovus %n>%s", on_prompt},
    {"encounter %n>%s", on_prompt},
    {"tempus %n>%s", on_prompt},
    {"voltus %n>%s", on_prompt},
    {"legacy_genus:%s>%s", on_prompt},
    {"openroad>%s", on_prompt},
    {"Error :", on_error},
    {"Error-[", on_error},
    {"ERROR :", on_error},
    {"ERROR (%w)", on_error},
    {"** ERROR", on_error},
    {"// Error:", on_error},
    {"#ERROR", on_error},
    {"[ERROR", on_error},
    {"%% Error", on_error},
    {"Fatal :", on_error},
    {"FATAL", on_error},
    {"Abnormal exit.", on_error},
    {"Segmentation fault", on_error},
    {"Traceback (most recent call last)", on_error},
    {"invalid command name \"", on_error},
    {"Tcl command evaluation failed", on_error},
    {"Error parsing \"", on_error},
    {"Error %w:%n (ignoring)", on_error},
    {"Error getting status:", on_error},
    {"while executing$", on_stack_trace},
    {"Warning :", on_warning},
    {"WARNING :", on_warning},
    {"WARNING (%w)", on_warning},
    {"** WARN", on_warning},
    {"// Warning:", on_warning},
    {"#WARNING", on_warning},
    {"[WARNING", on_warning},
    {"%% Warning", on_warning},
    {"%w:%w: %s", on_placed_message},
    {"*** Message Summary: %n warning(s), %n error(s)", on_cadence_summary},
    {"Warnings: %n unique messages, %n total", on_warning_total},
    {0},
};

/* A log has no echo of a command that was typed or piped in, so its message follows the prompt. */
static void on_prompt(struct reading *reading, struct state *state, const struct match *match)
{
    struct text rest = match->text[match->count - 1];
    for (const struct rule *rule = rules; rule->template;) {
        struct match more;
        if (rule->handle == on_prompt && text_match(rest, rule->template, &more)) {
            rest = more.text[more.count - 1];
            rule = rules;
        } else if ((rule->handle == on_error || rule->handle == on_warning) &&
                   reading_try_rule(reading, rule, state, rest)) {
            return;
        } else {
            rule++;
        }
    }
}

const struct format messages_format = {rules, sizeof(struct state), finish};
