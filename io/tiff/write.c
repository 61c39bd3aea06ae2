/*
 * Each strip is compressed as if it were a file of its own, so that threads can work side by side.
 * A page's directory follows its last, and what points to it is filled in then. A pipe cannot go
 * back for that, so its strips wait in memory.
 */
#include "io/band_set.h"
#include "io/bytes.h"
#include "io/encoder.h"
#include "io/indices.h"
#include "io/packed_rows.h"
#include "io/tiff/geotiff.h"
#include "io/tiff/metadata.h"
#include "io/tiff/pages.h"

enum { STRIP_BYTES = 256 << 10 };

typedef struct strip {
    size_t size;
    gf_buffer waiting;
} strip;

typedef struct tiff_state {
    gf_libtiff lib;
    gf_sample_type type;
    int packed_bits; /* of indices or a few greys; otherwise 0 */
    int samples;
    uint16_t *extra_samples; /* what those after the colours are */
    strip *strips;
    int count;
} tiff_state;

static bool describe_extra_samples(tiff_state *s, const gf_band_set *set, gf_layout layout,
                                   gf_error *err)
{
    const int colors = gf_colors(layout);
    if (!(s->extra_samples = gf_alloc_zero(s->samples * sizeof *s->extra_samples, err)))
        return false;
    for (int i = colors; i < s->samples; i++)
        s->extra_samples[i - colors] =
            set && set->bands[i].plane.data ? EXTRASAMPLE_UNSPECIFIED : EXTRASAMPLE_UNASSALPHA;
    return true;
}

static bool tiff_begin(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    (void)out;
    tiff_state *s = writer->state;
    const gf_shape shape = writer->shape;
    s->samples = gf_written_band_count(writer->options.bands, shape.layout);
    const size_t share = (size_t)STRIP_BYTES * gf_channels(shape.layout) / s->samples;
    writer->strip_rows = GF_MIN(gf_rows_in(shape, share, 1), shape.height);
    s->type = gf_written_type(writer->options.sample_type, writer->shape.depth);
    const gf_palette *palette = writer->options.palette;
    s->packed_bits = palette ? gf_index_bits(palette->count) : writer->gray_bits;
    s->count = GF_DIV_UP(writer->shape.height, writer->strip_rows);
    s->strips = gf_alloc_zero(s->count * sizeof *s->strips, err);
    return s->strips && describe_extra_samples(s, writer->options.bands, shape.layout, err) &&
           gf_libtiff_load(&s->lib, err);
}

#define SET(tiff, tag, ...) (tiff)->lib->TIFFSetField((tiff)->file, TIFFTAG_##tag, __VA_ARGS__)

static int sample_format(gf_sample_type type, gf_depth depth)
{
    if (depth != GF_F32 || type == GF_SAMPLES_UINT32 || type == GF_SAMPLES_UINT64)
        return SAMPLEFORMAT_UINT;
    return type == GF_SAMPLES_AS_HELD || type == GF_SAMPLES_FLOAT16 ? SAMPLEFORMAT_IEEEFP
                                                                    : SAMPLEFORMAT_INT;
}

