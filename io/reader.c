#include "io/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "core/text.h"
#include "io/decoder.h"
#include "io/fs/span.h"
#include "io/metadata/exif.h"
#include "io/player.h"
#include "io/png/animation.h"
#include "io/webp/animation.h"

gf_reader *gf_reader_create(const gf_read_options *options, gf_error *err)
{
    gf_reader *reader = gf_alloc_zero(sizeof *reader, err);
    if (!reader)
        return NULL;
    reader->input = reader->held = gf_input_borrow(NULL, 0);
    reader->resume_at = -1;
    reader->options = *options;
    reader->info = (gf_file_info){
        .orientation = 1, .granule = 1, .band_rows = 1, .frames = 1, .frame = options->frame};
    for (int i = 0; i < GF_COUNT(reader->stages); i++)
        gf_gate_init(&reader->stages[i]);
    gf_buffer_pool_init(&reader->scratch);
    return reader;
}

static bool check_frame(const gf_reader *reader, gf_error *err)
{
    const int frame = reader->options.frame, frames = reader->info.frames;
    return frame < frames ||
           gf_fail(err, "there is no frame %d: the file has %d, counted from 0", frame, frames);
}

/* Libraries often report a failed allocation as damage to the file. */
static void blame_memory(gf_error *err)
{
    if (errno == ENOMEM && err->text[0] && err->kind != GF_NO_MEMORY) {
        gf_error_set(err, "out of memory");
        err->source = GF_FROM_MEMORY;
    }
}

static void settle_metadata(gf_file_info *info)
{
    gf_metadata_tidy(&info->metadata, gf_colors(info->shape.layout));
    if (info->orientation == 1)
        info->orientation = gf_exif_orientation(&info->metadata.exif);
}

bool gf_reader_hold(gf_reader *reader, gf_error *err)
{
    return reader->whole.size > 0 || gf_span_of_input(&reader->input, &reader->whole, err);
}

/* An APNG's first frame is a still image too, and is read faster as that. */
static bool prefer_player(gf_reader *reader, gf_error *err)
{
    const gf_read_options *options = &reader->options;
    const bool plays = options->frame > 0 || options->wanted != GF_ONE_FRAME;
    const bool webp = reader->decoder == &gf_webp_decoder;
    const bool png = reader->decoder == &gf_png_decoder && (plays || options->stream);
    bool animated = false;
    if ((webp && !gf_webp_is_animated(&reader->input, &animated, err)) ||
        (png && !gf_png_is_animated(&reader->input, &animated, err)))
        return false;
    if (animated && (webp || plays))
        reader->decoder = webp ? &gf_animated_webp_decoder : &gf_apng_decoder;
    return !animated ||
           (gf_reader_hold(reader, err) && gf_input_fill(&reader->input, GF_SIGNATURE_BYTES, err));
}

static bool find_decoder(gf_reader *reader, gf_error *err)
{
    gf_input *in = &reader->input;
    if (reader->options.hold && !gf_span_of_input(in, &reader->file, err))
        return false;
    if (!reader->options.hold && !gf_span_of_file(in, &reader->file))
        reader->file = (gf_span){0};
    if (reader->whole.size == 0)
        reader->whole = reader->file;
    if (!gf_input_fill(in, reader->options.raw ? 1 : GF_SIGNATURE_BYTES, err))
        return false;
    if (in->available == 0)
        return gf_fail(err, "the file is empty");
    reader->format =
        reader->options.raw ? gf_raw_format() : gf_format_of_content(in->next, in->available);
    if (!reader->format)
        return gf_fail(err, "not an image in any known format");
    reader->decoder = gf_format_decoder(reader->format, reader->options.opencv);
    if (!reader->decoder)
        return gf_fail(err, "%s files cannot be read", reader->format->title);
    return prefer_player(reader, err);
}

static bool read_header(gf_reader *reader, gf_error *err)
{
    if (!reader->player && !find_decoder(reader, err))
        return false;

    reader->info.format = reader->format->name;
    reader->info.linear = reader->format->linear;
    reader->state = gf_alloc_zero(reader->decoder->state_size, err);
    if (!reader->state)
        return false;
    errno = 0;
    if (!(reader->player ? gf_player_resume : reader->decoder->open)(reader, err)) {
        blame_memory(err);
        return false;
    }
    if (reader->options.indices)
        gf_reader_take_indices(reader);
    settle_metadata(&reader->info);
    return check_frame(reader, err);
}

bool gf_reader_pick_bands(gf_reader *reader, int colors, gf_error *err)
{
    gf_file_info *info = &reader->info;
    const char *list = reader->options.channels;
    if (list && !gf_bands_pick(&reader->bands, list, err))
        return false;
    info->picked = list != NULL;
    reader->other_colours = list && !gf_bands_keep_colours(&reader->bands, colors);
    int delivered = 0;
    for (int band = 0; band < reader->bands.count; band++)
        delivered += gf_reader_delivers_band(reader, band);
    info->bands = delivered < reader->bands.count ? reader->bands.count : 0;
    return true;
}

