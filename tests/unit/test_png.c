#include <png.h>
#include <unistd.h>
#include <zlib.h>

#include "io/bytes.h"
#include "io/indices.h"
#include "io/png/chunks.h"
#include "io/png/huffman.h"
#include "io/png/kernels.h"
#include "tests/support/codec_oracles.h"
#include "tests/support/device_encoding.h"
#include "tests/support/files.h"
#include "tests/support/guarded.h"
#include "tests/support/test.h"

static void append_to_buffer(png_structp png, png_bytep data, size_t size)
{
    gf_error err;
    assert_ok(gf_buffer_append(png_get_io_ptr(png), data, size, &err));
}

typedef struct recipe {
    int level, filters, chunk_bytes, interlace;
    const char *exif;
    size_t exif_size;
} recipe;

static gf_buffer libpng_encode(const gf_view *image, recipe how)
{
    static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGBA};
    const gf_shape shape = image->shape;
    gf_buffer file = {0};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &file, append_to_buffer, NULL);
    png_set_IHDR(png, info, shape.width, shape.height, 8 << shape.depth, types[shape.layout],
                 how.interlace, 0, 0);
    png_set_compression_level(png, how.level);
    png_set_filter(png, 0, how.filters ? how.filters : PNG_ALL_FILTERS);
    png_set_compression_buffer_size(png, how.chunk_bytes ? how.chunk_bytes : 8192);
    if (how.exif)
        png_set_eXIf_1(png, info, how.exif_size, (png_bytep)how.exif);
    png_write_info(png, info);
    if (!GF_HOST_IS_BIG)
        png_set_swap(png);
    for (int pass = png_set_interlace_handling(png); pass > 0; pass--)
        for (int y = 0; y < shape.height; y++)
            png_write_row(png, gf_row(image, y));
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    return file;
}

static gf_shape random_shape(rng *r, int limit)
{
    return (gf_shape){random_int(r, 1, limit), random_int(r, 1, limit),
                      random_int(r, GF_GRAY, GF_RGBA), random_int(r, GF_U8, GF_U16)};
}

static void pngsuite_equals_libpng(void **state)
{
    (void)state;
    gf_error err;
    glob_t files = corpus_files("pngsuite/*.png");
    int fast = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        gf_buffer file = load_bytes(files.gl_pathv[i]);
        gf_view expected;
        gf_file_info info;
        assert_ok(libpng_decode(file, INT32_MAX, &expected, &err));
        assert_reads_as(files.gl_pathv[i], (reading){.info = &info}, &expected);
        assert_reads_as(files.gl_pathv[i], (reading){.threads = 3, .band_rows = 3}, &expected);
        fast += strcmp(info.codec, "the fast path") == 0;
        gf_image_free(&expected);
        gf_buffer_free(&file);
    }
    assert_in_range(fast, 40, files.gl_pathc - 40);
    globfree(&files);

    files = corpus_files("pngsuite/invalid/*.png");
    for (size_t i = 0; i < files.gl_pathc; i++)
        assert_refused(files.gl_pathv[i], (reading){0}, "");
    globfree(&files);
}

static void what_libpng_writes_is_read_at_every_instruction_level(void **state)
{
    (void)state;
    rng r = {test_seed()};
    for (int round = 0; round < 240; round++) {
        gf_view image =
            random_image(&r, random_shape(&r, round % 30 ? 24 : 300), round % TEXTURE_COUNT);
        const recipe how = {
            .level = random_int(&r, 0, 6),
            .filters = round % 6 == 5 ? 0 : PNG_FILTER_NONE << round % 6,
            .chunk_bytes = 6 << random_int(&r, 0, 16),
            .interlace = round % 11 == 0,
        };
        gf_buffer file = libpng_encode(&image, how);
        save_bytes("a.png", file.data, file.size);
        for (gf_isa isa = 0; isa < GF_ISA_COUNT; isa++) {
            setenv("GPUFILTER_ISA", gf_isa_names[isa], 1);
            assert_reads_as("a.png", (reading){.threads = 1 + isa, .band_rows = round % 8}, &image);
        }
        gf_buffer_free(&file);
        gf_image_free(&image);
    }
}

