#include "design/rtl.h"

#include "design/rtl_module.h"

json_t *rtl_prepare(json_t *design)
{
    json_t *modules = json_get(design, "modules");
    json_t *faults = json_object(), *floating = json_object();
    bool changed = false;
    JSON_EACH_PAIR(name, body, modules) {
        if (json_get(json_get(body, "attributes"), "blackbox"))
            continue;
        struct rtl_module module = {modules, json_get(body, "ports"), json_get(body, "cells"),
                                    json_get(body, "netnames"), faults};
        AUTO_JSON json_t *ports = rtl_resolve_three_states(&module);
        if (json_object_size(ports))
            json_object_set(floating, name, ports);
        rtl_start_two_state(&module, json_get(body, "memories"));
        rtl_mark_faults(&module);
        changed |= module.changed;
        free(module.nets);
    }
    return json_make("{sb so so}", "changed", changed, "faults", faults, "floating", floating);
}
