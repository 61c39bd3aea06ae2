/*
 * Decodes a progressive JPEG's scans into levels. Nothing in a scan can be decoded out of turn, so
 * each runs on one thread, and a GPU gains only from many files. A file has four sequences of scans
 * that do not depend on each other: those of the means, and those of each component's other levels.
 *
 * The step's input is the scans, `with` the data and `table` the Huffman tables. Its output has the
 * blocks' levels in the order of a sequential file, and then for each a mask of those that are not
 * zero. AC levels are kept as a sign and a magnitude, so that a scan only ever sets bits. The data
 * is not trusted: at any flaw the step sets the byte that is its scratch.
 */
#ifndef GF_IO_JPEG_GPU_PROGRESSIVE_H
#define GF_IO_JPEG_GPU_PROGRESSIVE_H

#include "io/gpu/steps.h"
#include "io/jpeg/gpu/bit_reader.h"
#include "io/jpeg/gpu/frame.h"

GF_BEGIN_C

enum { GF_JPEG_SEQUENCES = 4, GF_JPEG_SIGN = 0x8000 };

typedef struct gf_progressive_scan {
    uint32_t begin, end; /* in bits of data that has no escapes */
    int first, last;     /* in the zigzag */
    int shift;           /* of the lowest bit that it codes */
    bool refines;
    uint8_t sequence; /* 0 for means, or else 1 + the component */
    uint32_t tables;  /* a byte for each component */

    /* A scan of one component goes by its blocks, and not by units. */
    bool interleaved;
    uint8_t slots; /* a bit for each of a unit's that it codes */
    int across, down;
} gf_progressive_scan;

typedef struct gf_progressive_args {
    gf_jpeg_units units;
    int count; /* of scans */
} gf_progressive_args;

extern const gf_kernels gf_progressive;
gf_kernel gf_progressive_cuda;

GF_INLINE size_t gf_progressive_bytes(gf_jpeg_units units)
{
    const size_t blocks = (size_t)units.count * units.blocks;
    return GF_ROUND_UP(blocks * (sizeof(gf_jpeg_levels) + sizeof(uint64_t)), GF_GPU_ALIGN);
}

/* One scan, on its way. */
typedef struct gf_scan_decoder {
    gf_progressive_scan scan;
    const gf_jpeg_table *tables;
    gf_bit_reader bits;
    int means[3];
    int ended; /* further blocks that have no new levels */
} gf_scan_decoder;

/* On a GPU this does not wait for the word to be loaded, and another scan may share the word. */
GF_INLINE void gf_set_level_bits(gf_jpeg_levels *block, int place, unsigned bits)
{
#ifdef __CUDA_ARCH__
    atomicOr((unsigned *)block + place / 2, (bits & 0xFFFF) << place % 2 * 16);
#else
    block->of[place] = (int16_t)(block->of[place] | bits);
#endif
}

GF_INLINE int gf_lowest_bit(uint64_t mask)
{
#ifdef __CUDA_ARCH__
    return __ffsll((long long)mask) - 1;
#else
    return __builtin_ctzll(mask);
#endif
}

GF_INLINE unsigned gf_take_bit(gf_bit_reader *r)
{
    const unsigned bit = (unsigned)(gf_peek_bits(r) >> 63);
    gf_skip_bits(r, 1);
    return bit;
}

GF_INLINE const gf_jpeg_table *gf_table_for(const gf_scan_decoder *d, int component)
{
    return d->tables + (d->scan.tables >> 8 * component & 0xFF);
}

GF_INLINE bool gf_decode_mean(gf_scan_decoder *d, gf_jpeg_levels *block, int component)
{
    if (d->scan.refines) {
        gf_set_level_bits(block, 0, gf_take_bit(&d->bits) << d->scan.shift);
        return true;
    }
    const gf_jpeg_symbol symbol = gf_peek_symbol(&d->bits, gf_table_for(d, component));
    if (!symbol.total_bits)
        return false;
    const int mean = gf_move_mean(d->means, component, gf_take_value(&d->bits, symbol));
    gf_set_level_bits(block, 0, (unsigned)mean << d->scan.shift);
    return abs(mean) <= INT16_MAX >> d->scan.shift;
}

/* Takes a symbol that ends this block, and perhaps further ones. */
GF_INLINE void gf_end_blocks(gf_scan_decoder *d, gf_jpeg_symbol symbol)
{
    const int least = 1 << symbol.value_bits;
    d->ended = least + (int)(gf_peek_bits(&d->bits) >> (64 - symbol.total_bits) & (least - 1));
    gf_skip_bits(&d->bits, symbol.total_bits);
}

GF_INLINE void gf_add_level(const gf_scan_decoder *d, gf_jpeg_levels *block, uint64_t *mask,
                            int place, int value)
{
    gf_set_level_bits(block, place, abs(value) << d->scan.shift | (value < 0 ? GF_JPEG_SIGN : 0));
    *mask |= (uint64_t)1 << place;
}

