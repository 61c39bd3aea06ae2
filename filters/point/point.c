#include "filters/point/point.h"

/* What channel `c` of pixel `v` becomes. */
static uint32_t evaluate(const gf_instruction *op, const uint8_t *table, const uint32_t *v, int c)
{
    const bool color = c != GF_ALPHA;
    const uint32_t opaque = gf_full_sample(op->depth);
    switch (op->opcode) {
    case GF_OP_PICK:
        return op->arg[c] == GF_OPAQUE ? opaque : v[op->arg[c]];
    case GF_OP_GRAY:
        return color ? gf_gray_of(v[GF_RED], v[GF_GREEN], v[GF_BLUE], op->depth) : v[c];
    case GF_OP_DEPTH:
        return gf_change_depth(v[c], (gf_depth)op->arg[0], op->depth);
    case GF_OP_FLATTEN:
        return color ? gf_flatten(v[c], v[GF_ALPHA], op->arg[c], op->depth) : opaque;
    case GF_OP_INVERT:
        return color ? gf_invert(v[c], op->depth) : v[c];
    case GF_OP_LOOKUP:
        return color ? gf_look_up(v[c], table + op->arg[c], op->depth) : v[c];
    case GF_OP_CURVE:
        return color ? gf_curve_sample(v[c], op->arg, (gf_curve)op->arg[0]) : v[c];
    default:
        return color ? gf_matrix_sample(op->arg + 4 * c, v[GF_RED], v[GF_GREEN], v[GF_BLUE],
                                        op->depth)
                     : v[c];
    }
}

static void execute(const gf_instruction *op, const uint8_t *table, uint32_t v[4])
{
    const uint32_t old[] = {v[0], v[1], v[2], v[3]};
    for (int c = 0; c < 4; c++)
        v[c] = evaluate(op, table, old, c);
}

void gf_point_ref(const gf_call *call)
{
    const gf_program *program = call->step->args;
    const gf_shape in = call->in.shape, out = call->out.shape;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        for (int x = 0; x < out.width; x++) {
            const uint8_t *from = gf_row(&call->in, y) + x * gf_pixel_bytes(in);
            uint8_t *to = gf_row(&call->out, y) + x * gf_pixel_bytes(out);
            uint32_t v[4];
            for (int c = 0; c < 4; c++) {
                const int position = gf_channel_position(in.layout, c);
                v[c] = position < 0 ? gf_full_sample(in.depth) : gf_load(from, position, in.depth);
            }
            for (int i = 0; i < program->length; i++)
                execute(&program->code[i], call->table, v);
            for (int position = 0; position < gf_channels(out.layout); position++)
                gf_store(to, position, out.depth, v[gf_stored_channel(out.layout, position)]);
        }
    }
}

const gf_kernels gf_point_kernels = {GF_KERNELS(gf_point)};

gf_step *gf_plan_program(gf_plan *plan, const gf_program *program, gf_layout layout, gf_depth depth,
                         gf_error *err)
{
    const gf_shape out = {plan->shape.width, plan->shape.height, layout, depth};
    gf_step *step = gf_plan_add(plan, &gf_point_kernels, out, program, sizeof *program, err);
    if (step)
        step->cost = 0.15f + 0.1f * (float)program->length;
    return step;
}

gf_step *gf_plan_lookup(gf_plan *plan, int tables, gf_error *err)
{
    const gf_depth depth = plan->shape.depth;
    const uint32_t size = gf_table_bytes(depth), apart = tables > 1 ? size : 0;
    const gf_program program = {1, {{GF_OP_LOOKUP, depth, {0, apart, 2 * apart}}}};
    gf_step *step = gf_plan_program(plan, &program, plan->shape.layout, depth, err);
    return step && gf_step_add_table(step, (size_t)tables * size, err) ? step : NULL;
}

gf_instruction gf_curve_op(gf_curve curve, double a, double b, double c)
{
    return (gf_instruction){
        GF_OP_CURVE,
        GF_F32,
        {curve, gf_float_bits((float)a), gf_float_bits((float)b), gf_float_bits((float)c)}};
}

void gf_tabulate(void *table, const gf_instruction *op, gf_depth depth)
{
    for (int level = 0; level < gf_bin_count(depth); level++) {
        const uint32_t result =
            gf_curve_sample(gf_change_depth(level, GF_F32, depth), op->arg, (gf_curve)op->arg[0]);
        gf_store(table, level, depth, gf_change_depth(result, depth, GF_F32));
    }
}

gf_step *gf_plan_curve(gf_plan *plan, gf_instruction op, gf_error *err)
{
    const gf_shape shape = plan->shape;
    gf_step *step = shape.depth == GF_F32
                        ? gf_plan_program(plan, &(gf_program){1, {op}}, shape.layout, GF_F32, err)
                        : gf_plan_lookup(plan, 1, err);
    if (step && step->table)
        gf_tabulate(step->table, &op, shape.depth);
    else if (step && (op.arg[0] == GF_LEVELS || op.arg[0] == GF_SIGMOID))
        step->cost = op.arg[0] == GF_LEVELS ? 24 : 3;
    return step;
}
