/* What a check concludes. Zero is unknown, so that nothing passes by being left out. */
#pragma once

#include "base/json.h"

enum verdict {
    VERDICT_UNKNOWN,
    VERDICT_PASS,
    VERDICT_FAIL,
};

/* The verdict of two checks together: fail, then unknown, then pass. */
enum verdict verdict_worse(enum verdict a, enum verdict b);

const char *verdict_name(enum verdict verdict);
/* NULL, or a word that is no verdict, is unknown. */
enum verdict verdict_parse(const char *name);

/* Read and write an object's member `verdict`. */
enum verdict verdict_of(const json_t *object);
void verdict_put(json_t *object, enum verdict verdict);
