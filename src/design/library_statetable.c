/* Most kits describe a clock gate's latch by a state table, which provers do not read. A table
 * whose rows only set, clear or keep one bit, by the levels of its inputs, is a latch. */
#include "base/str.h"
#include "design/library_reader.h"

#define BLANKS " \t\r\n"

/* What a symbol means in the first or second of the two rows that one with "L/H" stands for. */
static char level(const char *symbol, unsigned half)
{
    if (str_eq(symbol, "L/H") || str_eq(symbol, "H/L"))
        return symbol[2 * half];
    return strlen(symbol) == 1 ? *symbol : '?';
}

static unsigned split(char *text, const char **words)
{
    unsigned count = 0;
    for (char *word; text && (word = strsep(&text, BLANKS));)
        if (*word && count++ < LOGIC_MAX_INPUTS)
            words[count - 1] = word;
    return count;
}

/* Fills in `next`, for each combination of the inputs that no earlier row has covered. */
static bool apply_row(char *row, unsigned inputs, unsigned nodes, char *next)
{
    const char *given[LOGIC_MAX_INPUTS], *now[LOGIC_MAX_INPUTS], *then[LOGIC_MAX_INPUTS];
    if (split(strsep(&row, ":"), given) != inputs || split(strsep(&row, ":"), now) != nodes ||
        split(row, then) != nodes || !str_eq(now[0], "-") || !str_eq(now[nodes - 1], "-"))
        return false;
    for (unsigned half = 0; half < 2; half++) {
        char state = level(then[0], half), other = level(then[nodes - 1], half);
        if (!strchr("LHN", state) || (nodes == 2 && other != (state == 'N'   ? 'N'
                                                              : state == 'L' ? 'H'
                                                                             : 'L')))
            return false;
        unsigned cared = 0, high = 0;
        for (unsigned i = 0; i < inputs; i++) {
            char wanted = level(given[i], half);
            if (!strchr("LH-", wanted))
                return false;
            cared |= (unsigned)(wanted != '-') << i;
            high |= (unsigned)(wanted == 'H') << i;
        }
        for (unsigned at = 0; at < 1U << inputs; at++)
            if (!next[at] && (at & cared) == high)
                next[at] = state;
    }
    return true;
}

/* The function that is true where `next` is one of `outcomes`, or NULL for never. Inputs on which
 * it does not depend are left out. */
static const struct logic *where(struct arena *arena, const struct logic_inputs *inputs,
                                 const char *next, const char *outcomes)
{
    unsigned rows = 1U << inputs->count, matter = 0;
    for (unsigned row = 0; row < rows; row++)
        for (unsigned i = 0; i < inputs->count; i++)
            if (!strchr(outcomes, next[row]) != !strchr(outcomes, next[row ^ 1U << i]))
                matter |= 1U << i;
    const struct logic *sum = NULL;
    for (unsigned row = 0; row < rows; row++) {
        const struct logic *product = NULL;
        if (row & ~matter || !strchr(outcomes, next[row]))
            continue;
        for (unsigned i = 0; i < inputs->count; i++) {
            const struct logic *input = logic_name(arena, inputs->names[i]);
            if (matter >> i & 1)
                product = logic_join(arena, LOGIC_AND, product,
                                     row >> i & 1 ? input : logic_not(arena, input));
        }
        sum = logic_join(arena, LOGIC_OR, sum, product);
    }
    return sum;
}

/* While the latch is closed its data is free, so it is made what it would be if open. */
static void free_data_of_enable(const struct logic_inputs *inputs, const struct logic *enable,
                                char *next)
{
    const char *name = logic_literal(enable).name;
    for (unsigned i = 0; i < inputs->count; i++)
        for (unsigned row = 0; row < 1U << inputs->count; row++)
            if (str_eq(inputs->names[i], name) && next[row] == 'N')
                next[row] = next[row ^ 1U << i];
}

struct storage *reader_table_latch(struct arena *arena, const struct liberty *statetable)
{
    if (statetable->count != 2)
        return NULL;
    struct logic_inputs inputs, nodes;
    inputs.count = split(arena_printf(arena, "%s", statetable->values[0]), inputs.names);
    nodes.count = split(arena_printf(arena, "%s", statetable->values[1]), nodes.names);
    if (inputs.count > LOGIC_MAX_INPUTS || nodes.count < 1 || nodes.count > 2)
        return NULL;
    char next[1 << LOGIC_MAX_INPUTS] = {0};
    char *rows = arena_printf(arena, "%s", liberty_text(statetable, "table") ?: "");
    for (char *row; (row = strsep(&rows, ","));)
        if (row[strspn(row, BLANKS)] && !apply_row(row, inputs.count, nodes.count, next))
            return NULL;
    if (memchr(next, '\0', 1U << inputs.count))
        return NULL;
    struct storage *latch = ARENA_NEW(arena, struct storage, 1);
    *latch = (struct storage){true, nodes.names[0], .clock = where(arena, &inputs, next, "LH")};
    latch->inverse = nodes.count == 2 ? nodes.names[1] : arena_printf(arena, "%s.n", latch->state);
    free_data_of_enable(&inputs, latch->clock, next);
    latch->data = where(arena, &inputs, next, "H");
    return latch;
}
