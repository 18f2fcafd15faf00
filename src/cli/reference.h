/* The registry in words. */
#pragma once

#include "cli/command.h"

/* Such as "integer, default 5. How many paths". The caller frees it. */
char *reference_describe_param(const json_t *schema);
/* docs/reference/methods.md. */
enum exit_status reference_print(void);
