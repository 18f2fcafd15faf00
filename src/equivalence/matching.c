/* Matching by function starts from the guess that every register is constant, at the value that it
 * has in one simulated state. A class is split whenever its members can be made to part, by random
 * patterns or by the prover, until none can. This finds the registers that synthesis merged,
 * removed, inverted or renamed. The reference's half of a named pair takes part for both. */
#include "equivalence/matching.h"

#include "equivalence/names.h"

#define WARM_UP_STEPS 32
#define QUIET_ROUNDS 24
#define CONSTANT_CLASS 0

struct member {
    size_t reg, class;
    bool phase, is_named; /* the phase is its value when its class's is 0 */
    uint64_t signature;
    lit behaviour[REG_FUNCTIONS];
};

struct partition {
    struct comparison *comparison;
    VECTOR(struct member) members; /* by class, and then by register */
    size_t class_count;
    struct match *named; /* the pairs, as they were given */
    struct cone cone;
    uint64_t *values;
    uint64_t seed;
};

bool match_by_name(const struct comparison *comparison, struct match *matches)
{
    const struct circuit *netlist = &comparison->circuits[NETLIST];
    AUTO_FREE lit *namesakes = names_pair_regs(netlist, &comparison->circuits[REFERENCE]);
    size_t paired = 0;
    for (size_t i = 0; i < comparison->regs.count; i++)
        matches[i] = (struct match){(int)i};
    for (size_t i = 0; i < netlist->regs.count; i++)
        if (namesakes[i]) {
            matches[comparison_reg_of(comparison, namesakes[i])] =
                (struct match){(int)i, namesakes[i] & 1, true};
            matches[i].is_named = true;
            paired += 2;
        }
    return paired == comparison->regs.count;
}

/* From all registers at 0, through a reset and some random cycles. */
static void find_phases(struct partition *partition, const struct machine *machine)
{
    const struct comparison *comparison = partition->comparison;
    AUTO_RUN(run, machine);
    set_sure(run.sure, comparison->dont_care, 0, ALL_LANES);
    VECTOR_EACH(compared, comparison->regs)
        set_sure(run.sure, compared->reg.state, 0, ALL_LANES);
    for (int step = 0; step < WARM_UP_STEPS; step++) {
        bool is_resetting = step < 2 * RESET_CYCLES;
        for (size_t i = 0; i < comparison->inputs.count; i++) {
            const struct input *input = &comparison->inputs.items[i];
            bool level = input->is_clock ? step % 2
                         : input->reset != NO_LEVEL
                             ? input->reset == is_resetting
                             : !is_resetting && random_next(&partition->seed) & 1;
            set_sure(run.sure, machine->next_inputs[i], level ? ALL_LANES : 0, ALL_LANES);
        }
        run_evaluate(&run);
        run_commit(&run);
    }
    VECTOR_EACH(member, partition->members)
        member->phase = run.sure[comparison->regs.items[member->reg].reg.state];
}

static int compare_members(const void *first, const void *second)
{
    const struct member *a = first, *b = second;
    if (a->class != b->class)
        return a->class < b->class ? -1 : 1;
    if (a->signature != b->signature)
        return a->signature < b->signature ? -1 : 1;
    return a->reg < b->reg ? -1 : a->reg > b->reg;
}

static struct member *end_of_class(const struct partition *partition, struct member *first)
{
    struct member *end = first;
    while (end < partition->members.items + partition->members.count && end->class == first->class)
        end++;
    return end;
}

#define EACH_CLASS(first, end, partition)                                                          \
    for (struct member *first = (partition)->members.items, *end = end_of_class(partition, first); \
         (first) < (end); (first) = (end), (end) = end_of_class(partition, first))

static uint64_t *state_of(const struct partition *partition, size_t reg)
{
    return &partition->values[lit_node(partition->comparison->regs.items[reg].reg.state)];
}

