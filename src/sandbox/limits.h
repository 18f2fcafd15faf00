/* The limits of a sandbox, as callers and settings give them. */
#pragma once

#include "base/json.h"

#define LIMITS_MB 1048576.0
#define LIMITS_GB (1024 * LIMITS_MB)

/* The schema, as a YAML flow mapping to paste into other schemas. */
#define SANDBOX_LIMITS_SCHEMA                                                     \
    "{type: object, description: Limits on the whole process tree, properties: {" \
    "cpu_cores: {type: number, minimum: 0.01}, "                                  \
    "memory_gb: {type: number, minimum: 0.004}, "                                 \
    "io_mbps: {type: number, minimum: 0.01}, "                                    \
    "disk_gb: {type: number, minimum: 0.0001}, "                                  \
    "max_processes: {type: integer, minimum: 1}, "                                \
    "timeout_sec: {type: number, minimum: 0.001}, "                               \
    "network: {type: string, enum: [none, license, host]}, "                      \
    "isolation: {type: string, enum: [native, podman, docker, none]}, "           \
    "image: {type: string}}}"

enum isolation {
    ISOLATION_NATIVE,
    ISOLATION_PODMAN,
    ISOLATION_DOCKER,
    ISOLATION_NONE
};

/* The default is none in a sandbox, and the host's without one. */
enum network {
    NETWORK_DEFAULT,
    NETWORK_NONE,
    NETWORK_LICENSE,
    NETWORK_HOST
};

enum limit {
    LIMIT_CPU_CORES,
    LIMIT_MEMORY_GB,
    LIMIT_IO_MBPS,
    LIMIT_DISK_GB,
    LIMIT_PROCESSES,
    LIMIT_TIMEOUT_SEC,
    LIMIT_COUNT
};

struct limits {
    enum isolation isolation;
    enum network network;
    double most[LIMIT_COUNT]; /* 0 for no limit */
};

/* The names that the schema has for these. */
extern const char *const LIMIT_NAMES[], *const ISOLATION_NAMES[];

/* From an object of the schema, or NULL, and back. `image` may be NULL. */
struct limits limits_read(const json_t *object);
json_t *limits_write(struct limits limits, const char *image);
/* Lowers one to `most`, unless it is as low already or `most` is 0. */
void limits_lower(struct limits *limits, enum limit which, double most);

/* The limits that result when a caller asks for `wanted` where an admin allows `granted`. Either
 * may be NULL. A wish to widen one is refused with E_DENIED. */
json_t *limits_tighten(const json_t *granted, const json_t *wanted, struct error *err);

/* Whether the tool runs in an image, so that its program is not one of the host's. */
bool limits_in_container(struct limits limits);
