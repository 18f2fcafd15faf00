/* Gate-level netlists, for the adapters. */
#include "base/fs.h"
#include "base/str.h"
#include "design_cli/program.h"

/* Checks what a timer would let by, and gives for each file the one that the timer should read:
 * the file itself, or a copy in the folder. */
json_t *command_timer(const struct request *request, struct error *err)
{
    AUTO_LIBRARY(library);
    AUTO_NETLIST(netlist);
    library.any_corner = netlist.allows_black_boxes = true;
    if (!request_read_library(request, 1, &library, err) ||
        !request_read_netlist(request, &library, &netlist, err) ||
        !netlist_check_drivers(&netlist, err))
        return NULL;
    const char *folder = json_string_value(json_array_get(request->words, 0));
    AUTO_JSON json_t *paths = json_array();
    for (int i = 0; i < netlist.source.file_count; i++) {
        const struct verilog_file *file = &netlist.source.files[i];
        AUTO_FREE char *copy = file->span_count ? xasprintf("%s/rewritten-%d.v", folder, i) : NULL;
        AUTO_BUF(text);
        if (copy) {
            verilog_write_plain(&text, file);
            if (!fs_replace(copy, text.data, text.length, 0644, err))
                return NULL;
        }
        json_array_append_new(paths, json_from_text(copy ?: file->name));
    }
    return TAKE(paths);
}

/* A wire as [name, bit or null], and a constant as its value. */
static json_t *wire_of(const struct netlist *netlist, int net, int index)
{
    if (index == NETLIST_NONE)
        return json_integer(net);
    const struct netlist_wire *wire = &netlist->wires[index];
    return json_make("[oo?]", json_from_text(wire->name),
                     wire->is_bus ? json_integer(wire->bit) : NULL);
}

static json_t *gate_of(const struct netlist *netlist, const struct netlist_instance *instance)
{
    json_t *pins = json_array();
    INSTANCE_EACH_PIN(pin, netlist, instance)
        if (pin->net != NETLIST_NONE)
            json_array_append_new(
                pins, json_make("[oo]", json_from_text(pin->pin->name),
                                wire_of(netlist, pin->net, netlist->nets[pin->net].wire)));
    return json_make("[ooo]", json_from_text(instance->name), json_from_text(instance->cell->name),
                     pins);
}

/* One module, for adapters that know their cells from LEF. Every instance in it is taken for a
 * cell. A port that is tied, or lies on the net of another, is given as an assignment. */
json_t *command_gates(const struct request *request, struct error *err)
{
    static const char *const directions[] = {"wire", "input", "output", "inout"};
    AUTO_LIBRARY(none);
    AUTO_NETLIST(netlist);
    netlist.allows_black_boxes = true;
    JSON_EACH(path, request->netlists)
        if (!netlist_read(&netlist, json_string_value(path), err))
            return NULL;
    const char *top = json_string_value(json_array_get(request->words, 0));
    for (int i = 0; i < netlist.source.type_count; i++)
        if (!str_eq(netlist.source.types[i].name, top))
            netlist.source.types[i].module = NULL;
    if (!netlist_link(&netlist, &none, top, err))
        return NULL;
    json_t *ports = json_array(), *gates = json_array(), *assigns = json_array();
    for (int i = 0; i < netlist.port_count; i++) {
        const struct netlist_port *port = &netlist.ports[i];
        json_array_append_new(
            ports, json_make("[oso?]", json_from_text(port->name), directions[port->direction],
                             port->is_bus ? json_make("[ii]", port->left, port->right) : NULL));
        for (int wire = port->first_wire; wire < port->first_wire + port->width; wire++) {
            int net = netlist.wires[wire].net;
            if (netlist.nets[net].wire != wire)
                json_array_append_new(assigns,
                                      json_make("[oo]", wire_of(&netlist, net, wire),
                                                wire_of(&netlist, net, netlist.nets[net].wire)));
        }
    }
    for (int i = 0; i < netlist.instance_count; i++)
        json_array_append_new(gates, gate_of(&netlist, &netlist.instances[i]));
    return json_make("{so so so}", "ports", ports, "gates", gates, "assigns", assigns);
}
