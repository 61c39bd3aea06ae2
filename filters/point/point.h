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

#include "filters/expr/elementary.h"
#include "filters/plan.h"

GF_BEGIN_C

enum { GF_RED, GF_GREEN, GF_BLUE, GF_ALPHA, GF_OPAQUE };

typedef enum gf_opcode {
    GF_OP_PICK, /* channel c becomes channel arg[c], or GF_OPAQUE */
    GF_OP_GRAY,
    GF_OP_DEPTH,   /* to the depth in arg[0] */
    GF_OP_FLATTEN, /* onto the colour in arg[] */
    GF_OP_INVERT,
    GF_OP_LOOKUP, /* colour c goes through the table that starts at byte arg[c] of the step's */
    GF_OP_CURVE,  /* floats only: colours go through curve arg[0], with parameters after it */
    GF_OP_MATRIX, /* three rows of three weights and an offset */
} gf_opcode;

typedef enum gf_curve { GF_THRESHOLD, GF_LEVELS, GF_SIGMOID, GF_STRETCH } gf_curve;

/*
 * A matrix for 8 bits is in fixed point, with the rounding in its offsets, and one more argument
 * that says whether every weight fits 16 bits. Others are floats.
 */
enum { GF_MATRIX_SHIFT = 12, GF_MATRIX_IS_SHORT = 12 };

typedef struct gf_instruction {
    gf_opcode opcode;
    gf_depth depth; /* of the samples that it is given */
    uint32_t arg[13];
} gf_instruction;

enum { GF_MAX_INSTRUCTIONS = 12 };

typedef struct gf_program {
    int length;
    gf_instruction code[GF_MAX_INSTRUCTIONS];
} gf_program;

GF_DECLARE_KERNELS(gf_point);
extern const gf_kernels gf_point_kernels;

/* Adds a step that runs `program`. */
gf_step *gf_plan_program(gf_plan *plan, const gf_program *program, gf_layout layout, gf_depth depth,
                         gf_error *err);

/* Adds a lookup for the caller to fill: one table for all colours, or red's, green's and blue's. */
gf_step *gf_plan_lookup(gf_plan *plan, int tables, gf_error *err);

/* A curve for floats, with the parameters of gf_apply_curve(). */
gf_instruction gf_curve_op(gf_curve curve, double a, double b, double c);

/* Fills a lookup's table with the curve's result for each level. */
void gf_tabulate(void *table, const gf_instruction *op, gf_depth depth);

/* Adds the curve itself for floats, and its table for integers. */
gf_step *gf_plan_curve(gf_plan *plan, gf_instruction op, gf_error *err);

/* Changes layout and depth, if they differ. Alpha that must go is flattened. */
bool gf_plan_convert(gf_plan *plan, gf_layout layout, gf_depth depth, gf_error *err);

/* Joins neighbouring steps that run programs. */
bool gf_plan_fuse(gf_plan *plan, gf_error *err);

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

/* 0.299, 0.587 and 0.114 in 65536ths. */
enum { GF_RED_WEIGHT = 19595, GF_GREEN_WEIGHT = 38470, GF_BLUE_WEIGHT = 7471 };

GF_INLINE uint32_t gf_gray_of(uint32_t red, uint32_t green, uint32_t blue, gf_depth depth)
{
    if (depth != GF_F32)
        return (GF_RED_WEIGHT * red + GF_GREEN_WEIGHT * green + GF_BLUE_WEIGHT * blue + 32768) >>
               16;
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

GF_INLINE uint32_t gf_invert(uint32_t sample, gf_depth depth)
{
    return depth == GF_F32 ? gf_canonical_bits(1.0f - gf_bits_float(sample))
                           : gf_full_sample(depth) - sample;
}

/* A table has an entry for each level. Floats go through one for 16 bits. */
GF_INLINE gf_depth gf_table_depth(gf_depth depth)
{
    return depth == GF_U8 ? GF_U8 : GF_U16;
}

GF_INLINE size_t gf_table_bytes(gf_depth depth)
{
    return gf_bin_count(depth) * gf_sample_bytes(gf_table_depth(depth));
}

/* Whether it is a lookup that treats all colours alike. */
GF_INLINE bool gf_has_one_table(const gf_instruction *op)
{
    return op->opcode == GF_OP_LOOKUP && op->arg[0] == op->arg[1] && op->arg[0] == op->arg[2];
}

GF_INLINE uint32_t gf_look_up(uint32_t sample, const uint8_t *table, gf_depth depth)
{
    const gf_depth stored = gf_table_depth(depth);
    return gf_change_depth(gf_load(table, gf_change_depth(sample, stored, depth), stored), depth,
                           stored);
}

/* On the 0 to 1 scale. Integer images use a table of these results. */
GF_INLINE float gf_apply_curve(float v, gf_curve curve, float a, float b, float c)
{
    switch (curve) {
    case GF_THRESHOLD:
        return v > a ? 1.0f : 0.0f;
    case GF_LEVELS:
        v = (v - a) / (b - a);
        return c == 1.0f ? v : (v < 0.0f ? -1.0f : 1.0f) * gf_pow(fabsf(v), c);
    case GF_STRETCH:
        return gf_to_unit(v, a, b);
    default:
        return gf_sigmoid(a * (v - b));
    }
}

GF_INLINE uint32_t gf_curve_sample(uint32_t sample, const uint32_t *arg, gf_curve curve)
{
    return gf_canonical_bits(gf_apply_curve(gf_bits_float(sample), curve, gf_bits_float(arg[1]),
                                            gf_bits_float(arg[2]), gf_bits_float(arg[3])));
}

/* Not yet saturated. */
GF_INLINE int gf_matrix_level(const uint32_t *row, uint32_t red, uint32_t green, uint32_t blue)
{
    return (int)(row[0] * red + row[1] * green + row[2] * blue + row[3]) >> GF_MATRIX_SHIFT;
}

GF_INLINE uint32_t gf_matrix_sample(const uint32_t *row, uint32_t red, uint32_t green,
                                    uint32_t blue, gf_depth depth)
{
    if (depth == GF_U8) {
        const int level = gf_matrix_level(row, red, green, blue);
        return GF_CLAMP(level, 0, 255);
    }
    const float sum = gf_bits_float(row[0]) * gf_value_of(red, depth) +
                      gf_bits_float(row[1]) * gf_value_of(green, depth) +
                      gf_bits_float(row[2]) * gf_value_of(blue, depth);
    return gf_sample_of(sum + gf_bits_float(row[3]), depth);
}

GF_END_C

#endif
