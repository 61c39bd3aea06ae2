/* Operations that exist to test the engine, each through one of its hooks. All take 8-bit grey. */
#ifndef GF_TESTS_SUPPORT_OPERATIONS_H
#define GF_TESTS_SUPPORT_OPERATIONS_H

#include "filters/op.h"

/* Cuts off the black rows at the top and the bottom, so its size depends on the pixels. */
extern const gf_op trim_rows;

/* Subtracts the brightest sample of row 0 from all, through a table that it fills by inspection. */
extern const gf_op darken_by_top;

/* Makes each sample the brightest of those above it. It takes the whole image, and repeats a kernel
 * until nothing changes. It fails if white reaches the bottom left corner. */
extern const gf_op drip;

/* Doubles both sides by repeating pixels, and names the rectangle that it needs. */
extern const gf_op double_size;

/* A copy that cannot be tiled, so that only the CPU can run it if its rows are too large. */
extern const gf_op copy_without_tiles;

/* A copy that has a kernel to compile. */
extern const gf_op copy_compiled;

#endif
