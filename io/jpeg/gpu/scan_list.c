#include "io/jpeg/gpu/scan_list.h"

enum { DHT = 0xC4, SOS = 0xDA, CODE_LENGTHS = 16, MOST_SHIFT = 13, UNCODED = -1 };

typedef struct scan_header {
    int count;
    struct {
        int index, dc, ac;
    } components[3];
    int first, last, earlier_shift, shift;
} scan_header;

typedef struct lister {
    gf_scan_list *list;
    const struct jpeg_decompress_struct *header;
    gf_jpeg_units units;
    JHUFF_TBL defined[2][NUM_HUFF_TBLS];
    const JHUFF_TBL *current[2][NUM_HUFF_TBLS];
    int8_t shifts[3][DCTSIZE2]; /* of each level's latest scan */
} lister;

static bool read_tables(lister *l, const uint8_t *at, const uint8_t *end)
{
    while (end - at > CODE_LENGTHS) {
        const int ac = *at / 16, slot = *at % 16;
        int symbols = 0;
        for (int length = 1; length <= CODE_LENGTHS; length++)
            symbols += at[length];
        if (ac > 1 || slot >= NUM_HUFF_TBLS || symbols > 256 || symbols >= end - at - CODE_LENGTHS)
            return false;
        JHUFF_TBL *table = &l->defined[ac][slot];
        memcpy(table->bits, at, sizeof table->bits);
        memcpy(table->huffval, at + sizeof table->bits, symbols);
        l->current[ac][slot] = table;
        at += sizeof table->bits + symbols;
    }
    return at == end;
}

/* Components come in the frame's order. */
static bool read_scan_header(const lister *l, scan_header *h, const uint8_t *at, const uint8_t *end)
{
    if (at == end || *at < 1 || *at > l->header->num_components || end - at != 4 + 2 * *at)
        return false;
    h->count = *at++;
    for (int i = 0, index = 0; i < h->count; i++, index++, at += 2) {
        while (index < l->header->num_components && l->header->comp_info[index].component_id != *at)
            index++;
        if (index == l->header->num_components)
            return false;
        h->components[i].index = index;
        h->components[i].dc = at[1] / 16;
        h->components[i].ac = at[1] % 16;
    }
    h->first = at[0];
    h->last = at[1];
    h->earlier_shift = at[2] / 16;
    h->shift = at[2] % 16;
    return true;
}

/* Goes from a marker to the next scan's data. */
static bool read_segments(lister *l, scan_header *h, int marker, gf_unescaper *data)
{
    for (;;) {
        const ptrdiff_t left = data->end - data->next;
        const ptrdiff_t length = left >= 2 ? gf_load_be(data->next, 2) : 0;
        if (length < 2 || length + 2 > left)
            return false;
        const uint8_t *at = data->next + 2, *end = data->next += length;
        if (marker == SOS)
            return read_scan_header(l, h, at, end);
        if (marker != DHT || !read_tables(l, at, end) || end[0] != 0xFF)
            return false;
        marker = end[1];
        data->next += 2;
    }
}

/* A scan codes levels that no other has, or else one more bit of them. Means come first. */
static bool follow_progression(lister *l, const scan_header *h)
{
    bool regular = h->first <= h->last && h->last < DCTSIZE2 && h->shift <= MOST_SHIFT &&
                   (h->first == 0 ? h->last == 0 : h->count == 1) &&
                   (h->earlier_shift == 0 || h->earlier_shift == h->shift + 1);
    for (int i = 0; regular && i < h->count; i++) {
        int8_t *shifts = l->shifts[h->components[i].index];
        regular = (i == 0 || h->components[i].index > h->components[i - 1].index) &&
                  (h->first == 0 || shifts[0] != UNCODED);
        for (int k = h->first; k <= h->last; k++) {
            regular &= shifts[k] == (h->earlier_shift ? h->earlier_shift : UNCODED);
            shifts[k] = (int8_t)h->shift;
        }
    }
    return regular;
}

static bool add_table(lister *l, gf_progressive_scan *scan, int component, bool ac, int slot)
{
    if (slot >= NUM_HUFF_TBLS)
        return false;
    scan->tables |= l->list->table_count << 8 * component;
    gf_jpeg_table *table = &l->list->tables[l->list->table_count++];
    *table = (gf_jpeg_table){0};
    return gf_jpeg_build_table(table, l->current[ac][slot],
                               ac ? GF_JPEG_PROGRESSIVE_AC : GF_JPEG_DC);
}

static bool add_scan(lister *l, const scan_header *h, uint32_t begin, uint32_t end)
{
    if (l->list->count == GF_MOST_GPU_SCANS || !follow_progression(l, h))
        return false;
    const gf_jpeg_units units = l->units;
    const bool ac = h->first > 0, interleaved = h->count > 1;
    const jpeg_component_info *lone = &l->header->comp_info[h->components->index];
    gf_progressive_scan *scan = &l->list->scans[l->list->count++];
    *scan = (gf_progressive_scan){
        begin,
        end,
        h->first,
        h->last,
        h->shift,
        .refines = h->earlier_shift > 0,
        .sequence = ac ? 1 + h->components->index : 0,
        .interleaved = interleaved,
        .across = interleaved ? units.across : (int)lone->width_in_blocks,
        .down = interleaved ? units.count / units.across : (int)lone->height_in_blocks,
    };
    for (int i = 0; i < h->count; i++) {
        const int c = h->components[i].index;
        scan->slots |= c == 0 ? (1 << units.lumas) - 1 : 1 << (units.lumas + c - 1);
        if ((ac || !scan->refines) &&
            !add_table(l, scan, c, ac, ac ? h->components[i].ac : h->components[i].dc))
            return false;
    }
    return true;
}

static scan_header first_scan(const struct jpeg_decompress_struct *header)
{
    scan_header h = {header->comps_in_scan, .first = header->Ss, header->Se, header->Ah,
                     header->Al};
    for (int i = 0; i < h.count; i++) {
        h.components[i].index = header->cur_comp_info[i]->component_index;
        h.components[i].dc = header->cur_comp_info[i]->dc_tbl_no;
        h.components[i].ac = header->cur_comp_info[i]->ac_tbl_no;
    }
    return h;
}

static bool is_complete(const lister *l)
{
    static const int8_t zeros[sizeof l->shifts];
    return memcmp(l->shifts, zeros, l->header->num_components * sizeof *l->shifts) == 0;
}

bool gf_list_scans(gf_scan_list *list, const struct jpeg_decompress_struct *header,
                   gf_jpeg_units units, gf_unescaper *data)
{
    lister l = {list, header, .units = units};
    for (int slot = 0; slot < NUM_HUFF_TBLS; slot++) {
        l.current[0][slot] = header->dc_huff_tbl_ptrs[slot];
        l.current[1][slot] = header->ac_huff_tbl_ptrs[slot];
    }
    memset(l.shifts, UNCODED, sizeof l.shifts);
    list->count = list->table_count = 0;
    for (scan_header h = first_scan(header);;) {
        const uint32_t begin = 8 * data->size;
        const int marker = gf_unescape_to_marker(data);
        if (!add_scan(&l, &h, begin, 8 * data->size))
            return false;
        if (is_complete(&l))
            return marker == JPEG_EOI;
        if (!read_segments(&l, &h, marker, data))
            return false;
    }
}
