#include "equivalence/answer.h"

#include "equivalence/counterexample.h"
#include "equivalence/sequential.h"
#include "equivalence/testbench.h"

#define MAX_LISTED_POINTS 200

struct unproven {
    json_t *names;
    size_t total, differing;
};

static json_t *describe_reset(const struct comparison *comparison)
{
    AUTO_BUF(levels);
    VECTOR_EACH(input, comparison->inputs)
        if (input->reset != NO_LEVEL)
            buf_printf(&levels, "%s at %d, ",
                       terminal_text(comparison->circuits, input->terminals[NETLIST]),
                       input->reset);
    return json_format("the design starts with %d clock cycles with %s%s inputs at 0", RESET_CYCLES,
                       buf_text(&levels), levels.length ? "and the other" : "all");
}

static void add_name(struct unproven *unproven, const char *name)
{
    if (++unproven->total <= MAX_LISTED_POINTS)
        json_array_append_new(unproven->names, json_from_text(name));
}

/* First those that differ, then those that are undecided, and last what needed a proof from reset.
 */
static void list_unproven(const struct findings *findings, struct unproven *unproven)
{
    const struct comparison *comparison = findings->comparison;
    VECTOR_EACH(point, *findings->points)
        if (point_status(point, findings->prover) == GOAL_REFUTED)
            add_name(unproven, point_name(comparison, point));
    unproven->differing = unproven->total;
    VECTOR_EACH(point, *findings->points)
        if (point_status(point, findings->prover) == GOAL_OPEN)
            add_name(unproven, point_name(comparison, point));
    VECTOR_EACH(point, *findings->points)
        if (point->reg >= 0 && point_status(point, findings->prover) == GOAL_PROVEN &&
            match_needs_reset(comparison, findings->matches, (size_t)point->reg))
            add_name(unproven, point_name(comparison, point));
    for (size_t i = 0; i < comparison->regs.count; i++)
        if (findings->matches[i].stays_open)
            add_name(unproven, comparison_reg_name(comparison, i));
}

static json_t *explain_failure(const json_t *counterexample)
{
    const char *origin = json_get_text(counterexample, "register");
    return json_format(
        "%s is %s where the reference gives %s, %lld cycles after reset%s%s",
        json_get_text(counterexample, "point"), json_get_text(counterexample, "found"),
        json_get_text(counterexample, "expected"), json_get_integer(counterexample, "cycle", 0),
        origin ? "; the first register to differ is " : "", origin ?: "");
}

static json_t *explain_doubt(const struct findings *findings, const struct unproven *unproven)
{
    const char *why = findings->dead_end;
    if (!why &&
        (unproven->differing || !points_count(findings->points, findings->prover, GOAL_OPEN)))
        why = "they differ in some states, and the time ran out before it was known whether reset "
              "leads to one; check `reset` and `hold`, or raise timeout_sec";
    if (!why)
        why = "no difference was found, but the time ran out, as it does for sums and products "
              "that are built in another way; raise timeout_sec";
    return json_format("%zu of %zu points are unproven, such as %s: %s", unproven->total,
                       findings->points->count,
                       json_string_value(json_array_get(unproven->names, 0)) ?: "none", why);
}

json_t *answer_make(const struct findings *findings, const char *top, struct buf *testbench)
{
    enum verdict verdict = findings->verdict;
    json_t *counterexample = NULL, *reason;
    struct unproven unproven = {json_array()};
    if (verdict == VERDICT_FAIL)
        counterexample =
            counterexample_describe(findings->machine, findings->matches, findings->failure);
    if (verdict != VERDICT_PASS)
        list_unproven(findings, &unproven);
    if (verdict == VERDICT_PASS) {
        reason = json_format("all %zu points are proven%s", findings->points->count,
                             findings->rests_on_reset ? ", from reset" : "");
    } else if (counterexample) {
        reason = explain_failure(counterexample);
        testbench_write(testbench, findings->machine, findings->failure, top);
    } else {
        reason = explain_doubt(findings, &unproven);
        verdict = VERDICT_UNKNOWN;
    }
    json_t *assumptions = json_copy(findings->comparison->assumptions);
    size_t copies = 0, first = 0;
    for (size_t i = findings->comparison->regs.count; i--;)
        if (findings->matches[i].is_copy)
            copies++, first = i;
    if (copies && verdict == VERDICT_PASS)
        json_array_append_new(
            assumptions,
            json_format(
                "%zu registers, such as %s, start equal to others that always load the same value, "
                "as their likes in the reference do",
                copies, comparison_reg_name(findings->comparison, first)));
    if (findings->rests_on_reset || counterexample)
        json_array_append_new(assumptions, describe_reset(findings->comparison));
    return json_make("{ss so sI so sI so so* sb}", "verdict", verdict_name(verdict), "reason",
                     reason, "compared", (json_int_t)findings->points->count, "unproven",
                     unproven.names, "unproven_total", (json_int_t)unproven.total, "assumptions",
                     assumptions, "counterexample", counterexample, "timed_out",
                     verdict == VERDICT_UNKNOWN && !findings->dead_end);
}
