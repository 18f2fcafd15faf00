#include "equivalence/aiger.h"

#include "base/fs.h"

#include <errno.h>
#include <string.h>

static void write_number(struct buf *out, uint32_t number)
{
    for (; number >= 0x80; number >>= 7)
        buf_putc(out, (char)(number | 0x80));
    buf_putc(out, (char)number);
}

static lit in_file(const lit *renamed, lit literal)
{
    return renamed[lit_node(literal)] ^ (literal & 1);
}

bool aiger_write(const char *path, const struct aig *aig, const struct cone *cone,
                 const struct lits *outputs, const struct aiger_latch *latches, size_t latch_count,
                 struct lits *inputs, struct error *err)
{
    AUTO_FREE lit *renamed = xcalloc(aig->nodes.count, sizeof *renamed);
    size_t input_count = cone->variables.count - latch_count;
    lit last = 0;
    for (size_t i = 0; i < latch_count; i++)
        renamed[lit_node(latches[i].variable)] = (lit)(2 * (input_count + i + 1));
    VECTOR_EACH(variable, cone->variables)
        if (!renamed[lit_node(*variable)]) {
            renamed[lit_node(*variable)] = last += 2;
            VECTOR_ADD(*inputs, *variable);
        }
    last += (lit)(2 * latch_count);
    VECTOR_EACH(gate, cone->gates)
        renamed[lit_node(*gate)] = last += 2;
    AUTO_BUF(text);
    buf_printf(&text, "aig %u %zu %zu %zu %zu\n", last / 2, input_count, latch_count,
               outputs->count, cone->gates.count);
    for (size_t i = 0; i < latch_count; i++)
        buf_printf(&text, "%u\n", in_file(renamed, latches[i].next));
    VECTOR_EACH(output, *outputs)
        buf_printf(&text, "%u\n", in_file(renamed, *output));
    VECTOR_EACH(gate, cone->gates) {
        struct aig_node node = aig->nodes.items[lit_node(*gate)];
        lit a = in_file(renamed, node.left), b = in_file(renamed, node.right);
        write_number(&text, in_file(renamed, *gate) - (a > b ? a : b));
        write_number(&text, a > b ? a - b : b - a);
    }
    /* Nothing here outlives the proof, so it need not wait for the disk as fs_replace() does. */
    FILE *file = fopen(path, "we");
    bool is_written = file && fwrite(text.data, 1, text.length, file) == text.length;
    return (file && !fclose(file) && is_written) ||
           FAIL(err, E_GATEWAY_ERROR, "cannot write %s: %s", path, strerror(errno));
}

static bool read_number(const char **at, const char *end, uint32_t *number)
{
    *number = 0;
    for (unsigned shift = 0; *at < end && shift < 32; shift += 7) {
        unsigned char byte = (unsigned char)*(*at)++;
        *number |= (uint32_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static size_t read_decimal(const char **at)
{
    char *end;
    size_t number = strtoul(*at, &end, 10);
    *at = end + (*end != '\0');
    return number;
}

bool aiger_read(const char *path, struct aig *aig, const struct lits *inputs, struct lits *outputs)
{
    AUTO_BUF(text);
    if (!fs_read(path, (size_t)1 << 32, &text, NULL) || strncmp(buf_text(&text), "aig ", 4) != 0)
        return false;
    const char *at = text.data + 4, *end = text.data + text.length;
    size_t header[5];
    for (size_t i = 0; i < COUNT(header); i++)
        header[i] = read_decimal(&at);
    size_t output_count = header[3], gate_count = header[4];
    if (header[1] != inputs->count || header[2] || output_count > text.length)
        return false;
    AUTO_LITS(wanted);
    AUTO_LITS(built);
    for (size_t i = 0; i < output_count; i++)
        VECTOR_ADD(wanted, (lit)read_decimal(&at));
    VECTOR_ADD(built, LIT_FALSE);
    VECTOR_EACH(input, *inputs)
        VECTOR_ADD(built, *input);
    for (size_t i = 0; i < gate_count; i++) {
        lit own = (lit)(2 * built.count);
        uint32_t first, second;
        if (!read_number(&at, end, &first) || !read_number(&at, end, &second) || !first ||
            first > own || second > own - first)
            return false;
        VECTOR_ADD(built, aig_and(aig, in_file(built.items, own - first),
                                  in_file(built.items, own - first - second)));
    }
    VECTOR_EACH(output, wanted) {
        if (lit_node(*output) >= built.count)
            return false;
        VECTOR_ADD(*outputs, in_file(built.items, *output));
    }
    return true;
}
