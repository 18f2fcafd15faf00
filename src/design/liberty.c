#include "design/liberty.h"

#include "base/str.h"

const struct liberty *liberty_next(const struct liberty *node, const char *name)
{
    while (node && (node->form != LIBERTY_GROUP || strcmp(node->name, name) != 0))
        node = node->next;
    return node;
}

const struct liberty *liberty_find(const struct liberty *group, const char *name)
{
    const struct liberty *found = NULL;
    for (const struct liberty *node = group ? group->children : NULL; node; node = node->next)
        if (node->form != LIBERTY_GROUP && *node->name == *name && strcmp(node->name, name) == 0)
            found = node;
    return found;
}

const char *liberty_text(const struct liberty *group, const char *name)
{
    const struct liberty *found = liberty_find(group, name);
    return found ? found->values[0] : NULL;
}

bool liberty_flag(const struct liberty *group, const char *name)
{
    return strcasecmp(liberty_text(group, name) ?: "", "true") == 0;
}

void liberty_error(const struct liberty *node, struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *cause = xvasprintf(format, arguments);
    va_end(arguments);
    error_set(err, E_ARGUMENT_ERROR, "%s:%u: %s", node->file, node->line, cause);
}

void liberty_write(struct buf *out, const struct liberty *node,
                   bool (*keep)(const struct liberty *group))
{
    buf_puts(out, node->name);
    buf_putc(out, node->form == LIBERTY_SIMPLE ? ':' : '(');
    for (unsigned i = 0; i < node->count; i++) {
        buf_puts(out, i ? ",\"" : "\"");
        buf_puts(out, node->values[i]);
        buf_putc(out, '"');
    }
    if (node->form != LIBERTY_GROUP) {
        buf_puts(out, node->form == LIBERTY_SIMPLE ? ";\n" : ");\n");
        return;
    }
    buf_puts(out, "){\n");
    for (const struct liberty *child = node->children; child; child = child->next)
        if (child->form != LIBERTY_GROUP || keep(child))
            liberty_write(out, child, keep);
    buf_puts(out, "}\n");
}
