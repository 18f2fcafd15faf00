/* The problem for the solver is the logic before some observed signals, with a faulty copy of what
 * the fault can reach, and a path of differences from the fault to one of them. Most faults can be
 * shown at the nearest observed signal, which is a far smaller problem, so that is tried first. */
#include "atpg/fault_search.h"

#define QUICK_CONFLICTS 100

enum copy {
    GOOD,
    FAULTY
};

/* What one problem has for a signal. All is zero unless the signal is in the cone. */
struct node {
    bool is_in_cone, is_affected;
    bool is_needed[2]; /* the copy's value is part of why the fault shows */
    int literals[2];
    int on_path; /* the literal that says that the difference passes here */
};

struct fault_search {
    const struct fault_model *model;
    struct sat *sat;
    struct site site;
    int stuck; /* SAT_TRUE or SAT_FALSE */
    struct node *nodes;
    int *nearest; /* by signal: the observed one that the fewest gates lead to, or NETLIST_NONE */
    int *cone;    /* each signal after those that it reads */
    int *targets, *stack, *entries;
    int cone_count, target_count;
};

static void find_nearest(struct fault_search *search)
{
    const struct fault_model *model = search->model;
    int *queue = search->stack, count = 0;
    for (int i = 0; i < model->signal_count; i++) {
        search->nearest[i] = model->signals[i].is_observed ? i : NETLIST_NONE;
        if (model->signals[i].is_observed)
            queue[count++] = i;
    }
    for (int i = 0; i < count; i++) {
        int gate = model->signals[queue[i]].gate;
        for (int k = 0; gate != NETLIST_NONE && k < model->gates[gate].cover->input_count; k++) {
            int input = model->gates[gate].inputs[k];
            if (search->nearest[input] == NETLIST_NONE)
                search->nearest[queue[count++] = input] = search->nearest[queue[i]];
        }
    }
}

struct fault_search *fault_search_new(const struct fault_model *model)
{
    struct network *network = model->scan->network;
    struct fault_search *search = NETWORK_NEW(network, struct fault_search, 1);
    *search = (struct fault_search){
        .model = model,
        .sat = sat_new(),
        .nodes = NETWORK_NEW(network, struct node, model->signal_count),
        .nearest = NETWORK_NEW(network, int, model->signal_count),
        .cone = NETWORK_NEW(network, int, model->signal_count),
        .targets = NETWORK_NEW(network, int, model->signal_count),
        .stack =
            NETWORK_NEW(network, int, model->signal_count + model->gate_count * LOGIC_MAX_INPUTS),
        .entries = NETWORK_NEW(network, int, model->free_count),
    };
    find_nearest(search);
    return search;
}

void fault_search_free(struct fault_search *search)
{
    sat_free(search->sat);
}

static void clear_cone(struct fault_search *search)
{
    while (search->cone_count)
        search->nodes[search->cone[--search->cone_count]] = (struct node){0};
}

/* Makes every observed signal that the fault can reach a target. */
static void target_all(struct fault_search *search, int start)
{
    const struct fault_model *model = search->model;
    clear_cone(search);
    search->target_count = 0;
    search->cone[search->cone_count++] = start;
    for (int i = 0; i < search->cone_count; i++) {
        const struct signal *signal = &model->signals[search->cone[i]];
        if (signal->is_observed) {
            search->targets[search->target_count++] = search->cone[i];
            continue;
        }
        SIGNAL_EACH_READER(reader, model, signal) {
            int output = model->gates[reader->gate].output;
            if (!search->nodes[output].is_in_cone)
                search->cone[search->cone_count++] = output;
            search->nodes[output].is_in_cone = true;
        }
    }
}

