/* The two designs have the same name, so the testbench takes one at a time and knows the value that
 * is due. Where the trace starts from a known state, it assigns the RTL's variables. A cell's state
 * is out of reach, so its outputs are forced until the cell first takes a new value. */
#include "equivalence/testbench.h"

#include "base/str.h"
#include "design/verilog.h"

#define DESIGN "hacoo_design"

struct writer {
    struct buf *out;
    const struct machine *machine;
    const struct comparison *comparison;
    const struct trace *trace;
    char *first_states; /* by register; 'x' once it is left to itself */
};

static const char *const conditions[SIDES] = {"`ifdef REFERENCE\n", "`ifndef REFERENCE\n"};

/* A netlist's reader escapes its paths. Yosys's names are pasted as they are, so they must be
 * plain. */
static bool is_path(const char *text)
{
    static const char plain[] =
        "_.[]ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    for (text += strspn(text, plain); *text == '\\' && strchr(text, ' ');)
        text = strchr(text, ' ') + 1, text += strspn(text, plain);
    return !*text;
}

static void write_conditional(const struct writer *writer, enum side side, const struct buf *lines)
{
    if (lines->length)
        buf_printf(writer->out, "%s%s`endif\n", conditions[side], lines->data);
}

static bool write_pin(struct buf *out, const struct terminal *terminal)
{
    if (terminal->box)
        buf_printf(out, DESIGN ".%s.", terminal->box_path);
    verilog_write_name(out, terminal->name);
    return !terminal->box || is_path(terminal->box_path);
}

static bool is_in_reference(const struct comparison *comparison, const struct terminal *port)
{
    VECTOR_EACH(terminal, comparison->circuits[REFERENCE].terminals)
        if (!terminal->box && !terminal->position && str_eq(terminal->name, port->name))
            return true;
    return false;
}

/* An inout is driven weakly, so that the design wins whenever it drives. */
static void write_instance(const struct writer *writer, const char *top)
{
    struct buf *out = writer->out;
    AUTO_BUF(shared);
    AUTO_BUF(added);
    VECTOR_EACH(terminal, writer->comparison->circuits[NETLIST].terminals) {
        if (terminal->box || terminal->position)
            continue;
        AUTO_BUF(name);
        verilog_write_name(&name, terminal->name);
        buf_printf(out, "  wire [%d:0] %s;\n", terminal->width - 1, name.data);
        if (terminal->is_given)
            buf_printf(out, "  reg [%d:0] \\%s.in ;\n  assign %s%s = \\%s.in ;\n",
                       terminal->width - 1, terminal->name,
                       terminal->is_observed ? "(weak0, weak1) " : "", name.data, terminal->name);
        bool is_shared = is_in_reference(writer->comparison, terminal);
        buf_printf(is_shared ? &shared : &added, "    %c .%s(%s)\n",
                   is_shared && !shared.length ? ' ' : ',', name.data, name.data);
    }
    buf_puts(out, "  ");
    verilog_write_name(out, top);
    buf_printf(out, " " DESIGN " (\n%s", buf_text(&shared));
    write_conditional(writer, NETLIST, &added);
    buf_puts(out, "  );\n");
}

/* Sets the port or pin whose rightmost bit is the input `first`, if any of its bits changes. */
static void write_levels(const struct writer *writer, size_t step, size_t first, size_t width)
{
    const struct input *input = &writer->comparison->inputs.items[first];
    const bool *levels = stimulus_step(&writer->trace->stimulus, step) + first;
    if (step && !memcmp(levels, levels - writer->trace->stimulus.inputs, width * sizeof *levels))
        return;
    AUTO_BUF(value);
    buf_printf(&value, "%zu'b", width);
    while (width--)
        buf_putc(&value, levels[width] ? '1' : '0');
    if (input->is_port)
        buf_printf(writer->out, "    \\%s.in = %s;\n", input->terminals[NETLIST]->name, value.data);
    for (int side = 0; side < SIDES && !input->is_port && writer->trace->power_up; side++) {
        AUTO_BUF(line);
        buf_puts(&line, "    force ");
        if (!input->terminals[side] || !write_pin(&line, input->terminals[side]))
            continue;
        buf_printf(&line, " = %s;\n", value.data);
        write_conditional(writer, (enum side)side, &line);
    }
}

