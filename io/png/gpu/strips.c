/* The reference for the kernels that encode PNG strips: one byte after another. */
#include "io/png/gpu/strips.h"

#include <zlib.h>

#include "io/png/kernels.h"

static void filter_strip(uint8_t *out, const gf_view *strip)
{
    const size_t size = gf_row_bytes(strip->shape);
    for (int y = strip->top; y < strip->bottom; y++, out += size + 1) {
        gf_png_filter_row_baseline(out, gf_row(strip, y),
                                   y > strip->top ? gf_row(strip, y - 1) : NULL, size,
                                   gf_pixel_bytes(strip->shape), true);
        gf_reorder_samples(out + 1, size, gf_sample_bytes(strip->shape.depth), true);
    }
}

/* Moves past a literal or a run. After the last byte, it gives the block's end. */
static gf_token next_token(const uint8_t *data, int size, int *at)
{
    int run = 0;
    while (*at > 0 && *at + run < size && run < GF_LONGEST_RUN && data[*at + run] == data[*at - 1])
        run++;
    if (run >= GF_SHORTEST_RUN) {
        *at += run;
        return gf_run_token(run);
    }
    return gf_plain_token((*at)++ < size ? data[*at - 1] : GF_END_OF_BLOCK);
}

void gf_png_measure_ref(const gf_call *call)
{
    const gf_strips *strips = call->step->args;
    gf_strip_summary *summaries = (gf_strip_summary *)call->out.data;
    for (int i = 0; i < gf_strip_count(strips, &call->in); i++) {
        const gf_view strip = gf_strip_of(strips, &call->in, i);
        gf_png_codebook *book = gf_strip_scratch(strips, call->scratch, i);
        uint8_t *data = gf_png_filtered(book);
        const int size = gf_png_filtered_size(&strip);
        filter_strip(data, &strip);

        uint32_t counts[GF_DEFLATE_SYMBOLS] = {0};
        for (int at = 0; at <= size;)
            counts[next_token(data, size, &at).symbol]++;
        summaries[i] = (gf_strip_summary){.size = gf_png_plan_chunk(book, counts, strip.top == 0),
                                          .checksum = adler32(0, data, size)};
    }
}

static uint8_t *put_chunk(uint8_t *chunk, gf_png_codebook *book, int size)
{
    const int whole = book->prefix_bits / 8;
    gf_bit_writer w = {mempcpy(chunk, book->prefix, whole), book->prefix[whole],
                       book->prefix_bits % 8};
    for (int at = 0; at <= size;) {
        const gf_token token = next_token(gf_png_filtered(book), size, &at);
        gf_add_bits(&w, book->codes[token.symbol], book->lengths[token.symbol]);
        gf_put_bits(&w, token.extra, gf_bits_after(token.symbol));
    }
    /* The stored block is written by bytes, since a bit writer would run past the chunk's end. */
    const int rest = GF_DIV_UP(w.count + 3, 8);
    w.out = mempcpy(w.out + rest, "\0\0\xFF\xFF", 4);
    gf_store_be(w.out, GF_PNG_CRC_BYTES, crc32(0, chunk + 4, w.out - chunk - 4));
    return w.out + GF_PNG_CRC_BYTES;
}

void gf_png_emit_ref(const gf_call *call)
{
    const gf_strips *strips = call->step->args;
    uint8_t *out = call->out.data;
    for (int i = 0; i < gf_strip_count(strips, &call->in); i++) {
        const gf_view strip = gf_strip_of(strips, &call->in, i);
        out = put_chunk(out, gf_strip_scratch(strips, call->scratch, i),
                        gf_png_filtered_size(&strip));
    }
}

gf_gpu_encoder gf_png_gpu_encoder(gf_strips *args, gf_shape shape, int strip_rows)
{
    static const gf_kernels measure = {GF_CODEC_KERNELS(gf_png_measure)},
                            emit = {GF_CODEC_KERNELS(gf_png_emit)};
    const size_t size = (gf_row_bytes(shape) + 1) * strip_rows;
    const size_t used = (gf_row_bytes(shape) + 1) * GF_MIN(strip_rows, shape.height);
    *args = (gf_strips){strip_rows, GF_ROUND_UP(sizeof(gf_png_codebook) + used, GF_GPU_ALIGN)};
    return size >> GF_HUFFMAN_COUNT_BITS ? (gf_gpu_encoder){0}
                                         : (gf_gpu_encoder){args, &measure, .emit = &emit};
}
