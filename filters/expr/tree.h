/* An expression between parsing and scheduling. */
#ifndef GF_FILTERS_EXPR_TREE_H
#define GF_FILTERS_EXPR_TREE_H

#include "filters/expr/formula.h"

/* Nodes lie in an array with every operand before its user, and the root last. */
typedef struct gf_node {
    gf_function function;
    gf_formula_input input; /* for a variable, which is otherwise like a constant */
    float constant;
    int operands[3];

    /* The scheduler's: the terms and registers of the subtree, and where the first of each are. */
    int length, needs, start, base;
} gf_node;

typedef struct gf_function_info {
    const char *name;
    int operands;
    float cost;
} gf_function_info;

/* Indexed by gf_function. */
extern const gf_function_info gf_function_infos[];

gf_formula *gf_tasks(gf_node *nodes, int count, gf_error *err);

#endif
