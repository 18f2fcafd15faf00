#include "equivalence/instance.h"

#include "base/str.h"
#include "design/verilog.h"

struct named {
    const char *name;
    lit value;
};

/* The values of a cell's pins and states, which its functions name. */
struct scope {
    struct circuit *circuit;
    VECTOR(struct named) names;
};

static lit value_of(const struct scope *scope, const char *name)
{
    VECTOR_EACH(named, scope->names)
        if (!strcmp(named->name, name))
            return named->value;
    return circuit_undefined(scope->circuit);
}

static lit build(const struct scope *scope, const struct logic *logic)
{
    if (!logic || logic->op == LOGIC_ZERO)
        return LIT_FALSE;
    if (logic->op == LOGIC_ONE)
        return LIT_TRUE;
    if (logic->op == LOGIC_NAME)
        return value_of(scope, logic->name);
    lit left = build(scope, logic->left), right = build(scope, logic->right);
    if (logic->op == LOGIC_NOT)
        return lit_not(left);
    return (logic->op == LOGIC_AND  ? aig_and
            : logic->op == LOGIC_OR ? aig_or
                                    : aig_xor)(scope->circuit->aig, left, right);
}

static void add_storage(const struct scope *scope, const struct instance *instance,
                        const struct storage *bit)
{
    struct circuit *circuit = scope->circuit;
    struct aig *aig = circuit->aig;
    lit clear = build(scope, bit->clear), preset = build(scope, bit->preset);
    bool is_set_by_both =
        bit->state_if_both ? bit->state_if_both == 'H' : bit->inverse_if_both == 'L';
    struct reg reg = {bit->is_latch, value_of(scope, bit->state)};
    reg.functions[REG_CLOCK] = build(scope, bit->clock);
    reg.functions[REG_DATA] = build(scope, bit->data);
    reg.functions[REG_FORCE] = aig_or(aig, clear, preset);
    reg.functions[REG_FORCED] = is_set_by_both ? preset : aig_and(aig, preset, lit_not(clear));
    circuit_add_reg(circuit, reg);
    lit inverse = lit_not(reg.state);
    if (bit->inverse_if_both && bit->inverse_if_both == bit->state_if_both)
        inverse = aig_xor(aig, inverse, aig_and(aig, clear, preset));
    circuit_drive(circuit, value_of(scope, bit->inverse), inverse, LIT_TRUE);
    const char *name = instance->cell->storage->next
                           ? arena_printf(circuit->arena, "%s/%s", instance->name, bit->state)
                           : instance->name;
    VECTOR_ADD(circuit->labels, {LABEL_INSTANCE, reg.state, "", name});
}

static void add_model(struct circuit *circuit, const struct instance *instance)
{
    const struct cell *cell = instance->cell;
    struct scope scope = {circuit};
    for (const struct storage *bit = cell->storage; bit; bit = bit->next) {
        VECTOR_ADD(scope.names, {bit->state, aig_variable(circuit->aig)});
        VECTOR_ADD(scope.names, {bit->inverse, circuit_net(circuit)});
    }
    CELL_EACH_PIN(pin, cell) {
        if (!pin->direction && !pin->function)
            continue;
        lit net = pin->direction ? instance->net_at(instance, pin, 0) : LIT_NONE;
        VECTOR_ADD(scope.names, {pin->name, net == LIT_NONE ? circuit_net(circuit) : net});
    }
    for (const struct storage *bit = cell->storage; bit; bit = bit->next)
        add_storage(&scope, instance, bit);
    CELL_EACH_PIN(pin, cell) {
        if (!pin->function || pin->direction == PIN_INPUT)
            continue;
        lit value = build(&scope, pin->function), enable = lit_not(build(&scope, pin->three_state));
        circuit_drive(circuit, value_of(&scope, pin->name), value, enable);
        if (cell->storage && pin->direction) {
            AUTO_BUF(path);
            buf_printf(&path, "%s.", instance->path);
            verilog_write_name(&path, pin->name);
            VECTOR_ADD(circuit->labels,
                       {LABEL_PIN, value, "", arena_text(circuit->arena, path.data, path.length)});
        }
    }
    free(scope.names.items);
}

static void add_box(struct circuit *circuit, const struct instance *instance)
{
    CELL_EACH_PIN(pin, instance->cell) {
        int width = pin->is_bus ? range_width(pin->from, pin->to) : 1;
        for (int i = 0; pin->direction && i < width; i++) {
            struct terminal terminal = {instance->name, instance->cell->name, instance->path,
                                        pin->name,      pin->is_bus,          .position = i,
                                        width};
            terminal.bit = range_bit(pin->to, pin->from, i);
            terminal.is_given = pin->direction != PIN_INPUT;
            terminal.is_observed = pin->direction != PIN_OUTPUT;
            terminal.value = instance->net_at(instance, pin, i);
            circuit_add_terminal(circuit, terminal);
        }
    }
}

void instance_add(struct circuit *circuit, const struct instance *instance)
{
    (instance->cell->has_model ? add_model : add_box)(circuit, instance);
}
