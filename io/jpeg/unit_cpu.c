#include <endian.h>
#include <string.h>

#include "io/failure.h"
#include "io/jpeg/scan.h"
#include "io/jpeg/zigzag.h"

enum { LAST = DCTSIZE2 - 1, FULL = 56 /* bits after a refill: enough for two symbols */ };

/* A cursor's bits, with pointers for offsets, in a form that stays in registers. */
typedef struct bit_reader {
    const uint8_t *next, *plain, *end;
    uint64_t bits;
    unsigned count;
    int invented;
} bit_reader;

/* Near a 0xFF, which is data if a zero follows and otherwise starts a marker. */
static __attribute__((noinline)) bit_reader refill_with_care(bit_reader r)
{
    for (; r.count < FULL; r.count += 8) {
        const bool escape = r.next < r.end && *r.next == 0xFF;
        if (r.next == r.end || (escape && (r.next + 1 == r.end || r.next[1] != 0))) {
            r.invented += 8;
        } else {
            r.bits |= (uint64_t)*r.next << (56 - r.count);
            r.next += 1 + escape;
        }
    }
    if (r.plain <= r.next) {
        const uint8_t *escape = memchr(r.next, 0xFF, r.end - r.next);
        r.plain = escape ? escape : r.end;
    }
    return r;
}

/* Bits beyond the count are the next ones, so it does no harm to load them twice. */
GF_INLINE void refill(bit_reader *r)
{
    uint64_t word;
    if (__builtin_expect(r->plain - r->next < (ptrdiff_t)sizeof word, 0)) {
        *r = refill_with_care(*r);
        return;
    }
    memcpy(&word, r->next, sizeof word);
    r->bits |= be64toh(word) >> r->count;
    r->next += (63 - r->count) / 8;
    r->count |= FULL;
}

GF_INLINE int take_value(bit_reader *r, const gf_jpeg_symbol *symbol)
{
    const int value = gf_jpeg_value_of(symbol, r->bits);
    r->bits <<= symbol->total_bits;
    r->count -= symbol->total_bits;
    return value;
}

typedef enum progress { GOING, DONE, DAMAGED } progress;

GF_INLINE progress decode_ac(bit_reader *r, const gf_jpeg_table *table, size_t *place, JCOEF *block,
                             bool store)
{
    const gf_jpeg_symbol *symbol = gf_jpeg_find_symbol(table, r->bits);
    if (!symbol)
        return DAMAGED;
    const int value = take_value(r, symbol);
    *place += symbol->advance;
    if (*place > LAST)
        return symbol->value_bits ? DAMAGED : DONE;
    if (store)
        block[gf_jpeg_zigzag(*place)] = (JCOEF)value;
    return *place == LAST ? DONE : GOING;
}

GF_INLINE const gf_jpeg_pair *find_pair(const gf_jpeg_pairs *pairs, const bit_reader *r)
{
    return &pairs->by_prefix[r->bits >> (64 - GF_JPEG_PAIR_BITS)];
}

GF_INLINE void drop_pair(bit_reader *r, const gf_jpeg_pair *pair)
{
    r->bits <<= pair->total_bits;
    r->count -= pair->total_bits;
}

/* Takes the pair and looks up the next. False, with nothing taken, if it reaches the block's end.
 */
GF_INLINE bool decode_pair(bit_reader *r, const gf_jpeg_pairs *pairs, const gf_jpeg_pair **next,
                           size_t *place, JCOEF *block, bool store)
{
    const gf_jpeg_pair *pair = *next;
    const size_t first = *place + pair->first_advance, last = *place + pair->advance;
    if (last >= LAST)
        return false;
    const JCOEF value = (JCOEF)((r->bits >> pair->shift) + pair->bias);
    drop_pair(r, pair);
    *next = find_pair(pairs, r);
    *place = last;
    if (store) {
        block[gf_jpeg_zigzag((int)first)] = pair->first_value;
        block[gf_jpeg_zigzag((int)last)] = value;
    }
    return true;
}

/* A lookup never waits for a refill: enough bits are always left from the one before. */
GF_INLINE bool decode_all_ac(bit_reader *r, const gf_jpeg_pairs *pairs, const gf_jpeg_table *table,
                             JCOEF *block, bool store)
{
    progress state = GOING;
    for (size_t place = 0; state == GOING; state = decode_ac(r, table, &place, block, store)) {
        const gf_jpeg_pair *pair = find_pair(pairs, r);
        for (bool more = true; more;) {
            refill(r);
            more = decode_pair(r, pairs, &pair, &place, block, store);
            more = more && decode_pair(r, pairs, &pair, &place, block, store);
        }
        const size_t first = place + pair->first_advance;
        if (__builtin_expect(pair->advance >= GF_JPEG_END_OF_BLOCK && first < LAST, 1)) {
            if (store)
                block[gf_jpeg_zigzag((int)first)] = pair->first_value;
            drop_pair(r, pair);
            return true;
        }
        refill(r);
    }
    return state == DONE;
}

GF_INLINE bool decode_blocks(const gf_jpeg_scan *scan, bit_reader *r, int16_t *dc,
                             JBLOCKROW *blocks, bool store)
{
    refill(r);
    for (int i = 0; i < scan->block_count; i++) {
        const gf_jpeg_symbol *symbol = gf_jpeg_find_symbol(scan->blocks[i].dc, r->bits);
        refill(r);
        if (!symbol)
            return false;
        int16_t *predictor = &dc[scan->blocks[i].component];
        *predictor = (int16_t)(*predictor + take_value(r, symbol));
        JCOEF *block = store ? *blocks[i] : NULL;
        if (store)
            block[0] = *predictor;

        if (!decode_all_ac(r, scan->blocks[i].pairs, scan->blocks[i].ac, block, store))
            return false;
    }
    return true;
}

bool GF_ISA_NAME(gf_jpeg_decode_unit)(const gf_jpeg_scan *scan, gf_jpeg_cursor *cursor,
                                      const gf_jpeg_window *window, JBLOCKROW *blocks,
                                      gf_error *err)
{
    bit_reader r = {
        .next = window->data + (cursor->offset - window->first),
        .plain =
            window->data + (GF_CLAMP(cursor->plain, cursor->offset, window->end) - window->first),
        .end = window->data + (window->end - window->first),
        .bits = cursor->bits,
        .count = cursor->count,
        .invented = cursor->invented,
    };
    const bool valid = blocks ? decode_blocks(scan, &r, cursor->dc, blocks, true)
                              : decode_blocks(scan, &r, cursor->dc, NULL, false);
    cursor->offset = window->first + (r.next - window->data);
    cursor->plain = window->first + (r.plain - window->data);
    cursor->bits = r.bits;
    cursor->count = r.count;
    cursor->invented = r.invented;

    if (cursor->count < cursor->invented || (!valid && r.invented))
        return r.end - r.next < 2 ? gf_fail_cut_off(err)
                                  : gf_fail(err, "damaged JPEG: the data ends too soon");
    if (!valid)
        return gf_fail(err, "damaged JPEG: invalid compressed data");
    const int next = cursor->unit + 1;
    if (next < scan->units && next % scan->restart_interval == 0)
        return gf_jpeg_end_interval(scan, cursor, window, err);
    cursor->unit = next;
    return true;
}
