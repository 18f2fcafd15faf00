/* The files of Yosys's write_json. */
#pragma once

#include "base/json.h"

json_t *yosys_json_read(const char *path, struct error *err);
