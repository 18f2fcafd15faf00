#include "design/library.h"

#include "base/str.h"

struct cell *library_cell(const struct library *library, const char *name)
{
    struct cell *cell;
    HASH_FIND_STR(library->cells, name, cell);
    return cell;
}

struct pin *cell_pin(const struct cell *cell, const char *name)
{
    CELL_EACH_PIN(pin, cell)
        if (str_eq(pin->name, name))
            return pin;
    return NULL;
}

bool arc_is_from(const struct arc *arc, const char *pin)
{
    size_t length = strlen(pin);
    for (const char *at = arc->from; (at = strstr(at, pin)); at++)
        if ((at == arc->from || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

unsigned cell_count_pins(const struct cell *cell, enum direction direction)
{
    unsigned count = 0;
    CELL_EACH_PIN(pin, cell)
        count += pin->direction == direction;
    return count;
}

bool cell_has_group(const struct cell *cell, const char *name)
{
    return liberty_next(cell->group->children, name);
}

struct literal cell_shown_state(const struct cell *cell, const struct pin *pin)
{
    const struct storage *bit = cell->storage;
    struct literal shown = logic_literal(pin->function);
    if (!bit || pin->direction != PIN_OUTPUT)
        return (struct literal){0};
    if (str_eq(shown.name, bit->inverse))
        return (struct literal){bit->state, !shown.inverted};
    return str_eq(shown.name, bit->state) ? shown : (struct literal){0};
}

void library_free(struct library *library)
{
    HASH_CLEAR(hh, library->cells);
    json_decref(library->included);
    arena_free(&library->arena);
    *library = (struct library){0};
}
