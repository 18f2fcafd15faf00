/* A model's tables, from a library's. */
#pragma once

#include "optimize/model.h"

/* The timing of a model whose pins are known, from its cell at one corner. */
struct model_timing model_tables_make(struct arena *arena, const struct model *model,
                                      const struct cell *cell, bool is_early);
