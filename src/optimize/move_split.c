/* Takes load off a driver. The sinks are ranked by how critical they are, and those from some rank
 * on get drivers of their own. Doing so again and again builds a tree from its leaves up, since the
 * new drivers are then sinks themselves. */
#include "optimize/moves.h"

#define MAX_CUTS 10
#define MAX_SCOPES 8

/* One way to divide the movable sinks: the first `kept` stay with the driver. */
struct cut {
    int kept;
    struct sinks *staying, *leaving; /* the pins that cannot move are in neither */
};

struct split {
    struct moves *moves;
    int net, count;
    struct sinks *unmovable;
    bool has_unmovable;
    struct cut cuts[MAX_CUTS];
    int cut_count;
};

static void add_cut(struct split *split, int kept)
{
    if (kept >= 0 && kept < split->count && split->cut_count < MAX_CUTS &&
        (!split->cut_count || kept > split->cuts[split->cut_count - 1].kept))
        split->cuts[split->cut_count++].kept = kept;
}

/* The trial's pool must not be begun again while the cuts are in use. */
static void find_cuts(struct split *split)
{
    struct trial *trial = &split->moves->trial;
    const struct graph *graph = trial->timing->graph;
    int count = split->count, *pins = split->moves->pins;
    int ranks[] = {0, 1, 2, 3, count / 8, count / 4, count / 2, count - count / 4, count - 2};
    for (size_t i = 0; i < COUNT(ranks); i++)
        add_cut(split, ranks[i]);
    split->unmovable = trial_new_sinks(trial);
    EACH_PIN_ON(pin, graph, split->net)
        if (!pin_is_movable(graph, pin, trial->scope) && model_pin_of(graph, pin)->is_input) {
            trial_add_pin(trial, split->unmovable, pin);
            split->has_unmovable = true;
        }
    struct sinks *none = trial_new_sinks(trial);
    for (int i = 0, pin = 0; i < split->cut_count; i++) {
        struct cut *cut = &split->cuts[i];
        cut->staying = trial_new_sinks(trial);
        trial_join(trial, cut->staying, i ? cut[-1].staying : none, none, split->net);
        for (; pin < cut->kept; pin++)
            trial_add_pin(trial, cut->staying, pins[pin]);
    }
    for (int i = split->cut_count - 1, pin = count; i >= 0; i--) {
        struct cut *cut = &split->cuts[i];
        cut->leaving = trial_new_sinks(trial);
        trial_join(trial, cut->leaving, i < split->cut_count - 1 ? cut[1].leaving : none, none,
                   split->net);
        while (pin > cut->kept)
            trial_add_pin(trial, cut->leaving, pins[--pin]);
    }
}

static struct sinks *with_unmovable(const struct split *split, const struct sinks *sinks)
{
    struct sinks *all = trial_new_sinks(&split->moves->trial);
    trial_join(&split->moves->trial, all, sinks, split->unmovable, split->net);
    return all;
}

static void send_away(const struct split *split, const struct cut *cut, struct trial_net *to)
{
    to->sinks = cut->leaving;
    to->pins = split->moves->pins + cut->kept;
    to->pin_count = split->count - cut->kept;
}

static float input_capacitance(const struct trial *trial, const struct model *repeater)
{
    return tables_of(trial->timing->scenarios, repeater)->pins->capacitance[EDGE_RISE];
}

/* Whether a cell is about the right size for a load, as far as that can be told without timing. */
static bool suits(const struct trial *trial, const struct model_list *cells, int index, float load)
{
    float gain = load / input_capacitance(trial, cells->items[index]);
    return (gain > 1.5F || index == 0) && (gain < 30 || index >= cells->count - 2);
}

static void try_buffers(struct moves *moves, int copies, float room)
{
    struct layout *layout = &moves->trial.layout;
    const struct model_list *buffers = &moves->models->buffers;
    layout->net_count = 2;
    layout->gate_count = 1;
    for (int i = 0; i < buffers->count && (float)copies * buffers->items[i]->area < room; i++) {
        layout->gates[0] = (struct trial_gate){buffers->items[i], NONE, copies, {0, 1}};
        moves_consider(moves);
    }
}

