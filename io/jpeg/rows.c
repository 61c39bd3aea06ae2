#include "io/jpeg/rows.h"

#include <string.h>

#include "core/memory.h"

enum { LEAST_WIDTH = 5 }; /* below it, libjpeg repeats chroma without smoothing */

static bool has_usual_sampling(const struct jpeg_decompress_struct *header)
{
    const jpeg_component_info *y = header->comp_info, *cb = y + 1, *cr = y + 2;
    return y->h_samp_factor <= 2 && y->v_samp_factor <= y->h_samp_factor &&
           cb->h_samp_factor * cb->v_samp_factor * cr->h_samp_factor * cr->v_samp_factor == 1;
}

const gf_jpeg_row_kernels *gf_jpeg_row_kernels_for(const struct jpeg_decompress_struct *header)
{
    static const gf_jpeg_row_kernels *const table[] = GF_ISA_TABLE(gf_jpeg_row_kernels);
    const gf_jpeg_row_kernels *kernels = table[gf_cpu_isa()];
    const J_COLOR_SPACE space = header->jpeg_color_space;
    const bool suits =
        header->scale_num == header->scale_denom && header->image_width >= LEAST_WIDTH &&
        (space == JCS_GRAYSCALE || (space == JCS_YCbCr && has_usual_sampling(header)));
    return suits && kernels->decode ? kernels : NULL;
}

static gf_jpeg_plane plane_for(const struct jpeg_decompress_struct *header, int index)
{
    const jpeg_component_info *component = &header->comp_info[index];
    const bool gray = header->num_components == 1; /* then its sampling factors mean nothing */
    gf_jpeg_plane plane = {
        .across = gray ? 1 : component->h_samp_factor,
        .down = gray ? 1 : component->v_samp_factor,
        .width = (int)component->downsampled_width,
        .height = (int)component->downsampled_height,
        .steps = header->quant_tbl_ptrs[component->quant_tbl_no]->quantval,
    };
    /* Rows of 4:2:0 look at the chroma of their neighbours, so two rows of units are held. */
    plane.held = DCTSIZE * plane.down * (gray ? 1 : header->max_v_samp_factor);
    plane.stride = (GF_DIV_UP(plane.width, GF_CACHE_LINE) + 1) * GF_CACHE_LINE | GF_CACHE_LINE;
    return plane;
}

bool gf_jpeg_rows_open(gf_jpeg_rows *rows, const struct jpeg_decompress_struct *header,
                       gf_error *err)
{
    size_t size = GF_CACHE_LINE;
    rows->count = header->num_components;
    for (int c = 0; c < rows->count; c++) {
        rows->planes[c] = plane_for(header, c);
        size += rows->planes[c].stride * rows->planes[c].held;
    }
    if (!(rows->memory = gf_alloc(size, err)))
        return false;
    uint8_t *next = (uint8_t *)rows->memory + GF_CACHE_LINE;
    for (gf_jpeg_plane *plane = rows->planes; plane < rows->planes + rows->count; plane++) {
        plane->data = next;
        next += plane->stride * plane->held;
    }
    return true;
}

/* Smoothing looks one sample beyond each end. */
static void repeat_ends(const gf_jpeg_plane *chroma, int unit_row)
{
    for (int y = 0; y < DCTSIZE; y++) {
        uint8_t *row = gf_jpeg_plane_row(chroma, unit_row * DCTSIZE + y);
        row[-1] = row[0];
        row[chroma->width] = row[chroma->width - 1];
    }
}

bool gf_jpeg_rows_read(gf_jpeg_rows *rows, const gf_view *band, gf_error *err)
{
    const gf_jpeg_plane *luma = rows->planes;
    for (int y = band->top; y < band->bottom; y++) {
        const int lowest = GF_MIN(y + luma->down - 1, luma->height - 1);
        for (; rows->next * DCTSIZE * luma->down <= lowest; rows->next++) {
            if (!rows->kernels->decode(rows, err))
                return false;
            for (int c = 1; c < rows->count; c++)
                repeat_ends(&rows->planes[c], rows->next);
        }
        if (rows->count == 1)
            memcpy(gf_row(band, y), gf_jpeg_plane_row(luma, y), luma->width);
        else
            rows->kernels->merge(rows, gf_row(band, y), y);
    }
    return true;
}
