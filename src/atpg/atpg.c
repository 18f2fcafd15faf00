/* Random patterns come first, and then the solver's for the faults that are left. The later
 * patterns detect by chance most of what the earlier ones do, so all are then simulated again from
 * the last to the first, and those that add nothing are dropped. */
#include "atpg/atpg.h"

#include "atpg/fault_search.h"
#include "design/array.h"

#include <time.h>

#define RANDOM_BLOCKS 32
#define COMPACTIONS 2
#define FIRST_CONFLICTS 200
#define MAX_CONFLICTS 20000

struct generator {
    struct atpg *atpg;
    const struct fault_model *model;
    uint64_t random;
    int *faults, fault_count; /* those that a pattern might detect, of the last gate first */
    int *open, open_count;    /* those of them that are still undetected, in that order */
    uint64_t *masks;          /* for each open fault, the patterns of a block that detect it */
    uint64_t *block, *cares;  /* the block that is being made, and its bits that cubes have set */
};

static uint64_t random_bits(struct generator *generator)
{
    uint64_t bits = generator->random += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A fault changes nothing on an open output, or on an input that is tied to its value. */
static enum fault_status first_status(const struct netlist_pin *pin, int value)
{
    if (pin->pin->direction == PIN_INTERNAL || pin->pin->is_bus)
        return FAULT_ABSENT;
    return pin->net == value || (pin->net == NETLIST_NONE && pin_can_drive(pin)) ? FAULT_REDUNDANT
                                                                                 : FAULT_UNDETECTED;
}

/* False if it was already marked. */
static bool mark_stops_shift(enum fault_status *statuses, int pin, int value)
{
    bool is_new = statuses[FAULT(pin, value)] == FAULT_UNDETECTED;
    if (is_new)
        statuses[FAULT(pin, value)] = FAULT_STOPS_SHIFT;
    return is_new;
}

/* The flush test shows a register that is held in reset, and a stuck pin of its clock's tree. */
static void mark_flushed(const struct network *network, const struct flop *flop,
                         enum fault_status *statuses)
{
    const struct netlist *netlist = network->netlist;
    for (enum reset reset = 0; reset < RESET_COUNT; reset++)
        if (flop->resets[reset].pin != NETLIST_NONE)
            mark_stops_shift(statuses, flop->resets[reset].pin, !flop->resets[reset].inverted);
    for (int value = 0; value < 2; value++)
        for (int pin = flop->clock.pin; mark_stops_shift(statuses, pin, value);) {
            const struct gate *buffer = network->gate_of[netlist->pins[pin].net];
            if (!buffer || buffer->cover->input_count != 1)
                break;
            mark_stops_shift(statuses, buffer->pin, value);
            pin = netlist->instances[netlist->pins[buffer->pin].instance].first_pin;
            while (netlist->pins[pin].pin->direction != PIN_INPUT)
                pin++;
        }
}

static enum fault_status *first_statuses(const struct scan *scan)
{
    const struct netlist *netlist = scan->network->netlist;
    enum fault_status *statuses =
        NETWORK_NEW(scan->network, enum fault_status, 2 * netlist->pin_count);
    for (int i = 0; i < netlist->instance_count; i++)
        if (instance_has_signals(netlist, &netlist->instances[i]))
            INSTANCE_EACH_PIN(pin, netlist, &netlist->instances[i])
                for (int value = 0; value < 2; value++)
                    statuses[FAULT(pin - netlist->pins, value)] = first_status(pin, value);
    for (int i = 0; i < scan->flop_count; i++)
        if (scan->flops[i].is_scanned)
            mark_flushed(scan->network, scan->flops[i].pins, statuses);
    return statuses;
}

static int compare_faults(const void *a, const void *b, void *context)
{
    const struct site *sites = context;
    int first = *(const int *)a, second = *(const int *)b;
    return sites[FAULT_PIN(second)].gate - sites[FAULT_PIN(first)].gate ?: first - second;
}

static void list_faults(struct generator *generator)
{
    const struct fault_model *model = generator->model;
    for (int fault = 0; fault < 2 * model->scan->network->netlist->pin_count; fault++)
        if (generator->atpg->statuses[fault] == FAULT_UNDETECTED &&
            model->sites[FAULT_PIN(fault)].gate != NETLIST_NONE)
            generator->faults[generator->fault_count++] = fault;
    qsort_r(generator->faults, (size_t)generator->fault_count, sizeof(int), compare_faults,
            model->sites);
}

/* Starts afresh, with no pattern, and gives those that there were. */
static struct patterns reopen(struct generator *generator)
{
    struct atpg *atpg = generator->atpg;
    struct patterns before = atpg->patterns;
    atpg->patterns = (struct patterns){0};
    generator->open_count = 0;
    for (int i = 0; i < generator->fault_count; i++)
        if (atpg->statuses[generator->faults[i]] != FAULT_REDUNDANT) {
            atpg->statuses[generator->faults[i]] = FAULT_UNDETECTED;
            generator->open[generator->open_count++] = generator->faults[i];
        }
    return before;
}

static void patterns_free(struct patterns *patterns)
{
    for (int i = 0; i < patterns->block_count; i++)
        free(patterns->blocks[i]);
    free(patterns->blocks);
}

static void add_pattern(struct patterns *patterns, const uint64_t *block, int width, int index)
{
    int place = patterns->count++ % BLOCK_PATTERNS;
    if (!place)
        APPEND(patterns->blocks, patterns->block_count) = xcalloc((size_t)width + 1, sizeof *block);
    for (int i = 0; i < width; i++)
        patterns->blocks[patterns->block_count - 1][i] |= (block[i] >> index & 1) << place;
}

static void add_to_counts(int *counts, uint64_t mask, int amount)
{
    for (; mask; mask &= mask - 1)
        counts[__builtin_ctzll(mask)] += amount;
}

/* Of the block's first `count` patterns, keeps the one that detects the most open faults, and so on
 * while any detects one. */
static void keep_useful(struct generator *generator, const uint64_t *block, int count,
                        int max_patterns)
{
    struct atpg *atpg = generator->atpg;
    uint64_t *masks = generator->masks, kept = 0;
    int counts[BLOCK_PATTERNS] = {0}, shown = 0, left = 0;
    AUTO_FREE uint64_t *unmet = xcalloc((size_t)generator->open_count + 1, sizeof *unmet);
    fault_simulator_load(atpg->simulator, block);
    for (int i = 0; i < generator->open_count; i++) {
        masks[i] = fault_simulator_detect(atpg->simulator, generator->open[i]) &
                   UINT64_MAX >> (BLOCK_PATTERNS - count);
        add_to_counts(counts, masks[i], 1);
        if (masks[i])
            unmet[shown++] = masks[i];
    }
    while (shown && atpg->patterns.count < max_patterns) {
        int best = 0;
        for (int i = 1; i < count; i++)
            best = counts[i] > counts[best] ? i : best;
        add_pattern(&atpg->patterns, block, generator->model->free_count, best);
        kept |= (uint64_t)1 << best;
        for (int i = shown; i--;)
            if (unmet[i] & kept) {
                add_to_counts(counts, unmet[i], -1);
                unmet[i] = unmet[--shown];
            }
    }
    for (int i = 0; i < generator->open_count; i++)
        if (masks[i] & kept)
            atpg->statuses[generator->open[i]] = FAULT_DETECTED;
        else if (atpg->statuses[generator->open[i]] == FAULT_UNDETECTED)
            generator->open[left++] = generator->open[i];
    generator->open_count = left;
}

/* Mostly with scan and the resets off, since either hides the logic. */
static void randomize_block(struct generator *generator)
{
    const struct fault_model *model = generator->model;
    for (int i = 0; i < model->free_count; i++) {
        int signal = model->free[i];
        bool is_reset = model->signals[signal].is_free_reset;
        uint64_t bits = random_bits(generator);
        for (int k = 0; k < 3 && (is_reset || signal == model->scan->enable); k++)
            bits &= random_bits(generator);
        generator->block[i] = is_reset && model->scan->idle[signal] ? ~bits : bits;
        generator->cares[i] = 0;
    }
}

/* Writes the cube into the first pattern of the block that it fits. False if there is none. */
static bool merge_cube(struct generator *generator, struct cube cube)
{
    uint64_t fitting = UINT64_MAX, *block = generator->block, *cares = generator->cares;
    for (int i = 0; i < cube.count; i++) {
        int input = cube.entries[i] / 2;
        fitting &= ~cares[input] | (cube.entries[i] % 2 ? block[input] : ~block[input]);
    }
    uint64_t first = fitting & -fitting;
    for (int i = 0; i < cube.count; i++) {
        int input = cube.entries[i] / 2;
        cares[input] |= first;
        block[input] = cube.entries[i] % 2 ? block[input] | first : block[input] & ~first;
    }
    return first;
}

static void finish_block(struct generator *generator)
{
    keep_useful(generator, generator->block, BLOCK_PATTERNS, INT32_MAX);
    randomize_block(generator);
}

static enum sat_answer solve_fault(struct generator *generator, struct fault_search *search,
                                   int fault, int max_conflicts)
{
    const struct fault_model *model = generator->model;
    struct cube cube;
    enum sat_answer answer = fault_search_run(search, fault, max_conflicts, &cube);
    int output = model->gates[model->sites[FAULT_PIN(fault)].gate].output;
    if (answer == SAT_UNSATISFIABLE && !model->signals[output].is_partly_hidden)
        generator->atpg->statuses[fault] = FAULT_REDUNDANT;
    if (answer == SAT_SATISFIABLE && !merge_cube(generator, cube)) {
        finish_block(generator);
        merge_cube(generator, cube);
    }
    return answer;
}

/* The order is random, so that cubes from different parts of the design meet in one pattern. A hard
 * fault waits for a round with more effort, so that it takes no time from the easy ones, and is
 * often detected by chance before then. */
static void solve_open_faults(struct generator *generator, double deadline)
{
    int count = generator->open_count;
    AUTO_FREE int *order = xcalloc((size_t)count + 1, sizeof *order);
    for (int i = 0; i < count; i++) {
        int place = (int)(random_bits(generator) % (uint64_t)(i + 1));
        order[i] = order[place];
        order[place] = generator->open[i];
    }
    struct fault_search *search = fault_search_new(generator->model);
    for (int conflicts = FIRST_CONFLICTS; count && conflicts <= MAX_CONFLICTS; conflicts *= 10) {
        int hard = 0;
        for (int i = 0; i < count && seconds_now() < deadline; i++)
            if (generator->atpg->statuses[order[i]] == FAULT_UNDETECTED &&
                solve_fault(generator, search, order[i], conflicts) == SAT_UNDECIDED)
                order[hard++] = order[i];
        finish_block(generator);
        count = hard;
    }
    fault_search_free(search);
}

static void compact(struct generator *generator)
{
    CLEANUP(patterns_free) struct patterns before = reopen(generator);
    for (int i = before.block_count; i--;) {
        int count = before.count - i * BLOCK_PATTERNS;
        keep_useful(generator, before.blocks[i], count < BLOCK_PATTERNS ? count : BLOCK_PATTERNS,
                    INT32_MAX);
    }
}

void atpg_run(struct atpg *atpg, const struct fault_model *model, int max_patterns, double seconds)
{
    double deadline = seconds_now() + seconds;
    struct network *network = model->scan->network;
    int faults = 2 * network->netlist->pin_count;
    *atpg = (struct atpg){model, fault_simulator_new(model), first_statuses(model->scan)};
    struct generator generator = {
        .atpg = atpg,
        .model = model,
        .faults = NETWORK_NEW(network, int, faults),
        .open = NETWORK_NEW(network, int, faults),
        .masks = NETWORK_NEW(network, uint64_t, faults),
        .block = NETWORK_NEW(network, uint64_t, model->free_count),
        .cares = NETWORK_NEW(network, uint64_t, model->free_count),
    };
    list_faults(&generator);
    reopen(&generator);
    randomize_block(&generator);
    for (int i = 0; i < RANDOM_BLOCKS && generator.open_count; i++)
        finish_block(&generator);
    solve_open_faults(&generator, deadline);
    for (int i = 0; i < COMPACTIONS; i++)
        compact(&generator);
    /* The last patterns are now the weakest, and only what the kept ones detect may count. */
    if (atpg->patterns.count > max_patterns) {
        CLEANUP(patterns_free) struct patterns all = reopen(&generator);
        for (int i = 0; atpg->patterns.count < max_patterns && i < all.block_count; i++)
            keep_useful(&generator, all.blocks[i], BLOCK_PATTERNS, max_patterns);
    }
}

void atpg_free(struct atpg *atpg)
{
    patterns_free(&atpg->patterns);
}
