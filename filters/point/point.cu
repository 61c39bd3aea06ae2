// A thread keeps a few groups of pixels in registers and runs the program on them. Every branch on
// format or opcode is uniform, and shared by all of those pixels.
#include "filters/point/point.cuh"

namespace
{

using namespace gf;

constexpr int GROUPS = 2, PIXELS = GROUPS * GROUP;

template <class Body>
__device__ void on_depth(gf_depth depth, Body body)
{
    if (depth == GF_U8)
        body(Constant<GF_U8>());
    else if (depth == GF_U16)
        body(Constant<GF_U16>());
    else
        body(Constant<GF_F32>());
}

template <class Body>
__device__ void on_format(gf_shape shape, Body body)
{
    on_depth(shape.depth, [&](auto depth) {
        on_layout(shape.layout, [&](auto layout) { body(layout, depth); });
    });
}

struct Pixels {
    uint32_t v[PIXELS][4];

    template <class Body>
    __device__ void each(Body body)
    {
#pragma unroll
        for (int k = 0; k < PIXELS; k++)
            body(v[k]);
    }

    __device__ void swap_red_and_blue()
    {
        each([](uint32_t *p) {
            const uint32_t red = p[GF_RED];
            p[GF_RED] = p[GF_BLUE];
            p[GF_BLUE] = red;
        });
    }
};

template <gf_layout LAYOUT, gf_depth DEPTH>
__device__ void load_pixels(Pixels &pixels, const uint8_t *row, int width)
{
    constexpr int CHANNELS = LAYOUT + 1, BYTES = CHANNELS << DEPTH;
    Words<BYTES> words[GROUPS];
#pragma unroll
    for (int g = 0; g < GROUPS; g++)
        words[g] = load<BYTES>(row + (group_start<GROUPS>(g) < width ? group_start<GROUPS>(g) : 0) *
                                         BYTES);
#pragma unroll
    for (int i = 0; i < PIXELS * 4; i++) {
        const int k = i / 4, position = gf_channel_position(LAYOUT, i % 4);
        pixels.v[k][i % 4] =
            position < 0 ? gf_full_sample(DEPTH)
                         : words[k / GROUP].template sample<DEPTH>(k % GROUP * CHANNELS + position);
    }
}

template <gf_layout LAYOUT, gf_depth DEPTH>
__device__ void store_pixels(const Pixels &pixels, uint8_t *row, int width, Stage<16> &stage)
{
    constexpr int CHANNELS = LAYOUT + 1, BYTES = CHANNELS << DEPTH;
#pragma unroll
    for (int g = 0; g < GROUPS; g++) {
        const auto words = pack<BYTES, DEPTH>([&](int i) {
            return pixels.v[g * GROUP + i / CHANNELS][gf_stored_channel(LAYOUT, i % CHANNELS)];
        });
        store_together(row, group_start<GROUPS>(g) * BYTES, width * BYTES, words, stage);
    }
}

// Registers cannot be indexed, so each source is a branch.
__device__ void pick(Pixels &pixels, const gf_instruction &op)
{
    const Pixels old = pixels;
#pragma unroll
    for (int c = 0; c < 4; c++) {
        const auto take = [&](int source) {
#pragma unroll
            for (int k = 0; k < PIXELS; k++)
                pixels.v[k][c] = source == GF_OPAQUE ? gf_full_sample(op.depth) : old.v[k][source];
        };
#pragma unroll
        for (int source = 0; source <= GF_OPAQUE; source++)
            if (source != c && op.arg[c] == uint32_t(source))
                take(source);
    }
}

template <gf_depth DEPTH>
__device__ void convert(Pixels &pixels, const gf_instruction &op)
{
    switch (op.opcode) {
    case GF_OP_GRAY:
        return pixels.each(
            [](uint32_t *p) { p[0] = p[1] = p[2] = gf_gray_of(p[0], p[1], p[2], DEPTH); });
    case GF_OP_DEPTH:
        return on_depth(gf_depth(op.arg[0]), [&](auto to) {
            pixels.each([](uint32_t *p) {
                for (int c = 0; c < 4; c++)
                    p[c] = gf_change_depth(p[c], decltype(to)::value, DEPTH);
            });
        });
    default:
        return pixels.each([&](uint32_t *p) {
            for (int c = 0; c < 3; c++)
                p[c] = gf_flatten(p[c], p[GF_ALPHA], op.arg[c], DEPTH);
            p[GF_ALPHA] = gf_full_sample(DEPTH);
        });
    }
}

// One copy, rather than one for each sample that a thread holds.
__device__ __noinline__ uint32_t apply_curve(uint32_t sample, const uint32_t *arg)
{
    return gf_curve_sample(sample, arg, gf_curve(arg[0]));
}

template <gf_depth DEPTH>
__device__ void recolor(Pixels &pixels, const gf_instruction &op, const uint8_t *table)
{
    switch (op.opcode) {
    case GF_OP_INVERT:
        return pixels.each([](uint32_t *p) {
            for (int c = 0; c < 3; c++)
                p[c] = gf_invert(p[c], DEPTH);
        });
    case GF_OP_LOOKUP:
    case GF_OP_CURVE:
        return pixels.each([&](uint32_t *p) {
            for (int c = 0; c < 3; c++)
                p[c] = DEPTH == GF_F32 && op.opcode == GF_OP_CURVE
                           ? apply_curve(p[c], op.arg)
                           : gf_look_up(p[c], table + op.arg[c], DEPTH);
        });
    default:
        return pixels.each([&](uint32_t *p) {
            const uint32_t red = p[GF_RED], green = p[GF_GREEN], blue = p[GF_BLUE];
            for (int c = 0; c < 3; c++)
                p[c] = gf_matrix_sample(op.arg + 4 * c, red, green, blue, DEPTH);
        });
    }
}

// Plain conversions get a kernel of their own, which needs fewer registers.
template <bool RECOLORS>
struct Program : Groupable<POINT_THREADS> {
    gf_view in, out;
    const uint8_t *table;
    gf_program program;

