/* Jobs and tasks of every form, on the CPU and on stand-in GPUs with much and with little memory.
 */
#include <unistd.h>

#include "engine/exec/render.h"
#include "engine/session/run_job.h"
#include "filters/point/point.h"
#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/harness.h"
#include "tests/support/operations.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"
#include "workflows/verify/verify.h"

enum { WIDTH = 150, HEIGHT = 90, MARGIN = 7, SMALL_MEMORY = 24 << 10 };

static const gf_choice devices[] = {
    {.kind = GF_CPU}, {.kind = GF_REF}, {.kind = GF_CUDA}, {GF_CUDA, .memory = SMALL_MEMORY}};

static gf_context context;
static gf_view input; /* also in in.png; noise below 200, between black margins */

static uint8_t *at(const gf_view *image, int x, int y)
{
    return gf_row(image, y) + x;
}

static gf_view blank(int width, int height)
{
    gf_error err;
    gf_view image;
    assert_ok(gf_image_alloc(&image, (gf_shape){width, height, GF_GRAY, GF_U8}, &err));
    memset(image.data, 0, image.stride * height);
    return image;
}

#define FOR_PIXELS(image)                                                                          \
    for (int y = 0; y < (image).shape.height; y++)                                                 \
        for (int x = 0; x < (image).shape.width; x++)

static bool yes(void)
{
    return true;
}

static int one_gpu(gf_error *err)
{
    (void)err;
    return 1;
}

static int set_up(void **state)
{
    gf_error err;
    rng r = {test_seed()};
    assert_int_equal(enter_scratch_directory(state), 0);
    input = blank(WIDTH, HEIGHT);
    FOR_PIXELS (input)
        *at(&input, x, y) = y < MARGIN || y >= HEIGHT - MARGIN ? 0 : random_int(&r, 1, 199);
    assert_ok(gf_context_open(&context, 3, &err) &&
              write_image("in.png", &input, default_writing, 1000, &err));
    context.gpu_present = yes;
    context.count_gpus = one_gpu;
    context.open_gpu = stand_in_open;
    context.band_bytes = 2000;
    stand_in_reset(-1);
    return 0;
}

static int tear_down(void **state)
{
    gf_image_free(&input);
    gf_context_close(&context);
    return leave_scratch_directory(state) | stand_in.live_blocks | stand_in.live_streams;
}

/* Each `transpose` in the text stands for the next of the given operations, while there are any. */
static gf_chain chain_of(const char *text, const gf_op *const *ops)
{
    gf_error err;
    gf_chain chain;
    assert_ok(gf_chain_parse(&chain, text, &err));
    for (int i = 0; i < chain.count && ops && *ops; i++)
        if (chain.operations[i].op == gf_find_op("transpose"))
            chain.operations[i].op = *ops++;
    return chain;
}

#define OPS(...) ((const gf_op *const[]){__VA_ARGS__, NULL})

static gf_job job_of(gf_chain *chain, gf_choice device)
{
    return (gf_job){chain,
                    "in.png",
                    "out.png",
                    .device = device,
                    .reading.read = {.max_pixels = 1 << 30, .threads = 3},
                    .writing = default_writing};
}

/* Takes over the chain and the image. */
static void assert_gives(gf_chain chain, gf_view expected)
{
    for (int i = 0; i < GF_COUNT(devices); i++) {
        gf_error err;
        gf_report report;
        const gf_job job = job_of(&chain, devices[i]);
        stand_in_reset(-1);
        assert_ok(gf_run_job(&context, &job, &report, &err));
        assert_reads_as("out.png", (reading){0}, &expected);
        assert_int_equal(stand_in.runs[0] > 0, devices[i].kind == GF_CUDA);
        assert_true(!devices[i].memory || stand_in.most_held <= SMALL_MEMORY / 2);
    }
    gf_chain_free(&chain);
    gf_image_free(&expected);
}

static gf_view trimmed_and_inverted(void)
{
    gf_view expected = blank(WIDTH, HEIGHT - 2 * MARGIN);
    FOR_PIXELS (expected)
        *at(&expected, x, y) = 255 - *at(&input, x, y + MARGIN);
    return expected;
}

