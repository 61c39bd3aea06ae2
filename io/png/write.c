/*
 * Writes PNG in strips, each deflated separately into an IDAT chunk of its own. At the default
 * level a strip needs nothing from the others. At zlib's levels, it filters the rows above it
 * again, to have them as its dictionary.
 */
#include <stdatomic.h>
#define ZLIB_CONST
#include <zlib.h>

#include "io/bytes.h"
#include "io/encoder.h"
#include "io/failure.h"
#include "io/indices.h"
#include "io/isal.h"
#include "io/packed_rows.h"
#include "io/packer.h"
#include "io/png/chunks.h"
#include "io/png/gpu/strips.h"
#include "io/png/kernels.h"
#include "io/png/metadata.h"
#include "io/png/repeats.h"

typedef struct png_state {
    gf_png_filter_fn *filter_row;
    gf_rle_deflate_fn *deflate_runs;
    gf_match_deflate_fn *deflate_matches;
    int bits;      /* of a sample or an index */
    bool packed;   /* the rows are indices or a few greys, whose differences mean nothing */
    size_t stride; /* of filtered rows */
    gf_strips for_devices;
    _Atomic uint64_t adler_low, adler_high; /* the strips' shares of the two sums, in any order */
} png_state;

/* The bytes of the filtered rows from `top` down, modulo Adler's prime. */
static uint64_t bytes_from(const gf_writer *writer, int top)
{
    const png_state *s = writer->state;
    return s->stride * (writer->shape.height - top) % GF_ADLER_MODULUS;
}

/* Adler's high sum counts each byte once more for every byte that follows it. */
static void add_to_checksum(gf_writer *writer, const gf_view *strip, uint32_t sums)
{
    png_state *s = writer->state;
    const uint64_t low = sums & 0xFFFF, high = sums >> 16;
    s->adler_low += low;
    s->adler_high += high + low * bytes_from(writer, strip->bottom);
}

enum { STRIP_BYTES = 256 << 10 };

/* A strip's first rows find few matches, so strips are long even where threads then go idle. */
static size_t strip_bytes(int level, int bits)
{
    const size_t packed = (size_t)STRIP_BYTES / 4 * GF_DIV_UP(8, bits);
    return level > 1 ? 1 << 20 : GF_MAX(STRIP_BYTES, packed);
}

/* A GPU needs more of them. */
static size_t gpu_strip_bytes(gf_shape shape)
{
    return GF_CLAMP(gf_row_bytes(shape) * shape.height / 16, STRIP_BYTES / 2, STRIP_BYTES);
}

static bool append_palette(gf_buffer *out, const gf_palette *palette, bool alpha, gf_error *err)
{
    uint8_t colors[GF_PALETTE_MAX][3], alphas[GF_PALETTE_MAX];
    int alpha_count = alpha;
    for (int i = 0; i < palette->count; i++) {
        for (int c = 0; c < 3; c++)
            colors[i][c] = gf_palette_byte(palette, i, c);
        if ((alphas[i] = gf_palette_byte(palette, i, 3)) < UINT8_MAX)
            alpha_count = i + 1;
    }
    return gf_png_append_chunk(out, "PLTE", colors, palette->count * sizeof *colors, err) &&
           (alpha_count == 0 || gf_png_append_chunk(out, "tRNS", alphas, alpha_count, err));
}

static bool png_begin(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    static gf_png_filter_fn *const filters[] = GF_ISA_TABLE(gf_png_filter_row);
    static gf_rle_deflate_fn *const deflaters[] = GF_ISA_TABLE(gf_rle_deflate);
    static gf_match_deflate_fn *const matchers[] = GF_ISA_TABLE(gf_match_deflate);
    const gf_shape shape = writer->shape;
    png_state *s = writer->state;
    const gf_palette *palette = writer->options.palette;
    s->bits = palette             ? gf_index_bits(palette->count)
              : writer->gray_bits ? writer->gray_bits
                                  : 8 * gf_sample_bytes(shape.depth);
    s->packed = palette || writer->gray_bits;
    s->stride = 1 + gf_packed_bytes(gf_row_samples(shape), s->bits);
    s->filter_row = filters[gf_cpu_isa()];
    s->deflate_runs = deflaters[gf_cpu_isa()];
    s->deflate_matches = matchers[gf_cpu_isa()];
    writer->strip_rows = gf_rows_in(shape, strip_bytes(writer->options.compression, s->bits), 1);
    if (writer->options.compression > 1)
        writer->lookback.rows = gf_rows_in(shape, GF_DEFLATE_WINDOW, 1) + 1;
    if (writer->options.compression == 1 && !s->packed && !writer->packer)
        writer->gpu_encoder = gf_png_gpu_encoder(&s->for_devices, shape,
                                                 gf_rows_in(shape, gpu_strip_bytes(shape), 1));
    writer->gpu_encoder.add_checksum = add_to_checksum;

    uint8_t header[13] = {[8] = s->bits,
                          palette ? GF_PNG_INDEXED : gf_png_color_type(shape.layout)};
    gf_store_be(header, 4, shape.width);
    gf_store_be(header + 4, 4, shape.height);
    return gf_buffer_append(out, GF_PNG_SIGNATURE, GF_PNG_SIGNATURE_BYTES, err) &&
           gf_png_append_chunk(out, "IHDR", header, sizeof header, err) &&
           gf_png_append_metadata(out, &writer->options.metadata, err) &&
           (!palette || append_palette(out, palette, gf_packer_needs_alpha(writer), err)) &&
           gf_png_append_background(out, &writer->options.metadata, header[8], header[9],
                                    writer->packer ? palette : NULL, err);
}

