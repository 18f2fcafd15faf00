/* One module of Yosys's JSON, with the drivers of each net. A bit is a net's number, or one of the
 * strings "0", "1", "x" and "z". */
#pragma once

#include "base/json.h"

#define THREE_STATE_CELL "$__three_state"

/* Each output bit of each cell. */
#define RTL_EACH_OUTPUT(cell, bits, bit, module)                        \
    JSON_EACH_PAIR(cell##_name, cell, (module)->cells)                  \
        JSON_EACH_PAIR(bits##_pin, bits, json_get(cell, "connections")) \
            JSON_EACH(bit, rtl_pin_is(cell, bits##_pin, "output") ? bits : NULL)

struct rtl_net {
    int drivers;      /* that always drive, as far as is known here */
    bool is_shared;   /* with an inout port or pin, or a three-state driver */
    bool is_external; /* something that is not one of Yosys's own cells may drive it */
    bool is_read;
    json_t *driver; /* one of the cells that drive it */
};

struct rtl_module {
    json_t *modules; /* all of the design's, by name */
    json_t *ports, *cells, *names;
    json_t *faults;
    struct rtl_net *nets; /* as of the last rtl_index() */
    size_t indexed, net_count;
    bool changed;
};

void rtl_index(struct rtl_module *module);
/* NULL for a constant, or for a net that is newer than the index. */
struct rtl_net *rtl_net_of(const struct rtl_module *module, const json_t *bit);

bool rtl_is_constant(const json_t *bit, const char *one_of);
bool rtl_pin_is(const json_t *cell, const char *pin, const char *direction);
/* Whether the cell's type is among the names, which each stand between spaces. */
bool rtl_type_in(const json_t *cell, const char *types);
bool rtl_is_instance(const struct rtl_module *module, const json_t *cell);
json_t *rtl_pin(const json_t *cell, const char *pin);

json_t *rtl_new_net(struct rtl_module *module);
/* These take over their JSON arguments. The first gives the cell's name, which the module owns. */
const char *rtl_add_cell(struct rtl_module *module, json_t *cell);
/* One of Yosys's word-level operators; `b` may be NULL. */
void rtl_add_operator(struct rtl_module *module, const char *type, json_t *a, json_t *b, json_t *y);

/* The passes. The first gives the ports that it gave a three-state driver. */
json_t *rtl_resolve_three_states(struct rtl_module *module);
void rtl_start_two_state(struct rtl_module *module, const json_t *memories);
void rtl_mark_faults(struct rtl_module *module);
