/* The order of an OpenEXR file's channels, and which of them make its picture. */
#ifndef GF_IO_EXR_CHANNELS_H
#define GF_IO_EXR_CHANNELS_H

#include "io/exr/module.h"

/* Files have them in alphabetical order. This is by layer, and in each R, G, B, Y and A first. */
void gf_exr_sort_channels(gf_exr_channel *channels, int count);

/* The length of "diffuse." in "diffuse.R". */
size_t gf_exr_layer_size(const char *name);

bool gf_exr_is_alpha(const char *name);

typedef struct gf_exr_picture {
    gf_layout layout;
    int channel[4]; /* -1 for a colour that the file lacks */
    bool chroma;    /* the colours are Y, RY and BY */
} gf_exr_picture;

/* Of sorted channels, of which there is at least one. */
gf_exr_picture gf_exr_find_picture(const gf_exr_channel *channels, int count);

#endif
