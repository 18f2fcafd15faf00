#include "equivalence/comparison.h"

#include "base/str.h"
#include "design/name_table.h"

#include <ctype.h>

#define MAX_LISTED_NAMES 8

void comparison_init(struct comparison *comparison)
{
    *comparison = (struct comparison){.assumptions = json_array()};
    aig_init(&comparison->aig);
    comparison->dont_care = aig_variable(&comparison->aig);
    for (int side = 0; side < SIDES; side++)
        comparison->circuits[side] = (struct circuit){&comparison->aig, &comparison->arena};
}

void comparison_free(struct comparison *comparison)
{
    for (int side = 0; side < SIDES; side++)
        circuit_free(&comparison->circuits[side]);
    free(comparison->inputs.items);
    free(comparison->outputs.items);
    free(comparison->regs.items);
    free(comparison->reg_by_node.items);
    json_decref(comparison->assumptions);
    arena_free(&comparison->arena);
    aig_free(&comparison->aig);
}

void name_key(struct buf *out, const char *name)
{
    bool after_gap = false;
    for (const char *at = name; *at; at++) {
        bool is_gap = ispunct((unsigned char)*at);
        if (!is_gap && after_gap)
            buf_putc(out, '_');
        if (!is_gap)
            buf_putc(out, *at);
        after_gap = is_gap;
    }
}

bool name_is_active_low(const char *name)
{
    static const char *const endings[] = {"_n", "_ni", "_b", "_l", "_n_i", "tn", "tb"};
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT(endings); i++)
        if (length > strlen(endings[i]) &&
            !strcasecmp(name + length - strlen(endings[i]), endings[i]))
            return true;
    return !strncasecmp(name, "nr", 2) || !strncasecmp(name, "n_", 2);
}

/* The only black box of its type needs no name to be found by. */
static void write_keys(const struct circuit *circuit, const char **keys)
{
    AUTO_JSON json_t *boxes = json_object();
    VECTOR_EACH(terminal, circuit->terminals)
        if (terminal->box) {
            const json_t *first = json_object_get(boxes, terminal->box_type);
            bool is_alone = !first || str_eq(json_string_value(first), terminal->box);
            json_object_set_new_nocheck(boxes, terminal->box_type,
                                        is_alone ? json_string_nocheck(terminal->box)
                                                 : json_true());
        }
    VECTOR_EACH(terminal, circuit->terminals) {
        AUTO_BUF(box);
        if (terminal->box && json_is_true(json_object_get(boxes, terminal->box_type)))
            name_key(&box, terminal->box);
        *keys++ = arena_printf(circuit->arena, "%s %s %s %d/%d %d%d", terminal->box_type ?: "",
                               buf_text(&box), terminal->name, terminal->position, terminal->width,
                               terminal->is_given, terminal->is_observed);
    }
}

int *terminals_pair(const struct circuit *circuit, const struct circuit *other)
{
    size_t count = circuit->terminals.count, other_count = other->terminals.count;
    AUTO_FREE const char **keys = xcalloc(count + other_count + 1, sizeof *keys);
    write_keys(circuit, keys);
    write_keys(other, keys + count);
    AUTO_NAME_TABLE(table);
    for (size_t i = 0; i < other_count; i++)
        name_table_add(&table, other->arena, keys[count + i], strlen(keys[count + i]))->value =
            (int)i;
    int *pairs = xcalloc(count + 1, sizeof *pairs);
    for (size_t i = 0; i < count; i++) {
        struct name_entry *entry = name_table_add(&table, other->arena, keys[i], strlen(keys[i]));
        pairs[i] = entry->value;
        entry->value = -1;
    }
    return pairs;
}

static bool is_scan_mode_pin(const char *name)
{
    static const char *const words[] = {"scan_en", "scanen",    "scan_mode", "scanmode", "shift_en",
                                        "test_en", "test_mode", "testmode",  "test_se"};
    for (size_t i = 0; i < COUNT(words); i++)
        if (strcasestr(name, words[i]))
            return true;
    return !strcasecmp(name, "se");
}

