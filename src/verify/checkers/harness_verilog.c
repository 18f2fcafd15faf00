/* Both sides read descriptor 8 and write descriptor 9. A request is a line with the number of an
 * instance and the bits of its inputs; the answer is a line with the bits of its outputs. Number 0
 * asks for a new instance. */
#include "base/str.h"
#include "verify/checkers/harness.h"

#define OPEN_PIPES                                     \
    "    hacoo_from = $fopen(\"/dev/fd/8\", \"r\");\n" \
    "    hacoo_to = $fopen(\"/dev/fd/9\", \"w\");\n"

static bool is_input(const json_t *port)
{
    return str_eq(json_get_text(port, "direction"), "input");
}

/* Both vectors have a spare bit 0, so that neither is empty. The ports follow from bit 1 up. */
static long long width_of(const struct dut *design, bool inputs)
{
    long long width = 1;
    JSON_EACH(port, design->ports)
        width += is_input(port) == inputs ? json_get_integer(port, "width", 0) : 0;
    return width;
}

static void add_names(struct buf *out, const struct dut *design, bool inputs, const char *separator,
                      const char *last)
{
    for (size_t i = json_array_size(design->ports); i--;) {
        const json_t *port = json_array_get(design->ports, i);
        if (is_input(port) == inputs)
            buf_printf(out, "\\%s %s", json_get_text(port, "name"), separator);
    }
    buf_puts(out, last);
}

static void add_parameter_guards(struct buf *out, const struct dut *design)
{
    JSON_EACH_PAIR(name, value, design->parameters) {
        const char *text = json_string_value(value);
        if (*text)
            buf_printf(out,
                       "  initial if (\\%s != %s) $fatal(1, \"The design is checked with the "
                       "parameter %s at %%0d. Do not change it.\", %s);\n",
                       name, text, name, text);
    }
}

char *harness_write_stand_in(const struct dut *design)
{
    AUTO_BUF(out);
    dut_add_header(&out, design);
    add_parameter_guards(&out, design);
    buf_printf(
        &out,
        "  integer hacoo_from, hacoo_to, hacoo_number;\n"
        "  reg [%lld:0] hacoo_answer;\n"
        "  reg hacoo_spare, hacoo_started;\n"
        "  always begin\n"
        "    if (hacoo_started !== 1) begin\n" OPEN_PIPES
        "      $fwrite(hacoo_to, \"0 0\\n\"); $fflush(hacoo_to);\n"
        "      if ($fscanf(hacoo_from, \"%%d\", hacoo_number) != 1) $fatal(1, \"no design\");\n"
        "      hacoo_started <= 1; @(hacoo_started);\n"
        "    end\n"
        "    $fwrite(hacoo_to, \"%%0d %%b\\n\", hacoo_number, {",
        width_of(design, false) - 1);
    add_names(&out, design, true, ", ", "1'b0}); $fflush(hacoo_to);\n");
    buf_puts(&out, "    if ($fscanf(hacoo_from, \"%b\", hacoo_answer) != 1) "
                   "$fatal(1, \"no design\");\n    {");
    add_names(&out, design, false, ", ", "hacoo_spare} <= hacoo_answer;\n    @(");
    add_names(&out, design, true, "or ", "hacoo_started);\n  end\nendmodule\n");
    return buf_take(&out);
}

static void add_instance(struct buf *out, const struct dut *design, const char *module,
                         const char *name, int number)
{
    buf_printf(out, "  wire [%lld:0] %s%d;\n  assign %s%d[0] = 0;\n  %s %s%d_ (",
               width_of(design, false) - 1, name, number, name, number, module, name, number);
    long long next[2] = {1, 1};
    JSON_EACH(port, design->ports) {
        long long *low = &next[is_input(port)], width = json_get_integer(port, "width", 0);
        buf_printf(out, "%s.\\%s (%s%d[%lld:%lld])", port_index ? ", " : "",
                   json_get_text(port, "name"), is_input(port) ? "inputs" : name, number,
                   *low + width - 1, *low);
        *low += width;
    }
    buf_puts(out, str_eq(name, "variant") ? ", ." HARNESS_SELECT "(select));\n" : ");\n");
}

/* Data settles before a clock that changed with it, as it has for a block that the edge wakes. */
static void add_step(struct buf *out, const struct dut *design, int number, bool has_variant)
{
    buf_printf(out, "        %d: begin\n          early = request;\n", number);
    long long low = 1;
    JSON_EACH(port, design->ports) {
        long long width = is_input(port) ? json_get_integer(port, "width", 0) : 0;
        if (json_get_flag(port, "clock"))
            buf_printf(out, "          early[%lld +: %lld] = inputs%d[%lld +: %lld];\n", low, width,
                       number, low, width);
        low += width;
    }
    buf_printf(out,
               "          inputs%d = early; #1 inputs%d = request;\n"
               "          #1 expected = original%d; answer = %s%d;\n        end\n",
               number, number, number, has_variant ? "variant" : "original", number);
}

char *harness_write_host(const struct dut *design, const char *original, const char *variant,
                         int instances)
{
    long long inputs = width_of(design, true) - 1;
    AUTO_BUF(out);
    buf_printf(&out,
               "`timescale 1us/1ps\nmodule " HARNESS_HOST ";\n"
               "  integer hacoo_from, hacoo_to, number, made = 0;\n"
               "  reg differed = 0, plainly = 0;\n"
               "  reg [%d:0] select;\n  reg [%lld:0] request, early;\n"
               "  reg [%lld:0] expected, answer;\n",
               HARNESS_SELECT_BITS - 1, inputs, width_of(design, false) - 1);
    for (int number = 1; number <= instances; number++) {
        buf_printf(&out, "  reg [%lld:0] inputs%d;\n", inputs, number);
        add_instance(&out, design, original, "original", number);
        if (variant)
            add_instance(&out, design, variant, "variant", number);
    }
    buf_printf(&out,
               "  initial begin\n" OPEN_PIPES
               "    if (!$value$plusargs(\"select=%%d\", select)) select = 0;\n"
               "    #1 while ($fscanf(hacoo_from, \"%%d %%b\", number, request) == 2) begin\n"
               "      case (number)\n"
               "        0: if (made < %d) made = made + 1;\n"
               "           else begin $write(\"%%s\\n\", \"%.*s\"); $finish; end\n",
               instances, (int)strlen(HARNESS_TOO_MANY) - 1, HARNESS_TOO_MANY);
    for (int number = 1; number <= instances; number++)
        add_step(&out, design, number, variant);
    buf_printf(&out,
               "      endcase\n"
               "      if (!differed && answer !== expected) begin\n"
               "        differed = 1; $display(\"%.*s\"); $fflush;\n      end\n"
               "      if (!plainly && (|(answer ^ expected)) === 1) begin\n"
               "        plainly = 1; $display(\"%.*s\"); $fflush;\n      end\n"
               "      if (number == 0) $fwrite(hacoo_to, \"%%0d\\n\", made);\n"
               "      else $fwrite(hacoo_to, \"%%b\\n\", answer);\n"
               "      $fflush(hacoo_to);\n    end\n    $finish;\n  end\nendmodule\n",
               (int)strlen(HARNESS_DIFFERED) - 1, HARNESS_DIFFERED,
               (int)strlen(HARNESS_DIFFERED_PLAINLY) - 1, HARNESS_DIFFERED_PLAINLY);
    return buf_take(&out);
}
