/* The codecs that run on a GPU: their arithmetic and their host side, on the stand-in. */
#include <unistd.h>

#include "tests/support/device_decoding.h"
#include "tests/support/device_encoding.h"
#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/jpeg_files.h"
#include "tests/support/mixed_batch.h"
#include "tests/support/test.h"

static gf_device *gpu;

static int set_up(void **state)
{
    gf_error err;
    stand_in_reset(-1);
    assert_ok(gpu = stand_in_open(0, &err));
    return enter_scratch_directory(state);
}

static int tear_down(void **state)
{
    gf_device_close(gpu);
    return leave_scratch_directory(state) | stand_in.live_blocks | stand_in.live_streams;
}

static void jpeg_has_the_cpus_bytes(void **state)
{
    (void)state;
    check_jpeg_encoding(gpu, 120, 400);
}

static void png_decodes_in_libpng(void **state)
{
    (void)state;
    check_png_encoding(gpu, 120, 300);
}

static void only_compressed_bytes_cross_the_bus(void **state)
{
    (void)state;
    gf_error err;
    gf_view image = random_image(&(rng){1}, (gf_shape){300, 300, GF_RGB, GF_U8}, TEXTURE_FULL);
    stand_in.downloaded = 0;
    assert_ok(write_on_device("out.png", gpu, &image, default_writing, SIZE_MAX, &err));
    gf_buffer file = load_bytes("out.png");
    assert_in_range(stand_in.downloaded, file.size - 100, file.size + 100);
    gf_buffer_free(&file);
    gf_image_free(&image);
}

static void an_encoder_that_fails_leaves_nothing(void **state)
{
    (void)state;
    gf_error err;
    gf_view image = random_image(&(rng){1}, (gf_shape){200, 220, GF_RGB, GF_U8}, TEXTURE_NOISE);
    int failures = 0;
    for (stand_in_reset(0); !write_on_device("out.png", gpu, &image, default_writing, 1, &err);
         stand_in_reset(++failures)) {
        assert_non_null(strstr(err.text, "failed on demand"));
        assert_int_equal(stand_in.live_blocks + stand_in.live_streams, 0);
        assert_int_not_equal(access("out.png", F_OK), 0);
    }
    assert_true(failures > 15);
    assert_reads_as("out.png", (reading){0}, &image);
    gf_image_free(&image);
}

static void kernels_give_the_cpus_pixels_at_every_scale(void **state)
{
    (void)state;
    for (int divisor = 1; divisor <= 8; divisor *= 2)
        check_sound_files((decoder){gpu, divisor}, 100, 300);
}

static void progressive_files_may_have_any_scans(void **state)
{
    (void)state;
    check_scan_scripts((decoder){gpu, 1}, 100);
}

static void damaged_files_get_the_cpus_verdict(void **state)
{
    (void)state;
    check_damaged_files((decoder){gpu, 1}, 1000);
}

static void blocks_that_could_overflow_stay_on_the_cpu(void **state)
{
    (void)state;
    for (int divisor = 1; divisor <= 8; divisor *= 2)
        check_extreme_coefficients((decoder){gpu, divisor}, 20);
}

static void real_jpegs_decode_alike(void **state)
{
    (void)state;
    glob_t files = corpus_files("jpeg/[b-eg-z]*.jpg"); /* all but the large ones */
    int taken = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        gf_buffer file = load_bytes(files.gl_pathv[i]);
        taken += assert_decodes_alike((decoder){gpu, 1}, file);
        assert_decodes_alike((decoder){gpu, 2}, file);
        gf_buffer_free(&file);
    }
    assert_in_range(taken, 1, files.gl_pathc - 1);
    globfree(&files);
}

/* Beside the codec's own waits, each image has one to be uploaded or downloaded for the check. */
static void many_images_need_no_more_waits_than_one(void **state)
{
    (void)state;
    stand_in.waits = 0;
    check_group_of_files(gpu, 28);
    assert_int_equal(stand_in.waits - 20, 2);
    stand_in.waits = 0;
    check_group_of_images(gpu, 28, SIZE_MAX);
    assert_int_equal(stand_in.waits - 28, 3); /* the summaries, and two staging buffers of bytes */
    check_group_of_images(gpu, 6, 1);
}

static void mixed_files_get_the_cpus_pixels_and_verdicts(void **state)
{
    (void)state;
    check_mixed_batch(stand_in_open, 800);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(jpeg_has_the_cpus_bytes),
        TEST(png_decodes_in_libpng),
        TEST(only_compressed_bytes_cross_the_bus),
        TEST(an_encoder_that_fails_leaves_nothing),
        TEST(kernels_give_the_cpus_pixels_at_every_scale),
        TEST(progressive_files_may_have_any_scans),
        TEST(damaged_files_get_the_cpus_verdict),
        TEST(blocks_that_could_overflow_stay_on_the_cpu),
        TEST(real_jpegs_decode_alike),
        TEST(many_images_need_no_more_waits_than_one),
        TEST(mixed_files_get_the_cpus_pixels_and_verdicts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
