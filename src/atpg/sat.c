/* Conflict-driven clause learning, with two watched literals, saved phases and restarts. A search
 * is short, so no learnt clause is ever dropped. */
#include "atpg/sat.h"

#include "base/buf.h"

#include <string.h>

#define NO_CLAUSE 0
#define NOT_IN_HEAP (-1)
#define FIRST_RESTART 100
#define MAX_ACTIVITY 1e100

enum value {
    IS_TRUE,
    IS_FALSE,
    IS_UNSET
};

/* It watches its first two literals, and is on the list of each. If it forces one, that is first.
 */
struct clause {
    int count, next[2], literals[];
};

struct variable {
    double activity;
    enum value value;
    int watchers[2]; /* the first clause on the list of each of its literals */
    int level, reason, heap_place;
    bool was_true, is_marked;
};

struct sat {
    struct variable *variables;
    int *trail, *heap, *learnt; /* each has room for every variable */
    int variable_count, capacity, trail_count, propagated, heap_count, level;
    struct buf clauses; /* a clause is known by its offset */
    double increment;
    bool is_contradicted;
};

static struct clause *clause_at(const struct sat *sat, int offset)
{
    return (void *)(sat->clauses.data + offset);
}

static struct variable *variable_of(const struct sat *sat, int literal)
{
    return &sat->variables[literal / 2];
}

static int *watchers_of(const struct sat *sat, int literal)
{
    return &variable_of(sat, literal)->watchers[literal & 1];
}

bool sat_value(const struct sat *sat, int literal)
{
    return (int)variable_of(sat, literal)->value == (literal & 1);
}

static void assign(struct sat *sat, int literal, int reason)
{
    struct variable *variable = variable_of(sat, literal);
    variable->value = literal & 1;
    variable->level = sat->level;
    variable->reason = reason;
    sat->trail[sat->trail_count++] = literal;
}

/* The heap has the most active variable on top. */
static void heap_put(struct sat *sat, int place, int variable)
{
    sat->heap[place] = variable;
    sat->variables[variable].heap_place = place;
}

static void heap_raise(struct sat *sat, int place, int variable)
{
    double activity = sat->variables[variable].activity;
    for (; place && sat->variables[sat->heap[(place - 1) / 2]].activity < activity;
         place = (place - 1) / 2)
        heap_put(sat, place, sat->heap[(place - 1) / 2]);
    heap_put(sat, place, variable);
}

static int heap_take(struct sat *sat)
{
    const struct variable *variables = sat->variables;
    int top = sat->heap[0], last = sat->heap[--sat->heap_count], place = 0;
    for (int child; (child = 2 * place + 1) < sat->heap_count; place = child) {
        child += child + 1 < sat->heap_count &&
                 variables[sat->heap[child + 1]].activity > variables[sat->heap[child]].activity;
        if (variables[sat->heap[child]].activity <= variables[last].activity)
            break;
        heap_put(sat, place, sat->heap[child]);
    }
    heap_put(sat, place, last);
    sat->variables[top].heap_place = NOT_IN_HEAP;
    return top;
}

int sat_add_variable(struct sat *sat)
{
    if (sat->variable_count == sat->capacity) {
        size_t capacity = (size_t)(sat->capacity = 2 * sat->capacity + 64);
        sat->variables = xrealloc(sat->variables, capacity * sizeof *sat->variables);
        sat->trail = xrealloc(sat->trail, capacity * sizeof(int));
        sat->heap = xrealloc(sat->heap, capacity * sizeof(int));
        sat->learnt = xrealloc(sat->learnt, capacity * sizeof(int));
    }
    sat->variables[sat->variable_count] =
        (struct variable){.activity = 0.5 / (1 + sat->variable_count), .value = IS_UNSET};
    heap_put(sat, sat->heap_count++, sat->variable_count);
    return 2 * sat->variable_count++;
}

void sat_clear(struct sat *sat)
{
    sat->variable_count = sat->trail_count = sat->propagated = sat->heap_count = sat->level = 0;
    sat->increment = 1;
    sat->is_contradicted = false;
    buf_truncate(&sat->clauses, 0);
    buf_add(&sat->clauses, &(int){NO_CLAUSE}, sizeof(int));
    assign(sat, sat_add_variable(sat), NO_CLAUSE);
}

