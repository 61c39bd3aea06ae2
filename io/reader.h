/* Reads an image file in bands of rows, whatever its format. Errors name the file. */
#ifndef GF_IO_READER_H
#define GF_IO_READER_H

#include "device/device.h"
#include "io/fs/span.h"
#include "io/metadata.h"
#include "io/storage.h"
#include "io/timing.h"

GF_BEGIN_C

typedef struct gf_reader gf_reader;

/* Where a frame is in its file, so that another reader need not look through them all. */
typedef struct gf_bookmark {
    uint64_t offset; /* 0 if it is not known */
    int frames;      /* in the file */
} gf_bookmark;

/* Which frames a caller will go through. Those of an animation then all have one layout. */
typedef enum gf_wanted_frames { GF_ONE_FRAME, GF_ANIMATED_FRAMES, GF_ALL_FRAMES } gf_wanted_frames;

typedef struct gf_read_options {
    int64_t max_pixels;         /* larger headers are refused */
    size_t png_partition_bytes; /* for tests: inflate any PNG in partitions of this size */
    const char *channels; /* up to four bands, by number or name, with commas between; or NULL */
    int threads;          /* how many may call gf_reader_read at once */
    bool opencv;          /* use OpenCV even where a direct codec exists */
    bool header_only;     /* no rows will be read, so the file need not be long enough for them */
    bool srgb;            /* convert the rows to sRGB */
    bool plain_inks;      /* ignore a CMYK file's profile */
    bool hold;            /* keep all of a pipe, for gf_reader_file() */
    bool indices;         /* deliver a palette file's indices, as grey */
    bool every_band;      /* the caller also reads the bands that are left out, so no warning */
    bool mask;            /* deliver the mask of a frame that is `masked`, and not its picture */
    int remainder;        /* 1 or 2: TIFF's and NumPy's samples come from gf_load_remainders() */

    const char *raw; /* "WxH:LAYOUT[:DEPTH]" if the input is frames with no header */
    bool stream;     /* gf_reader_next() will be asked for every frame, so they are not counted */

    int frame;        /* which of a file's frames, from 0 */
    bool frame_given; /* otherwise a file of several earns a warning, once its rows are read */
    gf_wanted_frames wanted;
    bool check_earlier;   /* decode even those frames before it that an animation disposes of */
    gf_bookmark bookmark; /* optional: that frame's, from a reader of the one before */
    void (*warn)(const gf_error *warning); /* optional; called on any thread */
} gf_read_options;

/* A stream's frames up to this size are held whole, and nothing is written of a partial one. */
enum { GF_HELD_FRAME_BYTES = 128 << 20 };

typedef struct gf_file_info {
    const char *name;   /* for messages: the path, or "standard input" */
    const char *format; /* "png", "jpeg", ... */
    const char *codec;  /* the library or code that decodes it */
    gf_shape shape;     /* of the rows as they are delivered: not yet upright */
    int orientation;    /* EXIF's 1 to 8 */
    int granule;        /* bands read fastest when they start at a multiple of this many rows */
    int band_rows;      /* and when they have at least this many */

    gf_sample_type sample_type;
    gf_palette palette; /* if the frame is indices into one, whatever is delivered */
    bool indexed;       /* the rows are those indices, as 8-bit grey */
    bool bilevel;       /* the file has one bit a pixel, for black and white */
    bool keyed;         /* the file has no alpha, but one colour that is transparent */
    bool masked;        /* a TIFF page has a separate image that says which pixels are valid */
    bool lossless_webp;
    bool picked; /* the rows are the bands that the options' `channels` name */
    bool linear; /* the format holds linear light */
    gf_alpha_kind alpha;
    gf_chromaticities chromaticities; /* OpenEXR's */
    int bands;          /* in the file, if that is more than the rows deliver; otherwise 0 */
    int frames;         /* in the file, as far as the decoder knows */
    const char *unread; /* what else the file holds that its writer would not store; or NULL */

    int frame;          /* this one, from 0 */
    gf_timing timing;   /* of an APNG's first frame, only if all are wanted */
    uint64_t directory; /* a TIFF page's */
    gf_bookmark next_frame;
    gf_metadata metadata; /* its profile is that of the rows as they are delivered */
    bool converted; /* the rows' colours are not the stored ones: only gf_reader_read has them */
    bool lab;       /* the file stores CIELAB, which is delivered as sRGB */
    bool cmyk;      /* the file stores inks, which are delivered as sRGB... */
    gf_buffer ink_profile; /* ...through this, if there is one */
} gf_file_info;

/* Opens `path` ("-" is standard input), finds the format from the content and reads the header. */
gf_reader *gf_reader_open(const char *path, const gf_read_options *options, gf_error *err);

