#include "io/jpeg/omissions.h"

#include "io/bytes.h"

enum { DNL = 0xDC, DNL_BYTES = 6 };

/* With all that libjpeg has derived from the one in the header. */
static void set_height(j_decompress_ptr jpeg, JDIMENSION height)
{
    const JDIMENSION most = jpeg->max_v_samp_factor;
    jpeg->image_height = height;
    jpeg->total_iMCU_rows = GF_DIV_UP(height, most * DCTSIZE);
    for (int c = 0; c < jpeg->num_components; c++) {
        jpeg_component_info *component = &jpeg->comp_info[c];
        component->downsampled_height = GF_DIV_UP(height * component->v_samp_factor, most);
        component->height_in_blocks = GF_DIV_UP(component->downsampled_height, DCTSIZE);
    }
}

static bool ends_scan(const uint8_t *bytes)
{
    return bytes[0] == 0xFF && bytes[1] != 0 && bytes[1] != 0xFF && (bytes[1] & ~7) != JPEG_RST0;
}

bool gf_jpeg_find_height(j_decompress_ptr jpeg, gf_input *in, gf_error *err)
{
    size_t at = 0;
    for (;; at++) {
        if (at + 2 > in->available && !gf_input_need(in, at + 2, err))
            return false;
        if (ends_scan(in->next + at))
            break;
    }
    if (in->next[at + 1] != DNL)
        return gf_fail(err, "damaged JPEG: neither the header nor a DNL marker gives the height");
    if (!gf_input_need(in, at + DNL_BYTES, err))
        return false;
    const JDIMENSION height = gf_load_be(in->next + at + 4, 2);
    if (height > JPEG_MAX_DIMENSION)
        return gf_fail_jpeg_side(err);
    set_height(jpeg, height);
    return true;
}

static void copy_missing(j_decompress_ptr jpeg, JHUFF_TBL **tables, JHUFF_TBL *const *defaults)
{
    for (int i = 0; i < NUM_HUFF_TBLS; i++)
        if (!tables[i] && defaults[i])
            *(tables[i] = jpeg_alloc_huff_table((j_common_ptr)jpeg)) = *defaults[i];
}

static bool copy_defaults(j_decompress_ptr jpeg, j_compress_ptr donor)
{
    if (setjmp(((gf_jpeg_errors *)jpeg->err)->escape))
        return false;
    jpeg_create_compress(donor);
    donor->in_color_space = JCS_GRAYSCALE;
    jpeg_set_defaults(donor);
    copy_missing(jpeg, jpeg->dc_huff_tbl_ptrs, donor->dc_huff_tbl_ptrs);
    copy_missing(jpeg, jpeg->ac_huff_tbl_ptrs, donor->ac_huff_tbl_ptrs);
    return true;
}

bool gf_jpeg_imply_tables(j_decompress_ptr jpeg, gf_error *err)
{
    if (jpeg->dc_huff_tbl_ptrs[0] || jpeg->progressive_mode || jpeg->arith_code)
        return true;
    ((gf_jpeg_errors *)jpeg->err)->err = err;
    struct jpeg_compress_struct donor = {.err = jpeg->err};
    const bool ok = copy_defaults(jpeg, &donor);
    jpeg_destroy_compress(&donor);
    return ok;
}
