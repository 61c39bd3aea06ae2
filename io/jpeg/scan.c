#include "io/jpeg/scan.h"

#include <string.h>

#include "io/failure.h"
#include "io/jpeg/padding.h"

enum { MAX_VALUE_BITS = 11 };

static gf_jpeg_symbol symbol_of(int byte, int length, gf_jpeg_table_use use)
{
    const bool ac = use != GF_JPEG_DC;
    const int value_bits = ac ? byte & 15 : byte, run = ac ? byte >> 4 : 0;
    if (value_bits > MAX_VALUE_BITS)
        return (gf_jpeg_symbol){0};
    if (!ac || value_bits > 0 || run == 15)
        return (gf_jpeg_symbol){length + value_bits, value_bits, run + 1};
    const int count_bits = use == GF_JPEG_PROGRESSIVE_AC ? run : 0;
    return (gf_jpeg_symbol){length + count_bits, count_bits, GF_JPEG_END_OF_BLOCK};
}

bool gf_jpeg_build_table(gf_jpeg_table *table, const JHUFF_TBL *source, gf_jpeg_table_use use)
{
    if (!source)
        return false;
    for (int length = 1, code = 0, rank = 0; length <= 16; length++, code *= 2) {
        const int end = code + source->bits[length];
        if (end >= 1 << length || rank + source->bits[length] > GF_COUNT(table->by_rank))
            return false;
        table->limit[length] = end << (16 - length);
        table->rank_offset[length] = rank - code;
        for (; code < end; code++, rank++) {
            if (use == GF_JPEG_DC && source->huffval[rank] > 15)
                return false;
            table->by_rank[rank] = symbol_of(source->huffval[rank], length, use);
            const int spare = GF_JPEG_LOOKUP_BITS - length;
            for (int i = 0; spare >= 0 && i < 1 << spare; i++)
                table->by_prefix[(code << spare) + i] = table->by_rank[rank];
        }
    }
    return true;
}

static bool add_component(gf_jpeg_scan *scan, const struct jpeg_decompress_struct *header,
                          int index)
{
    const jpeg_component_info *component = &header->comp_info[index];
    const int dc = component->dc_tbl_no, ac = component->ac_tbl_no;
    const int blocks =
        header->num_components == 1 ? 1 : component->h_samp_factor * component->v_samp_factor;
    if (header->cur_comp_info[index] != component || dc >= NUM_HUFF_TBLS || ac >= NUM_HUFF_TBLS ||
        component->quant_tbl_no >= NUM_QUANT_TBLS ||
        !header->quant_tbl_ptrs[component->quant_tbl_no] ||
        scan->block_count + blocks > GF_COUNT(scan->blocks))
        return false;
    for (int i = 0; i < blocks; i++, scan->block_count++) {
        scan->blocks[scan->block_count].dc = &scan->dc_tables[dc];
        scan->blocks[scan->block_count].ac = &scan->ac_tables[ac];
        scan->blocks[scan->block_count].component = index;
    }
    if (index > 0 && component[-1].dc_tbl_no == dc && component[-1].ac_tbl_no == ac)
        return true;
    return gf_jpeg_build_table(&scan->dc_tables[dc], header->dc_huff_tbl_ptrs[dc], GF_JPEG_DC) &&
           gf_jpeg_build_table(&scan->ac_tables[ac], header->ac_huff_tbl_ptrs[ac], GF_JPEG_AC);
}

bool gf_jpeg_scan_init(gf_jpeg_scan *scan, const struct jpeg_decompress_struct *header)
{
    if (header->progressive_mode || header->arith_code || header->Se != DCTSIZE2 - 1 ||
        header->comps_in_scan != header->num_components)
        return false;
    for (int i = 0; i < header->num_components; i++)
        if (!add_component(scan, header, i))
            return false;

    gf_jpeg_coding_init(&scan->coding, header);
    const bool lone = header->num_components == 1; /* then its sampling factors mean nothing */
    const int unit_width = DCTSIZE * (lone ? 1 : header->max_h_samp_factor);
    scan->unit_height = DCTSIZE * (lone ? 1 : header->max_v_samp_factor);
    scan->units_across = GF_DIV_UP(header->image_width, unit_width);
    scan->units = scan->units_across * GF_DIV_UP(header->image_height, scan->unit_height);
    scan->restart_interval = header->restart_interval ? (int)header->restart_interval : scan->units;
    return true;
}

void gf_jpeg_scan_prepare(gf_jpeg_scan *scan)
{
    for (int i = 0; i < scan->block_count; i++) {
        gf_jpeg_pairs *pairs = &scan->pair_tables[scan->blocks[i].ac - scan->ac_tables];
        if (i == 0 || pairs != scan->blocks[i - 1].pairs)
            gf_jpeg_build_pairs(pairs, scan->blocks[i].ac);
        scan->blocks[i].pairs = pairs;
    }
}

/* Puts back the whole bytes that the cursor has loaded but not used. */
static gf_jpeg_skimmer skimmer_at(const gf_jpeg_cursor *cursor, const gf_jpeg_window *window)
{
    _Static_assert(GF_JPEG_HISTORY_BYTES >= 2 * sizeof cursor->bits + GF_JPEG_LOOK_BACK, "reach");
    const int real = cursor->count - cursor->invented;
    gf_jpeg_skimmer s = {
        .start = window->data,
        .next = window->data + (cursor->offset - window->first),
        .end = window->data + (window->end - window->first),
        .bits = cursor->bits >> 56 >> (8 - real % 8),
        .count = real % 8,
    };
    for (int i = 0; i < real / 8; i++)
        s.next -= s.next - s.start >= 2 && s.next[-2] == 0xFF ? 2 : 1;
    return s;
}

bool gf_jpeg_restart(const gf_jpeg_scan *scan, gf_jpeg_cursor *cursor, int marker, size_t offset,
                     gf_error *err)
{
    const int interval = cursor->unit / scan->restart_interval;
    *cursor = (gf_jpeg_cursor){.unit = (interval + 1) * scan->restart_interval, .offset = offset};
    return marker == JPEG_RST0 + interval % 8 || gf_fail_jpeg_restart(err);
}

bool gf_jpeg_end_interval(const gf_jpeg_scan *scan, gf_jpeg_cursor *cursor,
                          const gf_jpeg_window *window, gf_error *err)
{
    gf_jpeg_skimmer at = skimmer_at(cursor, window);
    const bool far = at.end - at.next > GF_JPEG_MAX_PADDING + 2;
    if (far)
        at.end = at.next + GF_JPEG_MAX_PADDING + 2;
    gf_jpeg_gap gap;
    if (!gf_jpeg_pass_padding(&at, &scan->coding, &gap, err))
        return false;
    if (!gap.marker && !far)
        return gf_fail_cut_off(err);
    return gf_jpeg_restart(scan, cursor, gap.marker, window->first + (gap.end - window->data), err);
}

bool gf_jpeg_end_scan(const gf_jpeg_scan *scan, const gf_jpeg_cursor *cursor,
                      const gf_jpeg_window *window, gf_error *err)
{
    const gf_jpeg_skimmer at = skimmer_at(cursor, window);
    return gf_jpeg_pass_padding(&at, &scan->coding, &(gf_jpeg_gap){0}, err);
}
