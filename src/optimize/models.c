#include "optimize/models.h"

#include "base/str.h"
#include "design/array.h"
#include "design/cell_use.h"
#include "optimize/model_tables.h"

#define MAX_SWAPS 16

struct model *models_find(const struct models *models, const char *name)
{
    int index = name_table_find(&models->names, name);
    return index < 0 ? NULL : &models->all[index];
}

static int compare_pins(const void *a, const void *b)
{
    const struct model_pin *one = a, *other = b;
    return (one->is_output - other->is_output) ?: strcmp(one->name, other->name);
}

static bool is_clock(const struct cell *cell, const struct pin *clock)
{
    CELL_EACH_PIN(pin, cell)
        for (const struct arc *arc = pin->arcs; arc; arc = arc->next)
            if (str_ends(arc->type ?: "", "_edge") && str_eq(arc->from, clock->name))
                return true;
    return liberty_flag(clock->group, "clock") ||
           liberty_flag(clock->group, "clock_gate_clock_pin");
}

static void add_pins(struct arena *arena, struct model *model, const struct cell *cell)
{
    CELL_EACH_PIN(pin, cell) {
        if (pin->direction == PIN_INTERNAL)
            continue;
        struct model_pin bit = {pin->name, pin, pin->direction != PIN_OUTPUT,
                                pin->direction != PIN_INPUT, is_clock(cell, pin)};
        int low = pin->from < pin->to ? pin->from : pin->to;
        for (int index = low; index <= pin->from + pin->to - low; index++) {
            if (pin->is_bus)
                bit.name = arena_printf(arena, "%s[%d]", pin->name, index);
            APPEND(model->pins, model->pin_count) = bit;
            model->input_count += !bit.is_output;
        }
    }
    if (model->pins) {
        arena_adopt(arena, model->pins);
        qsort(model->pins, (size_t)model->pin_count, sizeof *model->pins, compare_pins);
    }
}

static void add_functions(struct model *model, const struct cell *cell)
{
    model->is_gate = cell_is_gate(cell) && model->input_count <= MAX_GATE_INPUTS;
    if (!model->is_gate)
        return;
    struct logic_inputs inputs = {.count = (unsigned)model->input_count};
    for (int i = 0; i < model->input_count; i++)
        inputs.names[i] = model->pins[i].name;
    for (int i = model->input_count; i < model->pin_count; i++)
        for (unsigned row = 0; row < 64; row++)
            if (logic_value(model->pins[i].pin->function, &inputs, row))
                model->pins[i].function |= 1ULL << row;
    bool is_repeater = model->input_count == 1 && model->pin_count == 2;
    model->is_buffer = is_repeater && model->pins[1].function == rows_of_input(0);
    model->is_inverter = is_repeater && model->pins[1].function == ~rows_of_input(0);
}

static void add_timings(struct models *models, struct model *model)
{
    model->timings = ARENA_NEW(&models->arena, struct model_timing, 2 * models->corner_count);
    for (int i = 0; i < 2 * models->corner_count; i++)
        model->timings[i] = model_tables_make(
            &models->arena, model, library_cell(&models->libraries[i / 2], model->name), i % 2);
}

static struct model port_model(struct models *models, bool is_input, bool is_output)
{
    struct model model = {"", .use = MODEL_FORBIDDEN, .pin_count = 1, .input_count = !is_output};
    model.pins = ARENA_NEW(&models->arena, struct model_pin, 1);
    *model.pins = (struct model_pin){"", NULL, is_input, is_output};
    add_timings(models, &model);
    return model;
}

void models_make(struct models *models, const struct library *libraries, int corner_count)
{
    *models = (struct models){.libraries = libraries, .corner_count = corner_count};
    LIBRARY_EACH(cell, libraries) {
        bool is_everywhere = true;
        for (int corner = 1; corner < corner_count; corner++)
            is_everywhere = is_everywhere && library_cell(&libraries[corner], cell->name);
        if (!is_everywhere)
            continue;
        struct model model = {cell->name, (float)cell->area};
        add_pins(&models->arena, &model, cell);
        add_functions(&model, cell);
        add_timings(models, &model);
        name_table_add(&models->names, &models->arena, cell->name, strlen(cell->name))->value =
            models->count;
        APPEND(models->all, models->count) = model;
    }
    models->input_port = port_model(models, false, true);
    models->output_port = port_model(models, true, false);
    models->inout_port = port_model(models, true, true);
}

static void describe_logic(struct buf *out, const struct logic *logic)
{
    if (logic)
        logic_write(out, logic);
    buf_putc(out, ';');
}

