#include <unistd.h>

#include "core/cpu.h"
#include "io/bytes.h"
#include "io/jpeg/errors.h"
#include "tests/support/codec_oracles.h"
#include "tests/support/files.h"
#include "tests/support/jpeg_files.h"
#include "tests/support/test.h"

static void assert_equals_libjpeg(const char *path, gf_buffer file, int shrink, int band_rows)
{
    gf_error err;
    gf_view expected, ours;
    assert_ok(libjpeg_decode(file, shrink, &expected, &err));
    assert_ok(read_image(path, (reading){.band_rows = band_rows, .shrink = shrink}, &ours, &err));
    assert_true(same_as_libjpegs(&ours, &expected, shrink));
    assert_reads_as(path, (reading){.threads = 4, .band_rows = band_rows, .shrink = shrink}, &ours);
    gf_image_free(&expected);
    gf_image_free(&ours);
}

static void every_sampling_scale_and_division_equals_libjpeg(void **state)
{
    (void)state;
    rng r = {test_seed()};
    for (int round = 0; round < 600; round++) {
        setenv("GPUFILTER_ISA", gf_isa_names[round % GF_ISA_COUNT], 1);
        gf_buffer file = random_file(&r, round % 40 ? 70 : 600);
        save_bytes("a.jpg", file.data, file.size);
        assert_equals_libjpeg("a.jpg", file, round % 2 ? 1 : 1 << random_int(&r, 1, 3),
                              random_int(&r, 1, 48));
        gf_buffer_free(&file);
    }
}

/* Coefficients that were quantised by 1 get large steps. Every other image has equal rows. */
static void blocks_that_overflow_equal_libjpeg(void **state)
{
    (void)state;
    enum { TO_STEPS = 5 };
    rng r = {test_seed()};
    unsetenv("GPUFILTER_ISA");
    for (int round = 0; round < 100; round++) {
        gf_view image = random_image(&r, (gf_shape){40, 24, GF_RGB, GF_U8}, TEXTURE_EXTREMES);
        for (int y = 1; round % 2 && y < image.bottom; y++)
            memcpy(gf_row(&image, y), image.data, gf_row_bytes(image.shape));
        gf_buffer file = libjpeg_encode(&image, (recipe){.quality = 100, .across = 1, .down = 1});
        uint8_t *steps = file.data + find_bytes(&file, "\xFF\xDB") + TO_STEPS;
        for (int k = 0; k < DCTSIZE2; k++)
            steps[k] = random_int(&r, 1, 255);
        save_bytes("a.jpg", file.data, file.size);
        assert_equals_libjpeg("a.jpg", file, 1, 16);
        gf_buffer_free(&file);
        gf_image_free(&image);
    }
}

/* A file of whole units whose header claims only `visible`. What that hides is black, or repeats
 * the edge. */
static void save_with_padding(const gf_view *whole, gf_shape visible, recipe how, bool black)
{
    for (int y = 0; y < whole->shape.height; y++)
        for (int x = 0; x < whole->shape.width;
             x++) { /* the last sample of chroma is of one colour */
            const uint8_t *edge = gf_row(whole, GF_MIN(y, visible.height - how.down)) +
                                  3 * GF_MIN(x, visible.width - how.across);
            for (int c = 0; c < 3; c++)
                gf_row(whole, y)[3 * x + c] =
                    black && (x >= visible.width || y >= visible.height) ? 0 : edge[c];
        }
    gf_buffer file = libjpeg_encode(whole, how);
    uint8_t *frame = file.data + find_bytes(&file, how.progressive ? "\xFF\xC2" : "\xFF\xC0");
    gf_store_be(frame + 5, 2, visible.height);
    gf_store_be(frame + 7, 2, visible.width);
    save_bytes("a.jpg", file.data, file.size);
    gf_buffer_free(&file);
}

