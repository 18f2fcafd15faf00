/* A fault is detected where it changes its gate's output and a change of that signal is seen. Where
 * a change is seen is worked out once for each signal. Only a signal that fans out needs events to
 * be simulated for that; any other is seen where its one reader passes the change on and is seen.
 */
#include "atpg/fault_simulator.h"

#include <string.h>

struct fault_simulator {
    const struct fault_model *model;
    /* By signal. The faulty values equal the good ones except during a propagation. */
    uint64_t *good, *faulty, *seen;
    bool *has_seen, *is_queued;
    /* The signals that wait to be evaluated, as one list for each level. 0 ends a list. */
    int *first_queued, *next_queued, queued_count;
    int *changed, *path;
};

struct fault_simulator *fault_simulator_new(const struct fault_model *model)
{
    struct network *network = model->scan->network;
    int count = model->signal_count;
    struct fault_simulator *simulator = NETWORK_NEW(network, struct fault_simulator, 1);
    *simulator = (struct fault_simulator){
        .model = model,
        .good = NETWORK_NEW(network, uint64_t, count),
        .faulty = NETWORK_NEW(network, uint64_t, count),
        .seen = NETWORK_NEW(network, uint64_t, count),
        .has_seen = NETWORK_NEW(network, bool, count),
        .is_queued = NETWORK_NEW(network, bool, count),
        .first_queued = NETWORK_NEW(network, int, model->level_count),
        .next_queued = NETWORK_NEW(network, int, count),
        .changed = NETWORK_NEW(network, int, count),
        .path = NETWORK_NEW(network, int, count),
    };
    return simulator;
}

/* The gate's value, with `value` at the input `position` unless that is AT_OUTPUT. */
static uint64_t evaluate(const struct gate *gate, const uint64_t *values, int position,
                         uint64_t value)
{
    uint64_t inputs[LOGIC_MAX_INPUTS];
    for (int i = 0; i < gate->cover->input_count; i++)
        inputs[i] = i == position ? value : values[gate->inputs[i]];
    return cover_simulate(gate->cover, inputs);
}

const uint64_t *fault_simulator_load(struct fault_simulator *simulator, const uint64_t *inputs)
{
    const struct fault_model *model = simulator->model;
    for (int i = 0; i < model->signal_count; i++) {
        const struct signal *signal = &model->signals[i];
        simulator->good[i] = signal->free_index != NETLIST_NONE ? inputs[signal->free_index]
                                                                : -(uint64_t)(signal->held == 1);
        simulator->has_seen[i] = signal->is_observed;
        simulator->seen[i] = UINT64_MAX;
    }
    for (const struct gate *gate = model->gates; gate < model->gates + model->gate_count; gate++)
        simulator->good[gate->output] = evaluate(gate, simulator->good, AT_OUTPUT, 0);
    memcpy(simulator->faulty, simulator->good, (size_t)model->signal_count * sizeof(uint64_t));
    return simulator->good;
}

static void queue_readers(struct fault_simulator *simulator, int signal)
{
    const struct fault_model *model = simulator->model;
    SIGNAL_EACH_READER(reader, model, &model->signals[signal]) {
        int output = model->gates[reader->gate].output;
        if (simulator->is_queued[output])
            continue;
        int *first = &simulator->first_queued[model->signals[output].level];
        simulator->is_queued[output] = true;
        simulator->next_queued[output] = *first;
        *first = output;
        simulator->queued_count++;
    }
}

/* Inverts a signal, and follows the change until it dies out or has been seen in every pattern. */
static uint64_t propagate(struct fault_simulator *simulator, int start)
{
    const struct fault_model *model = simulator->model;
    uint64_t seen = 0, *faulty = simulator->faulty;
    int changed_count = 0;
    faulty[simulator->changed[changed_count++] = start] ^= UINT64_MAX;
    queue_readers(simulator, start);
    for (int level = model->signals[start].level; simulator->queued_count;) {
        while (!simulator->first_queued[level])
            level++;
        int signal = simulator->first_queued[level];
        simulator->first_queued[level] = simulator->next_queued[signal];
        simulator->is_queued[signal] = false;
        simulator->queued_count--;
        const struct gate *gate = &model->gates[model->signals[signal].gate];
        uint64_t change = (evaluate(gate, faulty, AT_OUTPUT, 0) ^ faulty[signal]) & ~seen;
        if (!change)
            continue;
        /* With no other event left, all that follows is the effect of this signal alone. */
        if (model->signals[signal].is_observed ||
            (!simulator->queued_count && simulator->has_seen[signal])) {
            seen |= change & simulator->seen[signal];
            continue;
        }
        faulty[simulator->changed[changed_count++] = signal] ^= change;
        queue_readers(simulator, signal);
    }
    for (int i = 0; i < changed_count; i++)
        faulty[simulator->changed[i]] = simulator->good[simulator->changed[i]];
    return seen;
}

/* The patterns in which a change of the signal is seen. */
static uint64_t observability(struct fault_simulator *simulator, int signal)
{
    const struct fault_model *model = simulator->model;
    int length = 0;
    while (!simulator->has_seen[signal] && model->signals[signal].reader_count == 1) {
        simulator->path[length++] = signal;
        signal = model->gates[model->readers[model->signals[signal].first_reader].gate].output;
    }
    uint64_t seen =
        simulator->has_seen[signal] ? simulator->seen[signal] : propagate(simulator, signal);
    for (;;) {
        simulator->seen[signal] = seen;
        simulator->has_seen[signal] = true;
        if (!length)
            return seen;
        signal = simulator->path[--length];
        struct site reader = model->readers[model->signals[signal].first_reader];
        const struct gate *gate = &model->gates[reader.gate];
        seen &= evaluate(gate, simulator->good, reader.position, ~simulator->good[signal]) ^
                simulator->good[gate->output];
    }
}

uint64_t fault_simulator_detect(struct fault_simulator *simulator, int fault)
{
    struct site site = simulator->model->sites[FAULT_PIN(fault)];
    const struct gate *gate = &simulator->model->gates[site.gate];
    uint64_t value = -(uint64_t)FAULT_VALUE(fault);
    if (site.position != AT_OUTPUT)
        value = evaluate(gate, simulator->good, site.position, value);
    uint64_t change = value ^ simulator->good[gate->output];
    return change ? change & observability(simulator, gate->output) : 0;
}
