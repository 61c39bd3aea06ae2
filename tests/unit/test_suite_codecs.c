/* Suites whose files a GPU decodes in groups: the stand-in, or a real one. */
#include <stdio.h>

#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/jpeg_files.h"
#include "tests/support/pairs.h"
#include "tests/support/test.h"
#include "workflows/regress/suite.h"

enum { PAIRS = 150 };

/* Some are copies, some cut off, and some differ in layout or size. Most differ in a few pixels. */
static void save_case(rng *r, int index)
{
    gf_error err;
    gf_shape shape = {random_int(r, 40, 90), random_int(r, 40, 90), GF_RGB, GF_U8};
    gf_view image = random_image(r, shape, TEXTURE_SMOOTH);
    for (int side = 0; side < 2; side++) {
        char name[32];
        snprintf(name, sizeof name, "%s/%d.%s", side ? "new" : "old", index,
                 index % 3 ? "png" : "jpg");
        assert_ok(write_image(name, &image, default_writing, 1, &err));
        if (side && index % 17 == 0) {
            gf_buffer file = load_bytes(name);
            save_bytes(name, file.data, file.size - 30);
            gf_buffer_free(&file);
        }
        for (int i = 0; i < index % 5; i++)
            gf_row(&image, random_int(r, 0, 39))[random_int(r, 0, 99)] ^= 0x80;
        image.shape.layout = index % 11 ? GF_RGB : GF_GRAY;
        image.shape.width -= index % 13 == 0;
    }
    gf_image_free(&image);
}

static gf_suite judge(gf_context *context, const gf_settings *settings, gf_choice device)
{
    static const char *const no_globs[] = {NULL};
    gf_error err;
    gf_suite suite = {{"old", "new"},  no_globs, no_globs, settings, {.read.max_pixels = 1 << 20},
                      .device = device};
    suite.reading.read.threads = 1;
    assert_ok(gf_suite_pair(&suite, &err) && gf_suite_judge(context, &suite, &err));
    assert_int_equal(suite.count, PAIRS);
    return suite;
}

static void check_suite(gf_device *(*open_gpu)(int index, gf_error *err), size_t memory)
{
    gf_error err;
    gf_context context;
    gf_options given;
    gf_options_init(&given, gf_compare_params);
    gf_settings *settings = gf_settings_open(NULL, &given, &err);
    assert_ok(settings && gf_context_open(&context, 2, &err));
    context.least_offload_bytes = 0;
    context.open_gpu = open_gpu;
    gf_suite cpu = judge(&context, settings, (gf_choice){.kind = GF_CPU});
    gf_suite gpu = judge(&context, settings, (gf_choice){GF_CUDA, .memory = memory});
    for (const gf_case *a = cpu.cases, *b = gpu.cases; a < cpu.cases + PAIRS; a++, b++) {
        assert_string_equal(a->error ? a->error : "", b->error ? b->error : "");
        if (!a->error)
            assert_same_comparison(a->comparison, b->comparison);
    }
    assert_true(cpu.verdicts[GF_SAME] > 0 && cpu.verdicts[GF_CHANGED] > 0 &&
                cpu.verdicts[GF_UNJUDGED] > 0);
    assert_in_range(gpu.gpu_decoded, memory ? 1 : PAIRS, 2 * PAIRS);
    gf_suite_free(&cpu);
    gf_suite_free(&gpu);
    gf_context_close(&context);
    gf_settings_close(settings);
}

static int set_up(void **state)
{
    rng r = {test_seed()};
    assert_int_equal(enter_scratch_directory(state) | mkdir("old", 0777) | mkdir("new", 0777), 0);
    for (int i = 0; i < PAIRS; i++)
        save_case(&r, i);
    return 0;
}

static void groups_give_the_cpus_results_within_any_memory(void **state)
{
    (void)state;
    for (size_t memory = 0; memory <= 4 << 20; memory += 2 << 20) {
        stand_in_reset(-1);
        check_suite(stand_in_open, memory);
        assert_true(memory == 0 || stand_in.most_held <= (long long)memory / 2);
        assert_int_equal(stand_in.live_blocks + stand_in.live_streams, 0);
    }
}

static bool yes(void)
{
    return true;
}

static void auto_leaves_a_light_suite_to_the_cpu(void **state)
{
    (void)state;
    gf_error err;
    gf_context context;
    gf_options given;
    gf_options_init(&given, gf_compare_params);
    gf_settings *settings = gf_settings_open(NULL, &given, &err);
    assert_ok(settings && gf_context_open(&context, 2, &err));
    context.gpu_present = yes;
    context.open_gpu = stand_in_open;
    gf_suite suite = judge(&context, settings, (gf_choice){.kind = GF_AUTO});
    assert_memory_equal(suite.device_name, "cpu", 3);
    gf_suite_free(&suite);
    gf_context_close(&context);
    gf_settings_close(settings);
}

static void a_real_gpu_gives_the_cpus_results(void **state)
{
    (void)state;
    if (!has_gpu())
        skip();
    check_suite(gf_cuda_open, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_give_the_cpus_results_within_any_memory),
        cmocka_unit_test(auto_leaves_a_light_suite_to_the_cpu),
        cmocka_unit_test(a_real_gpu_gives_the_cpus_results),
    };
    return cmocka_run_group_tests(tests, set_up, leave_scratch_directory);
}
