/* The MCP tools: the methods whose entry names one, and hacoo_call for all the rest. */
#pragma once

#include "gateway/method.h"

/* The gateway's request for a tools/call, or NULL when there is no such tool. `*method` is NULL for
 * hacoo_call. */
json_t *mcp_tools_request(const char *tool, json_t *arguments, const struct method **method);
/* The tools/call result for the gateway's response. */
json_t *mcp_tools_result(const struct method *method, const json_t *response);
