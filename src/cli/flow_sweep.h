/* A sweep's table, for people and for spreadsheets. */
#pragma once

#include "base/json.h"

void flow_sweep_print(const json_t *manifest);
void flow_sweep_print_csv(const json_t *manifest);
