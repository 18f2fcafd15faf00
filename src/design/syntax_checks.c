/* Logic follows every signal that it reads, at once. A simulator runs a block only for the events
 * in its list, does not look into the functions that it calls, and runs its statements once and in
 * order. This walks each process as a simulator would, with its loops unrolled, to find where the
 * two differ. */
#include "base/str.h"
#include "design/syntax.h"

#include <limits.h>

#define MAX_SELECTS 3
/* Past these, the rest of a loop is walked once, with a counter that is not known. */
#define MAX_ROUNDS 512
#define MAX_GENERATED 4
#define MAX_CALLS_EACH 4096

/* The part of a variable that is used: an interval for each select. An index that is not known
 * stands for all. */
struct access {
    struct syntax_symbol *symbol;
    long long low[MAX_SELECTS], high[MAX_SELECTS];
    const struct access *next;
};

/* A read, with the writes that had surely happened by then. */
struct read {
    struct access part;
    const struct access *written;
    const struct syntax *skipped_by; /* the branch whose other arm is being walked */
    struct read *next;
};

struct walk {
    struct arena arena;  /* for this process */
    struct arena *flags; /* for `arm_is_open`, at which symbols point for longer */
    json_t *gaps;
    const struct syntax *process;
    const char *target; /* the first signal that it sets */
    size_t number;      /* of the process, as symbols record it */
    size_t view;        /* the same for the signals whose change runs the code again */
    size_t rounds, calls, call_depth;
    bool is_in_task;
    const bool *arm_is_open; /* a value that is assigned holds until its arm ends */
    const struct access *listed, *written, *hidden;
    struct read *reads;
};

static void visit(struct walk *walk, const struct syntax *node);

static void report(struct walk *walk, const char *place, const char *target, json_t *problem)
{
    AUTO_JSON json_t *gap =
        json_make("{so so}", "problem", problem, "module", json_from_text(walk->process->module));
    if (place)
        json_put(gap, "place", json_from_text(place));
    if (target)
        json_put(gap, "target", json_from_text(target));
    AUTO_FREE char *key = json_text(gap);
    json_object_set(walk->gaps, key, gap);
}

static void report_signal(struct walk *walk, const char *before, const struct syntax_symbol *symbol,
                          const char *after)
{
    report(walk, walk->process->place, walk->target,
           json_format("%s %s%s", before, symbol->name, after));
}

static void report_early(struct walk *walk, const struct syntax_symbol *symbol)
{
    report_signal(walk, "the block reads", symbol,
                  " before it has set it, so a simulator takes the old value and the netlist the "
                  "new; set it first, with =");
}

static bool evaluate_select(const struct syntax *select, long long *a, long long *b)
{
    if (select->kind != SYNTAX_RANGE)
        return syntax_evaluate(select, a) && syntax_evaluate(select, b);
    if (!syntax_evaluate(select->first, a) || !syntax_evaluate(select->last, b))
        return false;
    if (select->operation)
        *b = *select->operation == '+' ? *a + *b - 1 : *a - *b + 1;
    return true;
}

static struct access part_of(const struct syntax *name)
{
    struct access part = {name->symbol};
    const struct syntax *select = name->first;
    for (size_t i = 0; i < MAX_SELECTS; i++, select = select ? select->next : NULL) {
        long long a, b;
        bool is_known = select && evaluate_select(select, &a, &b);
        part.low[i] = !is_known ? LLONG_MIN : a < b ? a : b;
        part.high[i] = !is_known ? LLONG_MAX : a < b ? b : a;
    }
    return part;
}

static bool intersect(const struct access *a, const struct access *b, struct access *common)
{
    bool overlap = a->symbol == b->symbol;
    common->symbol = a->symbol;
    for (size_t i = 0; overlap && i < MAX_SELECTS; i++) {
        common->low[i] = a->low[i] > b->low[i] ? a->low[i] : b->low[i];
        common->high[i] = a->high[i] < b->high[i] ? a->high[i] : b->high[i];
        overlap = common->low[i] <= common->high[i];
    }
    return overlap;
}

