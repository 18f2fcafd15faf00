/* The tags with which documents name things, such as <FG-ADD>, <FC-CARRY> and <CK-WRAPS>. */
#pragma once

#include "verify/checkers/markdown.h"

/* Reads the tags of `kinds`, the outermost first and ended by NULL, where each belongs to the
 * latest of the kind before. Gives [{depth, name, path, line, text, words, children}] in the
 * document's order. `name` is as "FG-ADD" and `path` as "FG-ADD/FC-CARRY". `text` is the rest of
 * its line, `words` counts those up to the next tag that is not below it, and `children` is a
 * count. */
json_t *labels_read(const struct check *check, const char *path, const char *const *kinds,
                    struct error *err);

/* The check points of the plan that an argument names, as an object whose keys are their paths. */
json_t *labels_check_points(const struct check *check, const char *argument, struct error *err);
