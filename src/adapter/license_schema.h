/* The `license` of an adapter, a tool's settings and a call. See docs/guides/licenses.md. */
#pragma once

#define LICENSE_FEATURE_PATTERN "'^[A-Za-z0-9_][A-Za-z0-9_.+-]{0,63}$'"

/* A name, or a list in which a name stands once for each seat. */
#define LICENSE_FEATURE_RULES \
    "type: [string, array], items: {type: string}, minItems: 1, maxItems: 256"

#define LICENSE_LIFE "timeout_sec: {type: number, minimum: 0.1, maximum: 604800}"

#define LICENSE_TERMS                                           \
    "priority: {enum: [low, normal, high]}, " LICENSE_LIFE ", " \
    "wait_sec: {type: number, minimum: 0, maximum: 604800}"

#define LICENSE_OF_TOOL_SCHEMA \
    "{type: object, properties: {feature: {required: true, " LICENSE_FEATURE_RULES "}}}"

#define LICENSE_ARGUMENT_SCHEMA \
    "{type: object, properties: {feature: {" LICENSE_FEATURE_RULES "}, " LICENSE_TERMS "}}"
