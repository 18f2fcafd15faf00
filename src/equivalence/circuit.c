/* A net is a variable until circuit_finish() defines it by its drivers. That is done bit by bit, so
 * a word that feeds its own higher bits is no loop. */
#include "equivalence/circuit.h"

#include <string.h>

struct driver {
    lit net, value, enable;
    bool is_outside; /* an inout's other side, which counts only when nothing here drives */
};

/* What the drivers of one net come to. */
struct drive {
    lit high, low, outside;
    lit steady; /* the value of a driver that never lets go, or LIT_NONE */
    bool has_outside, has_switch;
};

void circuit_give_up(struct circuit *circuit, const char *format, ...)
{
    if (circuit->obstacle)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    arena_adopt(circuit->arena, text);
    circuit->obstacle = text;
}

lit circuit_net(struct circuit *circuit)
{
    lit net = aig_variable(circuit->aig);
    VECTOR_ADD(circuit->nets, net);
    return net;
}

lit circuit_undefined(struct circuit *circuit)
{
    if (circuit->dont_care)
        return circuit->dont_care;
    lit variable = aig_variable(circuit->aig);
    VECTOR_ADD(circuit->floating, variable);
    return variable;
}

void circuit_drive(struct circuit *circuit, lit net, lit value, lit enable)
{
    if (net != LIT_NONE)
        VECTOR_ADD(circuit->drivers, {net, value, enable});
}

lit circuit_add_reg(struct circuit *circuit, struct reg reg)
{
    lit *functions = reg.functions;
    if (reg.is_latch) {
        functions[REG_DATA] =
            aig_mux(circuit->aig, functions[REG_FORCE], functions[REG_FORCED], functions[REG_DATA]);
        functions[REG_CLOCK] = aig_or(circuit->aig, functions[REG_CLOCK], functions[REG_FORCE]);
        functions[REG_FORCE] = functions[REG_FORCED] = LIT_FALSE;
    }
    reg.state = reg.state ?: aig_variable(circuit->aig);
    VECTOR_ADD(circuit->regs, reg);
    return reg.state;
}

void circuit_add_terminal(struct circuit *circuit, struct terminal terminal)
{
    if (terminal.value == LIT_NONE)
        terminal.value = circuit_net(circuit);
    terminal.driven = LIT_TRUE;
    if (terminal.is_given)
        terminal.given = aig_variable(circuit->aig);
    if (terminal.is_given && !(terminal.is_observed && terminal.value <= LIT_TRUE))
        VECTOR_ADD(circuit->drivers,
                   {terminal.value, terminal.given, LIT_TRUE, terminal.is_observed});
    VECTOR_ADD(circuit->terminals, terminal);
}

static const char *with_bit(const struct circuit *circuit, const char *scope, const char *separator,
                            const char *name, bool is_bus, int bit)
{
    return is_bus ? arena_printf(circuit->arena, "%s%s%s[%d]", scope, separator, name, bit)
                  : arena_printf(circuit->arena, "%s%s%s", scope, separator, name);
}

const char *label_text(const struct circuit *circuit, const struct label *label)
{
    return with_bit(circuit, label->scope, "", label->name, label->is_bus, label->bit);
}

const char *terminal_text(const struct circuit *circuit, const struct terminal *terminal)
{
    return with_bit(circuit, terminal->box ?: "", terminal->box ? "/" : "", terminal->name,
                    terminal->is_bus, terminal->bit);
}

static void give_up_at(struct circuit *circuit, const char *problem, lit net)
{
    const char *name = "a net without a name";
    VECTOR_EACH(label, circuit->labels)
        if (label->value == net)
            name = label_text(circuit, label);
    circuit_give_up(circuit, "has %s at %s", problem, name);
}

static void add_driver(struct aig *aig, struct drive *drive, const struct driver *driver)
{
    if (driver->is_outside) {
        drive->outside = aig_xor(aig, drive->outside, driver->value);
        drive->has_outside = true;
    } else if (driver->enable == LIT_TRUE) {
        drive->steady = driver->value;
    } else {
        drive->has_switch = true;
        drive->high = aig_or(aig, drive->high, aig_and(aig, driver->enable, driver->value));
        drive->low = aig_or(aig, drive->low, aig_and(aig, driver->enable, lit_not(driver->value)));
    }
}