/* Adds a signal after all that it reads. The stack is explicit, as logic can be very deep. */
static void add_to_cone(struct fault_search *search, int target)
{
    const struct fault_model *model = search->model;
    int depth = 0;
    if (!search->nodes[target].is_in_cone)
        search->stack[depth++] = target;
    while (depth) {
        int signal = search->stack[depth - 1], gate = model->signals[signal].gate, k = 0;
        int count = gate == NETLIST_NONE ? 0 : model->gates[gate].cover->input_count;
        while (k < count && search->nodes[model->gates[gate].inputs[k]].is_in_cone)
            k++;
        if (k < count) {
            search->stack[depth++] = model->gates[gate].inputs[k];
            continue;
        }
        search->nodes[search->cone[search->cone_count++] = signal].is_in_cone = true;
        depth--;
    }
}

static bool is_stuck(const struct fault_search *search, int gate, enum copy copy, int position)
{
    return copy == FAULTY && gate == search->site.gate && position == search->site.position;
}

static int input_literal(const struct fault_search *search, int gate, enum copy copy, int position)
{
    return is_stuck(search, gate, copy, position)
               ? search->stuck
               : search->nodes[search->model->gates[gate].inputs[position]].literals[copy];
}

/* Gives the literal of the gate's output. */
static int encode_gate(const struct fault_search *search, int gate, enum copy copy)
{
    const struct cover *cover = search->model->gates[gate].cover;
    if (is_stuck(search, gate, copy, AT_OUTPUT))
        return search->stuck;
    if (cover->input_count == 1 && cover->counts[false] && cover->counts[true])
        return input_literal(search, gate, copy, 0) ^ cover->products[false][0].value;
    int output = sat_add_variable(search->sat);
    for (int value = 0; value < 2; value++)
        for (int i = 0; i < cover->counts[value]; i++) {
            struct product product = cover->products[value][i];
            int clause[LOGIC_MAX_INPUTS + 1] = {output ^ !value}, count = 1;
            for (int k = 0; k < cover->input_count; k++)
                if (product.care >> k & 1)
                    clause[count++] =
                        input_literal(search, gate, copy, k) ^ (product.value >> k & 1);
            sat_add_clause(search->sat, clause, count);
        }
    return output;
}

static void encode_signal(const struct fault_search *search, int index)
{
    const struct signal *signal = &search->model->signals[index];
    struct node *node = &search->nodes[index];
    if (signal->gate == NETLIST_NONE) {
        node->literals[GOOD] = signal->held == SCAN_FREE ? sat_add_variable(search->sat)
                               : signal->held            ? SAT_TRUE
                                                         : SAT_FALSE;
    } else {
        const struct gate *gate = &search->model->gates[signal->gate];
        node->literals[GOOD] = encode_gate(search, signal->gate, GOOD);
        node->is_affected = signal->gate == search->site.gate;
        for (int k = 0; k < gate->cover->input_count; k++)
            node->is_affected |= search->nodes[gate->inputs[k]].is_affected;
    }
    node->literals[FAULTY] =
        node->is_affected ? encode_gate(search, signal->gate, FAULTY) : node->literals[GOOD];
}

/* A signal on the path differs, and unless it is observed, so does one that reads it. */
static void encode_path(const struct fault_search *search, int index)
{
    const struct fault_model *model = search->model;
    struct node *node = &search->nodes[index];
    int off_path = SAT_NOT(node->on_path = sat_add_variable(search->sat)), count = 0;
    for (int negated = 0; negated < 2; negated++)
        sat_add_clause(
            search->sat,
            (int[]){off_path, node->literals[GOOD] ^ negated, node->literals[FAULTY] ^ negated}, 3);
    if (model->signals[index].is_observed)
        return;
    search->stack[count++] = off_path;
    SIGNAL_EACH_READER(reader, model, &model->signals[index])
        if (search->nodes[model->gates[reader->gate].output].is_affected)
            search->stack[count++] = search->nodes[model->gates[reader->gate].output].on_path;
    sat_add_clause(search->sat, search->stack, count);
}

