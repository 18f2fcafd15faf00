/* A supervised run from its start to its end. */
#pragma once

#include "verify/supervisor.h"

/* With --loop, drives the back end's agent until all stages pass, a budget ends or it makes no
 * progress. Without, serves the tools until an agent of the user's calls Exit. SIGINT and SIGTERM
 * cancel it. Gives the manifest however the run ends, and NULL if it could not begin. */
json_t *drive_run(struct supervisor *supervisor, struct error *err);