/* Gives what the net's readers see, and sets what a terminal does. Drivers that fight, and a bus
 * that floats, give a value of their own, so that neither can pass for the right one. */
static lit resolve(struct circuit *circuit, const struct drive *drive, lit *value, lit *driven)
{
    struct aig *aig = circuit->aig;
    *driven = LIT_TRUE;
    if (drive->steady != LIT_NONE)
        return *value = drive->steady;
    if (!drive->has_switch && !drive->has_outside && circuit->dont_care)
        return *value = *driven = circuit->dont_care;
    lit any = circuit_undefined(circuit), active = aig_or(aig, drive->high, drive->low);
    lit level = aig_and(aig, drive->high, aig_or(aig, lit_not(drive->low), any));
    if (drive->has_outside)
        return *value = aig_mux(aig, active, level, drive->outside);
    *value = level;
    *driven = active;
    return aig_mux(aig, active, level, any);
}

static void substitute_regs_and_terminals(struct circuit *circuit,
                                          struct substitution *substitution)
{
    VECTOR_EACH(reg, circuit->regs)
        for (int i = 0; i < REG_FUNCTIONS; i++)
            reg->functions[i] = substitute(substitution, reg->functions[i]);
    VECTOR_EACH(terminal, circuit->terminals) {
        terminal->value = substitute(substitution, terminal->value);
        terminal->driven = substitute(substitution, terminal->driven);
    }
}

void circuit_substitute(struct circuit *circuit, struct substitution *substitution)
{
    substitute_regs_and_terminals(circuit, substitution);
    VECTOR_EACH(bit, circuit->sums) {
        bit->by_operators = substitute(substitution, bit->by_operators);
        bit->by_adders = substitute(substitution, bit->by_adders);
    }
}

/* The number of the net in `circuit->nets`, which are in order; or -1 for another literal. */
static ptrdiff_t find_net(const struct circuit *circuit, lit net)
{
    size_t low = 0, high = circuit->nets.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (circuit->nets.items[middle] == net)
            return (ptrdiff_t)middle;
        if (circuit->nets.items[middle] < net)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}

/* A driver that never lets go may share its net only with its equals, as in a clock mesh. */
static void check_drivers(struct circuit *circuit, const struct drive *drives,
                          struct substitution *nets)
{
    VECTOR_EACH(driver, circuit->drivers) {
        ptrdiff_t net = find_net(circuit, driver->net);
        if (net >= 0 && (driver->is_outside || drives[net].steady == LIT_NONE ||
                         (driver->enable == LIT_TRUE && drives[net].steady == driver->value)))
            continue;
        if (net < 0 || driver->enable != LIT_TRUE ||
            substitute(nets, driver->value) != substitute(nets, drives[net].steady))
            give_up_at(circuit, "conflicting drivers", driver->net);
    }
}

static void keep_labels_of_regs(struct circuit *circuit, struct substitution *nets)
{
    AUTO_CONE(states);
    VECTOR_EACH(reg, circuit->regs)
        cone_add(&states, circuit->aig, reg->state);
    size_t kept = 0;
    VECTOR_EACH(label, circuit->labels) {
        label->value = substitute(nets, label->value);
        if (label->value > LIT_TRUE && cone_has(&states, label->value))
            circuit->labels.items[kept++] = *label;
    }
    circuit->labels.count = kept;
}

