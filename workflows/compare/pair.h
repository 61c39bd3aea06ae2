/* The two images of a comparison, whole, upright, and in one layout and depth. */
#ifndef GF_WORKFLOWS_COMPARE_PAIR_H
#define GF_WORKFLOWS_COMPARE_PAIR_H

#include "workflows/compare/comparison.h"

typedef struct gf_pair {
    gf_view a, b;
    gf_shape stored[2]; /* upright, in each file's own layout and depth */
    bool borrowed[2];
} gf_pair;

/* How many threads will read each file, for its reader's options. */
int gf_threads_per_file(const gf_context *context);

/*
 * Decodes both at once. An empty source gives an empty image. One that has both a reader and its
 * stored pixels may lend those to the pair. Free it even after an error.
 */
bool gf_pair_load(gf_context *context, const gf_compare_job *job, const gf_source sources[2],
                  gf_pair *pair, gf_times *times, gf_error *err);
void gf_pair_free(gf_pair *pair);

/* A's size, in the layout and depth that hold the pixels of both. */
GF_INLINE gf_shape gf_promoted(gf_shape a, gf_shape b)
{
    a.layout = gf_layout_of(GF_MAX(gf_colors(a.layout), gf_colors(b.layout)),
                            gf_has_alpha(a.layout) || gf_has_alpha(b.layout), false);
    a.depth = GF_MAX(a.depth, b.depth);
    return a;
}

/* Images of different sizes are laid on each other at their top left corners. */
GF_INLINE gf_area gf_pair_overlap(const gf_pair *pair)
{
    return gf_area_common(gf_area_of(pair->a.shape), gf_area_of(pair->b.shape));
}

/* That of marks which cover both. */
GF_INLINE gf_shape gf_marks_shape(gf_shape a, gf_shape b)
{
    return (gf_shape){GF_MAX(a.width, b.width), GF_MAX(a.height, b.height), GF_GRAY, GF_U8};
}

/* The part of a whole image that lies in `corner`, which starts at its top left. */
GF_INLINE gf_view gf_corner_of(gf_view image, gf_area corner)
{
    image.shape.width = corner.width;
    image.shape.height = image.bottom = corner.height;
    return image;
}

#endif