/* Gives every member the value of its class's first. */
static void share_values(const struct partition *partition)
{
    EACH_CLASS(first, end, partition) {
        uint64_t shared =
            first->class ? *state_of(partition, first->reg) ^ -(uint64_t)first->phase : 0;
        for (const struct member *member = first; member < end; member++) {
            const struct match *pair = &partition->named[member->reg];
            uint64_t value = *state_of(partition, member->reg) = shared ^ -(uint64_t)member->phase;
            if (member->is_named)
                *state_of(partition, (size_t)pair->leader) = value ^ -(uint64_t)pair->inverted;
        }
    }
}

/* It is 0 for a member of the constant class that keeps its value. */
static uint64_t signature_of(const struct partition *partition, const struct member *member)
{
    const lit *behaviour = member->behaviour;
    if (!member->class && !simulated(partition->values, behaviour[REG_DATA]) &&
        !simulated(partition->values, behaviour[REG_FORCED]))
        return 0;
    const struct reg *reg = &partition->comparison->regs.items[member->reg].reg;
    uint64_t signature = reg->is_latch + 2U * reg->is_delay;
    for (int i = 0; i < REG_FUNCTIONS; i++) {
        uint64_t mixed = random_next(&signature);
        signature = mixed ^ simulated(partition->values, behaviour[i]);
    }
    return random_next(&signature) | 1;
}

/* Splits the classes by one set of patterns, which are in `values`. Says whether any has split. */
static bool split(struct partition *partition)
{
    partition->values[lit_node(partition->comparison->dont_care)] = 0;
    share_values(partition);
    simulate(&partition->comparison->aig, &partition->cone, partition->values);
    size_t count = 1;
    EACH_CLASS(first, end, partition) {
        bool is_mixed = false;
        for (struct member *member = first; member < end; member++) {
            member->signature =
                end - first > 1 || !first->class ? signature_of(partition, member) : 1;
            is_mixed |= member->signature != first->signature;
        }
        if (is_mixed)
            qsort(first, (size_t)(end - first), sizeof *first, compare_members);
    }
    size_t class = SIZE_MAX, before = partition->class_count;
    uint64_t signature = 0;
    VECTOR_EACH(member, partition->members) {
        count += member->signature && (member->class != class || member->signature != signature);
        class = member->class;
        signature = member->signature;
        member->class = signature ? count - 1 : CONSTANT_CLASS;
    }
    partition->class_count = count;
    return count != before;
}

static void randomize(struct partition *partition)
{
    VECTOR_EACH(variable, partition->cone.variables)
        partition->values[lit_node(*variable)] = random_pattern(&partition->seed);
}

/* Named pairs stay in a class only for as long as another register may belong with one of them. */
static void part_named_pairs(struct partition *partition)
{
    AUTO_FREE bool *is_wanted = xcalloc(partition->class_count, sizeof *is_wanted);
    VECTOR_EACH(member, partition->members)
        is_wanted[member->class] |= !member->is_named;
    size_t count = 1, class = SIZE_MAX;
    VECTOR_EACH(member, partition->members) {
        bool stays_constant = !member->class && is_wanted[CONSTANT_CLASS];
        count += !stays_constant && (member->class != class || !is_wanted[member->class]);
        class = member->class;
        member->class = stays_constant ? CONSTANT_CLASS : count - 1;
    }
    partition->class_count = count;
}

static void split_at_random(struct partition *partition)
{
    for (int quiet = 0; quiet < QUIET_ROUNDS; quiet++) {
        randomize(partition);
        if (split(partition))
            quiet = 0;
        if (quiet % 4 == 1)
            part_named_pairs(partition);
    }
}

/* Writes the classes as they stand, each led by its first member. */
static void write_classes(const struct partition *partition, struct match *matches)
{
    EACH_CLASS(first, end, partition)
        for (const struct member *member = first; member < end; member++) {
            const struct match *pair = &partition->named[member->reg];
            struct match match = {first->class ? (int)first->reg : CONSTANT,
                                  member->phase ^ (first->class && first->phase)};
            matches[member->reg] = match;
            if (member->is_named)
                matches[pair->leader] =
                    (struct match){match.leader, match.inverted ^ pair->inverted};
        }
}

