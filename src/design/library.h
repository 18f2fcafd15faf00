/* The cells of one corner, from any number of Liberty files. Times are in ns and capacitances in
 * pF, whatever the files' units. Everything here lives as long as its library. */
#pragma once

#include "design/liberty.h"
#include "design/logic.h"

#include <uthash.h>

enum edge {
    EDGE_RISE,
    EDGE_FALL,
    EDGE_COUNT
};

/* A time by input slew and output load. An axis that it does not depend on has one point. */
struct table {
    unsigned slew_count, load_count; /* both 0 when the arc has no such table */
    const double *slews, *loads;
    const double *values; /* values[slew * load_count + load] */
};

/* A delay from other pins to the pin that holds it. */
struct arc {
    const char *from;         /* names, with blanks between them */
    const char *sense, *type; /* timing_sense and timing_type, or NULL */
    struct table delay[EDGE_COUNT], transition[EDGE_COUNT];
    struct arc *next;
};

enum direction {
    PIN_INTERNAL,
    PIN_INPUT,
    PIN_OUTPUT,
    PIN_INOUT
};

/* The least time that a clock pin must stay high or low, or take for a cycle, by its slew. */
struct clock_check {
    const char *name; /* min_pulse_width_high, min_pulse_width_low or min_period */
    struct table time;
    struct clock_check *next;
};

/* How long a pin must be steady before or after an edge of another. In its tables, `slews` are
 * the pin's own and `loads` are the other pin's slews. */
struct steady_check {
    const char *from;
    bool is_hold; /* hold or removal; else setup or recovery */
    struct table time[EDGE_COUNT];
    struct steady_check *next;
};

/* A bundle's members are pins of their own. A bus is one pin. */
struct pin {
    const char *name;
    enum direction direction;
    bool is_bus;
    int from, to; /* of a bus */
    double capacitance, edge_capacitance[EDGE_COUNT];
    double max_capacitance, max_transition, max_fanout; /* 0 for no limit */
    double fanout_load;
    struct clock_check *clock_checks;
    struct steady_check *steady_checks;
    const struct logic *function, *three_state;
    struct arc *arcs;
    const struct liberty *group;
    struct pin *next;
};

/* One bit of state. Libraries describe the same circuit in opposite ways, so it is turned to one: a
 * flip-flop's `state` follows its data pin, and a latch's is what its output shows. */
struct storage {
    bool is_latch;
    const char *state, *inverse;
    const struct logic *data, *clock; /* a latch's clock is its enable */
    const struct logic *clear, *preset;
    char state_if_both, inverse_if_both; /* 'L' or 'H' under clear and preset together; else 0 */
    struct storage *next;
};

/* What a `library` group says of all its cells. */
struct library_header {
    const struct liberty *group;
    double ns, pf; /* its units */
    double slew_derate, slew_lower_percent[EDGE_COUNT], slew_upper_percent[EDGE_COUNT];
    double max_transition, max_capacitance, max_fanout, fanout_load; /* the pins' defaults */
    struct library_header *next;
};

struct cell {
    const char *name;
    double area;
    struct pin *pins;
    struct storage *storage;
    bool is_clock_gate;
    bool has_model; /* the functions and the storage say all that the cell does */
    const struct library_header *header;
    const struct liberty *group;
    UT_hash_handle hh;
};

struct library {
    struct cell *cells; /* by name, in the order read */
    struct library_header *headers;
    json_t *included; /* the paths of the files that others included */
    bool any_corner;  /* set it to keep the first of two cells with one name, and not fail */
    struct arena arena;
};

#define AUTO_LIBRARY(name) CLEANUP(library_free) struct library name = {0}
#define LIBRARY_EACH(cell_, library) \
    for (struct cell *cell_ = (library)->cells; (cell_); (cell_) = (cell_)->hh.next)
#define CELL_EACH_PIN(pin_, cell) \
    for (struct pin *pin_ = (cell)->pins; (pin_); (pin_) = (pin_)->next)

/* Adds a file's cells. A failure names file, line and cause, and leaves a library fit only to free.
 */
bool library_read(struct library *library, const char *path, struct error *err);
bool library_parse(struct library *library, const char *name, const char *text, size_t length,
                   struct error *err);
void library_free(struct library *library);

/* Liberty text that reads back as the same cells, with none of the bulk that they do not use. */
void library_write(struct buf *out, const struct library *library);

struct cell *library_cell(const struct library *library, const char *name);
struct pin *cell_pin(const struct cell *cell, const char *name);
bool arc_is_from(const struct arc *arc, const char *pin);
unsigned cell_count_pins(const struct cell *cell, enum direction direction);
/* Whether the cell has a group of that name, such as "ff". */
bool cell_has_group(const struct cell *cell, const char *name);
/* What an output shows of a cell's one bit of state, as `state` or its negation. */
struct literal cell_shown_state(const struct cell *cell, const struct pin *pin);
