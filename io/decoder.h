/* What a format implements to be read. Its errors give the cause; reader.c adds the file's name. */
#ifndef GF_IO_DECODER_H
#define GF_IO_DECODER_H

#include "core/gate.h"
#include "io/bands.h"
#include "io/buffer_pool.h"
#include "io/colour/converter.h"
#include "io/contents.h"
#include "io/format.h"
#include "io/fs/input.h"
#include "io/reader.h"

/* A file that is offered to a GPU. The image has its shape, and gets data if the file is taken. */
typedef struct gf_gpu_file {
    gf_reader *reader;
    gf_view *image;
} gf_gpu_file;

/* A format's decoder on a GPU. It takes only what it decodes exactly as the CPU would. */
typedef struct gf_gpu_decoder {
    /* For gf_reader_gpu_samples() and its kin. */
    size_t (*samples)(const gf_reader *reader);
    int (*slowdown)(const gf_reader *reader);
    size_t (*workspace)(const gf_reader *reader);

    /* Only files that have samples. It fails only if the GPU, memory or reading does. */
    bool (*decode)(gf_device *gpu, const gf_gpu_file *files, int count, const gf_idle_work *idle,
                   gf_error *err);
} gf_gpu_decoder;

GF_INLINE void gf_do_idle_work(const gf_idle_work *idle)
{
    if (idle)
        idle->run(idle->arg);
}

struct gf_decoder {
    size_t state_size;

    /*
     * Reads the header, and fills in the info's codec and shape, and whatever else it knows. If it
     * counts the frames, it goes to the options' `frame`; the reader refuses one beyond the count.
     * The reader also finds an orientation that is in the EXIF block.
     */
    bool (*open)(gf_reader *reader, gf_error *err);

    /* Called for one band at a time, from the top down, unless `open` has set `concurrent`. */
    bool (*read)(gf_reader *reader, const gf_view *band, gf_error *err);

    /* After a frame's last row, reads any further frame's header. Needed if `continues` is set. */
    bool (*next)(gf_reader *reader, bool *found, gf_error *err);

    /* Without this, a file is not replaced unless the user allows a loss. */
    gf_list_fn *list_contents;

    /* From now on `read` is given 8-bit grey bands, for indices. Needed if `open` finds a palette.
     */
    void (*take_indices)(gf_reader *reader);

    const gf_gpu_decoder *gpu;                      /* optional */
    bool (*shrink)(gf_reader *reader, int divisor); /* optional */
    void (*close)(gf_reader *reader);               /* optional; also after a failed `open` */
};

struct gf_reader {
    gf_input input;
    gf_span file;    /* all of it; empty for a pipe, unless the options say `hold` */
    gf_span whole;   /* the same, or a pipe's bytes after gf_reader_hold() */
    gf_input held;   /* an earlier frame's input, which owns those */
    off_t resume_at; /* where another reader of the same descriptor had got to; or -1 */
    gf_read_options options;
    gf_file_info info;
    const gf_format *format;
    const gf_decoder *decoder;
    void *state; /* the decoder's, zeroed before `open` */

    struct gf_player *player; /* an animation's, which passes from frame to frame */

    /* Set by a decoder that can leave bands out. Otherwise gf_picker picks, from `source`. */
    gf_bands bands;
    gf_reader *source;
    bool fills_planes;     /* `read` can put the bands that it leaves out in `planes`, at the rows'
                              depth */
    const gf_view *planes; /* by band; those that are delivered have no data */
    bool other_colours;    /* the picked bands are not those that the colour space describes */

    bool continues; /* frames that were not counted may follow */
    int64_t passed; /* the frames that gf_reader_next() has left behind */

    /* A concurrent decoder takes the bands through its serial stages itself. */
    bool concurrent;
    gf_gate stages[9]; /* PNG has the most: inflating, and unfiltering eight columns */
    gf_buffer_pool scratch;

    /* With `delivers_inks`, `read` fills RGBA bands with CMYK, which the reader converts. */
    bool delivers_inks;
    gf_converter *inks;      /* see gf_reader_expect_inks */
    gf_converter *converter; /* from the decoder's colours to those that were asked for */

    const char *beyond_opencv; /* a feature of this file that OpenCV would misread */
};

/* Fills in `whole`, before any of the input is consumed. */
bool gf_reader_hold(gf_reader *reader, gf_error *err);

/* Checks the size against the limits, and sets the info's shape. */
bool gf_reader_set_shape(gf_reader *reader, int64_t width, int64_t height, gf_layout layout,
                         gf_depth depth, gf_error *err);

/*
 * Once `bands` has its count, names and default, follows the options' `channels`. The first
 * `colors` bands are those that the file's colour space describes; it is dropped if others are
 * picked.
 */
bool gf_reader_pick_bands(gf_reader *reader, int colors, gf_error *err);

/*
 * Refuses a file with fewer bytes left than any image of its shape takes, before memory is spent.
 * Of a pipe, it asks only for the first MiB.
 */
bool gf_reader_need_at_least(gf_reader *reader, size_t bytes, gf_error *err);

/*
 * For a CMYK file, once the info has its profile and an RGB or RGBA shape of 8 or 16 bits. The
 * decoder then either passes each row through gf_convert_row with `inks`, or sets `delivers_inks`.
 */
bool gf_reader_expect_inks(gf_reader *reader, bool inverted, gf_error *err);

/* For reopen.c. Starting reads the header, and may put a picker in front. Close even after an
 * error. */
gf_reader *gf_reader_create(const gf_read_options *options, gf_error *err);
bool gf_reader_start(gf_reader **reader, gf_error *err);

/* For reader.c: what follows a decoder's `open`, and what surrounds its `read`. */
typedef bool gf_decode_fn(gf_reader *reader, const gf_view *band, gf_error *err);
bool gf_reader_settle_colour(gf_reader *reader, gf_error *err);
bool gf_reader_deliver(gf_reader *reader, gf_decode_fn *decode, const gf_view *band, gf_error *err);

/*
 * For pixels that are held whole, and that a file need not supply: refuses a vast number of them
 * from a file that is too small to be more than a claim.
 */
bool gf_check_canvas(int64_t width, int64_t height, uint64_t file_size, gf_error *err);

/* Like gf_reader_open, for bytes that outlive the reader. Its errors name no file. */
gf_reader *gf_reader_open_memory(const void *data, size_t size, const gf_read_options *options,
                                 gf_error *err);

extern const gf_decoder gf_png_decoder, gf_jpeg_decoder, gf_pnm_decoder, gf_npy_decoder,
    gf_tiff_decoder, gf_webp_decoder, gf_gif_decoder, gf_apng_decoder, gf_animated_webp_decoder,
    gf_bmp_decoder, gf_raw_decoder, gf_exr_decoder, gf_opencv_decoder, gf_picker;

#endif
