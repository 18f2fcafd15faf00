/* Shares a design's time among its sums.
 *
 * A module is built twice. The first time every sum is as fast as it can be, and a pass backwards
 * then tells when each result is due. The second time each adder spends its share of the slack that
 * is left when its operands have arrived, and leaves the rest to the adders after it. */
#include "optimize/arithmetic.h"

#include "base/str.h"
#include "design/rtl_module.h"
#include "optimize/arithmetic_prefix.h"
#include "optimize/arithmetic_sum.h"

#include <math.h>

/* From a clock to a register's output, and its setup. */
#define DELAY_REGISTER 55
/* With less slack than this, a shared partial sum pays a row of full adders for speed. */
#define TIGHT_SLACK (3 * DELAY_XOR)

struct instance {
    struct sum sum;
    const json_t *inputs, *outputs; /* the nets at its ports; NULL if it was optimized away */
    struct step *steps;             /* by operator */
};

/* A gate, or one operator of an instance. */
struct step {
    struct step *next;    /* in the order of building */
    struct step *waiting; /* the step that this one is being ordered for */
    int cursor;           /* how many of its sources have been looked at */
    bool is_seen;

    int inputs[3], output, delay;

    struct instance *instance;
    int index;
    wire *results; /* by bit, in the latest datapath */
    int *due, sharers;
    bool is_tight;
};

struct net {
    struct step *driver;
    int fanout;
    bool is_end;
    wire signal; /* WIRE_ZERO until it is built */
};

struct planner {
    struct arena arena;
    struct datapath datapath;
    wire start;
    struct net *nets;
    int net_count;
    struct instance *instances;
    int instance_count;
    struct step *first, **last;
};

static void planner_free(struct planner *planner)
{
    for (int i = 0; i < planner->instance_count; i++)
        sum_clear(&planner->instances[i].sum);
    datapath_free(&planner->datapath);
    arena_free(&planner->arena);
}

static int net_at(const json_t *bits, int position)
{
    return operator_bit(json_array_get(bits, (size_t)position));
}

static const struct operator_cell *operator_of(const struct step *step)
{
    return step->instance->sum.operators.order[step->index];
}

static struct partial_sum *partial_sum_of(const struct step *step)
{
    return &step->instance->sum.partial_sums[step->index];
}

static void add_instance(struct planner *planner, const char *name, const json_t *module,
                         const json_t *cell)
{
    struct instance *instance = &planner->instances[planner->instance_count++];
    *instance = (struct instance){.sum = sum_read(&planner->arena, name, module),
                                  .inputs = rtl_pin(cell, "a"),
                                  .outputs = rtl_pin(cell, "y")};
    JSON_EACH(bit, instance->inputs)
        planner->nets[operator_bit(bit)].fanout += 2;
    int count = instance->sum.operators.count;
    instance->steps = ARENA_NEW(&planner->arena, struct step, (size_t)count);
    for (int i = 0; i < count; i++) {
        struct step *step = &instance->steps[i];
        *step = (struct step){.instance = instance, .index = i, .sharers = 1, .is_tight = true};
        if (!partial_sum_of(step)->adder)
            continue;
        int width = operator_of(step)->width;
        step->results = ARENA_NEW(&planner->arena, wire, (size_t)width);
        step->due = ARENA_NEW(&planner->arena, int, (size_t)width);
        for (int k = 0; k < width && cell; k++)
            planner->nets[net_at(instance->outputs, partial_sum_of(step)->first_output + k)]
                .driver = step;
    }
}

static void add_gate(struct planner *planner, const json_t *cell)
{
    struct step *step = ARENA_NEW(&planner->arena, struct step, 1);
    static const char *const pins[] = {"A", "B", "S"};
    for (size_t i = 0; i < COUNT(pins); i++)
        planner->nets[step->inputs[i] = net_at(rtl_pin(cell, pins[i]), 0)].fanout++;
    planner->nets[step->output = net_at(rtl_pin(cell, "Y"), 0)].driver = step;
    step->delay = rtl_type_in(cell, "$_NOT_ $_BUF_ ")           ? 0
                  : rtl_type_in(cell, "$_XOR_ $_XNOR_ $_MUX_ ") ? DELAY_XOR
                                                                : DELAY_AND;
}

static void add_ends(struct planner *planner, const json_t *bits)
{
    JSON_EACH(bit, bits) {
        planner->nets[operator_bit(bit)].is_end = true;
        planner->nets[operator_bit(bit)].fanout++;
    }
}

/* The instances that it finds leave `sums`. */
static void read_module(struct planner *planner, const json_t *module, json_t *sums)
{
    JSON_EACH_PAIR(name, cell, json_get(module, "cells")) {
        const char *type = json_get_text(cell, "type");
        if (json_get(sums, type)) {
            add_instance(planner, type, json_get(sums, type), cell);
            json_object_del(sums, type);
        } else if (str_starts(type, "$_") && rtl_pin_is(cell, "Y", "output")) {
            add_gate(planner, cell);
        } else {
            JSON_EACH_PAIR(pin, bits, json_get(cell, "connections"))
                add_ends(planner, rtl_pin_is(cell, pin, "output") ? NULL : bits);
        }
    }
    JSON_EACH_PAIR(name, port, json_get(module, "ports"))
        if (!str_eq(json_get_text(port, "direction"), "input"))
            add_ends(planner, json_get(port, "bits"));
}