struct sat *sat_new(void)
{
    struct sat *sat = NEW(struct sat);
    sat_clear(sat);
    return sat;
}

void sat_free(struct sat *sat)
{
    free(sat->variables);
    free(sat->trail);
    free(sat->heap);
    free(sat->learnt);
    buf_free(&sat->clauses);
    free(sat);
}

static int store(struct sat *sat, const int *literals, int count)
{
    int offset = (int)sat->clauses.length;
    size_t size = sizeof(struct clause) + (size_t)count * sizeof(int);
    struct clause *clause = (void *)buf_room(&sat->clauses, size);
    buf_grew(&sat->clauses, size);
    clause->count = count;
    memcpy(clause->literals, literals, (size_t)count * sizeof(int));
    for (int i = 0; i < 2; i++) {
        clause->next[i] = *watchers_of(sat, literals[i]);
        *watchers_of(sat, literals[i]) = offset;
    }
    return offset;
}

void sat_add_clause(struct sat *sat, int *literals, int count)
{
    int kept = 0;
    bool holds = false;
    for (int i = 0; i < count && !holds; i++) {
        int literal = literals[i], same = kept;
        struct variable *variable = variable_of(sat, literal);
        while (variable->is_marked && same && literals[--same] / 2 != literal / 2)
            continue;
        holds = sat_value(sat, literal) || (variable->is_marked && literals[same] != literal);
        if (variable->value == IS_UNSET && !variable->is_marked) {
            variable->is_marked = true;
            literals[kept++] = literal;
        }
    }
    for (int i = 0; i < kept; i++)
        variable_of(sat, literals[i])->is_marked = false;
    if (holds)
        return;
    if (kept > 1)
        store(sat, literals, kept);
    else if (kept)
        assign(sat, literals[0], NO_CLAUSE);
    else
        sat->is_contradicted = true;
}

/* Visits the clauses that watch a literal which has become false. Gives one that is violated. */
static int visit_watchers(struct sat *sat, int lost)
{
    for (int *link = watchers_of(sat, lost), offset; (offset = *link) != NO_CLAUSE;) {
        struct clause *clause = clause_at(sat, offset);
        int *literals = clause->literals, at = 2;
        if (literals[0] == lost) {
            int next = clause->next[0];
            literals[0] = literals[1];
            clause->next[0] = clause->next[1];
            literals[1] = lost;
            clause->next[1] = next;
        }
        if (sat_value(sat, literals[0])) {
            link = &clause->next[1];
            continue;
        }
        while (at < clause->count && sat_value(sat, SAT_NOT(literals[at])))
            at++;
        if (at < clause->count) {
            literals[1] = literals[at];
            literals[at] = lost;
            *link = clause->next[1];
            clause->next[1] = *watchers_of(sat, literals[1]);
            *watchers_of(sat, literals[1]) = offset;
        } else if (sat_value(sat, SAT_NOT(literals[0]))) {
            return offset;
        } else {
            assign(sat, literals[0], offset);
            link = &clause->next[1];
        }
    }
    return NO_CLAUSE;
}

static int propagate(struct sat *sat)
{
    int conflict = NO_CLAUSE;
    while (conflict == NO_CLAUSE && sat->propagated < sat->trail_count)
        conflict = visit_watchers(sat, SAT_NOT(sat->trail[sat->propagated++]));
    return conflict;
}

static void backtrack(struct sat *sat, int level)
{
    for (; variable_of(sat, sat->trail[sat->trail_count - 1])->level > level; sat->trail_count--) {
        int literal = sat->trail[sat->trail_count - 1];
        struct variable *variable = variable_of(sat, literal);
        variable->was_true = variable->value == IS_TRUE;
        variable->value = IS_UNSET;
        if (variable->heap_place == NOT_IN_HEAP)
            heap_raise(sat, sat->heap_count++, literal / 2);
    }
    sat->propagated = sat->trail_count;
    sat->level = level;
}