static int level_in(const json_t *levels, const struct terminal *terminal)
{
    const json_t *level = terminal->box ? NULL : json_get(levels, terminal->name);
    if (!level)
        return NO_LEVEL;
    return terminal->position < 63 && json_integer_value(level) >> terminal->position & 1;
}

static void add_input(struct comparison *comparison, const struct terminal *reference,
                      const struct terminal *netlist, const json_t *held, const json_t *resets)
{
    const struct terminal *terminal = reference ?: netlist;
    struct input input = {terminal->given, {reference, netlist}, .is_port = !terminal->box};
    input.held = level_in(held, terminal);
    input.reset = level_in(resets, terminal);
    if (input.held == NO_LEVEL && !reference && input.is_port && is_scan_mode_pin(terminal->name))
        input.held = name_is_active_low(terminal->name);
    if (input.held != NO_LEVEL)
        json_array_append_new(comparison->assumptions,
                              json_format("%s is held at %d",
                                          terminal_text(comparison->circuits, terminal),
                                          input.held));
    VECTOR_ADD(comparison->inputs, input);
}

static bool check_levels(const struct comparison *comparison, const json_t *levels,
                         struct error *err)
{
    JSON_EACH_PAIR(name, level, levels) {
        const struct terminal *port = NULL;
        VECTOR_EACH(terminal, comparison->circuits[NETLIST].terminals)
            if (!terminal->box && terminal->is_given && str_eq(terminal->name, name))
                port = terminal;
        if (!port)
            return FAIL(err, E_ARGUMENT_ERROR, "the netlist has no input named %s", name);
        if (port->width < 63 && json_integer_value(level) >> port->width)
            return FAIL(err, E_ARGUMENT_ERROR, "the level for %s does not fit its %d bits", name,
                        port->width);
    }
    return true;
}

static void add_name(json_t *names, const char *name)
{
    AUTO_JSON json_t *text = json_from_text(name);
    json_object_set_new(names, json_string_value(text), json_true());
}

/* States an assumption about some names, in which %s stands for the first few. */
static void assume_of(struct comparison *comparison, const char *format, const json_t *names)
{
    AUTO_BUF(list);
    size_t count = 0;
    JSON_EACH_PAIR(name, unused, names)
        if (count++ < MAX_LISTED_NAMES)
            buf_printf(&list, "%s%s", list.length ? ", " : "", name);
    if (count > MAX_LISTED_NAMES)
        buf_printf(&list, " and %zu more", count - MAX_LISTED_NAMES);
    if (count)
        json_array_append_new(comparison->assumptions, json_format(format, list.data));
}

/* A port that only the netlist has must be a supply, or have come with a test mode that is held
 * off. Its inputs are free unless they are held, so they cannot hide a difference. */
static bool check_unpaired(struct comparison *comparison, enum side side, const int *pairs,
                           struct error *err)
{
    const struct circuit *circuit = &comparison->circuits[side];
    AUTO_JSON json_t *ignored = json_object();
    bool has_test_mode = false;
    VECTOR_EACH(input, comparison->inputs)
        has_test_mode |= input->held != NO_LEVEL;
    VECTOR_EACH(terminal, circuit->terminals) {
        if (pairs[terminal - circuit->terminals.items] >= 0)
            continue;
        bool is_inout = terminal->is_given && terminal->is_observed;
        if (terminal->box && terminal->is_observed)
            comparison->obstacle =
                arena_printf(&comparison->arena,
                             "the %s has the pin %s of the black box %s, and the other does not",
                             side == NETLIST ? "netlist" : "reference",
                             terminal_text(circuit, terminal), terminal->box_type);
        else if (!terminal->box && side == REFERENCE)
            return FAIL(err, E_ARGUMENT_ERROR,
                        "the netlist has no port %s of the reference's width and direction",
                        terminal->name);
        else if (!terminal->box && !has_test_mode && !is_inout)
            return FAIL(err, E_ARGUMENT_ERROR,
                        "only the netlist has the port %s; if that is for a test mode, give the "
                        "levels that switch the mode off in `hold`",
                        terminal->name);
        else if (terminal->is_observed)
            add_name(ignored, terminal->name);
    }
    assume_of(comparison, "ports that only the netlist has are not compared: %s", ignored);
    return true;
}

