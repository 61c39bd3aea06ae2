/*
 * A frame has its own palette, and is transparent where it does not change. Only its disposal can
 * make a pixel transparent again, so each frame waits until the next has been seen.
 */
#include <gif_lib.h>
#include <math.h>
#include <string.h>

#include "io/bytes.h"
#include "io/failure.h"
#include "io/frame_coding.h"
#include "io/gif/colors.h"
#include "io/gif/metadata.h"
#include "io/library.h"

/* clang-format off */
#define FUNCTIONS(X)                                                                               \
    X(EGifOpen) X(EGifCloseFile) X(EGifSetGifVersion) X(EGifPutScreenDesc) X(EGifPutImageDesc)     \
    X(EGifPutLine) X(EGifPutExtension) X(EGifGCBToExtension)
/* clang-format on */

typedef struct gif_file {
    struct {
        FUNCTIONS(GF_SYMBOL_POINTER)
    } lib;
    GifFileType *gif; /* from the first frame that is stored */
    gf_buffer *out;   /* during a call of `end` */
    bool starved;

    /* As from gf_gif_settle_alpha(): the screen, the frame that waits, and the one after it. */
    gf_view shown, waiting, latest;
    bool blank;         /* the screen is all transparent, whatever `shown` holds */
    gf_timing timing;   /* of the frame that waits */
    double rounded_off; /* of the delays so far, in hundredths, which the next makes up for */
    bool alpha;

    gf_gif_table table;
    gf_buffer indices;
    gf_buffer extensions; /* with the metadata */
} gif_file;

static int write_bytes(GifFileType *gif, const GifByteType *bytes, int size)
{
    gif_file *f = gif->UserData;
    f->starved |= f->out && !gf_buffer_append(f->out, bytes, size, &(gf_error){0});
    return f->starved ? 0 : size;
}

static bool gif_begin(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    static const char *const symbols[] = {FUNCTIONS(GF_SYMBOL_NAME) NULL};
    static const gf_library library = {"giflib", "libgif.so.7", symbols};
    (void)out;
    gif_file *f = writer->file_state;
    f->blank |= writer->frame == 0;
    return writer->frame > 0 ||
           (gf_library_load(&library, &f->lib, err) &&
            gf_gif_append_metadata(&f->extensions, &writer->options.metadata, err));
}

/* The count is of repeats, and without one the animation plays once. */
static bool put_loop_count(gif_file *f, uint32_t plays)
{
    uint8_t extension[] = "!\xFF\x0BNETSCAPE2.0\3\1??";
    gf_store_le(extension + sizeof extension - 3, 2, plays ? GF_MIN(plays - 1, UINT16_MAX) : 0);
    return plays == 1 || write_bytes(f->gif, extension, sizeof extension) > 0;
}

/* Viewers take less than two hundredths for ten, so rounding never gives that. */
static int take_hundredths(gif_file *f)
{
    const double exact = 100.0 * f->timing.ticks / f->timing.ticks_a_second;
    if (exact == floor(exact))
        return (int)GF_MIN(exact, UINT16_MAX);
    const double due = exact + f->rounded_off, nearest = floor(due + 0.5);
    f->rounded_off = due - nearest;
    return (int)GF_CLAMP(nearest, 2, UINT16_MAX);
}

static bool put_control(gif_file *f, bool animated, bool clears)
{
    const GraphicsControlBlock control = {
        .DisposalMode = clears ? DISPOSE_BACKGROUND : DISPOSE_DO_NOT,
        .DelayTime = animated ? take_hundredths(f) : 0,
        .TransparentColor = f->table.transparent,
    };
    GifByteType bytes[4];
    return (!animated && f->table.transparent < 0) ||
           f->lib.EGifPutExtension(f->gif, GRAPHICS_EXT_FUNC_CODE,
                                   (int)f->lib.EGifGCBToExtension(&control, bytes), bytes);
}

static bool put_screen(gif_file *f, gf_shape shape, const ColorMapObject *map, bool animated)
{
    int code;
    if (!(f->gif = f->lib.EGifOpen(f, write_bytes, &code)))
        return false;
    f->lib.EGifSetGifVersion(f->gif, true);
    const int size = (int)f->extensions.size;
    return f->lib.EGifPutScreenDesc(f->gif, shape.width, shape.height, 8,
                                    GF_MAX(f->table.transparent, 0), map) &&
           (!animated || put_loop_count(f, f->timing.plays)) &&
           write_bytes(f->gif, f->extensions.data, size) == size;
}

/* Stores the table and the indices. The first frame's table is the global one. */
static bool put_frame(gf_writer *writer, gf_area area, bool clears, gf_error *err)
{
    gif_file *f = writer->file_state;
    const int bits = GF_MAX(gf_bit_width(f->table.count - 1), 1);
    const ColorMapObject map = {1 << bits, bits, false, (GifColorType *)f->table.rgb};
    const bool first = !f->gif, animated = writer->frame > 0;
    bool ok = (!first || put_screen(f, writer->shape, &map, animated)) &&
              put_control(f, animated, clears) &&
              f->lib.EGifPutImageDesc(f->gif, area.x, area.y, area.width, area.height, false,
                                      first ? NULL : &map);
    for (int y = 0; ok && y < area.height; y++)
        ok = f->lib.EGifPutLine(f->gif, f->indices.data + (size_t)y * area.width, area.width);
    return (ok && !f->starved) || gf_fail_no_memory_in(err, "giflib");
}

