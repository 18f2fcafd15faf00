/* The text of /metrics, in Prometheus's format. A module adds its lines with METRICS(). */
#pragma once

#include "base/buf.h"

#define METRICS(write)                                              \
    __attribute__((constructor)) static void register_##write(void) \
    {                                                               \
        metrics_register(write);                                    \
    }

void metrics_register(void (*write)(struct buf *out));
void metrics_write(struct buf *out);

/* The HELP and TYPE lines of a metric, and then one sample of it. `label` may be NULL. */
void metrics_declare(struct buf *out, const char *name, const char *type, const char *help);
void metrics_sample(struct buf *out, const char *name, const char *label, const char *label_value,
                    double value);