static void hidden_samples_stay_out_of_a_smaller_scale(void **state)
{
    (void)state;
    static const int factors[][2] = {{1, 1}, {2, 1}, {2, 2}, {1, 2}, {4, 1}, {4, 2}};
    gf_error err;
    rng r = {test_seed()};
    for (int round = 0; round < 180; round++) {
        const recipe how = {100, factors[round % 6][0], factors[round % 6][1],
                            .progressive = round % 5 == 0};
        /* No sample of chroma is partly hidden. A progressive file codes only blocks that show. */
        const gf_shape visible = {how.across * random_int(&r, 9, 40),
                                  how.down * random_int(&r, 9, 40), GF_RGB, GF_U8};
        const gf_shape shape = {GF_ROUND_UP(visible.width, how.progressive ? 8 : 8 * how.across),
                                GF_ROUND_UP(visible.height, how.progressive ? 8 : 8 * how.down),
                                GF_RGB, GF_U8};
        const reading scaled = {
            .threads = 1 + round % 4, .band_rows = 3, .shrink = 2 << round / 6 % 3};
        gf_view whole = random_image(&r, shape, TEXTURE_SMOOTH), ours, expected;
        save_with_padding(&whole, visible, how, true);
        assert_ok(read_image("a.jpg", scaled, &ours, &err));
        save_with_padding(&whole, visible, how, false);
        gf_buffer file = load_bytes("a.jpg");
        assert_ok(libjpeg_decode(file, scaled.shrink, &expected, &err));
        for (int y = 0; y < ours.shape.height; y++)
            for (size_t i = 0; i < gf_row_bytes(ours.shape); i++)
                assert_in_range(abs(gf_row(&ours, y)[i] - gf_row(&expected, y)[i]), 0, 6);
        gf_buffer_free(&file);
        gf_image_free(&whole);
        gf_image_free(&ours);
        gf_image_free(&expected);
    }
}

static void real_files_equal_libjpeg(void **state)
{
    (void)state;
    glob_t files = corpus_files("jpeg/{1x1,b,flower-4,flower-g,flower-small-4,i}*.jpg");
    for (size_t i = 0; i < files.gl_pathc; i++) {
        gf_buffer file = load_bytes(files.gl_pathv[i]);
        assert_equals_libjpeg(files.gl_pathv[i], file, 1, 128);
        gf_buffer_free(&file);
    }
    globfree(&files);
}

static void orientation_is_reported(void **state)
{
    (void)state;
    gf_error err;
    glob_t files = corpus_files("jpeg/orientation-[1-8].jpg");
    assert_int_equal(files.gl_pathc, 8);
    for (int i = 0; i < 8; i++) {
        gf_view image;
        gf_file_info info;
        assert_ok(read_image(files.gl_pathv[i], (reading){.info = &info}, &image, &err));
        assert_int_equal(info.orientation, i + 1);
        gf_image_free(&image);
    }
    globfree(&files);
}

static void inks_become_rgb(void **state)
{
    (void)state;
    gf_error err;
    uint8_t light[] = {255, 100, 0, 128}; /* no cyan, all the yellow, half the black */
    const gf_view inks = {{1, 1, GF_RGBA, GF_U8}, 0, 1, light, 4};
    for (int ycck = 0; ycck < 2; ycck++) {
        gf_buffer file = libjpeg_encode(&inks, (recipe){100, 1, 1, .ycck = ycck});
        save_bytes("a.jpg", file.data, file.size);
        gf_view image;
        assert_ok(read_image("a.jpg", (reading){0}, &image, &err));
        assert_int_equal(image.shape.layout, GF_RGB);
        assert_in_range(image.data[0], 127, 128);
        assert_in_range(image.data[1], 49, 51);
        assert_in_range(image.data[2], 0, 1);
        gf_image_free(&image);
        gf_buffer_free(&file);
    }
}