void circuit_finish(struct circuit *circuit)
{
    size_t count = circuit->nets.count;
    AUTO_FREE struct drive *drives = xcalloc(count + 1, sizeof *drives);
    AUTO_FREE struct {
        lit read, value, driven;
    } *resolved = xcalloc(count + 1, sizeof *resolved);
    for (size_t i = 0; i < count; i++)
        drives[i].steady = LIT_NONE;
    VECTOR_EACH(driver, circuit->drivers) {
        ptrdiff_t net = find_net(circuit, driver->net);
        add_driver(circuit->aig, &drives[net < 0 ? count : (size_t)net], driver);
    }
    for (size_t i = 0; i < count; i++)
        resolved[i].read = resolve(circuit, &drives[i], &resolved[i].value, &resolved[i].driven);
    VECTOR_EACH(terminal, circuit->terminals) {
        ptrdiff_t net = find_net(circuit, terminal->value);
        if (net >= 0) {
            terminal->value = resolved[net].value;
            terminal->driven = resolved[net].driven;
        }
    }
    AUTO_SUBSTITUTION(nets, circuit->aig);
    for (size_t i = 0; i < count; i++)
        substitution_define(&nets, circuit->nets.items[i], resolved[i].read);
    check_drivers(circuit, drives, &nets);
    circuit_substitute(circuit, &nets);
    if (nets.loop)
        give_up_at(circuit, "a combinational loop", nets.loop);
    keep_labels_of_regs(circuit, &nets);
    VECTOR_EACH(net, circuit->starts_high)
        *net = substitute(&nets, *net);
}

const struct reg **circuit_index_regs(const struct circuit *circuit)
{
    const struct reg **by_node = xcalloc(circuit->aig->nodes.count, sizeof(struct reg *));
    VECTOR_EACH(reg, circuit->regs)
        by_node[lit_node(reg->state)] = reg;
    return by_node;
}

/* A gated clock is a clock and a latch that is open while that clock is low. It rises exactly when
 * the clock does and the latch has just let a true value through. */
static bool remove_clock_gate(struct aig *aig, const struct reg *const *by_node, struct reg *reg)
{
    lit *functions = reg->functions;
    struct aig_node gate = aig->nodes.items[lit_node(functions[REG_CLOCK])];
    const lit inputs[] = {gate.left, gate.right};
    for (int i = 0; i < 2 && gate.left && !(functions[REG_CLOCK] & 1); i++) {
        const struct reg *latch = by_node[lit_node(inputs[i])];
        lit clock = inputs[!i];
        if (!latch || !latch->is_latch || latch->functions[REG_CLOCK] != lit_not(clock))
            continue;
        lit enable = latch->functions[REG_DATA] ^ (inputs[i] & 1);
        functions[REG_DATA] = aig_mux(aig, enable, functions[REG_DATA], reg->state);
        functions[REG_CLOCK] = clock;
        return true;
    }
    return false;
}

void circuit_remove_clock_gates(struct circuit *circuit)
{
    AUTO_FREE const struct reg **by_node = circuit_index_regs(circuit);
    VECTOR_EACH(reg, circuit->regs)
        while (!reg->is_latch && remove_clock_gate(circuit->aig, by_node, reg))
            continue;
}

void circuit_drop_unobserved(struct circuit *circuit)
{
    AUTO_FREE const struct reg **by_node = circuit_index_regs(circuit);
    AUTO_CONE(observed);
    VECTOR_EACH(terminal, circuit->terminals)
        if (terminal->is_observed) {
            cone_add(&observed, circuit->aig, terminal->value);
            cone_add(&observed, circuit->aig, terminal->driven);
        }
    for (size_t next = 0; next < observed.variables.count; next++) {
        const struct reg *reg = by_node[lit_node(observed.variables.items[next])];
        for (int i = 0; reg && i < REG_FUNCTIONS; i++)
            cone_add(&observed, circuit->aig, reg->functions[i]);
    }
    size_t regs = 0, floating = 0;
    VECTOR_EACH(reg, circuit->regs)
        if (cone_has(&observed, reg->state))
            circuit->regs.items[regs++] = *reg;
    VECTOR_EACH(variable, circuit->floating)
        if (cone_has(&observed, *variable))
            circuit->floating.items[floating++] = *variable;
    circuit->regs.count = regs;
    circuit->floating.count = floating;
}

void circuit_free(struct circuit *circuit)
{
    free(circuit->regs.items);
    free(circuit->labels.items);
    free(circuit->terminals.items);
    free(circuit->sums.items);
    free(circuit->drivers.items);
    lits_free(&circuit->starts_high);
    lits_free(&circuit->floating);
    lits_free(&circuit->nets);
}
