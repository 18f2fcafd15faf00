/* Registers of the rising edge that share a clock and an enable get one clock gate in its place. */
#include "design/rtl.h"

#include "base/str.h"
#include "design/rtl_module.h"

/* A clock gate is about as large as the multiplexers of this many registers. */
#define FEWEST_REGISTERS 3

/* A register's type ends in the level of its enable, as in $_DFFE_PN0P_. */
static char enabling_level(const json_t *cell)
{
    const char *type = json_get_text(cell, "type");
    return type[strlen(type) - 2];
}

static void gate_group(struct rtl_module *module, const json_t *registers)
{
    const json_t *first = json_array_get(registers, 0);
    AUTO_JSON json_t *gated = json_make("[o]", rtl_new_net(module));
    AUTO_FREE char *name = xasprintf("$clock_gate$%zu", module->net_count);
    json_put(module->cells, name,
             json_make("{so s{sO sO sO}}", "type",
                       json_format("$__clock_gate_%c", enabling_level(first)), "connections", "C",
                       rtl_pin(first, "C"), "E", rtl_pin(first, "E"), "Y", gated));
    JSON_EACH(cell, registers) {
        const char *levels = json_get_text(cell, "type") + strlen("$_DFFE_");
        json_put(cell, "type", json_format("$_DFF_%.*s_", (int)strlen(levels) - 2, levels));
        json_object_del(json_get(cell, "connections"), "E");
        json_object_set(json_get(cell, "connections"), "C", gated);
    }
}

size_t rtl_gate_clocks(json_t *design)
{
    size_t count = 0;
    JSON_EACH_PAIR(name, body, json_get(design, "modules")) {
        struct rtl_module module = {.cells = json_get(body, "cells"),
                                    .names = json_get(body, "netnames")};
        AUTO_JSON json_t *groups = json_object();
        rtl_index(&module);
        free(module.nets);
        JSON_EACH_PAIR(cell_name, cell, module.cells) {
            if (!str_starts(json_get_text(cell, "type"), "$_DFFE_P"))
                continue;
            AUTO_JSON json_t *controls =
                json_make("[OOi]", rtl_pin(cell, "C"), rtl_pin(cell, "E"), enabling_level(cell));
            AUTO_FREE char *key = json_text(controls);
            if (!json_get(groups, key))
                json_put(groups, key, json_array());
            json_array_append(json_get(groups, key), cell);
        }
        JSON_EACH_PAIR(key, registers, groups)
            if (json_array_size(registers) >= FEWEST_REGISTERS) {
                gate_group(&module, registers);
                count++;
            }
    }
    return count;
}
