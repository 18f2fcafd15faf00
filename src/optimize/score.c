#include "optimize/score.h"

/* Less than this many ns is rounding. */
#define TOLERANCE 2e-6F

float score_slack(const struct timing *timing, const struct scenario *scenario, int end)
{
    return -larger(timing_lateness(timing, scenario, end, EDGE_RISE).worst,
                   timing_lateness(timing, scenario, end, EDGE_FALL).worst);
}

static void add_rules(const struct timing *timing, int net, struct score *score)
{
    float excess = 0;
    EACH_SCENARIO(scenario, timing) {
        const struct net_timing *at = &scenario->nets[net];
        if (has_rules(timing, scenario, net))
            excess = larger(
                excess, rule_excess(timing, &at->limits, &at->sinks, at->load, at->signal.slew, 1));
    }
    score->rule_violations += excess > 0;
    score->rule_excess += excess;
}

struct score score_find(const struct timing *timing)
{
    struct score score = {-NEVER, 0, -NEVER, .area = graph_area(timing->graph)};
    for (int end = 0; end < timing->end_count; end++) {
        float slacks[2] = {-NEVER, -NEVER};
        EACH_SCENARIO(scenario, timing)
            slacks[scenario->is_early] =
                smaller(slacks[scenario->is_early], score_slack(timing, scenario, end));
        score.wns = smaller(score.wns, slacks[false]);
        score.tns += smaller(0, slacks[false]);
        score.hold_wns = smaller(score.hold_wns, slacks[true]);
        score.hold_tns += smaller(0, slacks[true]);
    }
    for (int i = 0; i < timing->order_count; i++)
        add_rules(timing, timing->order[i], &score);
    return score;
}

bool score_is_no_worse(const struct score *score, const struct score *other)
{
    return score->wns >= smaller(0, other->wns) - TOLERANCE &&
           score->tns >= other->tns - TOLERANCE &&
           score->hold_wns >= smaller(0, other->hold_wns) - TOLERANCE &&
           score->rule_excess <= other->rule_excess;
}
