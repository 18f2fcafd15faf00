#include "verify/checkers/host.h"

#include "base/fs.h"
#include "base/str.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>

/* For the instance's number, the blank and the spare bit. */
#define LINE_SLACK 16

#define GIVE_UP "begin $display(\"" HOST_GONE "\"); $fflush; $fatal; end\n"

struct instance {
    struct simulation *own, *other;
};

static void note_wrong(struct host_report *report, size_t output)
{
    report->first_wrong = report->differed ? MIN(report->first_wrong, output) : output;
    report->last_wrong = MAX(report->last_wrong, output);
    report->differed = true;
}

static void step(const struct host *host, const struct instance *instance, const char *inputs,
                 struct buf *answer, struct host_report *report)
{
    const struct logic *circuit = &host->model->circuit;
    simulation_step(instance->own, inputs);
    if (instance->other)
        simulation_step(instance->other, inputs);
    if (host->watch)
        host->watch(host->context, instance->own, report->steps);
    for (size_t i = circuit->output_count; i--;) {
        const literal *output = &circuit->outputs[i];
        char given =
            host->other_answers
                ? simulation_letter(instance->other, host->other->circuit.outputs[i], 0)
                : simulation_letter(instance->own, *output ^ (output == host->flipped), HOST_LANE);
        if (given != simulation_letter(instance->own, *output, 0))
            note_wrong(report, i);
        buf_putc(answer, given);
    }
    buf_puts(answer, "0\n");
}

static void add_masks(struct buf *answer, const struct host *host)
{
    for (literal falls = 0; falls < 2; falls++) {
        buf_putc(answer, ' ');
        for (size_t i = host->model->circuit.input_count; i--;) {
            literal edge = 2 * (LOGIC_FIRST_INPUT + i) + falls;
            buf_putc(answer, host->model->acts_at_once[edge] ||
                                     (host->other && host->other->acts_at_once[edge])
                                 ? '1'
                                 : '0');
        }
        buf_putc(answer, '1');
    }
    buf_putc(answer, '\n');
}

struct host_report host_serve(const struct host *host, int requests, int answers)
{
    /* A test may end before it has read its last answer. */
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);

    struct host_report report = {0};
    struct instance instances[HOST_MAX_INSTANCES];
    size_t count = 0, width = host->model->circuit.input_count;
    AUTO_FREE char *line = xmalloc(width + LINE_SLACK);
    AUTO_FCLOSE FILE *from = mem_check(fdopen(fcntl(requests, F_DUPFD_CLOEXEC, 0), "r"));
    AUTO_BUF(answer);
    while (fgets(line, (int)(width + LINE_SLACK), from)) {
        char *bits;
        bool is_answered = *line != '-';
        size_t number = strtoul(line + !is_answered, &bits, 10);
        report.too_many = !number && count == COUNT(instances);
        report.was_cut = is_answered && host->last_step && report.steps == host->last_step;
        if (report.too_many || report.was_cut || number > count ||
            (number && strlen(bits) < width + 2))
            break;
        report.steps += is_answered;
        buf_truncate(&answer, 0);
        if (number) {
            step(host, &instances[number - 1], bits + 1, &answer, &report);
        } else {
            instances[count++] =
                (struct instance){simulation_new(host->model->wiring, host->faults),
                                  host->other ? simulation_new(host->other->wiring, NULL) : NULL};
            buf_printf(&answer, "%zu", count);
            add_masks(&answer, host);
        }
        if (is_answered && !fs_write_all(answers, answer.data, answer.length))
            break;
    }
    while (count--) {
        simulation_free(instances[count].own);
        simulation_free(instances[count].other);
    }
    return report;
}

static void add_names(struct buf *out, const struct dut *design, const char *direction,
                      const char *separator, const char *last)
{
    for (size_t i = json_array_size(design->ports); i--;) {
        const json_t *port = json_array_get(design->ports, i);
        if (str_eq(json_get_text(port, "direction"), direction))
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

/* It flushes the test's output too, so that a failure is seen when it happens. */
char *host_write_stand_in(const struct dut *design)
{
    AUTO_BUF(out);
    dut_add_header(&out, design);
    add_parameter_guards(&out, design);
    buf_printf(&out,
               "  integer hacoo_from, hacoo_to, hacoo_number;\n"
               "  reg [%zu:0] hacoo_now, hacoo_last, hacoo_rise, hacoo_fall;\n"
               "  reg [%zu:0] hacoo_answer;\n"
               "  reg hacoo_spare, hacoo_started;\n",
               dut_width(design, "input"), dut_width(design, "output"));
    buf_puts(
        &out,
        "  always begin\n"
        "    if (hacoo_started !== 1) begin\n"
        "      hacoo_from = $fopen(\"/dev/fd/8\", \"r\");\n"
        "      hacoo_to = $fopen(\"/dev/fd/9\", \"w\");\n"
        "      $fwrite(hacoo_to, \"0 0\\n\"); $fflush(hacoo_to);\n"
        "      if ($fscanf(hacoo_from, \"%d %b %b\", hacoo_number, hacoo_rise, hacoo_fall) != 3)\n"
        "        " GIVE_UP "      hacoo_last = 1; hacoo_started <= 1; @(hacoo_started);\n"
        "    end\n"
        "    hacoo_now = {");
    add_names(&out, design, "input", ", ", "1'b0};\n");
    buf_puts(&out, "    if (((hacoo_now ^ hacoo_last) & (hacoo_now & hacoo_rise | hacoo_last & "
                   "hacoo_fall)) === 0)\n"
                   "      $fwrite(hacoo_to, \"-%0d %b\\n\", hacoo_number, hacoo_now);\n"
                   "    else begin\n"
                   "      $fwrite(hacoo_to, \"%0d %b\\n\", hacoo_number, hacoo_now); "
                   "$fflush(hacoo_to); $fflush;\n"
                   "      if ($fscanf(hacoo_from, \"%b\", hacoo_answer) != 1) " GIVE_UP "      {");
    add_names(&out, design, "output", ", ",
              "hacoo_spare} <= hacoo_answer;\n    end\n    hacoo_last = hacoo_now;\n    @(");
    add_names(&out, design, "input", "or ", "hacoo_started);\n  end\nendmodule\n");
    return buf_take(&out);
}
