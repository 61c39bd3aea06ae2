#include "io/jpeg/gpu/supported.h"

#include "io/jpeg/read.h"

typedef struct jpeg_decompress_struct header;

enum { MIN_SIDE = 16, MAX_SIDE = 16384 };

static int symbols_in(const JHUFF_TBL *table)
{
    int count = 0;
    for (int length = 1; length <= 16; length++)
        count += table->bits[length];
    return count;
}

static bool copy_steps(uint8_t *steps, const header *jpeg, const jpeg_component_info *component)
{
    const int slot = component->quant_tbl_no;
    bool plain = slot < NUM_QUANT_TBLS && jpeg->quant_tbl_ptrs[slot];
    for (int k = 0; plain && k < DCTSIZE2; k++) {
        const int step = jpeg->quant_tbl_ptrs[slot]->quantval[k];
        plain = step >= 1 && step <= UINT8_MAX;
        steps[k] = (uint8_t)step;
    }
    return plain;
}

/* Decoders differ over symbols that the standard does not define. */
static bool has_plain_tables(const header *jpeg, const jpeg_component_info *component)
{
    const JHUFF_TBL *dc = jpeg->dc_huff_tbl_ptrs[component->dc_tbl_no];
    const JHUFF_TBL *ac = jpeg->ac_huff_tbl_ptrs[component->ac_tbl_no];
    const int dc_count = symbols_in(dc), ac_count = symbols_in(ac);
    bool plain = dc_count <= 12 && ac_count <= 162;
    for (int i = 0; i < dc_count; i++)
        plain &= dc->huffval[i] <= 11;
    for (int i = 0; i < ac_count; i++) {
        const int symbol = ac->huffval[i], size = symbol % 16;
        plain &= size ? size <= 10 : symbol == 0 || symbol == 0xF0;
    }
    return plain;
}

/* A progressive file's scans name their own tables, and find their components by number. */
static bool has_plain_chroma(const header *jpeg)
{
    const jpeg_component_info *y = jpeg->comp_info, *cb = y + 1, *cr = y + 2;
    return y->h_samp_factor <= 2 && y->v_samp_factor <= 2 &&
           cb->h_samp_factor * cb->v_samp_factor * cr->h_samp_factor * cr->v_samp_factor == 1 &&
           (jpeg->progressive_mode
                ? y->component_id < cb->component_id && cb->component_id < cr->component_id
                : cb->dc_tbl_no == cr->dc_tbl_no && cb->ac_tbl_no == cr->ac_tbl_no);
}

static bool has_plain_coding(const gf_reader *reader, const header *jpeg)
{
    if (jpeg->progressive_mode)
        return !jpeg->arith_code && !jpeg->restart_interval && reader->file.size > 0 &&
               jpeg->comps_in_scan <= jpeg->num_components;
    bool plain = gf_jpeg_sequential_of(reader) != NULL;
    for (int c = 0; plain && c < jpeg->num_components; c++)
        plain = has_plain_tables(jpeg, &jpeg->comp_info[c]);
    return plain;
}

bool gf_jpeg_gpu_supports(const gf_reader *reader, gf_jpeg_frame *frame)
{
    const header *jpeg = gf_jpeg_header_of(reader);
    const gf_shape shape = reader->info.shape;
    const int width = (int)jpeg->image_width, height = (int)jpeg->image_height;
    const bool gray = jpeg->jpeg_color_space == JCS_GRAYSCALE;
    bool plain = !reader->info.converted && reader->info.frames == 1 &&
                 GF_MIN(shape.width, shape.height) >= MIN_SIDE &&
                 GF_MAX(width, height) <= MAX_SIDE &&
                 (gray || (jpeg->jpeg_color_space == JCS_YCbCr && has_plain_chroma(jpeg))) &&
                 has_plain_coding(reader, jpeg);
    for (int c = 0; plain && c < jpeg->num_components; c++)
        plain = copy_steps(frame->steps[c], jpeg, &jpeg->comp_info[c]);
    if (!plain)
        return false;
    const int across = gray ? 1 : jpeg->comp_info->h_samp_factor;
    const int down = gray ? 1 : jpeg->comp_info->v_samp_factor;
    const int columns = GF_DIV_UP(width, DCTSIZE * across);
    frame->units = (gf_jpeg_units){across * down, across, across * down + jpeg->num_components - 1,
                                   columns, columns * GF_DIV_UP(height, DCTSIZE * down)};
    frame->planes =
        gf_planes_of(shape, DCTSIZE * jpeg->scale_num / jpeg->scale_denom, across, down);
    for (int c = 0; c < frame->planes.count; c++) {
        frame->planes.of[c].full_width = GF_DIV_UP(width, c ? across : 1);
        frame->planes.of[c].full_height = GF_DIV_UP(height, c ? down : 1);
    }
    return true;
}