static void write_label(struct buf *out, const struct writer *writer, const struct label *label,
                        size_t step, char state)
{
    const char *path = label_text(writer->comparison->circuits, label);
    int level = (state == '1') ^ (int)(label->value & 1);
    if (!is_path(path))
        return;
    if (label->kind == LABEL_VARIABLE && !step)
        buf_printf(out, "    " DESIGN ".%s = %d;\n", path, level);
    if (label->kind == LABEL_PIN && state != 'x')
        buf_printf(out, "    force " DESIGN ".%s = %d;\n", path, level);
    if (label->kind == LABEL_PIN && step)
        buf_printf(out, "    release " DESIGN ".%s;\n", path);
}

static void write_states(struct writer *writer, size_t step, const char *states)
{
    const struct comparison *comparison = writer->comparison;
    char *first = writer->first_states;
    if (!step)
        memcpy(first, states, comparison->regs.count);
    for (int side = 0; side < SIDES; side++) {
        AUTO_BUF(lines);
        VECTOR_EACH(label, comparison->circuits[side].labels) {
            int reg = comparison_reg_of(comparison, label->value);
            if (reg >= 0 && first[reg] != 'x' && (!step || states[reg] != first[reg]))
                write_label(&lines, writer, label, step, states[reg]);
        }
        write_conditional(writer, (enum side)side, &lines);
    }
    for (size_t i = 0; i < comparison->regs.count; i++)
        if (states[i] != first[i])
            first[i] = 'x';
}

static void write_step(void *context, size_t step, const char *states)
{
    struct writer *writer = context;
    const struct comparison *comparison = writer->comparison;
    buf_printf(writer->out, "    #50; // step %zu%s\n", step,
               step == writer->machine->reset.steps ? ", the first after the reset" : "");
    for (size_t i = 0; i < comparison->inputs.count; i++) {
        const struct terminal *terminal = comparison->inputs.items[i].terminals[NETLIST];
        if (terminal && !terminal->position &&
            i + (size_t)terminal->width <= comparison->inputs.count)
            write_levels(writer, step, i, (size_t)terminal->width);
    }
    buf_puts(writer->out, "    #50;\n");
    if (writer->trace->power_up)
        write_states(writer, step, states);
}

static void write_check(const struct writer *writer, const struct difference *difference)
{
    AUTO_BUF(name);
    for (const char *at =
             terminal_text(writer->comparison->circuits, difference->output->terminals[REFERENCE]);
         *at; at++)
        buf_putc(&name, strchr("\"\\%", *at) ? (char)'_' : *at);
    buf_puts(writer->out, "    #50;\n");
    for (int side = 0; side < SIDES; side++) {
        const struct terminal *terminal = difference->output->terminals[side];
        AUTO_BUF(line);
        buf_puts(&line, "    hacoo_found = ");
        if (!write_pin(&line, terminal))
            continue;
        if (!terminal->box || terminal->is_bus)
            buf_printf(&line, "[%d]", terminal->box ? terminal->bit : terminal->position);
        buf_puts(&line, ";\n");
        write_conditional(writer, (enum side)side, &line);
    }
    char due = difference->values[REFERENCE];
    buf_printf(writer->out,
               "    if (hacoo_found !== 1'b%c)\n"
               "      $fatal(1, \"DIFFERS: %s is %%b, and the reference gives %c\", hacoo_found);\n"
               "    $display(\"AGREES: %s is %c\");\n    $finish;\n",
               due, name.data, due, name.data, due);
}

void testbench_write(struct buf *out, const struct machine *machine, const struct trace *trace,
                     const char *top)
{
    AUTO_FREE char *first_states = xcalloc(machine->comparison->regs.count + 1, 1);
    struct writer writer = {out, machine, machine->comparison, trace, first_states};
    buf_puts(
        out,
        "// Compile this with the netlist and its cells' models to see the difference, or with\n"
        "// the reference and -DREFERENCE to see the value that is due. +waves writes a VCD.\n"
        "`timescale 1ns/1ps\nmodule hacoo_counterexample;\n  reg hacoo_found;\n");
    write_instance(&writer, top);
    buf_puts(out, "  initial begin\n    if ($test$plusargs(\"waves\")) begin\n"
                  "      $dumpfile(\"counterexample.vcd\");\n      $dumpvars;\n    end\n");
    struct difference difference = trace_replay(machine, trace, write_step, &writer);
    write_check(&writer, &difference);
    buf_puts(out, "  end\nendmodule\n");
}
