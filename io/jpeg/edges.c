#include "io/jpeg/edges.h"

#if JPEG_LIB_VERSION >= 70
#define DCT_scaled_size DCT_h_scaled_size
#endif

static __attribute__((noinline)) void transform_near_edge(j_decompress_ptr jpeg,
                                                          jpeg_component_info *component,
                                                          JCOEFPTR coded, JSAMPARRAY rows,
                                                          JDIMENSION column)
{
    gf_jpeg_edges *e = (gf_jpeg_edges *)jpeg->client_data + component->component_index;
    int y = (int)jpeg->output_iMCU_row * component->v_samp_factor;
    if (jpeg->output_iMCU_row + 1 == jpeg->total_iMCU_rows) {
        /* libjpeg does not say which of a unit's rows of blocks this is, but starts at the top. */
        e->last_units = e->last_units ? e->last_units : rows;
        y += (int)(rows - e->last_units) / e->side;
    }
    const int width = e->width - (int)column / e->side * DCTSIZE, height = e->height - y * DCTSIZE;
    if (GF_MIN(width, height) >= DCTSIZE ||
        !e->edge_block(rows, column, coded, component->quant_table->quantval, e->side, width,
                       height))
        e->transform(jpeg, component, coded, rows, column);
}

static void transform(j_decompress_ptr jpeg, jpeg_component_info *component, JCOEFPTR coded,
                      JSAMPARRAY rows, JDIMENSION column)
{
    const gf_jpeg_edges *e = (gf_jpeg_edges *)jpeg->client_data + component->component_index;
    if (column < e->inner_width && jpeg->output_iMCU_row + 1 < jpeg->total_iMCU_rows)
        e->transform(jpeg, component, coded, rows, column);
    else
        transform_near_edge(jpeg, component, coded, rows, column);
}

void gf_jpeg_take_over_edges(j_decompress_ptr jpeg, gf_jpeg_edges edges[static MAX_COMPONENTS])
{
    static gf_jpeg_edge_fn *const kernels[] = GF_ISA_TABLE(gf_jpeg_edge_block);
    jpeg->client_data = edges;
    for (int c = 0; c < jpeg->num_components; c++) {
        const jpeg_component_info *component = &jpeg->comp_info[c];
        const int side = component->DCT_scaled_size;
        const int width =
            GF_DIV_UP((int)jpeg->image_width * component->h_samp_factor, jpeg->max_h_samp_factor);
        const int height =
            GF_DIV_UP((int)jpeg->image_height * component->v_samp_factor, jpeg->max_v_samp_factor);
        if (side >= DCTSIZE || (width % DCTSIZE == 0 && height % DCTSIZE == 0) ||
            !component->quant_table)
            continue;
        edges[c] = (gf_jpeg_edges){
            jpeg->idct->inverse_DCT[c], side, width, height, width / DCTSIZE * side, NULL,
            kernels[gf_cpu_isa()]};
        jpeg->idct->inverse_DCT[c] = transform;
    }
}