/* Puts a reader that picks channels in front of one that cannot. */
static bool add_picker(gf_reader **reader, gf_error *err)
{
    gf_reader *picker = gf_reader_create(&(*reader)->options, err);
    if (!picker)
        return false;
    picker->decoder = &gf_picker;
    picker->source = *reader;
    *reader = picker;
    return picker->decoder->open(picker, err);
}

bool gf_reader_start(gf_reader **reader, gf_error *err)
{
    if (!read_header(*reader, err) ||
        ((*reader)->options.channels && !(*reader)->info.picked && !add_picker(reader, err)))
        return false;
    gf_file_info *info = &(*reader)->info;
    if (info->picked) {
        info->palette.count = 0;
        info->indexed = false;
    }
    if ((*reader)->other_colours)
        info->metadata.icc.size = info->metadata.png_colour.size = 0;
    return gf_reader_settle_colour(*reader, err);
}

/* Reads `path`, unless there is a `file`. */
static gf_reader *open_named(const char *name, const char *path, const gf_buffer *file,
                             const gf_read_options *options, gf_error *err)
{
    gf_reader *reader = gf_reader_create(options, err);
    if (reader) {
        reader->info.name = gf_copy_text(name, err);
        if (file)
            reader->input = gf_input_borrow(file->data, file->size);
        if (reader->info.name && (file || gf_input_open(&reader->input, path, err)) &&
            gf_reader_start(&reader, err))
            return reader;
    }
    gf_error_prefix(err, "%s", name);
    gf_reader_close(reader);
    return NULL;
}

gf_reader *gf_reader_open(const char *path, const gf_read_options *options, gf_error *err)
{
    return open_named(gf_is_standard(path) ? "standard input" : path, path, NULL, options, err);
}

gf_reader *gf_reader_open_bytes(const char *name, const gf_buffer *file,
                                const gf_read_options *options, gf_error *err)
{
    return open_named(name, NULL, file, options, err);
}

gf_reader *gf_reader_open_memory(const void *data, size_t size, const gf_read_options *options,
                                 gf_error *err)
{
    gf_reader *reader = gf_reader_create(options, err);
    if (!reader)
        return NULL;
    reader->input = gf_input_borrow(data, size);
    if (gf_reader_start(&reader, err))
        return reader;
    gf_reader_close(reader);
    return NULL;
}

void gf_reader_close(gf_reader *reader)
{
    if (!reader)
        return;
    if (reader->state && reader->decoder->close)
        reader->decoder->close(reader);
    free(reader->state);
    gf_reader_close(reader->source);
    gf_bands_free(&reader->bands);
    gf_buffer_pool_destroy(&reader->scratch);
    for (int i = 0; i < GF_COUNT(reader->stages); i++)
        gf_gate_destroy(&reader->stages[i]);
    gf_player_close(reader->player);
    if (reader->resume_at >= 0)
        lseek(reader->whole.fd, reader->resume_at, SEEK_SET);
    gf_input_close(&reader->input);
    gf_input_close(&reader->held);
    gf_converter_close(reader->converter);
    gf_converter_close(reader->inks);
    gf_buffer_free(&reader->info.ink_profile);
    gf_metadata_free(&reader->info.metadata);
    free((char *)reader->info.name);
    free(reader);
}

const gf_file_info *gf_reader_info(const gf_reader *reader)
{
    return &reader->info;
}

int gf_reader_band_count(const gf_reader *reader)
{
    return reader->bands.count ? reader->bands.count : gf_channels(reader->info.shape.layout);
}

const char *gf_reader_band_name(const gf_reader *reader, int band)
{
    static const char *const usual[][4] = {{"Y", "A"}, {"R", "G", "B", "A"}};
    const gf_bands *bands = &reader->bands;
    if (bands->count == 0)
        return usual[gf_colors(reader->info.shape.layout) > 1][band];
    return bands->names && bands->names[band] ? bands->names[band] : "";
}

bool gf_reader_delivers_band(const gf_reader *reader, int band)
{
    const gf_bands *bands = &reader->bands;
    for (int i = 0; i < bands->delivered_count; i++)
        if (bands->delivered[i] == band)
            return true;
    return bands->count == 0;
}

const gf_span *gf_reader_file(const gf_reader *reader)
{
    return reader->source ? gf_reader_file(reader->source) : &reader->file;
}

bool gf_check_canvas(int64_t width, int64_t height, uint64_t file_size, gf_error *err)
{
    enum { ALWAYS_ALLOWED = 1 << 27, PIXELS_PER_BYTE = 4096 }; /* more than LZW or deflate reach */
    const double pixels = (double)width * (double)height;
    return pixels <= ALWAYS_ALLOWED || pixels <= (double)file_size * PIXELS_PER_BYTE ||
           gf_fail(err, "the file is too short for %" PRId64 "x%" PRId64 " pixels", width, height);
}

