/* The C library without a GPU: the linker puts the stand-in in CUDA's place. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/api/stand_in_cuda.h"
#include "tests/api/views.h"
#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

static gf_context *cpu;
static gf_failure why;
static char callers_stream;

static gf_context *open_context(const char *device)
{
    const gf_context_options options = {.size = sizeof options, .device = device, .threads = 3};
    return gf_context_create(&options, &why);
}

static gf_image gray(void *data, int width, int height)
{
    return (gf_image){sizeof(gf_image), data, 0, width, height, GF_LAYOUT_GRAY, .depth = 8};
}

static void any_view_of_host_memory_serves(void **state)
{
    (void)state;
    check_chains(cpu, NULL, 4 * test_rounds(5), 1);
    check_files_and_comparisons(cpu, NULL, 10 * test_rounds(5));
}

static void any_view_of_device_memory_serves(void **state)
{
    (void)state;
    stand_in_reset(-1);
    gf_context *gpu = open_context("cuda:1");
    const foreign_memory foreign = {lend, reclaim, .stream = &callers_stream};
    check_chains(gpu, &foreign, 20 * test_rounds(2), 1);
    check_queued_operations(gpu, &foreign, 2 * test_rounds(2));
    check_files_and_comparisons(gpu, &foreign, 10 * test_rounds(2));
    gf_context_destroy(gpu);
    assert_true(stand_in.runs[1] > 0 && stand_in.live_blocks == 0 && stand_in.live_streams == 0);
}

/* Little but compressed bytes cross the bus where the GPU has coded the file. */
static void a_gpu_codes_large_jpeg_files(void **state)
{
    (void)state;
    enum { WIDTH = 1600, HEIGHT = 1400, BYTES = WIDTH * HEIGHT };
    uint8_t *pixels = malloc(BYTES);
    for (int i = 0; i < BYTES; i++)
        pixels[i] = (uint8_t)(i % WIDTH / 9 + i / WIDTH / 7);
    stand_in_reset(-1);
    gf_context *gpu = open_context("cuda:1");
    gf_image image = gray(pixels, WIDTH, HEIGHT), expected = {.size = sizeof expected};
    assert_true(gf_image_save(cpu, "cpu.jpg", &image, NULL, &why) &&
                gf_image_save(gpu, "gpu.jpg", &image, NULL, &why));
    assert_true(same_bytes("cpu.jpg", "gpu.jpg"));
    assert_in_range(stand_in.downloaded, 1, BYTES / 4);
    assert_true(gf_image_save(cpu, "cpu.png", &image, NULL, &why) &&
                gf_image_save(gpu, "gpu.png", &image, NULL, &why));
    assert_true(same_bytes("cpu.png", "gpu.png"));

    image.data = lend(pixels, BYTES);
    image.memory = GF_MEMORY_CUDA;
    image.stream = &callers_stream;
    stand_in.uploaded = stand_in.downloaded = 0;
    assert_true(gf_image_load(cpu, "cpu.jpg", &expected, NULL, &why) &&
                gf_image_load(gpu, "cpu.jpg", &image, NULL, &why) &&
                gf_image_save(gpu, "gpu.png", &image, NULL, &why));
    assert_in_range(stand_in.uploaded, 1, BYTES / 4);
    assert_in_range(stand_in.downloaded, 1, BYTES / 4);
    reclaim(image.data, pixels, BYTES);
    const gf_view loaded = {{WIDTH, HEIGHT, GF_GRAY, GF_U8}, 0, HEIGHT, pixels, WIDTH};
    assert_true(
        same_pixels(&loaded, &(gf_view){loaded.shape, 0, HEIGHT, expected.data, expected.stride}));
    assert_reads_as("gpu.png", (reading){0}, &loaded);
    gf_image_release(&expected);
    gf_context_destroy(gpu);
    free(pixels);
}

