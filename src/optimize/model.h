/* Library cells in the form that the optimizer needs: pins by number, functions as truth tables,
 * and one table for each way through a cell. Times are in ns and capacitances in pF. */
#pragma once

#include "base/str.h"
#include "design/library.h"

#include <math.h>
#include <stdint.h>

#define MAX_GATE_INPUTS 6
#define NO_LIMIT 1e9F
#define EACH_EDGE(edge_) for (int edge_ = 0; edge_ < EDGE_COUNT; edge_++)
#define EACH_ARC_TO(arc_, timing, pin)                                             \
    for (const struct model_arc *arc_ = (timing)->pins[pin].arcs,                  \
                                *arc_##end = arc_ + (timing)->pins[pin].arc_count; \
         arc_ < arc_##end; arc_++)

struct response {
    float delay, slew;
};

/* A delay and an output slew by input slew and load. Each axis has at least two points. */
struct grid {
    int slew_count, load_count;
    const float *slews, *loads;
    struct response *values; /* NULL if there is no table */
};

/* The worst of the library's arcs from one edge of a pin to one edge of another. */
struct model_arc {
    int from;
    uint8_t from_edge, to_edge;
    bool launches; /* it is from a clock, so paths start at its end */
    uint64_t rows; /* the rows of the truth table in which it can switch */
    struct grid grid;
};

struct model_pin_timing {
    float capacitance[EDGE_COUNT];
    float max_capacitance, max_transition, max_fanout, fanout_load;
    struct model_arc *arcs; /* those that end here */
    int arc_count;
    int clock;                     /* the pin that `check` is against */
    struct grid check[EDGE_COUNT]; /* the setup or hold time by the pin's and the clock's slew */
};

/* A cell at one corner, either late or early. Early delays are negative, so that the code that
 * finds the latest arrival also finds the earliest, and a hold check is a setup check. */
struct model_timing {
    struct model_pin_timing *pins;
};

struct model_pin {
    const char *name; /* with its index, for a bit of a bus */
    const struct pin *pin;
    bool is_input, is_output, is_clock;
    uint64_t function; /* of a gate's output; bit r is its value when input i is bit i of r */
};

enum model_use {
    MODEL_USABLE,
    MODEL_FOR_HOLD, /* a delay cell */
    MODEL_FORBIDDEN,
};

struct model_list {
    const struct model **items;
    int count;
};

/* An order of a gate's inputs that keeps its function. */
struct swap {
    uint8_t inputs[MAX_GATE_INPUTS];
};

struct model {
    const char *name;
    float area;
    enum model_use use;
    /* The inputs come first, and each kind is sorted by name, so a family's pins line up. */
    struct model_pin *pins;
    int pin_count, input_count;
    bool is_gate; /* no state, and each output has its `function` */
    bool is_buffer, is_inverter;
    struct model_timing *timings; /* by model_timing_index() */
    struct model_list *family;    /* the usable cells with its pins and function, smallest first */
    const struct swap *swaps;
    int swap_count;
};

static inline int model_timing_index(int corner, bool is_early)
{
    return 2 * corner + is_early;
}

/* The pin's number, or -1. */
static inline int model_find_pin(const struct model *model, const char *name)
{
    for (int i = 0; i < model->pin_count; i++)
        if (str_eq(model->pins[i].name, name))
            return i;
    return -1;
}

/* The rows of a truth table in which an input is 1. */
static inline uint64_t rows_of_input(int input)
{
    static const uint64_t rows[MAX_GATE_INPUTS] = {0xAAAAAAAAAAAAAAAA, 0xCCCCCCCCCCCCCCCC,
                                                   0xF0F0F0F0F0F0F0F0, 0xFF00FF00FF00FF00,
                                                   0xFFFF0000FFFF0000, 0xFFFFFFFF00000000};
    return rows[input];
}

/* The truth table of `function` when its inputs have these truth tables. */
static inline uint64_t function_of(uint64_t function, const uint64_t *inputs, int count)
{
    if (!count)
        return function & 1 ? UINT64_MAX : 0;
    uint64_t low = function_of(function, inputs, count - 1);
    uint64_t high = function_of(function >> (1 << (count - 1)), inputs, count - 1);
    return (low & ~inputs[count - 1]) | (high & inputs[count - 1]);
}

/* Unlike fmaxf and fminf, these need not mind NaN, and are one instruction. */
static inline float larger(float a, float b)
{
    return a > b ? a : b;
}

static inline float smaller(float a, float b)
{
    return a < b ? a : b;
}

/* A grid's value at a point, and how it changes there. */
struct reading {
    struct response at, by_slew, by_load;
};

/* Past the end of an axis its last stretch goes on, as it does for the timer. */
static inline __attribute__((always_inline)) struct reading grid_read(const struct grid *grid,
                                                                      float slew, float load)
{
    int row = 0, column = 0;
    while (row < grid->slew_count - 2 && slew > grid->slews[row + 1])
        row++;
    while (column < grid->load_count - 2 && load > grid->loads[column + 1])
        column++;
    float per_slew = 1 / (grid->slews[row + 1] - grid->slews[row]);
    float per_load = 1 / (grid->loads[column + 1] - grid->loads[column]);
    float x = (slew - grid->slews[row]) * per_slew, y = (load - grid->loads[column]) * per_load;
    const struct response *near = grid->values + row * grid->load_count + column;
    const struct response *far = near + grid->load_count;
    struct response near_step = {near[1].delay - near[0].delay, near[1].slew - near[0].slew};
    struct response far_step = {far[1].delay - far[0].delay, far[1].slew - far[0].slew};
    struct response low = {near->delay + y * near_step.delay, near->slew + y * near_step.slew};
    struct response rise = {far->delay + y * far_step.delay - low.delay,
                            far->slew + y * far_step.slew - low.slew};
    return (struct reading){{low.delay + x * rise.delay, larger(0, low.slew + x * rise.slew)},
                            {rise.delay * per_slew, rise.slew * per_slew},
                            {(near_step.delay + x * (far_step.delay - near_step.delay)) * per_load,
                             (near_step.slew + x * (far_step.slew - near_step.slew)) * per_load}};
}
