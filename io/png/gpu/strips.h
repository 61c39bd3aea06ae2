/*
 * What the kernels that encode PNG strips share with their reference. A strip becomes an IDAT chunk
 * of one deflate block, and an empty stored block that ends it on a byte. The block has rows
 * filtered as on the CPU, with runs as its only matches. But a strip that looks drawn
 * is first searched for matches, unfiltered, and the smaller of the two is kept.
 */
#ifndef GF_IO_PNG_GPU_STRIPS_H
#define GF_IO_PNG_GPU_STRIPS_H

#include "io/gpu/strips.h"
#include "io/png/filter.h"
#include "io/png/huffman.h"
#include "io/png/sampling.h"

GF_BEGIN_C

enum { GF_PNG_CRC_BYTES = 4, GF_PNG_PREFIX_BYTES = 384 };

/* A warp searches each segment of a strip, and may read GF_PNG_PADDING zeros after the last. */
enum { GF_PNG_SEGMENTS = 8, GF_PNG_HASH_BITS = 10, GF_PNG_PADDING = 32, GF_PNG_NEIGHBOURS = 256 };

/*
 * One slow strip delays all the images that share its launch, so a photograph's flat sky must not
 * be searched. The whole image, which is on the device around any band, is therefore sampled too.
 */
enum { GF_PNG_IMAGE_SAMPLE_BYTES = 32, GF_PNG_IMAGE_REPEATS = 14, GF_PNG_STRIP_REPEATS = 8 };

typedef struct __attribute__((aligned(16))) gf_png_codebook {
    uint16_t codes[GF_ALL_SYMBOLS];
    uint8_t lengths[GF_ALL_SYMBOLS];
    uint32_t prefix_bits;
    uint8_t prefix[GF_PNG_PREFIX_BYTES]; /* the chunk up to its first symbol */
} gf_png_codebook;

/* A strip's scratch holds one of these, then its rows, and then each segment's items. */
typedef struct gf_png_strip {
    gf_png_codebook book;
    uint32_t counts[2][GF_ALL_SYMBOLS]; /* of the symbols with runs, and with matches */
    uint32_t unfiltered_checksum;
    int items[GF_PNG_SEGMENTS];
    bool matched; /* the search was finished; later, its matches were chosen */
} gf_png_strip;

/* The encoder refers to `args`. It is all zero if a strip has too many bytes to count. */
gf_gpu_encoder gf_png_gpu_encoder(gf_strips *args, gf_shape shape, int strip_rows);

gf_kernel gf_png_measure_ref, gf_png_measure_cuda, gf_png_emit_ref, gf_png_emit_cuda;
gf_kernel gf_png_search_cuda; /* the start of `measure` */

GF_INLINE gf_png_strip *gf_png_strip_of(const gf_strips *strips, void *scratch, int index)
{
    return (gf_png_strip *)gf_strip_scratch(strips, scratch, index);
}

GF_INLINE uint8_t *gf_png_filtered(gf_png_strip *state)
{
    return (uint8_t *)(state + 1);
}

GF_INLINE int gf_png_filtered_size(const gf_view *strip)
{
    return (int)(gf_row_bytes(strip->shape) + 1) * (strip->bottom - strip->top);
}

/* Byte `at` of the strip's rows under the filter None. */
GF_INLINE uint8_t gf_png_unfiltered(const gf_view *strip, int at)
{
    const int stride = (int)gf_row_bytes(strip->shape) + 1, x = at % stride;
    const int swap = strip->shape.depth == GF_U16 && !GF_HOST_IS_BIG;
    return x ? gf_row(strip, strip->top + at / stride)[(x - 1) ^ swap] : (uint8_t)GF_PNG_NONE;
}

GF_INLINE bool gf_match_reaches(int distance, int at)
{
    return distance > 0 && distance <= GF_MIN(at, (int)GF_DEFLATE_WINDOW);
}

GF_INLINE int gf_match_length(const uint8_t *here, int distance, int longest)
{
    int length = 0;
    while (length < longest && here[length] == here[length - distance])
        length++;
    return length;
}

