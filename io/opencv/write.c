/* OpenCV encodes to memory, because its own writes to a full disk report success. */
#include "io/encoder.h"
#include "io/opencv/load.h"

typedef struct opencv_state {
    const gf_opencv_module *module;
} opencv_state;

static bool opencv_begin(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    (void)out;
    opencv_state *s = writer->state;
    s->module = gf_opencv_load(err);
    return s->module != NULL;
}

static bool opencv_end(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    const opencv_state *s = writer->state;
    gf_opencv_result file = {0};
    const bool ok =
        s->module->encode(&writer->image, writer->format->name, &writer->options, &file, err) &&
        gf_buffer_append(out, file.bytes, file.size, err);
    s->module->release(&file);
    return ok;
}

const gf_encoder gf_opencv_encoder = {
    .state_size = sizeof(opencv_state),
    .begin = opencv_begin,
    .end = opencv_end,
};