static void a_gpu_may_fail_anywhere(void **state)
{
    (void)state;
    uint8_t pixels[] = {1, 2, 3, 4, 5, 6};
    bool done = false;
    for (int allowed = 0; !done; allowed++) {
        stand_in_reset(allowed);
        gf_image in = gray(lend(pixels, sizeof pixels), 3, 2), out = {.size = sizeof out};
        in.memory = GF_MEMORY_CUDA;
        in.stream = &callers_stream;
        gf_context *gpu = open_context("cuda:1");
        gf_chain *chain = gpu ? gf_chain_create(gpu, "invert | transpose", &why) : NULL;
        if ((done = chain && gf_chain_run(chain, &in, &out, &why)))
            assert_memory_equal(out.data, ((uint8_t[]){254, 251}), 2);
        else
            assert_fails(out.data || out.width, "failed on demand");
        gf_image_release(&out);
        reclaim(in.data, pixels, sizeof pixels);
        gf_chain_destroy(chain);
        gf_context_destroy(gpu);
        assert_int_equal(stand_in.live_blocks + stand_in.live_streams, 0);
    }
}

static void layouts_and_depths_mean_what_they_say(void **state)
{
    (void)state;
    uint8_t blue[] = {255, 0, 0};
    gf_image in = gray(blue, 1, 1), out = {.size = sizeof out};
    in.layout = GF_LAYOUT_BGR;
    out.layout = GF_LAYOUT_RGBA;
    out.depth = 16;
    gf_chain *chain = gf_chain_create(cpu, "convert", &why);
    assert_true(gf_chain_run(chain, &in, &out, &why));
    assert_memory_equal(out.data, ((uint16_t[]){0, 0, 65535, 65535}), 8);
    gf_image_release(&out);
    assert_true(out.size == sizeof out && !out.data && !out.layout);
    gf_chain_destroy(chain);

    chain = gf_chain_create(cpu, "field '8 * x' --size 2x1", &why);
    assert_fails(gf_chain_run(chain, &in, &out, &why), "must be NULL");
    out.depth = 32;
    assert_true(gf_chain_run(chain, NULL, &out, &why));
    assert_memory_equal(out.data, ((float[]){2, 6}), 8);
    gf_image_release(&out);
    gf_chain_destroy(chain);
}

static void comparisons_follow_their_rules(void **state)
{
    (void)state;
    uint8_t before[20][30] = {0}, after[20][30] = {[4][7] = 9, [5][8] = 3};
    const gf_image a = gray(before, 30, 20), b = gray(after, 30, 20);
    gf_diff_options options = {.size = sizeof options, .picture = "diff.png"};
    gf_difference found = {.size = sizeof found};
    assert_true(gf_image_compare(cpu, &a, &b, &options, &found, &why));
    assert_true(!found.same && found.diff_pixels == 2 && found.max_delta == 9 && isnan(found.ssim));
    assert_float_equal(found.psnr, 10 * log10(255.0 * 255 * 600 / 90), 1e-4);
    assert_int_equal(found.region_count, 1);
    assert_memory_equal(found.regions, ((int[]){7, 4, 2, 2}), sizeof found.regions[0]);
    assert_int_equal(access("diff.png", F_OK), 0);

    options.rules = "--tolerance 3 --ignore 1x1+7+4 --ssim";
    assert_true(gf_image_compare(cpu, &a, &b, &options, &found, &why));
    assert_true(found.same && found.ssim < 1 && after[4][7] == 9 && access("diff.png", F_OK) != 0);

    const gf_image shorter = gray(before, 30, 18);
    options.rules = "--max-size-diff 2";
    assert_true(gf_image_compare(cpu, &a, &shorter, &options, &found, &why));
    assert_true(found.same && found.compared_pixels == 30 * 18);

    static const char *const faults[][2] = {
        {"--tolerence 3", "--tolerance"}, {"yiq", "'yiq'"}, {"--ssim | --ssim", "'|'"}};
    for (int i = 0; i < GF_COUNT(faults); i++) {
        options.rules = faults[i][0];
        assert_fails(gf_image_compare(cpu, &a, &b, &options, &found, &why), faults[i][1]);
    }
}

