#include "verify/logic/storage.h"

#include <sys/param.h>

/* A memory's words are selected and written in groups, so that a change at a port wakes the gates
 * of one group and one gate for each other. */
#define GROUP_BITS 5
#define GROUP_SIZE (1 << GROUP_BITS)
#define MAX_WRITE_CLOCKS 2

/* A control port as 1 when it is active, or no bits if the cell lacks it. */
static struct word control(const struct cell *cell, const char *port)
{
    AUTO_FREE char *polarity = xasprintf("%s_POLARITY", port);
    struct word value = cell_input(cell, port);
    return !value.width || cell_number(cell, polarity) ? value : word_not(cell->words, value);
}

/* A later load wins over an earlier one. */
static void add_load(struct words *words, struct flop *flop, struct word when, size_t bit,
                     literal value)
{
    if (!when.width)
        return;
    literal active = bit_is_one(words, when.bits[when.width > 1 ? bit : 0]);
    flop->loaded = flop->load ? bit_mux(words, active, flop->loaded, value) : value;
    flop->load = bit_or(words, flop->load, active);
}

static struct flop *flop_of(const struct words *words, literal output)
{
    return &words->circuit->flops[words->circuit->gates[output / 2].number];
}

bool storage_add_register(const struct cell *cell)
{
    struct words *words = cell->words;
    bool is_clocked = cell_has(cell, "CLK");
    if (cell_has(cell, "SRST") || (!is_clocked && !cell_has(cell, "EN")))
        return false;
    struct word q = cell_start(cell, "Q"), d = cell_input(cell, "D");
    struct word clock = control(cell, "CLK"), enable = control(cell, "EN");
    struct word reset = control(cell, "ARST"), load = control(cell, "ALOAD");
    struct word set = control(cell, "SET"), clear = control(cell, "CLR");
    struct word reset_value = cell_constant(cell, "ARST_VALUE", q.width);
    struct word loaded = word_resized(words, cell_input(cell, "AD"), q.width, false);
    for (size_t i = 0; i < q.width; i++) {
        q.bits[i] = logic_add_flop(words->circuit, (struct flop){.start = q.bits[i]});
        struct flop *flop = flop_of(words, q.bits[i]);
        if (is_clocked) {
            literal takes = enable.width ? bit_is_one(words, enable.bits[0]) : LITERAL_ONE;
            flop->clock = clock.bits[0];
            flop->data = bit_mux(words, takes, q.bits[i], d.bits[i]);
        } else {
            add_load(words, flop, enable, i, d.bits[i]);
        }
        add_load(words, flop, load, i, loaded.bits[i]);
        add_load(words, flop, reset, i, reset_value.bits[i]);
        add_load(words, flop, set, i, LITERAL_ONE);
        add_load(words, flop, clear, i, LITERAL_ZERO);
    }
    cell_drive(cell, "Q", q);
    return true;
}

struct memory {
    const struct cell *cell;
    struct words *words;
    size_t size, width, address_width;
    int64_t offset;
};

struct decoder {
    struct word high;
    literal low[GROUP_SIZE];
};

static struct decoder decode(const struct memory *memory, struct word address)
{
    size_t low_width = MIN(GROUP_BITS, address.width);
    struct decoder decoder = {{address.bits + low_width, address.width - low_width}};
    for (size_t i = 0; i < GROUP_SIZE; i++)
        decoder.low[i] = word_equals(memory->words, word_part(address, 0, low_width), i);
    return decoder;
}

/* A negative address is as its bits would be at the port. */
static uint64_t address_of(const struct memory *memory, size_t index)
{
    int64_t address = memory->offset + (int64_t)index;
    return address < 0 && memory->address_width < 64
               ? (uint64_t)address & ((1ULL << memory->address_width) - 1)
               : (uint64_t)address;
}

/* Applies one write port to `next`. Gives, for each bit of the memory, whether it is written. */
static struct word add_write(const struct memory *memory, size_t port, struct word next)
{
    struct words *words = memory->words;
    const struct cell *cell = memory->cell;
    struct decoder decoder =
        decode(memory, word_part(cell_input(cell, "WR_ADDR"), port, memory->address_width));
    struct word data = word_part(cell_input(cell, "WR_DATA"), port, memory->width);
    struct word enable = word_part(cell_input(cell, "WR_EN"), port, memory->width);
    struct word written = word_filled(words, next.width, LITERAL_ZERO);
    struct word group_data = data, group_enable = enable;
    for (size_t i = 0; i < GROUP_SIZE; i++)
        decoder.low[i] = bit_is_one(words, decoder.low[i]);
    for (size_t k = 0; k < memory->width; k++)
        enable.bits[k] = bit_is_one(words, enable.bits[k]);
    for (size_t i = 0; i < memory->size; i++) {
        uint64_t address = address_of(memory, i);
        if (!i || address % GROUP_SIZE == 0) {
            literal in_group = word_equals(words, decoder.high, address / GROUP_SIZE);
            struct word mask = word_filled(words, memory->width, bit_is_one(words, in_group));
            group_data = word_bitwise(words, bit_and, data, mask);
            group_enable = word_bitwise(words, bit_and, enable, mask);
        }
        for (size_t k = 0, at = i * memory->width; k < memory->width; k++, at++) {
            written.bits[at] =
                bit_and(words, group_enable.bits[k], decoder.low[address % GROUP_SIZE]);
            next.bits[at] = bit_mux(words, written.bits[at], next.bits[at], group_data.bits[k]);
        }
    }
    return written;
}

