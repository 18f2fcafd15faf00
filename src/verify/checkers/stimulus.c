#include "verify/checkers/stimulus.h"

#include "base/str.h"

#define MOST_SHOWN_STEPS 60
/* Bounds the simplifying, as a number of gates times steps. */
#define MOST_WORK 2e8

struct replay {
    const struct dut *design;
    const struct model *model;
    const uint64_t *faults;
    struct buf steps; /* each as simulation_step() takes it */
    size_t width, count;
    double work;
};

/* A port's letters, the highest bit first. */
static void add_value(struct buf *out, const char *letters, size_t width)
{
    if (width > 64 || strspn(letters, "01") < width) {
        buf_printf(out, "'b%.*s", (int)width, letters);
        return;
    }
    AUTO_FREE char *digits = xstrndup(letters, width);
    unsigned long long value = strtoull(digits, NULL, 2);
    buf_printf(out, value < 10 ? "%llu" : "'h%llx", value);
}

static void add_difference(struct buf *out, const struct replay *self,
                           const struct simulation *simulation, size_t output)
{
    size_t low;
    const json_t *port = dut_port_at(self->design, "output", output, &low);
    size_t width = (size_t)json_get_integer(port, "width", 0);
    buf_printf(out, ". Then %s is ", json_get_text(port, "name"));
    for (unsigned lane = 2; lane--;) {
        AUTO_BUF(letters);
        for (size_t i = width; i--;)
            buf_putc(&letters,
                     simulation_letter(simulation, self->model->circuit.outputs[low + i], lane));
        add_value(out, buf_text(&letters), width);
        buf_puts(out, lane ? ", and should be " : "");
    }
}

/* Whether the steps show the fault. If so, those after it has shown are dropped. */
static bool exposes(struct replay *self, struct buf *difference)
{
    const struct logic *circuit = &self->model->circuit;
    struct simulation *simulation = simulation_new_at_zero(self->model->wiring, self->faults);
    bool shown = false;
    self->work += (double)circuit->gate_count * (double)(self->count + 1);
    for (size_t step = 0; step < self->count; step++) {
        simulation_step(simulation, buf_text(&self->steps) + step * self->width);
        for (size_t i = 0; i < circuit->output_count && !shown; i++) {
            shown = simulation_opposite(simulation, circuit->outputs[i]);
            if (shown && difference)
                add_difference(difference, self, simulation, i);
        }
        self->count = shown ? step + 1 : self->count;
    }
    simulation_free(simulation);
    return shown;
}

/* Keeps an input as it was in the step before, or at first 0, if the fault still shows. */
static void try_holding(struct replay *self, size_t step, size_t offset, size_t width)
{
    char *value = self->steps.data + step * self->width + offset;
    AUTO_FREE char *old = xstrndup(value, width);
    for (size_t i = 0; i < width; i++)
        value[i] = step ? (value - self->width)[i] : '0';
    if (memcmp(value, old, width) != 0 && (self->work > MOST_WORK || !exposes(self, NULL)))
        memcpy(value, old, width);
}

/* With `out` it adds the inputs that change in a step, and without it makes them fewer. */
static void visit_inputs(struct replay *self, size_t step, struct buf *out)
{
    const char *now = self->steps.data + step * self->width;
    size_t offset = self->width;
    JSON_EACH(port, self->design->ports) {
        if (!str_eq(json_get_text(port, "direction"), "input"))
            continue;
        size_t width = (size_t)json_get_integer(port, "width", 0);
        offset -= width;
        if (!out && step < self->count) {
            try_holding(self, step, offset, width);
        } else if (out && (step ? memcmp(now + offset, now + offset - self->width, width) != 0
                                : memchr(now + offset, '1', width) != NULL)) {
            buf_printf(out, " %s=", json_get_text(port, "name"));
            add_value(out, now + offset, width);
        }
    }
}

char *stimulus_describe(const struct dut *design, const struct model *model, size_t fault,
                        const char *frames)
{
    AUTO_FREE uint64_t *faults = xcalloc(model->circuit.fault_count, sizeof *faults);
    faults[fault] = 1 << 1;
    struct replay self = {design, model, faults, .width = model->circuit.input_count};
    for (; self.width && strspn(frames, "01") == self.width; self.count++) {
        for (size_t i = self.width; i--;)
            buf_putc(&self.steps, frames[i]);
        frames += self.width + (frames[self.width] == '\n');
    }
    AUTO_BUF(text);
    if (exposes(&self, NULL)) {
        buf_puts(&text, model->circuit.flop_count
                            ? "With all inputs and registers at 0, set in turn:"
                            : "With all other inputs at 0, set");
        for (size_t step = 0; step < self.count; step++)
            visit_inputs(&self, step, NULL);
        size_t shown = 0;
        for (size_t step = 0; step < self.count; step++) {
            AUTO_BUF(changes);
            visit_inputs(&self, step, &changes);
            if (changes.length && shown++ < MOST_SHOWN_STEPS)
                buf_printf(&text, "%s%s", shown > 1 ? ";" : "", changes.data);
        }
        if (!shown)
            buf_puts(&text, " nothing");
        if (shown > MOST_SHOWN_STEPS)
            buf_printf(&text, "; and %zu more steps", shown - MOST_SHOWN_STEPS);
        exposes(&self, &text);
    }
    buf_free(&self.steps);
    return text.length ? buf_take(&text) : NULL;
}