static void a_size_may_depend_on_the_pixels(void **state)
{
    (void)state;
    assert_gives(chain_of("transpose | invert", OPS(&trim_rows)), trimmed_and_inverted());
    assert_gives(chain_of("invert | invert | transpose | mix --with in.png --weights 1,0 | "
                          "transpose | transpose | invert",
                          OPS(&copy_compiled, &trim_rows, &trim_rows)),
                 trimmed_and_inverted());
}

/* The black margins become white before the first inspection, and black again before the second. */
static void each_segment_runs_once_and_the_writer_opens_after_them(void **state)
{
    (void)state;
    gf_error err;
    gf_report report;
    gf_chain chain =
        chain_of("invert | transpose | invert | transpose", OPS(&trim_rows, &trim_rows));
    gf_job job = job_of(&chain, (gf_choice){.kind = GF_CUDA});
    job.output = "missing/out.png";
    context.band_bytes = SIZE_MAX;
    assert_fails_with(gf_run_job(&context, &job, &report, &err), "missing/out.png: No such file");
    assert_int_equal(report.written.height, HEIGHT - 2 * MARGIN);
    assert_int_equal(stand_in.runs[0], 5); /* invert, peaks, crop and invert, peaks */

    gf_plan plan = gf_plan_start(input.shape);
    assert_fails_with(gf_chain_plan(&chain, &plan, &err),
                      "trim-rows: its result depends on the pixels");
    gf_plan_free(&plan);
    gf_chain_free(&chain);
}

static void an_inspection_survives_every_failure_of_the_gpu(void **state)
{
    (void)state;
    gf_error err;
    gf_report report;
    const gf_op heavy = {.name = "heavy", .plan = plan_heavy};
    gf_chain chain =
        chain_of("transpose | transpose | transpose | invert", OPS(&heavy, &heavy, &trim_rows));
    gf_view expected = trimmed_and_inverted();
    const gf_job job = job_of(&chain, (gf_choice){.kind = GF_AUTO});
    context.band_bytes = SIZE_MAX;
    int failures = 0;
    do {
        stand_in_reset(failures++);
        assert_ok(gf_run_job(&context, &job, &report, &err));
        assert_reads_as("out.png", (reading){0}, &expected);
    } while (report.warning.text[0]);
    assert_true(failures > 15);
    gf_chain_free(&chain);
    gf_image_free(&expected);
}

static void count_agreement(void *arg, const gf_device_result *result)
{
    *(int *)arg += result->differing == 0;
}

static void verify_takes_such_operations_too(void **state)
{
    (void)state;
    gf_error err;
    gf_chain chain = chain_of("invert | invert | transpose | transpose", OPS(&trim_rows, &drip));
    const gf_job job = job_of(&chain, devices[0]);
    int agreeing = 0;
    assert_ok(
        gf_verify(&context, &chain, "in.png", &job.reading, count_agreement, &agreeing, &err));
    assert_int_equal(agreeing, 3);
    assert_true(stand_in.runs[0] > 0);
    gf_chain_free(&chain);
}

static void a_table_may_depend_on_the_pixels(void **state)
{
    (void)state;
    gf_view expected = blank(WIDTH, HEIGHT - 2 * MARGIN);
    int peak = 0;
    for (int x = 0; x < WIDTH; x++)
        peak = GF_MAX(peak, 255 - *at(&input, x, MARGIN));
    FOR_PIXELS (expected)
        *at(&expected, x, y) = GF_MAX(255 - *at(&input, x, y + MARGIN) - peak, 0);
    assert_gives(chain_of("crop --area 150x76+0+7 | invert | transpose", OPS(&darken_by_top)),
                 expected);
}

