/*
 * Reads through a JPEG's data without storing it, a stretch of it on each of a GPU's threads.
 *
 * Where a stretch's first block starts is not known. But a Huffman decoder that starts anywhere
 * soon falls into step, so each thread takes a run-up. Its finding says where it believes the
 * stretch starts, and io/gpu/vet.c uses only those that join up.
 */
#ifndef GF_IO_GPU_WALK_H
#define GF_IO_GPU_WALK_H

#include "io/bytes.h"
#include "io/gpu/steps.h"
#include "io/jpeg/symbols.h"

GF_BEGIN_C

/*
 * The squares of a block's coefficients add up to those of its samples, so a picture's come to at
 * most 1024^2 and some rounding. Below 2048^2 nothing overflows the 16 bits in which vectorised
 * transforms work; above, each goes wrong in its own way. These two limits keep within that.
 */
enum { GF_WALK_MAX_MEAN = 1200, GF_WALK_MAX_ENERGY = 1600 * 1600 };

enum { GF_WALK_SLACK = 256 }; /* bytes after the data: more than a block can take */

/* Of each pair, the first serves luma and the second chroma. */
typedef struct gf_walk_tables {
    gf_jpeg_table dc[2], ac[2];
    uint16_t steps[3][64]; /* of quantisation, in zigzag order */
    uint8_t zigzag[64];
    int lumas, unit_blocks; /* of a unit */
    int lumas_across, units_across;
} gf_walk_tables;

/* In bits of data that has no escapes. */
typedef struct gf_stretch {
    uint32_t run_up, begin, end;
    uint32_t blocks; /* of the restart interval if this is its last stretch, or else 0 */
} gf_stretch;

/* Between two blocks. */
typedef struct gf_spot {
    uint32_t bit, slot; /* the next block's place in its unit */
} gf_spot;

/* How a component's mean moves from its value at the start, in steps. */
typedef struct gf_drift {
    int sum, low, high;
} gf_drift;

typedef struct gf_finding {
    gf_spot start, stop;
    gf_drift drifts[3];
    uint32_t blocks;
    uint32_t flawed;
    uint32_t padding;
} gf_finding;

/* The step's input starts with the tables, and its output is a row of findings. */
typedef struct gf_walk_args {
    size_t stretches_offset, data_offset;
    int count;
} gf_walk_args;

extern const gf_kernels gf_walk_stretches;
gf_kernel gf_walk_stretches_cuda;

/* 0 for Y, 1 for Cb and 2 for Cr. */
GF_INLINE int gf_walk_component(const gf_walk_tables *t, int slot)
{
    return GF_MAX(slot - t->lumas + 1, 0);
}

/* At least 33 bits from bit `at` on. The data is aligned to four bytes. */
GF_INLINE uint64_t gf_bits_at(const uint8_t *data, uint32_t at)
{
    uint32_t words[2];
    for (int i = 0; i < 2; i++) {
        const uint32_t stored = ((const uint32_t *)data)[at / 32 + i];
        words[i] = gf_load_be((const uint8_t *)&stored, 4);
    }
    return ((uint64_t)words[0] << 32 | words[1]) << at % 32;
}

/* No code is all ones, so fewer than eight before the end can only be padding. */
GF_INLINE bool gf_walk_is_over(uint64_t bits, uint32_t at, uint32_t end)
{
    return at >= end || (end - at < 8 && ~bits >> (64 - (end - at)) == 0);
}

GF_INLINE void gf_drift_by(gf_drift *drift, int change)
{
    drift->sum += change;
    drift->low = GF_MIN(drift->low, drift->sum);
    drift->high = GF_MAX(drift->high, drift->sum);
}

/*
 * Walks the blocks that start before `end`. It goes on after a flaw, which may only mean that it is
 * not yet in step. One loop takes every kind of symbol, so that a GPU's threads stay together.
 */
GF_INLINE gf_finding gf_walk(const gf_walk_tables *t, const uint8_t *data, gf_spot start,
                             uint32_t end)
{
    enum { LAST = 63 };
    gf_finding f = {start, start, {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}, 0, 0, 0};
    uint64_t energy = 0;
    for (int place = -1;;) {
        const uint64_t bits = gf_bits_at(data, f.stop.bit);
        if (place < 0 && gf_walk_is_over(bits, f.stop.bit, end))
            return f;
        const int component = gf_walk_component(t, (int)f.stop.slot);
        const gf_jpeg_symbol *symbol =
            gf_jpeg_find_symbol(&(place < 0 ? t->dc : t->ac)[component > 0], bits);
        if (!symbol) {
            f.flawed = true;
            f.stop.bit++;
            place = -1;
            continue;
        }
        const int value = gf_jpeg_value_of(symbol, bits);
        f.stop.bit += symbol->total_bits;
        for (int c = 0; c < 3; c++)
            gf_drift_by(&f.drifts[c], place < 0 && c == component ? value : 0);
        place += symbol->advance;
        const int64_t coefficient = value * t->steps[component][place % 64];
        energy = place == 0 ? 0 : energy + coefficient * coefficient;
        if (place < LAST)
            continue;

        const bool ended =
            place == LAST ? symbol->value_bits > 0 : symbol->advance == GF_JPEG_END_OF_BLOCK;
        f.flawed |= !ended || energy > GF_WALK_MAX_ENERGY;
        f.stop.slot = (int)f.stop.slot + 1 < t->unit_blocks ? f.stop.slot + 1 : 0;
        f.blocks++;
        place = -1;
    }
}

GF_INLINE gf_finding gf_walk_stretch(const gf_walk_args *args, const uint8_t *input, int index)
{
    const gf_walk_tables *tables = (const gf_walk_tables *)input;
    const gf_stretch stretch = ((const gf_stretch *)(input + args->stretches_offset))[index];
    const gf_spot guess = {stretch.run_up, 0};
    const gf_spot start = gf_walk(tables, input + args->data_offset, guess, stretch.begin).stop;
    return gf_walk(tables, input + args->data_offset, start, stretch.end);
}

GF_END_C

#endif