GF_INLINE bool gf_decode_first_levels(gf_scan_decoder *d, gf_jpeg_levels *block, uint64_t *mask)
{
    for (int place = d->scan.first - 1; d->ended == 0 && place < d->scan.last;) {
        const gf_jpeg_symbol symbol = gf_peek_symbol(&d->bits, d->tables);
        if (symbol.advance == GF_JPEG_END_OF_BLOCK) {
            gf_end_blocks(d, symbol);
            break;
        }
        place += symbol.advance;
        if (!symbol.total_bits || place > d->scan.last || symbol.value_bits + d->scan.shift > 15)
            return false;
        const int value = gf_take_value(&d->bits, symbol);
        if (value)
            gf_add_level(d, block, mask, place, value);
    }
    return true;
}

/* Each of these levels, which are not zero, has a bit that may add to its magnitude. */
GF_INLINE void gf_correct_levels(gf_scan_decoder *d, gf_jpeg_levels *block, uint64_t places)
{
    for (; places; places &= places - 1)
        if (gf_take_bit(&d->bits))
            gf_set_level_bits(block, gf_lowest_bit(places), 1u << d->scan.shift);
}

/* A run counts only the levels that are still zero. */
GF_INLINE bool gf_refine_levels(gf_scan_decoder *d, gf_jpeg_levels *block, uint64_t *mask)
{
    const uint64_t old = *mask;
    uint64_t left = UINT64_MAX << d->scan.first & UINT64_MAX >> (63 - d->scan.last);
    while (d->ended == 0 && left) {
        const gf_jpeg_symbol symbol = gf_peek_symbol(&d->bits, d->tables);
        if (symbol.advance == GF_JPEG_END_OF_BLOCK) {
            gf_end_blocks(d, symbol);
            break;
        }
        uint64_t zeros = left & ~old;
        for (int i = 1; i < symbol.advance; i++)
            zeros &= zeros - 1;
        if (!symbol.total_bits || symbol.value_bits > 1 || !zeros)
            return false;
        const int value = gf_take_value(&d->bits, symbol);
        const uint64_t passed = zeros ^ (zeros - 1);
        gf_correct_levels(d, block, left & old & passed);
        if (value)
            gf_add_level(d, block, mask, gf_lowest_bit(zeros), value);
        left &= ~passed;
    }
    gf_correct_levels(d, block, left & old);
    return true;
}

GF_INLINE bool gf_decode_scan_block(gf_scan_decoder *d, gf_jpeg_levels *block,
                                    uint64_t *stored_mask, int component)
{
    if (d->scan.first == 0)
        return gf_decode_mean(d, block, component);
    uint64_t mask = *stored_mask; /* NOLINT(*NullDereference): only scans of means have none */
    const bool ok = d->scan.refines ? gf_refine_levels(d, block, &mask)
                                    : gf_decode_first_levels(d, block, &mask);
    *stored_mask = mask;
    d->ended -= d->ended > 0;
    return ok;
}

/* False at a flaw. No block starts beyond the scan's end, so the slack covers what is read. */
GF_INLINE bool gf_decode_scan(gf_progressive_scan scan, gf_jpeg_units units, const uint8_t *data,
                              const gf_jpeg_table *tables, gf_jpeg_levels *levels)
{
    uint64_t *masks = (uint64_t *)(levels + (size_t)units.count * units.blocks);
    gf_scan_decoder d = {scan, tables, gf_bit_reader_at(data, scan.begin), {0, 0, 0}, 0};
    if (scan.first > 0) /* it has only one */
        d.tables = gf_table_for(&d, scan.sequence - 1);
    const bool lumas = !scan.interleaved && scan.slots & 1;
    const int wide = lumas && units.lumas_across > 1,
              tall = lumas && units.lumas > units.lumas_across;
    for (int y = 0; y < scan.down; y++) {
        for (int x = 0; x < scan.across; x++) {
            const int unit = (y >> tall) * units.across + (x >> wide);
            for (unsigned slots = lumas ? 1u << (((y & tall) << wide) + (x & wide)) : scan.slots;
                 slots; slots &= slots - 1) {
                const int slot = gf_lowest_bit(slots), index = unit * units.blocks + slot;
                if (!gf_decode_scan_block(&d, levels + index, scan.first ? masks + index : NULL,
                                          gf_component_of_slot(units, slot)) ||
                    d.bits.at > scan.end)
                    return false;
            }
        }
    }
    return d.ended == 0 && gf_only_padding_left(&d.bits, scan.end);
}

/* The output starts out zeroed. */
GF_INLINE bool gf_decode_sequence(gf_progressive_args args, const gf_progressive_scan *scans,
                                  int sequence, const uint8_t *data, const gf_jpeg_table *tables,
                                  gf_jpeg_levels *levels)
{
    for (int i = 0; i < args.count; i++)
        if (scans[i].sequence == sequence &&
            !gf_decode_scan(scans[i], args.units, data, tables, levels))
            return false;
    return true;
}

GF_END_C

#endif
