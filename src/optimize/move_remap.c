/* Builds a net's function anew from up to four nets before it. A mapper chooses cells without
 * knowing their loads or which paths will be critical; here both are known. */
#include "optimize/moves.h"
#include "optimize/templates.h"

#define MAX_CONE 4
#define MAX_LEAVES (TEMPLATE_LEAVES + 1)
#define MAX_CUTS 24
/* How many of a net's pins are searched for an inverter. */
#define MAX_LOOKS 12
#define TRIALS_PER_CUT 3

/* The gates between some nets and the root, which is the first. */
struct cut {
    int gates[MAX_CONE], gate_count;
    int leaves[MAX_LEAVES], leaf_count;
    unsigned freed; /* a bit for each gate that only the root needs */
    int complements[TEMPLATE_LEAVES];
};

struct choice {
    struct cut cut;
    const struct template *template;
    int size; /* of the last gate, in its family */
};

struct remap {
    struct moves *moves;
    const struct graph *graph;
    int net, scope, cuts_left, size;
    float stake, best_gain;
    struct choice best;
};

static int output_of(const struct graph *graph, int gate)
{
    return net_at(graph, &graph->gates[gate], graph->gates[gate].model->input_count);
}

static int place_among(const int *items, int count, int item)
{
    while (count-- && items[count] != item)
        continue;
    return count;
}

static uint64_t function_at(const struct graph *graph, const struct cut *cut, int net)
{
    int leaf = place_among(cut->leaves, cut->leaf_count, net);
    if (leaf >= 0)
        return rows_of_input(leaf);
    const struct gate *gate = driver_of(graph, net);
    uint64_t inputs[MAX_GATE_INPUTS];
    int count = gate->model->input_count;
    for (int i = 0; i < count; i++)
        inputs[i] = function_at(graph, cut, net_at(graph, gate, i));
    return function_of(gate->model->pins[count].function, inputs, count);
}

static bool is_freed(const struct cut *cut, int gate)
{
    int place = place_among(cut->gates, cut->gate_count, gate);
    return place >= 0 && cut->freed >> place & 1;
}

/* Gives the area of those gates. */
static float find_freed(const struct graph *graph, struct cut *cut)
{
    float area = graph->gates[cut->gates[0]].model->area;
    cut->freed = 1;
    for (int i = 1; i < cut->gate_count; i++) {
        int net = output_of(graph, cut->gates[i]);
        bool is_needed = cut->freed >> i & 1 || graph->nets[net].sink_count > MAX_CONE;
        for (int pin = graph->nets[net].first_pin; pin != NONE && !is_needed;
             pin = graph->pins[pin].next)
            is_needed = pin != graph->nets[net].driver && !is_freed(cut, graph->pins[pin].gate);
        if (!is_needed) {
            cut->freed |= 1U << i;
            area += graph->gates[cut->gates[i]].model->area;
            i = 0;
        }
    }
    return area;
}

static int find_complement(const struct remap *remap, const struct cut *cut, int net)
{
    const struct graph *graph = remap->graph;
    const struct gate *driver = driver_of(graph, net);
    if (gate_is_plain(driver, remap->scope) && driver->model->is_inverter) {
        int input = net_at(graph, driver, 0);
        if (!driver_of(graph, input) || !is_freed(cut, graph->pins[graph->nets[input].driver].gate))
            return input;
    }
    int looks = 0;
    for (int pin = graph->nets[net].first_pin; pin != NONE && looks++ < MAX_LOOKS;
         pin = graph->pins[pin].next) {
        const struct gate *gate = gate_of(graph, pin);
        if (gate->model->is_inverter && gate != driver && gate_is_plain(gate, remap->scope) &&
            !is_freed(cut, graph->pins[pin].gate))
            return output_of(graph, graph->pins[pin].gate);
    }
    return NONE;
}

