#pragma once

#include "base/json.h"

/* A manifest's `table` of verdicts, and its waivers. */
void flow_table_print(const json_t *table);
/* In flow.c: that table or else the stages, then the files and the verdict. */
void flow_print_manifest(const json_t *manifest);
/* A stage's `covered` in words. The caller frees it. */
char *flow_describe_coverage(const json_t *covered);
