#include "optimize/arithmetic_operators.h"

#include "base/str.h"
#include "design/rtl_module.h"

#include <uthash.h>

/* A range of more bits than this counts as unbounded, so no arithmetic on ranges overflows. */
#define RANGE_BITS 125

/* Aligned no more than an arena aligns. */
__extension__ typedef __int128 wide __attribute__((aligned(8)));

struct range {
    bool is_bounded;
    wide least, most;
};

struct found {
    struct operator_cell cell;
    struct range range;
    enum {
        UNSEEN,
        OPEN,
        PLACED
    } state;
    struct found *waiting; /* the operator whose operand this one is being placed for */
    UT_hash_handle hh;     /* by the lowest bit of the result */
};

int operator_bit(const json_t *bit)
{
    return json_is_integer(bit) ? (int)json_integer_value(bit) : rtl_is_constant(bit, "1");
}

const char *operator_pin(int operand)
{
    return operand ? "B" : "A";
}

/* Yosys writes a parameter as a number or in binary. */
static bool is_set(const json_t *cell, const char *parameter)
{
    const json_t *value = json_get(json_get(cell, "parameters"), parameter);
    return json_is_string(value) ? strchr(json_string_value(value), '1') != NULL
                                 : json_integer_value(value) != 0;
}

static int *extended(struct arena *arena, const json_t *bits, int width, bool is_signed)
{
    int *result = ARENA_NEW(arena, int, (size_t)width), given = (int)json_array_size(bits);
    for (int i = 0; i < width; i++)
        if (i < given)
            result[i] = operator_bit(json_array_get(bits, (size_t)i));
        else if (is_signed && i)
            result[i] = result[i - 1];
    return result;
}

static struct operand read_operand(struct arena *arena, const json_t *bits, int width,
                                   bool is_signed)
{
    struct operand operand = {.bits = extended(arena, bits, width, is_signed), .length = width};
    int top = operand.bits[width - 1];
    operand.is_signed = top != BIT_ZERO && (is_signed || top == BIT_ONE ||
                                            (width > 1 && operand.bits[width - 2] == top));
    if (operand.is_signed)
        while (operand.length > 1 && operand.bits[operand.length - 2] == top)
            operand.length--;
    else
        while (operand.length && operand.bits[operand.length - 1] == BIT_ZERO)
            operand.length--;
    return operand;
}

static struct found *read_operator(struct arena *arena, const char *name, json_t *cell)
{
    static const char *const types[] = {"$add", "$sub", "$neg", "$mul"};
    enum operation operation = 0;
    while (operation < COUNT(types) && !str_eq(json_get_text(cell, "type"), types[operation]))
        operation++;
    size_t size = json_array_size(rtl_pin(cell, "Y"));
    if (operation == COUNT(types) || !size || size > OPERATOR_MAX_WIDTH)
        return NULL;
    int width = (int)size;
    struct found *found = ARENA_NEW(arena, struct found, 1);
    found->cell =
        (struct operator_cell){.name = name,
                               .cell = cell,
                               .operation = operation,
                               .width = width,
                               .result = extended(arena, rtl_pin(cell, "Y"), width, false),
                               .operand_count = operation == OPERATION_NEGATE ? 1 : 2};
    for (int i = 0; i < found->cell.operand_count; i++)
        found->cell.operands[i] =
            read_operand(arena, rtl_pin(cell, operator_pin(i)), width, is_set(cell, "A_SIGNED"));
    return found;
}

static bool fits(struct range range, int bits, bool is_signed)
{
    if (!range.is_bounded || (!is_signed && range.least < 0))
        return false;
    int magnitude = bits - is_signed;
    wide limit = (wide)1 << (magnitude < RANGE_BITS ? magnitude : RANGE_BITS);
    return range.least >= -limit && range.most < limit;
}

static struct range range_between(wide least, wide most)
{
    struct range range = {true, least, most};
    return fits(range, RANGE_BITS, true) ? range : (struct range){0};
}

static struct range range_product(struct range a, struct range b)
{
    wide least = 0, most = 0;
    for (int corner = 0; corner < 4; corner++) {
        wide product;
        if (!a.is_bounded || !b.is_bounded ||
            __builtin_mul_overflow(corner & 1 ? a.most : a.least, corner & 2 ? b.most : b.least,
                                   &product))
            return (struct range){0};
        least = corner && least < product ? least : product;
        most = corner && most > product ? most : product;
    }
    return range_between(least, most);
}

