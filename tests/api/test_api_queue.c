/* What gf_chain_enqueue() copies and waits for, on the stand-in. views.c checks its pixels. */
#include "api/context.h"
#include "tests/api/stand_in_cuda.h"
#include "tests/api/stand_in_queue.h"
#include "tests/api/views.h"
#include "tests/support/gpu.h"
#include "tests/support/test.h"

enum { WIDTH = 320, HEIGHT = 40, BYTES = WIDTH * HEIGHT };

static gf_failure why;
static gf_context *gpu;
static gf_image in, out;
static uint8_t pixels[BYTES];

static gf_image lent_image(void)
{
    return (gf_image){sizeof(gf_image), lend(pixels, BYTES), 0,          WIDTH,
                      HEIGHT,           GF_LAYOUT_GRAY,      .depth = 8, GF_MEMORY_CUDA};
}

static int set_up(void **state)
{
    (void)state;
    for (int i = 0; i < BYTES; i++)
        pixels[i] = (uint8_t)(i % 251);
    stand_in_reset(-1);
    stand_in_queue = (queue_counts){0};
    gpu = gf_context_create(&(gf_context_options){sizeof(gf_context_options), .device = "cuda:1"},
                            &why);
    gf_library_of(gpu)->least_direct_bytes = BYTES;
    in = lent_image();
    out = lent_image();
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    reclaim(in.data, pixels, BYTES);
    reclaim(out.data, pixels, BYTES);
    gf_context_destroy(gpu);
    return stand_in.live_blocks + stand_in.live_streams;
}

static int rows_copied_by(const char *text, const gf_image *from, gf_image *to)
{
    gf_chain *chain = gf_chain_create(gpu, text, &why);
    stand_in_queue.copied_rows = 0;
    assert_true(gf_chain_enqueue(chain, from, to, &why));
    gf_chain_destroy(chain);
    return stand_in_queue.copied_rows;
}

static void aligned_rows_are_copied_only_at_the_edges(void **state)
{
    (void)state;
    assert_int_equal(rows_copied_by("invert", &in, &out), 2 * 1);
    assert_int_equal(rows_copied_by("sobel | median | invert", &in, &out), 2 * 3);
    assert_int_equal(rows_copied_by("sobel", &in, &in), HEIGHT);

    gf_image from = in, to = out;
    from.stride = to.stride = WIDTH;
    from.width = to.width = WIDTH - 1;
    assert_int_equal(rows_copied_by("sobel", &from, &to), 2 * HEIGHT);
    assert_int_equal(stand_in.waits, 0);

    stand_in_queue.runs = 0;
    assert_int_equal(rows_copied_by("field x --size 320x40 --range 0:1", NULL, &out), 0);
    assert_true(stand_in_queue.runs > 0);
}

static void only_the_first_call_uploads_a_table(void **state)
{
    (void)state;
    gf_chain *chain = gf_chain_create(gpu, "gaussian --sigma 3 | levels --gamma 2", &why);
    assert_true(gf_chain_enqueue(chain, &in, &out, &why));
    const int waits = stand_in.waits, allocations = stand_in.allocations;
    assert_true(stand_in.uploaded > 0 && gf_chain_enqueue(chain, &in, &out, &why));
    assert_int_equal(stand_in.waits, waits);
    assert_int_equal(stand_in.allocations, allocations);
    assert_int_equal(stand_in_queue.drains, 0);
    gf_chain_destroy(chain);
    assert_int_equal(stand_in_queue.drains, 1);
}

static void plans_are_kept_for_the_latest_sizes(void **state)
{
    (void)state;
    gf_chain *chain = gf_chain_create(gpu, "resize --size 320x40 --fit exact", &why);
    gf_image part = in;
    part.stride = WIDTH;
    for (part.width = 1; part.width <= 100; part.width++)
        assert_true(gf_chain_enqueue(chain, &part, &out, &why));
    assert_int_equal(stand_in_queue.drains, 100 - 64);
    gf_chain_destroy(chain);
}

