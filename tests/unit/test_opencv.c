#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "io/opencv/load.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

static const reading through_opencv = {.opencv = true};

static gf_view write_random(rng *r, const char *path, gf_shape shape, gf_write_options options)
{
    gf_error err;
    shape = gf_storable_shape(gf_output_format(path, NULL, &err), &options, shape);
    const gf_view image = random_image(r, shape, TEXTURE_SMOOTH);
    unlink(path);
    assert_ok(write_image(path, &image, options, 7, &err));
    return image;
}

static void lossless_formats_keep_every_shape_that_they_take(void **state)
{
    (void)state;
    static const char *const paths[] = {"a.tif", "a.webp", "a.bmp", "a.jp2",
                                        "a.ras", "a.png",  "a.pnm", "a.pfm"};
    rng r = {test_seed()};
    const gf_write_options options = {
        .opencv = true, .compression = 1, .lossless = true, .threads = 2};
    for (int i = 0; i < GF_COUNT(paths); i++) {
        for (int kind = 0; kind < 4 * GF_DEPTH_COUNT; kind++) {
            const gf_shape shape = {random_int(&r, 33, 50), random_int(&r, 33, 50), kind % 4,
                                    kind / 4};
            gf_view image = write_random(&r, paths[i], shape, options);
            gf_file_info info;
            assert_reads_as(paths[i], (reading){.opencv = true, .band_rows = 9, .info = &info},
                            &image);
            assert_int_equal(info.shape.layout, image.shape.layout); /* BGR, not swapped */
            assert_int_equal(info.lossless_webp, strcmp(info.format, "webp") == 0);
            assert_reads_as(paths[i], (reading){0}, &image);
            gf_image_free(&image);
        }
    }
}

static void both_codecs_agree_on_real_files(void **state)
{
    (void)state;
    gf_error err;
    glob_t files = corpus_files(
        "{jpeg/{orientation-?,ijg-*,bicycles*}.jpg,pngsuite/bas?{0g,2c,3p,6a}*,other/*.ppm}");
    for (size_t i = 0; i < files.gl_pathc; i++) {
        gf_view image;
        gf_file_info direct, opencv;
        assert_ok(read_image(files.gl_pathv[i], (reading){.info = &direct}, &image, &err));
        assert_reads_as(files.gl_pathv[i], (reading){.opencv = true, .info = &opencv}, &image);
        assert_string_equal(opencv.codec, "OpenCV");
        assert_int_equal(opencv.orientation, direct.orientation);
        gf_image_free(&image);
    }
    globfree(&files);
}

static void what_opencv_misreads_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"other/minisblack-2c-8b-alpha.tiff", "grey with alpha"},
        {"other/seq-4c-8b-rgba-50969cda.tiff", "premultiplied"},
        {"other/flower-maxval-1023.pgm", "maxval"},
        {"pngsuite/tbbn0g04.png", "transparent grey"},
    };
    for (int i = 0; i < GF_COUNT(cases); i++) {
        glob_t file = corpus_files(cases[i][0]);
        assert_refused(file.gl_pathv[0], through_opencv, cases[i][1]);
        globfree(&file);
    }
}

static void limits_and_damage_are_noticed_without_a_word_printed(void **state)
{
    (void)state;
    static const char *const paths[] = {"a.png", "a.jpg", "a.tif", "a.webp",
                                        "a.bmp", "a.jp2", "a.hdr"};
    rng r = {test_seed()};
    const int saved = dup(STDERR_FILENO), log = open("log", O_WRONLY | O_CREAT, 0600);
    for (int i = 0; i < GF_COUNT(paths); i++) {
        gf_view image =
            write_random(&r, paths[i], (gf_shape){40, 40, GF_RGB, GF_U8}, default_writing);
        assert_refused(paths[i], (reading){.opencv = true, .max_pixels = 1599}, "--max-pixels");
        gf_image_free(&image);

        gf_buffer file = load_bytes(paths[i]);
        save_bytes(paths[i], file.data, file.size * 3 / 4);
        gf_buffer_free(&file);
        gf_error err;
        dup2(log, STDERR_FILENO);
        const bool accepted = read_image(paths[i], through_opencv, &image, &err);
        dup2(saved, STDERR_FILENO);
        assert_fails_with(accepted, paths[i]);
    }
    assert_int_equal(lseek(log, 0, SEEK_END), 0);
    close(log);
    close(saved);
}

/* A batch tries a file again if its error says that a GPU was full. */
static void a_failure_does_not_keep_an_older_kind(void **state)
{
    (void)state;
    gf_error err = {.kind = GF_DEVICE_FULL};
    gf_opencv_result result = {0};
    assert_false(gf_opencv_load(&err)->decode((const uint8_t *)"not an image", 12, &result, &err));
    assert_int_equal(err.kind, GF_OTHER_ERROR);
}

int main(void)
{
    gf_error err;
    if (!gf_opencv_load(&err)) {
        puts(err.text);
        return strstr(err.text, "did not load") ? EXIT_FAILURE : EXIT_SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lossless_formats_keep_every_shape_that_they_take),
        cmocka_unit_test(both_codecs_agree_on_real_files),
        cmocka_unit_test(what_opencv_misreads_is_refused),
        cmocka_unit_test(limits_and_damage_are_noticed_without_a_word_printed),
        cmocka_unit_test(a_failure_does_not_keep_an_older_kind),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