static int source_count(const struct step *step)
{
    return step->instance ? operator_of(step)->operand_count * operator_of(step)->width : 3;
}

static struct step *source_at(const struct planner *planner, const struct step *step, int number)
{
    if (!step->instance)
        return planner->nets[step->inputs[number]].driver;
    int width = operator_of(step)->width;
    const struct operand *operand = &operator_of(step)->operands[number / width];
    int input = sum_input_at(operand, number % width);
    if (operand->inner)
        return &step->instance->steps[operand->inner->index];
    return input < 0 ? NULL : planner->nets[net_at(step->instance->inputs, input)].driver;
}

/* Whether the step takes a partial sum that is still waiting for its own sources. */
static bool is_on_loop(const struct step *step)
{
    for (int k = 0; step->instance && k < operator_of(step)->operand_count; k++) {
        const struct operator_cell *inner = operator_of(step)->operands[k].inner;
        if (inner && step->instance->steps[inner->index].cursor >= 0)
            return true;
    }
    return false;
}

/* Puts a step after its sources, depth first. A loop is broken at a net, which then counts as a
 * start. It cannot be broken at a partial sum, so that partial sum's reader is left for later. */
static void place(struct planner *planner, struct step *step)
{
    if (!step || step->is_seen)
        return;
    step->is_seen = true;
    step->waiting = NULL;
    while (step) {
        if (step->cursor < source_count(step)) {
            struct step *source = source_at(planner, step, step->cursor++);
            if (source && !source->is_seen) {
                source->is_seen = true;
                source->waiting = step;
                step = source;
            }
            continue;
        }
        if (is_on_loop(step)) {
            step->is_seen = false;
        } else {
            step->cursor = -1;
            *planner->last = step;
            planner->last = &step->next;
        }
        step = step->waiting;
    }
}

static wire drive(struct planner *planner, int net, const wire inputs[3], int delay)
{
    wire signal = datapath_delay(&planner->datapath, NODE_OUTSIDE, inputs,
                                 delay + datapath_fanout_delay(planner->nets[net].fanout));
    return planner->nets[net].signal = net > BIT_ONE ? signal : WIRE_ZERO;
}

static wire signal_of(struct planner *planner, int net)
{
    if (net <= BIT_ONE)
        return WIRE_ZERO;
    return planner->nets[net].signal ?: drive(planner, net, (wire[3]){planner->start}, 0);
}

static void build_operator(struct planner *planner, struct step *step)
{
    struct instance *instance = step->instance;
    const struct operator_cell *cell = operator_of(step);
    for (int i = 0; i < source_count(step); i++) {
        int input = sum_input_at(&cell->operands[i / cell->width], i % cell->width);
        if (input < 0 || instance->sum.body.inputs[input] != WIRE_ZERO)
            continue;
        wire outside = signal_of(planner, net_at(instance->inputs, input));
        instance->sum.body.inputs[input] =
            datapath_delay(&planner->datapath, NODE_INPUT, (wire[3]){outside}, 0);
    }
    sum_build(&instance->sum, &planner->datapath, &planner->arena, step->index, step->is_tight);
    const struct partial_sum *partial = partial_sum_of(step);
    if (!partial->adder)
        return;
    prefix_build(&planner->datapath, partial->adder, step->due, step->sharers);
    for (int i = 0; i < cell->width; i++)
        step->results[i] = drive(planner, net_at(instance->outputs, partial->first_output + i),
                                 (wire[3]){partial->adder->sum[i]}, 0);
}

static void build(struct planner *planner)
{
    datapath_free(&planner->datapath);
    planner->datapath = datapath_make();
    planner->start = datapath_delay(&planner->datapath, NODE_OUTSIDE, (wire[3]){0}, 0);
    for (int i = 0; i < planner->net_count; i++)
        planner->nets[i].signal = WIRE_ZERO;
    for (int i = 0; i < planner->instance_count; i++)
        sum_clear(&planner->instances[i].sum);
    for (struct step *step = planner->first; step; step = step->next) {
        if (step->instance) {
            build_operator(planner, step);
            continue;
        }
        wire inputs[3];
        for (int i = 0; i < 3; i++)
            inputs[i] = signal_of(planner, step->inputs[i]);
        drive(planner, step->output, inputs, step->delay);
    }
}

struct demand {
    int due;
    int adders; /* the most on a path from here to an end */
    bool is_result;
};