    __device__ void operator()() const
    {
        __shared__ Stage<16> stages[POINT_THREADS / WARP];
        const int y = out.top + blockIdx.y, width = out.shape.width;
        Pixels pixels;

        on_format(in.shape, [&](auto layout, auto depth) {
            load_pixels<layout.value, depth.value>(pixels, gf_row(&in, y), width);
        });
        if (gf_is_bgr(in.shape.layout))
            pixels.swap_red_and_blue();
        for (int i = 0; i < program.length; i++) {
            const gf_instruction &op = program.code[i];
            if (op.opcode == GF_OP_PICK)
                pick(pixels, op);
            else if (RECOLORS && op.opcode >= GF_OP_INVERT)
                on_depth(op.depth, [&](auto depth) { recolor<depth.value>(pixels, op, table); });
            else
                on_depth(op.depth, [&](auto depth) { convert<depth.value>(pixels, op); });
        }
        if (gf_is_bgr(out.shape.layout))
            pixels.swap_red_and_blue();
        on_format(out.shape, [&](auto layout, auto depth) {
            store_pixels<layout.value, depth.value>(pixels, gf_row(&out, y), width,
                                                    stages[threadIdx.x / WARP]);
        });
    }
};

} // namespace

void gf_point_cuda(const gf_call *call)
{
    const auto &program = args_of<gf_program>(call);
    bool bytes = call->in.shape.depth == GF_U8, recolors = false;
    for (int i = 0; i < program.length; i++) {
        bytes &= program.code[i].opcode != GF_OP_DEPTH;
        recolors |= program.code[i].opcode >= GF_OP_INVERT;
    }
    if (bytes)
        return launch_byte_program(call);
    with_constant<false, true>(recolors, [&](auto constant) {
        launch_groupable(
            call, grid_over(call, call->out.shape.width, POINT_THREADS * PIXELS),
            Program<constant>{
                {}, call->in, call->out, static_cast<const uint8_t *>(call->table), program});
    });
}
