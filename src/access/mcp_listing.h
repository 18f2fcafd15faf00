/* The answer to tools/list. A model reads all of it before its first call, so a tool shows only its
 * usual parameters, and says little. It takes all of its method's, which hacoo_method_detail gives.
 */
#pragma once

#include "server/caller.h"

#define MCP_CALL_TOOL "hacoo_call"
#define MCP_WAIT_SECONDS 20

/* The tools that the caller may use, the main jobs first. With NULL, all of them. */
json_t *mcp_listing(const struct caller *caller);
