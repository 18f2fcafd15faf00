/* Flip-flops, latches and clock gates, and whether a cell's behaviour is wholly known. */
#include "base/str.h"
#include "design/library_reader.h"

#include <ctype.h>

#define MAX_BANK_BITS 256

#define SWAP(a, b)                 \
    do {                           \
        __typeof__(a) kept_ = (a); \
        (a) = (b);                 \
        (b) = kept_;               \
    } while (0)

static void append(struct cell *cell, struct storage *bit)
{
    struct storage **tail = &cell->storage;
    while (*tail)
        tail = &(*tail)->next;
    *tail = bit;
}

/* The same circuit, described by the opposite state. */
static void invert(struct arena *arena, struct storage *bit)
{
    SWAP(bit->state, bit->inverse);
    SWAP(bit->clear, bit->preset);
    SWAP(bit->state_if_both, bit->inverse_if_both);
    bit->data = logic_not(arena, bit->data);
}

static bool inverts_its_data(const struct storage *bit)
{
    struct logic_inputs inputs = {{bit->state, bit->inverse}, 2};
    if (!logic_collect(bit->data, &inputs))
        return false;
    /* All pins at 0 and then at 1, each time with the state, the lowest bit, opposite to them. */
    return logic_value(bit->data, &inputs, 1) && !logic_value(bit->data, &inputs, ~1U);
}

static bool shows_only_inverse(const struct cell *cell)
{
    bool shows[2] = {false, false};
    CELL_EACH_PIN(pin, cell) {
        struct literal shown = cell_shown_state(cell, pin);
        shows[shown.inverted] |= shown.name != NULL;
    }
    return shows[true] && !shows[false];
}

static char level_if_both(const struct liberty *group, const char *name)
{
    const char *text = liberty_text(group, name);
    return str_eq(text, "L") || str_eq(text, "H") ? *text : 0;
}

static bool read_storage(const struct library_reader *reader, const struct liberty *group,
                         struct storage *bit)
{
    bit->is_latch = str_starts(group->name, "latch");
    bit->state = group->values[0];
    bit->inverse =
        group->count > 1 ? group->values[1] : arena_printf(reader->arena, "%s.n", bit->state);
    bit->state_if_both = level_if_both(group, "clear_preset_var1");
    bit->inverse_if_both = level_if_both(group, "clear_preset_var2");
    return reader_logic(reader, group, bit->is_latch ? "data_in" : "next_state", &bit->data) &&
           reader_logic(reader, group, bit->is_latch ? "enable" : "clocked_on", &bit->clock) &&
           reader_logic(reader, group, "clear", &bit->clear) &&
           reader_logic(reader, group, "preset", &bit->preset);
}

static bool add_bits(const struct library_reader *reader, struct cell *cell,
                     const struct liberty *group)
{
    struct storage each = {0};
    if (!read_storage(reader, group, &each))
        return false;
    bool is_bank = str_ends(group->name, "_bank");
    unsigned long bits = is_bank && group->count == 3 ? strtoul(group->values[2], NULL, 10) : 1;
    if (bits > MAX_BANK_BITS || liberty_find(group, "clocked_on_also") ||
        liberty_find(group, "enable_also"))
        cell->has_model = false;
    for (unsigned i = 0; i < bits && i < MAX_BANK_BITS; i++) {
        struct storage *bit = memcpy(arena_alloc(reader->arena, sizeof each), &each, sizeof each);
        append(cell, bit);
        if (!is_bank)
            continue;
        bit->state = arena_printf(reader->arena, "%s.%u", each.state, i);
        bit->inverse = arena_printf(reader->arena, "%s.%u", each.inverse, i);
        const struct logic **parts[] = {&bit->data, &bit->clock, &bit->clear, &bit->preset};
        for (size_t k = 0; k < COUNT(parts); k++)
            *parts[k] = reader_member_logic(reader, cell, *parts[k], i);
    }
    return true;
}

static struct pin *pin_marked(const struct cell *cell, const char *attribute)
{
    CELL_EACH_PIN(pin, cell)
        if (liberty_flag(pin->group, attribute))
            return pin;
    return NULL;
}

