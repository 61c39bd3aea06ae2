#include "io/gpu/self_check.h"

#include "io/decoder.h"
#include "io/jpeg/errors.h"

/* Odd sides, and enough blocks to show a transform that is wrong once in ten thousand samples. */
enum { WIDTH = 203, HEIGHT = 117, FILE_BYTES = 256 << 10 };

typedef struct sampling {
    int channels, across, down;
} sampling;

typedef struct trial {
    struct jpeg_compress_struct jpeg;
    gf_jpeg_errors errors;
    unsigned long size;
    uint8_t file[FILE_BYTES];
    uint8_t on_cpu[HEIGHT][3 * WIDTH], on_gpu[HEIGHT][3 * WIDTH];
} trial;

/* Noise that grows down the image, until most samples are clipped. */
static void fill_row(uint8_t *row, int y, uint32_t *random)
{
    for (int i = 0; i < 3 * WIDTH; i++) {
        *random = *random * 1664525 + 1013904223;
        const int sample = 128 + ((int)(*random >> 24) - 128) * (y + 4) / 32;
        row[i] = GF_CLAMP(sample, 0, 255);
    }
}

static bool make_file(trial *t, sampling kind, gf_error *err)
{
    j_compress_ptr jpeg = &t->jpeg;
    jpeg->err = gf_jpeg_errors_init(&t->errors, err);
    if (setjmp(t->errors.escape))
        return false;
    jpeg_create_compress(jpeg);
    uint8_t *file = t->file, row[3 * WIDTH];
    t->size = sizeof t->file; /* more than it can fill, so libjpeg allocates no other */
    jpeg_mem_dest(jpeg, &file, &t->size);
    jpeg->image_width = WIDTH;
    jpeg->image_height = HEIGHT;
    jpeg->input_components = kind.channels;
    jpeg->in_color_space = kind.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, 90, TRUE);
    jpeg->comp_info->h_samp_factor = kind.across;
    jpeg->comp_info->v_samp_factor = kind.down;
    jpeg->restart_interval = kind.down == 1 ? 5 : 0;
    jpeg_start_compress(jpeg, TRUE);
    uint32_t random = kind.channels + kind.across * 2 + kind.down;
    for (int y = 0; y < HEIGHT; y++) {
        fill_row(row, y, &random);
        jpeg_write_scanlines(jpeg, &(JSAMPROW){row}, 1);
    }
    jpeg_finish_compress(jpeg);
    return true;
}

static bool download(gf_device *gpu, const gf_view *to, const gf_view *from, gf_error *err)
{
    gf_stream *stream = gpu->backend->open_stream(gpu, err);
    if (!stream)
        return false;
    const bool ok = gpu->backend->download(stream, to, from, err) &&
                    gpu->backend->wait(stream, &(gf_times){0}, err);
    gpu->backend->close_stream(stream);
    return ok;
}

static bool decode_twice(trial *t, gf_engines *engines, gf_reader *reader, gf_error *err)
{
    gf_device *gpu = gf_engines_device(engines);
    const gf_shape shape = reader->info.shape;
    const gf_view on_cpu = {shape, 0, HEIGHT, t->on_cpu[0], sizeof t->on_cpu[0]};
    const gf_view on_gpu = {shape, 0, HEIGHT, t->on_gpu[0], sizeof t->on_gpu[0]};
    gf_decoded decoded;
    const bool ok = gf_reader_read_to(reader, gpu, engines, &decoded, &(gf_times){0}, err) &&
                    (decoded.by_engines || gf_fail(err, "they did not decode a test file")) &&
                    download(gpu, &on_gpu, &decoded.image, err) &&
                    gf_reader_read(reader, &on_cpu, err);
    gpu->backend->release(gpu, GF_ON_DEVICE, decoded.image.data);
    return ok;
}

static bool check_sampling(trial *t, gf_engines *engines, sampling kind, gf_error *err)
{
    const gf_read_options options = {.max_pixels = WIDTH * HEIGHT, .threads = 1};
    const bool made = make_file(t, kind, err);
    jpeg_destroy_compress(&t->jpeg);
    gf_reader *reader = made ? gf_reader_open_memory(t->file, t->size, &options, err) : NULL;
    const bool ok = reader && decode_twice(t, engines, reader, err) &&
                    (memcmp(t->on_cpu, t->on_gpu, sizeof t->on_cpu) == 0 ||
                     gf_fail(err, "their pixels differ from libjpeg's"));
    gf_reader_close(reader);
    return ok;
}

bool gf_engines_self_check(gf_engines *engines, gf_error *err)
{
    static const sampling kinds[] = {{3, 1, 1}, {3, 2, 1}, {3, 2, 2}, {3, 1, 2}, {1, 1, 1}};
    trial *t = gf_alloc_zero(sizeof *t, err);
    bool ok = t != NULL;
    for (int i = 0; ok && i < GF_COUNT(kinds); i++)
        ok = check_sampling(t, engines, kinds[i], err);
    free(t);
    return ok;
}
