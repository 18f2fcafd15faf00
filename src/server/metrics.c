#include "server/metrics.h"

#include "base/mem.h"

#include <string.h>

static void (**writers)(struct buf *out);
static size_t writer_count;

void metrics_register(void (*write)(struct buf *out))
{
    writers = xrealloc(writers, (writer_count + 1) * sizeof *writers);
    writers[writer_count++] = write;
}

void metrics_declare(struct buf *out, const char *name, const char *type, const char *help)
{
    buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void metrics_sample(struct buf *out, const char *name, const char *label, const char *label_value,
                    double value)
{
    buf_puts(out, name);
    if (label) {
        buf_printf(out, "{%s=\"", label);
        for (const char *at = label_value; *at; at++) {
            if (strchr("\\\"\n", *at))
                buf_putc(out, '\\');
            buf_putc(out, *at == '\n' ? 'n' : *at);
        }
        buf_puts(out, "\"}");
    }
    buf_printf(out, " %.15g\n", value);
}

void metrics_write(struct buf *out)
{
    for (size_t i = 0; i < writer_count; i++)
        writers[i](out);
}