static void a_step_may_take_the_whole_image_and_may_fail(void **state)
{
    (void)state;
    gf_view expected = blank(WIDTH, HEIGHT);
    FOR_PIXELS (expected)
        *at(&expected, x, y) = GF_MIN(255 - *at(&input, x, y), y ? *at(&expected, x, y - 1) : 255);
    assert_gives(chain_of("transpose | invert", OPS(&drip)), expected);

    gf_chain chain = chain_of("invert | transpose", OPS(&drip));
    assert_int_equal(unlink("out.png"), 0);
    for (int i = 0; i < GF_COUNT(devices); i++) {
        gf_error err;
        const gf_job job = job_of(&chain, devices[i]);
        assert_fails_with(gf_run_job(&context, &job, &(gf_report){0}, &err), "it dripped white");
        assert_int_not_equal(access("out.png", F_OK), 0);
    }
    gf_chain_free(&chain);
}

/* The third doubling has rows too long for the small GPU, so it goes in tiles. */
static void a_step_names_its_own_input_rectangle(void **state)
{
    (void)state;
    gf_view expected = blank(8 * (WIDTH - 1), 8 * 9);
    FOR_PIXELS (expected)
        *at(&expected, x, y) = *at(&input, x / 8, y / 8 + 20);
    assert_gives(chain_of("crop --area 149x9+0+20 | transpose | transpose | transpose",
                          OPS(&double_size, &double_size, &double_size)),
                 expected);
}

static void the_registrys_tests_take_such_operations_too(void **state)
{
    (void)state;
    gf_error err;
    trial t;
    rng r = {test_seed()};
    gf_device *both[] = {context.cpu, stand_in_open(0, &err)};
    assert_true(trial_plan(&t, &r, "invert", input.shape));
    assert_ok(trim_rows.plan(&t.plan, NULL, &err) && drip.plan(&t.plan, NULL, &err));
    for (int round = 0; round < 10; round++)
        check_step(both, 2, &r, &t.plan.steps[t.plan.count - 1], NULL, t.name);
    assert_true(stand_in.runs[0] > 0);
    gf_device_close(both[1]);
    trial_free(&t);
}

static void transfer(gf_device *gpu, gf_source source, gf_sink sink)
{
    gf_error err;
    gf_plan plan = gf_plan_start(source.image.shape);
    assert_ok(gf_render(&context, gpu, &plan, source, sink, &(gf_times){0}, &err));
}

/* Every pair of host and device. With rows too long for the GPU, the CPU runs the step. */
static void check_ends_in_memory(const gf_op *op, int width, size_t memory)
{
    gf_error err;
    gf_session session;
    gf_chain chain = op ? chain_of("transpose", OPS(op)) : (gf_chain){0};
    gf_view image = random_image(&(rng){1}, (gf_shape){width, 2, GF_GRAY, GF_U8}, TEXTURE_NOISE),
            ends[2];
    assert_ok(gf_session_open(&session, &context, (gf_choice){GF_CUDA, .memory = memory},
                              GF_MANY_IMAGES, &err) &&
              gf_session_start(&session, true, &err));
    gf_device *gpu = gf_session_device(&session);
    assert_ok(gf_device_image_alloc(gpu, &ends[0], image.shape, &err) &&
              gf_device_image_alloc(gpu, &ends[1], image.shape, &err));
    transfer(gpu, (gf_source){.image = image}, (gf_sink){.image = ends[0], .on_device = true});
    for (int i = 0; i < 4; i++) {
        gf_view result = blank(width, 2);
        transfer(gpu, (gf_source){.image = result}, (gf_sink){.image = ends[1], .on_device = true});
        gf_sink sink = {.image = i / 2 ? ends[1] : result, .on_device = i / 2};
        gf_job job = job_of(&chain, session.choice);
        job.input = NULL;
        job.image = (gf_source){.image = i % 2 ? ends[0] : image, .on_device = i % 2};
        job.result.sink = &sink;
        job.session = &session;
        assert_ok(gf_run_job(&context, &job, &(gf_report){0}, &err));
        if (sink.on_device)
            transfer(gpu, (gf_source){.image = ends[1], .on_device = true},
                     (gf_sink){.image = result});
        assert_true(same_pixels(&result, &image));
        gf_image_free(&result);
    }
    gf_device_image_free(gpu, &ends[0]);
    gf_device_image_free(gpu, &ends[1]);
    gf_session_close(&session);
    gf_image_free(&image);
    gf_chain_free(&chain);
}

