#include "io/png/gpu/decode.h"
#include "tests/support/gpu.h"
#include "tests/support/png_groups.h"
#include "tests/support/png_maker.h"
#include "tests/support/test.h"

static gf_device *gpu;

static gf_buffer sound_file(rng *r, int format, int side)
{
    png_parts parts = random_png_parts(r, format, side, side);
    deflate_png_parts(&parts, (deflating){.level = 1});
    const gf_buffer file = assemble_png(r, &parts, 100);
    free_png_parts(&parts);
    return file;
}

static void any_call_of_the_device_may_fail(void **state)
{
    (void)state;
    gf_error err;
    rng r = {test_seed()};
    gf_buffer files[PNG_FORMATS];
    bool decoded[PNG_FORMATS];
    for (int i = 0; i < PNG_FORMATS; i++)
        files[i] = sound_file(&r, i, 9);
    for (int calls = 0;; calls++) {
        stand_in_reset(calls);
        const bool ok = check_png_group(gpu, files, PNG_FORMATS, false, decoded, &err);
        assert_int_equal(stand_in.live_blocks, 0);
        if (ok)
            break;
        assert_non_null(strstr(err.text, "failed on demand"));
    }
    assert_true(stand_in.calls <= stand_in.fail_after);
    for (int i = 0; i < PNG_FORMATS; i++)
        gf_buffer_free(&files[i]);
}

static void memory_stays_within_the_estimate(void **state)
{
    (void)state;
    gf_error err;
    rng r = {test_seed()};
    for (int format = 0; format < PNG_FORMATS; format++) {
        gf_buffer file = sound_file(&r, format, 200);
        gf_png_file parsed;
        bool decoded;
        assert_true(gf_png_parse(&parsed, file.data, file.size, false));
        stand_in_reset(-1);
        assert_ok(check_png_group(gpu, &file, 1, false, &decoded, &err));
        const size_t held = stand_in.most_held - gf_stride(parsed.image.shape) * 200;
        assert_in_range(gf_png_device_bytes(&parsed), held, held * 5 / 4);
        gf_buffer_free(&file);
    }
}

int main(void)
{
    gf_error err;
    stand_in_reset(-1);
    if (!(gpu = stand_in_open(0, &err)))
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_call_of_the_device_may_fail),
        cmocka_unit_test(memory_stays_within_the_estimate),
    };
    int failed = check_png_groups(gpu, test_rounds(4));
    failed += cmocka_run_group_tests(tests, NULL, NULL);
    gf_device_close(gpu);
    return failed;
}
