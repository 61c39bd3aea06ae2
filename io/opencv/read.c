/* OpenCV decodes a whole image at once, and tells its shape only then. */
#include "io/decoder.h"
#include "io/opencv/inspect.h"
#include "io/opencv/load.h"
#include "io/samples.h"

typedef struct opencv_state {
    const gf_opencv_module *module;
    gf_opencv_result decoded;
} opencv_state;

static void stretch(const gf_view *image, int bits)
{
    const uint32_t max = (1u << bits) - 1;
    for (int y = 0; y < image->shape.height; y++) {
        uint16_t *row = (uint16_t *)gf_row(image, y);
        for (int i = 0; i < gf_row_samples(image->shape); i++)
            row[i] = gf_rescale(GF_MIN(row[i], max), max, GF_U16);
    }
}

static bool decode(gf_reader *reader, gf_buffer *file, gf_error *err)
{
    opencv_state *s = reader->state;
    int bits = 0;
    if (!gf_opencv_inspect(reader, file, &bits, err))
        return false;
    if (reader->options.frame > 0 && reader->info.frames > 1)
        return gf_fail(err, "OpenCV reads only a file's first frame");
    if (reader->beyond_opencv)
        return gf_fail(err, "OpenCV cannot read %s files with %s", reader->format->title,
                       reader->beyond_opencv);
    s->module = gf_opencv_load(err);
    if (!s->module || !s->module->decode(file->data, file->size, &s->decoded, err))
        return false;

    const gf_shape shape = s->decoded.image.shape;
    if (shape.width != reader->info.shape.width || shape.height != reader->info.shape.height)
        return gf_fail(err, "OpenCV would read an image of another size");
    if (bits && shape.depth == GF_U16)
        stretch(&s->decoded.image, bits);
    if (gf_has_alpha(reader->info.shape.layout) && !gf_has_alpha(shape.layout))
        return gf_fail(err, "OpenCV would lose this file's transparency");
    return gf_reader_set_shape(reader, shape.width, shape.height, shape.layout, shape.depth, err);
}

static bool opencv_open(gf_reader *reader, gf_error *err)
{
    gf_input *in = &reader->input;
    gf_buffer file = {0};
    const bool loaded =
        gf_input_fill(in, SIZE_MAX, err) && gf_buffer_append(&file, in->next, in->available, err);
    gf_input_skip(in, in->available);
    gf_buffer_free(&in->buffer);
    const bool ok = loaded && decode(reader, &file, err);
    gf_buffer_free(&file);
    reader->info.codec = "OpenCV";
    reader->concurrent = true;
    return ok;
}

static bool opencv_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    (void)err;
    const opencv_state *s = reader->state;
    gf_copy_rows(band, &s->decoded.image);
    return true;
}

static void opencv_close(gf_reader *reader)
{
    opencv_state *s = reader->state;
    if (s->module)
        s->module->release(&s->decoded);
}

const gf_decoder gf_opencv_decoder = {
    .state_size = sizeof(opencv_state),
    .open = opencv_open,
    .read = opencv_read,
    .close = opencv_close,
    .list_contents = gf_opencv_contents,
};
