/* A cell's pins, buses and bundles. */
#include "base/str.h"
#include "design/library_reader.h"

#include <math.h>
#include <stdint.h>

#define MAX_BUS_INDEX 1e6

/* A macro may have tens of thousands of pins, so while they are read they have an index. */
struct pin_list {
    struct cell *cell;
    struct pin **tail;
    json_t *addresses;
};

struct member {
    struct arena *arena;
    const struct cell *cell;
    unsigned number;
};

static const char *member_name(const char *name, void *context)
{
    const struct member *member = context;
    for (const struct liberty *node = member->cell->group->children; node; node = node->next) {
        if (node->form != LIBERTY_GROUP)
            continue;
        bool is_named = str_eq(node->values[0], name);
        if (str_ends(node->name, "_bank") &&
            (is_named || (node->count > 1 && str_eq(node->values[1], name))))
            return arena_printf(member->arena, "%s.%u", name, member->number);
        const struct liberty *members = is_named ? liberty_find(node, "members") : NULL;
        if (members && member->number < members->count)
            return members->values[member->number];
    }
    return name;
}

const struct logic *reader_member_logic(const struct library_reader *reader,
                                        const struct cell *cell, const struct logic *logic,
                                        unsigned member)
{
    return logic_rename(reader->arena, logic, member_name,
                        &(struct member){reader->arena, cell, member});
}

/* Names go on into netlists and into other tools' files. */
static bool check_name(const struct library_reader *reader, const struct liberty *group,
                       const char *name)
{
    bool fits = *name && *name != '$' && *name != '\\' && !str_ends(name, "\\");
    for (const char *at = name; *at; at++)
        fits = fits && *at > ' ' && *at <= '~' && *at != '"';
    return fits ||
           LIBERTY_FAIL(group, reader->err, "no netlist can name a %s '%.60s'", group->name, name);
}

static bool read_direction(const struct library_reader *reader, const struct liberty *group,
                           struct pin *pin)
{
    static const char *const names[] = {"internal", "input", "output", "inout"};
    const struct liberty *found = liberty_find(group, "direction");
    for (size_t i = 0; found && i < COUNT(names); i++)
        if (str_eq(found->values[0], names[i])) {
            pin->direction = (enum direction)i;
            return true;
        }
    return !found || LIBERTY_FAIL(found, reader->err,
                                  "the direction '%.40s' is not input, output, inout or "
                                  "internal",
                                  found->values[0]);
}

/* Sets what `group` says of a pin, over what an outer group has said. */
static bool describe(const struct library_reader *reader, const struct liberty *group,
                     struct pin *pin)
{
    double ns = reader->header->ns, pf = reader->header->pf, *edges = pin->edge_capacitance;
    if (!reader_number(reader, group, "capacitance", pf, &pin->capacitance))
        return false;
    edges[EDGE_RISE] = edges[EDGE_FALL] = pin->capacitance;
    if (!reader_number(reader, group, "rise_capacitance", pf, &edges[EDGE_RISE]) ||
        !reader_number(reader, group, "fall_capacitance", pf, &edges[EDGE_FALL]))
        return false;
    pin->capacitance = pin->capacitance ?: fmax(edges[EDGE_RISE], edges[EDGE_FALL]);
    const char *node = liberty_text(group, "internal_node");
    if (node && !str_eq(node, pin->name))
        pin->function = logic_name(reader->arena, node);
    return read_direction(reader, group, pin) &&
           reader_number(reader, group, "max_capacitance", pf, &pin->max_capacitance) &&
           reader_number(reader, group, "max_transition", ns, &pin->max_transition) &&
           reader_number(reader, group, "max_fanout", 1, &pin->max_fanout) &&
           reader_number(reader, group, "fanout_load", 1, &pin->fanout_load) &&
           reader_logic(reader, group, "state_function", &pin->function) &&
           reader_logic(reader, group, "function", &pin->function) &&
           reader_logic(reader, group, "three_state", &pin->three_state) &&
           reader_add_arcs(reader, group, pin) && reader_add_clock_checks(reader, group, pin) &&
           reader_add_steady_checks(reader, group, pin);
}