/* How many more of a probe's bytes match on a slant, unless all of them match without it. */
GF_INLINE int gf_slant_gain(const uint8_t *data, int size, gf_match_steps steps, int probe,
                            int slant)
{
    const uint8_t *here = data + gf_probe_place(steps, size, probe);
    if (here == data)
        return 0;
    const int above = gf_match_length(here, steps.period, GF_PROBE_BYTES);
    const int before = gf_match_length(here, steps.pixel, GF_PROBE_BYTES);
    const int known = GF_MAX(above, before);
    return known < GF_PROBE_BYTES
               ? gf_match_length(here, gf_slant_distance(steps, slant), GF_PROBE_BYTES) - known
               : 0;
}

/* The search gives items of 16 bits: a literal or the block's end, a length, or a distance. */
GF_INLINE uint16_t gf_length_item(int length)
{
    return GF_END_OF_BLOCK + length;
}

GF_INLINE uint16_t gf_distance_item(int distance)
{
    return GF_DEFLATE_WINDOW + distance - 1;
}

/* Distances' symbols follow the others. */
GF_INLINE gf_token gf_item_token(uint16_t item)
{
    return item <= GF_END_OF_BLOCK    ? gf_plain_token(item)
           : item < GF_DEFLATE_WINDOW ? gf_run_token(item - GF_END_OF_BLOCK)
                                      : gf_distance_token(item - GF_DEFLATE_WINDOW + 1);
}

GF_INLINE int gf_png_segment_bytes(int size)
{
    return GF_MAX(GF_DIV_UP(size, GF_PNG_SEGMENTS), GF_MIN(size, (int)GF_DEFLATE_WINDOW));
}

/* Where a segment starts among `size` bytes of rows. A short strip leaves the last ones empty. */
GF_INLINE int gf_png_segment_start(int size, int segment)
{
    return GF_MIN(segment * gf_png_segment_bytes(size), size);
}

/* The search is given up if a segment needs this many items. */
GF_INLINE int gf_png_item_limit(int size)
{
    return gf_png_segment_bytes(size) / 2 + 16;
}

/* Where a segment's items start, in the strip's scratch. A match may pass the limit by one. */
GF_INLINE size_t gf_png_items_offset(int size, int segment)
{
    const int used = GF_DIV_UP(size, gf_png_segment_bytes(size));
    return sizeof(gf_png_strip) + GF_ROUND_UP((size_t)size + GF_PNG_PADDING, 16) +
           GF_MIN(segment, used) * sizeof(uint16_t) * (gf_png_item_limit(size) + 1);
}

GF_INLINE uint16_t *gf_png_items(gf_png_strip *state, int size, int segment)
{
    return (uint16_t *)((uint8_t *)state + gf_png_items_offset(size, segment));
}

GF_INLINE int gf_png_bits_after(int symbol, bool matched)
{
    return matched ? gf_extra_bits(symbol) : gf_bits_after(symbol);
}

/* Fills the codebook for symbols that occur so often, and returns the size of the whole chunk. */
GF_INLINE uint32_t gf_png_plan_chunk(gf_png_codebook *book, const uint32_t *counts, bool matched,
                                     bool first)
{
    if (matched)
        gf_huffman_code_matches(counts, book->lengths, book->codes);
    else
        gf_huffman_code(counts, GF_DEFLATE_SYMBOLS, GF_LONGEST_CODE, book->lengths, book->codes);
    gf_bit_writer w = {book->prefix + 4, 0, 0};
    gf_put_bits(&w, 'I' | 'D' << 8 | 'A' << 16 | 'T' << 24, 32);
    if (first)
        gf_put_bits(&w, 0x0178, 16); /* zlib's header */
    gf_put_block_header(&w, book->lengths, !matched);
    book->prefix_bits = 8 * (uint32_t)(w.out - book->prefix) + w.count;

    uint32_t bits = book->prefix_bits;
    for (int symbol = 0; symbol < (matched ? GF_ALL_SYMBOLS : GF_DEFLATE_SYMBOLS); symbol++)
        bits += counts[symbol] * (book->lengths[symbol] + gf_png_bits_after(symbol, matched));
    const uint32_t size = GF_DIV_UP(bits + 3, 8) + 4; /* with the stored block */
    gf_store_be(book->prefix, 4, size - 8);
    return size + GF_PNG_CRC_BYTES;
}

GF_END_C

#endif
