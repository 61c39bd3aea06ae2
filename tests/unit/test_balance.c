/* Uneven work is cut finely enough for threads to share it. */
#include <stdatomic.h>

#include "engine/exec/render.h"
#include "tests/support/files.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"

static atomic_int tallest_band;

static void note_band(const gf_call *call)
{
    const int rows = call->out.bottom - call->out.top;
    for (int seen = 0; seen < rows && !atomic_compare_exchange_weak(&tallest_band, &seen, rows);)
        continue;
    for (int y = call->out.top; y < call->out.bottom; y++)
        memset(gf_row(&call->out, y), 0, gf_row_bytes(call->out.shape));
}

/* The most rows that one of the threads takes at once, on the way to a PNG file. */
static int tallest_band_from(const char *text, gf_view input, int threads)
{
    static const gf_kernels noting = {.cpu = {note_band, note_band, note_band}};
    gf_error err;
    gf_context context;
    trial t;
    assert_ok(gf_context_open(&context, threads, &err));
    assert_true(trial_plan(&t, &(rng){1}, text, input.shape));
    t.plan.steps[0].kernels = &noting;
    gf_writer *writer = gf_writer_open("f.png", gf_output_format("f.png", NULL, &err),
                                       &default_writing, t.plan.shape, &err);
    tallest_band = 0;
    assert_ok(writer && gf_render(&context, context.cpu, &t.plan, (gf_source){.image = input},
                                  (gf_sink){.writer = writer}, &(gf_times){0}, &err));
    gf_writer_close(writer);
    trial_free(&t);
    gf_context_close(&context);
    return tallest_band;
}

static int tallest_band_of(const char *field)
{
    return tallest_band_from(field, (gf_view){0}, 4);
}

static void cheap_fields_have_several_bands_a_thread(void **state)
{
    (void)state;
    assert_in_range(tallest_band_of("field x --colormap gray --range 0:1"), 16, 64);
}

static void expensive_fields_have_thinner_bands_than_the_writer(void **state)
{
    (void)state;
    assert_in_range(tallest_band_of("field 'mandelbrot(x, y, 5000)' --x -1:0 --range 0:1"), 1, 4);
    assert_in_range(tallest_band_of("field 'mandelbrot(x, y, 5000)' --x -1:0"), 1, 4);
}

static void a_small_image_is_shared_only_if_that_repays(void **state)
{
    (void)state;
    gf_view image = random_image(&(rng){1}, (gf_shape){256, 256, GF_RGB, GF_U8}, TEXTURE_NOISE);
    assert_in_range(tallest_band_from("bilateral --sigma 2 --range 0.1", image, 4), 1, 64);
    assert_int_equal(tallest_band_from("bilateral --sigma 2 --range 0.1", image, 1), 256);
    assert_int_equal(tallest_band_from("invert", image, 4), 256);
    gf_image_free(&image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cheap_fields_have_several_bands_a_thread),
        cmocka_unit_test(expensive_fields_have_thinner_bands_than_the_writer),
        cmocka_unit_test(a_small_image_is_shared_only_if_that_repays),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
