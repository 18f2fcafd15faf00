/* A SAT solver for many small problems in a row. */
#pragma once

#include <stdbool.h>

/* A literal is twice its variable, plus one if it is negated. The first variable is always true. */
#define SAT_TRUE 0
#define SAT_FALSE 1
#define SAT_NOT(literal) ((literal) ^ 1)

enum sat_answer {
    SAT_UNDECIDED,
    SAT_SATISFIABLE,
    SAT_UNSATISFIABLE
};

struct sat;

struct sat *sat_new(void);
void sat_free(struct sat *sat);
/* Forgets the problem, and keeps the memory. */
void sat_clear(struct sat *sat);
/* The literal of a new variable. Until conflicts suggest otherwise, earlier ones are decided first.
 */
int sat_add_variable(struct sat *sat);
/* It may reorder `literals`. */
void sat_add_clause(struct sat *sat, int *literals, int count);
/* Once for each problem. */
enum sat_answer sat_solve(struct sat *sat, int max_conflicts);
/* In the solution that was found. */
bool sat_value(const struct sat *sat, int literal);
