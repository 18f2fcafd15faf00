#include "verify/logic/cell.h"

#include "base/str.h"

literal cell_letter(const struct logic *circuit, char letter)
{
    if (letter == '0' || letter == '1' || circuit->two_state)
        return letter == '1';
    return letter == 'z' ? LITERAL_Z : LITERAL_X;
}

literal cell_net(const struct logic *circuit, const json_t *bit)
{
    size_t net = (size_t)json_integer_value(bit);
    return json_is_integer(bit) && net < circuit->net_count
               ? circuit->nets[net]
               : cell_letter(circuit, *(json_string_value(bit) ?: "x"));
}

static const json_t *bits_of(const struct cell *cell, const char *port)
{
    return json_get(json_get(cell->json, "connections"), port);
}

bool cell_has(const struct cell *cell, const char *port)
{
    return bits_of(cell, port);
}

bool cell_is_undefined(const struct cell *cell, const char *port)
{
    JSON_EACH(bit, bits_of(cell, port))
        if (!str_eq(json_string_value(bit), "x"))
            return false;
    return cell_has(cell, port);
}

static void add_faults(const struct cell *cell, const char *port, struct word value)
{
    JSON_EACH(entry, cell->own_faults) {
        uint32_t number = (uint32_t)json_integer_value(entry);
        const struct fault *fault = &cell->faults[number];
        if (!str_eq(fault->port, port) || fault->bit >= value.width)
            continue;
        literal right = value.bits[fault->bit];
        literal wrong = fault->kind == FAULT_INVERT ? right ^ 1 : fault->kind == FAULT_ONE;
        value.bits[fault->bit] =
            logic_add(cell->words->circuit, (struct gate){GATE_FAULT, {right, wrong}, number});
    }
}

struct word cell_input(const struct cell *cell, const char *port)
{
    const json_t *bits = bits_of(cell, port);
    struct word value = word_filled(cell->words, json_array_size(bits), LITERAL_ZERO);
    JSON_EACH(bit, bits)
        value.bits[bit_index] = cell_net(cell->words->circuit, bit);
    add_faults(cell, port, value);
    return value;
}

void cell_drive(const struct cell *cell, const char *port, struct word value)
{
    struct logic *circuit = cell->words->circuit;
    const json_t *bits = bits_of(cell, port);
    value = word_resized(cell->words, value, json_array_size(bits), false);
    add_faults(cell, port, value);
    JSON_EACH(bit, bits) {
        uint32_t wire = cell_net(circuit, bit) / 2;
        if (circuit->gates[wire].kind != GATE_WIRE)
            continue;
        struct gate both = {GATE_JOIN, {circuit->gates[wire].in[0], value.bits[bit_index]}};
        literal joined = logic_add(circuit, both);
        circuit->gates[wire].in[0] = joined;
    }
}

struct word cell_start(const struct cell *cell, const char *port)
{
    const json_t *bits = bits_of(cell, port);
    struct word value = word_filled(cell->words, json_array_size(bits), LITERAL_ZERO);
    JSON_EACH(bit, bits)
        value.bits[bit_index] = cell->starts[json_integer_value(bit)];
    return value;
}

static const char *digits_of(const struct cell *cell, const char *parameter)
{
    return json_get_text_or(json_get(cell->json, "parameters"), parameter, "");
}

uint32_t cell_number(const struct cell *cell, const char *parameter)
{
    uint32_t number = 0;
    for (const char *digit = digits_of(cell, parameter); *digit; digit++)
        number = number << 1 | (*digit == '1');
    return number;
}

struct word cell_constant(const struct cell *cell, const char *parameter, size_t width)
{
    const char *digits = digits_of(cell, parameter);
    size_t length = strlen(digits);
    struct word value = word_filled(cell->words, width, LITERAL_ZERO);
    for (size_t i = 0; i < width && i < length; i++)
        value.bits[i] = cell_letter(cell->words->circuit, digits[length - 1 - i]);
    return value;
}
