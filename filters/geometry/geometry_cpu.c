#include "core/unroll.h"
#include "filters/geometry/geometry.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Calls `function` with the size of a pixel as a constant last argument. */
#define WITH_PIXEL_BYTES(bytes, function, ...)                                                     \
    ((bytes) <= 4    ? GF_WITH_CHANNELS(bytes, function, __VA_ARGS__)                              \
     : (bytes) == 6  ? function(__VA_ARGS__, 6)                                                    \
     : (bytes) == 8  ? function(__VA_ARGS__, 8)                                                    \
     : (bytes) == 12 ? function(__VA_ARGS__, 12)                                                   \
                     : function(__VA_ARGS__, 16))

GF_INLINE void reverse_row(uint8_t *restrict out, const uint8_t *last, int width, int bytes)
{
    for (ptrdiff_t u = 0; u < width; u++)
        memcpy(out + u * bytes, last - u * bytes, bytes);
}

void GF_ISA_NAME(gf_copy_cpu)(const gf_call *call)
{
    const gf_move_args *move = call->step->args;
    const int bytes = gf_pixel_bytes(call->in.shape);
    for (int v = call->out.top; v < call->out.bottom; v++) {
        const uint8_t *first = gf_row(&call->in, move->y + v * move->dy) + move->x * bytes;
        if (move->dx > 0)
            memcpy(gf_row(&call->out, v), first, gf_row_bytes(call->out.shape));
        else
            WITH_PIXEL_BYTES(bytes, reverse_row, gf_row(&call->out, v), first,
                             call->out.shape.width);
    }
}

/* Pixel (x, y) of `from` goes to (y, x) of `to`. Negative strides make this any quarter turn. */
typedef struct planes {
    uint8_t *to;
    const uint8_t *from;
    ptrdiff_t to_stride, from_stride;
} planes;

GF_INLINE planes starting_at(planes p, int x, int y, int bytes)
{
    p.from += y * p.from_stride + x * bytes;
    p.to += x * p.to_stride + y * bytes;
    return p;
}

GF_INLINE void transpose_pixels(planes p, int width, int height, int bytes)
{
    for (int x = 0; x < width; x++)
        for (int y = 0; y < height; y++)
            memcpy(p.to + x * p.to_stride + y * bytes, p.from + y * p.from_stride + x * bytes,
                   bytes);
}

#ifdef __SSE2__
GF_INLINE void interleave(__m128i *pair, __m128i a, __m128i b, int bytes)
{
    pair[0] = bytes == 1   ? _mm_unpacklo_epi8(a, b)
              : bytes == 2 ? _mm_unpacklo_epi16(a, b)
                           : _mm_unpacklo_epi32(a, b);
    pair[1] = bytes == 1   ? _mm_unpackhi_epi8(a, b)
              : bytes == 2 ? _mm_unpackhi_epi16(a, b)
                           : _mm_unpackhi_epi32(a, b);
}

/* A square as wide as a vector: interleaving its halves log2(side) times transposes it. */
GF_INLINE void transpose_square(planes p, int bytes)
{
    const int side = 16 / bytes;
    __m128i rows[16], mixed[16];
    GF_UNROLL(16)
    for (int i = 0; i < side; i++)
        rows[i] = _mm_loadu_si128((const __m128i *)(p.from + i * p.from_stride));
    GF_UNROLL(4)
    for (int round = side; round > 1; round /= 2) {
        GF_UNROLL(8)
        for (int i = 0; i < side / 2; i++)
            interleave(mixed + 2 * i, rows[i], rows[i + side / 2], bytes);
        GF_UNROLL(16)
        for (int i = 0; i < side; i++)
            rows[i] = mixed[i];
    }
    GF_UNROLL(16)
    for (int i = 0; i < side; i++)
        _mm_storeu_si128((__m128i *)(p.to + i * p.to_stride), rows[i]);
}
#endif

enum { BLOCK = 16 };

/* With `more`, pixels follow the block in both images, so a move may be a byte too long. */
GF_INLINE void transpose_block(planes p, bool more, int bytes)
{
#ifdef __SSE2__
    if (bytes == 1 || bytes == 2 || bytes == 4) {
        for (int x = 0; x < BLOCK; x += 16 / bytes)
            for (int y = 0; y < BLOCK; y += 16 / bytes)
                transpose_square(starting_at(p, x, y, bytes), bytes);
        return;
    }
#endif
    if (bytes != 3 || !more) {
        transpose_pixels(p, BLOCK, BLOCK, bytes);
        return;
    }
    for (int x = 0; x < BLOCK; x++)
        for (int y = 0; y < BLOCK; y++)
            memcpy(p.to + x * p.to_stride + y * 3, p.from + y * p.from_stride + x * 3, 4);
}

GF_INLINE void transpose_band(planes p, int width, int height, int bytes)
{
    for (int y = 0; y < height; y += BLOCK) {
        /* Hardware does not foresee reads that go down a column. */
        for (int ahead = y + BLOCK; ahead < GF_MIN(y + 2 * BLOCK, height); ahead++)
            for (int i = 0; i < width * bytes; i += 64)
                __builtin_prefetch(p.from + ahead * p.from_stride + i);
        /* Nor writes to so many rows at once. */
        for (int x = 0; y + 4 * BLOCK < height && x < width; x++)
            __builtin_prefetch(p.to + x * p.to_stride + (y + 4 * BLOCK) * bytes, 1);

        for (int x = 0; x < width; x += BLOCK) {
            const planes block = starting_at(p, x, y, bytes);
            if (x + BLOCK <= width && y + BLOCK <= height)
                transpose_block(block, x + BLOCK < width && y + BLOCK < height, bytes);
            else
                transpose_pixels(block, GF_MIN(BLOCK, width - x), GF_MIN(BLOCK, height - y), bytes);
        }
    }
}

void GF_ISA_NAME(gf_transpose_cpu)(const gf_call *call)
{
    const gf_move_args *move = call->step->args;
    const gf_view *in = &call->in, *out = &call->out;
    const int bytes = gf_pixel_bytes(in->shape);
    const int leftmost = move->dx > 0 ? out->top : out->bottom - 1; /* as an output row */
    const planes p = {gf_row(out, leftmost),
                      gf_row(in, move->y) + (move->x + leftmost * move->dx) * bytes,
                      out->stride * move->dx, in->stride * move->dy};
    WITH_PIXEL_BYTES(bytes, transpose_band, p, out->bottom - out->top, in->shape.height);
}
