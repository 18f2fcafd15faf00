#include "design/cell_use.h"

#include "base/str.h"

#include <fnmatch.h>

/* Few libraries mark these cells, so they are known by a word of their name. */
static const struct {
    const char *pattern;
    enum unfit unfit;
} telling_words[] = {
    {"lpflow", UNFIT_LOW_POWER},   {"probe*", UNFIT_PROBE},    {"spare*", UNFIT_PROBE},
    {"dly*", UNFIT_DELAY},         {"clkdly*", UNFIT_DELAY},   {"del[0-9]*", UNFIT_DELAY},
    {"delay*", UNFIT_DELAY},       {"hb[0-9]x*", UNFIT_DELAY}, {"clk*", UNFIT_CLOCK},
    {"ck[abimnox]*", UNFIT_CLOCK}, {"dcck*", UNFIT_CLOCK},
};

static enum unfit unfit_by_name(const char *name)
{
    /* What comes before two underscores is the library's name. */
    AUTO_FREE char *words = xstrdup(strstr(name, "__") ?: name);
    enum unfit worst = UNFIT_NOT;
    char *rest = words;
    for (const char *word; (word = strsep(&rest, "_"));)
        for (size_t i = 0; i < COUNT(telling_words); i++)
            if (telling_words[i].unfit > worst &&
                fnmatch(telling_words[i].pattern, word, FNM_CASEFOLD) == 0)
                worst = telling_words[i].unfit;
    return worst;
}

static bool is_low_power(const struct liberty *group)
{
    LIBERTY_EACH(supply, group, "pg_pin")
        if (str_starts(liberty_text(supply, "pg_type") ?: "", "backup_"))
            return true;
    return liberty_flag(group, "is_isolation_cell") || liberty_flag(group, "is_level_shifter") ||
           liberty_flag(group, "always_on") || liberty_find(group, "retention_cell") ||
           liberty_find(group, "switch_cell_type");
}

static bool is_pad(const struct cell *cell)
{
    CELL_EACH_PIN(pin, cell)
        if (liberty_flag(pin->group, "is_pad"))
            return true;
    return liberty_flag(cell->group, "pad_cell");
}

static enum unfit own_unfitness(const struct cell_rules *rules, const struct cell *cell)
{
    JSON_EACH(pattern, rules->dont_use)
        if (fnmatch(json_string_value(pattern), cell->name, 0) == 0)
            return UNFIT_EXCLUDED;
    if (is_pad(cell))
        return UNFIT_PAD;
    if (is_low_power(cell->group))
        return UNFIT_LOW_POWER;
    if (liberty_flag(cell->group, "is_macro_cell") || (!cell->has_model && !cell->storage))
        return UNFIT_MACRO;
    enum unfit named = unfit_by_name(cell->name);
    if (named < UNFIT_DONT_USE && liberty_flag(cell->group, "dont_use"))
        return UNFIT_DONT_USE;
    return !named && (cell->is_clock_gate || liberty_flag(cell->group, "is_clock_cell"))
               ? UNFIT_CLOCK
               : named;
}

static bool is_input(const char *name, void *cell)
{
    const struct pin *pin = cell_pin(cell, name);
    return pin && pin->direction == PIN_INPUT;
}

bool cell_is_gate(const struct cell *cell)
{
    CELL_EACH_PIN(pin, cell)
        if (pin->direction == PIN_INOUT || pin->three_state ||
            !logic_all_names(pin->function, is_input, (void *)cell))
            return false;
    return cell->has_model && !cell->storage && cell_count_pins(cell, PIN_OUTPUT);
}

/* Whether the functions are literals, each of another input, and leave no input out. */
static bool are_the_inputs(const struct cell *cell, const struct logic *const *functions,
                           size_t count)
{
    struct logic_inputs used = {0};
    unsigned given = 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = logic_literal(functions[i]).name;
        if (functions[i] && !is_input(name, (void *)cell))
            return false;
        if (functions[i])
            given += logic_collect(&(struct logic){LOGIC_NAME, name}, &used);
    }
    return used.count == given && given == cell_count_pins(cell, PIN_INPUT);
}

static bool plays_storage(const struct cell *cell, bool is_latch, struct wiring *wiring)
{
    const struct storage *bit = cell->storage;
    if (!bit || bit->next || bit->is_latch != is_latch || (is_latch && (bit->clear || bit->preset)))
        return false;
    const char *outputs[2] = {NULL, NULL};
    CELL_EACH_PIN(pin, cell) {
        struct literal shown = cell_shown_state(cell, pin);
        if (pin->direction != PIN_OUTPUT)
            continue;
        if (!shown.name || pin->three_state || outputs[shown.inverted])
            return false;
        outputs[shown.inverted] = pin->name;
    }
    *wiring = (struct wiring){logic_literal(bit->data), logic_literal(bit->clock),
                              outputs[false] ?: outputs[true]};
    const struct logic *inputs[] = {bit->data, bit->clock, bit->clear, bit->preset};
    return wiring->output && are_the_inputs(cell, inputs, COUNT(inputs));
}