/* A strip's filtered rows, which follow `history` bytes of those above it. */
typedef struct filtered_rows {
    const uint8_t *data;
    size_t size, history;
} filtered_rows;

/* Matches want no filter, but a row that equals the one above is cheapest as zeros. */
static void copy_row(uint8_t *out, const uint8_t *row, size_t size, bool same)
{
    *out = same ? GF_PNG_UP : GF_PNG_NONE;
    if (same)
        memset(out + 1, 0, size);
    else
        memcpy(out + 1, row, size);
}

static bool filter_strip(const gf_writer *writer, const gf_view *strip, bool for_matches,
                         gf_buffer *storage, filtered_rows *filtered, gf_error *err)
{
    const png_state *s = writer->state;
    const int readable = GF_MAX(strip->top - writer->lookback.rows, 0);
    const int first = GF_MIN(readable > 0 ? readable + 1 : 0, strip->top);
    const size_t size = gf_row_bytes(strip->shape), stride = s->stride;
    if (!gf_buffer_reserve(storage, stride * (strip->bottom - first) + GF_DEFLATE_PADDING, err))
        return false;

    uint8_t *out = storage->data;
    for (int y = first; y < strip->bottom; y++, out += stride) {
        if (s->packed) {
            *out = GF_PNG_NONE;
            if (!gf_pack_row(out + 1, gf_row(strip, y), strip->shape.width, s->bits,
                             writer->gray_bits, err))
                return false;
            continue;
        }
        const uint8_t *row = gf_row(strip, y);
        if (for_matches)
            copy_row(out, row, size, y > readable && memcmp(row, row - strip->stride, size) == 0);
        else
            s->filter_row(out, row, y > readable ? row - strip->stride : NULL, size,
                          gf_pixel_bytes(strip->shape), writer->options.compression <= 1);
        /* Filters pair each byte with the same byte of other samples, so the swap can come last. */
        gf_reorder_samples(out + 1, size, gf_sample_bytes(strip->shape.depth), true);
    }
    memset(out, 0, GF_DEFLATE_PADDING);
    const size_t history = stride * (strip->top - first);
    *filtered =
        (filtered_rows){storage->data + history, stride * (strip->bottom - strip->top), history};
    return true;
}

/* With libpng's settings, and a flush that ends on a byte. */
static bool deflate_zlib(int level, const filtered_rows *filtered, gf_buffer *out, gf_error *err)
{
    enum { MEMORY_LEVEL = 8 };
    const size_t room = filtered->size + filtered->size / 8 + 1024;
    if (!gf_buffer_reserve(out, room, err))
        return false;
    z_stream stream = {
        .next_in = filtered->data,
        .avail_in = filtered->size,
        .next_out = out->data + out->size,
        .avail_out = room,
    };
    if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_FILTERED) != Z_OK)
        return gf_fail_no_memory_in(err, "zlib");
    const size_t window = GF_MIN(filtered->history, GF_DEFLATE_WINDOW);
    const bool ok = deflateSetDictionary(&stream, filtered->data - window, window) == Z_OK &&
                    deflate(&stream, Z_SYNC_FLUSH) == Z_OK && stream.avail_out > 0;
    out->size = stream.next_out - out->data;
    deflateEnd(&stream);
    return ok || gf_fail(err, "zlib could not compress a strip");
}

/* One strip on its way through the default level, which may try several ways and keeps the best. */
typedef struct fast_strip {
    gf_writer *writer;
    gf_buffer *storage, *out, work;
    filtered_rows rows; /* the latest */
    size_t start, size; /* in `out`, of the best so far; 0 bytes until there is one */
    uint32_t checksum;
} fast_strip;

static bool take_rows(fast_strip *f, const gf_view *view, bool for_matches, gf_error *err)
{
    return filter_strip(f->writer, view, for_matches, f->storage, &f->rows, err);
}

/* Writes after the end of `out`, which does not grow. Returns the size, or 0 after an error. */
static size_t deflate_rows(fast_strip *f, bool matches, gf_error *err)
{
    const png_state *s = f->writer->state;
    const filtered_rows *rows = &f->rows;
    if (!gf_buffer_reserve(&f->work, GF_DEFLATE_WORKSPACE, err) ||
        !gf_buffer_reserve(f->out, GF_DEFLATE_BOUND(rows->size), err))
        return 0;
    uint8_t *const at = f->out->data + f->out->size;
    const gf_match_steps steps = gf_match_steps_of(gf_pixel_bytes(f->writer->shape), s->stride);
    return matches ? s->deflate_matches(at, rows->data, rows->size, steps, f->work.data) - at
                   : s->deflate_runs(at, rows->data, rows->size, f->work.data) - at;
}

