#include "optimize/problem.h"

#include "base/fs.h"
#include "base/str.h"
#include "design/array.h"
#include "optimize/boundary.h"

#define MAX_PROBLEM_BYTES ((size_t)4 << 30)
#define TO_NS 1e9
#define TO_PF 1e12
#define TO_NS_PER_PF 1e-3

struct reader {
    struct problem *problem;
    char *rest; /* of the line */
    struct name_table gates, nets, scopes, classes;
    struct arena arena;
    struct fact *facts;
    int fact_count, mode_count;
};

/* "" at the end of the line. */
static const char *word(struct reader *reader)
{
    return strsep(&reader->rest, " ") ?: "";
}

static float number(struct reader *reader, double unit)
{
    const char *text = word(reader);
    return *text ? (float)(strtod(text, NULL) * unit) : NAN;
}

/* Names are numbered as they first come. */
static int numbered(struct reader *reader, struct name_table *table, const char *name,
                    size_t length)
{
    struct name_entry *entry = name_table_add(table, &reader->arena, name, length);
    return entry->value = entry->value < 0 ? (int)table->count - 1 : entry->value;
}

static int net_named(struct reader *reader, const char *name)
{
    int net = numbered(reader, &reader->nets, name, strlen(name));
    return net < reader->problem->graph.net_count ? net : graph_add_net(&reader->problem->graph);
}

/* NONE for a pin that is not in the graph, such as one inside a macro. */
static int read_pin(struct reader *reader)
{
    int gate = name_table_find(&reader->gates, word(reader));
    const char *name = word(reader);
    if (gate < 0)
        return NONE;
    const struct gate *found = &reader->problem->graph.gates[gate];
    int pin = model_find_pin(found->model, str_eq(name, "-") ? "" : name);
    return pin < 0 ? NONE : found->first_pin + pin;
}

static int add_gate(struct reader *reader, const char *name, const struct model *model)
{
    const char *scope = word(reader);
    int gate = graph_add_gate(&reader->problem->graph, model,
                              numbered(reader, &reader->scopes, scope, strlen(scope)));
    name_table_add(&reader->gates, &reader->arena, name, strlen(name))->value = gate;
    return gate;
}

/* A pin that no library describes holds its net as it is, and keeps its driver. */
static void read_gate(struct reader *reader)
{
    static const struct model black_box = {"", .use = MODEL_FORBIDDEN};
    struct graph *graph = &reader->problem->graph;
    const char *name = word(reader);
    int gate =
        add_gate(reader, name, models_find(&reader->problem->models, word(reader)) ?: &black_box);
    while (reader->rest) {
        int pin = model_find_pin(graph->gates[gate].model, word(reader));
        int net = net_named(reader, word(reader));
        if (pin < 0)
            graph->nets[net].is_frozen = true;
        else
            graph_connect(graph, graph->gates[gate].first_pin + pin, net);
    }
}

static void read_port(struct reader *reader)
{
    struct graph *graph = &reader->problem->graph;
    const struct models *models = &reader->problem->models;
    const char *name = word(reader), *direction = word(reader);
    int gate = add_gate(reader, name,
                        str_eq(direction, "input")    ? &models->input_port
                        : str_eq(direction, "output") ? &models->output_port
                                                      : &models->inout_port);
    int pin = graph->gates[gate].first_pin;
    graph_restrict(graph, gate, GATE_UNTOUCHABLE);
    if (!str_eq(direction, "output"))
        graph->pins[pin].start = reader->problem->timing.start_count++;
    if (reader->rest)
        graph_connect(graph, pin, net_named(reader, word(reader)));
}

