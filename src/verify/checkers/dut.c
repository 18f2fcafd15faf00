#include "verify/checkers/dut.h"

#include "base/fs.h"
#include "base/pattern.h"
#include "base/str.h"
#include "verify/checkers/cache.h"
#include "verify/checkers/dut_ports.h"
#include "verify/checkers/sva.h"

#include <stdint.h>

#define INCLUDE_PLACE "/hacoo/include"
#define SLANG_PLACE "/hacoo/slang"

/* Nothing is optimized, so that each cell stands for something in the source, and a large design is
 * read in seconds. */
static const char LOWER[] =
    "proc -noopt -norom; chformal -remove; delete t:$print; " DUT_LET_FLATTEN "; " DUT_FLATTEN
    "; hierarchy -auto-top; opt_clean; memory_collect; write_rtlil " BENCH_OUTPUT
    "/design.il; write_json " BENCH_OUTPUT "/design.json";

/* Yosys splits a reader's options at blanks, so it is given the folders by other names. */
static void add_include_folders(struct buf *options, struct sandbox_spec *spec,
                                const struct bench *bench, const json_t *files)
{
    AUTO_JSON json_t *folders = bench_include_folders(bench, files);
    JSON_EACH(folder, folders) {
        AUTO_FREE char *place = xasprintf(INCLUDE_PLACE "%zu", folder_index);
        AUTO_FREE char *source = xasprintf("%s/%s", bench->copy, json_string_value(folder));
        bench_show(spec, source, place);
        buf_printf(options, " -I%s", place);
    }
}

void dut_add_sources(struct sandbox_spec *spec, const struct bench *bench, const json_t *files,
                     const char *options)
{
    AUTO_BUF(reader);
    buf_printf(&reader, "verilog -sv %s", options);
    add_include_folders(&reader, spec, bench, files);
    json_add_words(spec->argv, "-q", "-f", reader.data, NULL);
    bench_add_files(spec, files);
}

/* slang takes a path for a list of patterns, so it gets one file that includes the others. */
char *dut_slang_command(struct sandbox_spec *spec, const struct bench *bench, const json_t *files,
                        const char *top, struct error *err)
{
    AUTO_BUF(all);
    AUTO_BUF(command);
    JSON_EACH(file, files)
        buf_printf(&all, "`include \"%s/%s\"\n", bench->copy, json_string_value(file));
    AUTO_FREE char *folder = bench_new_folder(bench, err);
    if (!folder || !bench_write(folder, "all.sv", buf_text(&all), err))
        return NULL;
    bench_show(spec, folder, SLANG_PLACE);
    buf_printf(&command,
               "read_slang -j 1 --no-proc --compat vcs --ignore-timing --timescale 1ns/1ps "
               "--unroll-limit 10000000 --top %s " SLANG_PLACE "/all.sv",
               top);
    add_include_folders(&command, spec, bench, files);
    return buf_take(&command);
}

char *dut_source_path(const struct bench *bench, const char *named)
{
    const char *place = strstr(named, INCLUDE_PLACE);
    if (!place)
        return xstrdup(named);
    char *rest;
    AUTO_JSON json_t *folders = bench_include_folders(bench, NULL);
    const char *folder = json_string_value(
        json_array_get(folders, strtoul(place + strlen(INCLUDE_PLACE), &rest, 10)));
    return folder ? xasprintf("%s%s", folder + (str_starts(folder, "./") ? 2 : 0), rest)
                  : xstrdup(named);
}

/* Exits with this if Yosys has no slang. */
#define NO_SLANG 3