/* Whether any from `list` up to `end` has something in common with `part`. */
static bool touches(const struct access *list, const struct access *end, const struct access *part)
{
    struct access common;
    while (list != end && !intersect(list, part, &common))
        list = list->next;
    return list != end;
}

static bool contains(const struct access *list, const struct access *part)
{
    for (struct access common; list; list = list->next)
        if (intersect(list, part, &common) && !memcmp(common.low, part->low, sizeof part->low) &&
            !memcmp(common.high, part->high, sizeof part->high))
            return true;
    return false;
}

static void push(struct walk *walk, const struct access **list, struct access part)
{
    struct access *entry = ARENA_NEW(&walk->arena, struct access, 1);
    *entry = part;
    entry->next = *list;
    *list = entry;
}

static void visit_children(struct walk *walk, const struct syntax *node)
{
    SYNTAX_EACH(child, node)
    visit(walk, child);
}

static bool is_logic(const struct walk *walk)
{
    return walk->process && walk->process->trigger != TRIGGER_EDGE;
}

static void read_own_signal(struct walk *walk, struct access part)
{
    enum syntax_trigger trigger = walk->process->trigger;
    bool runs_again = trigger == TRIGGER_READS || touches(walk->listed, NULL, &part);
    if (part.symbol->deferred_by == walk->number && !runs_again)
        report_early(walk, part.symbol);
    if (contains(walk->written, &part))
        return;
    struct read *read = ARENA_NEW(&walk->arena, struct read, 1);
    *read = (struct read){part, walk->written, NULL, walk->reads};
    walk->reads = read;
}

static void read_name(struct walk *walk, const struct syntax *name)
{
    visit_children(walk, name);
    struct syntax_symbol *symbol = name->symbol;
    if (!is_logic(walk) || !symbol->is_signal)
        return;
    enum syntax_trigger trigger = walk->process->trigger;
    struct access part = part_of(name);
    if (symbol->set_by == walk->number)
        read_own_signal(walk, part);
    else if (touches(walk->listed, NULL, &part))
        return;
    else if (walk->call_depth && (trigger != TRIGGER_COMB || walk->is_in_task))
        push(walk, &walk->hidden, part);
    else if (trigger != TRIGGER_LIST)
        symbol->seen_by = walk->view;
    else
        report_signal(walk, "the list of events lacks", symbol,
                      ", so a simulator does not run the block when the netlist does; write "
                      "always @*");
}

static void report_hidden(struct walk *walk)
{
    for (; walk->hidden; walk->hidden = walk->hidden->next)
        if (walk->hidden->symbol->seen_by != walk->view)
            report_signal(walk, "a function reads", walk->hidden->symbol,
                          ", and a simulator does not call it again when that changes; pass it as "
                          "an argument");
}

/* A simulator ignores a write at a negative index. Yosys drops the sign of an array's address. */
static void check_address(struct walk *walk, const struct syntax *name, const struct syntax *assign)
{
    long long index;
    SYNTAX_EACH(select, name)
    if (walk->process && name->symbol->is_array && select->is_short_signed &&
        !(syntax_evaluate(select, &index) && index >= 0))
        report(walk, assign->place, name->symbol->name,
               json_string("the address is signed, and where it is negative the netlist may "
                           "write a word and a simulator none; make it unsigned"));
}

static void write_target(struct walk *walk, const struct syntax *target,
                         const struct syntax *assign)
{
    if (target->kind != SYNTAX_NAME) {
        SYNTAX_EACH(piece, target)
        write_target(walk, piece, assign);
        return;
    }
    visit_children(walk, target);
    check_address(walk, target, assign);
    struct access part = part_of(target), common;
    target->symbol->value_holds = NULL;
    if (!is_logic(walk) || target->symbol->set_by != walk->number || assign->is_deferred)
        return;
    for (const struct read *read = walk->reads; read; read = read->next)
        if (!read->skipped_by && intersect(&read->part, &part, &common) &&
            !touches(read->written, NULL, &common))
            report_early(walk, part.symbol);
    if (!contains(walk->written, &part))
        push(walk, &walk->written, part);
}

