/* How this site runs a tool: its program, environment, set-up command, mounts and limits. */
#pragma once

#include "sandbox/spec.h"

/* The PDK descriptions, by name, whose folders every tool sees. They stay the caller's. */
void site_set_pdks(const json_t *pdks);
/* For a program that outlasts its settings: what a message adds to advice to change one. */
void site_set_remedy(const char *remedy);

/* The tool's entry under `tools` in the settings, overlaid with that of a side-by-side `version`
 * if one is named. */
json_t *site_tool(const char *name, const char *version, struct error *err);

/* The program to run, for the caller to free. Failing, the message names the variable to set. */
char *site_find_program(const char *name, const char *usual_binary, const json_t *site,
                        struct error *err);

/* The start of a spec for sandbox_start(): `argv` holding only the program, `env`, `setup`, the
 * `mounts` of its installation and the PDKs, and the `limits` that result from the site's and
 * those `wanted`. */
struct sandbox_spec *site_sandbox(const char *name, const char *usual_binary, const json_t *site,
                                  const json_t *wanted, struct error *err);

/* Adds to a spec's `links` if a caller's name for a mount, taken from `base`, leads through one. */
void site_link(json_t *links, const char *base, const char *name, const char *real);

/* Makes a spec start the adapter's request loop, with `state_folder` for its own files. */
void site_add_adapter(struct sandbox_spec *spec, const json_t *adapter, const char *state_folder);