/* Paeth's runs of nothing are copied, but only where the pixel before them repeats too. */
static void rows_that_nearly_repeat_are_read(void **state)
{
    (void)state;
    rng r = {test_seed()};
    for (int round = 0; round < 40; round++) {
        gf_view image = random_image(&r, random_shape(&r, 150), round % TEXTURE_COUNT);
        const int size = (int)gf_row_bytes(image.shape), step = gf_pixel_bytes(image.shape);
        for (int y = 1; y < image.shape.height; y++) {
            uint8_t *row = memcpy(gf_row(&image, y), gf_row(&image, y - 1), size);
            const int from = random_int(&r, 0, size - 1), to = random_int(&r, from, size - 1);
            const uint8_t level = random_int(&r, 0, 255);
            for (int i = from; i <= to; i += y % 2 ? step : 1)
                row[i] = level;
        }
        gf_buffer file = libpng_encode(&image, (recipe){.level = 1, .filters = PNG_FILTER_PAETH});
        save_bytes("a.png", file.data, file.size);
        assert_reads_as("a.png", (reading){.threads = 4, .png_partition_bytes = round % 2 * 4096},
                        &image);
        gf_buffer_free(&file);
        gf_image_free(&image);
    }
}

static gf_buffer encode(const gf_view *image, int level, int threads)
{
    gf_error err;
    unlink("out.png");
    const gf_write_options options = {.compression = level, .threads = threads};
    assert_ok(write_image("out.png", image, options, 1, &err));
    return load_bytes("out.png");
}

/* At every instruction level, and with several threads. */
static void assert_always_encodes_to(const gf_view *image, int level, gf_buffer file)
{
    for (gf_isa isa = 0; isa < GF_ISA_COUNT; isa++) {
        setenv("GPUFILTER_ISA", gf_isa_names[isa], 1);
        gf_buffer again = encode(image, level, 2 + isa);
        assert_int_equal(again.size, file.size);
        assert_memory_equal(again.data, file.data, file.size);
        gf_buffer_free(&again);
    }
}

static void libpng_reads_what_every_level_writes(void **state)
{
    (void)state;
    gf_error err;
    rng r = {test_seed()};
    for (int round = 0; round < 120; round++) {
        const int level = round % 3 ? 1 : round / 3 % 10;
        const gf_shape shape = round == 6 ? (gf_shape){700, 600, GF_RGB, GF_U8}
                                          : random_shape(&r, round % 10 == 1 ? 500 : 40);
        gf_view image = random_image(&r, shape, round % TEXTURE_COUNT), decoded;
        gf_buffer file = encode(&image, level, 1);
        assert_ok(libpng_decode(file, INT32_MAX, &decoded, &err));
        assert_true(same_pixels(&image, &decoded));
        assert_always_encodes_to(&image, level, file);
        gf_buffer_free(&file);
        gf_image_free(&decoded);
        gf_image_free(&image);
    }
}

/* Draws random indices into a palette of so many random colours, and the picture that they make. */
static void paint_by_numbers(rng *r, int colors, gf_palette *palette, const gf_view *indices,
                             const gf_view *picture)
{
    const int channels = gf_channels(picture->shape.layout);
    for (int i = 0; i < colors; i++) {
        const uint32_t rgb = (uint32_t)random_bits(r);
        gf_palette_add(palette, &rgb, channels == 4 && i <= colors / 2 ? i : UINT8_MAX);
    }
    for (int y = 0; y < indices->shape.height; y++)
        for (int x = 0; x < indices->shape.width; x++) {
            const int index = gf_row(indices, y)[x] = random_int(r, 0, colors - 1);
            for (int c = 0; c < channels; c++)
                gf_row(picture, y)[x * channels + c] = palette->rgba[index][c] >> 8;
        }
}