/* Says whether the prover has found patterns that split a class. */
static bool split_by_proof(struct partition *partition, struct prover *prover,
                           struct match *matches)
{
    struct comparison *comparison = partition->comparison;
    write_classes(partition, matches);
    AUTO_SUBSTITUTION(classes, &comparison->aig);
    classes_substitute(&classes, comparison, matches, LIT_FALSE);
    AUTO_LITS(goals);
    bool is_across = false;
    VECTOR_EACH(member, partition->members)
        if (matches[member->reg].leader != (int)member->reg) {
            int leader = matches[member->reg].leader;
            VECTOR_ADD(goals, reg_differs(comparison, matches, &classes, member->reg));
            is_across |= leader != CONSTANT && comparison->regs.items[leader].side == NETLIST;
        }
    /* An earlier verdict on a goal comes with no pattern that suits the classes of now. */
    prover_reopen(prover, &goals);
    size_t first = prover->witnesses.count;
    if (is_across)
        prover_sweep(prover, &goals, 0);
    while (prover_solve(prover, &goals, 0) && prover->witnesses.count == first)
        continue;
    if (first == prover->witnesses.count)
        return false;
    randomize(partition);
    prover_load_witnesses(prover, first, partition->values);
    return split(partition);
}

/* The named pairs part for good, and the other members stay with the first of them. The netlist's
 * registers have the lower numbers, so one of them leads wherever there is one. */
static void write_matches(const struct partition *partition, struct match *matches)
{
    EACH_CLASS(first, end, partition) {
        int leader = first->class ? (int)first->reg : CONSTANT;
        bool phase = first->class && first->phase;
        for (const struct member *member = end; first->class && member-- > first;)
            if (member->is_named) {
                leader = partition->named[member->reg].leader;
                phase = member->phase ^ partition->named[member->reg].inverted;
            }
        for (const struct member *member = first; member < end; member++) {
            const struct match *pair = &partition->named[member->reg];
            matches[member->reg] =
                member->is_named ? *pair : (struct match){leader, member->phase ^ phase};
            if (member->is_named)
                matches[pair->leader] = partition->named[pair->leader];
        }
    }
}

static void mark_copies(const struct comparison *comparison, struct match *matches)
{
    AUTO_FREE int *surplus = xcalloc(comparison->regs.count + 1, sizeof *surplus);
    for (size_t i = 0; i < comparison->regs.count; i++)
        if (matches[i].leader != CONSTANT)
            surplus[matches[i].leader] += comparison->regs.items[i].side == REFERENCE ? 1 : -1;
    for (size_t i = 0; i < comparison->circuits[NETLIST].regs.count; i++) {
        int leader = matches[i].leader;
        matches[i].is_copy = leader != CONSTANT && leader != (int)i && surplus[leader] >= 0;
    }
}

void match_by_function(const struct machine *machine, struct prover *prover, struct match *matches)
{
    struct comparison *comparison = machine->comparison;
    size_t count = comparison->regs.count;
    AUTO_FREE struct match *named = xcalloc(count + 1, sizeof *named);
    struct partition partition = {comparison, .class_count = 1, named};
    for (size_t i = 0; i < count; i++) {
        named[i] = matches[i];
        if (!matches[i].is_named || comparison->regs.items[i].side == REFERENCE)
            VECTOR_ADD(partition.members, {i, CONSTANT_CLASS, .is_named = matches[i].is_named});
    }
    find_phases(&partition, machine);
    VECTOR_EACH(member, partition.members) {
        const struct reg *reg = &comparison->regs.items[member->reg].reg;
        reg_behaviour(&comparison->aig, reg, member->phase, member->behaviour);
        cone_add(&partition.cone, &comparison->aig, reg->state);
        for (int i = 0; i < REG_FUNCTIONS; i++)
            cone_add(&partition.cone, &comparison->aig, member->behaviour[i]);
    }
    partition.values = xcalloc(comparison->aig.nodes.count, sizeof *partition.values);
    do
        split_at_random(&partition);
    while (prover && split_by_proof(&partition, prover, matches));
    write_matches(&partition, matches);
    mark_copies(comparison, matches);
    free(partition.members.items);
    free(partition.values);
    cone_free(&partition.cone);
}
