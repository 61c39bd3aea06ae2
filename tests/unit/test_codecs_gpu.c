/* The codecs on a GPU give what the CPU does. */
#include "device/buffer_cache.h"
#include "tests/support/device_decoding.h"
#include "tests/support/device_encoding.h"
#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/test.h"

static gf_device *gpu;

static int rounds(int each)
{
    return each * test_rounds(3);
}

/* The short run is for the sanitizers, whose time goes by the pixels. It still has several strips.
 */
static int longest_side(void)
{
    return test_rounds(3) > 1 ? 1300 : 400;
}

/* A test's state is the divisor of the image's sides. */
static decoder decoder_of(void **state)
{
    return (decoder){gpu, *(const int *)*state};
}

static void random_images_encode_as_jpeg(void **state)
{
    (void)state;
    check_jpeg_encoding(gpu, rounds(40), longest_side());
}

static void random_images_encode_as_png(void **state)
{
    (void)state;
    check_png_encoding(gpu, rounds(40), longest_side());
}

static void many_images_go_at_once(void **state)
{
    (void)state;
    check_group_of_files(gpu, 28);
    check_group_of_images(gpu, 28, SIZE_MAX);
    check_group_of_images(gpu, 6, 1);
}

static void random_files_decode(void **state)
{
    check_sound_files(decoder_of(state), rounds(32), longest_side());
}

static void progressive_files_may_have_any_scans(void **state)
{
    check_scan_scripts(decoder_of(state), rounds(25));
}

static void damaged_files_get_the_cpus_verdict(void **state)
{
    check_damaged_files(decoder_of(state), rounds(400));
}

static void extreme_coefficients_decode(void **state)
{
    check_extreme_coefficients(decoder_of(state), rounds(30));
}

static void real_jpegs_decode_whole_and_damaged(void **state)
{
    const decoder how = decoder_of(state);
    enum { SMALL_BYTES = 1 << 20 };
    glob_t files = corpus_files("*/*.jpg");
    rng r = {test_seed()};
    int taken = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        gf_buffer file = load_bytes(files.gl_pathv[i]);
        taken += assert_decodes_alike(how, file);
        for (int round = 0; file.size < SMALL_BYTES && round < rounds(1); round++) {
            const int at = random_int(&r, 0, (int)file.size - 1), bit = 1 << round % 8;
            assert_decodes_alike(how, (gf_buffer){file.data, at, at});
            file.data[at] ^= bit;
            assert_decodes_alike(how, file);
            file.data[at] ^= bit;
        }
        gf_buffer_free(&file);
    }
    print_message("the GPU took %d of %zu files\n", taken, files.gl_pathc);
    assert_true(taken > 0);
    globfree(&files);
}

static void real_images_encode(void **state)
{
    (void)state;
    glob_t files = corpus_files("*/*.[jp][pn]g");
    int encoded = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        gf_view image;
        if (!read_image(files.gl_pathv[i], (reading){0}, &image, &(gf_error){0}))
            continue;
        assert_device_encodes(gpu, "out.png", &image, default_writing);
        if (image.shape.depth == GF_U8 && !gf_has_alpha(image.shape.layout))
            assert_device_encodes(gpu, "out.jpg", &image, default_writing);
        gf_image_free(&image);
        encoded++;
    }
    print_message("%d of %zu files are readable\n", encoded, files.gl_pathc);
    assert_true(encoded > 0);
    globfree(&files);
}

#define WITH(test, name, divisor)                                                                  \
    {                                                                                              \
#test " " name, test, .initial_state = &(int)                                              \
        {                                                                                          \
            divisor                                                                                \
        }                                                                                          \
    }
#define AT_FULL_SIZE(test) WITH(test, "at full size", 1)
#define AT_EVERY_SIZE(test)                                                                        \
    AT_FULL_SIZE(test), WITH(test, "at 1/2", 2), WITH(test, "at 1/4", 4), WITH(test, "at 1/8", 8)

int main(void)
{
    gf_error err;
    if (!(gpu = gf_buffer_cache_open(gpu_or_skip(), &err)))
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_images_encode_as_jpeg),
        cmocka_unit_test(random_images_encode_as_png),
        AT_FULL_SIZE(damaged_files_get_the_cpus_verdict),
        AT_FULL_SIZE(progressive_files_may_have_any_scans),
        AT_EVERY_SIZE(random_files_decode),
        AT_EVERY_SIZE(extreme_coefficients_decode),
        AT_EVERY_SIZE(real_jpegs_decode_whole_and_damaged),
        cmocka_unit_test(real_images_encode),
        cmocka_unit_test(many_images_go_at_once),
    };
    const int failed =
        cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
    gf_device_close(gpu);
    return failed;
}