/* The place in the trial of a leaf or its complement, with an inverter if there is none. */
static int lay_out_input(const struct remap *remap, const struct cut *cut, int input)
{
    struct trial *trial = &remap->moves->trial;
    int leaf = input / 2 < cut->leaf_count ? input / 2 : 0;
    if (input % 2 && cut->complements[leaf] != NONE)
        return trial_add_input(trial, cut->complements[leaf]);
    int plain = trial_add_input(trial, cut->leaves[leaf]);
    if (input % 2 == 0)
        return plain;
    int inverted = trial_add_new_net(trial);
    trial->layout.gates[trial->layout.gate_count++] =
        (struct trial_gate){remap->moves->models->inverters.items[0], NONE, 1, {plain, inverted}};
    return inverted;
}

static void lay_out(const struct remap *remap, const struct choice *choice)
{
    struct trial *trial = &remap->moves->trial;
    const struct cut *cut = &choice->cut;
    const struct template *template = choice->template;
    trial_begin(trial, remap->scope);
    for (int i = 0; i < cut->gate_count; i++)
        if (cut->freed >> i & 1)
            trial_remove(trial, cut->gates[i]);
    for (int i = 0; i < trial->removed_count; i++) {
        const struct gate *gate = &remap->graph->gates[trial->removed[i]];
        for (int pin = 0; pin < gate->model->input_count; pin++) {
            int net = net_at(remap->graph, gate, pin), driver = remap->graph->nets[net].driver;
            if (driver == NONE || !is_freed(cut, remap->graph->pins[driver].gate))
                trial_add_input(trial, net);
        }
    }
    int places[TEMPLATE_INNER + TEMPLATE_GATES];
    for (size_t i = 0; i < COUNT(places); i++)
        places[i] = NONE;
    for (int i = 0; i < template->gate_count; i++) {
        bool is_root = i == template->gate_count - 1;
        struct trial_gate gate = {template->gates[i]->family->items[is_root ? choice->size : 0],
                                  NONE, 1};
        for (int pin = 0; pin < gate.model->input_count; pin++) {
            int *place = &places[template->inputs[i][pin]];
            gate.nets[pin] = *place =
                *place != NONE ? *place : lay_out_input(remap, cut, template->inputs[i][pin]);
        }
        gate.nets[gate.model->input_count] = places[TEMPLATE_INNER + i] =
            is_root ? trial_add_output(trial, remap->net) : trial_add_new_net(trial);
        trial->layout.gates[trial->layout.gate_count++] = gate;
    }
}

static void consider(struct remap *remap, struct choice *choice)
{
    struct trial *trial = &remap->moves->trial;
    const struct model_list *family =
        choice->template->gates[choice->template->gate_count - 1]->family;
    choice->size = 0;
    lay_out(remap, choice);
    float present = trial->present * 0.999F;
    int largest = remap->size + (remap->stake > 4 * remap->moves->unit_area);
    for (int size = remap->size ? remap->size - 1 : 0; size <= largest; size++) {
        choice->size = size < family->count ? size : family->count - 1;
        trial->layout.gates[trial->layout.gate_count - 1].model = family->items[choice->size];
        float gain = present - trial_cost(trial, present - remap->best_gain);
        if (gain > remap->best_gain) {
            remap->best_gain = gain;
            remap->best = *choice;
        }
        if (size >= family->count - 1)
            break;
    }
}

/* Whether the template is the root gate as it is. */
static bool is_present(const struct graph *graph, const struct cut *cut,
                       const struct template *template)
{
    return template->gate_count == 1 && cut->gate_count == 1 && !template->inverted &&
           graph->gates[cut->gates[0]].model->family == template->gates[0]->family;
}

