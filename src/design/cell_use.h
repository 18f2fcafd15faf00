/* What each cell is good for: whether ordinary logic may use it, and in which simple role. */
#pragma once

#include "design/library.h"

/* Why ordinary logic may not use a cell. */
enum unfit {
    UNFIT_NOT,
    UNFIT_CLOCK,
    UNFIT_DELAY,
    UNFIT_DONT_USE, /* by the library's attribute */
    UNFIT_PROBE,
    UNFIT_LOW_POWER,
    UNFIT_PAD,
    UNFIT_MACRO,
    UNFIT_EXCLUDED, /* by a pattern */
};

enum role {
    ROLE_REGISTER,
    ROLE_LATCH,
    ROLE_THREE_STATE,
    ROLE_TIE_HIGH,
    ROLE_TIE_LOW,
    ROLE_BUFFER,
    ROLE_INVERTER,
    ROLE_COUNT,
};

/* How a cell is wired for a role. Names that the role has no use for are NULL. */
struct wiring {
    struct literal data;    /* inverted if the output shows its opposite, but for a register */
    struct literal control; /* the clock or the enable; inverted if it is active low */
    const char *output;
};

struct cell_rules {
    const struct library *library;
    const json_t *dont_use; /* glob patterns */
    const json_t *ties;     /* the names of the kit's own tie cells */
    /* The worst reason that is overlooked, for want of a better buffer or inverter. */
    enum unfit tolerated[ROLE_COUNT];
};

/* The arrays may be NULL, and must outlive the rules. */
struct cell_rules cell_rules_make(const struct library *library, const json_t *dont_use,
                                  const json_t *ties);
enum unfit cell_unfit(const struct cell_rules *rules, const struct cell *cell);
const char *cell_unfit_name(enum unfit unfit);

/* Whether the cell does just that job, with no other input. */
bool cell_plays(const struct cell *cell, enum role role, struct wiring *wiring);
/* The smallest cell that may be used in a role, or NULL. */
const struct cell *cell_smallest(const struct cell_rules *rules, enum role role);
/* Whether it is a gate: no state, and outputs that always drive a function of its inputs. */
bool cell_is_gate(const struct cell *cell);

/* Fails, naming what is missing, unless logic can be mapped to the cells that may be used. */
bool cell_rules_check(const struct cell_rules *rules, struct error *err);