static bool keep_if_best(fast_strip *f, bool matches, gf_error *err)
{
    const size_t size = deflate_rows(f, matches, err);
    if (size == 0 || (f->size > 0 && size >= f->size))
        return size > 0;
    if (f->size > 0)
        memmove(f->out->data + f->start, f->out->data + f->out->size, size);
    f->size = size;
    f->out->size = f->start + size;
    f->checksum = gf_adler32(0, f->rows.data, f->rows.size);
    return true;
}

/* Where the samples leave it in doubt, both ways are tried on a few rows. */
static bool looks_drawn(fast_strip *f, const gf_view *strip, bool *drawn, gf_error *err)
{
    const gf_png_repetition repetition = gf_png_pixels_repeat(strip);
    const int height = strip->bottom - strip->top, top = strip->top + height / 2;
    *drawn = repetition != GF_PNG_HARDLY;
    if (repetition != GF_PNG_PARTLY || height < 8)
        return true;
    const gf_view some = gf_band(strip, top, top + GF_MAX(height / 16, 2));
    const size_t matched = take_rows(f, &some, true, err) ? deflate_rows(f, true, err) : 0;
    const size_t runs =
        matched && take_rows(f, &some, false, err) ? deflate_rows(f, false, err) : 0;
    *drawn = matched < runs + runs / 8;
    return runs > 0;
}

static bool is_small(const fast_strip *f)
{
    return f->size > 0 && f->size < f->rows.size / 10;
}

/*
 * A drawn picture gets matches in unfiltered rows, and a tiled one in filtered rows. A photograph,
 * or whatever matches leave large, gets runs.
 */
static bool deflate_fast(fast_strip *f, const gf_view *strip, gf_error *err)
{
    const png_state *s = f->writer->state;
    bool drawn = true;
    if ((!s->packed && !looks_drawn(f, strip, &drawn, err)) ||
        (drawn && !(take_rows(f, strip, true, err) && keep_if_best(f, true, err))))
        return false;
    if (!s->packed && !is_small(f)) {
        if (!take_rows(f, strip, false, err) ||
            (gf_png_rows_repeat(f->rows.data, f->rows.size, s->stride) &&
             !keep_if_best(f, true, err)))
            return false;
    }
    return is_small(f) || keep_if_best(f, false, err);
}

static bool deflate_strip(gf_writer *writer, const gf_view *strip, gf_buffer *storage,
                          gf_buffer *out, gf_error *err)
{
    const int level = writer->options.compression;
    if (level == 1) {
        fast_strip f = {writer, storage, out, gf_buffer_pool_take(&writer->scratch),
                        .start = out->size};
        const bool ok = deflate_fast(&f, strip, err);
        gf_buffer_pool_give(&writer->scratch, f.work);
        add_to_checksum(writer, strip, f.checksum);
        return ok;
    }
    filtered_rows rows;
    if (!filter_strip(writer, strip, false, storage, &rows, err))
        return false;
    add_to_checksum(writer, strip, gf_adler32(0, rows.data, rows.size));
    return deflate_zlib(level, &rows, out, err);
}

static bool png_strip(gf_writer *writer, const gf_view *strip, gf_buffer *out, gf_error *err)
{
    static const uint8_t zlib_header[] = {0x78, 0x01};
    const size_t start = out->size;
    gf_buffer storage = gf_buffer_pool_take(&writer->scratch);
    const bool ok =
        gf_png_begin_chunk(out, "IDAT", err) &&
        (strip->top > 0 || gf_buffer_append(out, zlib_header, sizeof zlib_header, err)) &&
        deflate_strip(writer, strip, &storage, out, err) && gf_png_end_chunk(out, start, err);
    gf_buffer_pool_give(&writer->scratch, storage);
    return ok;
}

static bool png_end(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    const png_state *s = writer->state;
    uint8_t trailer[6] = {0x03, 0x00}; /* an empty final block, then the checksum */
    gf_store_be(trailer + 2, 2, (s->adler_high + bytes_from(writer, 0)) % GF_ADLER_MODULUS);
    gf_store_be(trailer + 4, 2, (s->adler_low + 1) % GF_ADLER_MODULUS);
    return gf_png_append_chunk(out, "IDAT", trailer, sizeof trailer, err) &&
           gf_png_append_chunk(out, "IEND", NULL, 0, err);
}

const gf_encoder gf_png_encoder = {
    .state_size = sizeof(png_state),
    .stores =
        GF_USUAL_METADATA | GF_PART(IPTC) | GF_PART(PNG_CHUNKS) | GF_PART(PALETTE) | GF_PART(ALPHA),
    .packs = true,
    .begin = png_begin,
    .strip = png_strip,
    .end = png_end,
};