static bool add_slang(struct sandbox_spec *spec, const struct bench *bench, const json_t *files,
                      struct error *err)
{
    AUTO_FREE char *command = dut_slang_command(spec, bench, files, bench->top, err);
    if (!command)
        return false;
    AUTO_BUF(script);
    buf_printf(&script, "%s --ignore-assertions --dump-ast", command);
    JSON_EACH_PAIR(name, value, json_get(bench->check->args, "parameters"))
        buf_printf(&script, " -G %s=%lld", name, json_integer_value(value));
    json_add_words(spec->argv, "-q", "-l", "/tmp/log", "-p", script.data, "-p", LOWER, NULL);
    subprocess_wrap(spec, "{ \"$@\" 2>/tmp/said || : >/tmp/failed; } | " DUT_PORTS_SLANG_FILTER
                          " >" BENCH_OUTPUT "/interface; [ -e /tmp/failed ] || exit 0\n"
                          "grep -q 'No such command: read_slang' /tmp/said && exit 3\n"
                          "grep -ha -m 4 -A 2 ' error: ' /tmp/log || tail -n 5 /tmp/said; exit 1");
    return true;
}

static bool add_own_reader(struct sandbox_spec *spec, const struct bench *bench,
                           const json_t *files, struct error *err)
{
    AUTO_BUF(script);
    buf_printf(&script, "hierarchy -check -top %s", bench->top);
    JSON_EACH_PAIR(name, value, json_get(bench->check->args, "parameters"))
        buf_printf(&script, " -chparam %s 32'sd%u", name, (unsigned)json_integer_value(value));
    buf_printf(&script, "; rename -top %s", bench->top);
    json_add_words(spec->argv, "-p", script.data, "-p", LOWER, NULL);
    dut_add_sources(spec, bench, files, "-defer");
    return sva_hide(spec, bench, files, err);
}

/* Yosys's own reader says only where it gave up, so this shows what is written there. */
static void explain(struct buf *out, const struct bench *bench, const struct subprocess *reader)
{
    AUTO_FREE char *ending = subprocess_describe(reader);
    AUTO_PATTERN struct pattern *place = pattern_compile("^(.+:\\d+): ERROR", NULL);
    buf_printf(out, "\n%s", ending);
    if (!pattern_match(place, buf_text(&reader->output), reader->output.length))
        return;
    AUTO_FREE char *named = pattern_group(place, 1), *source = dut_source_path(bench, named);
    AUTO_FREE char *code = bench_quote(bench, source);
    buf_printf(out, "\nThat line is: %s", code);
}

/* Leaves the result at `dut->folder`, or else says in `complaint` why there is none. */
static bool try_readers(struct dut *dut, const json_t *files, struct buf *complaint,
                        struct error *err)
{
    const struct bench *bench = dut->bench;
    bool lacks_slang = false;
    for (int attempt = 0; attempt < 2; attempt++) {
        AUTO_FREE char *folder = bench_new_folder(bench, err);
        AUTO_SPEC(spec) = folder ? bench_spec(bench, "yosys", folder, err) : NULL;
        AUTO_SUBPROCESS(reader);
        if (!spec || !(attempt ? add_own_reader : add_slang)(spec, bench, files, err) ||
            !subprocess_run(bench->check, spec, &reader, err))
            return false;
        if (reader.exit_code == 0)
            return cache_keep(folder, dut->folder, err);
        if (!attempt && reader.exit_code == NO_SLANG)
            lacks_slang = true;
        else
            explain(complaint, bench, &reader);
    }
    if (lacks_slang)
        buf_puts(complaint, "\nThis Yosys reads only part of SystemVerilog, and large designs "
                            "slowly. Set HACOO_YOSYS_BIN to one that has read_slang, such as "
                            "conda-forge's.");
    return true;
}

static bool read_ports(struct dut *dut, struct error *err)
{
    AUTO_BUF(rtlil);
    AUTO_BUF(tree);
    if (!bench_read(dut->folder, "design.il", &rtlil, err))
        return false;
    dut->by_slang = bench_read(dut->folder, "interface", &tree, NULL);
    if (dut->by_slang)
        dut_ports_of_slang(buf_text(&rtlil), buf_text(&tree), dut->ports, dut->parameters);
    else
        dut_ports_of_rtlil(buf_text(&rtlil), dut->ports, dut->parameters);
    return json_array_size(dut->ports) ||
           FAIL(err, E_BACKEND_ERROR, "Yosys shows no ports of %s.", dut->bench->top);
}

