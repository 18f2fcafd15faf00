#include "design_cli/scan_report.h"

static json_t *instance_name(const struct netlist *netlist, int instance)
{
    AUTO_BUF(name);
    netlist_path(&name, netlist, netlist->instances[instance].scope,
                 netlist->instances[instance].name, '.');
    return json_from_text(name.data);
}

static json_t *names_of(const struct port_bit *bits, int count)
{
    json_t *names = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(names, json_from_text(bits[i].name));
    return names;
}

static json_t *chain_report(const struct netlist *netlist, const struct scan_chain *chain)
{
    json_t *registers = json_array();
    for (int i = 0; i < chain->length; i++)
        json_array_append_new(registers, instance_name(netlist, chain->flops[i]->pins->instance));
    return json_make("{so so sb so}", "in", json_from_text(chain->in ? chain->in->name : NULL),
                     "out", json_from_text(chain->out->name), "inverted", chain->inverted,
                     "registers", registers);
}

static void add_unscanned(json_t *violations, const struct scan *scan)
{
    const struct network *network = scan->network;
    const struct netlist *netlist = network->netlist;
    AUTO_FREE const char **causes = xcalloc((size_t)netlist->instance_count + 1, sizeof *causes);
    for (int i = 0; i < netlist->instance_count; i++)
        if (cell_has_state(netlist->instances[i].cell))
            causes[i] = "it is not a plain flip-flop";
    for (int i = 0; i < network->flop_count; i++)
        causes[network->flops[i].instance] = "no port clocks it";
    for (int i = 0; i < scan->flop_count; i++)
        causes[scan->flops[i].pins->instance] =
            scan->flops[i].is_scanned ? NULL : "it is on no chain";
    for (int i = 0; i < netlist->instance_count; i++)
        if (causes[i] && instance_has_signals(netlist, &netlist->instances[i]))
            json_array_append_new(violations,
                                  json_make("{ss so ss}", "type", "unscanned_register", "instance",
                                            instance_name(netlist, i), "cause", causes[i]));
}

json_t *scan_report(const struct scan *scan)
{
    const struct network *network = scan->network;
    json_t *clocks = json_array(), *levels = json_object(), *chains = json_array(),
           *violations = json_array();
    for (int i = 0; i < network->input_count; i++) {
        const struct port_bit *input = &network->inputs[i];
        AUTO_JSON json_t *name = json_from_text(input->name);
        int level = input->net == scan->enable ? 1 : scan->idle[input->net];
        if (scan->is_clock[input->net])
            json_array_append(clocks, name);
        if (level != SCAN_FREE)
            json_put(levels, json_string_value(name), json_integer(level));
    }
    for (int i = 0; i < scan->chain_count; i++) {
        const struct scan_chain *chain = &scan->chains[i];
        json_t *report = chain_report(network->netlist, chain);
        json_array_append_new(chains, report);
        if (!chain->in)
            json_array_append_new(
                violations, json_make("{ss si sO?}", "type", "broken_chain", "chain", i, "before",
                                      json_array_get(json_get(report, "registers"),
                                                     (size_t)chain->length - 1)));
    }
    add_unscanned(violations, scan);
    return json_make("{so so so so so so sb}", "inputs",
                     names_of(network->inputs, network->input_count), "outputs",
                     names_of(network->outputs, network->output_count), "clocks", clocks,
                     "during_shift", levels, "chains", chains, "violations", violations,
                     "has_test_mode", scan->test_mode_count);
}

/* One of the patterns of the block that was last simulated. */
struct pattern {
    const struct fault_model *model;
    const uint64_t *values;
    int index;
};

static char value_of(const struct pattern *pattern, int signal, bool inverted)
{
    if (signal == NETLIST_NONE || !pattern->model->signals[signal].is_known)
        return 'x';
    return "01"[(pattern->values[signal] >> pattern->index & 1) ^ inverted];
}

