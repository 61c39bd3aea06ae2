/* What the encoders of animations share. A frame stores only the area in which it changes. */
#ifndef GF_IO_FRAME_CODING_H
#define GF_IO_FRAME_CODING_H

#include "io/encoder.h"

typedef struct gf_area {
    int x, y, width, height;
} gf_area;

/*
 * Bounds the pixels that differ from those `before`, starting at multiples of `unit`. It is at
 * least one pixel, and all of the image if `before` has no data or another shape.
 */
gf_area gf_changed_area(const gf_view *before, const gf_view *image, int unit);

gf_view gf_area_view(const gf_view *image, gf_area area);

/* Replaces `file` with part of the writer's image as a still file, with its metadata or without. */
bool gf_encode_still(const gf_writer *writer, gf_area area, bool with_metadata, gf_buffer *file,
                     gf_error *err);

#endif