static void read_restriction(struct reader *reader)
{
    struct graph *graph = &reader->problem->graph;
    const char *name = word(reader), *kind = word(reader);
    enum freedom freedom = str_eq(kind, "size_only")    ? GATE_SIZE_ONLY
                           : str_eq(kind, "cell_fixed") ? GATE_CELL_FIXED
                                                        : GATE_UNTOUCHABLE;
    int gate = name_table_find(&reader->gates, name);
    if (gate >= 0)
        graph_restrict(graph, gate, freedom);
    for (gate = 0; str_eq(name, "*") && gate < graph->gate_count; gate++)
        graph_restrict(graph, gate, freedom);
}

static void read_freeze(struct reader *reader)
{
    struct graph *graph = &reader->problem->graph;
    const char *name = word(reader);
    int net = name_table_find(&reader->nets, name);
    if (net >= 0)
        graph->nets[net].is_frozen = true;
    for (net = 0; str_eq(name, "*") && net < graph->net_count; net++)
        graph->nets[net].is_frozen = true;
}

static void lower_limit(struct net *net, const char *kind, float value)
{
    float *limit = str_eq(kind, "max_fanout")       ? &net->max_fanout
                   : str_eq(kind, "max_transition") ? &net->max_transition
                                                    : &net->max_capacitance;
    *limit = smaller(*limit, larger(value, 1e-6F));
}

static void read_limit(struct reader *reader)
{
    struct graph *graph = &reader->problem->graph;
    const char *name = word(reader), *kind = word(reader);
    float value = number(reader, str_eq(kind, "max_fanout")       ? 1
                                 : str_eq(kind, "max_transition") ? TO_NS
                                                                  : TO_PF);
    int net = name_table_find(&reader->nets, name);
    if (net >= 0)
        lower_limit(&graph->nets[net], kind, value);
    for (net = -1; str_eq(name, "*") && net < graph->net_count; net++)
        lower_limit(net < 0 ? &graph->blank_net : &graph->nets[net], kind, value);
}

static void read_use(struct reader *reader, enum model_use use)
{
    struct model *model = models_find(&reader->problem->models, word(reader));
    if (model && model->use < use)
        model->use = use;
}

static void read_path_point(struct reader *reader, struct fact *fact)
{
    struct timing *timing = &reader->problem->timing;
    struct graph *graph = &reader->problem->graph;
    fact->is_early = str_eq(word(reader), "min");
    fact->edge = str_eq(word(reader), "rise") ? EDGE_RISE : EDGE_FALL;
    const char *class = word(reader);
    fact->class = numbered(reader, &reader->classes, class, strlen(class));
    fact->clock_class =
        numbered(reader, &reader->classes, class, strcspn(class, "/") + !!strchr(class, '/'));
    fact->values[0] = number(reader, TO_NS);
    fact->values[1] = number(reader, TO_NS);
    struct gate_pin *pin = &graph->pins[fact->place];
    const struct model_pin *kind = model_pin_of(graph, fact->place);
    if (!(fact->kind == FACT_START ? kind->is_output : kind->is_input)) {
        fact->place = NONE;
    } else if (fact->kind == FACT_START && pin->start == NONE) {
        pin->start = timing->start_count++;
    } else if (fact->kind == FACT_END) {
        pin->end = 0;
    }
}

/* In the order of the pins, as the timer lists them in the order of their addresses. */
static void number_ends(struct graph *graph, struct timing *timing)
{
    for (int pin = 0; pin < graph->pin_count; pin++)
        if (graph->pins[pin].end != NONE) {
            graph->pins[pin].end = timing->end_count;
            APPEND(timing->end_pins, timing->end_count) = pin;
        }
}

static void read_drive(struct reader *reader, struct fact *fact)
{
    fact->values[0] = number(reader, TO_NS);
    fact->values[1] = number(reader, TO_NS);
    fact->values[2] = number(reader, TO_NS_PER_PF);
    fact->cell = models_find(&reader->problem->models, word(reader));
    fact->cell_pin = fact->cell ? model_find_pin(fact->cell, word(reader)) : NONE;
    if (fact->cell_pin == NONE)
        fact->cell = NULL;
    if (reader->problem->graph.pins[fact->place].start == NONE)
        fact->place = NONE;
}