static void a_formula_is_compiled_once_the_calls_repay_it(void **state)
{
    (void)state;
#ifndef GF_HAVE_CUDA
    skip(); /* only a build with CUDA compiles formulas */
#endif
    stand_in_compiles_from = 4 * BYTES;
    gf_chain *chain = gf_chain_create(gpu, "expr --formula 'v * x / width'", &why);
    for (int i = 0; i < 4; i++) {
        assert_int_equal(stand_in.prepared, i == 3); /* planning counts as a run */
        assert_true(gf_chain_enqueue(chain, &in, &out, &why));
    }
    gf_chain_destroy(chain);
    stand_in_compiles_from = 0;
}

static void chains_that_look_at_pixels_wait(void **state)
{
    (void)state;
    static const char *const texts[] = {"equalize", "trim", "canny --low 0.1 --high 0.2"};
    for (int i = 0; i < GF_COUNT(texts); i++) {
        stand_in.waits = 0;
        rows_copied_by(texts[i], &in, &out);
        assert_true(stand_in.waits > 0 && stand_in_queue.runs == 0);
    }
}

static void mistakes_are_named(void **state)
{
    (void)state;
    gf_chain *chain = gf_chain_create(gpu, "transpose", &why);
    assert_fails(gf_chain_enqueue(chain, &in, &out, &why), "but the result is 40x320");
    gf_image misplaced = in;
    misplaced.data = pixels;
    assert_fails(gf_chain_enqueue(chain, &misplaced, &out, &why), "the input: its data is not");
    assert_int_equal(why.code, GF_FAILED_ARGUMENT);
    assert_fails(gf_chain_enqueue(NULL, &in, &out, &why), "NULL");
    gf_chain_destroy(chain);
}

static void a_gpu_may_fail_anywhere(void **state)
{
    (void)state;
    for (int allowed = 0, done = false; !done; allowed++) {
        gf_chain *chain = gf_chain_create(gpu, "gaussian --sigma 3 | levels --gamma 2", &why);
        stand_in.calls = 0;
        stand_in.fail_after = allowed;
        if (!(done = gf_chain_enqueue(chain, &in, &out, &why)))
            assert_fails(false, "failed on demand");
        stand_in.fail_after = -1;
        gf_chain_destroy(chain);
    }
}

static gf_image new_result(const gf_chain *chain, int height)
{
    gf_image part = in, result = {sizeof result, .memory = GF_MEMORY_CUDA};
    part.height = height;
    assert_true(gf_chain_run(chain, &part, &result, &why));
    return result;
}

static void released_results_are_used_again_after_a_wait(void **state)
{
    (void)state;
    gf_chain *chain = gf_chain_create(gpu, "invert", &why);
    gf_image first = new_result(chain, HEIGHT), kept = new_result(chain, HEIGHT);
    const void *address = first.data;
    const int drains = stand_in_queue.drains, allocations = stand_in.allocations;
    gf_image_release(&first);
    assert_int_equal(stand_in_queue.drains, drains + 1);
    gf_image second = new_result(chain, HEIGHT);
    assert_ptr_equal(second.data, address);
    assert_int_equal(stand_in.allocations, allocations);
    assert_int_equal(stand_in_queue.drains, drains + 1);
    gf_image_release(&second);
    gf_image_release(&kept);
    gf_chain_destroy(chain);
    assert_int_equal(stand_in.live_blocks, 0);
}

static void few_released_results_are_kept(void **state)
{
    (void)state;
    gf_chain *chain = gf_chain_create(gpu, "invert", &why);
    gf_results *results = &gf_library_of(gpu)->results;
    for (int height = 1; height <= HEIGHT; height++) {
        results->most_bytes = height < 10 ? SIZE_MAX : 30 * WIDTH;
        gf_image result = new_result(chain, height);
        gf_image_release(&result);
        assert_int_equal(results->count, height < 10   ? GF_MIN(height, GF_MOST_SPARE_RESULTS)
                                         : height < 12 ? 3
                                         : height < 16 ? 2
                                                       : 1);
    }
    gf_chain_destroy(chain);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(aligned_rows_are_copied_only_at_the_edges),
        TEST(only_the_first_call_uploads_a_table),
        TEST(plans_are_kept_for_the_latest_sizes),
        TEST(a_formula_is_compiled_once_the_calls_repay_it),
        TEST(chains_that_look_at_pixels_wait),
        TEST(released_results_are_used_again_after_a_wait),
        TEST(few_released_results_are_kept),
        TEST(mistakes_are_named),
        TEST(a_gpu_may_fail_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
