#include "io/decoder.h"
#include "io/png/gpu/decode.h"
#include "tests/support/codec_oracles.h"
#include "tests/support/files.h"
#include "tests/support/png_groups.h"

enum { MAX_PIXELS = 1 << 24 };

typedef struct trial {
    gf_device *gpu;
    gf_stream *stream;
    gf_png_group *group;
    uint8_t *block;
    gf_png_file *parsed;
    gf_view *images;
    int *numbers, count; /* of the files that were parsed */
} trial;

/* Metadata is no matter for the GPU, so a file that is refused for it counts as equal. */
static bool equals_reader(gf_buffer file, bool indices, const gf_view *image, gf_error *err)
{
    const gf_read_options options = {.max_pixels = MAX_PIXELS, .threads = 1, .indices = indices};
    gf_reader *reader = gf_reader_open_memory(file.data, file.size, &options, err);
    if (!reader)
        return strstr(err->text, "metadata") != NULL;
    gf_view expected = {0};
    const bool ok = gf_image_alloc(&expected, gf_reader_info(reader)->shape, err) &&
                    gf_reader_read(reader, &expected, err) &&
                    (same_pixels(image, &expected) || gf_fail(err, "not the reader's pixels"));
    gf_image_free(&expected);
    gf_reader_close(reader);
    return ok;
}

static bool equals_libpng(gf_buffer file, const gf_view *image, gf_error *err)
{
    gf_view expected;
    const bool ok = libpng_decode(file, MAX_PIXELS, &expected, err) &&
                    (same_pixels(image, &expected) || gf_fail(err, "not libpng's pixels"));
    gf_image_free(&expected);
    return ok;
}

static bool check_image(const trial *t, const gf_view *remote, gf_buffer file, bool indices,
                        gf_error *err)
{
    gf_view image = {0};
    const bool ok = gf_image_alloc(&image, remote->shape, err) &&
                    t->gpu->backend->download(t->stream, &image, remote, err) &&
                    t->gpu->backend->wait(t->stream, &(gf_times){0}, err) &&
                    equals_reader(file, indices, &image, err) &&
                    (indices || equals_libpng(file, &image, err));
    gf_image_free(&image);
    return ok;
}

static bool open_trial(trial *t, const gf_buffer *files, int count, gf_error *err)
{
    size_t size = 1;
    for (int i = 0; i < count; i++)
        size += files[i].size;
    return (t->block = t->gpu->backend->alloc(t->gpu, GF_STAGING, size, err)) &&
           (t->stream = t->gpu->backend->open_stream(t->gpu, err)) &&
           (t->group = gf_png_group_open(t->gpu, err)) &&
           (t->parsed = gf_alloc(count * sizeof *t->parsed, err)) &&
           (t->images = gf_alloc_zero(count * sizeof *t->images, err)) &&
           (t->numbers = gf_alloc(count * sizeof *t->numbers, err));
}

static void close_trial(trial *t)
{
    if (t->stream)
        t->gpu->backend->close_stream(t->stream);
    gf_png_group_close(t->group);
    for (int i = 0; i < t->count; i++)
        gf_device_image_free(t->gpu, &t->images[i]);
    t->gpu->backend->release(t->gpu, GF_STAGING, t->block);
    free(t->parsed);
    free(t->images);
    free(t->numbers);
}

static void parse_files(trial *t, const gf_buffer *files, int count, bool indices)
{
    uint8_t *at = t->block;
    for (int i = 0; i < count; at += files[i++].size) {
        gf_png_file *file = &t->parsed[t->count];
        if (files[i].size &&
            gf_png_parse(file, memcpy(at, files[i].data, files[i].size), files[i].size, indices) &&
            (int64_t)file->image.shape.width * file->image.shape.height <= MAX_PIXELS)
            t->numbers[t->count++] = i;
    }
}

static bool decode(trial *t, int count, gf_error *err)
{
    return count == 0 ||
           (gf_png_group_decode(t->group, t->stream, t->parsed, t->images, count, err) &&
            t->gpu->backend->wait(t->stream, &(gf_times){0}, err));
}

bool check_png_group(gf_device *gpu, const gf_buffer *files, int count, bool indices, bool *decoded,
                     gf_error *err)
{
    trial t = {.gpu = gpu};
    memset(decoded, false, count);
    bool ok = open_trial(&t, files, count, err);
    if (ok)
        parse_files(&t, files, count, indices);
    for (int i = 0; ok && i < t.count; i++)
        ok = gf_device_image_alloc(gpu, &t.images[i], t.parsed[i].image.shape, err);
    /* A smaller group goes first, so that the buffers are used again and have to grow. */
    ok = ok && decode(&t, t.count / 8, err) && decode(&t, t.count, err);
    for (int i = 0; ok && i < t.count; i++) {
        const int number = t.numbers[i];
        decoded[number] = gf_png_group_decoded(t.group, i);
        ok = !decoded[number] || check_image(&t, &t.images[i], files[number], indices, err) ||
             gf_fail_in(err, "file %d", number);
    }
    close_trial(&t);
    return ok;
}