static void read_fact(struct reader *reader, enum fact_kind kind)
{
    const char *corner = word(reader);
    struct fact fact = {kind, reader->mode_count - 1,
                        str_eq(corner, "*") ? NONE : (int)strtol(corner, NULL, 10)};
    if (kind != FACT_DERATE)
        fact.place =
            kind < FACT_WIRE ? name_table_find(&reader->nets, word(reader)) : read_pin(reader);
    if (fact.place == NONE)
        return;
    if (kind >= FACT_START) {
        read_path_point(reader, &fact);
    } else if (kind == FACT_DRIVE) {
        read_drive(reader, &fact);
    } else {
        double unit = kind == FACT_CLOCK || kind == FACT_WIRE ? TO_NS
                      : kind >= FACT_SAMPLE                   ? TO_PF
                                                              : 1;
        fact.values[0] = number(reader, unit);
        fact.values[1] = number(reader, unit);
    }
    if (kind == FACT_CLOCK)
        reader->problem->graph.nets[fact.place].is_clock = true;
    if (fact.place != NONE)
        APPEND(reader->facts, reader->fact_count) = fact;
}

static bool read_line(struct reader *reader)
{
    static const char *const facts[] = {"clock", "constant", "derate", "sample", "load", "wired",
                                        "wire",  "cut",      "drive",  "start",  "end"};
    static const struct {
        const char *keyword;
        void (*read)(struct reader *reader);
    } readers[] = {{"gate", read_gate},
                   {"port", read_port},
                   {"restrict", read_restriction},
                   {"freeze", read_freeze},
                   {"limit", read_limit}};
    const char *keyword = word(reader);
    for (size_t i = 0; i < COUNT(readers); i++)
        if (str_eq(keyword, readers[i].keyword)) {
            readers[i].read(reader);
            return true;
        }
    for (size_t i = 0; i < COUNT(facts); i++)
        if (str_eq(keyword, facts[i])) {
            read_fact(reader, (enum fact_kind)i);
            return true;
        }
    if (str_eq(keyword, "forbid") || str_eq(keyword, "for_hold"))
        read_use(reader, str_eq(keyword, "forbid") ? MODEL_FORBIDDEN : MODEL_FOR_HOLD);
    else if (str_eq(keyword, "mode"))
        reader->mode_count++;
    else
        return !*keyword;
    return true;
}

static void reader_free(struct reader *reader)
{
    name_table_free(&reader->gates);
    name_table_free(&reader->nets);
    name_table_free(&reader->scopes);
    name_table_free(&reader->classes);
    arena_free(&reader->arena);
    free(reader->facts);
}

bool problem_read(struct problem *problem, const char *path, const struct library *libraries,
                  int corner_count, struct error *err)
{
    *problem = (struct problem){.graph = GRAPH_EMPTY, .timing.graph = &problem->graph};
    models_make(&problem->models, libraries, corner_count);
    AUTO_BUF(text);
    if (!fs_read(path, MAX_PROBLEM_BYTES, &text, err))
        return false;
    CLEANUP(reader_free) struct reader reader = {problem};
    char *lines = text.data;
    for (int line = 1; (reader.rest = strsep(&lines, "\n")); line++)
        if (!read_line(&reader))
            return FAIL(err, E_ARGUMENT_ERROR, "%s:%d: this is no line of a problem", path, line);
    if (!reader.mode_count)
        return FAIL(err, E_ARGUMENT_ERROR, "%s has no mode", path);
    models_group(&problem->models);
    number_ends(&problem->graph, &problem->timing);
    graph_settle(&problem->graph);
    problem->mismatch =
        boundary_apply(&problem->timing, &problem->models, reader.facts, reader.fact_count,
                       reader.mode_count, (int)reader.classes.count);
    return true;
}

void problem_free(struct problem *problem)
{
    timing_release(&problem->timing);
    graph_free(&problem->graph);
    models_free(&problem->models);
}
