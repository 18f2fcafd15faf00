#include "atpg/scan_cell.h"

#include "base/str.h"

/* Bit r is the value when the enable, the scan input and the data are the bits of r. */
#define MULTIPLEXER 0xD8

static bool find_multiplexer(const struct logic *logic, struct scan_pins *pins)
{
    struct logic_inputs found = {0};
    if (!logic || !logic_collect(logic, &found) || found.count != 3)
        return false;
    for (unsigned order = 0; order < 6; order++) {
        unsigned enable = order / 2, scan_in = (enable + 1 + order % 2) % 3, table = 0;
        struct logic_inputs inputs = {
            {found.names[enable], found.names[scan_in], found.names[3 - enable - scan_in]}, 3};
        for (unsigned row = 0; row < 8; row++)
            table |= (unsigned)logic_value(logic, &inputs, row) << row;
        *pins = (struct scan_pins){inputs.names[0], inputs.names[1], inputs.names[2]};
        if (table == MULTIPLEXER)
            return true;
    }
    return false;
}

static bool is_input(const struct cell *cell, const char *name)
{
    const struct pin *pin = name ? cell_pin(cell, name) : NULL;
    return pin && pin->direction == PIN_INPUT && !pin->is_bus;
}

bool scan_cell_pins(const struct cell *cell, struct scan_pins *pins)
{
    const struct storage *bit = cell->storage;
    if (!cell->has_model || !bit || bit->next || bit->is_latch || !bit->clock ||
        cell_count_pins(cell, PIN_INOUT) || !find_multiplexer(bit->data, pins))
        return false;
    unsigned inputs = 3, outputs[2] = {0};
    const struct logic *controls[] = {bit->clock, bit->clear, bit->preset};
    for (size_t i = 0; i < COUNT(controls); i++) {
        if (controls[i] && !is_input(cell, logic_literal(controls[i]).name))
            return false;
        inputs += controls[i] != NULL;
    }
    CELL_EACH_PIN(pin, cell) {
        struct literal shown = cell_shown_state(cell, pin);
        if (pin->direction == PIN_OUTPUT &&
            (!shown.name || pin->three_state || outputs[shown.inverted]++))
            return false;
    }
    return is_input(cell, pins->enable) && is_input(cell, pins->scan_in) &&
           is_input(cell, pins->data) && inputs == cell_count_pins(cell, PIN_INPUT) &&
           outputs[false] + outputs[true];
}

/* The scan cell's pin that does the job of a plain flip-flop's pin, or NULL. */
static const char *counterpart(const struct cell *plain, const struct pin *pin,
                               const struct cell *scan_cell, const struct scan_pins *pins)
{
    const struct storage *from = plain->storage, *to = scan_cell->storage;
    if (pin->direction == PIN_OUTPUT) {
        CELL_EACH_PIN(other, scan_cell)
            if (other->direction == PIN_OUTPUT && cell_shown_state(scan_cell, other).inverted ==
                                                      cell_shown_state(plain, pin).inverted)
                return other->name;
        return NULL;
    }
    const struct literal jobs[][2] = {
        {logic_literal(from->data), {pins->data, false}},
        {logic_literal(from->clock), logic_literal(to->clock)},
        {logic_literal(from->clear), logic_literal(to->clear)},
        {logic_literal(from->preset), logic_literal(to->preset)},
    };
    for (size_t i = 0; i < COUNT(jobs); i++)
        if (str_eq(jobs[i][0].name, pin->name))
            return jobs[i][0].inverted == jobs[i][1].inverted ? jobs[i][1].name : NULL;
    return NULL;
}

static bool stands_in(const struct cell *scan_cell, const struct cell *plain)
{
    struct scan_pins pins;
    if (!scan_cell_pins(scan_cell, &pins) ||
        cell_count_pins(scan_cell, PIN_INPUT) != cell_count_pins(plain, PIN_INPUT) + 2 ||
        scan_cell->storage->state_if_both != plain->storage->state_if_both ||
        scan_cell->storage->inverse_if_both != plain->storage->inverse_if_both)
        return false;
    CELL_EACH_PIN(pin, plain)
        if (pin->direction != PIN_INTERNAL && !counterpart(plain, pin, scan_cell, &pins))
            return false;
    return true;
}

const struct cell *scan_cell_for(const struct cell_rules *rules, const struct cell *plain)
{
    const struct cell *best = NULL;
    LIBRARY_EACH(cell, rules->library)
        if ((!best || cell->area < best->area) && stands_in(cell, plain) &&
            !cell_unfit(rules, cell))
            best = cell;
    return best;
}

/* An instance's pins lie side by side, so a new one is made, and then takes the old one's place. */
void scan_cell_swap(struct netlist *netlist, int instance, const struct cell *scan_cell)
{
    struct scan_pins pins = {0};
    scan_cell_pins(scan_cell, &pins);
    const struct netlist_instance old = netlist->instances[instance];
    int added = netlist_add_instance(netlist, old.scope, old.name, scan_cell);
    for (int i = old.first_pin; i < old.first_pin + old.pin_count; i++) {
        const struct netlist_pin from = netlist->pins[i];
        if (from.net == NETLIST_NONE)
            continue;
        netlist_connect(netlist, i, NETLIST_NONE);
        const struct netlist_pin *to =
            netlist_find_pin(netlist, &netlist->instances[added],
                             from.pin->direction == PIN_INTERNAL
                                 ? from.pin->name
                                 : counterpart(old.cell, from.pin, scan_cell, &pins));
        netlist_connect(
            netlist, to ? (int)(to - netlist->pins) : netlist_add_pin(netlist, from.pin), from.net);
    }
    netlist->instances[instance] = netlist->instances[--netlist->instance_count];
    INSTANCE_EACH_PIN(pin, netlist, &netlist->instances[instance])
        pin->instance = instance;
}