static bool load(struct dut *dut, struct bench *bench, const json_t *files, struct error *err)
{
    *dut = (struct dut){bench, NULL, json_array(), json_object()};
    bool is_design = files == bench->rtl;
    AUTO_SPEC(yosys) = bench_spec(bench, "yosys", NULL, err);
    if (!yosys)
        return false;
    bench_add_files(yosys, files);
    dut->folder = cache_place_of_tool("design", yosys,
                                      is_design ? bench->design.hex : bench_digest(bench).hex);
    AUTO_BUF(complaint);
    if (!fs_exists(dut->folder)) {
        check_progress(bench->check, "Reading the design");
        if (!try_readers(dut, files, &complaint, err))
            return false;
    }
    if (fs_exists(dut->folder))
        return read_ports(dut, err);
    return is_design
               ? FAIL(err, E_BACKEND_ERROR, "Yosys cannot read the design.%s", buf_text(&complaint))
               : REFUSE(bench->check, "Yosys cannot read the corrected design.%s",
                        buf_text(&complaint));
}

bool dut_read(struct dut *dut, struct bench *bench, struct error *err)
{
    return load(dut, bench, bench->rtl, err);
}

bool dut_read_corrected(struct dut *dut, struct bench *bench, const json_t *files,
                        struct error *err)
{
    return load(dut, bench, files, err);
}

bool dut_suits_own_reader(const struct dut *dut, bool *suits, struct error *err)
{
    const struct bench *bench = dut->bench;
    *suits = true;
    if (!dut->by_slang)
        return true;
    AUTO_FREE char *folder = bench_new_folder(bench, err);
    AUTO_SPEC(spec) = folder ? bench_spec(bench, "yosys", folder, err) : NULL;
    AUTO_SUBPROCESS(reader);
    if (!spec || !add_own_reader(spec, bench, bench->rtl, err) ||
        !subprocess_run(bench->check, spec, &reader, err))
        return false;
    *suits = reader.exit_code == 0;
    return true;
}

void dut_free(struct dut *dut)
{
    free(dut->folder);
    json_decref(dut->ports);
    json_decref(dut->parameters);
}

json_t *dut_netlist(const struct dut *dut, struct error *err)
{
    /* Yosys writes each byte beyond ASCII as a negative number. */
    static const char negative[] = "\\uFFFFFF";
    AUTO_BUF(written);
    AUTO_BUF(bytes);
    AUTO_BUF(text);
    if (!bench_read(dut->folder, "design.json", &written, err))
        return NULL;
    const char *at = buf_text(&written);
    for (const char *next; (next = strstr(at, negative)); at = next + strlen(negative) + 2) {
        buf_add(&bytes, at, next - at);
        str_add_unhex(&bytes, next + strlen(negative), 2);
    }
    buf_puts(&bytes, at);
    str_add_utf8(&text, bytes.data, bytes.length);
    AUTO_JSON json_t *whole = json_parse(buf_text(&text), text.length, err);
    json_t *module = json_get(json_get(whole, "modules"), dut->bench->top);
    return module || !whole
               ? json_incref(module)
               : FAIL_NULL(err, E_BACKEND_ERROR, "Yosys wrote no module %s.", dut->bench->top);
}

size_t dut_width(const struct dut *dut, const char *direction)
{
    size_t width;
    dut_port_at(dut, direction, SIZE_MAX, &width);
    return width;
}

const json_t *dut_port_at(const struct dut *dut, const char *direction, size_t bit, size_t *low)
{
    size_t unwanted;
    low = low ?: &unwanted;
    *low = 0;
    JSON_EACH(port, dut->ports) {
        size_t width = str_eq(json_get_text(port, "direction"), direction)
                           ? json_get_integer(port, "width", 0)
                           : 0;
        if (bit - *low < width)
            return port;
        *low += width;
    }
    return NULL;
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
