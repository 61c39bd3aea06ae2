/* A user's expression, as straight-line code over a few float registers. */
#ifndef GF_FILTERS_EXPR_FORMULA_H
#define GF_FILTERS_EXPR_FORMULA_H

#include "filters/expr/functions.h"
#include "filters/expr/inputs.h"

GF_BEGIN_C

enum { GF_MAX_FORMULA_TEXT = 65536, GF_MAX_NESTING = 200, GF_MAX_ITERATIONS = 1000000 };

/* The inputs, which are never overwritten, and as many others as the longest text can need. */
enum { GF_MAX_REGISTERS = GF_INPUT_COUNT + 20 };

/* Eight bytes, which a GPU fetches at once. */
typedef struct __attribute__((aligned(8))) gf_term {
    uint16_t function, to; /* a gf_function, and a register */
    union {
        uint8_t from[3]; /* registers; 0 for operands that the function lacks */
        float constant;
    };
} gf_term;

typedef struct gf_formula {
    int length, registers, result;
    unsigned inputs; /* a bit for each that it reads */
    float cost;      /* nanoseconds of one CPU core */
    gf_term terms[];
} gf_formula;

/* A name that an operation offers, for an input or a constant. Tables end with a NULL name. */
typedef struct gf_variable {
    const char *name;
    gf_formula_input input;
    float constant;      /* if the input is GF_NO_INPUT */
    const char *refusal; /* why it cannot be used this time, if so */
} gf_variable;

/* The result is released with free(). An error names the column. */
gf_formula *gf_formula_parse(const char *text, const gf_variable *variables, gf_error *err);

GF_INLINE size_t gf_formula_size(int length)
{
    return sizeof(gf_formula) + length * sizeof(gf_term);
}

/* How many times it runs for each pixel. */
GF_INLINE int gf_formula_runs(const gf_formula *formula, gf_layout layout)
{
    return formula->inputs & GF_PER_COLOR_INPUTS ? gf_colors(layout) : 1;
}

float gf_apply(gf_function function, float a, float b, float c);

/* The first GF_INPUT_COUNT of the GF_MAX_REGISTERS hold the inputs. */
float gf_formula_run(const gf_formula *formula, float *registers);

/* How much less than its `cost` the formula takes on these inputs, as orbits escape early. */
float gf_formula_saving(const gf_formula *formula, float *registers);

GF_END_C

#endif