static bool reduce_colors(gf_writer *writer, const gf_view *pixels, gf_error *err)
{
    gif_file *f = writer->file_state;
    const gf_write_options *options = &writer->options;
    if (!options->reduce_colors)
        return gf_fail(err,
                       "a frame has over %d colours, some of which GIF would lose; write another "
                       "format, or add --allow-loss",
                       GF_PALETTE_MAX);
    gf_view reduced = {0};
    const bool ok = options->reduce_colors(options->reduce_arg, pixels, GF_PALETTE_MAX - f->alpha,
                                           &reduced, err);
    if (ok) {
        gf_gif_settle_alpha(&reduced, &reduced);
        gf_gif_index_pixels(&reduced, &f->table, f->indices.data);
    }
    gf_image_free(&reduced);
    return ok;
}

/* Leaves `shown` with the pixels that differ from it, and transparent elsewhere. */
static void keep_changes(const gf_view *shown, const gf_view *frame)
{
    for (int y = 0; y < frame->bottom; y++) {
        uint32_t *old = (uint32_t *)gf_row(shown, y);
        const uint32_t *now = (const uint32_t *)gf_row(frame, y);
        for (int x = 0, width = frame->shape.width; x < width; x++)
            old[x] = old[x] == now[x] ? 0 : now[x];
    }
}

static bool index_area(gf_writer *writer, gf_area area, gf_error *err)
{
    gif_file *f = writer->file_state;
    const gf_view frame = gf_area_view(&f->waiting, area);
    gf_view changes = frame;
    if (!f->blank) {
        changes = gf_area_view(&f->shown, area);
        keep_changes(&changes, &frame);
    }
    if (!gf_gif_index_pixels(&changes, &f->table, f->indices.data) &&
        (f->blank || !gf_gif_index_pixels(&frame, &f->table, f->indices.data)) &&
        !reduce_colors(writer, &changes, err))
        return false;
    /* Some readers allow transparency only if the frames before had an index for it. */
    if (f->alpha && f->table.transparent < 0 && f->table.count < GF_PALETTE_MAX)
        f->table.transparent = f->table.count++;
    return true;
}

static void swap(gf_view *a, gf_view *b)
{
    const gf_view first = *a;
    *a = *b;
    *b = first;
}

static bool put_waiting(gf_writer *writer, bool clears, gf_error *err)
{
    gif_file *f = writer->file_state;
    const gf_area area =
        gf_changed_area(f->blank || clears ? &(gf_view){0} : &f->shown, &f->waiting, 1);
    if (!index_area(writer, area, err) || !put_frame(writer, area, clears, err))
        return false;
    swap(&f->shown, &f->waiting);
    f->blank = clears;
    return true;
}

static bool uncovers(const gf_view *before, const gf_view *after)
{
    int found = 0;
    for (int y = 0; !found && y < after->bottom; y++) {
        const uint32_t *a = (const uint32_t *)gf_row(before, y),
                       *b = (const uint32_t *)gf_row(after, y);
        for (int x = 0, width = after->shape.width; x < width; x++)
            found |= (a[x] != 0) & (b[x] == 0);
    }
    return found;
}

static bool take_pixels(gf_writer *writer, gf_error *err)
{
    gif_file *f = writer->file_state;
    const gf_shape shape = {writer->shape.width, writer->shape.height, GF_RGBA, GF_U8};
    if (!f->latest.data && !gf_image_alloc(&f->latest, shape, err))
        return false;
    gf_gif_settle_alpha(&f->latest, &writer->image);
    f->alpha |= gf_has_alpha(writer->shape.layout);
    if (f->waiting.data && !put_waiting(writer, f->alpha && uncovers(&f->waiting, &f->latest), err))
        return false;
    swap(&f->waiting, &f->latest);
    f->timing = writer->options.timing;
    return writer->more || put_waiting(writer, false, err);
}

static bool put_indices(gf_writer *writer, gf_error *err)
{
    gif_file *f = writer->file_state;
    gf_gif_take_palette(&writer->image, writer->options.palette, &f->table, f->indices.data);
    return put_frame(writer, (gf_area){0, 0, writer->shape.width, writer->shape.height}, false,
                     err);
}

static bool gif_end(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    gif_file *f = writer->file_state;
    if (writer->options.timing.unplayed)
        return true;
    f->out = out;
    const bool ok =
        gf_buffer_reserve(&f->indices, (size_t)writer->shape.width * writer->shape.height, err) &&
        (writer->options.palette ? put_indices : take_pixels)(writer, err);
    f->out = NULL;
    return ok && (writer->more || gf_buffer_append(out, ";", 1, err));
}

static void gif_close_file(gf_writer *writer)
{
    gif_file *f = writer->file_state;
    int ignored;
    if (f->gif)
        f->lib.EGifCloseFile(f->gif, &ignored);
    gf_image_free(&f->shown);
    gf_image_free(&f->waiting);
    gf_image_free(&f->latest);
    gf_buffer_free(&f->indices);
    gf_buffer_free(&f->extensions);
}

const gf_encoder gf_gif_encoder = {
    .stores = GF_PART(XMP) | GF_PART(PNG_CHUNKS) | GF_PART(PALETTE) | GF_PART(ALPHA),
    .begin = gif_begin,
    .end = gif_end,
    .frames = GF_ANIMATION,
    .file_state_size = sizeof(gif_file),
    .close_file = gif_close_file,
};
