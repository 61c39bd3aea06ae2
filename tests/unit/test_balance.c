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

/* The most rows of a field that one of four threads takes at once, on the way to a PNG file. */
static int tallest_band_of(const char *text)
{
    static const gf_kernels noting = {.cpu = {note_band, note_band, note_band}};
    gf_error err;
    gf_context context;
    trial t;
    assert_ok(gf_context_open(&context, 4, &err));
    assert_true(trial_plan(&t, &(rng){1}, text, (gf_shape){0}));
    t.plan.steps[0].kernels = &noting;
    gf_writer *writer = gf_writer_open("f.png", gf_output_format("f.png", NULL, &err),
                                       &default_writing, t.plan.shape, &err);
    tallest_band = 0;
    assert_ok(writer && gf_render(&context, context.cpu, &t.plan, (gf_source){0},
                                  (gf_sink){.writer = writer}, &(gf_times){0}, &err));
    gf_writer_close(writer);
    trial_free(&t);
    gf_context_close(&context);
    return tallest_band;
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cheap_fields_have_several_bands_a_thread),
        cmocka_unit_test(expensive_fields_have_thinner_bands_than_the_writer),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
