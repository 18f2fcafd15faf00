/* Compares the points of a sweep. A row is {params, run_id, status, verdict, metrics}, and
 * `best_by` is that of sweep_plan(), or NULL. Only a point that has passed can be ahead. */
#pragma once

#include "base/json.h"

/* 1 if more of that metric is better, and else -1. */
int sweep_table_direction(const char *name);

/* The best row, borrowed, or NULL. Of equals it is the first. */
json_t *sweep_table_best(const json_t *rows, const json_t *best_by);
/* The run ids of the passing rows that no other equals or beats in every metric while beating it
 * in one. */
json_t *sweep_table_unbeaten(const json_t *rows, const json_t *best_by);

/* {stage, metric, value, best_value, best_run_id} if a point that has just ended the stage of
 * `record` is far behind the finished run `leader`; else NULL. */
json_t *sweep_table_far_behind(const json_t *record, const json_t *leader, const json_t *best_by);

/* The next value for the search that the `rows` with these `params` belong to, borrowed. NULL if
 * there is none to try just now. */
json_t *sweep_table_next_probe(const json_t *rows, const json_t *params, const json_t *search);

/* Whether the row has each of the `values`. */
bool sweep_table_has_values(const json_t *row, const json_t *values);
bool sweep_table_is_open(const json_t *row);

/* Cuts a manifest's rows down to a few KB, keeping the best and the unbeaten. */
void sweep_table_shorten(json_t *manifest);