/* A pin may be described in more than one group. */
static struct pin *add_pin(const struct library_reader *reader, struct pin_list *pins,
                           const struct liberty *group, const char *name)
{
    if (!check_name(reader, group, name))
        return NULL;
    struct pin *pin = (struct pin *)(intptr_t)json_get_integer(pins->addresses, name, 0);
    if (!pin) {
        *pins->tail = pin = ARENA_NEW(reader->arena, struct pin, 1);
        *pin = (struct pin){name, .fanout_load = reader->header->fanout_load, .group = group};
        pins->tail = &pin->next;
        json_put(pins->addresses, name, json_integer((intptr_t)pin));
    }
    return describe(reader, group, pin) ? pin : NULL;
}

static bool add_pin_group(const struct library_reader *reader, struct pin_list *pins,
                          const struct liberty *group)
{
    for (unsigned i = 0; i < group->count; i++)
        if (!add_pin(reader, pins, group, group->values[i]))
            return false;
    return true;
}

static bool add_bundle(const struct library_reader *reader, struct pin_list *pins,
                       const struct liberty *group)
{
    const struct liberty *members = liberty_find(group, "members");
    for (unsigned i = 0; members && i < members->count; i++) {
        struct pin *pin = add_pin(reader, pins, group, members->values[i]);
        if (!pin)
            return false;
        LIBERTY_EACH(own, group, "pin")
            for (unsigned k = 0; k < own->count; k++)
                if (str_eq(own->values[k], pin->name) && !describe(reader, own, pin))
                    return false;
        pin->function = reader_member_logic(reader, pins->cell, pin->function, i);
        pin->three_state = reader_member_logic(reader, pins->cell, pin->three_state, i);
    }
    return true;
}

static bool read_range(const struct library_reader *reader, const struct cell *cell,
                       struct pin *bus)
{
    const char *name = liberty_text(bus->group, "bus_type") ?: "";
    const struct liberty *type = reader_shared(reader, "type", name);
    LIBERTY_EACH(own, cell->group, "type")
        type = str_eq(own->values[0], name) ? own : type;
    if (!type)
        return LIBERTY_FAIL(bus->group, reader->err,
                            "the bus %.60s has the bus_type '%.60s', which is not defined",
                            bus->name, name);
    double width = 1, from = NAN, to = NAN;
    if (!reader_number(reader, type, "bit_width", 1, &width) ||
        !reader_number(reader, type, "bit_from", 1, &from) ||
        !reader_number(reader, type, "bit_to", 1, &to))
        return false;
    bool falls = liberty_flag(type, "downto");
    from = isnan(from) ? (falls ? width - 1 : 0) : from;
    to = isnan(to) ? (falls ? from - width + 1 : from + width - 1) : to;
    if (fmin(from, to) < 0 || fmax(from, to) > MAX_BUS_INDEX)
        return LIBERTY_FAIL(type, reader->err, "a bus's bits must be numbered from 0 to %.0f",
                            MAX_BUS_INDEX);
    bus->from = (int)from;
    bus->to = (int)to;
    return true;
}

static bool add_bus(const struct library_reader *reader, struct pin_list *pins,
                    const struct liberty *group)
{
    struct pin *bus = add_pin(reader, pins, group, group->values[0]);
    if (!bus)
        return false;
    bus->is_bus = true;
    bus->group = group;
    LIBERTY_EACH(bits, group, "pin")
        if (!describe(reader, bits, bus))
            return false;
    return read_range(reader, pins->cell, bus);
}

bool reader_add_pins(const struct library_reader *reader, struct cell *cell)
{
    if (!check_name(reader, cell->group, cell->name))
        return false;
    AUTO_JSON json_t *addresses = json_object();
    struct pin_list *pins = &(struct pin_list){cell, &cell->pins, addresses};
    for (const struct liberty *node = cell->group->children; node; node = node->next) {
        bool added = node->form != LIBERTY_GROUP    ? true
                     : str_eq(node->name, "pin")    ? add_pin_group(reader, pins, node)
                     : str_eq(node->name, "bus")    ? add_bus(reader, pins, node)
                     : str_eq(node->name, "bundle") ? add_bundle(reader, pins, node)
                                                    : true;
        if (!added)
            return false;
    }
    return true;
}
