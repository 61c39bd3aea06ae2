#include "tests/support/device_encoding.h"

#include "tests/support/codec_oracles.h"
#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/test.h"

static bool upload(gf_device *device, gf_view *copy, const gf_view *image, gf_error *err)
{
    const gf_backend *backend = device->backend;
    gf_stream *stream = gf_device_image_alloc(device, copy, image->shape, err)
                            ? backend->open_stream(device, err)
                            : NULL;
    const bool ok = stream && backend->upload(stream, copy, image, err) &&
                    backend->wait(stream, &(gf_times){0}, err);
    if (stream)
        backend->close_stream(stream);
    return ok;
}

bool write_on_device(const char *path, gf_device *device, const gf_view *image,
                     gf_write_options options, size_t scratch_bytes, gf_error *err)
{
    gf_writer *writer =
        gf_writer_open(path, gf_output_format(path, NULL, err), &options, image->shape, err);
    assert_true(writer && gf_writer_suits_devices(writer));
    gf_view copy;
    const bool ok =
        upload(device, &copy, image, err) &&
        gf_write_from_device(device, &writer, &copy, 1, scratch_bytes, &(gf_times){0}, err) &&
        gf_writer_commit(writer, err);
    gf_device_image_free(device, &copy);
    gf_writer_close(writer);
    return ok;
}

static void assert_holds(const char *path, gf_buffer expected, gf_shape shape)
{
    gf_buffer file = load_bytes(path);
    size_t at = 0;
    while (at < GF_MIN(file.size, expected.size) && file.data[at] == expected.data[at])
        at++;
    if (at < GF_MAX(file.size, expected.size))
        fail_test("%s, %dx%d %s: %zu bytes for %zu, differing from %zu (seed %ju)", path,
                  shape.width, shape.height, gf_layout_names[shape.layout], file.size,
                  expected.size, at, (uintmax_t)test_seed());
    gf_buffer_free(&file);
}

/* Writes what a device should, and checks that against libpng if it is not libjpeg's own. */
static gf_buffer expected_file(const char *path, const gf_view *image, gf_write_options options)
{
    gf_error err;
    if (!strstr(path, ".png")) {
        assert_ok(write_image(path, image, options, 1, &err));
        return load_bytes(path);
    }
    gf_device *reference = gf_host_open(GF_TIER_REF, GF_ISA_BASELINE, &err);
    assert_ok(write_on_device(path, reference, image, options, SIZE_MAX, &err));
    gf_device_close(reference);
    const gf_buffer file = load_bytes(path);
    gf_view decoded;
    assert_ok(libpng_decode(file, INT64_MAX, &decoded, &err));
    assert_true(same_pixels(image, &decoded));
    gf_image_free(&decoded);
    return file;
}

void assert_device_encodes(gf_device *device, const char *path, const gf_view *image,
                           gf_write_options options)
{
    gf_error err;
    gf_buffer expected = expected_file(path, image, options);
    const size_t scratches[] = {SIZE_MAX, 1}; /* all strips at once, and one at a time */
    for (int i = 0; i < GF_COUNT(scratches); i++) {
        assert_ok(write_on_device(path, device, image, options, scratches[i], &err));
        assert_holds(path, expected, image->shape);
    }
    gf_buffer_free(&expected);
}

/* Copies of what lies to the left and above, as text and patterns are made of. */
static void stamp(rng *r, const gf_view *image)
{
    const int pixel = gf_pixel_bytes(image->shape), longest = 1 << random_int(r, 4, 9);
    const int size = (int)gf_row_bytes(image->shape);
    for (int y = 0; y < image->shape.height; y++) {
        uint8_t *row = gf_row(image, y);
        for (int x = 0; x < size; x += random_int(r, 0, 3)) {
            const int up = random_int(r, 0, 1) ? 0 : random_int(r, 1, 9);
            const int back = up ? 0 : pixel * random_int(r, 1, 1 << random_int(r, 0, 6));
            for (const int end = x + random_int(r, 1, GF_MIN(8 * longest, size - x)); x < end; x++)
                row[x] = up <= y && back <= x ? gf_row(image, y - up)[x - back] : row[x];
        }
    }
}