static bool set_samples(gf_tiff *tiff, gf_shape shape, const tiff_state *s)
{
    const gf_sample_type type = s->type;
    const int extra = s->samples - gf_colors(shape.layout);
    const bool gray = gf_colors(shape.layout) == 1;
    return SET(tiff, SAMPLESPERPIXEL, s->samples) &&
           SET(tiff, BITSPERSAMPLE,
               s->packed_bits ? s->packed_bits : 8 * gf_stored_bytes(type, shape.depth)) &&
           SET(tiff, SAMPLEFORMAT, sample_format(type, shape.depth)) &&
           SET(tiff, PHOTOMETRIC, gray ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB) &&
           SET(tiff, PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           (extra == 0 || SET(tiff, EXTRASAMPLES, extra, s->extra_samples));
}

static bool set_palette(gf_tiff *tiff, const gf_palette *palette)
{
    uint16_t maps[3][GF_PALETTE_MAX] = {{0}};
    for (int i = 0; i < palette->count; i++)
        for (int c = 0; c < 3; c++)
            maps[c][i] = palette->rgba[i][c];
    return SET(tiff, PHOTOMETRIC, PHOTOMETRIC_PALETTE) &&
           SET(tiff, COLORMAP, maps[0], maps[1], maps[2]);
}

/* Many readers lack the predictors for floats and 64 bits, and indices gain nothing from one. */
static bool set_compression(gf_tiff *tiff, const gf_writer *writer, gf_sample_type type)
{
    const int level = writer->options.compression;
    const gf_depth depth = writer->shape.depth;
    if (level == 0)
        return SET(tiff, COMPRESSION, COMPRESSION_NONE);
    if (writer->gray_bits == 1)
        return SET(tiff, COMPRESSION, COMPRESSION_CCITTFAX4);
    const bool predicted = sample_format(type, depth) != SAMPLEFORMAT_IEEEFP &&
                           gf_stored_bytes(type, depth) <= 4 && !writer->options.palette &&
                           !writer->gray_bits;
    return SET(tiff, COMPRESSION, COMPRESSION_ADOBE_DEFLATE) && SET(tiff, ZIPQUALITY, level) &&
           (!predicted || SET(tiff, PREDICTOR, PREDICTOR_HORIZONTAL));
}

/* Starts a file of `height` rows, whose bytes from `kept_from` on go to the end of `out`. */
static bool start_file(gf_tiff *tiff, const gf_writer *writer, const char *mode, int height,
                       uint64_t kept_from, gf_buffer *out, gf_error *err)
{
    const tiff_state *s = writer->state;
    *tiff = (gf_tiff){.lib = &s->lib};
    tiff->sink = (gf_tiff_sink){.kept_from = kept_from, .kept = out, .kept_at = out->size};
    if (!gf_tiff_open(tiff, mode, err))
        return false;
    const bool set = SET(tiff, IMAGEWIDTH, writer->shape.width) && SET(tiff, IMAGELENGTH, height) &&
                     SET(tiff, ROWSPERSTRIP, writer->strip_rows) &&
                     set_samples(tiff, writer->shape, s) &&
                     (writer->gray_bits != 1 || SET(tiff, PHOTOMETRIC, PHOTOMETRIC_MINISWHITE)) &&
                     (!writer->options.palette || set_palette(tiff, writer->options.palette)) &&
                     set_compression(tiff, writer, s->type);
    return gf_tiff_check(tiff, set, err);
}

/* Group 4's codes suit a page whose paper is 0. */
static bool append_packed(gf_buffer *out, const gf_view *view, int bits, bool gray, gf_error *err)
{
    const size_t size = gf_packed_bytes(view->shape.width, bits);
    bool ok = gf_buffer_reserve(out, size * (view->bottom - view->top), err);
    for (int y = view->top; ok && y < view->bottom; y++, out->size += size)
        ok =
            gf_pack_row(out->data + out->size, gf_row(view, y), view->shape.width, bits, gray, err);
    for (size_t i = 0; ok && gray && bits == 1 && i < out->size; i++)
        out->data[i] = ~out->data[i];
    return ok;
}

static bool compress(gf_writer *writer, const gf_view *view, gf_buffer *out, gf_error *err)
{
    const tiff_state *s = writer->state;
    gf_buffer rows = gf_buffer_pool_take(&writer->scratch);
    gf_tiff tiff = {0};
    const gf_sample_form form = {.type = s->type, .big_endian = GF_HOST_IS_BIG};
    const bool ok =
        (s->packed_bits ? append_packed(&rows, view, s->packed_bits, writer->gray_bits, err)
                        : gf_append_bands(&rows, view, writer->options.bands, form, err)) &&
        start_file(&tiff, writer, "w", view->bottom - view->top, GF_TIFF_HEADER_SIZE, out, err) &&
        gf_tiff_check(&tiff,
                      tiff.lib->TIFFWriteEncodedStrip(tiff.file, 0, rows.data, rows.size) > 0, err);
    gf_tiff_close(&tiff);
    gf_buffer_pool_give(&writer->scratch, rows);
    return ok;
}

static bool tiff_strip(gf_writer *writer, const gf_view *view, gf_buffer *out, gf_error *err)
{
    const tiff_state *s = writer->state;
    strip *own = &s->strips[view->top / writer->strip_rows];
    const uint8_t blank_header[GF_TIFF_HEADER_SIZE] = {0};
    if (!gf_output_can_rewrite(&writer->output))
        out = &own->waiting;
    else if (view->top == 0 && writer->frame == 0 &&
             !gf_buffer_append(out, blank_header, sizeof blank_header, err))
        return false;
    const size_t before = out->size;
    const bool ok = compress(writer, view, out, err);
    own->size = out->size - before;
    return ok;
}

/* Lets libtiff learn where the strips are. It passes their bytes on to the sink unread. */
static bool list_strips(gf_tiff *tiff, const tiff_state *s)
{
    for (int i = 0; i < s->count; i++)
        if (tiff->lib->TIFFWriteRawStrip(tiff->file, i, s->strips, s->strips[i].size) < 0)
            return false;
    tiff->sink.size += tiff->sink.kept->size - tiff->sink.kept_at; /* EXIF lies after them */
    return true;
}

static bool set_metadata(gf_tiff *tiff, const gf_metadata *metadata)
{
    static const int units[] = {[GF_NO_UNIT] = RESUNIT_NONE,
                                [GF_INCH] = RESUNIT_INCH,
                                [GF_CENTIMETRE] = RESUNIT_CENTIMETER};
    const gf_buffer *icc = &metadata->icc, *xmp = &metadata->xmp;
    const gf_resolution *resolution = &metadata->resolution;
    return (!icc->size || SET(tiff, ICCPROFILE, (uint32_t)icc->size, icc->data)) &&
           (!xmp->size || SET(tiff, XMLPACKET, (uint32_t)xmp->size, xmp->data)) &&
           (metadata->orientation <= 1 || SET(tiff, ORIENTATION, metadata->orientation)) &&
           (resolution->x <= 0 || resolution->y <= 0 ||
            (SET(tiff, XRESOLUTION, resolution->x) && SET(tiff, YRESOLUTION, resolution->y) &&
             SET(tiff, RESOLUTIONUNIT, units[resolution->unit])));
}

static bool write_directory(gf_tiff *tiff, const gf_writer *writer, gf_buffer *out, gf_error *err)
{
    const tiff_state *s = writer->state;
    const gf_metadata *metadata = &writer->options.metadata;
    gf_tiff_pages *pages = writer->file_state;
    uint64_t size = 0;
    for (int i = 0; i < s->count; i++)
        size += s->strips[i].size;
    const uint64_t first =
        writer->frame ? gf_writer_written(writer).size - size : GF_TIFF_HEADER_SIZE;
    const uint64_t start = first + size;
    const uint64_t most_to_follow = 8 * (uint64_t)s->count + 4 * (uint64_t)GF_METADATA_LIMIT;
    const bool bigtiff = pages->bigtiff |= start + most_to_follow > UINT32_MAX;
    if (!start_file(tiff, writer, bigtiff ? "w8" : "w", writer->shape.height, start, out, err))
        return false;
    tiff->sink.size = first; /* libtiff puts strips at the end */
    return gf_tiff_check(tiff, set_metadata(tiff, metadata), err) &&
           gf_geotiff_write(tiff, &metadata->geotiff, err) &&
           gf_tiff_insert_metadata(tiff, bigtiff, metadata, err) &&
           gf_tiff_check(tiff, list_strips(tiff, s), err) &&
           gf_tiff_check(tiff, tiff->lib->TIFFWriteDirectory(tiff->file), err);
}

static bool write_front(gf_writer *writer, const uint8_t *header, gf_error *err)
{
    const tiff_state *s = writer->state;
    gf_output *output = &writer->output;
    if (gf_output_can_rewrite(output))
        return gf_output_rewrite(output, header, GF_TIFF_HEADER_SIZE, err);
    bool ok = gf_output_write(output, header, GF_TIFF_HEADER_SIZE, err);
    for (int i = 0; ok && i < s->count; i++)
        ok = gf_output_write(output, s->strips[i].waiting.data, s->strips[i].size, err);
    return ok;
}

static bool tiff_end(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    gf_tiff tiff = {0};
    const bool ok = write_directory(&tiff, writer, out, err);
    gf_tiff_close(&tiff);
    if (ok && writer->frame > 0)
        return gf_tiff_link_page(writer, tiff.sink.header, out, err);
    return ok && write_front(writer, tiff.sink.header, err);
}

static void tiff_close(gf_writer *writer)
{
    tiff_state *s = writer->state;
    for (int i = 0; s->strips && i < s->count; i++)
        gf_buffer_free(&s->strips[i].waiting);
    free(s->strips);
    free(s->extra_samples);
}

const gf_encoder gf_tiff_encoder = {
    .state_size = sizeof(tiff_state),
    .stores = GF_USUAL_METADATA | GF_PART(IPTC) | GF_PART(GEOTIFF) | GF_PART(PALETTE) |
              GF_PART(DEPTH) | GF_PART(BANDS),
    .sample_types = GF_NARROW_SAMPLE_TYPES,
    .packs = true,
    .begin = tiff_begin,
    .strip = tiff_strip,
    .end = tiff_end,
    .close = tiff_close,
    .frames = GF_PAGES,
    .patches = true,
    .file_state_size = sizeof(gf_tiff_pages),
};