static void try_inverters(struct moves *moves, int copies, float room)
{
    struct trial *trial = &moves->trial;
    struct layout *layout = &trial->layout;
    const struct model_list *inverters = &moves->models->inverters;
    float load = layout->nets[1].sinks->capacitance[EDGE_RISE] / (float)copies;
    layout->net_count = 3;
    layout->gate_count = 2;
    for (int i = 0; i < inverters->count; i++) {
        const struct model *last = inverters->items[i];
        if ((float)copies * last->area + inverters->items[0]->area >= room ||
            !suits(trial, inverters, i, load))
            continue;
        layout->gates[1] = (struct trial_gate){last, NONE, copies, {2, 1}};
        float middle = (float)copies * input_capacitance(trial, last);
        for (int k = 0; k < inverters->count; k++) {
            layout->gates[0] = (struct trial_gate){inverters->items[k], NONE, 1, {0, 2}};
            if (suits(trial, inverters, k, middle))
                moves_consider(moves);
        }
    }
}

static bool add_repeaters(struct moves *moves, int net, int scope)
{
    struct trial *trial = &moves->trial;
    struct layout *layout = &trial->layout;
    trial_begin(trial, scope);
    trial_add_input(trial, net);
    /* The most that could be gained is with no load at all. */
    for (int i = 0; i < trial->timing->active_count; i++)
        layout->nets[0].sinks[i] =
            (struct sinks){layout->nets[0].sinks[i].need, .max_transition = NO_LIMIT};
    float room = trial->present - trial_floor(trial);
    if (room < 1.5F * moves->unit_area)
        return false;
    struct split split = {moves, net, moves_list_sinks(moves, net, scope, true)};
    find_cuts(&split);
    trial_add_new_net(trial);
    trial_add_new_net(trial);
    moves_open(moves);
    float fanout = trial->timing->graph->blank_net.max_fanout;
    for (const struct cut *cut = split.cuts; cut < split.cuts + split.cut_count; cut++) {
        layout->nets[0].sinks = with_unmovable(&split, cut->staying);
        send_away(&split, cut, &layout->nets[1]);
        int count = layout->nets[1].pin_count, enough = (int)ceilf((float)count / fanout);
        int most = moves->is_simple ? 1 : enough > count / 4 && enough < count ? enough : count / 4;
        for (int copies = 1; copies == 1 || copies <= most;) {
            try_buffers(moves, copies, room);
            if (!moves->is_simple && (count > 2 || !moves->models->buffers.count))
                try_inverters(moves, copies, room);
            int next = copies + (copies + 1) / 2;
            copies = copies < enough && enough < next ? enough : next;
        }
    }
    return moves_commit(moves);
}

static void try_clones(const struct split *split, int output)
{
    struct moves *moves = split->moves;
    struct layout *layout = &moves->trial.layout;
    const struct model *present = layout->gates->model;
    const struct model_list *family = present->family;
    int last = family->count - 1, other = trial_add_new_net(&moves->trial);
    while (last > 0 && family->items[last]->area > present->area)
        last--;
    layout->gate_count = 2;
    layout->gates[1] = layout->gates[0];
    layout->gates[1].gate = NONE;
    layout->gates[1].nets[present->input_count] = other;
    for (const struct cut *cut = split->cuts; cut < split->cuts + split->cut_count; cut++) {
        if (!cut->kept && !split->has_unmovable)
            continue;
        layout->nets[output].sinks = with_unmovable(split, cut->staying);
        send_away(split, cut, &layout->nets[other]);
        for (int own = last ? last - 1 : 0; own <= last; own++)
            for (int copy = last > 2 ? last - 2 : 0; copy <= last; copy++) {
                layout->gates[0].model = family->items[own];
                layout->gates[1].model = family->items[copy];
                moves_consider(moves);
            }
    }
    layout->net_count--;
    layout->gates[0].model = present;
}

