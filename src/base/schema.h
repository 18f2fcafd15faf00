/* The one checker of arguments, settings and adapter files: a subset of JSON Schema.
 *
 * A schema has `type` (string, integer, number, boolean, array, object, or a list of those),
 * `enum`, `minimum`, `maximum`, `minLength`, `maxLength`, `pattern`, `items`, `minItems`,
 * `maxItems`, `properties`, `additionalProperties`, `default` and `description`. It differs in two
 * ways that make it short to write: a property says `required: true` itself, and an object with
 * `properties` takes no others unless `additionalProperties` is given. */
#pragma once

#include "base/yaml.h"

/* Checks `value` and completes it in place: defaults are added, null members dropped and 5.0 turned
 * into 5 where an integer is wanted. On failure `*where`, if asked for, is the path of the fault,
 * such as "methods.api_x.params[2]", for the caller to free. */
bool schema_check(const json_t *schema, json_t *value, char **where, struct error *err);

/* The same for a file and a schema in YAML text. A failure names the file and the line. */
bool schema_check_file(const struct yaml *yaml, const char *schema_text, struct error *err);

/* The schema of an object with these properties. */
json_t *schema_of_params(json_t *params);

/* Checks that `schema` itself is well formed. `path` starts the reported place. */
bool schema_check_schema(json_t *schema, const char *path, char **where, struct error *err);

/* The same schema in standard JSON Schema, for a model. Patterns and upper bounds on length are
 * left out, since llama.cpp cannot turn them into a grammar. */
json_t *schema_to_standard(const json_t *schema);
