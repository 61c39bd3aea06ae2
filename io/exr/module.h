/*
 * OpenEXR and the C++ runtime are slow to load, so they sit behind this table in a shared object of
 * their own. Nothing is thrown through it.
 */
#ifndef GF_IO_EXR_MODULE_H
#define GF_IO_EXR_MODULE_H

#include "io/fs/span.h"
#include "io/storage.h"

GF_BEGIN_C

/* Corners are as in the file: both belong to the window. */
typedef struct gf_exr_window {
    int left, top, right, bottom;
} gf_exr_window;

typedef struct gf_exr_channel {
    const char *name;
    gf_sample_type type;
    int x_sampling, y_sampling;
} gf_exr_channel;

/* A part's header. What it points to lasts as long as the handle. */
typedef struct gf_exr_header {
    int parts;
    bool deep, has_levels;
    gf_exr_window display, data;
    int tile_width, block_rows; /* scan lines have no tile width */
    const gf_exr_channel *channels;
    int channel_count;
    gf_chromaticities chromaticities;
    const char *attributes; /* the names of those that `encode` would lose, with commas between */
} gf_exr_header;

/* The module cannot link to the program, so it is handed the functions that it needs. */
typedef struct gf_exr_source {
    gf_span file;
    __typeof__(gf_span_read) *read;
    int part; /* the last is opened if there are too few */
} gf_exr_source;

typedef struct gf_exr_sink {
    gf_buffer *bytes;
    __typeof__(gf_buffer_append) *append;
} gf_exr_sink;

/* What goes in each channel of the rows. */
typedef struct gf_exr_selection {
    const char *names[4];     /* NULL for zeros */
    const char *chroma_layer; /* if set, RGBA is made of this layer's Y, RY, BY and A instead */

    /* Optional: whole grey images for further channels. One without data is passed over. */
    const gf_view *planes;
    char *const *plane_names;
    int plane_count;
} gf_exr_selection;

/* A file to write, in chunks of this many rows. */
enum { GF_EXR_CHUNK_ROWS = 16 };

typedef struct gf_exr_image {
    int width, height;
    const gf_exr_channel *channels; /* of float, half or uint32; not subsampled */
    int channel_count;
    int level; /* of deflate */
    gf_chromaticities chromaticities;
} gf_exr_image;

/* One thread uses a handle at a time. */
typedef struct gf_exr_handle gf_exr_handle;

typedef struct gf_exr_module {
    gf_exr_handle *(*open)(const gf_exr_source *source, gf_exr_header *header, gf_error *err);
    void (*close)(gf_exr_handle *handle);

    /* Before any read, and once its size is known to be sane: whether the pixels fit the header. */
    bool (*check)(gf_exr_handle *handle, gf_error *err);

    /* Fills the part of a float band of the display window that the data window covers. */
    bool (*read)(gf_exr_handle *handle, const gf_exr_selection *selection, const gf_view *band,
                 gf_error *err);

    /* The header, ended by an offset table of zeros. */
    bool (*encode_header)(const gf_exr_image *image, gf_exr_sink sink, gf_error *err);

    /* The chunk that starts at row `top`, from packed pixels with the channels in their order. */
    bool (*encode_chunk)(const gf_exr_image *image, int top, const void *samples, gf_exr_sink sink,
                         gf_error *err);
} gf_exr_module;

/* The module's one symbol. The number changes with any of the structures above. */
#define GF_EXR_SYMBOL gf_exr_module_2

/* The module stays loaded. */
const gf_exr_module *gf_exr_load(gf_error *err);

GF_END_C

#endif