static void strips_have_the_pixels_of_a_serial_encode(void **state)
{
    (void)state;
    gf_error err;
    rng r = {test_seed()};
    static const gf_shape shapes[] = {
        {1, 1, GF_RGB, GF_U8},     {1001, 711, GF_RGB, GF_U8},  {1203, 403, GF_GRAY, GF_U8},
        {1, 65500, GF_RGB, GF_U8}, {65500, 17, GF_GRAY, GF_U8},
    };
    for (int round = 0; round < 3 * GF_COUNT(shapes); round++) {
        gf_view image = random_image(&r, shapes[round / 3], TEXTURE_SMOOTH), expected, actual;
        const gf_write_options options = {
            .quality = random_int(&r, 1, 100), .subsampling = round % 3, .threads = 3};
        const recipe how = {.quality = options.quality,
                            .across = options.subsampling == GF_CHROMA_444 ? 1 : 2,
                            .down = options.subsampling == GF_CHROMA_420 ? 2 : 1};
        unlink("out.jpg");
        assert_ok(write_image("out.jpg", &image, options, 1 + round % 2, &err));
        gf_buffer ours = load_bytes("out.jpg"), serial = libjpeg_encode(&image, how);
        assert_ok(libjpeg_decode(serial, 1, &expected, &err));
        assert_ok(libjpeg_decode(ours, 1, &actual, &err));
        assert_true(same_pixels(&actual, &expected));
        assert_reads_as("out.jpg", (reading){.threads = 2, .band_rows = 256}, &expected);
        gf_buffer_free(&ours);
        gf_buffer_free(&serial);
        gf_image_free(&actual);
        gf_image_free(&expected);
        gf_image_free(&image);
    }
}

/* Below AVX2, libjpeg encodes the strips. */
static void strips_have_the_bytes_of_libjpegs(void **state)
{
    (void)state;
    gf_error err;
    rng r = {test_seed()};
    for (int round = 0; round < 400; round++) {
        const int limit = round % 20 ? 50 : 500;
        const gf_shape shape = {random_int(&r, 1, limit), random_int(&r, 1, limit), GF_RGB, GF_U8};
        gf_view image = random_image(&r, shape, random_int(&r, 0, TEXTURE_COUNT - 1));
        const gf_write_options options = {.quality = round % 3 ? random_int(&r, 1, 100) : 100,
                                          .subsampling = round % 2 ? GF_CHROMA_420 : GF_CHROMA_422,
                                          .threads = 1};
        gf_buffer files[2];
        for (int i = 0; i < 2; i++) {
            setenv("GPUFILTER_ISA", gf_isa_names[i ? 1 + round / 2 % 2 : GF_ISA_BASELINE], 1);
            unlink("out.jpg");
            assert_ok(write_image("out.jpg", &image, options, 1, &err));
            files[i] = load_bytes("out.jpg");
        }
        assert_int_equal(files[0].size, files[1].size);
        assert_memory_equal(files[0].data, files[1].data, files[0].size);
        gf_buffer_free(&files[0]);
        gf_buffer_free(&files[1]);
        gf_image_free(&image);
    }
    unsetenv("GPUFILTER_ISA");
}

/* Saves the file with `removed` bytes at `at` replaced by others. */
static void save_spliced(gf_buffer file, size_t at, size_t removed, const void *added, size_t size)
{
    gf_error err;
    gf_buffer spliced = {0};
    assert_ok(gf_buffer_append(&spliced, file.data, at, &err) &&
              gf_buffer_append(&spliced, added, size, &err) &&
              gf_buffer_append(&spliced, file.data + at + removed, file.size - at - removed, &err));
    save_bytes("a.jpg", spliced.data, spliced.size);
    gf_buffer_free(&spliced);
}

static const gf_shape small = {64, 64, GF_RGB, GF_U8};
static const uint8_t zeros[20000];

static void harmless_quirks_are_read(void **state)
{
    (void)state;
    rng r = {test_seed()};
    for (int kind = 0; kind < 3; kind++) {
        const recipe how = {80, 2, 2, .restart_interval = kind == 1 ? 4 : 0,
                            .progressive = kind == 2};
        gf_buffer file = encode_noise(&r, small, how);
        const struct {
            size_t at, removed;
            const void *added;
            size_t size;
        } quirks[] = {
            {file.size - 2, 2, "", 0},
            {file.size, 0, "trailing bytes \xFF\xD8", 17},
            {find_bytes(&file, "\xFF\xDB"), 0, "padding", 7},
            {file.size - 2, 0, "\xFF\xFF\xFF", 3},
            {file.size - 2, 0, "junk", 4},
            {file.size - 2, 0, zeros, sizeof zeros},
        };
        for (int i = 0; i < GF_COUNT(quirks); i++) {
            save_spliced(file, quirks[i].at, quirks[i].removed, quirks[i].added, quirks[i].size);
            assert_equals_libjpeg("a.jpg", file, 1, 16);
        }
        gf_buffer_free(&file);
    }
}

