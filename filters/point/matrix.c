#include "filters/point/matrix.h"

#include "core/scan.h"
#include "filters/op.h"
#include "filters/range/range.h"

/* Keeps an 8-bit row's fixed-point sum inside an int. */
enum { MAX_WEIGHT = 100 };

static bool scan_separator(const char **text, char separator)
{
    *text += strspn(*text, " \t\r\n");
    return gf_scan_char(text, separator);
}

/* A number, a fraction or a percentage. On failure, `text` is left where it starts. */
static bool scan_weight(const char **text, double *weight)
{
    const char *at = *text += strspn(*text, " \t\r\n");
    const bool percentage = gf_scan_sample(&at, weight) && at[-1] == '%';
    at = percentage ? at : *text;
    if (!(percentage || gf_scan_fraction(&at, weight)) || !(fabs(*weight) <= MAX_WEIGHT))
        return false;
    *text = at;
    return true;
}

/* Returns what was expected at `text`, or NULL if all is well. */
static const char *scan_rows(const char **text, double rows[3][4])
{
    for (int r = 0; r < 3; r++) {
        int count = 0;
        do {
            if (!scan_weight(text, &rows[r][count++]))
                return "a number from -100 to 100";
        } while (count < 4 && scan_separator(text, ','));
        if (count < 3)
            return "',' and another weight";
        if (!scan_separator(text, ';') && r < 2)
            return "';' and another row";
    }
    return scan_separator(text, '\0') ? NULL : "the end, after three rows";
}

gf_instruction gf_matrix_op(double rows[3][4], gf_depth depth)
{
    gf_instruction op = {.opcode = GF_OP_MATRIX, .depth = depth};
    for (int i = 0; i < 12; i++) {
        const bool offset = i % 4 == 3;
        const double value = rows[i / 4][i % 4] * (offset ? gf_full_value(depth) : 1);
        op.arg[i] = depth == GF_U8
                        ? (uint32_t)lround((value + offset * 0.5) * (1 << GF_MATRIX_SHIFT))
                        : gf_float_bits((float)value);
    }
    op.arg[GF_MATRIX_IS_SHORT] = true;
    for (int i = 0; i < 12; i++)
        op.arg[GF_MATRIX_IS_SHORT] &= i % 4 == 3 || op.arg[i] + 32768 < 65536;
    return op;
}

static bool plan_matrix(gf_plan *plan, const gf_value *values, gf_error *err)
{
    double rows[3][4] = {{0}};
    const char *text = values[0].text, *expected = scan_rows(&text, rows);
    if (expected) {
        gf_error_set(err, "--rows: column %td: expected %s", text - values[0].text + 1, expected);
        return !strchr(values[0].text, '.') && gf_suspect_commas(err, values[0].text);
    }

    const gf_shape shape = plan->shape;
    const gf_program program = {
        gf_colors(shape.layout) == 1 ? 2 : 1,
        {gf_matrix_op(rows, shape.depth), {.opcode = GF_OP_GRAY, .depth = shape.depth}}};
    bool saturates = true;
    for (int r = 0; r < 3; r++)
        saturates &= gf_offset_saturates(rows[r][3], rows[r], 3) && rows[r][3] * rows[0][3] > 0;
    return gf_plan_program(plan, &program, shape.layout, shape.depth, err) &&
           (!saturates || gf_plan_large_offset(plan, "an offset of", rows[0][3], err));
}

const gf_op gf_op_matrix = {
    .name = "matrix",
    .summary = "Transform colours with a matrix",
    .details = "The rows give the new red, green and blue. Each has weights for red, green and "
               "blue, and may add an offset, in which 1 is white. A grey image stays grey: it "
               "gets the grey of the result. Alpha is copied. Within 1 level.",
    .params =
        (const gf_param[]){{"rows", GF_PARAM_TEXT, "'a,b,c,d;...'",
                            "Three rows of numbers, fractions or percentages, from -100 to 100.",
                            .required = true, .unit = GF_SAMPLE_VALUE},
                           {0}},
    .examples = (const char *const[]){"--rows '.39,.77,.19;.35,.69,.17;.27,.53,.13'",
                                      "--rows '-1,0,0,1; 1/3,1/3,1/3,-0.2; 100,100,-100,-50'",
                                      "--rows '-8,7.9,0,.5; 0,1,0; 2,-1.5,.1'", NULL},
    .plan = plan_matrix,
};
