/* Stands in for what is left out. io/format.c still knows every format, to refuse it by name. */
#include "device/driver.h"
#include "engine/session/job_list.h"
#include "filters/op.h"
#include "filters/stats/stats.h"
#include "io/decoder.h"
#include "io/encoder.h"
#include "io/png/check.h"
#include "io/png/gpu/strips.h"
#include "io/webp/animation.h"

static bool refuse_to_read(gf_reader *reader, gf_error *err)
{
    return gf_fail(err, "the WebAssembly build reads PNG, JPEG and Netpbm, but not %s",
                   reader->format->title);
}

static bool refuse_to_write(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    (void)out;
    return gf_fail(err, "the WebAssembly build writes PNG and Netpbm, but not %s",
                   writer->format->title);
}

#define NO_DECODER(name) const gf_decoder gf_##name##_decoder = {.open = refuse_to_read}
#define NO_ENCODER(name) const gf_encoder gf_##name##_encoder = {.begin = refuse_to_write}
#define NO_CODEC(name)                                                                             \
    NO_DECODER(name);                                                                              \
    NO_ENCODER(name)

NO_CODEC(bmp);
NO_CODEC(exr);
NO_CODEC(gif);
NO_CODEC(npy);
NO_CODEC(opencv);
NO_CODEC(raw);
NO_CODEC(tiff);
NO_CODEC(webp);
NO_DECODER(animated_webp);
NO_DECODER(heif);
NO_ENCODER(avif);
NO_ENCODER(jpeg);

bool gf_webp_is_animated(gf_input *in, bool *animated, gf_error *err)
{
    (void)in, (void)err;
    *animated = false;
    return true;
}

/* It is a short cut that needs libdeflate. Without it, the file is decoded. */
bool gf_png_rows_are_sound(const char *path, gf_shape shape)
{
    (void)path, (void)shape;
    return false;
}

/* There are no operations, and so no statistics. */

const gf_op *const gf_ops[] = {NULL};
const char *const gf_gravity_names[] = {NULL};

const gf_op *gf_find_op(const char *name)
{
    (void)name;
    return NULL;
}

void gf_stats_free(gf_stats *stats)
{
    (void)stats;
}

/* There is no GPU. */

bool gf_nvidia_gpu_present(void)
{
    return false;
}

const gf_gpu_decoder gf_png_gpu_decoder, gf_jpeg_gpu_decoder;

gf_gpu_encoder gf_png_gpu_encoder(gf_strips *args, gf_shape shape, int strip_rows)
{
    (void)args, (void)shape, (void)strip_rows;
    return (gf_gpu_encoder){0};
}

int gf_group_limit(const gf_session *session, int left, int outputs)
{
    (void)session, (void)left, (void)outputs;
    return 1;
}
