/* The values of indices and loop bounds. They are small whole numbers, so widths are ignored, and
 * a number past 32 bits counts as not known. */
#include "base/str.h"
#include "design/syntax.h"

#include <stdint.h>

static bool evaluate_name(const struct syntax *node, long long *value)
{
    struct syntax_symbol *symbol = node->symbol;
    if (node->first || symbol->is_entered)
        return false;
    if (symbol->is_parameter && symbol->definition) {
        symbol->is_entered = true;
        bool is_known = syntax_evaluate(symbol->definition, value);
        symbol->is_entered = false;
        return is_known;
    }
    *value = symbol->value;
    return symbol->value_holds && *symbol->value_holds;
}

static bool apply_unary(const char *operation, long long a, long long *value)
{
    if (str_eq(operation, "$clog2"))
        *value = a > 1 ? 64 - __builtin_clzll((unsigned long long)a - 1) : 0;
    else
        *value = *operation == '-' ? -a : *operation == '!' ? !a : a;
    return true;
}

static bool apply_binary(const char *operation, long long a, long long b, long long *value)
{
    bool can_shift = b >= 0 && b < 31;
    const struct {
        const char *operation;
        bool is_defined;
        long long value;
    } results[] = {
        {"+", true, a + b},
        {"-", true, a - b},
        {"*", true, a * b},
        {"/", b != 0, b ? a / b : 0},
        {"%", b != 0, b ? a % b : 0},
        {"<", true, a < b},
        {"<=", true, a <= b},
        {">", true, a > b},
        {">=", true, a >= b},
        {"==", true, a == b},
        {"!=", true, a != b},
        {"&&", true, a && b},
        {"||", true, a || b},
        {"<<", can_shift, can_shift ? a * (1LL << b) : 0},
        {">>", can_shift, can_shift ? a >> b : 0},
        {"**", can_shift && a == 2, can_shift ? 1LL << b : 0},
    };
    for (size_t i = 0; i < COUNT(results); i++) {
        if (str_eq(operation, results[i].operation)) {
            *value = results[i].value;
            return results[i].is_defined;
        }
    }
    return false;
}

static bool evaluate_operator(const struct syntax *node, long long *value)
{
    long long a, b;
    if (!node->first || !syntax_evaluate(node->first, &a))
        return false;
    const struct syntax *second = node->first->next;
    if (!second)
        return apply_unary(node->operation, a, value);
    if (str_eq(node->operation, "?"))
        return syntax_evaluate(a ? second : node->last, value);
    if (str_eq(node->operation, a ? "||" : "&&"))
        return apply_binary(node->operation, a, a, value);
    return syntax_evaluate(second, &b) && apply_binary(node->operation, a, b, value);
}

bool syntax_evaluate(const struct syntax *node, long long *value)
{
    *value = node->value;
    bool is_known = node->kind == SYNTAX_CONSTANT ||
                    (node->kind == SYNTAX_NAME && evaluate_name(node, value)) ||
                    (node->kind == SYNTAX_OPERATOR && evaluate_operator(node, value));
    return is_known && *value >= INT32_MIN && *value <= INT32_MAX;
}
