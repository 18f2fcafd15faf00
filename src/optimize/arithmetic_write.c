/* Only the nodes that a module's outputs depend on are written. While it writes, a wire's number
 * refers to the module's nets, not to the datapath's nodes. */
#include "optimize/arithmetic_write.h"

struct writer {
    struct buf *out;
    const struct datapath *datapath;
    enum body_form form;
    wire *written; /* by node: its wire in the module */
    bool *is_seen; /* by node */
    int *order;    /* the module's nodes */
    int last_net, cell_count;
};

static void separate(struct buf *out)
{
    char last = out->data[out->length - 1];
    if (last != '{' && last != '[')
        buf_putc(out, ',');
}

static void write_bits(struct buf *out, const char *name, const wire *bits, int count)
{
    separate(out);
    buf_printf(out, "\"%s\":[", name);
    for (int i = 0; i < count; i++) {
        separate(out);
        if (bits[i] <= WIRE_ONE)
            buf_printf(out, "\"%d\"", bits[i]);
        else
            buf_printf(out, "%d", bits[i] / 2);
    }
    buf_putc(out, ']');
}

static wire new_net(struct writer *writer)
{
    return 2 * ++writer->last_net;
}

static void open_cell(struct writer *writer, const char *type, const char *parameters)
{
    separate(writer->out);
    buf_printf(writer->out, "\n\"$%d\":{\"type\":\"%s\",\"parameters\":{%s},\"connections\":{",
               ++writer->cell_count, type, parameters);
}

/* `pins` has a letter for each of the wires, none of which may be inverted. */
static void write_cell(struct writer *writer, const char *type, const char *parameters,
                       const char *pins, const wire *wires)
{
    open_cell(writer, type, parameters);
    for (int i = 0; pins[i]; i++)
        write_bits(writer->out, (char[2]){pins[i]}, &wires[i], 1);
    buf_puts(writer->out, "}}");
}

static wire uninverted(struct writer *writer, wire signal)
{
    if (signal <= WIRE_ONE || signal % 2 == 0)
        return signal;
    wire result = new_net(writer);
    write_cell(writer, "$_NOT_", "", "AY", (wire[]){signal, result});
    return result;
}

static wire write_and(struct writer *writer, wire a, wire b)
{
    if (a <= WIRE_ONE || b <= WIRE_ONE)
        return a == WIRE_ONE ? b : b == WIRE_ONE ? a : WIRE_ZERO;
    static const char *const types[] = {"$_AND_", "$_ANDNOT_", "$_NOR_"};
    wire result = new_net(writer);
    write_cell(writer, types[a % 2 + b % 2], "", a % 2 ? "BAY" : "ABY", (wire[]){a, b, result});
    return result;
}

/* As the difference of an OR and an AND, since an adder has use for those too. */
static wire write_xor(struct writer *writer, wire a, wire b, wire *both)
{
    *both = write_and(writer, a, b);
    if (a <= WIRE_ONE || b <= WIRE_ONE)
        return a ^ b;
    return write_and(writer, *both ^ 1, write_and(writer, a ^ 1, b ^ 1) ^ 1);
}

/* Sets the sum and the carry. */
static void write_full_adder(struct writer *writer, const wire in[3], wire out[2])
{
    if (writer->form == BODY_TREE || (writer->form == BODY_FULL_ADDERS && in[2] > WIRE_ONE)) {
        wire pins[5];
        for (int i = 0; i < 3; i++)
            pins[i] = uninverted(writer, in[i]);
        pins[3] = out[0] = new_net(writer);
        pins[4] = out[1] = new_net(writer);
        write_cell(writer, "$fa", "\"WIDTH\":1", "ABCYX", pins);
        return;
    }
    wire generated, passed, half_sum = write_xor(writer, in[0], in[1], &generated);
    out[0] = write_xor(writer, half_sum, in[2], &passed);
    out[1] = write_and(writer, generated ^ 1, passed ^ 1) ^ 1;
}

static wire written(const struct writer *writer, wire signal)
{
    return writer->written[signal / 2] ^ (signal % 2);
}

static void write_node(struct writer *writer, int number)
{
    const struct node *node = &writer->datapath->nodes[number];
    wire in[3], *out = &writer->written[number], both;
    for (int i = 0; i < 3; i++)
        in[i] = written(writer, node->inputs[i]);
    if (node->kind == NODE_AND)
        *out = write_and(writer, in[0], in[1]);
    else if (node->kind == NODE_XOR)
        *out = write_xor(writer, in[0], in[1], &both);
    else if (node->kind == NODE_AND_OR)
        *out = write_and(writer, in[0] ^ 1, write_and(writer, in[1], in[2]) ^ 1) ^ 1;
    else
        write_full_adder(writer, in, out);
}