/* Text that is the same for cells that can stand in for each other. */
static void describe(struct buf *out, const struct model *model, const struct cell *cell)
{
    buf_printf(out, "%s %d", cell->has_model ? "" : cell->name, cell->is_clock_gate);
    for (int i = 0; i < model->pin_count; i++) {
        const struct model_pin *pin = &model->pins[i];
        buf_printf(out, " %s %d %llx", pin->name, pin->pin->direction,
                   (unsigned long long)pin->function);
    }
    CELL_EACH_PIN(pin, cell)
        if (!model->is_gate && (pin->function || pin->three_state)) {
            buf_printf(out, " %s=", pin->name);
            describe_logic(out, pin->function);
            describe_logic(out, pin->three_state);
        }
    for (const struct storage *bit = cell->storage; bit; bit = bit->next) {
        buf_printf(out, " %d %s %s %d %d", bit->is_latch, bit->state, bit->inverse,
                   bit->state_if_both, bit->inverse_if_both);
        const struct logic *parts[] = {bit->data, bit->clock, bit->clear, bit->preset};
        for (size_t i = 0; i < COUNT(parts); i++)
            describe_logic(out, parts[i]);
    }
}

static bool keeps_function(const struct model *model, const struct swap *swap)
{
    uint64_t inputs[MAX_GATE_INPUTS];
    for (int i = 0; i < model->input_count; i++)
        inputs[i] = rows_of_input(swap->inputs[i]);
    for (int i = model->input_count; i < model->pin_count; i++)
        if (function_of(model->pins[i].function, inputs, model->input_count) !=
            model->pins[i].function)
            return false;
    return true;
}

/* Tries each way to exchange `pairs` more pairs of the inputs from `first` on. */
static void find_swaps(struct model *model, struct swap *found, struct swap swap, int first,
                       int pairs)
{
    if (!pairs && model->swap_count < MAX_SWAPS && keeps_function(model, &swap))
        found[model->swap_count++] = swap;
    for (int a = first; pairs && a < model->input_count; a++)
        for (int b = a + 1; swap.inputs[a] == a && b < model->input_count; b++) {
            struct swap wider = swap;
            wider.inputs[a] = b;
            wider.inputs[b] = a;
            /* Two exchanges that each keep the function are found one after the other. */
            if (swap.inputs[b] == b && (pairs == 1 || !keeps_function(model, &wider)))
                find_swaps(model, found, wider, a + 1, pairs - 1);
        }
}

/* A gate that lacks delays would look fast, and would hide its paths from the timer. */
static bool is_characterized(const struct models *models, const struct model *model)
{
    for (int corner = 0; corner < models->corner_count; corner++)
        for (int i = model->input_count; model->is_gate && i < model->pin_count; i++) {
            unsigned timed = 0;
            EACH_ARC_TO(arc, &model->timings[model_timing_index(corner, false)], i)
                timed |= arc->from < model->input_count ? 1U << arc->from : 0;
            if (model->pin_count == model->input_count + 1 &&
                timed != (1U << model->input_count) - 1)
                return false;
        }
    return true;
}

static int compare_areas(const void *a, const void *b)
{
    const struct model *one = *(struct model *const *)a, *other = *(struct model *const *)b;
    return (one->area > other->area) - (one->area < other->area)
               ?: strverscmp(one->name, other->name);
}

void models_group(struct models *models)
{
    AUTO_FREE struct model **sorted = xcalloc((size_t)models->count + 1, sizeof *sorted);
    for (int i = 0; i < models->count; i++)
        sorted[i] = &models->all[i];
    qsort(sorted, (size_t)models->count, sizeof *sorted, compare_areas);
    AUTO_NAME_TABLE(firsts);
    for (int i = 0; i < models->count; i++) {
        struct model *model = sorted[i];
        AUTO_BUF(text);
        describe(&text, model, library_cell(models->libraries, model->name));
        struct name_entry *first = name_table_add(&firsts, &models->arena, text.data, text.length);
        if (first->value < 0) {
            first->value = i;
            struct swap *swaps = ARENA_NEW(&models->arena, struct swap, MAX_SWAPS);
            for (int pairs = 1; model->is_gate && pairs <= 2; pairs++)
                find_swaps(model, swaps, (struct swap){{0, 1, 2, 3, 4, 5}}, 0, pairs);
            model->swaps = swaps;
            model->family = ARENA_NEW(&models->arena, struct model_list, 1);
        }
        model->family = sorted[first->value]->family;
        model->swaps = sorted[first->value]->swaps;
        model->swap_count = sorted[first->value]->swap_count;
        if (!is_characterized(models, model))
            model->use = MODEL_FORBIDDEN;
        if (model->is_buffer && model->use != MODEL_FORBIDDEN)
            APPEND(models->delays.items, models->delays.count) = model;
        if (model->use != MODEL_USABLE)
            continue;
        APPEND(model->family->items, model->family->count) = model;
        struct model_list *repeaters = model->is_buffer ? &models->buffers : &models->inverters;
        if (model->is_buffer || model->is_inverter)
            APPEND(repeaters->items, repeaters->count) = model;
    }
}

void models_free(struct models *models)
{
    for (int i = 0; i < models->count; i++)
        if (models->all[i].family)
            free(TAKE(models->all[i].family->items));
    free(models->all);
    free(models->buffers.items);
    free(models->inverters.items);
    free(models->delays.items);
    name_table_free(&models->names);
    arena_free(&models->arena);
}
