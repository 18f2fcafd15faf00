#include "optimize/changes.h"

#include "design/name_table.h"

struct changes {
    const struct graph *before, *after;
    json_t *nets;
    /* A net that crosses modules is another net in each, so they are listed by net and scope. */
    struct name_table places;
    struct arena arena;
    int *members; /* a gate of each scope */
};

static json_t *describe_net(const struct changes *changes, int net, int scope)
{
    const struct graph *before = changes->before;
    for (int pin = net < before->net_count ? before->nets[net].first_pin : NONE; pin != NONE;
         pin = before->pins[pin].next)
        if (gate_of(before, pin)->scope == scope)
            return json_make("[is]", before->pins[pin].gate, model_pin_of(before, pin)->name);
    /* A move only ever joins a pin to a net that is in its scope already. */
    if (net < before->net_count)
        abort();
    return json_make("[i]", changes->members[scope]);
}

static int place_of(struct changes *changes, int net, int scope)
{
    char key[32];
    int length = snprintf(key, sizeof key, "%d %d", net, scope);
    struct name_entry *entry =
        name_table_add(&changes->places, &changes->arena, key, (size_t)length);
    if (entry->value < 0) {
        entry->value = (int)json_array_size(changes->nets);
        json_array_append_new(changes->nets, describe_net(changes, net, scope));
    }
    return entry->value;
}

/* NULL if the gate is as it was. */
static json_t *describe_gate(struct changes *changes, int number)
{
    const struct gate *gate = &changes->after->gates[number];
    const struct gate *old =
        number < changes->before->gate_count ? &changes->before->gates[number] : NULL;
    if (!gate->model)
        return old ? json_make("[is]", number, "") : NULL;
    json_t *moves = NULL;
    for (int i = 0; i < gate->model->pin_count; i++) {
        int net = net_at(changes->after, gate, i);
        if (old && net == net_at(changes->before, old, i))
            continue;
        moves = moves ?: json_array();
        json_array_append_new(moves, json_string(gate->model->pins[i].name));
        json_array_append_new(moves, json_integer(place_of(changes, net, gate->scope)));
    }
    if (old && old->model == gate->model && !moves)
        return NULL;
    return json_make("[iso]", old ? number : -1 - changes->members[gate->scope], gate->model->name,
                     moves ?: json_array());
}

json_t *changes_between(const struct graph *before, const struct graph *after)
{
    AUTO_FREE int *members = xcalloc((size_t)before->gate_count + 1, sizeof *members);
    for (int gate = 0; gate < before->gate_count; gate++)
        members[before->gates[gate].scope] = gate;
    struct changes changes = {before, after, json_array(), .members = members};
    json_t *gates = json_array(), *dropped = json_array();
    for (int gate = 0; gate < after->gate_count; gate++) {
        json_t *change = describe_gate(&changes, gate);
        if (change)
            json_array_append_new(gates, change);
    }
    for (int net = 0; net < before->net_count; net++) {
        const struct net *old = &before->nets[net];
        if (old->driver != NONE && !old->is_open && after->nets[net].first_pin == NONE)
            json_array_append_new(
                dropped,
                json_integer(place_of(&changes, net, gate_of(before, old->driver)->scope)));
    }
    name_table_free(&changes.places);
    arena_free(&changes.arena);
    return json_make("{so so so}", "nets", changes.nets, "gates", gates, "dropped", dropped);
}