/* Adds a wire's node to `order`. A full adder goes by its sum. */
static void reach(struct writer *writer, wire signal, int *count)
{
    enum node_kind kind = writer->datapath->nodes[signal / 2].kind;
    int number = signal / 2 - (kind == NODE_CARRY);
    if (kind == NODE_OUTSIDE || kind == NODE_INPUT || writer->is_seen[number])
        return;
    writer->is_seen[number] = true;
    writer->order[(*count)++] = number;
}

static int compare_numbers(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void write_nodes(struct writer *writer, const struct sum_body *body)
{
    int count = 0;
    bool is_tree = writer->form == BODY_TREE;
    for (const struct adder *adder = body->adders; adder < body->adders + body->adder_count;
         adder++)
        for (int i = 0; i < adder->width; i++) {
            reach(writer, is_tree ? adder->a[i] : adder->sum[i], &count);
            reach(writer, is_tree ? adder->b[i] : WIRE_ZERO, &count);
            reach(writer, is_tree ? adder->carry : WIRE_ZERO, &count);
        }
    for (int i = 0; i < count; i++)
        for (int k = 0; k < 3; k++)
            reach(writer, writer->datapath->nodes[writer->order[i]].inputs[k], &count);
    qsort(writer->order, (size_t)count, sizeof *writer->order, compare_numbers);
    for (int i = 0; i < count; i++)
        write_node(writer, writer->order[i]);
}

static void write_alu(struct writer *writer, const struct adder *adder, wire *sum)
{
    enum {
        A,
        B,
        X,
        CO,
        Y,
        PIN_COUNT
    };
    static const char *const names[] = {"A", "B", "X", "CO", "Y"};
    int width = adder->width;
    AUTO_FREE wire *pins = xcalloc((size_t)width * PIN_COUNT, sizeof *pins);
    for (int i = 0; i < width; i++) {
        pins[A * width + i] = uninverted(writer, written(writer, adder->a[i]));
        pins[B * width + i] = uninverted(writer, written(writer, adder->b[i]));
        pins[X * width + i] = new_net(writer);
        pins[CO * width + i] = new_net(writer);
        pins[Y * width + i] = sum[i] = new_net(writer);
    }
    wire carry = uninverted(writer, written(writer, adder->carry));
    AUTO_FREE char *parameters =
        xasprintf("\"A_SIGNED\":0,\"B_SIGNED\":0,\"A_WIDTH\":%d,\"B_WIDTH\":%d,\"Y_WIDTH\":%d",
                  width, width, width);
    open_cell(writer, "$alu", parameters);
    for (int pin = 0, at = 0; pin < PIN_COUNT; pin++, at += width)
        write_bits(writer->out, names[pin], pins + at, width);
    write_bits(writer->out, "CI", &carry, 1);
    write_bits(writer->out, "BI", (wire[]){WIRE_ZERO}, 1);
    buf_puts(writer->out, "}}");
}

static void write_body(struct writer *writer, const struct sum_body *body)
{
    int width = 0;
    for (int i = 0; i < body->adder_count; i++)
        width += body->adders[i].width;
    AUTO_FREE wire *inputs = xcalloc((size_t)body->input_count + 1, sizeof *inputs);
    AUTO_FREE wire *outputs = xcalloc((size_t)width + 1, sizeof *outputs);
    writer->last_net = 1;
    for (int i = 0; i < body->input_count; i++) {
        inputs[i] = new_net(writer);
        if (body->inputs[i] != WIRE_ZERO)
            writer->written[body->inputs[i] / 2] = inputs[i];
    }
    separate(writer->out);
    buf_printf(writer->out, "\n\"%s\":{\"cells\":{", body->name);
    write_nodes(writer, body);
    for (int k = 0, at = 0; k < body->adder_count; at += body->adders[k++].width) {
        const struct adder *adder = &body->adders[k];
        if (writer->form == BODY_TREE)
            write_alu(writer, adder, outputs + at);
        else
            for (int i = 0; i < adder->width; i++)
                outputs[at + i] = uninverted(writer, written(writer, adder->sum[i]));
    }
    buf_puts(writer->out, "},\n\"ports\":{\"a\":{\"direction\":\"input\"");
    write_bits(writer->out, "bits", inputs, body->input_count);
    buf_puts(writer->out, "},\"y\":{\"direction\":\"output\"");
    write_bits(writer->out, "bits", outputs, width);
    buf_puts(writer->out, "}}}");
}

void bodies_write(struct buf *out, const struct datapath *datapath, const struct sum_body *bodies,
                  int count, enum body_form form)
{
    size_t nodes = (size_t)datapath->count;
    AUTO_FREE wire *wires = xcalloc(nodes, sizeof *wires);
    AUTO_FREE bool *is_seen = xcalloc(nodes, sizeof *is_seen);
    AUTO_FREE int *order = xcalloc(nodes, sizeof *order);
    struct writer writer = {out, datapath, form, wires, is_seen, order, 0, 0};
    for (int i = 0; i < count; i++)
        write_body(&writer, &bodies[i]);
}
