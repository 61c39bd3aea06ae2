#include "filters/gravity.h"
#include "filters/op.h"

/* One line an operation, in the order of the help. Its folder defines gf_op_NAME. */
#define OPERATIONS(X)                                                                              \
    X(sobel)                                                                                       \
    X(canny)                                                                                       \
    X(box)                                                                                         \
    X(gaussian)                                                                                    \
    X(bilateral)                                                                                   \
    X(sharpen)                                                                                     \
    X(convolve)                                                                                    \
    X(median)                                                                                      \
    X(erode)                                                                                       \
    X(dilate)                                                                                      \
    X(label)                                                                                       \
    X(resize)                                                                                      \
    X(thumbnail)                                                                                   \
    X(transpose)                                                                                   \
    X(flip)                                                                                        \
    X(rotate)                                                                                      \
    X(warp)                                                                                        \
    X(deskew)                                                                                      \
    X(crop)                                                                                        \
    X(pad)                                                                                         \
    X(trim)                                                                                        \
    X(blend)                                                                                       \
    X(text)                                                                                        \
    X(mask)                                                                                        \
    X(mix)                                                                                         \
    X(convert)                                                                                     \
    X(gray)                                                                                        \
    X(swizzle)                                                                                     \
    X(matrix)                                                                                      \
    X(invert)                                                                                      \
    X(threshold)                                                                                   \
    X(equalize)                                                                                    \
    X(clahe)                                                                                       \
    X(normalize)                                                                                   \
    X(levels)                                                                                      \
    X(sigmoid)                                                                                     \
    X(adjust)                                                                                      \
    X(colormap)                                                                                    \
    X(quantize)                                                                                    \
    X(expr)                                                                                        \
    X(field)                                                                                       \
    /* end */

#define DECLARE(name) extern const gf_op gf_op_##name;
#define LIST(name) &gf_op_##name,

OPERATIONS(DECLARE)

const gf_op *const gf_ops[] = {OPERATIONS(LIST) NULL};

const char *const gf_border_names[] = {"replicate", "reflect101", "wrap", "constant", NULL};

const char *const gf_gravity_names[] = {
    "northwest", "north",     "northeast", "west",      "center",
    "east",      "southwest", "south",     "southeast", NULL,
};

const gf_op *gf_find_op(const char *name)
{
    for (const gf_op *const *op = gf_ops; *op; op++)
        if (strcmp((*op)->name, name) == 0)
            return *op;
    return NULL;
}

bool gf_always_adds_area(const gf_value *values)
{
    (void)values;
    return true;
}
