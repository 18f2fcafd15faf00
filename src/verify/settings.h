/* A mission's settings, as VeriAgent layers them: the built-in ones, ~/.veriagent/setting.yaml,
 * WORKSPACE/.veriagent/setting.yaml, --config, and each --override. */
#pragma once

#include "base/json.h"

struct settings {
    json_t *root;
    json_t *places;    /* by path, such as "stage[2].name": "file:line", or the override */
    json_t *personal;  /* the setting.yaml files that were read; they may hold a model's key */
    json_t *workflows; /* --config and the included files */
};

/* `variables` are DUT, OUT and the like. Clear the settings even after a failure. */
bool settings_load(struct settings *settings, const char *workspace, const char *config,
                   const json_t *overrides, const json_t *variables, struct error *err);
void settings_clear(struct settings *settings);

/* The real path of a workflow that is named from `folder`, by its file or its built-in name. */
char *settings_find(const char *folder, const char *named, struct error *err);

/* A copy with each {NAME} replaced. A string that is one placeholder takes the value's type. */
json_t *settings_fill(json_t *value, const json_t *variables);

/* settings_edit.c. Changes what `path` names. `places` says where `path` and its parts stand. */
bool settings_edit(struct settings *settings, const char *path, json_t *value, const json_t *places,
                   struct error *err);
/* Adds to `to` the members of `from` that lie at or below `prefix`, as lying at `renamed`. */
void settings_copy_places(json_t *to, const char *renamed, const json_t *from, const char *prefix);
/* Puts before the message where `path`, or its nearest parent, was set. Returns false. */
bool settings_locate(const struct settings *settings, const char *path, struct error *err);