static void sources_and_sinks_may_be_in_either_memory(void **state)
{
    (void)state;
    check_ends_in_memory(NULL, 50, 0);
    check_ends_in_memory(&copy_without_tiles, 50, 0);
    stand_in_reset(-1);
    check_ends_in_memory(&copy_without_tiles, 9000, 96 << 10);
    assert_int_equal(stand_in.runs[0], 0);
}

static void files_may_be_in_memory(void **state)
{
    (void)state;
    static const char *const formats[] = {"png", "jpeg", "tiff", "npy"};
    gf_chain chain = chain_of("sobel", NULL);
    gf_buffer file = load_bytes("in.png"), written = {0};
    for (int i = 0; i < GF_COUNT(formats); i++) {
        gf_error err;
        gf_job job = job_of(&chain, devices[i]);
        job.format = formats[i];
        assert_ok(gf_run_job(&context, &job, &(gf_report){0}, &err));
        gf_buffer expected = load_bytes("out.png");
        job.input = job.output = "nowhere";
        job.input_bytes = &file;
        job.writing.memory = &written;
        assert_ok(gf_run_job(&context, &job, &(gf_report){0}, &err));
        assert_int_equal(written.size, expected.size);
        assert_memory_equal(written.data, expected.data, expected.size);
        assert_int_not_equal(access("nowhere", F_OK), 0);
        job.input_bytes = &(gf_buffer){file.data, file.size / 2, 0};
        assert_fails_with(gf_run_job(&context, &job, &(gf_report){0}, &err),
                          "nowhere: the file is cut off");
        gf_buffer_free(&expected);
    }
    gf_buffer_free(&file);
    gf_buffer_free(&written);
    gf_chain_free(&chain);
}

static void a_jpeg_is_decoded_small_and_on_the_gpu_on_its_way_to_memory(void **state)
{
    (void)state;
    gf_error err;
    gf_report report;
    gf_chain chain = chain_of("thumbnail --size 30", NULL);
    assert_ok(write_image("in.jpg", &input, default_writing, 1000, &err));
    gf_job job = job_of(&chain, devices[0]);
    job.input = "in.jpg";
    assert_ok(gf_run_job(&context, &job, &report, &err));

    gf_sink sink = {0};
    job.result.sink = &sink;
    job.device = devices[2];
    context.least_offload_bytes = 0;
    assert_ok(gf_run_job(&context, &job, &report, &err));
    assert_true(report.usage.gpu_decoded);
    assert_reads_as("out.png", (reading){0}, &sink.image);
    gf_image_free(&sink.image);
    gf_chain_free(&chain);
}

/* invert, a tap to a file; invert, a transposing tap to memory; invert, to a file. */
static void check_taps(gf_choice device)
{
    gf_error err;
    gf_plan trunk = gf_plan_start(input.shape), plain = trunk, turning = trunk;
    gf_view turned = blank(HEIGHT, WIDTH), inverted = blank(WIDTH, HEIGHT);
    for (int i = 0; i < 3; i++) {
        trunk.sealed = trunk.count;
        assert_ok(gf_find_op("invert")->plan(&trunk, NULL, &err) && gf_plan_fuse(&trunk, &err));
    }
    const gf_format *png = gf_output_format("a.png", NULL, &err);
    gf_writer *first = gf_writer_open("a.png", png, &default_writing, input.shape, &err);
    gf_writer *last = gf_writer_open("b.png", png, &default_writing, input.shape, &err);
    gf_reader *reader =
        gf_reader_open("in.png", &(gf_read_options){.max_pixels = 1 << 30, .threads = 3}, &err);
    const gf_tap taps[] = {{1, &plain, {.writer = first}}, {2, &turning, {.image = turned}}};
    gf_session session;
    stand_in_reset(-1);
    assert_ok(first && last && reader && gf_find_op("transpose")->plan(&turning, NULL, &err) &&
              gf_session_open(&session, &context, device, GF_ONE_IMAGE, &err) &&
              gf_run(&session, &context,
                     &(gf_task){&trunk, {.reader = reader}, {.writer = last}, taps, .tap_count = 2},
                     &(gf_usage){0}, &err) &&
              gf_writer_commit(first, &err) && gf_writer_commit(last, &err));
    FOR_PIXELS (input) {
        *at(&inverted, x, y) = 255 - *at(&input, x, y);
        assert_int_equal(*at(&turned, y, x), *at(&input, x, y));
    }
    assert_reads_as("a.png", (reading){0}, &inverted);
    assert_reads_as("b.png", (reading){0}, &inverted);
    if (device.kind == GF_CUDA && !device.memory)
        assert_int_equal(stand_in.uploaded, WIDTH * HEIGHT);
    gf_session_close(&session);
    gf_reader_close(reader);
    gf_writer_close(first);
    gf_writer_close(last);
    gf_image_free(&turned);
    gf_image_free(&inverted);
    gf_plan_free(&turning);
    gf_plan_free(&trunk);
}