/* Adds the flops that one clock writes, and marks in `written` those that it is about to. */
static struct word add_bank(const struct memory *memory, struct word clocks, literal clock,
                            struct word *written)
{
    struct words *words = memory->words;
    struct word held = cell_constant(memory->cell, "INIT", memory->size * memory->width);
    for (size_t i = 0; i < held.width; i++)
        held.bits[i] = logic_add_flop(words->circuit, (struct flop){clock, .start = held.bits[i]});
    struct word next = word_resized(words, held, held.width, false);
    *written = word_filled(words, held.width, LITERAL_ZERO);
    for (size_t port = 0; port < clocks.width; port++) {
        if (clocks.bits[port] == clock)
            *written = word_bitwise(words, bit_or, *written, add_write(memory, port, next));
    }
    for (size_t i = 0; i < held.width; i++)
        flop_of(words, held.bits[i])->data = next.bits[i];
    return held;
}

/* A flop has one clock, so each clock has a bank. Each also has a mark for every bit, which it
 * makes equal to the other's, or unequal, to say who wrote last. */
static struct word add_two_banks(const struct memory *memory, struct word clocks,
                                 const literal clock[MAX_WRITE_CLOCKS])
{
    struct words *words = memory->words;
    struct word written[MAX_WRITE_CLOCKS];
    struct word first = add_bank(memory, clocks, clock[0], &written[0]);
    struct word second = add_bank(memory, clocks, clock[1], &written[1]);
    for (size_t i = 0; i < first.width; i++) {
        literal one = logic_add_flop(words->circuit, (struct flop){clock[0]});
        literal other = logic_add_flop(words->circuit, (struct flop){clock[1]});
        flop_of(words, one)->data = bit_mux(words, written[0].bits[i], one, other);
        flop_of(words, other)->data = bit_mux(words, written[1].bits[i], other, one ^ 1);
        first.bits[i] = bit_mux(words, bit_xor(words, one, other), first.bits[i], second.bits[i]);
    }
    return first;
}

static void add_read(const struct memory *memory, struct word address, struct word held,
                     struct word value)
{
    struct words *words = memory->words;
    struct decoder decoder = decode(memory, address);
    struct word selected = word_filled(words, memory->size, LITERAL_ZERO);
    literal in_group = LITERAL_ZERO;
    for (size_t i = 0; i < memory->size; i++) {
        uint64_t own = address_of(memory, i);
        if (!i || own % GROUP_SIZE == 0)
            in_group = word_equals(words, decoder.high, own / GROUP_SIZE);
        selected.bits[i] = bit_and(words, in_group, decoder.low[own % GROUP_SIZE]);
    }
    literal exists = bit_is_one(words, word_reduce(words, bit_or, selected, LITERAL_ZERO));
    struct word column = word_filled(words, memory->size, LITERAL_ZERO);
    for (size_t k = 0; k < memory->width; k++) {
        for (size_t i = 0; i < memory->size; i++)
            column.bits[i] = bit_and(words, selected.bits[i], held.bits[i * memory->width + k]);
        value.bits[k] = bit_mux(words, exists, cell_letter(words->circuit, 'x'),
                                word_reduce(words, bit_or, column, LITERAL_ZERO));
    }
}

bool storage_add_memory(const struct cell *cell)
{
    struct words *words = cell->words;
    struct memory memory = {cell,
                            words,
                            cell_number(cell, "SIZE"),
                            cell_number(cell, "WIDTH"),
                            cell_number(cell, "ABITS"),
                            (int32_t)cell_number(cell, "OFFSET")};
    struct word clocks = cell_input(cell, "WR_CLK");
    struct word rising = cell_constant(cell, "WR_CLK_POLARITY", clocks.width);
    struct word clocked = cell_constant(cell, "WR_CLK_ENABLE", clocks.width);
    literal distinct[MAX_WRITE_CLOCKS] = {0};
    size_t count = 0, reads = cell_number(cell, "RD_PORTS");
    for (size_t i = 0; i < clocks.width; i++) {
        literal clock = clocks.bits[i] ^= !rising.bits[i];
        bool is_new = !count || (clock != distinct[0] && clock != distinct[count - 1]);
        if (!clocked.bits[i] || (is_new && count == MAX_WRITE_CLOCKS))
            return false;
        if (is_new)
            distinct[count++] = clock;
    }
    if (cell_number(cell, "RD_CLK_ENABLE") ||
        (double)memory.size * (double)memory.width * (double)(1 + 2 * (reads + clocks.width)) >
            WORDS_MAX_GATES)
        return false;
    struct word written;
    struct word held = count > 1 ? add_two_banks(&memory, clocks, distinct)
                       : count   ? add_bank(&memory, clocks, distinct[0], &written)
                                 : cell_constant(cell, "INIT", memory.size * memory.width);
    struct word addresses = cell_input(cell, "RD_ADDR");
    struct word values = word_filled(words, reads * memory.width, LITERAL_ZERO);
    for (size_t port = 0; port < reads; port++)
        add_read(&memory, word_part(addresses, port, memory.address_width), held,
                 word_part(values, port, memory.width));
    cell_drive(cell, "RD_DATA", values);
    return true;
}
