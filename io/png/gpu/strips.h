/*
 * What the kernels that encode PNG strips share with their reference. Rows are filtered as on the
 * CPU. A strip then becomes an IDAT chunk of one deflate block, whose only matches are runs, and an
 * empty stored block that ends it on a byte.
 */
#ifndef GF_IO_PNG_GPU_STRIPS_H
#define GF_IO_PNG_GPU_STRIPS_H

#include "io/gpu/strips.h"
#include "io/png/filter.h"
#include "io/png/huffman.h"

GF_BEGIN_C

enum { GF_PNG_CRC_BYTES = 4, GF_PNG_PREFIX_BYTES = 384 };

/* A strip's scratch holds one of these, and then its filtered rows. */
typedef struct gf_png_codebook {
    uint16_t codes[GF_DEFLATE_SYMBOLS];
    uint8_t lengths[GF_DEFLATE_SYMBOLS];
    uint32_t prefix_bits;
    uint8_t prefix[GF_PNG_PREFIX_BYTES]; /* the chunk up to its first symbol */
} gf_png_codebook;

/* The encoder refers to `args`. It is all zero if a strip has too many bytes to count. */
gf_gpu_encoder gf_png_gpu_encoder(gf_strips *args, gf_shape shape, int strip_rows);

gf_kernel gf_png_measure_ref, gf_png_measure_cuda, gf_png_emit_ref, gf_png_emit_cuda;

GF_INLINE uint8_t *gf_png_filtered(gf_png_codebook *book)
{
    return (uint8_t *)(book + 1);
}

GF_INLINE int gf_png_filtered_size(const gf_view *strip)
{
    return (int)(gf_row_bytes(strip->shape) + 1) * (strip->bottom - strip->top);
}

/* Fills the codebook for symbols that occur so often, and returns the size of the whole chunk. */
GF_INLINE uint32_t gf_png_plan_chunk(gf_png_codebook *book, const uint32_t *counts, bool first)
{
    gf_huffman_code(counts, GF_DEFLATE_SYMBOLS, GF_LONGEST_CODE, book->lengths, book->codes);
    gf_bit_writer w = {book->prefix + 4, 0, 0};
    gf_put_bits(&w, 'I' | 'D' << 8 | 'A' << 16 | 'T' << 24, 32);
    if (first)
        gf_put_bits(&w, 0x0178, 16); /* zlib's header */
    gf_put_block_header(&w, book->lengths);
    book->prefix_bits = 8 * (uint32_t)(w.out - book->prefix) + w.count;

    uint32_t bits = book->prefix_bits;
    for (int symbol = 0; symbol < GF_DEFLATE_SYMBOLS; symbol++)
        bits += counts[symbol] * (book->lengths[symbol] + gf_bits_after(symbol));
    const uint32_t size = GF_DIV_UP(bits + 3, 8) + 4; /* with the stored block */
    gf_store_be(book->prefix, 4, size - 8);
    return size + GF_PNG_CRC_BYTES;
}

GF_END_C

#endif
