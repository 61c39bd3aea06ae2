/*
 * Prepares a file for a neural network, with the bytes of Pillow's convert("RGB") followed by
 * torchvision's crop, Resize, CenterCrop and hflip. Each part is optional.
 */
#ifndef GF_ENGINE_CHAIN_PREPROCESS_H
#define GF_ENGINE_CHAIN_PREPROCESS_H

#include "filters/resize/resize.h"
#include "io/reader.h"

typedef struct gf_box {
    int x, y, width, height;
} gf_box;

/* RandomResizedCrop's ranges: the box's share of the area, and its width over its height. */
typedef struct gf_box_ranges {
    double scale[2], ratio[2];
} gf_box_ranges;

typedef struct gf_preprocessing {
    gf_box box; /* black where it leaves the image; planning fills in one of no width... */
    const gf_box_ranges *random; /* ...at random if this is set, and otherwise as the whole image */
    uint64_t seed;

    int shorter_side;
    int width, height; /* instead */
    gf_resize_filter filter;
    int crop_width, crop_height;
    bool flip;
} gf_preprocessing;

/* Starts the plan of a file that was opened with `plain_inks`, and without `srgb`. */
bool gf_plan_preprocessing(gf_plan *plan, const gf_file_info *file, bool orient,
                           gf_preprocessing *how, gf_error *err);

#endif
