/*
 * Operations that map each pixel on its own are short programs for one small machine. Joining
 * programs is how neighbouring steps become a single pass over memory.
 *
 * The machine holds red, green, blue and alpha as stored samples. Grey is loaded into all three
 * colours and stored from red; missing alpha is loaded as opaque. Every instruction leaves valid
 * samples, and a program leaves what loading its output would give, so joining changes no result.
 */
#ifndef GF_FILTERS_POINT_H
#define GF_FILTERS_POINT_H

#include "filters/plan.h"

GF_BEGIN_C

enum { GF_RED, GF_GREEN, GF_BLUE, GF_ALPHA, GF_OPAQUE };

typedef enum gf_opcode {
    GF_OP_PICK, /* each channel becomes channel sample[c], or GF_OPAQUE */
    GF_OP_GRAY,
    GF_OP_DEPTH,   /* to the depth in sample[0] */
    GF_OP_FLATTEN, /* onto the colour in sample[] */
} gf_opcode;

typedef struct gf_instruction {
    gf_opcode opcode;
    gf_depth depth; /* of the samples that it is given */
    uint32_t sample[4];
} gf_instruction;

enum { GF_MAX_INSTRUCTIONS = 12 };

typedef struct gf_program {
    int length;
    gf_instruction code[GF_MAX_INSTRUCTIONS];
} gf_program;

GF_DECLARE_KERNELS(gf_point);

/* Adds a step that runs `program`. */
gf_step *gf_plan_program(gf_plan *plan, const gf_program *program, gf_layout layout, gf_depth depth,
                         gf_error *err);

/* Changes layout and depth, if they differ. Alpha that must go is flattened. */
bool gf_plan_convert(gf_plan *plan, gf_layout layout, gf_depth depth, gf_error *err);

/* Where `layout` stores a channel; -1 for alpha that it lacks. */
GF_INLINE int gf_channel_position(gf_layout layout, int channel)
{
    if (channel == GF_ALPHA)
        return gf_has_alpha(layout) ? gf_colors(layout) : -1;
    return gf_colors(layout) == 1 ? 0 : gf_is_bgr(layout) ? 2 - channel : channel;
}

/* The channel that `layout` stores at a position. */
GF_INLINE int gf_stored_channel(gf_layout layout, int position)
{
    return position == gf_colors(layout) ? GF_ALPHA : gf_channel_position(layout, position);
}

GF_INLINE uint32_t gf_gray_of(uint32_t red, uint32_t green, uint32_t blue, gf_depth depth)
{
    if (depth != GF_F32) /* 0.299, 0.587 and 0.114 in 65536ths */
        return (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16;
    /* Around green, so that a pixel that is already grey stays as it is. */
    const float r = gf_bits_float(red), g = gf_bits_float(green), b = gf_bits_float(blue);
    const float near_green = g + (0.299f * (r - g) + 0.114f * (b - g));
    const float plain = 0.299f * r + 0.587f * g + 0.114f * b;
    return gf_canonical_bits(fabsf(near_green) < INFINITY ? near_green : plain);
}

GF_INLINE uint32_t gf_change_depth(uint32_t sample, gf_depth to, gf_depth from)
{
    if (from == to)
        return sample;
    if (to == GF_F32)
        return gf_float_bits(gf_value_of(sample, from) / gf_full_value(from));
    if (from == GF_F32)
        return gf_sample_of(gf_bits_float(sample) * gf_full_value(to), to);
    return to == GF_U16 ? 257 * sample : (255 * sample + 32895) >> 16; /* round(v / 257) */
}

GF_INLINE uint32_t gf_flatten(uint32_t color, uint32_t alpha, uint32_t background, gf_depth depth)
{
    const uint32_t full = gf_full_sample(depth);
    if (depth != GF_F32)
        return (color * alpha + background * (full - alpha) + full / 2) / full;
    const float a = gf_bits_float(alpha), shown = a == 0.0f ? 0.0f : gf_bits_float(color) * a;
    return gf_canonical_bits(shown + gf_bits_float(background) * (1.0f - a));
}

GF_END_C

#endif
