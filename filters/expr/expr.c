#include "filters/expr/expr.h"

#include "core/memory.h"
#include "filters/op.h"
#include "filters/point/point.h"
#include "filters/second.h"
#include "filters/tile.h"

static float interpret(const void *formula, float *registers)
{
    return gf_formula_run(formula, registers);
}

void gf_expr_ref(const gf_call *call)
{
    const gf_axes *axes = call->step->args;
    const gf_expr_kind kind = gf_expr_kind_of(call->step);
    float registers[GF_MAX_REGISTERS] = {0};
    for (int y = call->out.top; y < call->out.bottom; y++) {
        const uint8_t *in = kind.in_channels ? gf_row(&call->in, y) : NULL;
        const uint8_t *with = kind.with_channels ? gf_row(&call->with, y) : NULL;
        for (int x = 0; x < call->out.shape.width; x++) {
            registers[GF_IN_X] = gf_coordinate(axes->x, x);
            registers[GF_IN_Y] = gf_coordinate(axes->y, y);
            gf_expr_pixel(gf_row(&call->out, y), in, with, x, kind, interpret, call->table,
                          registers);
        }
    }
}

/* A middle is a whole number or a half, so coordinates stay exactly what they were. */
static bool cut_tile(gf_tile *tile, gf_error *err)
{
    gf_axes *axes = gf_tile_own_args(tile, sizeof *axes, err);
    if (!axes)
        return false;
    axes->x.middle -= tile->out.x.start;
    axes->y.middle -= tile->out.y.start;
    return true;
}

static const gf_kernels kernels = {
    GF_KERNELS(gf_expr),
    .tile = cut_tile,
#ifdef GF_HAVE_CUDA
    .prepare = gf_expr_prepare,
    .release = gf_expr_release,
#endif
};

gf_step *gf_plan_formula(gf_plan *plan, gf_shape out, const char *text,
                         const gf_variable *variables, gf_axes axes, gf_error *err)
{
    gf_formula *formula = gf_formula_parse(text, variables, err);
    gf_step *step = formula ? gf_plan_add(plan, &kernels, out, &axes, sizeof axes, err) : NULL;
    if (!step) {
        free(formula);
        return NULL;
    }
    step->table = formula;
    step->table_size = gf_formula_size(formula->length);
    const int runs = gf_formula_runs(formula, out.layout);
    step->cost = 0.4f + formula->cost * (float)runs / (float)gf_channels(out.layout);
    return step;
}

enum { FORMULA, WITH };

static const gf_param params[] = {
    [FORMULA] = {"formula", GF_PARAM_TEXT, "F", "The new value of each colour sample.",
                 .required = true},
    [WITH] = {"with", GF_PARAM_IMAGE, "B", .help = "A second image, of the same size."},
    {0},
};

/* Alpha that the layout lacks is 1. */
static gf_variable channel(const char *name, gf_layout layout, int which)
{
    const int position = gf_channel_position(layout, which);
    return (gf_variable){name, position < 0 ? GF_NO_INPUT : GF_IN_CHANNEL + position,
                         .constant = 1};
}

/* A formula of the sample alone is a tone curve, which a table can hold for integers. */
static bool suits_a_table(const gf_step *step)
{
    const gf_formula *formula = step->table;
    const double samples = (double)gf_image_samples(step->in);
    return formula->inputs == 1 << GF_IN_SAMPLE && step->in.depth != GF_F32 &&
           samples >= 256.0 * gf_bin_count(step->in.depth);
}

static bool replace_with_table(gf_plan *plan, gf_error *err)
{
    const int index = plan->count - 1;
    const gf_depth depth = plan->shape.depth;
    const gf_step *lookup = gf_plan_lookup(plan, 1, err);
    if (!lookup)
        return false;
    float registers[GF_MAX_REGISTERS] = {0};
    for (int level = 0; level < gf_bin_count(depth); level++) {
        registers[GF_IN_SAMPLE] = (float)level / gf_full_value(depth);
        const float value = gf_formula_run(plan->steps[index].table, registers);
        gf_store(lookup->table, level, depth, gf_sample_of_unit(value, depth));
    }
    gf_plan_remove(plan, index);
    return true;
}

static bool plan_expr(gf_plan *plan, const gf_value *values, gf_error *err)
{
    const gf_value *second = &values[WITH];
    if (second->image &&
        !(gf_check_same_size(plan, second, err) && gf_plan_promote(plan, second, err)))
        return false;
    const gf_shape shape = plan->shape;
    const gf_variable variables[] = {
        {"v", .input = GF_IN_SAMPLE},
        channel("r", shape.layout, GF_RED),
        channel("g", shape.layout, GF_GREEN),
        channel("b", shape.layout, GF_BLUE),
        channel("a", shape.layout, GF_ALPHA),
        {"w", GF_IN_OTHER, .refusal = second->image ? NULL : "needs a second image, from --with"},
        {"x", .input = GF_IN_X},
        {"y", .input = GF_IN_Y},
        {"width", GF_NO_INPUT, .constant = (float)shape.width},
        {"height", GF_NO_INPUT, .constant = (float)shape.height},
        {0},
    };
    const gf_axes pixels = {{.step = 1}, {.step = 1}};
    gf_step *step = gf_plan_formula(plan, shape, values[FORMULA].text, variables, pixels, err);
    plan->rescaled |= shape.depth == GF_F32;
    if (step && suits_a_table(step))
        return replace_with_table(plan, err);
    if (step && second->image)
        gf_step_attach(step, second, gf_has_alpha(second->image->shape.layout));
    return step != NULL;
}

const gf_op gf_op_expr = {
    .name = "expr",
    .summary = "Compute each sample from a formula",
    .details = "The formula is in the language of field. It sees v (this sample), r, g, b and a "
               "(this pixel) and w (B's sample), all from 0 to 1; x and y, which count pixels from "
               "0 at the top left; and width and height. Alpha is copied. Computed in float, with "
               "the same result on every device.",
    .params = params,
    .examples =
        (const char *const[]){
            "--formula 'v * (1 - 2.2 * ((x/width - 0.5)^2 + (y/height - 0.5)^2))'",
            "--formula 'r > g ? b * a : sin(x + y)'",
            "--formula 'v < 0.5 ? 2*v*w : abs(v - w)^g' --with other.png", "--formula v", NULL},
    .plan = plan_expr,
};
