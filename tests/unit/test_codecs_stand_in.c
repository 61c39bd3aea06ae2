/* The codecs that run on a GPU: their arithmetic and their host side, on the stand-in. */
#include <unistd.h>

#include "tests/support/device_decoding.h"
#include "tests/support/device_encoding.h"
#include "tests/support/engines.h"
#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/jpeg_files.h"
#include "tests/support/test.h"

static gf_device *gpu;
static gf_engines *engines;

static void start_engines(engine_fault fault)
{
    gf_error err;
    gf_engines_destroy(engines);
    assert_ok(engines = gf_engines_create(gpu, SIZE_MAX, NULL, &err));
    stand_in_engines.fault = fault;
    gf_engines_start(engines, stand_in_engines_open, 0);
}

static int set_up(void **state)
{
    gf_error err;
    stand_in_reset(-1);
    assert_ok(gpu = stand_in_open(0, &err));
    start_engines(ENGINES_SOUND);
    return enter_scratch_directory(state);
}

static int tear_down(void **state)
{
    gf_engines_destroy(engines);
    engines = NULL;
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
        check_sound_files((decoder){gpu, NULL, divisor}, 100, 300);
}

static void engines_give_the_cpus_pixels(void **state)
{
    (void)state;
    check_sound_files((decoder){gpu, engines, 1}, 100, 300);
}

static void damaged_files_get_the_cpus_verdict(void **state)
{
    (void)state;
    check_damaged_files((decoder){gpu, NULL, 1}, 1000);
    check_damaged_files((decoder){gpu, engines, 1}, 1000);
}

static void blocks_that_could_overflow_stay_on_the_cpu(void **state)
{
    (void)state;
    for (int divisor = 1; divisor <= 8; divisor *= 2)
        check_extreme_coefficients((decoder){gpu, NULL, divisor}, 20);
}

static void real_jpegs_decode_alike(void **state)
{
    (void)state;
    glob_t files = corpus_files("jpeg/[b-eg-z]*.jpg"); /* all but the large ones */
    int taken = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        gf_buffer file = load_bytes(files.gl_pathv[i]);
        const bool by_kernels = assert_decodes_alike((decoder){gpu, NULL, 1}, file);
        assert_int_equal(assert_decodes_alike((decoder){gpu, engines, 1}, file), by_kernels);
        assert_decodes_alike((decoder){gpu, NULL, 2}, file);
        taken += by_kernels;
        gf_buffer_free(&file);
    }
    assert_in_range(taken, 1, files.gl_pathc - 1);
    globfree(&files);
}

static bool engines_take_a_file(void)
{
    const gf_shape shape = {40, 40, GF_RGB, GF_U8};
    gf_buffer file = encode_noise(&(rng){1}, shape, (recipe){.quality = 90, 2, 2});
    const bool taken = assert_decodes_alike((decoder){gpu, engines, 1}, file);
    gf_buffer_free(&file);
    return taken;
}

static void engines_that_fail_the_self_check_are_not_used(void **state)
{
    (void)state;
    static const char *const reasons[] = {[ENGINES_ABSENT] = "none at all",
                                          [ENGINES_INEXACT] = "differ from libjpeg's",
                                          [ENGINES_FAILING] = "did not decode",
                                          [ENGINES_REFUSING] = "did not decode"};
    for (int fault = ENGINES_ABSENT; fault < GF_COUNT(reasons); fault++) {
        gf_error err;
        start_engines(fault);
        stand_in_engines.fault = ENGINES_SOUND;
        assert_fails_with(gf_engines_count(engines, &err), reasons[fault]);
        assert_false(engines_take_a_file());
    }
}

static void refusals_are_borne_and_failures_are_not(void **state)
{
    (void)state;
    gf_error err;
    for (int fault = ENGINES_REFUSING; fault >= ENGINES_FAILING; fault--) {
        stand_in_engines.fault = fault;
        for (int i = 0; i < 5; i++)
            assert_false(engines_take_a_file());
        stand_in_engines.fault = ENGINES_SOUND;
        assert_int_equal(engines_take_a_file(), fault == ENGINES_REFUSING);
    }
    assert_fails_with(gf_engines_count(engines, &err), "failed on demand");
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
        TEST(engines_give_the_cpus_pixels),
        TEST(damaged_files_get_the_cpus_verdict),
        TEST(blocks_that_could_overflow_stay_on_the_cpu),
        TEST(real_jpegs_decode_alike),
        TEST(engines_that_fail_the_self_check_are_not_used),
        TEST(refusals_are_borne_and_failures_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
