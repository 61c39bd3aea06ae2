/*
 * All that a file holds besides its first picture's pixels, and what of that a writer will store.
 * Whatever a format's code does not know counts as a part that no writer stores.
 */
#ifndef GF_IO_CONTENTS_H
#define GF_IO_CONTENTS_H

#include "io/fs/span.h"
#include "io/reader.h"
#include "io/writer.h"

typedef enum gf_part {
    GF_PART_FRAMES,
    GF_PART_BANDS,
    GF_PART_APPENDED, /* images, video or any other bytes after the end */
    GF_PART_GAIN_MAP, /* which makes a JPEG's picture HDR */
    GF_PART_PALETTE,
    GF_PART_COLOUR_MODEL, /* one that is read as RGB, such as CMYK */
    GF_PART_COLOUR,
    GF_PART_ALPHA,
    GF_PART_DEPTH,       /* more than 8 bits */
    GF_PART_SAMPLE_TYPE, /* other than that of the rows */
    GF_PART_QUALITY,     /* pixels without loss, or a JPEG's own tables and sampling */
    GF_PART_OTHER,

    GF_PART_PROFILE,
    GF_PART_RESOLUTION,
    GF_PART_EXIF,
    GF_PART_XMP,
    GF_PART_IPTC,
    GF_PART_GEOTIFF,
    GF_PART_PNG_CHUNKS,
    GF_PART_JPEG_SEGMENTS,
    GF_PART_OTHER_METADATA,
    GF_PART_COUNT
} gf_part;

/* A set has a bit for each. */
typedef uint32_t gf_part_set;

#define GF_PART(name) (1u << GF_PART_##name)
#define GF_METADATA_PARTS (GF_PART(COUNT) - GF_PART(PROFILE))
#define GF_USUAL_METADATA (GF_PART(PROFILE) | GF_PART(RESOLUTION) | GF_PART(EXIF) | GF_PART(XMP))

GF_INLINE bool gf_has_part(gf_part_set parts, gf_part part)
{
    return parts >> part & 1;
}

typedef struct gf_contents {
    gf_part_set parts;
    char names[GF_PART_COUNT][64]; /* for messages; of several such things, the first */
    int appended_images;           /* that a JPEG's index lists */
    uint64_t appended_bytes;

    const gf_format *format;
    gf_shape shape;
    gf_sample_type sample_type;
    gf_jpeg_tables jpeg;
    int bits; /* of a HEIC's or an AVIF's samples, or 0; such a file also has the next */
    gf_subsampling subsampling;
    bool copyable; /* a lossy WebP or AVIF file's one picture can be stored as it is coded */
    uint64_t file_size;
} gf_contents;

/* The reader was opened with nothing picked or converted. From a pipe, only the header counts. */
bool gf_reader_list_contents(const gf_reader *reader, gf_contents *contents, gf_error *err);

/* Which of those parts a file written with these options and rows would have. */
gf_part_set gf_stored_parts(const gf_contents *contents, const gf_format *format,
                            const gf_write_options *options, gf_shape shape);

/* What its encoder has a place for: see gf_encoder. Without a profile, pixels should be sRGB. */
gf_part_set gf_storable_parts(const gf_format *format, const gf_write_options *options);

/* For decoders, which add what gf_file_info does not tell. */
typedef bool gf_list_fn(const gf_file_info *info, const gf_span *file, gf_contents *contents,
                        gf_error *err);

void gf_contents_add(gf_contents *contents, gf_part part, const char *format, ...) GF_PRINTF(3);

/* Adds whatever lies from `end` on, unless it is only padding. */
bool gf_contents_add_trailer(gf_contents *contents, const gf_span *file, uint64_t end,
                             gf_error *err);

gf_list_fn gf_png_contents, gf_jpeg_contents, gf_tiff_contents, gf_webp_contents, gf_bmp_contents,
    gf_pnm_contents, gf_npy_contents, gf_exr_contents, gf_gif_contents, gf_opencv_contents;

/* For a format of which gf_file_info tells all. */
gf_list_fn gf_no_more_contents;

#endif
