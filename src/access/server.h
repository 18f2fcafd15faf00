#pragma once

#include "base/error.h"
#include "server/lifetime.h"

/* Takes the home, brings back what was running, opens the listeners and prints the ready line. */
bool server_start(bool is_private, struct error *err);
/* Serves until it is told to end. */
enum ending server_run(void);