static json_t *port_values(const struct pattern *pattern, const struct port_bit *bits, int count,
                           bool is_applied)
{
    const struct scan *scan = pattern->model->scan;
    AUTO_BUF(text);
    for (const struct port_bit *bit = bits; bit < bits + count; bit++)
        buf_putc(&text, is_applied && scan->is_clock[bit->net]
                            ? "01"[scan->idle[bit->net]]
                            : value_of(pattern, bit->net, false));
    return json_string(buf_text(&text));
}

static json_t *chain_values(const struct pattern *pattern, bool is_load)
{
    const struct scan *scan = pattern->model->scan;
    const int *signals = is_load ? pattern->model->states : pattern->model->captured;
    json_t *chains = json_array();
    for (const struct scan_chain *chain = scan->chains; chain < scan->chains + scan->chain_count;
         chain++) {
        AUTO_BUF(text);
        for (int i = 0; i < chain->length; i++)
            buf_putc(&text, value_of(pattern, signals[chain->flops[i] - scan->flops],
                                     chain->flops[i]->inverted != (is_load && chain->inverted)));
        json_array_append_new(chains, json_string(buf_text(&text)));
    }
    return chains;
}

static json_t *list_patterns(const struct atpg *atpg)
{
    const struct network *network = atpg->model->scan->network;
    struct pattern pattern = {atpg->model};
    json_t *patterns = json_array();
    for (int i = 0; i < atpg->patterns.count; i++) {
        if (!(pattern.index = i % BLOCK_PATTERNS))
            pattern.values =
                fault_simulator_load(atpg->simulator, atpg->patterns.blocks[i / BLOCK_PATTERNS]);
        json_array_append_new(
            patterns,
            json_make("{so so so so}", "load", chain_values(&pattern, true), "inputs",
                      port_values(&pattern, network->inputs, network->input_count, true), "outputs",
                      port_values(&pattern, network->outputs, network->output_count, false),
                      "unload", chain_values(&pattern, false)));
    }
    return patterns;
}

/* The scanned registers and the outputs whose values no pattern compares. */
static json_t *list_unseen(const struct fault_model *model)
{
    const struct scan *scan = model->scan;
    const struct network *network = scan->network;
    json_t *names = json_array();
    for (int i = 0; i < scan->flop_count; i++)
        if (scan->flops[i].is_scanned && model->captured[i] == NETLIST_NONE)
            json_array_append_new(names,
                                  instance_name(network->netlist, scan->flops[i].pins->instance));
    for (int i = 0; i < network->output_count; i++)
        if (!model->signals[network->outputs[i].net].is_observed)
            json_array_append_new(names, json_from_text(network->outputs[i].name));
    return names;
}

json_t *patterns_report(const struct atpg *atpg, int max_faults)
{
    const struct netlist *netlist = atpg->model->scan->network->netlist;
    int counts[FAULT_STATUS_COUNT] = {0};
    json_t *undetected = json_array();
    for (int fault = 0; fault < 2 * netlist->pin_count; fault++) {
        const struct netlist_pin *pin = &netlist->pins[FAULT_PIN(fault)];
        if (counts[atpg->statuses[fault]]++ < max_faults &&
            atpg->statuses[fault] == FAULT_UNDETECTED)
            json_array_append_new(undetected,
                                  json_make("{so ss si}", "instance",
                                            instance_name(netlist, pin->instance), "pin",
                                            pin->pin->name, "value", FAULT_VALUE(fault)));
    }
    return json_make("{si si si si si so so so}", "faults",
                     2 * netlist->pin_count - counts[FAULT_ABSENT], "detected",
                     counts[FAULT_DETECTED] + counts[FAULT_STOPS_SHIFT], "detected_by_flush",
                     counts[FAULT_STOPS_SHIFT], "redundant", counts[FAULT_REDUNDANT], "undetected",
                     counts[FAULT_UNDETECTED], "undetected_faults", undetected, "unseen",
                     list_unseen(atpg->model), "patterns", list_patterns(atpg));
}