static void png_and_bmp_store_a_palette(void **state)
{
    (void)state;
    static const int counts[] = {1, 2, 3, 4, 5, 16, 17, 256}, bits[] = {1, 1, 2, 2, 4, 4, 8, 8};
    gf_error err;
    rng r = {test_seed()};
    for (int round = 0; round < 6 * GF_COUNT(counts); round++) {
        const char *path = round % 3 ? "out.png" : "out.bmp";
        gf_shape shape = {random_int(&r, 1, 600), random_int(&r, 1, 300), GF_GRAY, GF_U8};
        gf_view indices, picture;
        gf_palette palette = {0};
        gf_file_info info;
        assert_ok(gf_image_alloc(&indices, shape, &err));
        shape.layout = round % 3 == 2 ? GF_RGBA : GF_RGB;
        assert_ok(gf_image_alloc(&picture, shape, &err));
        paint_by_numbers(&r, counts[round / 6], &palette, &indices, &picture);
        const gf_write_options options = {
            .compression = 1 + round % 2, .threads = 2, .palette = &palette};
        assert_ok(write_image(path, &indices, options, 1, &err));
        assert_reads_as(path, (reading){.info = &info}, &picture);
        assert_memory_equal(&info.palette, &palette, sizeof palette);
        gf_buffer file = load_bytes(path);
        if (round % 3)
            assert_int_equal(file.data[find_bytes(&file, "IHDR") + 12], bits[round / 6]);
        gf_buffer_free(&file);
        gf_image_free(&indices);
        gf_image_free(&picture);
    }
}

static void assert_inflates_to(const uint8_t *piece, size_t size, const uint8_t *data,
                               size_t data_size)
{
    uint8_t *out = malloc(data_size + 1);
    z_stream stream = {
        .next_in = (Bytef *)piece, .avail_in = size, .next_out = out, .avail_out = data_size + 1};
    assert_int_equal(inflateInit2(&stream, -MAX_WBITS), Z_OK);
    assert_int_equal(inflate(&stream, Z_SYNC_FLUSH), Z_OK);
    assert_int_equal(stream.data_type, 128); /* between blocks, with no bits left over */
    assert_int_equal(stream.total_out, data_size);
    assert_memory_equal(out, data, data_size);
    inflateEnd(&stream);
    free(out);
}

static void runs_of_every_length_deflate_within_bounds(void **state)
{
    (void)state;
    gf_rle_deflate_fn *const deflaters[] = GF_ISA_TABLE(gf_rle_deflate);
    rng r = {test_seed()};
    guarded work = guarded_alloc(GF_DEFLATE_WORKSPACE, false);
    for (int round = 0; round < 900; round++) {
        const size_t size = round % 50 ? round : random_int(&r, 60000, 300000);
        const int longest = 1 << random_int(&r, 0, 10);
        guarded in = guarded_alloc(size + GF_DEFLATE_PADDING, round % 2);
        guarded out = guarded_alloc(GF_DEFLATE_BOUND(size), false);
        for (size_t at = 0, run; at < size; at += run) {
            run = random_int(&r, 1, longest);
            memset(in.data + at, random_int(&r, 0, 255), GF_MIN(run, size + 9 - at));
        }
        const uint8_t *end =
            deflaters[round % (gf_cpu_isa() + 1)](out.data, in.data, size, work.data);
        assert_inflates_to(out.data, end - out.data, in.data, size);
        guarded_free(&in);
        guarded_free(&out);
    }
    guarded_free(&work);
}

/* Literals, and copies from any distance, some of them beyond deflate's window. */
static void fill_with_copies(rng *r, uint8_t *data, int size)
{
    const int longest = 1 << random_int(r, 0, 11), literals = 1 << random_int(r, 0, 7);
    for (int at = 0; at < size;) {
        for (int i = random_int(r, !at, literals); i > 0 && at < size; i--)
            data[at++] = random_int(r, 0, 255);
        const int reach = 1 << random_int(r, 0, 16), distance = random_int(r, 1, GF_MIN(at, reach));
        for (int i = random_int(r, 0, longest); i > 0 && at < size; i--, at++)
            data[at] = data[at - distance];
    }
}

