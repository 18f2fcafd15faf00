#include "optimize/moves.h"

/* How many cells to either side of the present one, by area, are tried in one go. */
#define REACH 3

static void try_cells(struct moves *moves, const struct model *present)
{
    const struct model_list *family = present->family;
    int at = 0;
    while (at < family->count && family->items[at] != present &&
           family->items[at]->area <= present->area)
        at++;
    int reach = moves->offer ? family->count : REACH;
    for (int i = at > reach ? at - reach : 0; i < family->count && i <= at + reach; i++) {
        moves->trial.layout.gates->model = family->items[i];
        if (family->items[i] != present)
            moves_consider(moves);
    }
    moves->trial.layout.gates->model = moves->has_best ? moves->best.gates->model : present;
}

static void try_swaps(struct moves *moves)
{
    struct trial_gate *gate = moves->trial.layout.gates;
    for (int i = 0; i < gate->model->swap_count; i++) {
        struct trial_gate before = *gate;
        for (int pin = 0; pin < gate->model->input_count; pin++)
            gate->nets[pin] = before.nets[gate->model->swaps[i].inputs[pin]];
        if (!moves_consider(moves))
            *gate = before;
    }
}

bool move_resize(struct moves *moves, int net)
{
    struct trial *trial = &moves->trial;
    const struct graph *graph = trial->timing->graph;
    const struct gate *gate = driver_of(graph, net);
    if (!gate || gate->freedom > GATE_SIZE_ONLY || !gate->model->family->count)
        return false;
    bool may_swap = gate->freedom == GATE_FREE && gate->model->swap_count && !moves->is_simple;
    bool is_smallest = gate->model->area <= gate->model->family->items[0]->area;
    float stake = trial_stake(trial, net);
    if ((is_smallest && stake < 5 * moves->least_gain) ||
        (!may_swap && gate->model->family->count == 1 && gate->model->use == MODEL_USABLE))
        return false;
    trial_begin(trial, gate->scope);
    if (!trial_add_gate(trial, (int)(gate - graph->gates)))
        return false;
    moves_open(moves);
    try_cells(moves, gate->model);
    if (may_swap && stake >= 5 * moves->least_gain)
        try_swaps(moves);
    return moves_commit(moves);
}