void check_group_of_images(gf_device *device, int count, size_t scratch_bytes)
{
    enum { MOST = 64, LARGE = 3 };
    gf_error err;
    rng r = {test_seed()};
    gf_view images[MOST];
    gf_writer *writers[MOST];
    gf_buffer expected[MOST], written[MOST] = {0};
    for (int i = 0; i < count; i++) {
        const char *path = i % 2 ? "out.png" : "out.jpg";
        const gf_shape shape = {i == LARGE ? 900 : random_int(&r, 1, 200),
                                i == LARGE ? 800 : random_int(&r, 1, 200), GF_RGB, GF_U8};
        gf_view image = random_image(&r, shape, TEXTURE_NOISE);
        if (i % 4 == 1)
            stamp(&r, &image);
        gf_write_options options = default_writing;
        expected[i] = expected_file(path, &image, options);
        options.memory = &written[i];
        assert_ok((writers[i] = gf_writer_open(path, gf_output_format(path, NULL, &err), &options,
                                               shape, &err)) &&
                  upload(device, &images[i], &image, &err));
        gf_image_free(&image);
    }
    assert_ok(
        gf_write_from_device(device, writers, images, count, scratch_bytes, &(gf_times){0}, &err));
    for (int i = 0; i < count; i++) {
        assert_ok(gf_writer_commit(writers[i], &err));
        assert_int_equal(written[i].size, expected[i].size);
        assert_memory_equal(written[i].data, expected[i].data, expected[i].size);
        gf_writer_close(writers[i]);
        gf_device_image_free(device, &images[i]);
        gf_buffer_free(&written[i]);
        gf_buffer_free(&expected[i]);
    }
}

/* Mostly small, where the edges matter most. */
static int random_side(rng *r, int limit)
{
    return random_int(r, 1, random_int(r, 0, 2) ? 40 : limit);
}

/* Runs of every length, and rows that repeat. */
static void smear(rng *r, const gf_view *image)
{
    const int size = (int)gf_row_bytes(image->shape), longest = 1 << random_int(r, 2, 11);
    for (int y = 0; y < image->shape.height; y++) {
        uint8_t *row = gf_row(image, y);
        for (int x = 0, run; x < size; x += run) {
            run = random_int(r, 1, GF_MIN(longest, size - x));
            memset(row + x, row[x], run);
        }
        if (y > 0 && random_int(r, 0, longest) > 8)
            memcpy(row, gf_row(image, y - 1), size);
    }
}

void dither_on_a_slant(rng *r, const gf_view *image, int slant)
{
    const int pixel = gf_pixel_bytes(image->shape);
    gf_view matrix = random_image(r, (gf_shape){8, 8, GF_GRAY, GF_U8}, TEXTURE_NOISE);
    for (int y = 0; y < image->shape.height; y++)
        for (int i = 0; i < pixel * image->shape.width; i++) {
            const int x = i / pixel, level = (x + slant * y) * (17 + 9 * (i % pixel));
            gf_row(image, y)[i] = (level + gf_row(&matrix, y % 8)[x % 8]) / 256;
        }
    gf_image_free(&matrix);
}

void scatter_colours(rng *r, const gf_view *image, int count)
{
    const int pixel = gf_pixel_bytes(image->shape);
    gf_shape shape = image->shape;
    shape.width = count;
    shape.height = 1;
    gf_view palette = random_image(r, shape, TEXTURE_NOISE);
    for (int y = 0; y < image->shape.height; y++)
        for (int x = 0, index = 0; x < image->shape.width; x++) {
            index = random_int(r, 0, 2) ? index : random_int(r, 0, count - 1);
            memcpy(gf_row(image, y) + x * pixel, palette.data + index * pixel, pixel);
        }
    gf_image_free(&palette);
}

static void check_random_image(gf_device *device, rng *r, const char *path, gf_shape shape,
                               gf_write_options options)
{
    gf_view image = random_image(r, shape, random_int(r, 0, TEXTURE_COUNT - 1));
    const int kind = random_int(r, 0, 4);
    if (kind == 0)
        smear(r, &image);
    if (kind == 1)
        stamp(r, &image);
    if (kind == 2)
        dither_on_a_slant(r, &image, random_int(r, -3, 3));
    if (kind == 3)
        scatter_colours(r, &image, 1 << random_int(r, 1, 9));
    assert_device_encodes(device, path, &image, options);
    gf_image_free(&image);
}

void check_jpeg_encoding(gf_device *device, int rounds, int limit)
{
    rng r = {test_seed()};
    for (int round = 0; round < rounds; round++) {
        gf_shape shape = {limit, limit, round % 4 ? GF_RGB : GF_GRAY, GF_U8};
        if (round % 40 >= 2) {
            shape.width = random_side(&r, limit);
            shape.height = random_side(&r, limit);
        }
        gf_write_options options = default_writing;
        options.quality = random_int(&r, 0, 3) ? random_int(&r, 1, 100) : 100;
        options.subsampling = random_int(&r, GF_CHROMA_420, GF_CHROMA_444);
        check_random_image(device, &r, "out.jpg", shape, options);
    }
}

void check_png_encoding(gf_device *device, int rounds, int limit)
{
    rng r = {test_seed()};
    for (int round = 0; round < rounds; round++) {
        gf_shape shape = {.layout = round % 4, .depth = round / 4 % 2};
        shape.width = round % 5 ? random_side(&r, limit) : random_int(&r, 40, limit);
        shape.height = random_side(&r, limit);
        check_random_image(device, &r, "out.png", shape, default_writing);
    }
}