/* The same for a file in memory, which outlives the reader. `name` is for messages. */
gf_reader *gf_reader_open_bytes(const char *name, const gf_buffer *file,
                                const gf_read_options *options, gf_error *err);
void gf_reader_close(gf_reader *reader);

const gf_file_info *gf_reader_info(const gf_reader *reader);

/* The file's bytes. A pipe has none, unless the options say `hold`. */
const gf_span *gf_reader_file(const gf_reader *reader);

/*
 * The bands that the options' `channels` can pick, counted from 0. A name is "" if the band has
 * none. Bands that are converted, as inks are to RGB, count as delivered.
 */
int gf_reader_band_count(const gf_reader *reader);
const char *gf_reader_band_name(const gf_reader *reader, int band);
bool gf_reader_delivers_band(const gf_reader *reader, int band);

/*
 * Before the first read, asks for the image at 1/2, 1/4 or 1/8 of its size, sides rounded up. True
 * if the format can do that, and then the info is updated.
 */
bool gf_reader_shrink(gf_reader *reader, int divisor);

/*
 * Before the first read, asks for a palette file's indices in place of their colours. True if there
 * are any, and then the info is updated.
 */
bool gf_reader_take_indices(gf_reader *reader);

/* Before the first read, asks that alpha is not divided out of OpenEXR's colours, which rounds. */
void gf_reader_keep_premultiplied(gf_reader *reader);

/*
 * Once, before the first read, asks for the rows in another profile's colours; an empty one is
 * sRGB. The shape stays, and the info is updated. It costs nothing if the two look the same.
 */
bool gf_reader_convert(gf_reader *reader, const gf_buffer *icc, gf_error *err);

/*
 * Decodes the band's rows into it. Every row is read exactly once. Threads may read different bands
 * at once: a call waits for the bands above it where the format is serial, so those must be read
 * by calls that have started or will start without waiting for this one. The call that reads the
 * last row also checks what follows it.
 *
 * After a failure or gf_reader_cancel, other calls fail without a message.
 */
bool gf_reader_read(gf_reader *reader, const gf_view *band, gf_error *err);

/*
 * Once all rows are read, goes on to the next raw or PNM frame if one is `found`, and updates the
 * info. It waits for a pipe's writer. Frames that were counted on opening are not found.
 */
bool gf_reader_next(gf_reader *reader, bool *found, gf_error *err);

/*
 * Goes on to the next frame of any format, if one is `found`. That may replace the reader, and with
 * it the info. An animation's or a TIFF's rows need not have been read.
 */
bool gf_reader_advance(gf_reader **reader, bool *found, gf_error *err);

/* Whether frames that were not counted may follow. */
bool gf_reader_continues(const gf_reader *reader);

/* Whether the options want further frames, and the reader has counted some. */
bool gf_reader_has_wanted_frames(const gf_reader *reader);

/* Whether the file's bytes are still within reach. A pipe's are kept if it counts frames or bands.
 */
bool gf_reader_can_reopen(const gf_reader *reader);

/* Another reader of the same file. `reader` is left alone until that is closed. */
gf_reader *gf_reader_reopen(const gf_reader *reader, const gf_read_options *options, gf_error *err);

/* Those that the current frame was opened with. */
const gf_read_options *gf_reader_options(const gf_reader *reader);

/* The samples of the image at its full size; 0 if its header rules out a GPU's decoder. */
size_t gf_reader_gpu_samples(const gf_reader *reader);

/*
 * If that decoder works through a file in order, how many times as long as a core it takes: it then
 * gains only from many files at once. 0 if all of the GPU shares each file.
 */
int gf_reader_gpu_slowdown(const gf_reader *reader);

/* About how much of the GPU's memory that decoder needs, besides the image. */
size_t gf_reader_gpu_workspace(const gf_reader *reader);

/* What the calling thread does in place of waiting for a GPU. It may be asked again, or never. */
typedef struct gf_idle_work {
    void (*run)(void *arg);
    void *arg;
} gf_idle_work;

/*
 * Before their first reads, offers files of any formats to a GPU, which waits no more often for
 * many than for one. A file whose image is left without data is still to be read, which gives the
 * verdict on any damage. The caller releases the images even after an error. `idle` may be NULL.
 * Adds to `times`.
 */
bool gf_read_to_device(gf_device *gpu, gf_reader *const *readers, gf_view *images, int count,
                       const gf_idle_work *idle, gf_times *times, gf_error *err);

/* Wakes waiting calls, when a band above them will never be read. */
void gf_reader_cancel(gf_reader *reader);

GF_END_C

#endif
