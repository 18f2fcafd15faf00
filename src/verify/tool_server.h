/* The supervisor's tools over MCP's Streamable HTTP, on loopback and a thread of their own. Other
 * users and other runs share that loopback, so a request needs the run's token. */
#pragma once

#include "verify/supervisor.h"

struct tool_server;

/* Port 0 picks a free one. */
struct tool_server *tool_server_start(struct supervisor *supervisor, int port, struct error *err);
/* With the token in it. The token is also taken as a bearer token. */
const char *tool_server_url(const struct tool_server *server);
/* Waits for the calls that are under way. NULL is ignored. */
void tool_server_stop(struct tool_server *server);
