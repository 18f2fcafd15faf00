/* What the files that build a library from its syntax share. */
#pragma once

#include "design/library.h"

struct library_reader {
    struct arena *arena;
    const struct library_header *header;
    json_t *shared; /* "KIND NAME" of each template and bus type, to its group's address */
    struct error *err;
};

/* A group of the library, such as a table's template, or NULL. */
const struct liberty *reader_shared(const struct library_reader *reader, const char *kind,
                                    const char *name);
/* Multiplies an attribute by `unit`. An absent one leaves `number` as it is. */
bool reader_number(const struct library_reader *reader, const struct liberty *group,
                   const char *name, double unit, double *number);
/* An absent or empty attribute leaves `logic` as it is. */
bool reader_logic(const struct library_reader *reader, const struct liberty *group,
                  const char *name, const struct logic **logic);
/* A function of bundles and banks as it is for their member number `member`. */
const struct logic *reader_member_logic(const struct library_reader *reader,
                                        const struct cell *cell, const struct logic *logic,
                                        unsigned member);

/* Adds the delays among the `timing` groups of `group`. */
bool reader_add_arcs(const struct library_reader *reader, const struct liberty *group,
                     struct pin *pin);
/* Adds the limits on pulse width and period, be they attributes or `timing` groups. */
bool reader_add_clock_checks(const struct library_reader *reader, const struct liberty *group,
                             struct pin *pin);
/* Adds the setup, hold, recovery and removal times. */
bool reader_add_steady_checks(const struct library_reader *reader, const struct liberty *group,
                              struct pin *pin);
bool reader_add_pins(const struct library_reader *reader, struct cell *cell);
/* Adds the storage of a cell that has its pins, and settles `has_model`. */
bool reader_add_storage(const struct library_reader *reader, struct cell *cell);
/* The latch that a state table describes, or NULL if it describes something else. */
struct storage *reader_table_latch(struct arena *arena, const struct liberty *statetable);