static bool plays_tie(const struct cell *cell, bool level, struct wiring *wiring)
{
    if (cell_count_pins(cell, PIN_INPUT) || !cell_is_gate(cell))
        return false;
    CELL_EACH_PIN(pin, cell)
        if (pin->direction == PIN_OUTPUT && !wiring->output &&
            logic_value(pin->function, &(struct logic_inputs){0}, 0) == level)
            wiring->output = pin->name;
    return wiring->output;
}

static bool plays_driver(const struct cell *cell, enum role role, struct wiring *wiring)
{
    const struct pin *output = NULL;
    CELL_EACH_PIN(pin, cell)
        output = pin->direction == PIN_OUTPUT ? pin : output;
    if (cell->storage || !output || cell_count_pins(cell, PIN_OUTPUT) != 1 ||
        !are_the_inputs(cell, (const struct logic *[]){output->function, output->three_state}, 2))
        return false;
    *wiring = (struct wiring){logic_literal(output->function), .output = output->name};
    if (!output->three_state)
        return role == (wiring->data.inverted ? ROLE_INVERTER : ROLE_BUFFER);
    wiring->control = logic_literal(output->three_state);
    wiring->control.inverted = !wiring->control.inverted;
    return role == ROLE_THREE_STATE;
}

bool cell_plays(const struct cell *cell, enum role role, struct wiring *wiring)
{
    *wiring = (struct wiring){0};
    if (!cell->has_model || cell_count_pins(cell, PIN_INOUT))
        return false;
    if (role == ROLE_REGISTER || role == ROLE_LATCH)
        return plays_storage(cell, role == ROLE_LATCH, wiring);
    if (role == ROLE_TIE_HIGH || role == ROLE_TIE_LOW)
        return plays_tie(cell, role == ROLE_TIE_HIGH, wiring);
    return plays_driver(cell, role, wiring);
}

struct cell_rules cell_rules_make(const struct library *library, const json_t *dont_use,
                                  const json_t *ties)
{
    /* Libraries mark their ties dont_use to keep them from the mapper, not from the netlist. */
    static const enum unfit most[ROLE_COUNT] = {[ROLE_BUFFER] = UNFIT_DELAY,
                                                [ROLE_INVERTER] = UNFIT_DELAY,
                                                [ROLE_TIE_HIGH] = UNFIT_DONT_USE,
                                                [ROLE_TIE_LOW] = UNFIT_DONT_USE};
    struct cell_rules rules = {library, dont_use, ties};
    for (enum role role = 0; role < ROLE_COUNT; role++)
        while (rules.tolerated[role] < most[role] && !cell_smallest(&rules, role))
            rules.tolerated[role]++;
    return rules;
}

enum unfit cell_unfit(const struct cell_rules *rules, const struct cell *cell)
{
    enum unfit unfit = own_unfitness(rules, cell);
    struct wiring wiring;
    for (enum role role = 0; unfit && role < ROLE_COUNT; role++)
        if (unfit <= rules->tolerated[role] && cell_plays(cell, role, &wiring))
            return UNFIT_NOT;
    return unfit;
}

const char *cell_unfit_name(enum unfit unfit)
{
    static const char *const names[] = {"",          "clock", "delay", "dont_use", "probe",
                                        "low_power", "pad",   "macro", "dont_use"};
    return names[unfit];
}

const struct cell *cell_smallest(const struct cell_rules *rules, enum role role)
{
    const struct cell *best = NULL;
    LIBRARY_EACH(cell, rules->library) {
        struct wiring wiring;
        if (!cell_plays(cell, role, &wiring))
            continue;
        enum unfit unfit = own_unfitness(rules, cell);
        if (json_has_text(rules->ties, cell->name) && unfit != UNFIT_EXCLUDED)
            return cell;
        if (unfit <= rules->tolerated[role] && (!best || cell->area < best->area))
            best = cell;
    }
    return best;
}

/* An AND or OR of two inputs, with any inversions: its table has an odd number of ones. */
static bool is_basic_gate(const struct cell *cell)
{
    unsigned ones = 0;
    if (!cell_is_gate(cell) || cell_count_pins(cell, PIN_INPUT) != 2 ||
        cell_count_pins(cell, PIN_OUTPUT) != 1)
        return false;
    CELL_EACH_PIN(pin, cell) {
        struct logic_inputs inputs = {0};
        if (pin->direction == PIN_OUTPUT && logic_collect(pin->function, &inputs))
            for (unsigned row = 0; row < 4; row++)
                ones += logic_value(pin->function, &inputs, row);
    }
    return ones % 2;
}

bool cell_rules_check(const struct cell_rules *rules, struct error *err)
{
    bool has_gate = false;
    LIBRARY_EACH(cell, rules->library)
        has_gate = has_gate || (is_basic_gate(cell) && !cell_unfit(rules, cell));
    const char *lacks = !cell_smallest(rules, ROLE_INVERTER) ? "inverter"
                        : !cell_smallest(rules, ROLE_BUFFER) ? "buffer"
                        : !has_gate                          ? "two-input AND, OR, NAND or NOR gate"
                                                             : NULL;
    return !lacks ||
           FAIL(err, E_ARGUMENT_ERROR,
                "the libraries have no %s that synthesis may use; give all the standard-cell "
                "libraries of the corner, and check dont_use",
                lacks);
}
