/*
 * Turns a tree into straight-line code, and runs that in the plainest way.
 *
 * Operands are computed hungriest first, as Sethi and Ullman showed, so the registers grow with the
 * logarithm of the size rather than with the nesting. Nothing recurses: a long sum is a deep tree.
 */
#include "core/memory.h"
#include "filters/expr/tree.h"

#define INFO(id, name, operands, cost, value) {name, operands, cost},
const gf_function_info gf_function_infos[] = {GF_FUNCTIONS(INFO){"", 0, 0.03f}};

/* Lists a node's operands in the order to compute them, and returns their count. */
static int hungriest_first(gf_node *nodes, const gf_node *node, gf_node **order)
{
    const int count = gf_function_infos[node->function].operands;
    for (int i = 0; i < count; i++) {
        gf_node *operand = &nodes[node->operands[i]];
        int at = i;
        for (; at > 0 && order[at - 1]->needs < operand->needs; at--)
            order[at] = order[at - 1];
        order[at] = operand;
    }
    return count;
}

static void measure(gf_node *nodes, gf_node *node)
{
    gf_node *order[3];
    node->length = node->needs = node->input == GF_NO_INPUT;
    for (int i = 0, count = hungriest_first(nodes, node, order); i < count; i++) {
        node->length += order[i]->length;
        if (order[i]->needs > 0)
            node->needs = GF_MAX(node->needs, order[i]->needs + i);
    }
}

static int register_of(const gf_node *node)
{
    return node->input == GF_NO_INPUT ? GF_INPUT_COUNT + node->base : node->input;
}

/* Writes the term of a node whose own place is known, and places its operands. */
static void place(gf_node *nodes, const gf_node *node, gf_formula *formula)
{
    gf_node *order[3];
    const int count = hungriest_first(nodes, node, order);
    int next = node->start;
    for (int i = 0; i < count; next += order[i++]->length) {
        order[i]->start = next;
        order[i]->base = node->base + i;
    }

    gf_term *term = &formula->terms[next];
    term->function = node->function;
    term->to = register_of(node);
    if (node->function == GF_F_CONSTANT)
        term->constant = node->constant;
    for (int i = 0; i < count; i++)
        term->from[i] = register_of(&nodes[node->operands[i]]);
    const float repeats = node->function == GF_F_MANDELBROT ? nodes[node->operands[2]].constant : 1;
    formula->cost += repeats * gf_function_infos[node->function].cost;
}

gf_formula *gf_tasks(gf_node *nodes, int count, gf_error *err)
{
    for (int i = 0; i < count; i++)
        measure(nodes, &nodes[i]);
    const gf_node *root = &nodes[count - 1];
    if (GF_INPUT_COUNT + root->needs > GF_MAX_REGISTERS) {
        gf_error_set(err, "the expression is too intricate");
        return NULL;
    }
    gf_formula *formula = gf_alloc_zero(gf_formula_size(root->length), err);
    if (!formula)
        return NULL;
    formula->length = root->length;
    formula->registers = GF_INPUT_COUNT + root->needs;
    formula->result = register_of(root);
    for (int i = count - 1; i >= 0; i--) {
        if (nodes[i].input == GF_NO_INPUT)
            place(nodes, &nodes[i], formula);
        else
            formula->inputs |= 1u << nodes[i].input;
    }
    return formula;
}

float gf_apply(gf_function function, float a, float b, float c)
{
#define CASE(id, name, operands, cost, value)                                                      \
    case GF_F_##id:                                                                                \
        return value;

    switch (function) {
        GF_FUNCTIONS(CASE)
    default:
        return a;
    }
}

static float value_of(const gf_term *t, const float *registers)
{
    if (t->function == GF_F_CONSTANT)
        return t->constant;
    return gf_apply(t->function, registers[t->from[0]], registers[t->from[1]],
                    registers[t->from[2]]);
}

float gf_formula_run(const gf_formula *formula, float *registers)
{
    for (const gf_term *t = formula->terms; t < formula->terms + formula->length; t++)
        registers[t->to] = value_of(t, registers);
    return registers[formula->result];
}

float gf_formula_saving(const gf_formula *formula, float *registers)
{
    enum { PATIENCE = 8192 }; /* an orbit that lasts this long is taken to last for ever */
    float unspent = 0;
    for (const gf_term *t = formula->terms; t < formula->terms + formula->length; t++) {
        if (t->function != GF_F_MANDELBROT) {
            registers[t->to] = value_of(t, registers);
            continue;
        }
        const float limit = registers[t->from[2]];
        const float steps = gf_mandelbrot(registers[t->from[0]], registers[t->from[1]],
                                          (int)GF_MIN(limit, PATIENCE));
        registers[t->to] = steps < PATIENCE ? steps : limit;
        unspent += limit - registers[t->to];
    }
    return unspent * gf_function_infos[GF_F_MANDELBROT].cost;
}
