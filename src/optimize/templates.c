/* Shapes are listed once, with their leaves in the order in which they are first read, and first
 * read plainly. The shapes for a function are found when it is first asked for, by trying each
 * order and inversion of its leaves. */
#include "optimize/templates.h"

#include "design/array.h"

#define FUNCTIONS 65536
#define MAX_LEAF_PINS 5
#define SHAPES_KEPT 8
#define MATCHES_KEPT 24

struct templates {
    struct template_list *shapes[FUNCTIONS], *matches[FUNCTIONS];
    float inverter_area;
    struct arena arena;
};

static uint16_t function_built(const struct template *template)
{
    uint64_t signals[TEMPLATE_INNER + TEMPLATE_GATES], inputs[TEMPLATE_LEAVES];
    for (int i = 0; i < TEMPLATE_INNER; i++)
        signals[i] = i % 2 ? ~rows_of_input(i / 2) : rows_of_input(i / 2);
    for (int i = 0; i < template->gate_count; i++) {
        const struct model *gate = template->gates[i];
        for (int pin = 0; pin < gate->input_count; pin++)
            inputs[pin] = signals[template->inputs[i][pin]];
        signals[TEMPLATE_INNER + i] =
            function_of(gate->pins[gate->input_count].function, inputs, gate->input_count);
    }
    return (uint16_t)signals[TEMPLATE_INNER + template->gate_count - 1];
}

/* The same for templates that differ only in the order of each gate's inputs. */
static uint64_t signature(const struct template *template)
{
    uint64_t signals[TEMPLATE_INNER + TEMPLATE_GATES], sum = 0;
    for (int i = 0; i < TEMPLATE_INNER; i++)
        signals[i] = 1ULL << (4 * i);
    for (int i = 0; i < template->gate_count; i++) {
        const struct model *gate = template->gates[i];
        sum = gate->pins[gate->input_count].function * 0x9E3779B97F4A7C15;
        for (int pin = 0; pin < gate->input_count; pin++)
            sum += signals[template->inputs[i][pin]];
        sum *= 0xBF58476D1CE4E5B9;
        signals[TEMPLATE_INNER + i] = sum ^ sum >> 29;
    }
    return sum;
}

/* A complement is often there already, so it counts as half an inverter. */
static float rank(const struct templates *templates, const struct template *template)
{
    return template->area +
           (float)__builtin_popcount(template->inverted) * templates->inverter_area / 2;
}

static void insert(const struct templates *templates, struct template_list *list, int room,
                   const struct template *template)
{
    int at = list->count;
    float own = rank(templates, template);
    while (at && rank(templates, &list->items[at - 1]) > own)
        at--;
    if (at == room)
        return;
    for (int i = at - 1; i >= 0 && rank(templates, &list->items[i]) == own; i--)
        if (signature(&list->items[i]) == signature(template))
            return;
    list->count += list->count < room;
    memmove(list->items + at + 1, list->items + at,
            (size_t)(list->count - 1 - at) * sizeof *template);
    list->items[at] = *template;
}

static struct template_list *new_list(struct templates *templates, int room)
{
    struct template_list *list = ARENA_NEW(&templates->arena, struct template_list, 1);
    list->items = ARENA_NEW(&templates->arena, struct template, room);
    return list;
}

/* Gives a leaf to each open input from number `slot` on. `seen` has the leaves of its gate so far.
 */
static void add_shapes(struct templates *templates, struct template shape, int slot, int leaves,
                       unsigned seen)
{
    int gate = slot / TEMPLATE_LEAVES, pin = slot % TEMPLATE_LEAVES;
    if (gate == shape.gate_count) {
        struct template_list **list = &templates->shapes[function_built(&shape)];
        insert(templates, *list = *list ?: new_list(templates, SHAPES_KEPT), SHAPES_KEPT, &shape);
        return;
    }
    seen = pin ? seen : 0;
    if (pin >= shape.gates[gate]->input_count || shape.inputs[gate][pin] >= TEMPLATE_INNER) {
        add_shapes(templates, shape, slot + 1, leaves, seen);
        return;
    }
    for (int input = 0; input <= 2 * leaves && input < TEMPLATE_INNER; input++) {
        struct template next = shape;
        next.inputs[gate][pin] = input;
        next.inverted |= (input % 2) << (input / 2);
        if (!(seen >> input & 1))
            add_shapes(templates, next, slot + 1, leaves + (input == 2 * leaves),
                       seen | 1U << input);
    }
}

