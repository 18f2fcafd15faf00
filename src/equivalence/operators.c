#include "equivalence/operators.h"

#include "base/str.h"

static bool is(const struct operation *op, const char *type)
{
    return !strcmp(op->type, type);
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static lit bit_of(const struct lits *word, size_t i, bool is_signed)
{
    if (i < word->count)
        return word->items[i];
    return is_signed && word->count ? word->items[word->count - 1] : LIT_FALSE;
}

static void resize(struct lits *word, size_t width, bool is_signed)
{
    while (word->count < width)
        VECTOR_ADD(*word, bit_of(word, word->count, is_signed));
    word->count = width;
}

/* Two operands are signed only if both are. */
static void resize_operands(struct operation *op, size_t width)
{
    op->a_signed = op->b_signed = op->a_signed && (op->b_signed || !op->b.count);
    resize(&op->a, width, op->a_signed);
    resize(&op->b, width, op->b_signed);
}

static lit any(struct aig *aig, const struct lits *word)
{
    lit result = LIT_FALSE;
    VECTOR_EACH(bit, *word)
        result = aig_or(aig, result, *bit);
    return result;
}

/* Gives the sum, and replaces the carry. */
static lit add_bits(struct aig *aig, lit a, lit b, lit *carry)
{
    lit half = aig_xor(aig, a, b), sum = aig_xor(aig, half, *carry), both = aig_and(aig, a, b);
    *carry = aig_or(aig, both, aig_and(aig, half, *carry));
    return sum;
}

static void negate_if(struct aig *aig, struct lits *word, lit condition)
{
    lit carry = condition;
    VECTOR_EACH(bit, *word)
        *bit = add_bits(aig, aig_xor(aig, *bit, condition), LIT_FALSE, &carry);
}

static void build_bitwise(struct operation *op)
{
    lit (*gate)(struct aig *, lit, lit) = strcasestr(op->type, "and") ? aig_and
                                          : strcasestr(op->type, "x") ? aig_xor
                                                                      : aig_or;
    bool inverts = strcasestr(op->type, "no") || strcasestr(op->type, "nand");
    resize_operands(op, op->width);
    for (size_t i = 0; i < op->width; i++)
        VECTOR_ADD(op->y, gate(op->aig, op->a.items[i], op->b.items[i]) ^ inverts);
}

static void build_reduction(struct operation *op)
{
    bool is_and = is(op, "$reduce_and");
    lit result = is_and;
    VECTOR_EACH(bit, op->a)
        result = (is_and                  ? aig_and
                  : strchr(op->type, 'x') ? aig_xor
                                          : aig_or)(op->aig, result, *bit);
    if (is(op, "$logic_and") || is(op, "$logic_or"))
        result = (is(op, "$logic_or") ? aig_or : aig_and)(op->aig, result, any(op->aig, &op->b));
    VECTOR_ADD(op->y, result ^ (is(op, "$logic_not") || is(op, "$reduce_xnor")));
}

static void build_equality(struct operation *op)
{
    resize_operands(op, larger(op->a.count, op->b.count));
    lit differs = LIT_FALSE;
    for (size_t i = 0; i < op->a.count; i++)
        differs = aig_or(op->aig, differs, aig_xor(op->aig, op->a.items[i], op->b.items[i]));
    VECTOR_ADD(op->y, differs ^ str_starts(op->type, "$eq"));
}

static void build_order(struct operation *op)
{
    resize_operands(op, larger(op->a.count, op->b.count) + 1);
    bool swaps = is(op, "$gt") || is(op, "$le");
    const struct lits *a = swaps ? &op->b : &op->a, *b = swaps ? &op->a : &op->b;
    lit carry = LIT_TRUE, is_less = LIT_FALSE;
    for (size_t i = 0; i < a->count; i++)
        is_less = add_bits(op->aig, a->items[i], lit_not(b->items[i]), &carry);
    VECTOR_ADD(op->y, is_less ^ str_ends(op->type, "e"));
}

static void build_sum(struct operation *op)
{
    resize_operands(op, op->width);
    bool negates = is(op, "$neg"), subtracts = negates || is(op, "$sub");
    lit invert = is(op, "$alu") ? bit_of(&op->invert_b, 0, false) : subtracts;
    lit carry = is(op, "$alu") ? bit_of(&op->carry_in, 0, false) : subtracts;
    for (size_t i = 0; i < op->width; i++) {
        lit a = (negates ? op->b : op->a).items[i];
        lit b = aig_xor(op->aig, (negates ? op->a : op->b).items[i], invert);
        VECTOR_ADD(op->x, aig_xor(op->aig, a, b));
        VECTOR_ADD(op->y, add_bits(op->aig, a, b, &carry));
        VECTOR_ADD(op->carries, carry);
    }
}

static void build_full_adders(struct operation *op)
{
    for (size_t i = 0; i < op->width; i++) {
        lit carry = bit_of(&op->c, i, false);
        VECTOR_ADD(op->y,
                   add_bits(op->aig, bit_of(&op->a, i, false), bit_of(&op->b, i, false), &carry));
        VECTOR_ADD(op->x, carry);
    }
}

static void build_product(struct operation *op)
{
    resize_operands(op, op->width);
    resize(&op->y, op->width, false);
    for (size_t row = 0; row < op->width; row++) {
        lit carry = LIT_FALSE;
        for (size_t i = row; i < op->width; i++) {
            lit part = aig_and(op->aig, op->a.items[i - row], op->b.items[row]);
            op->y.items[i] = add_bits(op->aig, op->y.items[i], part, &carry);
        }
    }
}

/* Restoring division, as Yosys builds it. A divisor of zero gives x, whose 0 is Yosys's result. */
static void build_division(struct operation *op)
{
    struct aig *aig = op->aig;
    size_t width = larger(op->width, larger(op->a.count, op->b.count));
    resize_operands(op, width);
    lit a_negative = bit_of(&op->a, width, op->a_signed);
    lit b_negative = bit_of(&op->b, width, op->b_signed);
    negate_if(aig, &op->a, a_negative);
    negate_if(aig, &op->b, b_negative);
    resize(&op->y, width, false);
    resize(&op->x, width, false);
    for (size_t shift = width; shift--;) {
        lit fits = LIT_TRUE;
        for (size_t i = shift; i < width; i++)
            op->x.items[i] = add_bits(aig, op->a.items[i], lit_not(op->b.items[i - shift]), &fits);
        for (size_t i = width - shift; i < width; i++)
            fits = aig_and(aig, fits, lit_not(op->b.items[i]));
        for (size_t i = shift; i < width; i++)
            op->a.items[i] = aig_mux(aig, fits, op->x.items[i], op->a.items[i]);
        op->y.items[shift] = fits;
    }
    struct lits *result = is(op, "$div") ? &op->y : &op->a;
    negate_if(aig, result, is(op, "$div") ? aig_xor(aig, a_negative, b_negative) : a_negative);
    lit is_x = aig_and(aig, op->undefined, lit_not(any(aig, &op->b)));
    for (size_t i = 0; i < width; i++)
        op->y.items[i] = aig_xor(aig, result->items[i], is_x);
}

/* One stage of a barrel shifter. */
static void shift_if(struct operation *op, lit condition, size_t stage, bool left, lit fill)
{
    size_t count = op->y.count, by = stage < 32 ? (size_t)1 << stage : count;
    lit *bits = op->y.items;
    for (size_t step = 0; step < count; step++) {
        size_t i = left ? count - 1 - step : step;
        lit moved = step + by >= count ? fill : bits[left ? i - by : i + by];
        bits[i] = aig_mux(op->aig, condition, moved, bits[i]);
    }
}

static void build_shift(struct operation *op)
{
    bool left = str_ends(op->type, "l"), fills_x = is(op, "$shiftx");
    lit fill = fills_x ? op->undefined : bit_of(&op->a, SIZE_MAX, op->a_signed && is(op, "$sshr"));
    for (size_t i = 0; i < larger(op->a.count, op->width); i++)
        VECTOR_ADD(op->y, fills_x && i >= op->a.count ? fill : bit_of(&op->a, i, op->a_signed));
    /* A negative distance -d is a shift to the left by one, and then by d - 1, which is ~(-d). */
    lit negative = bit_of(&op->b, SIZE_MAX, op->b_signed && str_starts(op->type, "$shift"));
    shift_if(op, negative, 0, true, fill);
    for (size_t stage = 0; stage < op->b.count; stage++) {
        lit bit = op->b.items[stage];
        shift_if(op, aig_and(op->aig, bit, lit_not(negative)), stage, left, fill);
        shift_if(op, aig_and(op->aig, lit_not(bit), negative), stage, true, fill);
    }
}

static void build_mux(struct operation *op)
{
    for (size_t i = 0; i < op->width; i++)
        VECTOR_ADD(op->y, aig_mux(op->aig, bit_of(&op->s, i, true), bit_of(&op->b, i, false),
                                  bit_of(&op->a, i, false)));
}

static void build_parallel_mux(struct operation *op)
{
    lit is_chosen = any(op->aig, &op->s);
    for (size_t i = 0; i < op->width; i++) {
        lit chosen = LIT_FALSE;
        for (size_t k = 0; k < op->s.count; k++) {
            lit bit = bit_of(&op->b, k * op->width + i, false);
            chosen = aig_or(op->aig, chosen, aig_and(op->aig, op->s.items[k], bit));
        }
        VECTOR_ADD(op->y, aig_mux(op->aig, is_chosen, chosen, bit_of(&op->a, i, false)));
    }
}

static void build_binary_mux(struct operation *op)
{
    lit *bits = op->a.items;
    size_t words = op->width ? op->a.count / op->width : 0;
    VECTOR_EACH(select, op->s) {
        words /= 2;
        for (size_t i = 0; i < words * op->width; i++) {
            size_t from = i + i / op->width * op->width;
            bits[i] = aig_mux(op->aig, *select, bits[from + op->width], bits[from]);
        }
    }
    for (size_t i = 0; i < op->width; i++)
        VECTOR_ADD(op->y, bit_of(&op->a, i, false));
}

static void build_demux(struct operation *op)
{
    for (size_t i = 0; i < op->width && op->a.count; i++) {
        lit bit = op->a.items[i % op->a.count];
        for (size_t k = 0, word = i / op->a.count; k < op->s.count; k++, word /= 2)
            bit = aig_and(op->aig, bit, op->s.items[k] ^ !(word & 1));
        VECTOR_ADD(op->y, bit);
    }
}

bool operation_build(struct operation *op)
{
    static const struct {
        const char *types; /* each between blanks */
        void (*build)(struct operation *op);
    } builders[] = {
        {" $mux $_MUX_ $bwmux ", build_mux},
        {" $and $or $xor $xnor $not $pos $buf $_AND_ $_OR_ $_XOR_ $_XNOR_ $_NAND_ $_NOR_ $_NOT_ "
         "$_BUF_ ",
         build_bitwise},
        {" $reduce_and $reduce_or $reduce_bool $reduce_xor $reduce_xnor $logic_not $logic_and "
         "$logic_or ",
         build_reduction},
        {" $eq $ne $eqx $nex ", build_equality},
        {" $lt $le $gt $ge ", build_order},
        {" $add $sub $neg $alu ", build_sum},
        {" $fa ", build_full_adders},
        {" $mul ", build_product},
        {" $div $mod ", build_division},
        {" $shl $sshl $shr $sshr $shift $shiftx ", build_shift},
        {" $pmux ", build_parallel_mux},
        {" $bmux ", build_binary_mux},
        {" $demux ", build_demux},
    };
    AUTO_FREE char *word = xasprintf(" %s ", op->type);
    for (size_t i = 0; i < COUNT(builders); i++)
        if (strstr(builders[i].types, word)) {
            builders[i].build(op);
            resize(&op->y, op->width, false);
            return true;
        }
    return false;
}

void operation_free(struct operation *op)
{
    struct lits *words[] = {&op->a,        &op->b, &op->c, &op->s,      &op->carry_in,
                            &op->invert_b, &op->y, &op->x, &op->carries};
    for (size_t i = 0; i < COUNT(words); i++)
        lits_free(words[i]);
}
