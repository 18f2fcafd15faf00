/* What a sweep is to run, worked out and checked before anything does. For a worker. */
#pragma once

#include "server/caller.h"

#define SWEEP_OVER_SCHEMA                                                                         \
    "{type: object, required: true, additionalProperties: {type: [array, object], minItems: 1,\n" \
    "  properties: {from: {type: number, required: true}, to: {type: number, required: true},\n"  \
    "               step: {type: number}, count: {type: integer, minimum: 2},\n"                  \
    "               find: {enum: [lowest, highest]}}},\n"                                         \
    "  description: 'By parameter, a list, {from, to, step} or {from, to, find: lowest}'}"

/* From the arguments of api_flow_sweep:
 *
 *   start    the arguments of api_flow_start that all points have
 *   workdir, inputs   of all points together
 *   points   each combination of the listed values
 *   search   {name, values}, the hardest to pass first; it is made for each of the points
 *   best_by  {name, direction, stops}, where the direction is 1 if more is better, and else -1
 */
json_t *sweep_plan(const struct caller *caller, const json_t *arguments, const char *sweep_id,
                   struct error *err);

/* The arguments of api_flow_start for the point that has these values. */
json_t *sweep_plan_arguments(const json_t *plan, const json_t *values);