static void matches_deflate_within_bounds_and_alike_at_every_level(void **state)
{
    (void)state;
    gf_match_deflate_fn *const deflaters[] = GF_ISA_TABLE(gf_match_deflate);
    rng r = {test_seed()};
    guarded work = guarded_alloc(GF_DEFLATE_WORKSPACE, false);
    for (int round = 1; round < 600; round++) {
        const int size = round % 30 ? round : random_int(&r, 60000, 300000);
        const gf_match_steps steps =
            gf_match_steps_of(random_int(&r, 1, 8), random_int(&r, 2, 2 << random_int(&r, 0, 16)));
        guarded in = guarded_alloc(size + GF_DEFLATE_PADDING, round / 30 % 2);
        guarded out = guarded_alloc(GF_DEFLATE_BOUND(size), false);
        guarded plain = guarded_alloc(GF_DEFLATE_BOUND(size), false);
        memset(in.data + size, 0, GF_DEFLATE_PADDING);
        fill_with_copies(&r, in.data, size);
        const uint8_t *end = deflaters[gf_cpu_isa()](out.data, in.data, size, steps, work.data);
        assert_inflates_to(out.data, end - out.data, in.data, size);
        deflaters[GF_ISA_BASELINE](plain.data, in.data, size, steps, work.data);
        assert_memory_equal(out.data, plain.data, end - out.data);
        guarded_free(&in);
        guarded_free(&out);
        guarded_free(&plain);
    }
    guarded_free(&work);
}

/* Fibonacci's counts make the deepest tree. */
static void long_codes_are_limited_and_stay_complete(void **state)
{
    (void)state;
    uint32_t counts[26] = {1, 1};
    uint8_t lengths[26];
    uint16_t codes[26];
    for (int i = 2; i < GF_COUNT(counts); i++)
        counts[i] = counts[i - 1] + counts[i - 2];
    for (int limit = 5; limit <= 15; limit++) {
        gf_huffman_code(counts, GF_COUNT(counts), limit, lengths, codes);
        int space = 0;
        for (int i = 0; i < GF_COUNT(counts); i++) {
            assert_in_range(lengths[i], 1, i ? lengths[i - 1] : limit);
            space += 1 << (limit - lengths[i]);
        }
        assert_int_equal(space, 1 << limit);
    }
}

static void higher_levels_are_as_small_as_libpng(void **state)
{
    (void)state;
    gf_error err;
    glob_t files = corpus_files("{photos/kodim20,screens/light-base}.png");
    for (size_t i = 0; i < files.gl_pathc; i++) {
        gf_view image;
        assert_ok(read_image(files.gl_pathv[i], (reading){0}, &image, &err));
        for (int level = 2; level <= 6; level += 4) {
            gf_buffer ours = encode(&image, level, 2);
            gf_buffer theirs = libpng_encode(&image, (recipe){.level = level});
            assert_in_range(ours.size, 1, theirs.size * 103 / 100);
            gf_buffer_free(&ours);
            gf_buffer_free(&theirs);
        }
        gf_image_free(&image);
    }
    globfree(&files);
}

static void matches_reach_across_strips(void **state)
{
    (void)state;
    gf_error err;
    rng r = {test_seed()};
    gf_view image = random_image(&r, (gf_shape){1000, 1200, GF_RGB, GF_U8}, TEXTURE_NOISE), decoded;
    for (int y = 9; y < image.bottom; y++)
        memcpy(gf_row(&image, y), gf_row(&image, y - 9), gf_row_bytes(image.shape));
    gf_buffer ours = encode(&image, 6, 3), theirs = libpng_encode(&image, (recipe){.level = 6});
    assert_in_range(ours.size, 1, theirs.size * 103 / 100);
    assert_ok(libpng_decode(ours, INT32_MAX, &decoded, &err));
    assert_true(same_pixels(&image, &decoded));

    assert_ok(write_image("whole.png", &image, (gf_write_options){.compression = 6, .threads = 1},
                          0, &err));
    gf_buffer whole = load_bytes("whole.png");
    assert_int_equal(whole.size, ours.size);
    assert_memory_equal(whole.data, ours.data, ours.size);
    gf_buffer_free(&whole);
    gf_buffer_free(&ours);
    gf_buffer_free(&theirs);
    gf_image_free(&decoded);
    gf_image_free(&image);
}

