/* Shapes of images, and views of their rows. */
#ifndef GF_CORE_IMAGE_H
#define GF_CORE_IMAGE_H

#include <stddef.h>
#include <stdint.h>

#include "core/error.h"

GF_BEGIN_C

typedef enum gf_layout {
    GF_GRAY,
    GF_GRAYA,
    GF_RGB,
    GF_RGBA,
    GF_BGR,
    GF_BGRA,
    GF_LAYOUT_COUNT
} gf_layout;

/* Samples are in the host's byte order. Float is nominally 0 to 1. */
typedef enum gf_depth { GF_U8, GF_U16, GF_F32, GF_DEPTH_COUNT } gf_depth;

/* Indexed by the enums, and ended by NULL. */
extern const char *const gf_layout_names[];
extern const char *const gf_depth_names[];

/* The longest side. It keeps a row's bytes, with any window around them, inside an int. */
enum { GF_MAX_SIDE = 100000000 };

typedef struct gf_shape {
    int width, height;
    gf_layout layout;
    gf_depth depth;
} gf_shape;

/* The rows from `top` up to, but not including, `bottom`. */
typedef struct gf_rows {
    int top, bottom;
} gf_rows;

/* A band of an image's rows, or all of them, in memory that someone else owns. */
typedef struct gf_view {
    gf_shape shape; /* of the whole image */
    int top, bottom;
    uint8_t *data; /* the first byte of row `top` */
    ptrdiff_t stride;
} gf_view;

GF_INLINE bool gf_has_alpha(gf_layout layout)
{
    return layout == GF_GRAYA || layout == GF_RGBA || layout == GF_BGRA;
}

GF_INLINE bool gf_is_bgr(gf_layout layout)
{
    return layout == GF_BGR || layout == GF_BGRA;
}

/* Channels other than alpha, which is always stored last. */
GF_INLINE int gf_colors(gf_layout layout)
{
    return layout <= GF_GRAYA ? 1 : 3;
}

GF_INLINE int gf_channels(gf_layout layout)
{
    return gf_colors(layout) + gf_has_alpha(layout);
}

GF_INLINE gf_layout gf_layout_of(int colors, bool alpha, bool bgr)
{
    return (gf_layout)((colors == 1 ? GF_GRAY : bgr ? GF_BGR : GF_RGB) + alpha);
}

GF_INLINE int gf_sample_bytes(gf_depth depth)
{
    return 1 << depth;
}

GF_INLINE int gf_pixel_bytes(gf_shape shape)
{
    return gf_channels(shape.layout) * gf_sample_bytes(shape.depth);
}

GF_INLINE int gf_row_samples(gf_shape shape)
{
    return shape.width * gf_channels(shape.layout);
}

GF_INLINE size_t gf_image_samples(gf_shape shape)
{
    return (size_t)gf_row_samples(shape) * shape.height;
}

GF_INLINE size_t gf_row_bytes(gf_shape shape)
{
    return (size_t)shape.width * gf_pixel_bytes(shape);
}

GF_INLINE bool gf_same_shape(gf_shape a, gf_shape b)
{
    return a.width == b.width && a.height == b.height && a.layout == b.layout && a.depth == b.depth;
}

/* Row `y` of the image, which the view must hold. */
GF_INLINE uint8_t *gf_row(const gf_view *view, int y)
{
    return view->data + (y - view->top) * view->stride;
}

/* Some of the rows that a view holds. */
GF_INLINE gf_view gf_band(const gf_view *view, int top, int bottom)
{
    const gf_view band = {view->shape, top, bottom, gf_row(view, top), view->stride};
    return band;
}

/* The stride of images that we allocate: every row starts on a cache line. */
size_t gf_stride(gf_shape shape);

/* Refuses empty shapes, sides over GF_MAX_SIDE and more than `max_pixels`. */
bool gf_check_size(int64_t width, int64_t height, int64_t max_pixels, gf_error *err);

/* A whole, uninitialised image in host memory. */
bool gf_image_alloc(gf_view *image, gf_shape shape, gf_error *err);
void gf_image_free(gf_view *image);

/* Copies the rows that both views hold. */
void gf_copy_rows(const gf_view *to, const gf_view *from);

GF_END_C

#endif
