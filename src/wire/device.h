/* What the server and a device both know of their protocol. docs/guides/devices.md lists the
 * messages.
 *
 * The server sends each open order again after every welcome. The device stores an order before it
 * acts on it and answers a repeat from its record, which is all that "exactly once" needs. */
#pragma once

#include "base/json.h"

#define DEVICE_VERSION 1
#define DEVICE_PATH "/agent"
#define DEVICE_MAX_OPEN_ORDERS 64
/* Either side hangs up after this many heartbeat intervals of silence. */
#define DEVICE_SILENT_BEATS 3

/* The members of a command, as YAML. All of it must fit before the owner's eyes. */
#define DEVICE_COMMAND_PARAMS                                                                 \
    "command: {type: [string, array], required: true, minLength: 1, maxLength: 16384,\n"      \
    "          minItems: 1, maxItems: 256, items: {type: string, maxLength: 16384},\n"        \
    "          description: A shell line or an argument list}\n"                              \
    "read_only: {type: boolean, default: false,\n"                                            \
    "            description: 'Runs at once, with no network and nothing writable'}\n"        \
    "folder: {type: string, maxLength: 4096, description: 'Default: the first shared one'}\n" \
    "timeout_sec: {type: number, minimum: 0.001, maximum: 604800,\n"                          \
    "              description: 'Default: 3600; read_only has at most 600'}\n"

/* What the owner approves of a job's op: {op, args, outputs, files: {path: hash}}. */
json_t *device_job_outline(const json_t *op);
