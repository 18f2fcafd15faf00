/* Writes a netlist as one flat module, whose only buses are its ports. */
#include "base/str.h"
#include "design/netlist.h"

struct writer {
    struct buf *out;
    const struct netlist *netlist;
    const char **nets; /* the text for each net, once it has been chosen */
    struct name_table used;
    struct arena arena;
    struct buf name, text;
    int open_bits;
};

/* Makes `writer->name` one that nothing else has, and gives it as Verilog. */
static const char *claim_name(struct writer *writer)
{
    struct buf *name = &writer->name;
    for (struct name_entry *entry;
         (entry = name_table_add(&writer->used, &writer->arena, name->data, name->length))
             ->value++ >= 0;)
        buf_printf(name, "_%d", entry->value);
    buf_truncate(&writer->text, 0);
    verilog_write_name(&writer->text, name->data);
    buf_truncate(name, 0);
    return arena_text(&writer->arena, writer->text.data, writer->text.length);
}

static const char *port_bit(struct writer *writer, int wire)
{
    const struct netlist_wire *bit = &writer->netlist->wires[wire];
    buf_truncate(&writer->text, 0);
    verilog_write_name(&writer->text, bit->name);
    if (bit->is_bus)
        buf_printf(&writer->text, "[%d]", bit->bit);
    return arena_text(&writer->arena, writer->text.data, writer->text.length);
}

static void write_ports(struct writer *writer)
{
    static const char *const directions[] = {"wire", "input", "output", "inout"};
    const struct netlist *netlist = writer->netlist;
    AUTO_BUF(declarations);
    buf_puts(writer->out, " (");
    for (int i = 0; i < netlist->port_count; i++) {
        const struct netlist_port *port = &netlist->ports[i];
        name_table_add(&writer->used, &writer->arena, port->name, strlen(port->name))->value = 0;
        buf_puts(writer->out, i ? ", " : "");
        verilog_write_name(writer->out, port->name);
        buf_printf(&declarations, "  %s ", directions[port->direction]);
        if (port->is_bus)
            buf_printf(&declarations, "[%d:%d] ", port->left, port->right);
        verilog_write_name(&declarations, port->name);
        buf_puts(&declarations, ";\n");
    }
    buf_printf(writer->out, ");\n%s", buf_text(&declarations));
    for (int i = 0; i < netlist->port_count; i++)
        for (int k = 0, wire = netlist->ports[i].first_wire; k < netlist->ports[i].width;
             k++, wire++)
            if (netlist->nets[netlist->wires[wire].net].wire == wire)
                writer->nets[netlist->wires[wire].net] = port_bit(writer, wire);
}

static void write_assignments(struct writer *writer)
{
    const struct netlist *netlist = writer->netlist;
    for (int i = 0; i < netlist->port_count; i++)
        for (int k = 0, wire = netlist->ports[i].first_wire; k < netlist->ports[i].width;
             k++, wire++)
            if (netlist->nets[netlist->wires[wire].net].wire != wire)
                buf_printf(writer->out, "  assign %s = %s;\n", port_bit(writer, wire),
                           writer->nets[netlist->wires[wire].net]);
}

static void write_wires(struct writer *writer)
{
    const struct netlist *netlist = writer->netlist;
    for (int net = 0; net < netlist->net_count; net++) {
        if (writer->nets[net] ||
            (netlist->nets[net].first_pin == NETLIST_NONE && !netlist->nets[net].is_output))
            continue;
        netlist_wire_path(&writer->name, netlist, netlist->nets[net].wire, '.');
        writer->nets[net] = claim_name(writer);
        buf_printf(writer->out, "  wire %s;\n", writer->nets[net]);
    }
}

/* An open bit of a bus gets a wire of its own, which is declared in `writer->out`. */
static void write_pin(struct writer *writer, struct buf *line, const struct netlist_pin *bits,
                      int width)
{
    buf_putc(line, '.');
    verilog_write_name(line, bits->pin->name);
    buf_puts(line, width > 1 ? "({" : "(");
    for (int i = 0; i < width; i++) {
        const char *net = bits[i].net == NETLIST_NONE ? NULL : writer->nets[bits[i].net];
        if (!net) {
            buf_printf(&writer->name, "unconnected_%d", ++writer->open_bits);
            net = claim_name(writer);
            buf_printf(writer->out, "  wire %s;\n", net);
        }
        buf_puts(line, i ? ", " : "");
        buf_puts(line, net);
    }
    buf_puts(line, width > 1 ? "})" : ")");
}

static void write_instance(struct writer *writer, const struct netlist_instance *instance,
                           const char *name)
{
    AUTO_BUF(line);
    verilog_write_name(&line, instance->cell->name);
    buf_printf(&line, " %s (", name);
    const char *separator = "";
    for (int at = 0, width; at < instance->pin_count; at += width) {
        const struct netlist_pin *bits = &writer->netlist->pins[instance->first_pin + at];
        width = range_width(bits->pin->from, bits->pin->to);
        bool is_connected = false;
        for (int i = 0; i < width; i++)
            is_connected |= bits[i].net != NETLIST_NONE;
        if (!is_connected)
            continue;
        buf_puts(&line, separator);
        separator = ", ";
        write_pin(writer, &line, bits, width);
    }
    buf_printf(writer->out, "  %s);\n", line.data);
}

void netlist_write(struct buf *out, const struct netlist *netlist)
{
    struct writer writer = {out, netlist};
    writer.nets = ARENA_NEW(&writer.arena, const char *, (size_t)netlist->net_count);
    writer.nets[NET_ZERO] = "1'b0";
    writer.nets[NET_ONE] = "1'b1";
    buf_puts(out, "module ");
    verilog_write_name(out, netlist->top);
    write_ports(&writer);
    /* Instances choose before wires do, because constraints and proofs go by their names. */
    const char **names = ARENA_NEW(&writer.arena, const char *, (size_t)netlist->instance_count);
    for (int i = 0; i < netlist->instance_count; i++) {
        netlist_path(&writer.name, netlist, netlist->instances[i].scope, netlist->instances[i].name,
                     '.');
        names[i] = claim_name(&writer);
    }
    write_wires(&writer);
    for (int i = 0; i < netlist->instance_count; i++)
        write_instance(&writer, &netlist->instances[i], names[i]);
    write_assignments(&writer);
    buf_puts(out, "endmodule\n");
    name_table_free(&writer.used);
    arena_free(&writer.arena);
    buf_free(&writer.name);
    buf_free(&writer.text);
}
