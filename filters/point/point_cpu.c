/* Runs a program on a batch of pixels at a time, in a plane a channel, so that it vectorises. */
#include "core/unroll.h"
#include "filters/planes.h"
#include "filters/rows.h"

GF_INLINE void fill_opaque(uint32_t *plane, int count, gf_depth depth)
{
    for (int x = 0; x < count; x++)
        plane[x] = gf_full_sample(depth);
}

static void pick(gf_planes *p, const gf_instruction *op, int count)
{
    const gf_planes old = *p;
    for (int c = 0; c < 4; c++) {
        if (op->arg[c] == GF_OPAQUE)
            fill_opaque(p->v[c], count, op->depth);
        else
            memcpy(p->v[c], old.v[op->arg[c]], sizeof p->v[c]);
    }
}

GF_INLINE void change_depth(gf_planes *p, int count, gf_depth from, gf_depth to)
{
    for (int c = 0; c < 4; c++)
        for (int x = 0; x < count; x++)
            p->v[c][x] = gf_change_depth(p->v[c][x], to, from);
}

GF_INLINE void curve_plane(uint32_t *restrict plane, const uint32_t *arg, int count, gf_curve curve)
{
    for (int x = 0; x < count; x++)
        plane[x] = gf_curve_sample(plane[x], arg, curve);
}

static void apply_curve(uint32_t *plane, const uint32_t *arg, int count)
{
    if (arg[0] == GF_THRESHOLD)
        curve_plane(plane, arg, count, GF_THRESHOLD);
    else if (arg[0] == GF_LEVELS)
        curve_plane(plane, arg, count, GF_LEVELS);
    else if (arg[0] == GF_STRETCH)
        curve_plane(plane, arg, count, GF_STRETCH);
    else
        curve_plane(plane, arg, count, GF_SIGMOID);
}

GF_INLINE void multiply(gf_planes *restrict p, const uint32_t *rows, int count, gf_depth depth)
{
    for (int x = 0; x < count; x++) {
        const uint32_t red = p->v[GF_RED][x], green = p->v[GF_GREEN][x], blue = p->v[GF_BLUE][x];
        for (int c = 0; c < 3; c++)
            p->v[c][x] = gf_matrix_sample(rows + 4 * c, red, green, blue, depth);
    }
}

GF_INLINE void execute(gf_planes *restrict p, const gf_instruction *op, const uint8_t *table,
                       int count, gf_depth depth)
{
    uint32_t(*v)[GF_BATCH] = p->v;
    switch (op->opcode) {
    case GF_OP_PICK:
        pick(p, op, count);
        break;
    case GF_OP_GRAY:
        for (int x = 0; x < count; x++)
            v[0][x] = v[1][x] = v[2][x] = gf_gray_of(v[0][x], v[1][x], v[2][x], depth);
        break;
    case GF_OP_DEPTH:
        GF_WITH_DEPTH(op->arg[0], change_depth, p, count, depth);
        break;
    case GF_OP_FLATTEN:
        for (int c = 0; c < 3; c++)
            for (int x = 0; x < count; x++)
                v[c][x] = gf_flatten(v[c][x], v[GF_ALPHA][x], op->arg[c], depth);
        fill_opaque(v[GF_ALPHA], count, depth);
        break;
    case GF_OP_INVERT:
        for (int c = 0; c < 3; c++)
            for (int x = 0; x < count; x++)
                v[c][x] = gf_invert(v[c][x], depth);
        break;
    case GF_OP_LOOKUP:
        for (int c = 0; c < 3; c++)
            for (int x = 0; x < count; x++)
                v[c][x] = gf_look_up(v[c][x], table + op->arg[c], depth);
        break;
    case GF_OP_CURVE:
        for (int c = 0; c < 3; c++)
            apply_curve(v[c], op->arg, count);
        break;
    case GF_OP_MATRIX:
        multiply(p, op->arg, count, depth);
        break;
    }
}

/* The commonest program, one table for every byte, needs no planes. */
static bool is_byte_lookup(const gf_program *program, gf_shape in, gf_shape out)
{
    const gf_instruction *op = program->code;
    return program->length == 1 && gf_has_one_table(op) && op->depth == GF_U8 &&
           in.layout == out.layout;
}

static void look_up_bytes(const gf_call *call, const uint8_t *table)
{
    const int samples = gf_row_samples(call->in.shape);
    for (int y = call->out.top; y < call->out.bottom; y++) {
        const uint8_t *from = gf_row(&call->in, y);
        uint8_t *restrict to = gf_row(&call->out, y);
        GF_UNROLL(8)
        for (int i = 0; i < samples; i++)
            to[i] = table[from[i]];
        gf_copy_alpha(to, from, call->in.shape);
    }
}

void GF_ISA_NAME(gf_point_cpu)(const gf_call *call)
{
    const gf_program *program = call->step->args;
    const gf_shape in = call->in.shape, out = call->out.shape;
    if (is_byte_lookup(program, in, out)) {
        look_up_bytes(call, (const uint8_t *)call->table + program->code[0].arg[0]);
        return;
    }
    gf_planes p;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        for (int x = 0; x < out.width; x += GF_BATCH) {
            const int count = GF_MIN(GF_BATCH, out.width - x);
            gf_load_planes(&p, &call->in, x, y, count);
            gf_complete_planes(&p, in, count);
            for (const gf_instruction *op = program->code; op < program->code + program->length;
                 op++)
                GF_WITH_DEPTH(op->depth, execute, &p, op, call->table, count);
            gf_store_planes(&p, &call->out, x, y, count);
        }
    }
}