/* What cannot leave the net, such as a port, gets a buffer when the driver leaves instead. */
static void try_isolation(const struct split *split, int output)
{
    struct moves *moves = split->moves;
    struct layout *layout = &moves->trial.layout;
    const struct model_list *buffers = &moves->models->buffers;
    int inner = trial_add_new_net(&moves->trial);
    for (int i = 0; i < layout->gates->model->pin_count; i++)
        if (layout->gates->nets[i] == output)
            layout->gates->nets[i] = inner;
    layout->gate_count = 2;
    for (int i = 0; i < 2 && i <= split->cut_count; i++) {
        /* All the sinks that can follow the driver do; or none. */
        bool follow = !i && split->count;
        layout->nets[output].sinks =
            i ? with_unmovable(split, split->cuts->leaving) : split->unmovable;
        layout->nets[inner] = (struct trial_net){NONE, false, trial_new_sinks(&moves->trial)};
        if (follow)
            send_away(split, split->cuts, &layout->nets[inner]);
        for (int k = 0; k < buffers->count; k++) {
            layout->gates[1] = (struct trial_gate){buffers->items[k], NONE, 1, {inner, output}};
            moves_consider(moves);
        }
    }
}

static bool split_driver(struct moves *moves, int net, const struct gate *gate)
{
    struct trial *trial = &moves->trial;
    const struct graph *graph = trial->timing->graph;
    bool may_clone = gate_is_plain(gate, gate->scope) && gate->model->family->count &&
                     graph->nets[net].sink_count > 1 &&
                     trial_stake(trial, net) > 2 * gate->model->area;
    bool may_isolate =
        moves_list_sinks(moves, net, gate->scope, may_clone) < graph->nets[net].sink_count;
    trial_begin(trial, gate->scope);
    if ((!may_clone && !may_isolate) || !trial_add_gate(trial, (int)(gate - graph->gates)))
        return false;
    struct split split = {moves, net, moves_list_sinks(moves, net, gate->scope, true)};
    find_cuts(&split);
    moves_open(moves);
    int output = trial_add_output(trial, net);
    if (may_clone)
        try_clones(&split, output);
    if (may_isolate)
        try_isolation(&split, output);
    return moves_commit(moves);
}

/* The scope of a sink, which is another from one round to the next. */
static int scope_to_visit(const struct moves *moves, int net, int turn)
{
    const struct graph *graph = moves->trial.timing->graph;
    unsigned left = ((unsigned)moves->round * 7919U + (unsigned)turn * 104729U) %
                    (unsigned)graph->nets[net].sink_count;
    EACH_PIN_ON(pin, graph, net)
        if (model_pin_of(graph, pin)->is_input && !left--)
            return gate_of(graph, pin)->scope;
    return 0;
}

static bool spans_scopes(const struct graph *graph, int net, int scope)
{
    EACH_PIN_ON(pin, graph, net)
        if (gate_of(graph, pin)->scope != scope)
            return true;
    return false;
}

bool move_split(struct moves *moves, int net)
{
    const struct graph *graph = moves->trial.timing->graph;
    const struct gate *gate = driver_of(graph, net);
    if (!gate || graph->nets[net].is_frozen || !graph->nets[net].sink_count ||
        trial_stake(&moves->trial, net) < 2 * moves->unit_area)
        return false;
    int scope = gate->scope;
    if (add_repeaters(moves, net, scope))
        return true;
    bool has_changed = false;
    if (spans_scopes(graph, net, scope))
        for (int turn = 0, idle = 0; idle < MAX_SCOPES && idle < graph->nets[net].sink_count;
             turn++) {
            int other = scope_to_visit(moves, net, turn);
            bool helps = other != scope && add_repeaters(moves, net, other);
            has_changed |= helps;
            idle = helps ? 0 : idle + 1;
        }
    return has_changed || (!moves->is_simple && split_driver(moves, net, gate));
}