static void one_decode_serves_several_sinks(void **state)
{
    (void)state;
    for (int i = 0; i < GF_COUNT(devices); i++)
        check_taps(devices[i]);
    context.least_offload_bytes = 0; /* so that the GPU encodes both files */
    check_taps(devices[2]);
}

enum { REPEATS = 40 };

static void assert_compiled_once(void)
{
    stand_in_compiles_from = 0;
    assert_int_equal(stand_in.prepared, 1);
    assert_int_equal(stand_in.runs[0], REPEATS);
    assert_in_range(stand_in.prepared_runs, REPEATS - 20, REPEATS - 9);
}

static void a_kernel_is_compiled_once_many_jobs_have_repaid_it(void **state)
{
    (void)state;
    gf_error err;
    gf_session session;
    gf_chain chain = chain_of("transpose", OPS(&copy_compiled));
    gf_job job = job_of(&chain, devices[2]);
    job.session = &session;
    context.band_bytes = SIZE_MAX;
    stand_in_compiles_from = 10 * WIDTH * HEIGHT;
    assert_ok(gf_session_open(&session, &context, job.device, GF_MANY_IMAGES, &err));
    for (int i = 0; i < REPEATS; i++)
        assert_ok(gf_run_job(&context, &job, &(gf_report){0}, &err));
    assert_compiled_once();
    gf_session_close(&session);
    gf_chain_free(&chain);
}

static void a_kernel_is_compiled_once_many_frames_have_repaid_it(void **state)
{
    (void)state;
    gf_error err;
    static const uint8_t frames[REPEATS][20][20];
    save_bytes("in.raw", frames, sizeof frames);
    gf_chain chain = chain_of("transpose", OPS(&copy_compiled));
    gf_job job = job_of(&chain, devices[2]);
    job.input = "in.raw";
    job.format = "raw";
    job.reading.read.raw = "20x20:gray";
    stand_in_compiles_from = 10 * sizeof *frames;
    assert_ok(gf_run_job(&context, &job, &(gf_report){0}, &err));
    assert_compiled_once();
    gf_chain_free(&chain);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_size_may_depend_on_the_pixels),
        TEST(each_segment_runs_once_and_the_writer_opens_after_them),
        TEST(an_inspection_survives_every_failure_of_the_gpu),
        TEST(verify_takes_such_operations_too),
        TEST(a_table_may_depend_on_the_pixels),
        TEST(a_step_may_take_the_whole_image_and_may_fail),
        TEST(a_step_names_its_own_input_rectangle),
        TEST(the_registrys_tests_take_such_operations_too),
        TEST(sources_and_sinks_may_be_in_either_memory),
        TEST(files_may_be_in_memory),
        TEST(a_jpeg_is_decoded_small_and_on_the_gpu_on_its_way_to_memory),
        TEST(one_decode_serves_several_sinks),
        TEST(a_kernel_is_compiled_once_many_jobs_have_repaid_it),
        TEST(a_kernel_is_compiled_once_many_frames_have_repaid_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