static void patterns_get_matches_at_the_default_level(void **state)
{
    (void)state;
    gf_error err;
    rng r = {test_seed()};
    for (int round = 0; round < 12; round++) {
        const gf_shape shape = {600, 400, round % 4, round % 3 ? GF_U8 : GF_U16};
        const size_t period = (size_t)random_int(&r, 2, 12) * gf_pixel_bytes(shape);
        gf_view image = random_image(&r, shape, TEXTURE_NOISE), decoded;
        for (int y = 0; y < shape.height; y++)
            for (size_t i = 0; i < gf_row_bytes(shape); i++)
                gf_row(&image, y)[i] = gf_row(&image, y % 5)[i % period];
        gf_buffer ours = encode(&image, 1, 1), theirs = libpng_encode(&image, (recipe){.level = 6});
        assert_in_range(ours.size, 1, 3 * theirs.size); /* each strip starts afresh */
        assert_ok(libpng_decode(ours, INT32_MAX, &decoded, &err));
        assert_true(same_pixels(&image, &decoded));
        assert_always_encodes_to(&image, 1, ours);
        gf_buffer_free(&ours);
        gf_buffer_free(&theirs);
        gf_image_free(&decoded);
        gf_image_free(&image);
    }
}

/* Lines of glyphs, over a background that is dithered as a browser's gradients are. */
static gf_view draw_screen(rng *r, gf_shape shape)
{
    enum { WIDTH = 8, HEIGHT = 16, GLYPHS = 20 };
    const int pixel = gf_pixel_bytes(shape);
    gf_view image = random_image(r, shape, TEXTURE_FULL);
    gf_view font =
        random_image(r, (gf_shape){GLYPHS * WIDTH, HEIGHT, GF_GRAY, GF_U8}, TEXTURE_NOISE);
    for (int y = 0; y < shape.height; y++) {
        rng line = {test_seed() + y / HEIGHT};
        for (int x = 0, glyph = 0; x < shape.width; x++) {
            glyph = x % WIDTH ? glyph : random_int(&line, 0, GLYPHS - 1);
            const int ink = gf_row(&font, y % HEIGHT)[glyph * WIDTH + x % WIDTH];
            const int paper = 220 + (x / 4 + y / 8 + (x * 2 + y * 3) % 4 * 8) / 32;
            const bool inked = x < shape.width / 2 && y % HEIGHT < 10 && ink < 100;
            memset(gf_row(&image, y) + x * pixel, inked ? 2 * ink : paper, pixel);
        }
    }
    gf_image_free(&font);
    return image;
}

/* libvips's default is libpng's level 6 without a filter. */
static void assert_nearly_as_small_as_unfiltered(const gf_view *image, int percent, int from_gpu)
{
    gf_error err;
    gf_device *reference = gf_host_open(GF_TIER_REF, GF_ISA_BASELINE, &err);
    assert_ok(write_on_device("gpu.png", reference, image, default_writing, SIZE_MAX, &err));
    gf_device_close(reference);
    gf_buffer files[] = {libpng_encode(image, (recipe){.level = 6, .filters = PNG_FILTER_NONE}),
                         encode(image, 1, 1), load_bytes("gpu.png")};
    assert_in_range(files[1].size, 1, files[0].size * percent / 100);
    assert_in_range(files[2].size, 1, files[0].size * from_gpu / 100);
    assert_always_encodes_to(image, 1, files[1]);
    for (int i = 0; i < GF_COUNT(files); i++) {
        gf_view decoded;
        assert_ok(libpng_decode(files[i], INT32_MAX, &decoded, &err));
        assert_true(same_pixels(image, &decoded));
        gf_image_free(&decoded);
        gf_buffer_free(&files[i]);
    }
}

static void drawn_screens_are_small_by_default(void **state)
{
    (void)state;
    rng r = {test_seed()};
    for (int layout = GF_GRAY; layout <= GF_RGBA; layout++) {
        gf_view image = draw_screen(&r, (gf_shape){640, 400, layout, GF_U8});
        assert_nearly_as_small_as_unfiltered(&image, 133, 150); /* noise is harder than type */
        gf_image_free(&image);
    }
}