static void assert_always_refused(const char *words)
{
    assert_refused("a.jpg", (reading){0}, words);
    assert_refused("a.jpg", (reading){.threads = 4, .band_rows = 16}, words);
}

static void damage_is_refused(void **state)
{
    (void)state;
    rng r = {test_seed()};
    for (int kind = 0; kind < 4; kind++) {
        const recipe how = {80,
                            2,
                            2,
                            .restart_interval = kind == 1 ? 4 : 0,
                            .progressive = kind == 2,
                            .arithmetic = kind == 3};
        gf_buffer file = encode_noise(&r, small, how);
        const size_t late = file.size - 100;
        save_bytes("a.jpg", file.data, late);
        assert_always_refused("cut off");
        if (!how.arithmetic) {
            save_spliced(file, late, 98, "", 0);
            assert_always_refused("damaged JPEG");
        }
        if (kind < 2) {
            save_spliced(file, late, 100, zeros, sizeof zeros);
            assert_always_refused("");
            save_spliced(file, late, 0, "\xFF\0\xFF\0\xFF\0\xFF\0\xFF\0\xFF\0", 12);
            assert_always_refused("damaged JPEG");
        }
        if (how.restart_interval) {
            save_spliced(file, find_bytes(&file, "\xFF\xD1"), 2, "\xFF\xD2", 2);
            assert_always_refused("restart marker");
        }
        if (how.progressive) { /* between two scans */
            const gf_buffer rest = {file.data + file.size / 2, file.size - file.size / 2, 0};
            save_bytes("a.jpg", file.data, file.size / 2 + find_bytes(&rest, "\xFF\xC4"));
            assert_always_refused("cut off");
        }
        gf_buffer_free(&file);
    }
}

static void what_jpeg_cannot_do_is_named(void **state)
{
    (void)state;
    gf_error err;
    rng r = {test_seed()};
    gf_buffer file = encode_noise(&r, small, (recipe){.quality = 80, 1, 1});
    const size_t frame = find_bytes(&file, "\xFF\xC0");
    save_spliced(file, frame + 4, 1, "\x0C", 1);
    assert_always_refused("12-bit JPEG");
    save_spliced(file, frame + 7, 2, "\xFF\xFF", 2);
    assert_always_refused("65500");
    save_spliced(file, frame + 5, 4, "\xEA\x60\xEA\x60", 4);
    assert_always_refused("60000x60000 is over --max-pixels");
    gf_buffer_free(&file);

    const gf_view wide = {{65501, 1, GF_GRAY, GF_U8}, 0, 1, NULL, 0};
    assert_fails_with(write_image("wide.jpg", &wide, default_writing, 1, &err), "65500");
}

static void mutants_get_one_verdict_however_they_are_divided(void **state)
{
    (void)state;
    gf_error err;
    rng r = {test_seed()};
    int survivors = 0;
    for (int round = 0; round < 2000; round++) {
        gf_buffer file = random_file(&r, 60);
        const int first = round % 4 ? find_bytes(&file, "\xFF\xDA") : 3;
        file.data[random_int(&r, first, file.size - 1)] = round % 7 ? random_bits(&r) : 0xFF;
        bool accepted;
        if (!check_jpeg_against_libjpeg(file, 1 << round % 3, &accepted, &err))
            fail_test("round %d, seed %llu: %s", round, (unsigned long long)test_seed(), err.text);
        survivors += accepted;
        gf_buffer_free(&file);
    }
    assert_in_range(survivors, 200, 1800);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sampling_scale_and_division_equals_libjpeg),
        cmocka_unit_test(blocks_that_overflow_equal_libjpeg),
        cmocka_unit_test(hidden_samples_stay_out_of_a_smaller_scale),
        cmocka_unit_test(real_files_equal_libjpeg),
        cmocka_unit_test(orientation_is_reported),
        cmocka_unit_test(inks_become_rgb),
        cmocka_unit_test(strips_have_the_pixels_of_a_serial_encode),
        cmocka_unit_test(strips_have_the_bytes_of_libjpegs),
        cmocka_unit_test(harmless_quirks_are_read),
        cmocka_unit_test(damage_is_refused),
        cmocka_unit_test(what_jpeg_cannot_do_is_named),
        cmocka_unit_test(mutants_get_one_verdict_however_they_are_divided),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
