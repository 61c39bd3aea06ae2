#include "engine/regress/files.h"

#include <string.h>

#include "engine/compare/pair.h"
#include "io/input.h"
#include "io/png/check.h"

enum { BAND_BYTES = 256 << 10 }; /* stays in one core's cache */

static bool same_to_the_end(gf_input *a, gf_input *b, gf_error *err)
{
    while (gf_input_fill(a, 1, err) && gf_input_fill(b, 1, err)) {
        const size_t size = GF_MIN(a->available, b->available);
        if (size == 0)
            return a->available == b->available;
        if (memcmp(a->next, b->next, size) != 0)
            return false;
        gf_input_skip(a, size);
        gf_input_skip(b, size);
    }
    return false;
}

bool gf_same_bytes(const char *a, const char *b)
{
    gf_error ignored;
    gf_input first, second = gf_input_borrow(NULL, 0);
    const bool same = gf_input_open(&first, a, &ignored) && gf_input_open(&second, b, &ignored) &&
                      same_to_the_end(&first, &second, &ignored);
    gf_input_close(&first);
    gf_input_close(&second);
    return same;
}

static bool read_through(gf_reader *reader, gf_error *err)
{
    const gf_file_info *info = gf_reader_info(reader);
    const gf_shape shape = info->shape;
    const size_t stride = gf_stride(shape);
    const int wanted = GF_MAX((int)(BAND_BYTES / stride), info->band_rows);
    const int rows =
        GF_MIN((wanted + info->granule - 1) / info->granule * info->granule, shape.height);
    gf_view band;
    if (!gf_image_alloc(&band, (gf_shape){shape.width, rows, shape.layout, shape.depth}, err))
        return gf_fail_in(err, "%s", info->name);
    band.shape = shape;
    bool ok = true;
    for (band.top = 0; ok && band.top < shape.height; band.top = band.bottom) {
        band.bottom = GF_MIN(band.top + rows, shape.height);
        ok = gf_reader_read(reader, &band, err);
    }
    gf_image_free(&band);
    return ok;
}

bool gf_check_image(const char *path, const gf_input_options *options, gf_shape *shape,
                    gf_error *err)
{
    gf_read_options alone = options->read;
    alone.threads = 1;
    alone.warn = NULL;
    gf_reader *reader = gf_reader_open(path, &alone, err);
    if (!reader)
        return false;
    const gf_file_info *info = gf_reader_info(reader);
    gf_plan plan = gf_plan_start(info->shape);
    const bool png = strcmp(info->format, "png") == 0 && !alone.opencv;
    const bool ok =
        gf_plan_file(&plan, reader, &(gf_chain){0}, options, err) &&
        ((png && gf_png_rows_are_sound(path, info->shape)) || read_through(reader, err)) &&
        gf_check_one_frame(reader, &alone, err);
    *shape = plan.shape;
    gf_plan_free(&plan);
    gf_reader_close(reader);
    return ok;
}

static bool pour(gf_input *in, const char *from, gf_output *out, const char *to, gf_error *err)
{
    while (!in->ended) {
        if (!gf_input_fill(in, 1, err))
            return gf_fail_in(err, "%s", from);
        if (!gf_output_write(out, in->next, in->available, err))
            return gf_fail_in(err, "%s", to);
        gf_input_skip(in, in->available);
    }
    return true;
}

bool gf_start_copy(gf_output *out, const char *from, const char *to, gf_draft draft, gf_error *err)
{
    if (!gf_output_open(out, to, draft, err))
        return gf_fail_in(err, "%s", to);
    gf_input in;
    const bool ok = (gf_input_open(&in, from, err) || gf_fail_in(err, "%s", from)) &&
                    pour(&in, from, out, to, err);
    gf_input_close(&in);
    return ok;
}