/* A gate that has others at some of its inputs. `inner` and `pins` may hold two, or end in NULL. */
static void add_tree(struct templates *templates, const struct model *root,
                     const struct model *const *inner, const int *pins)
{
    struct template shape = {root->area};
    int leaf_pins = root->input_count;
    for (; shape.gate_count < 2 && inner[shape.gate_count]; shape.gate_count++)
        shape.gates[shape.gate_count] = inner[shape.gate_count];
    for (int i = 0; i < shape.gate_count; i++) {
        shape.inputs[shape.gate_count][pins[i]] = TEMPLATE_INNER + i;
        shape.area += inner[i]->area;
        leaf_pins += inner[i]->input_count - 1;
    }
    shape.gates[shape.gate_count++] = root;
    /* Larger cells in pairs are many, and seldom the best. */
    bool is_small = root->input_count <= 3 && (!inner[0] || inner[0]->input_count <= 3);
    if (leaf_pins <= (is_small && shape.gate_count == 2 ? MAX_LEAF_PINS : TEMPLATE_LEAVES))
        add_shapes(templates, shape, 0, 0, 0);
}

/* The smallest cell of each function. */
static struct model_list list_cells(const struct models *models)
{
    struct model_list cells = {0};
    for (const struct model *model = models->all; model < models->all + models->count; model++) {
        int count = model->input_count, at = 0;
        if (!model->is_gate || model->use != MODEL_USABLE || model->is_buffer || !count ||
            count > TEMPLATE_LEAVES || model->pin_count != count + 1 ||
            model->family->items[0] != model)
            continue;
        while (at < cells.count &&
               (cells.items[at]->input_count != count ||
                cells.items[at]->pins[count].function != model->pins[count].function))
            at++;
        if (at == cells.count)
            APPEND(cells.items, cells.count) = model;
        else if (model->area < cells.items[at]->area)
            cells.items[at] = model;
    }
    return cells;
}

/* Whether an earlier input of the cell can be exchanged with this one. */
static bool is_like_earlier(const struct model *cell, int pin)
{
    for (int i = 0; i < cell->swap_count; i++)
        if (cell->swaps[i].inputs[pin] < pin)
            return true;
    return false;
}

struct templates *templates_make(const struct models *models)
{
    struct templates *templates = NEW(struct templates);
    templates->inverter_area = models->inverters.count ? models->inverters.items[0]->area : 0;
    struct model_list cells = list_cells(models);
    for (int r = 0; r < cells.count; r++) {
        const struct model *root = cells.items[r];
        add_tree(templates, root, (const struct model *[]){NULL}, NULL);
        for (int a = 0; a < cells.count; a++) {
            const struct model *first = cells.items[a];
            for (int pin = 0; !first->is_inverter && pin < root->input_count; pin++)
                if (!is_like_earlier(root, pin))
                    add_tree(templates, root, (const struct model *[]){first, NULL}, &pin);
            for (int b = a; root->input_count == 2 && first->input_count == 2 && b < cells.count;
                 b++)
                if (cells.items[b]->input_count == 2)
                    add_tree(templates, root, (const struct model *[]){first, cells.items[b]},
                             (int[]){0, 1});
        }
    }
    free(cells.items);
    return templates;
}

void templates_free(struct templates *templates)
{
    if (templates)
        arena_free(&templates->arena);
    free(templates);
}

/* The shape's leaf i becomes the leaf order[i], inverted if bit i of `flips` is set. */
static struct template rearranged(struct template shape, const int *order, unsigned flips)
{
    shape.inverted = 0;
    for (int gate = 0; gate < shape.gate_count; gate++)
        for (int pin = 0; pin < shape.gates[gate]->input_count; pin++) {
            uint8_t *input = &shape.inputs[gate][pin];
            if (*input >= TEMPLATE_INNER)
                continue;
            *input = 2 * order[*input / 2] + ((*input ^ flips >> (*input / 2)) & 1);
            shape.inverted |= (*input % 2) << (*input / 2);
        }
    return shape;
}

const struct template_list *templates_find(struct templates *templates, uint16_t function)
{
    if (templates->matches[function])
        return templates->matches[function];
    struct template_list *matches = new_list(templates, MATCHES_KEPT);
    for (int code = 0; code < 256; code++) {
        int order[] = {code & 3, code >> 2 & 3, code >> 4 & 3, code >> 6};
        if ((1 << order[0] | 1 << order[1] | 1 << order[2] | 1 << order[3]) != 15)
            continue;
        for (unsigned flips = 0; flips < 16; flips++) {
            uint64_t leaves[TEMPLATE_LEAVES];
            for (int i = 0; i < TEMPLATE_LEAVES; i++)
                leaves[order[i]] = flips >> i & 1 ? ~rows_of_input(i) : rows_of_input(i);
            const struct template_list *shapes =
                templates->shapes[(uint16_t)function_of(function, leaves, TEMPLATE_LEAVES)];
            for (int i = 0; shapes && i < shapes->count; i++) {
                struct template match = rearranged(shapes->items[i], order, flips);
                insert(templates, matches, MATCHES_KEPT, &match);
            }
        }
    }
    return templates->matches[function] = matches;
}