/* The same first strip is larger in the photograph, since it gets only runs there. */
static void a_gpu_searches_no_part_of_a_photograph(void **state)
{
    (void)state;
    gf_error err;
    rng r = {test_seed()};
    gf_device *reference = gf_host_open(GF_TIER_REF, GF_ISA_BASELINE, &err);
    const gf_shape shape = {640, 400, GF_RGB, GF_U8};
    gf_view screen = draw_screen(&r, shape), photo = random_image(&r, shape, TEXTURE_SMOOTH);
    const gf_view top = gf_band(&screen, 0, 100);
    gf_copy_rows(&photo, &top);
    size_t first_chunk[2];
    for (int i = 0; i < 2; i++) {
        assert_ok(
            write_on_device("a.png", reference, i ? &photo : &screen, default_writing, 1, &err));
        gf_buffer file = load_bytes("a.png");
        first_chunk[i] = gf_load_be(file.data + find_bytes(&file, "IDAT") - 4, 4);
        gf_buffer_free(&file);
    }
    assert_true(first_chunk[1] > first_chunk[0]);
    gf_image_free(&photo);
    gf_image_free(&screen);
    gf_device_close(reference);
}

static void real_screens_are_small_by_default(void **state)
{
    (void)state;
    gf_error err;
    glob_t files = corpus_files("real-screens/platform/*-a.png");
    for (size_t i = 0; i < files.gl_pathc; i++) {
        gf_view image;
        assert_ok(read_image(files.gl_pathv[i], (reading){0}, &image, &err));
        assert_nearly_as_small_as_unfiltered(&image, 125, 150);
        gf_image_free(&image);
    }
    globfree(&files);
}

static void slanting_dithered_gradients_are_small(void **state)
{
    (void)state;
    rng r = {test_seed()};
    gf_view image = random_image(&r, (gf_shape){720, 240, GF_RGB, GF_U8}, TEXTURE_FULL);
    for (int slant = 1; slant <= 3; slant++) {
        dither_on_a_slant(&r, &image, slant);
        /* Each strip spells out its first 8 rows, and a GPU's strips are half as long. */
        assert_nearly_as_small_as_unfiltered(&image, 175, 260);
    }
    gf_image_free(&image);
}

static void pictures_of_few_colours_are_small(void **state)
{
    (void)state;
    rng r = {test_seed()};
    gf_view image = random_image(&r, (gf_shape){400, 300, GF_RGBA, GF_U8}, TEXTURE_FULL);
    scatter_colours(&r, &image, 40);
    assert_nearly_as_small_as_unfiltered(&image, 125, 150);
    gf_image_free(&image);
}

static void real_pages_and_maps_are_small(void **state)
{
    (void)state;
    gf_error err;
    glob_t files = corpus_files("pairs/*-a.png");
    for (size_t i = 0; i < files.gl_pathc; i++) {
        gf_view image;
        assert_ok(read_image(files.gl_pathv[i], (reading){0}, &image, &err));
        assert_nearly_as_small_as_unfiltered(&image, 130, 160);
        gf_image_free(&image);
    }
    globfree(&files);
}

static void sides_may_pass_a_million(void **state)
{
    (void)state;
    gf_error err;
    rng r = {test_seed()};
    for (int tall = 0; tall < 2; tall++) {
        const gf_shape shape = {tall ? 1 : 1000001, tall ? 1000001 : 1, GF_GRAY, GF_U8};
        gf_view image = random_image(&r, shape, TEXTURE_FULL);
        assert_ok(write_image("long.png", &image, default_writing, 1, &err));
        assert_reads_as("long.png", (reading){0}, &image);
        gf_image_free(&image);
    }
}

static void orientation_is_reported(void **state)
{
    (void)state;
    static const char exif[] = "MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0\6\0\0\0\0\0\0";
    rng r = {test_seed()};
    gf_view image = random_image(&r, random_shape(&r, 9), TEXTURE_NOISE);
    gf_buffer file = libpng_encode(&image, (recipe){.exif = exif, .exif_size = sizeof exif - 1});
    save_bytes("a.png", file.data, file.size);
    gf_file_info info;
    assert_reads_as("a.png", (reading){.info = &info}, &image);
    assert_int_equal(info.orientation, 6);
    gf_buffer_free(&file);
    gf_image_free(&image);
}

