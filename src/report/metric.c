#include "report/metric.h"

#include "base/str.h"

int metric_direction(const char *name)
{
    static const char *const more[] = {"slack_ns", "wns_ns", "tns_ns", "lvs_match"};
    static const char *const less[] = {
        "violations",    "violating_paths", "power_w",         "drop_v",
        "em_ratio",      "cell_area",       "cell_count",      "error_count",
        "warning_count", "untested_checks", "unproven_points", "unconstrained_endpoints"};
    for (size_t i = 0; i < COUNT(more); i++)
        if (str_ends(name, more[i]))
            return 1;
    for (size_t i = 0; i < COUNT(less); i++)
        if (str_ends(name, less[i]))
            return -1;
    return 0;
}
