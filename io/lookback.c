#include "io/lookback.h"

bool gf_look_back(gf_lookback *lookback, const gf_view *band, gf_buffer *storage, gf_view *joined,
                  gf_error *err)
{
    const size_t stride = gf_row_bytes(band->shape);
    const int top = GF_MAX(band->top - lookback->rows, 0);
    if (!gf_buffer_reserve(storage, stride * (band->bottom - top), err))
        return false;
    *joined = (gf_view){band->shape, top, band->bottom, storage->data, stride};
    gf_copy_rows(joined, band);

    gf_view *kept = &lookback->kept;
    if (!gf_gate_wait(&lookback->turn, band->top))
        return false;
    if (band->top == 0)
        *kept = (gf_view){band->shape, 0, 0, gf_alloc(stride * lookback->rows, err), stride};
    if (!kept->data)
        return false;
    gf_copy_rows(joined, kept);
    kept->top = GF_MAX(band->bottom - lookback->rows, 0);
    kept->bottom = band->bottom;
    gf_copy_rows(kept, joined);
    gf_gate_advance(&lookback->turn, band->bottom);
    return true;
}
