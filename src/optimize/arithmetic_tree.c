/* Columns are reduced from the lowest up, and each full adder takes the earliest wires that are
 * left. This is the three-greedy method of Oklobdzija, Villeger and Liu. */
#include "optimize/arithmetic_tree.h"

#include <string.h>

/* Wires of one weight, the latest first. */
struct column {
    wire *wires;
    int count, capacity;
};

/* A sum of wires and a constant, modulo 2^width. What goes to column `width` is dropped. */
struct heap {
    struct datapath *datapath;
    int width;
    struct column *columns;
    int *constant; /* by column; any integers until carry_through() */
};

void summands_free(struct summands *polynomial)
{
    free(polynomial->list);
    *polynomial = (struct summands){.width = polynomial->width};
}

void summands_append(struct summands *polynomial, struct term term)
{
    wire a = term.factors[0], b = term.factors[1];
    if (term.column >= polynomial->width || a == WIRE_ZERO || b == WIRE_ZERO)
        return;
    term.factors[0] = a > b ? a : b;
    term.factors[1] = a == b ? WIRE_ONE : a > b ? b : a;
    if (polynomial->count == polynomial->capacity) {
        polynomial->capacity = 2 * polynomial->capacity + 16;
        polynomial->list = xrealloc(polynomial->list, (size_t)polynomial->capacity * sizeof term);
    }
    polynomial->list[polynomial->count++] = term;
}

void summands_add(struct summands *polynomial, const struct summands *other, int shift,
                  bool is_negative)
{
    for (int i = 0; i < other->count; i++) {
        struct term term = other->list[i];
        term.column += shift;
        term.is_negative ^= is_negative;
        summands_append(polynomial, term);
    }
}

void summands_add_product(struct summands *polynomial, const struct summands *a,
                          const struct summands *b)
{
    for (int i = 0; i < a->count; i++)
        for (int k = 0; k < b->count; k++) {
            const struct term *x = &a->list[i], *y = &b->list[k];
            summands_append(polynomial, (struct term){{x->factors[0], y->factors[0]},
                                                      x->column + y->column,
                                                      x->is_negative != y->is_negative});
        }
}

static void heap_free(struct heap *heap)
{
    for (int i = 0; i < heap->width; i++)
        free(heap->columns[i].wires);
    free(heap->columns);
    free(heap->constant);
}

static void put(struct heap *heap, int number, wire signal)
{
    if (number == heap->width)
        return;
    struct column *column = &heap->columns[number];
    if (column->count == column->capacity) {
        column->capacity = 2 * column->capacity + 4;
        column->wires = xrealloc(column->wires, (size_t)column->capacity * sizeof signal);
    }
    int at = column->count++, arrival = datapath_arrival(heap->datapath, signal);
    for (; at && datapath_arrival(heap->datapath, column->wires[at - 1]) < arrival; at--)
        column->wires[at] = column->wires[at - 1];
    column->wires[at] = signal;
}

static wire take(struct column *column, int at)
{
    wire signal = column->wires[at];
    memmove(column->wires + at, column->wires + at + 1,
            (size_t)(--column->count - at) * sizeof signal);
    return signal;
}

/* Makes each digit 0 or `sign`, keeping the value. Gives how many are not 0. */
static int carry_through(int *digits, int width, int sign)
{
    int count = 0;
    for (int i = 0, carry = 0; i < width; i++) {
        int value = digits[i] + carry;
        digits[i] = value % 2 ? sign : 0;
        carry = (value - digits[i]) / 2;
        count += digits[i] != 0;
    }
    return count;
}

/* From binary to the non-adjacent form, which has the fewest digits that are not 0. */
static int skip_runs(int *digits, int width)
{
    int count = 0;
    for (int i = 0, carry = 0; i < width; i++) {
        int value = digits[i] + carry;
        digits[i] = value != 1 ? 0 : i + 1 < width && digits[i + 1] ? -1 : 1;
        carry = (value - digits[i]) / 2;
        count += digits[i] != 0;
    }
    return count;
}

/* Each digit that is not 0 costs a full adder. Digits of one sign are preferred, as they reach no
 * higher than the value does. */
static void recode(int *digits, int width)
{
    int negative = carry_through(digits, width, -1), positive = carry_through(digits, width, 1);
    int fewest = skip_runs(digits, width);
    if (positive == fewest || negative == fewest)
        carry_through(digits, width, positive == fewest ? 1 : -1);
}

static int compare_terms(const void *left, const void *right)
{
    const struct term *a = left, *b = right;
    return a->factors[0] - b->factors[0] ?: a->factors[1] - b->factors[1];
}

/* A negative digit is put inverted, since -x is ~x - 1. In the top column the sign is of no
 * account. */