static void bump(struct sat *sat, int literal)
{
    struct variable *variable = variable_of(sat, literal);
    if ((variable->activity += sat->increment) > MAX_ACTIVITY) {
        for (int i = 0; i < sat->variable_count; i++)
            sat->variables[i].activity /= MAX_ACTIVITY;
        sat->increment /= MAX_ACTIVITY;
    }
    if (variable->heap_place != NOT_IN_HEAP)
        heap_raise(sat, variable->heap_place, literal / 2);
}

/* Resolves the conflict back to one literal of this level, which comes first in `learnt`. The
 * others stay marked. Gives their number with it. */
static int analyze(struct sat *sat, int conflict)
{
    int count = 1, open = 0, at = sat->trail_count;
    for (int first = 0;; first = 1) {
        const struct clause *clause = clause_at(sat, conflict);
        for (int i = first; i < clause->count; i++) {
            struct variable *variable = variable_of(sat, clause->literals[i]);
            if (variable->is_marked || !variable->level)
                continue;
            variable->is_marked = true;
            bump(sat, clause->literals[i]);
            if (variable->level == sat->level)
                open++;
            else
                sat->learnt[count++] = clause->literals[i];
        }
        while (!variable_of(sat, sat->trail[--at])->is_marked)
            continue;
        variable_of(sat, sat->trail[at])->is_marked = false;
        conflict = variable_of(sat, sat->trail[at])->reason;
        if (!--open)
            break;
    }
    sat->learnt[0] = SAT_NOT(sat->trail[at]);
    return count;
}

static bool follows_from_marked(const struct sat *sat, int literal)
{
    int reason = variable_of(sat, literal)->reason;
    for (int i = 1; reason != NO_CLAUSE && i < clause_at(sat, reason)->count; i++) {
        const struct variable *variable = variable_of(sat, clause_at(sat, reason)->literals[i]);
        if (!variable->is_marked && variable->level)
            return false;
    }
    return reason != NO_CLAUSE;
}

static void swap(int *a, int *b)
{
    int first = *a;
    *a = *b;
    *b = first;
}

static void learn(struct sat *sat, int conflict)
{
    int *learnt = sat->learnt, count = analyze(sat, conflict), kept = 1;
    for (int i = 1; i < count; i++)
        if (!follows_from_marked(sat, learnt[i]))
            swap(&learnt[kept++], &learnt[i]);
    for (int i = 1; i < count; i++)
        variable_of(sat, learnt[i])->is_marked = false;
    for (int i = 2; i < kept; i++)
        if (variable_of(sat, learnt[i])->level > variable_of(sat, learnt[1])->level)
            swap(&learnt[1], &learnt[i]);
    backtrack(sat, kept > 1 ? variable_of(sat, learnt[1])->level : 0);
    assign(sat, learnt[0], kept > 1 ? store(sat, learnt, kept) : NO_CLAUSE);
    sat->increment *= 1.05;
}

/* False when every variable has a value. */
static bool decide(struct sat *sat)
{
    while (sat->trail_count < sat->variable_count) {
        int next = heap_take(sat);
        if (sat->variables[next].value == IS_UNSET) {
            sat->level++;
            assign(sat, 2 * next + !sat->variables[next].was_true, NO_CLAUSE);
            return true;
        }
    }
    return false;
}

enum sat_answer sat_solve(struct sat *sat, int max_conflicts)
{
    if (sat->is_contradicted)
        return SAT_UNSATISFIABLE;
    for (int conflicts = 0, restart = FIRST_RESTART; conflicts <= max_conflicts;) {
        int conflict = propagate(sat);
        if (conflict != NO_CLAUSE && !sat->level)
            return SAT_UNSATISFIABLE;
        if (conflict != NO_CLAUSE) {
            learn(sat, conflict);
            conflicts++;
        } else if (conflicts >= restart) {
            backtrack(sat, 0);
            restart += FIRST_RESTART + restart / 8;
        } else if (!decide(sat)) {
            return SAT_SATISFIABLE;
        }
    }
    return SAT_UNDECIDED;
}
