/* One cell of Yosys's JSON, while it is turned into gates. */
#pragma once

#include "base/json.h"
#include "verify/logic/words.h"

enum fault_kind {
    FAULT_ZERO,
    FAULT_ONE,
    FAULT_INVERT,
};

/* A change to one bit at a port of a cell. */
struct fault {
    const char *cell, *port;
    size_t bit;
    enum fault_kind kind;
};

struct cell {
    struct words *words;
    const char *name, *type;
    const json_t *json;
    const literal *starts;      /* each net's initial value */
    const struct fault *faults; /* all the circuit's */
    const json_t *own_faults;   /* the numbers of those at this cell */
};

bool cell_has(const struct cell *cell, const char *port);
/* Whether a port is tied to x in all its bits. */
bool cell_is_undefined(const struct cell *cell, const char *port);
/* What a port reads, with its faults. */
struct word cell_input(const struct cell *cell, const char *port);
/* Drives a port's nets with `value`, extended with zeros if need be. */
void cell_drive(const struct cell *cell, const char *port, struct word value);
/* The initial values of a port's nets. */
struct word cell_start(const struct cell *cell, const char *port);

/* A parameter's low 32 bits; and as many of its bits as are asked for. */
uint32_t cell_number(const struct cell *cell, const char *parameter);
struct word cell_constant(const struct cell *cell, const char *parameter, size_t width);

/* The literal of a bit in Yosys's JSON, and of one of the letters 0, 1, x and z. */
literal cell_net(const struct logic *circuit, const json_t *bit);
literal cell_letter(const struct logic *circuit, char letter);