static void try_cut(struct remap *remap, struct cut cut)
{
    struct moves *moves = remap->moves;
    const struct graph *graph = remap->graph;
    float budget = find_freed(graph, &cut) + remap->stake / 3;
    const struct template_list *matches =
        templates_find(moves->templates, (uint16_t)function_at(graph, &cut, remap->net));
    unsigned missing = 0;
    bool is_prepared = false;
    /* On a critical path any template may be the fastest, so each round looks at others. */
    int first = remap->stake > moves->unit_area && matches->count
                    ? moves->round * TRIALS_PER_CUT % matches->count
                    : 0;
    for (int i = 0, tried = 0; i < matches->count && tried < TRIALS_PER_CUT; i++) {
        const struct template *template = &matches->items[(first + i) % matches->count];
        if (template->area >= budget - remap->best_gain || is_present(graph, &cut, template))
            continue;
        for (int leaf = 0; !is_prepared && leaf < TEMPLATE_LEAVES; leaf++) {
            cut.complements[leaf] =
                leaf < cut.leaf_count ? find_complement(remap, &cut, cut.leaves[leaf]) : NONE;
            missing |= (unsigned)(cut.complements[leaf] == NONE) << leaf;
        }
        is_prepared = true;
        float inverters = (float)__builtin_popcount(template->inverted & missing);
        if (template->area + inverters * moves->models->inverters.items[0]->area >=
            budget - remap->best_gain)
            continue;
        /* The nets may have changed since they were timed. */
        for (int k = cut.gate_count - 1; !tried && k >= 0; k--)
            timing_update_signal(moves->trial.timing, output_of(graph, cut.gates[k]));
        tried++;
        consider(remap, &(struct choice){cut, template});
    }
}

/* Takes the gate that drives a leaf into the cut, unless that makes too many leaves. */
static bool widen(const struct remap *remap, struct cut *cut, int leaf)
{
    const struct graph *graph = remap->graph;
    const struct gate *gate = driver_of(graph, cut->leaves[leaf]);
    if (!gate_is_plain(gate, remap->scope) || cut->gate_count == MAX_CONE ||
        !gate->model->input_count)
        return false;
    cut->gates[cut->gate_count++] = (int)(gate - graph->gates);
    memmove(cut->leaves + leaf, cut->leaves + leaf + 1,
            (size_t)(--cut->leaf_count - leaf) * sizeof(int));
    for (int i = 0; i < gate->model->input_count; i++) {
        int net = net_at(graph, gate, i), driver = graph->nets[net].driver;
        if (place_among(cut->leaves, cut->leaf_count, net) >= 0 ||
            (driver != NONE &&
             place_among(cut->gates, cut->gate_count, graph->pins[driver].gate) >= 0))
            continue;
        if (cut->leaf_count == MAX_LEAVES)
            return false;
        cut->leaves[cut->leaf_count++] = net;
    }
    return true;
}

/* Only leaves from `first` on are widened, so that each cut comes once. Off the critical paths, a
 * gate that many others need is not worth taking in. */
static void visit(struct remap *remap, const struct cut *cut, int first)
{
    if (cut->gate_count && cut->leaf_count <= TEMPLATE_LEAVES) {
        remap->cuts_left--;
        try_cut(remap, *cut);
    }
    for (int leaf = first; leaf < cut->leaf_count && remap->cuts_left > 0; leaf++) {
        struct cut wider = *cut;
        int most = remap->stake > remap->moves->unit_area ? 8 : 2;
        if ((!cut->gate_count || remap->graph->nets[cut->leaves[leaf]].sink_count <= most) &&
            widen(remap, &wider, leaf))
            visit(remap, &wider, leaf);
    }
}

bool move_remap(struct moves *moves, int net)
{
    const struct graph *graph = moves->trial.timing->graph;
    const struct gate *gate = driver_of(graph, net);
    if (!gate || !gate_is_plain(gate, gate->scope) || !moves->models->inverters.count ||
        moves->trial.timing->scenarios->nets[net].level != LEVEL_VARIES)
        return false;
    moves->templates = moves->templates ?: templates_make(moves->models);
    struct remap remap = {moves,
                          graph,
                          net,
                          gate->scope,
                          MAX_CUTS,
                          .stake = trial_stake(&moves->trial, net),
                          .best_gain = 2 * moves->least_gain};
    const struct model_list *family = gate->model->family;
    while (remap.size < family->count - 1 && family->items[remap.size]->area < gate->model->area)
        remap.size++;
    visit(&remap, &(struct cut){.leaves = {net}, .leaf_count = 1}, 0);
    if (!remap.best.template)
        return false;
    lay_out(&remap, &remap.best);
    trial_commit(&moves->trial);
    return true;
}
