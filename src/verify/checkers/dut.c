#include "verify/checkers/dut.h"

#include "base/str.h"

void dut_add_sources(struct sandbox_spec *spec, const struct bench *bench, const json_t *files,
                     const char *options)
{
    /* Yosys splits a reader's options at blanks, so it is given the folders by other names. */
    AUTO_JSON json_t *folders = bench_include_folders(bench, files);
    AUTO_BUF(reader);
    buf_printf(&reader, "verilog -sv %s", options);
    JSON_EACH(folder, folders) {
        AUTO_FREE char *place = xasprintf("/hacoo/include%zu", folder_index);
        AUTO_FREE char *source = xasprintf("%s/%s", bench->copy, json_string_value(folder));
        bench_show(spec, source, place);
        buf_printf(&reader, " -I%s", place);
    }
    json_add_words(spec->argv, "-q", "-f", reader.data, NULL);
    bench_add_files(spec, files);
}

static void add_port(struct dut *dut, const json_t *words)
{
    long width = 1, offset = 0, position = 0;
    const char *direction = NULL;
    for (int i = 1; i + 2 < (int)json_array_size(words); i++) {
        const char *word = rtlil_word(words, i);
        long number = strtol(rtlil_word(words, i + 1), NULL, 10);
        if (str_eq(word, "width"))
            width = number;
        else if (str_eq(word, "offset"))
            offset = number;
        else if (str_eq(word, "input") || str_eq(word, "output") || str_eq(word, "inout"))
            direction = word, position = number;
    }
    if (!direction)
        return;
    bool upto = json_has_text(words, "upto");
    long high = offset + width - 1;
    AUTO_FREE char *range =
        width == 1 ? xstrdup("")
                   : xasprintf("[%ld:%ld]", upto ? offset : high, upto ? high : offset);
    json_t *type = json_format("%s%s", json_has_text(words, "signed") ? "signed " : "", range);
    json_array_append_new(dut->ports,
                          json_make("{ss ss sI so sI}", "name", rtlil_name(rtlil_word(words, -1)),
                                    "direction", direction, "width", (json_int_t)width, "type",
                                    type, "position", (json_int_t)position));
}

/* RTLIL writes 8'0101 where Verilog has 8'b0101. */
static json_t *verilog_value(const char *value)
{
    const char *mark = *value == '"' ? NULL : strchr(value, '\'');
    return mark ? json_format("%.*sb%s", (int)(mark + 1 - value), value, mark + 1)
                : json_from_text(value);
}

static void note(void *context, const struct rtlil_statement *statement)
{
    struct dut *dut = context;
    const json_t *words = statement->words;
    const char *keyword = rtlil_word(words, 0);
    if (str_eq(keyword, "cell")) {
        AUTO_FREE char *key = xasprintf("%s %s", statement->module, statement->cell);
        json_put(dut->cells, key,
                 json_make("{ss so}", "type", rtlil_word(words, 1), "source",
                           json_from_text(statement->source)));
    } else if (statement->cell || !str_eq(statement->module, dut->bench->top)) {
        return;
    } else if (str_eq(keyword, "wire")) {
        add_port(dut, words);
    } else if (str_eq(keyword, "parameter")) {
        json_put(dut->parameters, rtlil_name(rtlil_word(words, 1)),
                 verilog_value(rtlil_word(words, 2)));
    }
}

static int compare_positions(const json_t *a, const json_t *b)
{
    return (int)(json_get_integer(a, "position", 0) - json_get_integer(b, "position", 0));
}

static bool read_results(struct dut *dut, struct error *err)
{
    AUTO_BUF(design);
    AUTO_BUF(clock_list);
    if (!bench_read(dut->folder, "design.il", &design, err) ||
        !bench_read(dut->folder, "clocks", &clock_list, err))
        return false;
    rtlil_walk(buf_text(&design), note, dut);
    if (!json_array_size(dut->ports))
        return FAIL(err, E_BACKEND_ERROR, "Yosys shows no ports of %s.", dut->bench->top);
    json_sort(dut->ports, compare_positions);
    AUTO_JSON json_t *clocks = files_split_lines(buf_text(&clock_list));
    JSON_EACH(port, dut->ports) {
        AUTO_FREE char *name = xasprintf("%s/%s", dut->bench->top, json_get_text(port, "name"));
        json_put(port, "clock", json_boolean(json_has_text(clocks, name)));
    }
    return true;
}