static enum sat_answer solve(struct fault_search *search, int start, int max_conflicts)
{
    clear_cone(search);
    sat_clear(search->sat);
    for (int i = 0; i < search->target_count; i++)
        add_to_cone(search, search->targets[i]);
    for (int i = 0; i < search->cone_count; i++)
        encode_signal(search, search->cone[i]);
    for (int i = search->cone_count; i--;)
        if (search->nodes[search->cone[i]].is_affected)
            encode_path(search, search->cone[i]);
    sat_add_clause(search->sat, (int[]){search->nodes[start].on_path}, 1);
    return sat_solve(search->sat, max_conflicts);
}

/* The flag that says that an input's value matters, or NULL if the input is the stuck one. */
static bool *need_of(const struct fault_search *search, int gate, enum copy copy, int position)
{
    struct node *input = &search->nodes[search->model->gates[gate].inputs[position]];
    return is_stuck(search, gate, copy, position)
               ? NULL
               : &input->is_needed[input->is_affected ? copy : GOOD];
}

/* Marks inputs that decide the gate's value, and as few new ones as it can. */
static void justify(const struct fault_search *search, int gate, enum copy copy)
{
    const struct cover *cover = search->model->gates[gate].cover;
    unsigned row = 0, fresh = 0, best = (1U << cover->input_count) - 1;
    for (int k = 0; k < cover->input_count; k++) {
        const bool *need = need_of(search, gate, copy, k);
        row |= (unsigned)sat_value(search->sat, input_literal(search, gate, copy, k)) << k;
        fresh |= (unsigned)(need && !*need) << k;
    }
    for (int value = 0; value < 2; value++)
        for (int i = 0; i < cover->counts[value]; i++) {
            struct product product = cover->products[value][i];
            if (product_holds(product, row) &&
                __builtin_popcount(product.care & fresh) < __builtin_popcount(best & fresh))
                best = product.care;
        }
    for (int k = 0; k < cover->input_count; k++)
        if ((best & fresh) >> k & 1)
            *need_of(search, gate, copy, k) = true;
}

/* Walks back from the first observed difference, to the inputs that cause it. */
static struct cube read_cube(const struct fault_search *search)
{
    const struct signal *signals = search->model->signals;
    int at = 0, count = 0;
    for (;; at++) {
        struct node *node = &search->nodes[search->cone[at]];
        if (signals[search->cone[at]].is_observed && node->is_affected &&
            sat_value(search->sat, node->on_path)) {
            node->is_needed[GOOD] = node->is_needed[FAULTY] = true;
            break;
        }
    }
    for (; at >= 0; at--) {
        const struct signal *signal = &signals[search->cone[at]];
        const struct node *node = &search->nodes[search->cone[at]];
        for (enum copy copy = GOOD; copy <= FAULTY; copy++)
            if (node->is_needed[copy] && signal->gate != NETLIST_NONE &&
                !is_stuck(search, signal->gate, copy, AT_OUTPUT))
                justify(search, signal->gate, copy);
        if (node->is_needed[GOOD] && signal->free_index != NETLIST_NONE)
            search->entries[count++] =
                2 * signal->free_index + sat_value(search->sat, node->literals[GOOD]);
    }
    return (struct cube){search->entries, count};
}

enum sat_answer fault_search_run(struct fault_search *search, int fault, int max_conflicts,
                                 struct cube *cube)
{
    search->site = search->model->sites[FAULT_PIN(fault)];
    search->stuck = FAULT_VALUE(fault) ? SAT_TRUE : SAT_FALSE;
    int start = search->model->gates[search->site.gate].output;
    if (search->nearest[start] == NETLIST_NONE)
        return SAT_UNSATISFIABLE;
    search->targets[0] = search->nearest[start];
    search->target_count = 1;
    enum sat_answer answer = solve(search, start, QUICK_CONFLICTS);
    if (answer != SAT_SATISFIABLE) {
        target_all(search, start);
        answer = solve(search, start, max_conflicts);
    }
    if (answer == SAT_SATISFIABLE)
        *cube = read_cube(search);
    return answer;
}
