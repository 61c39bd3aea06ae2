#include "filters/tensor/tensor.h"

void gf_tensor_ref(const gf_call *call)
{
    const gf_view *out = &call->out;
    for (int y = out->top; y < out->bottom; y++)
        for (int i = 0; i < gf_row_samples(out->shape); i++)
            gf_store(gf_row(out, y), i, out->shape.depth,
                     gf_tensor_element(&call->in, call->table, gf_makes_planes(call->step), i, y));
}

uint16_t gf_half_of(float value)
{
    enum { SIGN = 0x8000, HALF_INFINITY = 0x7C00, DROPPED = 13, REBIAS = (127 - 15) << 23 };
    const float size = fabsf(value);
    const uint32_t sign = gf_float_bits(value) >> 16 & SIGN, bits = gf_float_bits(size) - REBIAS;
    if (size < 0x1p-14f)
        return (uint16_t)(sign | (uint32_t)rintf(size * 0x1p24f));
    const uint32_t rounded = (bits + (1 << (DROPPED - 1)) - 1 + (bits >> DROPPED & 1)) >> DROPPED;
    return (uint16_t)(sign | GF_MIN(rounded, HALF_INFINITY));
}

/* The operations, and their order, are those of torchvision's ToTensor and Normalize. */
static uint32_t element_for(const gf_tensor_format *format, int channel, int level)
{
    if (format->image.depth == GF_U8)
        return level;
    const float value = ((float)level / 255 - format->mean[channel]) / format->deviation[channel];
    return format->image.depth == GF_U16 ? gf_half_of(value) : gf_float_bits(value);
}

gf_shape gf_tensor_shape(const gf_tensor_format *format)
{
    const gf_shape image = format->image;
    const int rows = image.height * gf_channels(image.layout);
    return format->planar ? (gf_shape){image.width, rows, GF_GRAY, image.depth} : image;
}

bool gf_plan_tensor(gf_plan *plan, const gf_tensor_format *format, gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_tensor)};
    const gf_shape in = plan->shape, wanted = format->image, out = gf_tensor_shape(format);
    const int channels = gf_channels(wanted.layout);
    if (!gf_same_shape(in, (gf_shape){wanted.width, wanted.height, wanted.layout, GF_U8}))
        return gf_fail(err, "it comes out as %dx%d %s, but the batch's images are %dx%d %s",
                       in.width, in.height, gf_layout_names[in.layout], wanted.width, wanted.height,
                       gf_layout_names[wanted.layout]);
    if (gf_same_shape(in, out))
        return true;

    gf_step *step = gf_plan_add(plan, &kernels, out, NULL, 0, err);
    uint32_t *table =
        step ? gf_step_add_table(step, sizeof *table * channels * GF_TENSOR_LEVELS, err) : NULL;
    if (!table)
        return false;
    for (int i = 0; i < channels * GF_TENSOR_LEVELS; i++)
        table[i] = element_for(format, i / GF_TENSOR_LEVELS, i % GF_TENSOR_LEVELS);
    step->whole_input = gf_makes_planes(step);
    step->cost = 0.4f;
    return true;
}
