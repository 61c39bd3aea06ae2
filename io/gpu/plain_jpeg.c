#include "io/gpu/plain_jpeg.h"

#include "io/bytes.h"
#include "io/gpu/hardware.h"
#include "io/jpeg/sequential.h"
#include "io/jpeg/zigzag.h"

typedef struct jpeg_decompress_struct header;

enum { MIN_SIDE = 16, MAX_HEADER_BYTES = 2048 };
enum { SOF0 = 0xC0, DHT = 0xC4, SOS = 0xDA, DQT = 0xDB, DRI = 0xDD };

static int symbols_in(const JHUFF_TBL *table)
{
    int count = 0;
    for (int length = 1; length <= 16; length++)
        count += table->bits[length];
    return count;
}

static const UINT16 *steps_of(const header *jpeg, const jpeg_component_info *component)
{
    return jpeg->quant_tbl_ptrs[component->quant_tbl_no]->quantval;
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
    for (int k = 0; k < DCTSIZE2; k++) {
        const int step = steps_of(jpeg, component)[k];
        plain &= step >= 1 && step <= UINT8_MAX;
    }
    return plain;
}

static bool has_plain_chroma(const header *jpeg)
{
    const jpeg_component_info *y = jpeg->comp_info, *cb = y + 1, *cr = y + 2;
    return y->h_samp_factor <= 2 && y->v_samp_factor <= 2 &&
           cb->h_samp_factor * cb->v_samp_factor * cr->h_samp_factor * cr->v_samp_factor == 1 &&
           cb->dc_tbl_no == cr->dc_tbl_no && cb->ac_tbl_no == cr->ac_tbl_no;
}

bool gf_plain_jpeg_planes(const gf_reader *reader, gf_planes *planes)
{
    const gf_jpeg_sequential *sequential = gf_jpeg_sequential_of(reader);
    if (!sequential || reader->info.converted || reader->info.frames > 1)
        return false;
    const header *jpeg = gf_jpeg_sequential_header(sequential);
    const gf_shape shape = reader->info.shape;
    const bool gray = jpeg->jpeg_color_space == JCS_GRAYSCALE;
    bool plain = GF_MIN(shape.width, shape.height) >= MIN_SIDE &&
                 GF_MAX(jpeg->image_width, jpeg->image_height) <= GF_ENGINE_MAX_SIDE &&
                 (gray || (jpeg->jpeg_color_space == JCS_YCbCr && has_plain_chroma(jpeg)));
    for (int c = 0; plain && c < jpeg->num_components; c++)
        plain = has_plain_tables(jpeg, &jpeg->comp_info[c]);
    if (!plain)
        return false;
    const int across = gray ? 1 : jpeg->comp_info->h_samp_factor;
    const int down = gray ? 1 : jpeg->comp_info->v_samp_factor;
    *planes = gf_planes_of(shape, DCTSIZE * jpeg->scale_num / jpeg->scale_denom, across, down);
    for (int c = 0; c < planes->count; c++) {
        planes->of[c].full_width = GF_DIV_UP((int)jpeg->image_width, c ? across : 1);
        planes->of[c].full_height = GF_DIV_UP((int)jpeg->image_height, c ? down : 1);
    }
    return true;
}

static uint8_t *put_number(uint8_t *at, int value)
{
    gf_store_be(at, 2, value);
    return at + 2;
}

static uint8_t *begin_segment(uint8_t *at, int marker, int size)
{
    return put_number(put_number(at, 0xFF00 | marker), size + 2);
}

static uint8_t *put_huffman_table(uint8_t *at, int id, const JHUFF_TBL *table)
{
    at = begin_segment(at, DHT, 17 + symbols_in(table));
    *at++ = id;
    return mempcpy(mempcpy(at, table->bits + 1, 16), table->huffval, symbols_in(table));
}

/* Each component gets its own steps, and chroma the second pair of Huffman tables. */
static uint8_t *put_header(uint8_t *at, const header *jpeg, const gf_planes *planes)
{
    const int count = planes->count;
    at = put_number(at, 0xFFD8);
    for (int c = 0; c < count; c++) {
        at = begin_segment(at, DQT, 1 + DCTSIZE2);
        *at++ = c;
        for (int k = 0; k < DCTSIZE2; k++)
            *at++ = steps_of(jpeg, &jpeg->comp_info[c])[gf_jpeg_zigzag[k]];
    }
    at = begin_segment(at, SOF0, 6 + 3 * count);
    *at++ = 8;
    at = put_number(put_number(at, jpeg->image_height), jpeg->image_width);
    *at++ = count;
    for (int c = 0; c < count; c++)
        at = mempcpy(at, (uint8_t[]){c + 1, c ? 0x11 : planes->across << 4 | planes->down, c}, 3);
    for (int c = 0; c < GF_MIN(count, 2); c++) {
        at = put_huffman_table(at, c, jpeg->dc_huff_tbl_ptrs[jpeg->comp_info[c].dc_tbl_no]);
        at = put_huffman_table(at, 0x10 | c, jpeg->ac_huff_tbl_ptrs[jpeg->comp_info[c].ac_tbl_no]);
    }
    if (jpeg->restart_interval)
        at = put_number(begin_segment(at, DRI, 2), jpeg->restart_interval);
    at = begin_segment(at, SOS, 4 + 2 * count);
    *at++ = count;
    for (int c = 0; c < count; c++)
        at = mempcpy(at, (uint8_t[]){c + 1, c ? 0x11 : 0}, 2);
    return mempcpy(at, (uint8_t[]){0, DCTSIZE2 - 1, 0}, 3);
}

bool gf_plain_jpeg_rewrite(const gf_reader *reader, const gf_planes *planes, const uint8_t *data,
                           size_t size, gf_buffer *file, gf_error *err)
{
    if (!gf_buffer_reserve(file, MAX_HEADER_BYTES + size, err))
        return false;
    const header *jpeg = gf_jpeg_sequential_header(gf_jpeg_sequential_of(reader));
    file->size = put_header(file->data, jpeg, planes) - file->data;
    return gf_buffer_append(file, data, size, err);
}