static struct range range_of_operand(const struct operand *operand)
{
    if ((operand->inner ? operand->shift : operand->length) >= RANGE_BITS)
        return (struct range){0};
    if (operand->inner) {
        wide scale = (wide)1 << operand->shift;
        return range_product(((struct found *)operand->inner)->range, range_between(scale, scale));
    }
    wide least = 0, most = 0;
    for (int i = 0; i < operand->length; i++) {
        wide weight =
            operand->is_signed && i == operand->length - 1 ? -((wide)1 << i) : (wide)1 << i;
        if (operand->bits[i] == BIT_ZERO)
            continue;
        least += operand->bits[i] == BIT_ONE || weight < 0 ? weight : 0;
        most += operand->bits[i] == BIT_ONE || weight > 0 ? weight : 0;
    }
    return range_between(least, most);
}

static struct range range_of(const struct operator_cell *cell)
{
    struct range a = range_of_operand(&cell->operands[0]);
    if (cell->operation == OPERATION_NEGATE)
        return a.is_bounded ? range_between(-a.most, -a.least) : a;
    struct range b = range_of_operand(&cell->operands[1]);
    if (!a.is_bounded || !b.is_bounded)
        return (struct range){0};
    if (cell->operation == OPERATION_MULTIPLY)
        return range_product(a, b);
    return cell->operation == OPERATION_ADD ? range_between(a.least + b.least, a.most + b.most)
                                            : range_between(a.least - b.most, a.most - b.least);
}

static int low_zeros(const struct operand *operand)
{
    int count = 0;
    while (count < operand->length && operand->bits[count] == BIT_ZERO)
        count++;
    return count;
}

/* The operator whose result an operand of a sum starts with, if any. */
static struct found *source_of(struct found *table, const struct operator_cell *cell, int number)
{
    const struct operand *operand = &cell->operands[number];
    struct found *source = NULL;
    int shift = low_zeros(operand);
    if (cell->operation != OPERATION_MULTIPLY && shift < operand->length)
        HASH_FIND_INT(table, &operand->bits[shift], source);
    return source;
}

static void take_partial_sum(struct operand *operand, int width, struct found *source)
{
    int shift = low_zeros(operand), taken = 1;
    while (taken < source->cell.width && shift + taken < width &&
           operand->bits[shift + taken] == source->cell.result[taken])
        taken++;
    if (shift + taken == width ||
        (shift + taken == operand->length && fits(source->range, taken, operand->is_signed))) {
        operand->inner = &source->cell;
        operand->shift = shift;
    }
}

/* Places an operator after its sources, depth first. A source that is still open lies on a loop,
 * and is taken as plain bits. */
static void place(struct operators *operators, struct found *table, struct found *found)
{
    while (found) {
        struct operator_cell *cell = &found->cell;
        struct found *next = NULL;
        found->state = OPEN;
        for (int i = 0; i < cell->operand_count && !next; i++) {
            struct found *source = source_of(table, cell, i);
            if (source && source->state == UNSEEN)
                next = source;
            else if (source && source->state == PLACED)
                take_partial_sum(&cell->operands[i], cell->width, source);
        }
        if (next) {
            next->waiting = found;
            found = next;
            continue;
        }
        found->range = range_of(cell);
        found->state = PLACED;
        cell->index = operators->count;
        operators->order[operators->count++] = cell;
        found = found->waiting;
    }
}

struct operators operators_read(struct arena *arena, const json_t *cells)
{
    struct found *table = NULL;
    JSON_EACH_PAIR(name, cell, cells) {
        struct found *found = read_operator(arena, name, cell);
        if (found)
            HASH_ADD_KEYPTR(hh, table, found->cell.result, sizeof(int), found);
    }
    struct operators operators = {ARENA_NEW(arena, struct operator_cell *, HASH_COUNT(table)), 0};
    for (struct found *found = table; found; found = found->hh.next)
        if (found->state == UNSEEN)
            place(&operators, table, found);
    HASH_CLEAR(hh, table);
    return operators;
}
