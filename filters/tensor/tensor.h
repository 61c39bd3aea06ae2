/*
 * Stores an 8-bit image as a neural network takes it. Every sample goes through its channel's
 * table, which is made on the host, so devices cannot differ.
 *
 * The step's output stands for raw elements: GF_U16 for half floats, and one tall grey image for
 * planes.
 */
#ifndef GF_FILTERS_TENSOR_H
#define GF_FILTERS_TENSOR_H

#include "filters/plan.h"

GF_BEGIN_C

typedef struct gf_tensor_format {
    gf_shape image; /* what it takes; the depth is the elements' size */
    bool planar;
    float mean[4], deviation[4]; /* floats are (sample / 255 - mean) / deviation */
} gf_tensor_format;

gf_shape gf_tensor_shape(const gf_tensor_format *format);

/* Fails unless the plan's image has the format's size and number of channels, and 8 bits. */
bool gf_plan_tensor(gf_plan *plan, const gf_tensor_format *format, gf_error *err);

/* IEEE 754's binary16, rounded to the nearest, and ties to even. Not for NaN. */
uint16_t gf_half_of(float value);

GF_DECLARE_KERNELS(gf_tensor);

enum { GF_TENSOR_LEVELS = 256 }; /* a channel's entries in the table, of 32 bits each */

/* Element `i` of output row `y`. */
GF_INLINE uint32_t gf_tensor_element(const gf_view *in, const void *table, bool planar, int i,
                                     int y)
{
    const int channels = gf_channels(in->shape.layout), height = in->shape.height;
    const int c = planar ? y / height : i % channels;
    const uint8_t level = planar ? gf_row(in, y % height)[i * channels + c] : gf_row(in, y)[i];
    return ((const uint32_t *)table)[c * GF_TENSOR_LEVELS + level];
}

GF_INLINE bool gf_makes_planes(const gf_step *step)
{
    return step->out.height != step->in.height;
}

GF_END_C

#endif
