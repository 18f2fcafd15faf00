/* JSON to and from Tcl values. Arguments travel as a list that the tool never evaluates. */
#pragma once

#include "base/json.h"

/* Adds `value` as Tcl text: an object is a dict, an array a list, a boolean 1 or 0. */
void tcl_data_write(struct buf *out, const json_t *value);

/* Reads Tcl text as the type that `schema` gives; without one it is a string. */
json_t *tcl_data_read(const char *text, size_t length, const json_t *schema, struct error *err);
