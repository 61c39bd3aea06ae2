/* How tasks are divided into stages, and what the stages then cost. */
#include <stdatomic.h>
#include <stdio.h>

#include "engine/exec/render.h"
#include "engine/exec/schedule.h"
#include "tests/support/files.h"
#include "tests/support/operations.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"

/* They have no backend, since a schedule touches no device. */
static const gf_device cpu = {.tier = GF_TIER_CPU};
static const gf_device gpu = {.tier = GF_TIER_REF, .remote = true};
static const gf_device small_gpu = {.tier = GF_TIER_REF, .remote = true, .budget = 64 << 10};

static gf_context context;

static void assert_task_is(const gf_device *device, const gf_task *task, const char *expected)
{
    gf_error err;
    gf_schedule schedule;
    gf_buffer text = {0};
    assert_ok(gf_schedule_make(&schedule, &context, device, task, true, &err) &&
              gf_schedule_print(&schedule, &text, &err) && gf_buffer_append(&text, "", 1, &err));
    assert_string_equal((char *)text.data, expected);
    gf_buffer_free(&text);
    free(schedule.stages);
}

static void assert_chain_is(const gf_device *device, const char *chain, int width, int height,
                            const char *expected)
{
    trial t;
    assert_true(trial_plan(&t, &(rng){1}, chain, (gf_shape){width, height, GF_GRAY, GF_U8}));
    assert_task_is(device, &(gf_task){&t.plan, .source.image.shape = t.input}, expected);
    trial_free(&t);
}

#define SOBEL "sobel --border replicate"

static void steps_share_a_pass_until_one_needs_all_its_input(void **state)
{
    (void)state;
    assert_chain_is(&cpu, SOBEL " | invert | " SOBEL, 300, 200,
                    "0: bands(3), source -> host sink, 300x200\n");
    assert_chain_is(&cpu, "transpose | invert | equalize", 300, 200,
                    "0: bands(2), source -> host, 200x300\n"
                    "1: bands(1), 0 -> host sink, 200x300\n");
    assert_chain_is(&gpu, "transpose | invert | equalize", 300, 200,
                    "0: bands(0), source -> device, 300x200\n"
                    "1: bands(2), 0 -> device, 200x300\n"
                    "2: bands(1), 1 -> host sink, 200x300\n");
}

static void what_exceeds_the_budget_waits_on_the_host_and_goes_in_tiles(void **state)
{
    (void)state;
    assert_chain_is(&small_gpu, "invert | transpose | invert", 100, 100,
                    "0: bands(1), source -> device, 100x100\n"
                    "1: bands(2), 0 -> host sink, 100x100\n");
    assert_chain_is(&small_gpu, "invert | transpose | invert", 300, 200,
                    "0: bands(1), source -> host, 300x200\n"
                    "1: tiles(1), 0 -> host, 200x300\n"
                    "2: bands(1), 1 -> host sink, 200x300\n");
    assert_chain_is(&small_gpu, SOBEL, 9000, 20, "0: tiles(1), source -> host sink, 9000x20\n");
}

static void a_step_on_the_cpu_never_gets_the_devices_memory(void **state)
{
    (void)state;
    gf_error err;
    const gf_shape shape = {9000, 2, GF_GRAY, GF_U8};
    gf_plan plan = gf_plan_start(shape);
    assert_ok(drip.plan(&plan, NULL, &err));
    const gf_task task = {&plan, {.image.shape = shape, .on_device = true}, .sink.on_device = true};
    assert_task_is(&gpu, &task, "0: whole(1), source -> device sink, 9000x2\n");
    assert_task_is(&small_gpu, &task,
                   "0: bands(0), source -> host, 9000x2\n"
                   "1: whole(1) on the CPU, 0 -> host, 9000x2\n"
                   "2: bands(0), 1 -> device sink, 9000x2\n");
    gf_plan_free(&plan);
}

static void taps_read_one_upload(void **state)
{
    (void)state;
    const gf_shape shape = {30, 20, GF_GRAY, GF_U8};
    trial trunk, branch;
    assert_true(trial_plan(&trunk, &(rng){1}, "invert | " SOBEL, shape) &&
                trial_plan(&branch, &(rng){1}, "transpose", shape));
    const gf_tap taps[] = {{0, .plan = &branch.plan}, {1, .plan = &branch.plan}};
    assert_task_is(
        &gpu, &(gf_task){&trunk.plan, .source.image.shape = shape, .taps = taps, .tap_count = 2},
        "0: bands(0), source -> device, 30x20\n"
        "1: bands(1), 0 -> host sink, 20x30\n"
        "2: bands(1), 0 -> device, 30x20\n"
        "3: bands(1), 2 -> host sink, 20x30\n"
        "4: bands(1), 2 -> host sink, 30x20\n");
    trial_free(&trunk);
    trial_free(&branch);
}

