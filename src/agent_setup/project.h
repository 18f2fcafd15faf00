/* The files that `hacoo agents sync` writes into a project, without harm to the user's own.
 *
 * A whole file of ours ends in a mark that holds the hash of the text above it. We replace that
 * text only while the hash fits, and keep whatever follows the mark. In a JSON file we own only our
 * keys. */
#pragma once

#include "base/json.h"

struct project {
    const char *folder;
    json_t *files; /* [{path, action}], where action is written, unchanged, removed or kept */
    json_t *notes;
};

/* Paths are relative to the project. */
bool project_write(struct project *project, const char *path, const char *text, struct error *err);
/* The same for a part of a TOML file that is otherwise the user's. It is first added at the end. */
bool project_write_part(struct project *project, const char *path, const char *text,
                        struct error *err);
/* Removes our files `folder`/NAME`ending` whose NAME is no key of `wanted`. */
void project_prune(struct project *project, const char *folder, const char *ending,
                   const json_t *wanted);

/* An empty object when there is no file. */
json_t *project_read_json(const struct project *project, const char *path, struct error *err);
bool project_write_json(struct project *project, const char *path, const json_t *value,
                        struct error *err);
/* The member, which is first made an empty object unless it is an object. */
json_t *project_section(json_t *object, const char *key);
