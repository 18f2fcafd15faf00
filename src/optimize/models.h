/* The models of all the cells of a design's libraries. */
#pragma once

#include "design/name_table.h"
#include "optimize/model.h"

struct models {
    struct model *all;
    int count, corner_count;
    const struct library *libraries; /* one for each corner */
    /* Each is sorted by area. `delays` has the buffers and the delay cells. */
    struct model_list buffers, inverters, delays;
    struct model input_port, output_port, inout_port;
    struct name_table names;
    struct arena arena;
};

/* Models the cells that every corner has. The libraries must outlive them. */
void models_make(struct models *models, const struct library *libraries, int corner_count);
/* Forms the families and lists. Call it once, when each model's `use` is settled. */
void models_group(struct models *models);
void models_free(struct models *models);

struct model *models_find(const struct models *models, const char *name);
