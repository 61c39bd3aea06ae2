#include "filters/point/point.h"

static void execute(const gf_instruction *op, uint32_t v[4])
{
    const uint32_t old[] = {v[0], v[1], v[2], v[3], gf_full_sample(op->depth)};
    for (int c = 0; c < 4; c++) {
        const bool color = c != GF_ALPHA;
        switch (op->opcode) {
        case GF_OP_PICK:
            v[c] = old[op->sample[c]];
            break;
        case GF_OP_GRAY:
            v[c] = color ? gf_gray_of(old[GF_RED], old[GF_GREEN], old[GF_BLUE], op->depth) : old[c];
            break;
        case GF_OP_DEPTH:
            v[c] = gf_change_depth(old[c], (gf_depth)op->sample[0], op->depth);
            break;
        case GF_OP_FLATTEN:
            v[c] = color ? gf_flatten(old[c], old[GF_ALPHA], op->sample[c], op->depth)
                         : old[GF_OPAQUE];
            break;
        }
    }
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
                execute(&program->code[i], v);
            for (int position = 0; position < gf_channels(out.layout); position++)
                gf_store(to, position, out.depth, v[gf_stored_channel(out.layout, position)]);
        }
    }
}

static const gf_kernels kernels = {GF_KERNELS(gf_point)};

gf_step *gf_plan_program(gf_plan *plan, const gf_program *program, gf_layout layout, gf_depth depth,
                         gf_error *err)
{
    const gf_shape out = {plan->shape.width, plan->shape.height, layout, depth};
    gf_step *step = gf_plan_add(plan, &kernels, out, program, sizeof *program, err);
    if (step)
        step->cost = 0.15f + 0.1f * (float)program->length;
    return step;
}
