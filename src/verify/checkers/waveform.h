/* A few signals of a waveform over a window of time, short enough for a model to read. */
#pragma once

#include "verify/checkers/check.h"

#define WAVEFORM_PARAMS                                                                            \
    "signals: {type: array, items: {type: string}, maxItems: 64,\n"                                \
    "          description: 'Names, ends of paths or globs. Without any, the names are listed'}\n" \
    "start: {type: integer, minimum: 0, default: 0}\nend: {type: integer, minimum: 0}\n"           \
    "path: {type: string, description: 'VCD or FST; by default that of the last RunTestCases'}"

/* The text for the model. Times are in the file's own unit. */
json_t *waveform_read(const struct checker_context *context, const json_t *arguments,
                      struct error *err);
