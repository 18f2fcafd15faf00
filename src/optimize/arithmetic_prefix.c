/* A group is a run of positions, with a wire that says whether it generates a carry and one that
 * says whether it lets one pass. Position 0 is the carry into the adder's lowest busy bit, so the
 * groups that reach down to 0 are the carries. Each group is joined from an upper and a lower part.
 *
 * Groups are split from the top position down, longest first. A part always comes later in that
 * order than the group that it is part of, so its deadline is final when its own turn comes. */
#include "optimize/arithmetic_prefix.h"

#include "design/arena.h"

struct group {
    int earliest; /* by the fastest way to join it */
    bool is_needed;
    int deadline;
    int split; /* the lowest position of its upper part */
    wire generate, propagate;
};

struct plan {
    int size;
    struct group *groups;
    int *costs; /* by low position, for the row that is being split: joins that it would add */
};

static struct group *group(const struct plan *plan, int high, int low)
{
    return &plan->groups[high * plan->size + low];
}

static int joined_at(const struct plan *plan, int high, int split, int low)
{
    return DELAY_AND_OR +
           max_time(group(plan, high, split)->earliest, group(plan, split - 1, low)->earliest);
}

static void find_earliest(const struct plan *plan)
{
    for (int high = 1; high < plan->size; high++)
        for (int low = high - 1; low >= 0; low--) {
            int earliest = TIME_NEVER;
            for (int split = low + 1; split <= high; split++)
                earliest = min_time(earliest, joined_at(plan, high, split, low));
            group(plan, high, low)->earliest = earliest;
        }
}

static void need(struct group *part, int deadline)
{
    part->deadline = part->is_needed ? min_time(part->deadline, deadline) : deadline;
    part->is_needed = true;
}

/* A new group is put together from the longest pieces that are there anyway. */
static void find_costs(const struct plan *plan, int high)
{
    for (int low = high; low >= 0; low--) {
        int cost = group(plan, high, low)->is_needed ? 0 : plan->size;
        for (int split = low + 1; split <= high && cost; split++)
            if (group(plan, split - 1, low)->is_needed && plan->costs[split] < cost)
                cost = plan->costs[split] + 1;
        plan->costs[low] = cost;
    }
}

/* Takes the split that adds the fewest joins. Among free ones it takes the longest upper part,
 * which leaves the most time to the carries in between. */
static void split_group(const struct plan *plan, int high, int low)
{
    struct group *whole = group(plan, high, low);
    int least = INT_MAX;
    for (int split = low + 1; split <= high && least; split++) {
        int cost =
            plan->costs[split] + (group(plan, split - 1, low)->is_needed ? 0 : split - 1 - low);
        if (joined_at(plan, high, split, low) <= whole->deadline && cost <= least) {
            least = cost;
            whole->split = split;
        }
    }
    need(group(plan, high, whole->split), whole->deadline - DELAY_AND_OR);
    need(group(plan, whole->split - 1, low), whole->deadline - DELAY_AND_OR);
}

/* Gives whether the carries merely ripple. */
static bool split_groups(const struct plan *plan)
{
    bool ripples = true;
    for (int high = plan->size - 1; high > 0; high--) {
        find_costs(plan, high);
        for (int low = 0; low < high; low++)
            if (group(plan, high, low)->is_needed)
                split_group(plan, high, low);
        ripples &= group(plan, high, 0)->split == high;
    }
    return ripples;
}

/* The bits from `first` on belong to the positions from 0 on, and the last takes all above it. */
static void set_deadlines(const struct plan *plan, const struct adder *adder, int first,
                          const int *due, int sharers)
{
    int slack = TIME_NEVER;
    for (int i = first; i < adder->width; i++) {
        struct group *carry = group(plan, min_time(i - first, plan->size - 1), 0);
        need(carry, due[i] - DELAY_XOR);
        slack = min_time(slack, carry->deadline - carry->earliest);
    }
    for (int high = 0; high < plan->size; high++)
        group(plan, high, 0)->deadline -= slack - (slack > 0 ? slack / sharers : 0);
}