static bool is_identifier(const char *name)
{
    return str_is_name(name) && !strpbrk(name, ".-@");
}

static struct sandbox_spec *reader_spec(struct dut *dut, struct bench *bench, const json_t *files,
                                        struct error *err)
{
    *dut = (struct dut){bench, bench_new_folder(bench, err), json_array(), json_object(),
                        json_object()};
    AUTO_SPEC(spec) = dut->folder ? bench_spec(bench, "yosys", dut->folder, err) : NULL;
    if (!spec)
        return NULL;
    AUTO_BUF(script);
    buf_printf(&script, "hierarchy -check -top %s", bench->top);
    JSON_EACH_PAIR(name, value, json_get(bench->check->args, "parameters")) {
        if (!is_identifier(name))
            return FAIL_NULL(err, E_ARGUMENT_ERROR, "'%.80s' is not the name of a parameter.",
                             name);
        buf_printf(&script, " -chparam %s 32'sd%u", name, (unsigned)json_integer_value(value));
    }
    buf_printf(&script,
               "; rename -top %s; proc; chformal -remove; delete t:$print; " DUT_LET_FLATTEN
               "; prep -top %s"
               "; write_rtlil " BENCH_OUTPUT "/design.il; flatten; opt_clean"
               "; select -write " BENCH_OUTPUT "/clocks t:* %%x:+[CLK,WR_CLK,RD_CLK] %%a i:* %%i",
               bench->top, bench->top);
    json_add_words(spec->argv, "-p", script.data, NULL);
    dut_add_sources(spec, bench, files, "-defer");
    return TAKE(spec);
}

bool dut_load(struct dut *dut, struct bench *bench, const json_t *files, const char *complaint,
              struct error *err)
{
    AUTO_SPEC(spec) = reader_spec(dut, bench, files, err);
    return spec && subprocess_must_accept(bench->check, spec, complaint, err) &&
           read_results(dut, err);
}

bool dut_read(struct dut *dut, struct bench *bench, struct error *err)
{
    AUTO_SPEC(spec) = reader_spec(dut, bench, bench->rtl, err);
    return spec &&
           subprocess_must_succeed(bench->check, spec, "Yosys cannot read the design.", err) &&
           read_results(dut, err);
}

void dut_free(struct dut *dut)
{
    free(dut->folder);
    json_decref(dut->ports);
    json_decref(dut->parameters);
    json_decref(dut->cells);
}

void dut_add_header(struct buf *out, const struct dut *dut)
{
    buf_printf(out, "module %s (", dut->bench->top);
    JSON_EACH(port, dut->ports)
        buf_printf(out, "%s\\%s ", port_index ? ", " : "", json_get_text(port, "name"));
    buf_puts(out, ");\n");
    JSON_EACH(port, dut->ports) {
        const char *direction = json_get_text(port, "direction");
        buf_printf(out, "  %s %s %s \\%s ;\n", direction,
                   str_eq(direction, "output") ? "reg" : "wire", json_get_text(port, "type"),
                   json_get_text(port, "name"));
    }
    JSON_EACH_PAIR(name, value, dut->parameters)
        buf_printf(out, "  parameter \\%s = %s;\n", name,
                   json_string_length(value) ? json_string_value(value) : "0");
}

struct sandbox_spec *dut_spec(const struct dut *dut, const char *script, const char *output,
                              struct error *err)
{
    struct sandbox_spec *spec = bench_spec(dut->bench, "yosys", output, err);
    if (!spec)
        return NULL;
    bench_show(spec, dut->folder, BENCH_INPUT);
    json_add_words(spec->argv, "-q", "-p", "read_rtlil " DUT_FILE, NULL);
    AUTO_JSON json_t *commands = files_split_lines(script);
    JSON_EACH(command, commands)
        json_add_words(spec->argv, "-p", json_string_value(command), NULL);
    return spec;
}

char *dut_run(const struct dut *dut, const char *script, struct error *err)
{
    AUTO_FREE char *folder = bench_new_folder(dut->bench, err);
    AUTO_SPEC(spec) = folder ? dut_spec(dut, script, folder, err) : NULL;
    if (spec && subprocess_must_succeed(dut->bench->check, spec, "Yosys failed.", err))
        return TAKE(folder);
    return NULL;
}