static void both_checksums_are_verified_on_both_paths(void **state)
{
    (void)state;
    rng r = {test_seed()};
    gf_view image = random_image(&r, (gf_shape){20, 20, GF_RGB, GF_U8}, TEXTURE_NOISE);
    for (int interlace = 0; interlace < 2; interlace++) {
        gf_buffer file = libpng_encode(&image, (recipe){.interlace = interlace});
        uint8_t *type = file.data + find_bytes(&file, "IDAT");
        uint8_t *crc = type + 4 + gf_load_be(type - 4, 4);
        crc[0] ^= 1;
        save_bytes("a.png", file.data, file.size);
        assert_refused("a.png", (reading){0}, "CRC error");

        crc[-1] ^= 1;
        gf_store_be(crc, 4, crc32(0, type, crc - type));
        save_bytes("a.png", file.data, file.size);
        assert_refused("a.png", (reading){0}, "incorrect data check");
        gf_buffer_free(&file);
    }
    gf_image_free(&image);
}

/* One black pixel, in a block that leaves a part of each of its three codes unused. */
static void incomplete_codes_are_read_by_both_inflaters(void **state)
{
    (void)state;
    static const uint8_t header[] = {0, 0, 0, 1, 0, 0, 0, 1, 8, 0, 0, 0, 0};
    static const uint8_t stream[] = {0x78, 0x01, 0x05, 0xC0, 0x01, 0x01, 0x00, 0x00, 0x00, 0x80,
                                     0x20, 0xFA, 0xA7, 0x56, 0x02, 0x00, 0x02, 0x00, 0x01};
    gf_error err;
    gf_buffer file = {0};
    assert_ok(gf_buffer_append(&file, "\x89PNG\r\n\x1A\n", 8, &err) &&
              gf_png_append_chunk(&file, "IHDR", header, sizeof header, &err) &&
              gf_png_append_chunk(&file, "IDAT", stream, sizeof stream, &err) &&
              gf_png_append_chunk(&file, "IEND", "", 0, &err));
    bool accepted;
    assert_ok(check_png_against_libpng(file, &accepted, &err));
    assert_true(accepted);
    gf_buffer_free(&file);
}

static void mutants_get_libpngs_verdict(void **state)
{
    (void)state;
    gf_error err;
    rng r = {test_seed()};
    int survivors = 0;
    for (int round = 0; round < 3000; round++) {
        gf_view image = random_image(&r, random_shape(&r, 12), round % TEXTURE_COUNT);
        gf_buffer file =
            libpng_encode(&image, (recipe){.level = round % 3, .chunk_bytes = round % 5 ? 0 : 40});
        file.data[random_int(&r, 8, file.size - 1)] ^= 1 << random_int(&r, 0, 7);
        if (round % 8)
            repair_png_checksums(file);
        bool accepted;
        if (!check_png_against_libpng(file, &accepted, &err))
            fail_test("round %d, seed %llu: %s", round, (unsigned long long)test_seed(), err.text);
        survivors += accepted;
        gf_buffer_free(&file);
        gf_image_free(&image);
    }
    assert_in_range(survivors, 300, 2700);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pngsuite_equals_libpng),
        cmocka_unit_test(what_libpng_writes_is_read_at_every_instruction_level),
        cmocka_unit_test(rows_that_nearly_repeat_are_read),
        cmocka_unit_test(libpng_reads_what_every_level_writes),
        cmocka_unit_test(png_and_bmp_store_a_palette),
        cmocka_unit_test(runs_of_every_length_deflate_within_bounds),
        cmocka_unit_test(matches_deflate_within_bounds_and_alike_at_every_level),
        cmocka_unit_test(long_codes_are_limited_and_stay_complete),
        cmocka_unit_test(higher_levels_are_as_small_as_libpng),
        cmocka_unit_test(matches_reach_across_strips),
        cmocka_unit_test(patterns_get_matches_at_the_default_level),
        cmocka_unit_test(drawn_screens_are_small_by_default),
        cmocka_unit_test(a_gpu_searches_no_part_of_a_photograph),
        cmocka_unit_test(real_screens_are_small_by_default),
        cmocka_unit_test(slanting_dithered_gradients_are_small),
        cmocka_unit_test(pictures_of_few_colours_are_small),
        cmocka_unit_test(real_pages_and_maps_are_small),
        cmocka_unit_test(sides_may_pass_a_million),
        cmocka_unit_test(orientation_is_reported),
        cmocka_unit_test(both_checksums_are_verified_on_both_paths),
        cmocka_unit_test(incomplete_codes_are_read_by_both_inflaters),
        cmocka_unit_test(mutants_get_libpngs_verdict),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
