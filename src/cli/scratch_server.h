/* A server for one command, with a temporary home, so that the user's own is left alone. */
#pragma once

#include "client/client.h"

/* Makes a folder and points new clients at a home in it. The caller frees the path.
 * However the command ends, the server, its tools and the folder go with it. */
char *scratch_server_prepare(const char *purpose, struct error *err);
void scratch_server_stop(struct client *client);
/* After the server has been stopped. */
void scratch_server_remove(const char *scratch);
