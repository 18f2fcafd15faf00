/* Asks a tool for its version, in a sandbox, and keeps the answer until its program changes. */
#pragma once

#include "keeper/watch.h"
#include "sandbox/spec.h"

/* Whether we cannot look at the program: it is in an image, or a set-up command finds it. What is
 * known of such a program is kept only this long. */
bool probe_is_unseen(const struct sandbox_spec *sandbox);
#define PROBE_UNSEEN_SEC 600

/* `probe` is from probe_spec() in the server. Gives what version_read() does. */
json_t *probe_version(const json_t *probe, bool afresh, struct watch *watch, struct error *err);

/* Whether the calls in an instance's op suit the `version` in its spec, as version_admits() has it.
 */
bool probe_admits_op(const json_t *spec, const json_t *request, json_t *warnings,
                     struct error *err);
