/* From CIELAB to sRGB, for a run of pixels at a time. */
#ifndef GF_IO_COLOUR_LAB_H
#define GF_IO_COLOUR_LAB_H

#include "core/cpu.h"
#include "core/image.h"

enum { GF_LAB_RUN = 512 };

/* Planes of L, from 0 to 100, and of a and b. */
typedef float gf_lab_planes[3][GF_LAB_RUN];

/* Linear red, green and blue, from X, Y and Z as shares of the white's, and a constant 1. */
typedef struct gf_lab_space {
    float weights[3][4];
} gf_lab_space;

/* `run` is one row of 8 or 16 bits. Alpha is left unwritten, and the planes are spoilt. */
typedef void gf_lab_fn(const gf_lab_space *space, gf_lab_planes planes, void *to, gf_shape run);

GF_ISA_DECLARE(gf_lab_fn, gf_lab_to_srgb);

static inline gf_lab_fn *gf_lab_converter(void)
{
    static gf_lab_fn *const levels[] = GF_ISA_TABLE(gf_lab_to_srgb);
    return levels[gf_cpu_isa()];
}

#endif