bool gf_reader_set_shape(gf_reader *reader, int64_t width, int64_t height, gf_layout layout,
                         gf_depth depth, gf_error *err)
{
    if (!gf_check_size(width, height, reader->options.max_pixels, err))
        return false;
    reader->info.shape = (gf_shape){(int)width, (int)height, layout, depth};
    return true;
}

bool gf_reader_need_at_least(gf_reader *reader, size_t bytes, gf_error *err)
{
    const gf_shape shape = reader->info.shape;
    if (reader->options.header_only)
        return true;
    gf_span rest;
    if (!gf_span_of_file(&reader->input, &rest)) {
        bytes = GF_MIN(bytes, 1 << 20);
        if (!gf_input_fill(&reader->input, bytes, err))
            return false;
        rest.size = reader->input.available;
    }
    return rest.size >= bytes ||
           gf_fail(err, "the file is cut off: it is too short for %dx%d pixels", shape.width,
                   shape.height);
}

bool gf_reader_shrink(gf_reader *reader, int divisor)
{
    const bool offered = divisor == 2 || divisor == 4 || divisor == 8;
    return offered && reader->decoder->shrink && reader->decoder->shrink(reader, divisor);
}

bool gf_reader_take_indices(gf_reader *reader)
{
    gf_file_info *info = &reader->info;
    if (info->indexed || info->palette.count == 0 || info->converted)
        return info->indexed;
    info->indexed = true;
    info->shape.layout = GF_GRAY;
    info->shape.depth = GF_U8;
    reader->decoder->take_indices(reader);
    return true;
}

void gf_reader_keep_premultiplied(gf_reader *reader)
{
    if (reader->info.alpha == GF_ALPHA_DIVIDED_OUT)
        reader->info.alpha = GF_ALPHA_PREMULTIPLIED;
}

static bool read_in_turn(gf_reader *reader, const gf_view *band, gf_error *err)
{
    gf_gate *gate = &reader->stages[0];
    if (!gf_gate_wait(gate, band->top) || !reader->decoder->read(reader, band, err))
        return false;
    gf_gate_advance(gate, band->bottom);
    return true;
}

/* Every gate has reached 0, so this never waits, but it sees a cancellation. */
static bool read_at_once(gf_reader *reader, const gf_view *band, gf_error *err)
{
    return gf_gate_wait(&reader->stages[0], 0) && reader->decoder->read(reader, band, err);
}

static void warn(const gf_reader *reader, gf_error *warning)
{
    gf_error_prefix(warning, "%s", reader->info.name);
    reader->options.warn(warning);
}

static void warn_of_the_rest(const gf_reader *reader)
{
    const gf_file_info *info = &reader->info;
    const gf_read_options *options = &reader->options;
    gf_error warning;
    if (!options->warn || !info->name)
        return;
    if (info->frames > 1 && !options->frame_given && !gf_reader_has_wanted_frames(reader)) {
        gf_error_set(&warning, "only the first of %d frames was read; --frame N picks one",
                     info->frames);
        warn(reader, &warning);
    }
    if (info->bands > 0 && !options->channels && !options->every_band) {
        gf_error_set(&warning, "only %d of %d bands %s read; --channels LIST picks others",
                     reader->bands.delivered_count, info->bands,
                     reader->bands.delivered_count == 1 ? "was" : "were");
        warn(reader, &warning);
    }
    if (info->masked) {
        gf_error_set(&warning, "its mask was left out, so pixels that it hides will show");
        warn(reader, &warning);
    }
}

static void locate(const gf_reader *reader, gf_error *err)
{
    const int64_t frame =
        reader->passed + (reader->options.frame_given ? 0 : reader->options.frame);
    if (frame > 0 && !reader->source) /* which has said so */
        gf_error_prefix(err, "frame %" PRId64, frame);
    if (reader->info.name)
        gf_error_prefix(err, "%s", reader->info.name);
}

bool gf_reader_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    if (band->top == band->bottom)
        return true;
    err->text[0] = '\0';
    errno = 0;
    if (gf_reader_deliver(reader, reader->concurrent ? read_at_once : read_in_turn, band, err)) {
        if (band->bottom == band->shape.height)
            warn_of_the_rest(reader);
        return true;
    }
    blame_memory(err);
    gf_reader_cancel(reader);
    if (err->text[0])
        locate(reader, err);
    return false;
}

bool gf_reader_next(gf_reader *reader, bool *found, gf_error *err)
{
    *found = false;
    if (!reader->continues)
        return true;
    if (reader->passed++ == 0)
        gf_widen_pipe(reader->input.fd);
    reader->info.frame += reader->info.frame < INT32_MAX;
    gf_gate_advance(&reader->stages[0], 0);
    if (reader->decoder->next(reader, found, err))
        return true;
    locate(reader, err);
    return false;
}

void gf_reader_cancel(gf_reader *reader)
{
    for (int i = 0; i < GF_COUNT(reader->stages); i++)
        gf_gate_cancel(&reader->stages[i]);
    if (reader->source)
        gf_reader_cancel(reader->source);
}
