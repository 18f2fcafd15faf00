#pragma once

#include "ask/tools.h"

/* The system prompt for an unattended run, as `agent` if that is not NULL. The caller frees it. */
char *ask_prompt(struct ask_tools *tools, const char *agent, struct error *err);
