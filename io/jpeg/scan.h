/*
 * The Huffman-coded data of a sequential JPEG that has a single scan. libjpeg can only decode that
 * from its start; here a position in it is a small value, from which any thread can go on.
 *
 * A unit is JPEG's minimum coded unit: the blocks of every component for one patch of pixels.
 */
#ifndef GF_IO_JPEG_SCAN_H
#define GF_IO_JPEG_SCAN_H

#include <stdint.h>

#include "core/cpu.h"
#include "io/jpeg/pairs.h"
#include "io/jpeg/skim.h"

enum {
    GF_JPEG_MAX_PADDING = 16 << 10,                       /* before a restart marker */
    GF_JPEG_UNIT_BYTES = GF_JPEG_MAX_PADDING + (5 << 10), /* more than a unit and that can take */
    GF_JPEG_HISTORY_BYTES = 32,                           /* that a window keeps before a cursor */
};

typedef struct gf_jpeg_scan {
    gf_jpeg_table dc_tables[NUM_HUFF_TBLS], ac_tables[NUM_HUFF_TBLS];
    gf_jpeg_pairs pair_tables[NUM_HUFF_TBLS];
    struct {
        const gf_jpeg_table *dc, *ac;
        const gf_jpeg_pairs *pairs; /* of `ac` */
        int component;
    } blocks[D_MAX_BLOCKS_IN_MCU];
    int block_count;
    int unit_height, units_across, units;
    int restart_interval; /* in units; all of them if there are no restart markers */
    gf_jpeg_coding coding;
} gf_jpeg_scan;

/* The scan's bytes from offset `first` up to `end`. */
typedef struct gf_jpeg_window {
    const uint8_t *data;
    size_t first, end;
} gf_jpeg_window;

/* A position between two units. All zero is the start. */
typedef struct gf_jpeg_cursor {
    int unit;
    int16_t dc[MAX_COMPS_IN_SCAN];
    size_t offset; /* of the first byte not yet in `bits` */
    size_t plain;  /* the bytes up to this offset are known not to be 0xFF */
    uint64_t bits; /* from the highest down */
    int count;     /* of bits; the last `invented` are zeros from beyond the data */
    int invented;
} gf_jpeg_cursor;

/* In a progressive scan, the value after an end of block counts the further blocks that it ends. */
typedef enum gf_jpeg_table_use { GF_JPEG_DC, GF_JPEG_AC, GF_JPEG_PROGRESSIVE_AC } gf_jpeg_table_use;

/* Fills a zeroed table. False if `source` is NULL or is no prefix code. */
bool gf_jpeg_build_table(gf_jpeg_table *table, const JHUFF_TBL *source, gf_jpeg_table_use use);

/* Fills a zeroed scan from a header that libjpeg has read. False unless the file is of the kind
 * described above. */
bool gf_jpeg_scan_init(gf_jpeg_scan *scan, const struct jpeg_decompress_struct *header);

/* Builds the pair tables, which only the CPU needs. Call it before decoding any unit. */
void gf_jpeg_scan_prepare(gf_jpeg_scan *scan);

/*
 * Decodes the next unit into zeroed blocks or, without `blocks`, only moves past it. The window
 * must reach GF_JPEG_UNIT_BYTES beyond the cursor, or to where the caller will stop.
 */
typedef bool gf_jpeg_unit_fn(const gf_jpeg_scan *scan, gf_jpeg_cursor *cursor,
                             const gf_jpeg_window *window, JBLOCKROW *blocks, gf_error *err);

GF_ISA_DECLARE(gf_jpeg_unit_fn, gf_jpeg_decode_unit);

/* Checks what follows an interval's last unit, and moves past the restart marker. */
bool gf_jpeg_end_interval(const gf_jpeg_scan *scan, gf_jpeg_cursor *cursor,
                          const gf_jpeg_window *window, gf_error *err);

/* Starts the interval after the cursor's at `offset`, if `marker` is the right one for that. */
bool gf_jpeg_restart(const gf_jpeg_scan *scan, gf_jpeg_cursor *cursor, int marker, size_t offset,
                     gf_error *err);

/* Checks what follows the last unit. The window reaches well beyond it, or to the file's end. */
bool gf_jpeg_end_scan(const gf_jpeg_scan *scan, const gf_jpeg_cursor *cursor,
                      const gf_jpeg_window *window, gf_error *err);

#endif
