#include "io/check.h"

bool gf_reader_check(gf_reader *reader, gf_error *err)
{
    enum { BAND_BYTES = 256 << 10 };
    const gf_file_info *info = gf_reader_info(reader);
    const int wanted = GF_MAX((int)(BAND_BYTES / gf_row_bytes(info->shape)), info->band_rows);
    gf_shape rows = info->shape;
    rows.height = GF_MIN(GF_ROUND_UP(wanted, info->granule), rows.height);
    gf_view band;
    if (!gf_image_alloc(&band, rows, err))
        return gf_fail_in(err, "%s", info->name);
    band.shape = info->shape;
    bool ok = true;
    for (band.top = 0; ok && band.top < band.shape.height; band.top = band.bottom) {
        band.bottom = GF_MIN(band.top + rows.height, band.shape.height);
        ok = gf_reader_read(reader, &band, err);
    }
    gf_image_free(&band);
    return ok;
}
