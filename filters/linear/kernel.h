/*
 * Convolution kernels as people write them.
 *
 * Numbers or fractions are parted by commas or blanks, and rows by semicolons or line ends. In a
 * table of several lines, semicolons may part the numbers instead. `#` starts a comment.
 */
#ifndef GF_FILTERS_LINEAR_KERNEL_H
#define GF_FILTERS_LINEAR_KERNEL_H

#include <stddef.h>

#include "core/error.h"

enum { GF_KERNEL_MAX_SIDE = 63 };

typedef struct gf_weights {
    int width, height;                                      /* both odd */
    double weight[GF_KERNEL_MAX_SIDE * GF_KERNEL_MAX_SIDE]; /* finite, by rows of `width` */
} gf_weights;

/* From UTF-8, or UTF-16 with a byte order mark. An error starts with the place, if it has one. */
bool gf_kernel_parse(gf_weights *kernel, const void *bytes, size_t size, gf_error *err);

/* From an option's value: the kernel itself, or @ and the name of a file that holds it. */
bool gf_kernel_load(gf_weights *kernel, const char *value, gf_error *err);

#endif
