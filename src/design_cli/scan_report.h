/* Scan chains and patterns as JSON, in which ports and instances go by their names. */
#pragma once

#include "atpg/atpg.h"

json_t *scan_report(const struct scan *scan);
/* It lists no more than `max_faults` of the undetected faults. */
json_t *patterns_report(const struct atpg *atpg, int max_faults);
