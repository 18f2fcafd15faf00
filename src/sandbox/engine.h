/* An engine only decides where the stub starts. All that follows is the same for each. */
#pragma once

#include "sandbox/spec.h"

#include <sys/types.h>

/* Where the stub appears inside. */
#define ENGINE_STUB_PATH "/.hacoo-stub"
#define ENGINE_START_SEC 120

struct engine_request {
    const struct sandbox_spec *spec;
    const char *stub;  /* its path on the host */
    const char *hosts; /* the text of /etc/hosts, or NULL for the host's network */
    int errors;        /* the engine's standard error */
};

struct engine {
    pid_t pid;   /* our child */
    int channel; /* to the stub, with SO_PASSCRED */
};

bool engine_start_plain(struct engine *engine, const struct engine_request *request,
                        struct error *err);
bool engine_start_bwrap(struct engine *engine, const struct engine_request *request,
                        struct error *err);
bool engine_start_container(struct engine *engine, const struct engine_request *request,
                            struct error *err);

/* {path: text} of the files by which a tool learns who and where it is, and not who else there is.
 * `own_uid` and `own_gid` are what our own account is inside. */
json_t *engine_identity_files(const struct engine_request *request, uid_t own_uid, gid_t own_gid);

/* Runs a command line. The descriptors in `passed` follow the three streams. */
pid_t engine_spawn(const json_t *words, char *const *env, const int streams[3],
                   const json_t *passed, struct error *err);
/* The same with an empty environment, and the stub's end of the channel as standard input. */
bool engine_spawn_linked(struct engine *engine, const json_t *words, int errors,
                         const json_t *passed, struct error *err);