/* A variable that is given its own value is a latch, in a simulator as in the netlist. */
static void read_value(struct walk *walk, const struct syntax *value, const struct syntax *target)
{
    if (value->kind == SYNTAX_OPERATOR && str_eq(value->operation, "?")) {
        visit(walk, value->first);
        read_value(walk, value->first->next, target);
        read_value(walk, value->last, target);
        return;
    }
    if (value->kind == SYNTAX_NAME && value->symbol == target->symbol) {
        struct access from = part_of(value), to = part_of(target);
        if (contains(&to, &from))
            return;
    }
    visit(walk, value);
}

static void visit_assignment(struct walk *walk, const struct syntax *assign)
{
    const struct syntax *target = assign->first, *value = target->next;
    long long number = 0;
    bool is_known = value && !assign->is_deferred && syntax_evaluate(value, &number);
    if (value)
        read_value(walk, value, target);
    write_target(walk, target, assign);
    if (is_known && target->kind == SYNTAX_NAME && !target->first) {
        target->symbol->value = number;
        target->symbol->value_holds = walk->arm_is_open;
    }
}

/* Walks code that may not run. Gives the writes as they stood at its end. */
static const struct access *visit_arm(struct walk *walk, const struct syntax *arm)
{
    const struct access *before = walk->written;
    const bool *outer = walk->arm_is_open;
    bool *is_open = ARENA_NEW(walk->flags, bool, 1);
    walk->arm_is_open = is_open;
    *is_open = true;
    visit(walk, arm);
    *is_open = false;
    walk->arm_is_open = outer;
    const struct access *after = walk->written;
    walk->written = before;
    return after;
}

/* What every arm writes is surely written afterwards. The tree does not show whether the items of
 * a `case` cover its subject, so several are taken to. */
static void visit_branch(struct walk *walk, const struct syntax *branch)
{
    const struct syntax *first = branch->first->next;
    long long condition;
    if (branch->kind == SYNTAX_IF && syntax_evaluate(branch->first, &condition)) {
        visit(walk, condition || !first ? first : first->next);
        return;
    }
    visit(walk, branch->first);
    const struct access *before = walk->written, *common = before;
    const struct read *read_before = walk->reads;
    for (const struct syntax *arm = first; arm; arm = arm->next) {
        const struct read *read_earlier = walk->reads;
        const struct access *written = visit_arm(walk, arm), *kept = before;
        for (; common != before; common = common->next)
            if (touches(written, before, common))
                push(walk, &kept, *common);
        common = arm == first ? written : kept;
        for (struct read *read = walk->reads; read != read_earlier; read = read->next)
            read->skipped_by = branch;
    }
    for (struct read *read = walk->reads; read != read_before; read = read->next)
        read->skipped_by = NULL;
    if (first && (first->next || branch->has_default))
        walk->written = common;
}

static void forget_values(const struct syntax *node)
{
    if (node->kind == SYNTAX_ASSIGN && node->first->symbol)
        node->first->symbol->value_holds = NULL;
    SYNTAX_EACH(child, node)
    forget_values(child);
}

static void visit_loop(struct walk *walk, const struct syntax *loop)
{
    const struct syntax *condition = loop->first->next, *step = condition->next;
    visit(walk, loop->first);
    long long goes_on;
    for (size_t round = 0; syntax_evaluate(condition, &goes_on); round++) {
        if (!goes_on)
            return;
        if (!walk->process && round == MAX_GENERATED)
            return;
        if (walk->process && (!is_logic(walk) || ++walk->rounds > MAX_ROUNDS))
            break;
        visit(walk, loop->last);
        visit(walk, step);
    }
    forget_values(loop);
    visit(walk, condition);
    visit(walk, loop->last);
    forget_values(loop);
}

