/* The part of a keeper's spec that follows from an adapter and a machine's settings. The server and
 * a device each make it from their own, and then add the folders that the sandbox is to see. */
#pragma once

#include "sandbox/spec.h"

/* How to ask the tool for its version. */
json_t *spec_of_probe(const char *name, const json_t *adapter, const json_t *site,
                      struct error *err);

/* {kind, tool, probe}, and for an `order` whose op is "run" also its `sandbox`, from the order's
 * `args` and `sandbox`. `program` is {name, binary, adapter?}. */
json_t *spec_of_job(const json_t *program, const json_t *site, const json_t *order,
                    struct error *err);

/* All of an instance's spec but its sandbox, probe, history and folders. */
json_t *spec_of_instance(const json_t *adapter, const json_t *site);

/* How the tool must prove itself: {sandbox, start, calls, files, cache}, or JSON null if its
 * adapter has no known_answers.yaml. The sandbox's state folder is SPEC_SCRATCH, for the keeper to
 * move. */
json_t *spec_of_known_answers(const json_t *adapter, const json_t *site, struct error *err);
#define SPEC_KNOWN_ANSWERS "known_answers.yaml"
#define SPEC_SCRATCH "/.hacoo-scratch"

/* Gives a sandbox whose state folder is `from` the folder `to` instead. */
void spec_move_state(struct sandbox_spec *sandbox, const char *from, const char *to);
/* Makes a private folder for a sandbox's `account`, which may be NULL. */
bool spec_give_folder(const char *folder, const json_t *account, struct error *err);
