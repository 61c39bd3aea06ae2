#include "io/jpeg/skim.h"

enum { LONGEST_CODE = 16, SIXTEEN_ZEROS = 0xF0, INVALID = -1 };

static JHUFF_TBL copy_table(JHUFF_TBL *const *tables, int number)
{
    return number < NUM_HUFF_TBLS && tables[number] ? *tables[number] : (JHUFF_TBL){0};
}

void gf_jpeg_coding_init(gf_jpeg_coding *coding, const struct jpeg_decompress_struct *jpeg)
{
    coding->progressive = jpeg->progressive_mode;
    coding->refines = coding->progressive && jpeg->Ah != 0;
    coding->first = coding->progressive ? jpeg->Ss : 0;
    coding->last = coding->progressive ? jpeg->Se : DCTSIZE2 - 1;
    coding->component_count = jpeg->comps_in_scan;
    for (int i = 0; i < jpeg->comps_in_scan; i++) {
        const jpeg_component_info *component = jpeg->cur_comp_info[i];
        coding->components[i].dc = copy_table(jpeg->dc_huff_tbl_ptrs, component->dc_tbl_no);
        coding->components[i].ac = copy_table(jpeg->ac_huff_tbl_ptrs, component->ac_tbl_no);
        coding->components[i].blocks =
            jpeg->comps_in_scan == 1 ? 1 : component->h_samp_factor * component->v_samp_factor;
    }
}

static unsigned take_bit(gf_jpeg_skimmer *s)
{
    if (s->count == 0) {
        const bool escape = s->next < s->end && *s->next == 0xFF;
        s->ran_out = s->next == s->end || (escape && (s->next + 1 == s->end || s->next[1] != 0));
        if (s->ran_out)
            return 1;
        s->bits = *s->next;
        s->next += 1 + escape;
        s->count = 8;
    }
    return s->bits >> --s->count & 1;
}

static unsigned take_bits(gf_jpeg_skimmer *s, int count)
{
    unsigned value = 0;
    while (count-- > 0)
        value = value << 1 | take_bit(s);
    return value;
}

static int take_symbol(gf_jpeg_skimmer *s, const JHUFF_TBL *table)
{
    for (unsigned length = 1, rank = 0, code = 0; length <= LONGEST_CODE; length++) {
        code = code << 1 | take_bit(s); /* counted from the first of this length */
        if (code < table->bits[length])
            return table->huffval[(uint8_t)(rank + code)];
        code -= table->bits[length];
        rank += table->bits[length];
    }
    return INVALID;
}

static bool skim_dc(gf_jpeg_skimmer *s, const gf_jpeg_coding *coding, const JHUFF_TBL *table)
{
    const int size = coding->refines ? 1 : take_symbol(s, table);
    take_bits(s, size);
    return size != INVALID;
}

/* A refining scan has a bit for each nonzero coefficient that it passes, and counts only zeros. */
static int pass_zeros(gf_jpeg_skimmer *s, const gf_jpeg_coding *coding, uint64_t nonzero, int place,
                      int zeros)
{
    if (!coding->refines)
        return place + zeros;
    for (; place <= coding->last && (nonzero >> place & 1 || zeros-- > 0); place++)
        take_bits(s, nonzero >> place & 1);
    return place;
}

static bool skim_ac(gf_jpeg_skimmer *s, const gf_jpeg_coding *coding, const JHUFF_TBL *table,
                    uint64_t *nonzero)
{
    int place = GF_MAX(coding->first, 1);
    while (s->empty_blocks == 0 && place <= coding->last) {
        const int symbol = take_symbol(s, table), zeros = symbol / 16, size = symbol % 16;
        if (symbol == INVALID)
            return false;
        if (size == 0 && symbol != SIXTEEN_ZEROS) {
            s->empty_blocks = coding->progressive ? (1u << zeros) + take_bits(s, zeros) : 1;
            break;
        }
        take_bits(s, size);
        if ((place = pass_zeros(s, coding, *nonzero, place, zeros)) > coding->last)
            return false;
        *nonzero |= (uint64_t)(size > 0) << place++;
    }
    if (s->empty_blocks > 0) {
        pass_zeros(s, coding, *nonzero, place, DCTSIZE2);
        s->empty_blocks--;
    }
    return true;
}

bool gf_jpeg_skim_unit(gf_jpeg_skimmer *s, const gf_jpeg_coding *coding, uint64_t *nonzero)
{
    for (int c = 0; c < coding->component_count; c++)
        for (int i = 0; i < coding->components[c].blocks; i++)
            if ((coding->first == 0 && !skim_dc(s, coding, &coding->components[c].dc)) ||
                (coding->last > 0 && !skim_ac(s, coding, &coding->components[c].ac, nonzero)))
                return false;
    return !s->ran_out;
}
