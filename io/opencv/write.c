/* OpenCV encodes to memory, because its own writes to a full disk report success. */
#include <string.h>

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

/* Some formats still pass through a temporary file, whose end a full disk loses unnoticed. */
static bool check_whole(const gf_writer *writer, const gf_opencv_result *file, gf_error *err)
{
    const opencv_state *s = writer->state;
    const char *format = writer->format->name;
    bool whole = true;
    if (strcmp(format, "jp2") == 0) {
        whole = file->size > 2 && memcmp(file->bytes + file->size - 2, "\xFF\xD9", 2) == 0;
    } else if (writer->format->encoder == &gf_opencv_encoder || strcmp(format, "pfm") == 0) {
        gf_opencv_result image = {0};
        whole = s->module->decode(file->bytes, file->size, &image, err);
        s->module->release(&image);
    }
    return whole || gf_fail(err, "OpenCV's result does not read back; is /tmp or memory full?");
}

/* OpenCV halves a JPEG 2000 image five times, and gives no cause when it cannot. */
static bool explain_failure(const gf_writer *writer, gf_error *err)
{
    enum { SHORTEST_JP2_SIDE = 32 };
    const gf_shape shape = writer->shape;
    return strcmp(writer->format->name, "jp2") == 0 &&
           GF_MIN(shape.width, shape.height) < SHORTEST_JP2_SIDE &&
           gf_fail(err, "%dx%d is too small for OpenCV's JPEG 2000, whose shortest side is %d",
                   shape.width, shape.height, SHORTEST_JP2_SIDE);
}

static bool opencv_end(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    const opencv_state *s = writer->state;
    gf_opencv_result file = {0};
    const bool ok =
        (s->module->encode(&writer->image, writer->format->name, &writer->options, &file, err) ||
         explain_failure(writer, err)) &&
        check_whole(writer, &file, err) && gf_buffer_append(out, file.bytes, file.size, err);
    s->module->release(&file);
    return ok;
}

const gf_encoder gf_opencv_encoder = {
    .state_size = sizeof(opencv_state),
    .begin = opencv_begin,
    .end = opencv_end,
};
