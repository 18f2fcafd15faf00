/* Reads YAML, and so JSON, into JSON values, remembering the line of each for messages. Repeated
 * keys are refused; anchors and merge keys are expanded, up to a bound. */
#pragma once

#include "base/json.h"

struct yaml {
    char *name;    /* the file, as messages name it */
    json_t *root;  /* an empty file gives an empty object */
    json_t *lines; /* path, such as "stages[2].name", to line number */
};

#define AUTO_YAML(name) CLEANUP(yaml_clear) struct yaml name = {0}

bool yaml_read_file(struct yaml *yaml, const char *path, struct error *err);
bool yaml_read_text(struct yaml *yaml, const char *name, const char *text, size_t length,
                    struct error *err);
void yaml_clear(struct yaml *yaml);

/* Parses text that is part of the program, and aborts if it is wrong. */
json_t *yaml_literal(const char *text);

/* Puts "file:line: " before the message, using the line of `path` or its nearest parent. Returns
 * false. */
bool yaml_locate(const struct yaml *yaml, const char *path, struct error *err);