/* For a clock gate that only names its style, such as latch_posedge_precontrol, and its pins. */
static void add_styled_gate(struct arena *arena, struct cell *cell, const char *style)
{
    struct pin *out = pin_marked(cell, "clock_gate_out_pin");
    const struct pin *clock_pin = pin_marked(cell, "clock_gate_clock_pin");
    const struct pin *enable_pin = pin_marked(cell, "clock_gate_enable_pin");
    const struct pin *test_pin = pin_marked(cell, "clock_gate_test_pin");
    bool rises = str_starts(style, "latch_posedge"), test_is_late = strstr(style, "postcontrol");
    if (!out || out->function || !clock_pin || !enable_pin ||
        !(rises || str_starts(style, "latch_negedge")))
        return;
    const struct logic *clock = logic_name(arena, clock_pin->name);
    const struct logic *test = test_pin ? logic_name(arena, test_pin->name) : NULL;
    const struct logic *enable = logic_name(arena, enable_pin->name);
    cell->storage = ARENA_NEW(arena, struct storage, 1);
    *cell->storage = (struct storage){
        true, "gate.q", "gate.n", logic_join(arena, LOGIC_OR, enable, test_is_late ? NULL : test),
        rises ? logic_not(arena, clock) : clock};
    const struct logic *open =
        logic_join(arena, LOGIC_OR, logic_name(arena, "gate.q"), test_is_late ? test : NULL);
    out->function = rises ? logic_join(arena, LOGIC_AND, clock, open)
                          : logic_join(arena, LOGIC_OR, clock, logic_not(arena, open));
}

static unsigned count_states_named(const struct cell *cell, const char *name)
{
    unsigned count = 0;
    for (const struct storage *bit = cell->storage; bit; bit = bit->next)
        count += str_eq(bit->state, name) + str_eq(bit->inverse, name);
    return count;
}

static bool is_plain(const char *name)
{
    bool plain = isalpha((unsigned char)*name) || *name == '_';
    for (; *name; name++)
        plain = plain && (isalnum((unsigned char)*name) || strchr("_.[]", *name));
    return plain;
}

static bool has_value(const char *name, void *cell)
{
    const struct pin *pin = cell_pin(cell, name);
    return is_plain(name) &&
           (count_states_named(cell, name) || (pin && (pin->direction || pin->function)));
}

static bool is_state_name(const struct cell *cell, const char *name)
{
    const struct pin *pin = cell_pin(cell, name);
    return is_plain(name) && count_states_named(cell, name) == 1 &&
           (!pin || (pin->direction == PIN_INTERNAL && !pin->function));
}

static bool is_known(struct cell *cell)
{
    for (const struct storage *bit = cell->storage; bit; bit = bit->next) {
        const struct logic *parts[] = {bit->data, bit->clock, bit->clear, bit->preset};
        for (size_t i = 0; i < COUNT(parts); i++)
            if (!logic_all_names(parts[i], has_value, cell))
                return false;
        if (!bit->data || !bit->clock || !is_state_name(cell, bit->state) ||
            !is_state_name(cell, bit->inverse))
            return false;
    }
    CELL_EACH_PIN(pin, cell) {
        /* A bus keeper's function is its own pin. */
        if (pin->is_bus || liberty_find(pin->group, "input_map") ||
            (pin->direction >= PIN_OUTPUT && !pin->function) ||
            str_eq(logic_literal(pin->function).name, pin->name) ||
            !logic_all_names(pin->function, has_value, cell) ||
            !logic_all_names(pin->three_state, has_value, cell))
            return false;
    }
    return !cell_has_group(cell, "memory");
}

bool reader_add_storage(const struct library_reader *reader, struct cell *cell)
{
    static const char *const kinds[] = {"ff", "ff_bank", "latch", "latch_bank"};
    cell->has_model = true;
    for (size_t i = 0; i < COUNT(kinds); i++)
        LIBERTY_EACH(group, cell->group, kinds[i])
            if (!add_bits(reader, cell, group))
                return false;
    const struct liberty *table = liberty_next(cell->group->children, "statetable");
    if (table && !cell->storage)
        cell->storage = reader_table_latch(reader->arena, table);
    const char *style = liberty_text(cell->group, "clock_gating_integrated_cell");
    cell->is_clock_gate = style;
    if (style && !cell->storage)
        add_styled_gate(reader->arena, cell, style);
    cell->has_model = cell->has_model && is_known(cell);
    if (!cell->has_model || !cell->storage || cell->is_clock_gate)
        return true;
    for (struct storage *bit = cell->storage; bit; bit = bit->next)
        if (inverts_its_data(bit))
            invert(reader->arena, bit);
    if (cell->storage->is_latch && shows_only_inverse(cell))
        invert(reader->arena, cell->storage);
    return true;
}