static struct demand *find_demands(const struct planner *planner, int depth)
{
    struct demand *demands = xcalloc((size_t)planner->datapath.count, sizeof *demands);
    for (int i = 0; i < planner->datapath.count; i++)
        demands[i].due = TIME_NEVER;
    for (int i = 0; i < planner->net_count; i++) {
        const struct net *net = &planner->nets[i];
        demands[net->signal / 2].is_result = net->driver && net->driver->instance;
        if (net->is_end)
            demands[net->signal / 2].due = depth;
    }
    for (int i = planner->datapath.count - 1; i > 0; i--)
        for (int k = 0; k < 3 && demands[i].due < TIME_NEVER; k++) {
            const struct node *node = &planner->datapath.nodes[i];
            struct demand *input = &demands[node->inputs[k] / 2];
            input->due = min_time(input->due, demands[i].due - node->delays[k]);
            input->adders = max_time(input->adders, demands[i].adders + demands[i].is_result);
        }
    return demands;
}

static void set_budget(const struct planner *planner, struct step *step,
                       const struct demand *demands)
{
    const struct partial_sum *partial = partial_sum_of(step);
    step->is_tight = false;
    for (int i = 0; i < partial->value.count; i++) {
        wire row = partial->value.list[i].factors[0];
        step->is_tight |=
            row > WIRE_ONE &&
            demands[row / 2].due < datapath_arrival(&planner->datapath, row) + TIGHT_SLACK;
    }
    for (int i = 0; partial->adder && i < partial->adder->width; i++) {
        if (step->results[i] == WIRE_ZERO) {
            step->due[i] = TIME_NEVER;
            continue;
        }
        int node = step->results[i] / 2;
        step->due[i] = demands[node].due - planner->datapath.nodes[node].delays[0];
        step->sharers = max_time(step->sharers, 1 + demands[node].adders);
    }
}

/* Of the longest path through a sum. */
static int find_depth(const struct planner *planner)
{
    AUTO_FREE struct demand *demands = find_demands(planner, 0);
    int depth = 0;
    for (int i = 1; i < planner->datapath.count; i++)
        if (demands[i].is_result)
            depth = max_time(depth,
                             planner->datapath.nodes[i].arrival - demands[i].due + DELAY_REGISTER);
    return depth;
}

static int count_nets(const json_t *module)
{
    struct rtl_module index = {.names = json_get(module, "netnames"), .net_count = 2};
    rtl_index(&index);
    free(index.nets);
    return (int)index.net_count;
}

/* Builds those of `sums` that the module has, or with no module all that are left. Gives their
 * depth. */
static int build_module(const json_t *module, json_t *sums, struct arithmetic_goal goal,
                        struct buf *trees, struct buf *gates)
{
    CLEANUP(planner_free) struct planner planner = {.net_count = count_nets(module)};
    planner.last = &planner.first;
    planner.nets = ARENA_NEW(&planner.arena, struct net, (size_t)planner.net_count);
    planner.instances = ARENA_NEW(&planner.arena, struct instance, json_object_size(sums));
    read_module(&planner, module, sums);
    JSON_EACH_PAIR(name, sum, module ? NULL : sums)
        add_instance(&planner, name, sum, NULL);
    if (!planner.instance_count)
        return 0;
    for (int i = 0; i < planner.instance_count; i++)
        for (int k = 0; k < planner.instances[i].sum.operators.count; k++)
            place(&planner, &planner.instances[i].steps[k]);
    for (int i = 0; i < planner.net_count; i++)
        place(&planner, planner.nets[i].driver);
    build(&planner);
    int depth = (int)fmin(goal.depth * DELAY_UNIT, TIME_NEVER / 2.0) - DELAY_REGISTER;
    AUTO_FREE struct demand *demands = find_demands(&planner, depth);
    for (struct step *step = planner.first; step; step = step->next)
        if (step->instance)
            set_budget(&planner, step, demands);
    build(&planner);
    AUTO_FREE struct sum_body *bodies = xcalloc((size_t)planner.instance_count, sizeof *bodies);
    for (int i = 0; i < planner.instance_count; i++)
        bodies[i] = planner.instances[i].sum.body;
    bodies_write(trees, &planner.datapath, bodies, planner.instance_count, BODY_TREE);
    bodies_write(gates, &planner.datapath, bodies, planner.instance_count,
                 goal.keeps_full_adders ? BODY_FULL_ADDERS : BODY_GATES);
    return find_depth(&planner);
}

double arithmetic_build(const json_t *design, const json_t *sums, struct arithmetic_goal goal,
                        struct buf *trees, struct buf *gates)
{
    AUTO_JSON json_t *left = json_copy((json_t *)sums);
    buf_puts(trees, "{\"modules\":{");
    buf_puts(gates, "{\"modules\":{");
    int depth = 0;
    JSON_EACH_PAIR(name, module, json_get(design, "modules"))
        depth = max_time(depth, build_module(module, left, goal, trees, gates));
    build_module(NULL, left, goal, trees, gates);
    buf_puts(trees, "}}\n");
    buf_puts(gates, "}}\n");
    return (double)depth / DELAY_UNIT;
}
