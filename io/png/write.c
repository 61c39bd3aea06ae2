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
#include "io/png/chunks.h"
#include "io/png/gpu/strips.h"
#include "io/png/kernels.h"
#include "io/png/metadata.h"
#include "io/png/repeats.h"

enum { WINDOW_BYTES = 1 << MAX_WBITS };

typedef struct png_state {
    gf_png_filter_fn *filter_row;
    gf_rle_deflate_fn *deflate_runs;
    int bits;      /* of a sample or an index */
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

/* Long strips repay their Huffman tables. Short ones let threads share a small image. */
static size_t strip_bytes(gf_shape shape, int level)
{
    const size_t share = gf_row_bytes(shape) * shape.height / 16;
    return level > 1 ? 1 << 20 : GF_CLAMP(share, 64 << 10, 256 << 10);
}

static bool append_palette(gf_buffer *out, const gf_palette *palette, gf_error *err)
{
    uint8_t colors[GF_PALETTE_MAX][3], alphas[GF_PALETTE_MAX];
    int alpha_count = 0;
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
    const gf_shape shape = writer->shape;
    png_state *s = writer->state;
    const gf_palette *palette = writer->options.palette;
    s->bits = palette ? gf_index_bits(palette->count) : 8 * gf_sample_bytes(shape.depth);
    s->stride = 1 + GF_DIV_UP((size_t)gf_row_samples(shape) * s->bits, 8);
    s->filter_row = filters[gf_cpu_isa()];
    s->deflate_runs = deflaters[gf_cpu_isa()];
    writer->strip_rows = gf_rows_in(shape, strip_bytes(shape, writer->options.compression), 1);
    if (writer->options.compression > 1)
        writer->lookback.rows = gf_rows_in(shape, WINDOW_BYTES, 1) + 1;
    if (writer->options.compression == 1 && !palette)
        writer->gpu_encoder = gf_png_gpu_encoder(&s->for_devices, shape, writer->strip_rows);
    writer->gpu_encoder.add_checksum = add_to_checksum;

    uint8_t header[13] = {[8] = s->bits,
                          palette ? GF_PNG_INDEXED : gf_png_color_type(shape.layout)};
    gf_store_be(header, 4, shape.width);
    gf_store_be(header + 4, 4, shape.height);
    return gf_buffer_append(out, GF_PNG_SIGNATURE, GF_PNG_SIGNATURE_BYTES, err) &&
           gf_png_append_chunk(out, "IHDR", header, sizeof header, err) &&
           gf_png_append_metadata(out, &writer->options.metadata, err) &&
           (!palette || append_palette(out, palette, err)) &&
           gf_png_append_background(out, &writer->options.metadata, header[8], header[9], err);
}

/* A strip's filtered rows, which follow `history` bytes of those above it. */
typedef struct filtered_rows {
    const uint8_t *data;
    size_t size, history;
} filtered_rows;

/* Differences between indices mean nothing, so they are not filtered. */
static bool pack_row(uint8_t *out, const uint8_t *indices, int width, int bits, gf_error *err)
{
    const int highest = bits < 8 ? gf_highest_index(indices, width) : 0;
    if (highest >> bits)
        return gf_fail(err, "index %d is not in the palette", highest);
    *out = GF_PNG_NONE;
    gf_pack_indices(out + 1, indices, width, bits);
    return true;
}

static bool filter_strip(const gf_writer *writer, const gf_view *strip, gf_buffer *storage,
                         filtered_rows *filtered, gf_error *err)
{
    const png_state *s = writer->state;
    const int readable = GF_MAX(strip->top - writer->lookback.rows, 0);
    const int first = GF_MIN(readable > 0 ? readable + 1 : 0, strip->top);
    const size_t size = gf_row_bytes(strip->shape), stride = s->stride;
    if (!gf_buffer_reserve(storage, stride * (strip->bottom - first) + GF_RLE_PADDING, err))
        return false;

    uint8_t *out = storage->data;
    for (int y = first; y < strip->bottom; y++, out += stride) {
        if (writer->options.palette) {
            if (!pack_row(out, gf_row(strip, y), strip->shape.width, s->bits, err))
                return false;
            continue;
        }
        s->filter_row(out, gf_row(strip, y), y > readable ? gf_row(strip, y - 1) : NULL, size,
                      gf_pixel_bytes(strip->shape), writer->options.compression <= 1);
        /* Filters pair each byte with the same byte of other samples, so the swap can come last. */
        gf_reorder_samples(out + 1, size, gf_sample_bytes(strip->shape.depth), true);
    }
    memset(out, 0, GF_RLE_PADDING);
    const size_t history = stride * (strip->top - first);
    *filtered =
        (filtered_rows){storage->data + history, stride * (strip->bottom - strip->top), history};
    return true;
}

static bool deflate_runs(gf_writer *writer, const filtered_rows *filtered, gf_buffer *out,
                         gf_error *err)
{
    const png_state *s = writer->state;
    gf_buffer work = gf_buffer_pool_take(&writer->scratch);
    const bool ok = gf_buffer_reserve(&work, GF_RLE_WORKSPACE, err) &&
                    gf_buffer_reserve(out, GF_RLE_BOUND(filtered->size), err);
    if (ok)
        out->size =
            s->deflate_runs(out->data + out->size, filtered->data, filtered->size, work.data) -
            out->data;
    gf_buffer_pool_give(&writer->scratch, work);
    return ok;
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
    const size_t window = GF_MIN(filtered->history, WINDOW_BYTES);
    const bool ok = deflateSetDictionary(&stream, filtered->data - window, window) == Z_OK &&
                    deflate(&stream, Z_SYNC_FLUSH) == Z_OK && stream.avail_out > 0;
    out->size = stream.next_out - out->data;
    deflateEnd(&stream);
    return ok || gf_fail(err, "zlib could not compress a strip");
}

/*
 * Runs, unless the strip plainly repeats. Its matches are then zlib's, since ISA-L's depend on the
 * processor and libdeflate cannot leave a stream open.
 */
static bool deflate_fast(gf_writer *writer, const filtered_rows *filtered, gf_buffer *out,
                         gf_error *err)
{
    enum { MATCHING_LEVEL = 6, GOOD_RATIO = 64 };
    const png_state *s = writer->state;
    const size_t start = out->size;
    if (!deflate_runs(writer, filtered, out, err))
        return false;
    const size_t end = out->size;
    if (end - start < filtered->size / GOOD_RATIO ||
        !gf_png_rows_repeat(filtered->data, filtered->size, s->stride))
        return true;
    if (!deflate_zlib(MATCHING_LEVEL, filtered, out, err))
        return false;
    const size_t matched = out->size - end;
    if (matched < end - start)
        memmove(out->data + start, out->data + end, matched);
    out->size = GF_MIN(start + matched, end);
    return true;
}

static bool append_data(gf_writer *writer, const filtered_rows *filtered, bool first,
                        gf_buffer *out, gf_error *err)
{
    static const uint8_t zlib_header[] = {0x78, 0x01};
    const size_t start = out->size;
    const int level = writer->options.compression;
    return gf_png_begin_chunk(out, "IDAT", err) &&
           (!first || gf_buffer_append(out, zlib_header, sizeof zlib_header, err)) &&
           (level == 1 ? deflate_fast(writer, filtered, out, err)
                       : deflate_zlib(level, filtered, out, err)) &&
           gf_png_end_chunk(out, start, err);
}

static bool png_strip(gf_writer *writer, const gf_view *strip, gf_buffer *out, gf_error *err)
{
    gf_buffer storage = gf_buffer_pool_take(&writer->scratch);
    filtered_rows filtered;
    const bool ok = filter_strip(writer, strip, &storage, &filtered, err) &&
                    append_data(writer, &filtered, strip->top == 0, out, err);
    if (ok)
        add_to_checksum(writer, strip, gf_adler32(0, filtered.data, filtered.size));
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
    .begin = png_begin,
    .strip = png_strip,
    .end = png_end,
};
