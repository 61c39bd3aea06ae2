#include "io/jpeg/gpu/encoder.h"

#include "io/jpeg/zigzag.h"

static void assign_codes(gf_jpeg_code *codes, const JHUFF_TBL *table)
{
    for (unsigned length = 1, code = 0, rank = 0; length <= 16; length++, code *= 2)
        for (int i = 0; i < table->bits[length]; i++)
            codes[table->huffval[rank++]] = code++ << 5 | length;
}

/* The kernels know libjpeg's usual layouts: 4:2:0, 4:2:2 or 4:4:4, and two 8-bit tables. */
static bool suits_kernels(const struct jpeg_compress_struct *jpeg)
{
    const jpeg_component_info *luma = jpeg->comp_info;
    bool suits = luma->h_samp_factor <= 2 && luma->v_samp_factor <= luma->h_samp_factor;
    for (int c = 0; c < jpeg->num_components; c++) {
        const jpeg_component_info *component = &jpeg->comp_info[c];
        suits &= component->quant_tbl_no == (c > 0) &&
                 (c == 0 || component->h_samp_factor * component->v_samp_factor == 1);
    }
    for (int i = 0; i < 2 * DCTSIZE2; i++)
        suits &= jpeg->quant_tbl_ptrs[i / DCTSIZE2]->quantval[i % DCTSIZE2] <= UINT8_MAX;
    return suits;
}

gf_gpu_encoder gf_jpeg_gpu_encoder(gf_jpeg_gpu_state *state,
                                   const struct jpeg_compress_struct *jpeg, gf_shape shape,
                                   int strip_rows)
{
    static const gf_kernels measure = {GF_CODEC_KERNELS(gf_jpeg_measure)},
                            emit = {GF_CODEC_KERNELS(gf_jpeg_emit)};
    if (!suits_kernels(jpeg))
        return (gf_gpu_encoder){0};
    const int across = jpeg->comp_info->h_samp_factor, down = jpeg->comp_info->v_samp_factor;
    gf_jpeg_strips *args = &state->args;
    *args = (gf_jpeg_strips){
        .strips.rows = strip_rows,
        .across = across,
        .down = down,
        .unit_blocks = across * down + jpeg->num_components - 1,
        .units_across = GF_DIV_UP(shape.width, across * DCTSIZE),
    };
    args->strips.scratch = (sizeof(int16_t[DCTSIZE2]) + GF_JPEG_KEPT_BYTES) * args->unit_blocks *
                           gf_jpeg_units_in(args, GF_MIN(strip_rows, shape.height));
    for (int table = 0; table < 2; table++) {
        assign_codes(state->codes[table].dc, jpeg->dc_huff_tbl_ptrs[table]);
        assign_codes(state->codes[table].ac, jpeg->ac_huff_tbl_ptrs[table]);
        for (int k = 0; k < DCTSIZE2; k++) {
            args->rank[gf_jpeg_zigzag(k)] = k;
            args->divisor[table][k] = 8 * jpeg->quant_tbl_ptrs[table]->quantval[k];
            args->reciprocal[table][k] = UINT32_MAX / args->divisor[table][k] + 1;
        }
    }
    return (gf_gpu_encoder){&args->strips,       &measure, &emit, NULL, state->codes,
                            sizeof state->codes, true};
}