static void mistakes_are_named(void **state)
{
    (void)state;
    assert_fails(open_context("auto"), "must be cpu, ref, cuda or cuda:N, not 'auto'");
    assert_fails(gf_chain_create(cpu, "sobell", &why), "sobel'");
    assert_fails(gf_chain_create(cpu, "blend --with none.png", &why), "none.png: No such file");
    assert_fails(gf_chain_create(NULL, "sobel", &why), "'context' is NULL");
    assert_null(gf_chain_create(cpu, NULL, NULL));

    uint8_t pixels[6] = {0};
    gf_chain *chain = gf_chain_create(cpu, "transpose", &why);
    const gf_image good = gray(pixels, 3, 2);
    gf_image bad;
#define assert_spoilt(change, words)                                                               \
    bad = good;                                                                                    \
    change;                                                                                        \
    assert_fails(gf_chain_run(chain, &bad, &(gf_image){.size = sizeof bad}, &why), words)
    assert_spoilt(bad.size = 0, "the input: the size of a gf_image is 0");
    assert_spoilt(bad.data = NULL, "no data");
    assert_spoilt(bad.stride = -2, "less than the 3 bytes");
    assert_spoilt(bad.height = -1, "no pixels");
    assert_spoilt(bad.layout = GF_LAYOUT_ANY, "layout must be from 1 to 6");
    assert_spoilt(bad.depth = 1, "depth must be");
    assert_spoilt(bad.memory = GF_MEMORY_CUDA, "needs a context whose device is cuda");
    bad = good;
    assert_fails(gf_chain_run(chain, &good, &bad, &why), "it is 3x2, but the result is 2x3");
    assert_fails(gf_chain_run(chain, NULL, &bad, &why), "the input");
    assert_fails(gf_image_save(cpu, "a.xyz", &good, NULL, &why), "a.xyz: unknown output format");
    const gf_save_options options = {.size = sizeof options, .quality = 101};
    assert_fails(gf_image_save(cpu, "a.jpg", &good, &options, &why), "quality must be");
    gf_chain_destroy(chain);
}

/* What programs that are already built rely on. */
static void structures_keep_their_layout_and_may_grow(void **state)
{
    (void)state;
    const size_t actual[] = {
        offsetof(gf_context_options, max_pixels), offsetof(gf_image, depth),
        offsetof(gf_image, allocation),           offsetof(gf_load_options, stored_colors),
        offsetof(gf_save_options, lossless),      offsetof(gf_diff_options, picture),
        offsetof(gf_difference, regions),         sizeof(gf_failure)};
    if (sizeof(void *) == 8)
        assert_memory_equal(actual, ((size_t[]){24, 36, 56, 16, 28, 16, 64, 1024}), sizeof actual);

    struct {
        gf_context_options known;
        size_t later;
    } newer = {.known.size = sizeof newer};
    gf_context *context = gf_context_create(&newer.known, &why);
    assert_non_null(context);
    gf_context_destroy(context);
    newer.later = 1;
    assert_fails(gf_context_create(&newer.known, &why), "sets a field that gpufilter");
}

enum { SIDE = 300 };

/* Returns its argument if every result was right. */
static void *invert_often(void *chain)
{
    uint8_t *pixels = calloc(SIDE, SIDE);
    gf_image image = gray(pixels, SIDE, SIDE);
    bool ok = true;
    for (int round = 1; round <= 20; round++) {
        ok &= gf_chain_run(chain, &image, &image, NULL);
        for (int i = 0; i < SIDE * SIDE; i++)
            ok &= pixels[i] == round % 2 * 255;
    }
    free(pixels);
    return ok ? chain : NULL;
}

static void threads_share_a_chain(void **state)
{
    (void)state;
    gf_chain *chain = gf_chain_create(cpu, "box | transpose | invert", &why);
    pthread_t threads[4];
    for (int i = 0; i < GF_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, invert_often, chain), 0);
    for (int i = 0; i < GF_COUNT(threads); i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_ptr_equal(result, chain);
    }
    gf_chain_destroy(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_view_of_host_memory_serves),
        cmocka_unit_test(any_view_of_device_memory_serves),
        cmocka_unit_test(a_gpu_codes_large_jpeg_files),
        cmocka_unit_test(a_gpu_may_fail_anywhere),
        cmocka_unit_test(layouts_and_depths_mean_what_they_say),
        cmocka_unit_test(comparisons_follow_their_rules),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(structures_keep_their_layout_and_may_grow),
        cmocka_unit_test(threads_share_a_chain),
    };
    cpu = open_context(NULL);
    expected_stream = &callers_stream;
    const int failed =
        cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
    gf_context_destroy(cpu);
    return failed;
}