static void put_digits(struct heap *heap, wire signal, const int *digits)
{
    for (int i = 0; i < heap->width; i++) {
        bool is_inverted = digits[i] < 0 && i < heap->width - 1;
        if (signal == WIRE_ONE) {
            heap->constant[i] += digits[i];
        } else if (digits[i] && signal != WIRE_ZERO) {
            put(heap, i, signal ^ is_inverted);
            heap->constant[i] -= is_inverted;
        }
    }
}

static struct heap heap_of(struct datapath *datapath, const struct summands *polynomial, int width)
{
    struct heap heap = {datapath, width, xcalloc((size_t)width, sizeof(struct column)),
                        xcalloc((size_t)width, sizeof(int))};
    CLEANUP(summands_free) struct summands sorted = {.width = width};
    summands_add(&sorted, polynomial, 0, false);
    if (sorted.count)
        qsort(sorted.list, (size_t)sorted.count, sizeof *sorted.list, compare_terms);
    AUTO_FREE int *digits = xcalloc((size_t)width, sizeof *digits);
    int product_delay = DELAY_AND + datapath_fanout_delay(width / 2);
    for (int i = 0; i < sorted.count; i++) {
        const struct term *term = &sorted.list[i];
        digits[term->column] += term->is_negative ? -1 : 1;
        if (i + 1 < sorted.count && !compare_terms(term, term + 1))
            continue;
        recode(digits, width);
        put_digits(&heap, datapath_and(datapath, term->factors[0], term->factors[1], product_delay),
                   digits);
        memset(digits, 0, (size_t)width * sizeof *digits);
    }
    carry_through(heap.constant, width, 1);
    return heap;
}

/* Of the wires that would not hold up a full adder's fast input, the latest; else the earliest. */
static wire take_for_fast_input(const struct heap *heap, struct column *column, wire slow)
{
    int at = column->count - 1, ready = datapath_arrival(heap->datapath, slow) + DELAY_XOR;
    while (at && datapath_arrival(heap->datapath, column->wires[at - 1]) <= ready)
        at--;
    return take(column, at);
}

/* Leaves at most `limit` wires, of which a 1 that the caller adds is one. An odd surplus takes a
 * half adder, first. That of a wire and a 1 is free: x + 1 is ~x + 2x. */
static void reduce_column(struct heap *heap, int number, int limit, bool adds_one)
{
    struct column *column = &heap->columns[number];
    for (int surplus; (surplus = column->count + adds_one - limit) > 0; adds_one = false) {
        wire a = take(column, column->count - 1), carry = a, sum = a ^ 1;
        if (!adds_one || surplus % 2 == 0) {
            wire b = take(column, column->count - 1);
            wire fast = adds_one      ? WIRE_ONE
                        : surplus % 2 ? WIRE_ZERO
                                      : take_for_fast_input(heap, column, b);
            sum = datapath_full_adder(heap->datapath, a, b, fast, &carry);
        }
        put(heap, number, sum);
        put(heap, number + 1, carry);
    }
    if (adds_one)
        put(heap, number, WIRE_ONE);
}

static bool has_late_wire(const struct heap *heap, const struct column *column)
{
    return column->count > 2 && datapath_arrival(heap->datapath, column->wires[0]) >
                                    datapath_arrival(heap->datapath, column->wires[1]) + DELAY_XOR;
}

void tree_reduce(struct datapath *datapath, struct summands *polynomial, bool spares_late)
{
    CLEANUP(heap_free) struct heap heap = heap_of(datapath, polynomial, polynomial->width);
    polynomial->count = 0;
    for (int i = 0; i < heap.width; i++) {
        struct column *column = &heap.columns[i];
        if (spares_late && has_late_wire(&heap, column))
            summands_append(polynomial, (struct term){{take(column, 0), WIRE_ONE}, i, false});
        reduce_column(&heap, i, 2, false);
        if (heap.constant[i])
            put(&heap, i, WIRE_ONE);
        for (int k = 0; k < column->count; k++)
            summands_append(polynomial, (struct term){{column->wires[k], WIRE_ONE}, i, false});
    }
}

struct adder tree_to_adder(struct datapath *datapath, struct arena *arena,
                           const struct summands *polynomial, int width)
{
    CLEANUP(heap_free) struct heap heap = heap_of(datapath, polynomial, width);
    struct adder adder = {.width = width,
                          .a = ARENA_NEW(arena, wire, (size_t)width),
                          .b = ARENA_NEW(arena, wire, (size_t)width),
                          .sum = ARENA_NEW(arena, wire, (size_t)width)};
    for (int i = 0; i < width; i++) {
        struct column *column = &heap.columns[i];
        reduce_column(&heap, i, i ? 2 : 3, heap.constant[i]);
        if (column->count == 3)
            adder.carry = take(column, 0);
        adder.a[i] = column->count > 0 ? column->wires[0] : WIRE_ZERO;
        adder.b[i] = column->count > 1 ? column->wires[1] : WIRE_ZERO;
    }
    return adder;
}
