/* Builds a library from the syntax of its files. */
#include "design/library_reader.h"

#include "base/str.h"

#include <ctype.h>
#include <stdint.h>

const struct liberty *reader_shared(const struct library_reader *reader, const char *kind,
                                    const char *name)
{
    AUTO_FREE char *key = xasprintf("%s %s", kind, name);
    return (const struct liberty *)(intptr_t)json_get_integer(reader->shared, key, 0);
}

bool reader_number(const struct library_reader *reader, const struct liberty *group,
                   const char *name, double unit, double *number)
{
    const struct liberty *found = liberty_find(group, name);
    if (!found)
        return true;
    /* It may name a variable of the library. */
    const char *text = found->values[0];
    if (!str_to_number(text, number) &&
        !str_to_number(liberty_text(reader->header->group, text) ?: "", number))
        return LIBERTY_FAIL(found, reader->err, "%s is '%.40s', which is not a number", name, text);
    *number *= unit;
    return true;
}

bool reader_logic(const struct library_reader *reader, const struct liberty *group,
                  const char *name, const struct logic **logic)
{
    const struct liberty *found = liberty_find(group, name);
    if (!found || !*found->values[0])
        return true;
    *logic = logic_parse(reader->arena, found->values[0], reader->err);
    return *logic || LIBERTY_FAIL(found, reader->err, "%s", reader->err->message);
}

/* A unit such as 10ps or (1, ff), as a multiple of `base`. */
static bool read_unit(const struct library_reader *reader, const char *name, const char *symbol,
                      double base, double *unit)
{
    static const char prefixes[] = "fpnum";
    static const double sizes[] = {1e-15, 1e-12, 1e-9, 1e-6, 1e-3};
    const struct liberty *found = liberty_find(reader->header->group, name);
    if (!found)
        return true;
    char *end;
    double count = strtod(found->values[0], &end);
    const char *word = found->count > 1 ? found->values[1] : end + strspn(end, " ");
    const char *prefix = *word ? strchr(prefixes, tolower((unsigned char)*word)) : NULL;
    if (!(count > 0 && count < 1e9) || !prefix || strcasecmp(word + 1, symbol) != 0)
        return LIBERTY_FAIL(found, reader->err, "%s is not a unit such as 1p%s", name, symbol);
    *unit = count * (sizes[prefix - prefixes] / base);
    return true;
}

static bool read_header(const struct library_reader *reader, struct library_header *header)
{
    static const char *const lower[] = {"slew_lower_threshold_pct_rise",
                                        "slew_lower_threshold_pct_fall"};
    static const char *const upper[] = {"slew_upper_threshold_pct_rise",
                                        "slew_upper_threshold_pct_fall"};
    const struct liberty *group = header->group;
    for (const struct liberty *node = group->children; node; node = node->next) {
        if (node->form != LIBERTY_GROUP || str_eq(node->name, "cell"))
            continue;
        AUTO_FREE char *key = xasprintf("%s %s", node->name, node->values[0]);
        json_object_set_new_nocheck(reader->shared, key, json_integer((intptr_t)node));
    }
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        if (!reader_number(reader, group, lower[edge], 1, &header->slew_lower_percent[edge]) ||
            !reader_number(reader, group, upper[edge], 1, &header->slew_upper_percent[edge]))
            return false;
    return read_unit(reader, "time_unit", "s", 1e-9, &header->ns) &&
           read_unit(reader, "capacitive_load_unit", "f", 1e-12, &header->pf) &&
           reader_number(reader, group, "slew_derate_from_library", 1, &header->slew_derate) &&
           reader_number(reader, group, "default_max_fanout", 1, &header->max_fanout) &&
           reader_number(reader, group, "default_fanout_load", 1, &header->fanout_load) &&
           reader_number(reader, group, "default_max_capacitance", header->pf,
                         &header->max_capacitance) &&
           reader_number(reader, group, "default_max_transition", header->ns,
                         &header->max_transition);
}

static bool is_used(const struct liberty *group)
{
    static const char *const names[] = {"cell",
                                        "pin",
                                        "bus",
                                        "bundle",
                                        "pg_pin",
                                        "type",
                                        "ff",
                                        "ff_bank",
                                        "latch",
                                        "latch_bank",
                                        "memory",
                                        "statetable",
                                        "timing",
                                        "cell_rise",
                                        "cell_fall",
                                        "rise_transition",
                                        "fall_transition",
                                        "rise_constraint",
                                        "fall_constraint",
                                        "wire_load",
                                        "lu_table_template"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (str_eq(group->name, names[i]))
            return true;
    return false;
}

void library_write(struct buf *out, const struct library *library)
{
    for (const struct library_header *header = library->headers; header; header = header->next)
        liberty_write(out, header->group, is_used);
}

static bool is_same(const struct cell *a, const struct cell *b)
{
    AUTO_BUF(first);
    AUTO_BUF(second);
    liberty_write(&first, a->group, is_used);
    liberty_write(&second, b->group, is_used);
    return a->header->ns == b->header->ns && str_eq(first.data, second.data);
}

static bool add_cell(struct library *library, const struct library_reader *reader,
                     const struct liberty *group)
{
    struct cell *cell = ARENA_NEW(reader->arena, struct cell, 1);
    *cell = (struct cell){group->values[0], .header = reader->header, .group = group};
    if (!reader_number(reader, group, "area", 1, &cell->area) || !reader_add_pins(reader, cell) ||
        !reader_add_storage(reader, cell))
        return false;
    struct cell *earlier = library_cell(library, cell->name);
    if (earlier && earlier->header != cell->header)
        return library->any_corner || is_same(earlier, cell) ||
               LIBERTY_FAIL(group, reader->err,
                            "this defines %.80s again, differently; libraries that are read "
                            "together must be of one corner",
                            cell->name);
    /* Within one library the later definition holds, as it does for a timer. */
    if (earlier)
        HASH_DEL(library->cells, earlier);
    HASH_ADD_KEYPTR(hh, library->cells, cell->name, strlen(cell->name), cell);
    return true;
}

static bool add_libraries(struct library *library, const struct liberty *file, struct error *err)
{
    bool has_cell = false;
    struct library_header **tail = &library->headers;
    LIBERTY_EACH(group, file, "library") {
        while (*tail)
            tail = &(*tail)->next;
        *tail = ARENA_NEW(&library->arena, struct library_header, 1);
        **tail = (struct library_header){group, 1, 1, 1, {20, 20}, {80, 80}};
        AUTO_JSON json_t *shared = json_object();
        struct library_reader reader = {&library->arena, *tail, shared, err};
        if (!read_header(&reader, *tail))
            return false;
        LIBERTY_EACH(cell, group, "cell") {
            if (!add_cell(library, &reader, cell))
                return false;
            has_cell = true;
        }
    }
    return has_cell || LIBERTY_FAIL(file->children, err, "the library defines no cell");
}

bool library_read(struct library *library, const char *path, struct error *err)
{
    library->included = library->included ?: json_array();
    const struct liberty *file = liberty_read(&library->arena, path, library->included, err);
    return file && add_libraries(library, file, err);
}

bool library_parse(struct library *library, const char *name, const char *text, size_t length,
                   struct error *err)
{
    const struct liberty *file = liberty_parse(&library->arena, name, text, length, err);
    return file && add_libraries(library, file, err);
}