static void add_regs(struct comparison *comparison, enum side side)
{
    const struct circuit *circuit = &comparison->circuits[side];
    VECTOR_EACH(reg, circuit->regs) {
        while (comparison->reg_by_node.count <= lit_node(reg->state))
            VECTOR_ADD(comparison->reg_by_node, -1);
        comparison->reg_by_node.items[lit_node(reg->state)] = (int)comparison->regs.count;
        VECTOR_ADD(comparison->regs, {*reg, side});
    }
    VECTOR_EACH(label, circuit->labels) {
        int reg = comparison_reg_of(comparison, label->value);
        const struct label **best = reg < 0 ? NULL : &comparison->regs.items[reg].label;
        if (best && !(label->value & 1) && (!*best || label->kind < (*best)->kind))
            *best = label;
    }
    VECTOR_EACH(variable, circuit->floating)
        VECTOR_ADD(comparison->inputs,
                   {*variable, .floats_on = side, .held = NO_LEVEL, .reset = NO_LEVEL});
}

static void share_inputs(struct comparison *comparison)
{
    AUTO_SUBSTITUTION(shared, &comparison->aig);
    VECTOR_EACH(input, comparison->inputs)
        for (int side = 0; side < SIDES; side++)
            if (input->terminals[side])
                substitution_set(&shared, input->terminals[side]->given,
                                 input->held == NO_LEVEL ? input->variable : (lit)input->held);
    for (int side = SIDES; side--;) {
        circuit_substitute(&comparison->circuits[side], &shared);
        circuit_remove_clock_gates(&comparison->circuits[side]);
        circuit_drop_unobserved(&comparison->circuits[side]);
        add_regs(comparison, (enum side)side);
    }
}

bool comparison_join(struct comparison *comparison, const json_t *held, const json_t *resets,
                     struct error *err)
{
    struct circuit *reference = &comparison->circuits[REFERENCE];
    struct circuit *netlist = &comparison->circuits[NETLIST];
    AUTO_FREE int *in_netlist = terminals_pair(reference, netlist);
    AUTO_FREE int *in_reference = terminals_pair(netlist, reference);
    AUTO_JSON json_t *boxes = json_object();
    for (size_t i = 0; i < reference->terminals.count; i++) {
        const struct terminal *terminal = &reference->terminals.items[i];
        const struct terminal *like =
            in_netlist[i] < 0 ? NULL : &netlist->terminals.items[in_netlist[i]];
        if (terminal->is_given)
            add_input(comparison, terminal, like, held, resets);
        if (terminal->is_observed && like)
            VECTOR_ADD(comparison->outputs, {{terminal, like}});
        if (terminal->box)
            add_name(boxes, terminal->box_type);
    }
    for (size_t i = 0; i < netlist->terminals.count; i++)
        if (in_reference[i] < 0 && netlist->terminals.items[i].is_given)
            add_input(comparison, NULL, &netlist->terminals.items[i], held, resets);
    assume_of(comparison, "these black boxes behave alike on both sides: %s", boxes);
    if (!check_levels(comparison, held, err) || !check_levels(comparison, resets, err) ||
        !check_unpaired(comparison, REFERENCE, in_netlist, err) ||
        !check_unpaired(comparison, NETLIST, in_reference, err))
        return false;
    for (size_t i = 0; i < netlist->terminals.count; i++)
        netlist->terminals.items[i].is_observed &= in_reference[i] >= 0;
    if (!comparison->outputs.count && !comparison->obstacle)
        comparison->obstacle = "the design has no outputs to compare";
    share_inputs(comparison);
    return true;
}

int comparison_reg_of(const struct comparison *comparison, lit literal)
{
    return lit_node(literal) < comparison->reg_by_node.count
               ? comparison->reg_by_node.items[lit_node(literal)]
               : -1;
}

const char *comparison_reg_name(const struct comparison *comparison, size_t reg)
{
    const struct label *label = comparison->regs.items[reg].label;
    return label ? label_text(comparison->circuits, label) : "a register without a name";
}