/* `half_sum` may stand for a single position's propagate, and shares a gate with its sum. */
static void join_row(struct datapath *datapath, const struct plan *plan, int high, wire half_sum)
{
    for (int low = high - 1; low >= 0; low--) {
        struct group *whole = group(plan, high, low);
        if (!whole->is_needed)
            continue;
        const struct group *upper = group(plan, high, whole->split);
        const struct group *lower = group(plan, whole->split - 1, low);
        bool can_wait = whole->split == high && !low &&
                        datapath_arrival(datapath, half_sum) + DELAY_AND_OR <= whole->deadline;
        whole->generate = datapath_and_or(datapath, upper->generate,
                                          can_wait ? half_sum : upper->propagate, lower->generate);
        whole->propagate = datapath_and(datapath, upper->propagate, lower->propagate, DELAY_AND);
    }
}

/* From bit `first` up. */
static void ripple(struct datapath *datapath, struct adder *adder, int first, wire carry)
{
    for (int i = first; i < adder->width; i++) {
        wire a = adder->a[i], b = adder->b[i];
        if (a > WIRE_ONE && b > WIRE_ONE && carry > WIRE_ONE && i + 1 < adder->width) {
            adder->sum[i] = datapath_full_adder(datapath, a, b, carry, &carry);
            continue;
        }
        wire half_sum = datapath_xor(datapath, a, b);
        adder->sum[i] = datapath_xor(datapath, half_sum, carry);
        carry = datapath_and_or(datapath, datapath_and(datapath, a, b, DELAY_AND), half_sum, carry);
    }
}

void prefix_build(struct datapath *datapath, struct adder *adder, const int *due, int sharers)
{
    /* No carry starts below `first`, and from `last` on the operands are constant or the carry
     * leaves the adder. */
    int first = 0, last = adder->width - 1;
    while (first < last && adder->carry == WIRE_ZERO && adder->b[first] == WIRE_ZERO) {
        adder->sum[first] = adder->a[first];
        first++;
    }
    while (last > first && max_time(adder->a[last], adder->b[last]) <= WIRE_ONE &&
           max_time(adder->a[last - 1], adder->b[last - 1]) <= WIRE_ONE)
        last--;
    CLEANUP(arena_free) struct arena arena = {0};
    size_t size = (size_t)(last - first) + 1;
    struct plan plan = {(int)size, ARENA_NEW(&arena, struct group, size * size),
                        ARENA_NEW(&arena, int, size)};
    group(&plan, 0, 0)->generate = adder->carry;
    group(&plan, 0, 0)->earliest = datapath_arrival(datapath, adder->carry);
    for (int position = 1; position < plan.size; position++) {
        wire a = adder->a[first + position - 1], b = adder->b[first + position - 1];
        struct group *single = group(&plan, position, position);
        single->generate = datapath_and(datapath, a, b, DELAY_AND);
        single->propagate = datapath_and(datapath, a ^ 1, b ^ 1, DELAY_AND) ^ 1;
        single->earliest = max_time(datapath_arrival(datapath, single->generate),
                                    datapath_arrival(datapath, single->propagate));
        need(single, TIME_NEVER);
    }
    find_earliest(&plan);
    set_deadlines(&plan, adder, first, due, sharers);
    if (split_groups(&plan)) {
        ripple(datapath, adder, first, adder->carry);
        return;
    }
    for (int i = first; i < last; i++) {
        wire half_sum = datapath_xor(datapath, adder->a[i], adder->b[i]);
        adder->sum[i] = datapath_xor(datapath, half_sum, group(&plan, i - first, 0)->generate);
        join_row(datapath, &plan, i - first + 1, half_sum);
    }
    ripple(datapath, adder, last, group(&plan, plan.size - 1, 0)->generate);
}
