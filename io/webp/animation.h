/* Animated WebP, which gf_animated_webp_decoder reads and gf_webp_encoder writes. */
#ifndef GF_IO_WEBP_ANIMATION_H
#define GF_IO_WEBP_ANIMATION_H

#include "io/fs/input.h"
#include "io/webp/library.h"
#include "io/writer.h"

/* The sizes of the file's header and a chunk's, and of what VP8X, ANIM and ANMF start with. */
enum {
    GF_RIFF_HEADER = 12,
    GF_RIFF_CHUNK_HEADER = 8,
    GF_VP8X_BYTES = 10,
    GF_ANIM_BYTES = 6,
    GF_ANMF_BYTES = 16
};

enum { GF_ANMF_CLEARS = 1, GF_ANMF_REPLACES = 2 }; /* its flags */

/* It consumes nothing. */
bool gf_webp_is_animated(gf_input *in, bool *animated, gf_error *err);

/* Decodes a still image's chunks into an RGB or RGBA view of its size. */
bool gf_webp_decode(const gf_libwebp *lib, WebPData chunks, const gf_view *image, gf_error *err);

/* An encoder's file state. */
typedef struct gf_webp_frames {
    uint8_t flags;      /* VP8X's */
    gf_buffer still;    /* the latest frame, as a file */
    gf_buffer trailing; /* the chunks that follow the frames */
} gf_webp_frames;

/* An encoder's `end`, for a frame of several. */
bool gf_webp_end_frame(gf_writer *writer, gf_buffer *out, gf_error *err);

#endif