static void a_gpu_codes_a_large_jpeg_if_it_has_room(void **state)
{
    (void)state;
    gf_error err;
    const gf_shape shape = {1600, 1400, GF_GRAY, GF_U8};
    gf_view image = random_image(&(rng){1}, shape, TEXTURE_SMOOTH);
    assert_ok(write_image("in.jpg", &image, default_writing, 1000, &err));
    gf_reader *reader =
        gf_reader_open("in.jpg", &(gf_read_options){.max_pixels = 1 << 30, .threads = 1}, &err);
    gf_writer *writer = gf_writer_open("out.jpg", gf_output_format("out.jpg", NULL, &err),
                                       &default_writing, shape, &err);
    trial t;
    assert_true(reader && writer && trial_plan(&t, &(rng){1}, "invert", shape));
    const gf_task task = {&t.plan, {.reader = reader}, .sink.writer = writer};
    assert_task_is(&gpu, &task,
                   "0: decode(0), source -> device, 1600x1400\n"
                   "1: bands(1), 0 -> device, 1600x1400\n"
                   "2: encode(0), 1 -> file sink, 1600x1400\n");
    assert_task_is(&small_gpu, &task, "0: bands(1), source -> file sink, 1600x1400\n");
    trial_free(&t);
    gf_writer_close(writer);
    gf_reader_close(reader);
    gf_image_free(&image);
}

static atomic_llong rows_made;

static void count_rows(const gf_call *call)
{
    rows_made += call->out.bottom - call->out.top;
}

/* How often each row of each step is made, in a chain of such blurs. */
static double times_made(int length, int height, int threads)
{
    static const gf_kernels counting = {.cpu = {count_rows, count_rows, count_rows}};
    gf_error err;
    char text[4096] = "";
    for (int i = 0, used = 0; i < length; i++)
        used += snprintf(text + used, sizeof text - used, "%sgaussian --sigma 2 --border replicate",
                         i ? "|" : "");
    trial t;
    gf_context own;
    gf_view image;
    assert_true(trial_plan(&t, &(rng){1}, text, (gf_shape){4000, height, GF_RGB, GF_U8}));
    for (int i = 0; i < length; i++)
        t.plan.steps[i].kernels = &counting;
    rows_made = 0;
    assert_ok(gf_context_open(&own, threads, &err) && gf_image_alloc(&image, t.input, &err) &&
              gf_render(&own, own.cpu, &t.plan, (gf_source){.image = image},
                        (gf_sink){.image = image}, &(gf_times){0}, &err));
    gf_image_free(&image);
    gf_context_close(&own);
    trial_free(&t);
    return (double)rows_made / length / height;
}

static void work_grows_with_a_chains_length_and_no_faster(void **state)
{
    (void)state;
    static const int lengths[] = {5, 50, 100}, heights[] = {1000, 6000}, threads[] = {1, 2, 16};
    for (int i = 0; i < 18; i++) {
        const double times = times_made(lengths[i % 3], heights[i / 3 % 2], threads[i / 6]);
        if (times < 1 || times > 1.5)
            fail_test("%d blurs of %d rows on %d threads make each row %.2f times", lengths[i % 3],
                      heights[i / 3 % 2], threads[i / 6], times);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_share_a_pass_until_one_needs_all_its_input),
        cmocka_unit_test(what_exceeds_the_budget_waits_on_the_host_and_goes_in_tiles),
        cmocka_unit_test(a_step_on_the_cpu_never_gets_the_devices_memory),
        cmocka_unit_test(taps_read_one_upload),
        cmocka_unit_test(a_gpu_codes_a_large_jpeg_if_it_has_room),
        cmocka_unit_test(work_grows_with_a_chains_length_and_no_faster),
    };
    if (!gf_context_open(&context, 4, &(gf_error){0}))
        return EXIT_FAILURE;
    const int failed =
        cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
    gf_context_close(&context);
    return failed;
}