/* In a continuous assignment, only a change of its own arguments calls a function again. */
static void visit_call(struct walk *walk, const struct syntax *call)
{
    struct syntax_symbol *callee = call->symbol;
    bool is_alone =
        walk->process && walk->process->trigger == TRIGGER_CONTINUOUS && !walk->call_depth;
    SYNTAX_EACH(argument, call)
    if (argument->kind != SYNTAX_ASSIGN)
        visit(walk, argument);
    if (walk->process && callee->definition && !callee->is_entered &&
        ++walk->calls <= MAX_CALLS_EACH) {
        bool was_in_task = walk->is_in_task;
        walk->is_in_task |= callee->is_task;
        callee->is_entered = true;
        walk->call_depth++;
        visit(walk, callee->definition);
        forget_values(callee->definition);
        walk->call_depth--;
        callee->is_entered = false;
        walk->is_in_task = was_in_task;
    }
    if (is_alone && walk->hidden) {
        walk->view++;
        const struct access *hidden = TAKE(walk->hidden);
        size_t calls = walk->calls;
        walk->calls = MAX_CALLS_EACH;
        visit_children(walk, call);
        walk->calls = calls;
        walk->hidden = hidden;
        report_hidden(walk);
    }
    SYNTAX_EACH(argument, call)
    if (argument->kind == SYNTAX_ASSIGN)
        visit(walk, argument);
}

/* Marks the signals that the process sets. */
static void survey(struct walk *walk, const struct syntax *node, const struct syntax *assign)
{
    struct syntax_symbol *symbol = node->symbol;
    if (node->kind == SYNTAX_NAME && assign && symbol->is_signal) {
        walk->target = walk->target ?: symbol->name;
        if (walk->process->trigger != TRIGGER_CONTINUOUS)
            symbol->set_by = walk->number;
        if (assign->is_deferred)
            symbol->deferred_by = walk->number;
    } else if (node->kind == SYNTAX_CALL && symbol->definition && symbol->set_by != walk->number) {
        symbol->set_by = walk->number;
        survey(walk, symbol->definition, NULL);
    }
    if (node->kind == SYNTAX_ASSIGN)
        assign = node;
    SYNTAX_EACH(child, node)
    {
        survey(walk, child, node->kind == SYNTAX_NAME ? NULL : assign);
        if (node->kind == SYNTAX_ASSIGN)
            assign = NULL;
    }
}

static void visit_process(struct walk *outer, const struct syntax *process)
{
    bool *is_open = ARENA_NEW(outer->flags, bool, 1);
    struct walk walk = {.flags = outer->flags,
                        .gaps = outer->gaps,
                        .process = process,
                        .number = ++outer->number,
                        .view = ++outer->view,
                        .arm_is_open = is_open};
    *is_open = true;
    survey(&walk, process, NULL);
    visit_children(&walk, process);
    report_hidden(&walk);
    *is_open = false;
    outer->view = walk.view;
    arena_free(&walk.arena);
}

static void list_events(struct walk *walk, const struct syntax *node)
{
    if (node->kind == SYNTAX_NAME)
        push(walk, &walk->listed, part_of(node));
    SYNTAX_EACH(child, node)
    list_events(walk, child);
}

static void visit(struct walk *walk, const struct syntax *node)
{
    if (!node)
        return;
    switch (node->kind) {
    case SYNTAX_NAME:
        read_name(walk, node);
        break;
    case SYNTAX_CALL:
        visit_call(walk, node);
        break;
    case SYNTAX_ASSIGN:
        visit_assignment(walk, node);
        break;
    case SYNTAX_IF:
    case SYNTAX_CASE:
        visit_branch(walk, node);
        break;
    case SYNTAX_LOOP:
        visit_loop(walk, node);
        break;
    case SYNTAX_EVENT:
        list_events(walk, node);
        break;
    case SYNTAX_PROCESS:
        visit_process(walk, node);
        break;
    default:
        visit_children(walk, node);
        break;
    }
}

json_t *syntax_check(const struct syntax *design)
{
    static const bool always = true;
    AUTO_JSON json_t *by_text = json_object();
    struct walk walk = {.gaps = by_text, .arm_is_open = &always};
    walk.flags = &walk.arena;
    visit(&walk, design);
    arena_free(&walk.arena);
    json_t *gaps = json_array();
    JSON_EACH_PAIR(text, gap, by_text)
        json_array_append(gaps, gap);
    return gaps;
}
