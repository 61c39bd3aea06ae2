/* Writes an image file in bands of rows. It appears whole or not at all. Errors name the file. */
#ifndef GF_IO_WRITER_H
#define GF_IO_WRITER_H

#include <sys/stat.h>

#include "core/pool.h"
#include "device/device.h"
#include "io/colour/converter.h"
#include "io/fs/output.h"
#include "io/fs/span.h"
#include "io/metadata.h"
#include "io/storage.h"
#include "io/timing.h"

GF_BEGIN_C

typedef struct gf_format gf_format;
typedef struct gf_writer gf_writer;

typedef enum gf_subsampling { GF_CHROMA_420, GF_CHROMA_422, GF_CHROMA_444 } gf_subsampling;

/* Makes a new image with no more colours than so many. The caller frees it even after an error. */
typedef bool gf_reduce_fn(void *arg, const gf_view *image, int colors, gf_view *result,
                          gf_error *err);

/* Whether PNG and TIFF store 8-bit rows in fewer bits, where reading gives the same pixels. */
typedef enum gf_packing {
    GF_UNPACKED,
    GF_FEWEST_BITS, /* if they turn out to have few colours; see io/packer.h */
    GF_BILEVEL,     /* grey rows are sure to be black and white, so none need be held */
} gf_packing;

typedef struct gf_write_options {
    bool opencv;     /* use OpenCV even where a direct codec exists */
    int quality;     /* JPEG, WebP and AVIF: 1 to 100 */
    int compression; /* PNG and TIFF: 0 to 9 */
    gf_subsampling subsampling;
    gf_jpeg_tables jpeg; /* a JPEG to take after, in the respects that follow */
    bool same_tables, same_sampling;
    bool lossless;              /* WebP and AVIF */
    bool progressive, optimize; /* JPEG: several scans; Huffman tables made for the image */
    int bits;                   /* AVIF: 12 if 16-bit rows are to keep that many, rather than 10 */

    /* WebP and AVIF: a copyable file whose coded pixels are stored for the rows. Borrowed. */
    const gf_span *same_pixels;

    /* If there is a limit, the quality is the highest that fits, up to `max_quality`. */
    uint64_t max_bytes;
    int max_quality;

    gf_keep keep; /* of an input's metadata */
    bool strip;   /* store no metadata */
    bool sync;    /* the file replaces an input: reach the disk before the old one goes */
    int threads;  /* how many may call gf_writer_write at once */

    /* If set, the file replaces its contents, and the path only names it. Borrowed. */
    bool checksum; /* the output sums its bytes as they are written */
    gf_buffer *memory;

    /* Float rows are stored in this type, rounded and saturated, where the format has it. */
    gf_sample_type sample_type;

    /* The rows'. OpenEXR stores them premultiplied, and so does NumPy if their file did. */
    gf_alpha_kind alpha;
    gf_chromaticities chromaticities; /* for OpenEXR */

    /* If set, the rows are 8-bit grey, and are indices into it. Borrowed. */
    const gf_palette *palette;

    gf_packing packing;
    gf_pool *pool; /* optional: encodes the rows that packing has held */

    /* Borrowed until the writer closes. It already fits the shape, so encoders store it as is. */
    gf_metadata metadata;

    /* If set, bands go through it on the host before they are encoded, and come at its depth. */
    const gf_converter *converter;

    bool several;                    /* further frames may follow; see gf_writer_end_frame() */
    gf_timing timing;                /* this one's */
    const struct gf_band_set *bands; /* optional: all that the file gets. Borrowed. */

    /* Without this, GIF refuses a frame of more colours than it can hold. */
    gf_reduce_fn *reduce_colors;
    void *reduce_arg;
} gf_write_options;

typedef enum gf_frame_kind {
    GF_NO_FRAMES,
    GF_PAGES, /* each has its own size and metadata */
    GF_ANIMATION,
    GF_ANIMATION_IF_ONE /* PNG, of which a still image is expected unless the input moves */
} gf_frame_kind;

/* What several frames make in one file of this format. */
gf_frame_kind gf_frame_kind_of(const gf_format *format, const gf_write_options *options);

/* The format called `name` or, if that is NULL, the one of `path`'s extension (PNG for "-"). */
const gf_format *gf_output_format(const char *path, const char *name, gf_error *err);

/* The layout and depth nearest to `shape`'s that gf_writer_open takes for this format. */
gf_shape gf_storable_shape(const gf_format *format, const gf_write_options *options,
                           gf_shape shape);

/* Starts a file at `path`. "-" is standard output, which is refused if it is a terminal. */
gf_writer *gf_writer_open(const char *path, const gf_format *format,
                          const gf_write_options *options, gf_shape shape, gf_error *err);

/* Unless the file was committed, leaves no trace of it. */
void gf_writer_close(gf_writer *writer);

/* Rows are encoded in strips of this many. It depends on format, options and shape alone. */
int gf_writer_strip_rows(const gf_writer *writer);

/*
 * Encodes a band of whole strips (the image's last may be short). Every row is written exactly
 * once. Threads may write different bands at once, and the file's bytes are the same however the
 * rows are divided. A call may wait for the bands above it, as in gf_reader_read.
 *
 * After a failure or gf_writer_cancel, other calls fail without a message.
 */
bool gf_writer_write(gf_writer *writer, const gf_view *band, gf_error *err);

/* Whether rows need no encoding, so that a whole unpadded image is written from where it lies. */
bool gf_writer_is_plain(const gf_writer *writer);

/* Whether a GPU can encode this file. Like the strips, that does not depend on the pixels. */
bool gf_writer_suits_devices(const gf_writer *writer);

/* Whether it can, and then gives the CPU's bytes. */
bool gf_writer_same_on_devices(const gf_writer *writer);

/*
 * Instead of gf_writer_write, has a device encode whole images that are in its memory, each for its
 * writer. It waits about as often for many small images as for one. Each works in about
 * `scratch_bytes` more, which changes nothing in the file. A failure spoils all. Adds to `times`.
 */
bool gf_write_from_device(gf_device *device, gf_writer *const *writers, const gf_view *images,
                          int count, size_t scratch_bytes, gf_times *times, gf_error *err);

/* About how much of the device's memory that takes for a photograph, besides the image. */
size_t gf_writer_gpu_workspace(const gf_writer *writer, size_t scratch_bytes);

/* Instead of any rows, writes bytes that are a whole file of the writer's format. */
bool gf_writer_write_encoded(gf_writer *writer, const gf_buffer *file, gf_error *err);

/* Wakes waiting calls, when a band above them will never be written. */
void gf_writer_cancel(gf_writer *writer);

/* Ends the file without putting it in place, and tells the size and time that it will have. */
bool gf_writer_finish(gf_writer *writer, struct stat *file, gf_error *err);

/* The file that is being written. */
gf_output *gf_writer_output(gf_writer *writer);

/* In place of finishing, if the options say `several` and another frame follows in this file. */
bool gf_writer_end_frame(gf_writer *writer, gf_error *err);

/* After either, starts another image behind it. `options` is NULL to keep the same. */
bool gf_writer_next(gf_writer *writer, gf_shape shape, const gf_write_options *options,
                    gf_error *err);

/* Ends the file, unless that was done, and puts it in place. */
bool gf_writer_commit(gf_writer *writer, gf_error *err);

GF_END_C

#endif
