/* Chains give the pixels of their steps run one by one, whatever the bands, threads and device. */
#include <stdio.h>
#include <unistd.h>

#include "device/budget.h"
#include "engine/exec/render.h"
#include "engine/session/load.h"
#include "engine/session/run_job.h"
#include "filters/point/point.h"
#include "tests/support/codec_oracles.h"
#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/jpeg_files.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"

typedef struct rig {
    char directory[64], input[96], output[96];
    gf_context context;
    rng r;
} rig;

static bool yes(void)
{
    return true;
}

static int set_up(void **state)
{
    gf_error err;
    rig *g = *state = calloc(1, sizeof *g);
    snprintf(g->directory, sizeof g->directory, "/tmp/gpufilter-engine-XXXXXX");
    assert_non_null(mkdtemp(g->directory));
    snprintf(g->input, sizeof g->input, "%s/in.npy", g->directory);
    snprintf(g->output, sizeof g->output, "%s/out.npy", g->directory);
    assert_ok(gf_context_open(&g->context, 4, &err));
    g->context.gpu_present = yes;
    g->context.open_gpu = stand_in_open;
    g->r.state = test_seed();
    stand_in_reset(-1);
    return 0;
}

static int tear_down(void **state)
{
    rig *g = *state;
    unlink(g->input);
    unlink(g->output);
    const int status = rmdir(g->directory); /* fails if anything was left behind */
    gf_context_close(&g->context);
    free(g);
    return status;
}

static const gf_input_options input_options = {.read = {.max_pixels = 1 << 30, .threads = 4}};

/* Saves noise as the rig's input, and loads it back, which makes every NaN alike. */
static gf_view make_input(rig *g, gf_shape shape)
{
    gf_error err;
    gf_view image;
    assert_ok(gf_image_alloc(&image, shape, &err));
    fill_random(&g->r, &image, random_int(&g->r, 0, TEXTURE_COUNT - 1));
    gf_writer *writer = gf_writer_open(g->input, gf_output_format(g->input, NULL, &err),
                                       &(gf_write_options){.threads = 1}, shape, &err);
    assert_ok(writer && gf_writer_write(writer, &image, &err) && gf_writer_commit(writer, &err));
    gf_writer_close(writer);
    gf_image_free(&image);
    assert_ok(gf_load_image(&g->context, g->input, &input_options, &image, &(gf_times){0}, &err));
    return image;
}

/* The plain way: one thread, one band and one step at a time, on the reference. */
static gf_view step_by_step(gf_plan *plan, gf_view image)
{
    gf_error err;
    gf_context serial;
    assert_ok(gf_context_open(&serial, 1, &err));
    serial.band_bytes = SIZE_MAX;
    gf_device *ref = gf_host_open(GF_TIER_REF, GF_ISA_BASELINE, &err);
    for (int i = 0; i < GF_MAX(plan->count, 1); i++) {
        gf_plan one = {.shape = plan->count ? plan->steps[i].out : plan->shape,
                       .steps = plan->count ? &plan->steps[i] : NULL,
                       .count = plan->count > 0};
        gf_view next;
        assert_ok(gf_render_image(&serial, ref, &one, (gf_source){.image = image}, &next,
                                  &(gf_times){0}, &err));
        if (i > 0)
            gf_image_free(&image);
        image = next;
    }
    gf_device_close(ref);
    gf_context_close(&serial);
    return image;
}

static void random_chain(rng *r, char *text, size_t size)
{
    int op_count = 0;
    while (gf_ops[op_count])
        op_count++;
    for (int stages = random_int(r, 1, 4), used = 0; stages > 0;) {
        const gf_op *op = gf_ops[random_int(r, 0, op_count - 1)];
        int examples = 0;
        while (op->examples[examples])
            examples++;
        if (op->generates && used > 0)
            continue;
        char stage[512];
        example_text(op, op->examples[random_int(r, 0, examples - 1)], stage, sizeof stage);
        used += snprintf(text + used, size - used, "%s%s", stage, --stages ? " | " : "");
    }
}

static bool affordable(const gf_plan *plan)
{
    double work = 0;
    for (const gf_step *step = plan->steps; step && step < plan->steps + plan->count; step++)
        work += (1.0 + step->halo + step->cost) * gf_row_samples(step->out) * step->out.height;
    return work < 1e6;
}

/* They judge whole plans, which step_by_step() takes apart. */
static void drop_checks(const gf_plan *plan)
{
    for (int i = 0; i < plan->count; i++) {
        free(plan->steps[i].check);
        plan->steps[i].check = NULL;
    }
}

static void check_chain(rig *g, gf_device *device, trial *t)
{
    gf_error err;
    drop_checks(&t->plan);
    gf_view input = t->input.height > 0 ? make_input(g, t->input) : (gf_view){0};
    gf_view expected = step_by_step(&t->plan, input), actual;

    assert_ok(gf_plan_fuse(&t->plan, &err));
    gf_reader *reader = NULL;
    if (input.data && random_int(&g->r, 0, 1))
        assert_ok(reader = gf_reader_open(g->input, &input_options.read, &err));
    g->context.band_bytes = random_int(&g->r, 0, 3) * 3000;
    if (!gf_render_image(&g->context, device, &t->plan, (gf_source){reader, input, false}, &actual,
                         &(gf_times){0}, &err))
        fail_test("%s, with a budget of %zu; %s", err.text, device->budget, t->name);
    assert_same_rows(&actual, &expected, device->model, t->name);

    gf_reader_close(reader);
    gf_image_free(&actual);
    gf_image_free(&expected);
    gf_image_free(&input);
}

static void check_chains(rig *g, gf_device *device)
{
    for (int done = 0; done < 100 * test_rounds(2);) {
        char text[2048];
        random_chain(&g->r, text, sizeof text);
        const gf_shape shape = {random_int(&g->r, 1, 70), random_int(&g->r, 1, 140),
                                random_int(&g->r, GF_GRAY, GF_RGBA),
                                random_int(&g->r, GF_U8, GF_F32)};
        trial t;
        if (trial_plan(&t, &g->r, text, shape) && affordable(&t.plan)) {
            check_chain(g, device, &t);
            done++;
        }
        trial_free(&t);
    }
}

static void chains_on_the_cpu(void **state)
{
    rig *g = *state;
    check_chains(g, g->context.cpu);
}

static void chains_on_the_stand_in(void **state)
{
    gf_error err;
    gf_device *device = stand_in_open(0, &err);
    check_chains(*state, device);
    gf_device_close(device);
    assert_int_equal(stand_in.live_blocks, 0);
    assert_int_equal(stand_in.live_streams, 0);
}

static void chains_on_the_gpu(void **state)
{
    if (!has_gpu())
        skip();
    gf_device *device = gpu_or_skip();
    check_chains(*state, device);
    gf_device_close(device);
}

/* A table and one window must fit, however small the tiles. */
static size_t least_budget(const gf_plan *plan, gf_tier tier)
{
    size_t least = 16 << 10, tables = 0; /* fused steps have all theirs together */
    for (const gf_step *step = plan->steps; step && step < plan->steps + plan->count; step++) {
        const int side = 3 * step->halo + (step->kernels->reads ? 0 : 64);
        const int shrink =
            GF_MAX(step->in.width / step->out.width, step->in.height / step->out.height);
        gf_shape window = step->in;
        window.width = GF_MIN(window.width, side + 8 * shrink + 8);
        window.height = GF_MIN(window.height, 3 * step->halo + 8 * shrink + 40);
        const size_t scratch = gf_step_scratch(step, tier, 1 + step->halo / 4);
        tables = step->table_size + (step->kernels == &gf_point_kernels ? tables : 0);
        least = GF_MAX(least, 2 * (tables + gf_stride(window) * window.height) + scratch);
    }
    return least;
}

/* Budgets from a tile of a few pixels up to whole images. */
static void check_budgeted(rig *g, gf_device *(*open)(int, gf_error *))
{
    for (int done = 0; done < 60 * test_rounds(2);) {
        gf_error err;
        char text[2048];
        random_chain(&g->r, text, sizeof text);
        const int wide = random_int(&g->r, 0, 3) == 0;
        const gf_shape shape = {
            random_int(&g->r, 1, wide ? 2000 : 120), random_int(&g->r, 1, wide ? 6 : 120),
            random_int(&g->r, GF_GRAY, GF_RGBA), random_int(&g->r, GF_U8, GF_F32)};
        trial t;
        if (trial_plan(&t, &g->r, text, shape) && affordable(&t.plan)) {
            gf_device *device = open(0, &err);
            assert_ok(device);
            const size_t least = least_budget(&t.plan, device->tier);
            assert_ok(device = gf_budget_open(device, least << random_int(&g->r, 0, 3), &err));
            check_chain(g, device, &t);
            gf_device_close(device);
            done++;
        }
        trial_free(&t);
    }
}

static void budgeted_chains_on_the_stand_in(void **state)
{
    check_budgeted(*state, stand_in_open);
    assert_int_equal(stand_in.live_blocks + stand_in.live_streams, 0);
}

static void budgeted_chains_on_the_gpu(void **state)
{
    if (!has_gpu())
        skip();
    check_budgeted(*state, gf_cuda_open);
}

/* One sample decides, so a row that is missed or that no result depends on changes the verdict. */
static void check_verdicts(rig *g, gf_device *(*open)(int, gf_error *), int cases_a_round)
{
    static const struct {
        const char *after;
        int first, step, end; /* the rows that matter */
    } cases[] = {
        {"invert", 0, 1, 150},
        {"box --radius 5 --border replicate", 0, 1, 150},
        {"transpose", 0, 1, 150},
        {"crop --area 9x70+0+60 --gravity northwest | transpose", 60, 1, 130},
        {"resize --size 9x30 --fit exact --filter nearest | equalize", 2, 5, 150},
    };
    for (int i = 0; i < cases_a_round * test_rounds(2); i++) {
        gf_error err;
        char text[128];
        const int k = i % GF_COUNT(cases), row = random_int(&g->r, 0, 149);
        const gf_shape shape = {random_int(&g->r, 0, 3) ? 40 : 3000, 150, GF_GRAY, GF_F32};
        gf_view input, result;
        assert_ok(gf_image_alloc(&input, shape, &err));
        fill_random(&g->r, &input, TEXTURE_SMOOTH);
        gf_store_value(gf_row(&input, row), random_int(&g->r, 0, shape.width - 1), GF_F32, 200);

        trial t;
        snprintf(text, sizeof text, "threshold --level 128 | convert --depth 8 | %s",
                 cases[k].after);
        assert_true(trial_plan(&t, &g->r, text, shape));
        gf_device *device = open(0, &err);
        if (device->remote && random_int(&g->r, 0, 1))
            assert_ok(device = gf_budget_open(device, 64 << 10, &err));
        g->context.band_bytes = random_int(&g->r, 0, 3) * 1000;
        const bool ok = gf_render_image(&g->context, device, &t.plan, (gf_source){.image = input},
                                        &result, &(gf_times){0}, &err);
        assert_true(ok || err.kind == GF_OFF_SCALE);
        assert_int_equal(ok, row >= cases[k].first && row < cases[k].end &&
                                 (row - cases[k].first) % cases[k].step == 0);
        gf_device_close(device);
        gf_image_free(&result);
        gf_image_free(&input);
        trial_free(&t);
    }
}

static gf_device *open_cpu(int index, gf_error *err)
{
    (void)index;
    return gf_host_open(GF_TIER_CPU, gf_cpu_isa(), err);
}

static void range_checks_see_the_same_rows_everywhere(void **state)
{
    check_verdicts(*state, open_cpu, 100);
    check_verdicts(*state, stand_in_open, 100);
    assert_int_equal(stand_in.live_blocks + stand_in.live_streams, 0);
    if (has_gpu())
        check_verdicts(*state, gf_cuda_open, 15);
}

static bool run_job(rig *g, const char *text, gf_device_kind kind, bool opencv, gf_report *report,
                    gf_error *err)
{
    gf_chain chain;
    gf_job job = {&chain,
                  g->input,
                  g->output,
                  .device = {.kind = kind},
                  .reading = input_options,
                  .writing = {.threads = 4}};
    job.reading.read.opencv = opencv;
    const bool ok = gf_chain_parse(&chain, text, err) && gf_run_job(&g->context, &job, report, err);
    gf_chain_free(&chain);
    return ok;
}

static void a_chain_crosses_the_bus_once(void **state)
{
    gf_error err;
    gf_report report;
    rig *g = *state;
    gf_view input = make_input(g, (gf_shape){50, 200, GF_RGB, GF_U8});
    g->context.band_bytes = 2000;
    assert_ok(run_job(g, "transpose | box --border wrap | gray | transpose | sobel", GF_CUDA, false,
                      &report, &err));
    assert_int_equal(stand_in.uploaded, 50 * 200 * 3);
    assert_int_equal(stand_in.downloaded, 50 * 200);
    gf_image_free(&input);
}

static void an_image_larger_than_the_budget_still_goes_through_the_gpu(void **state)
{
    static const char *const chains[] = {"transpose", "rotate --angle 180", "box --border wrap",
                                         "equalize", "sobel | rotate --angle 90 | sobel"};
    gf_error err;
    rig *g = *state;
    const gf_shape shape = {230, 200, GF_RGB, GF_U8};
    for (int i = 0; i < GF_COUNT(chains); i++) {
        trial t;
        stand_in_reset(-1);
        gf_device *device = gf_budget_open(stand_in_open(0, &err), 32 << 10, &err);
        assert_true(trial_plan(&t, &g->r, chains[i], shape));
        check_chain(g, device, &t);
        assert_in_range(stand_in.most_held, 1, 32 << 10);
        assert_true(stand_in.downloaded >= (long long)gf_row_bytes(shape) * shape.height);
        gf_device_close(device);
        trial_free(&t);
    }
}

static void a_budget_never_exceeds_the_card(void **state)
{
    (void)state;
    gf_error err;
    stand_in_reset(-1);
    gf_device *card = stand_in_open(0, &err);
    card->budget = 32 << 10;
    gf_device *device = gf_budget_open(card, 1 << 30, &err);
    assert_int_equal(device->budget, 32 << 10);
    gf_device_close(device);
}

static void opencv_bgr_is_uploaded_as_it_is(void **state)
{
    gf_error err;
    gf_report report;
    rig *g = *state;
    FILE *file = fopen(g->input, "w");
    assert_true(file && fputs("P6\n2 1\n255\nRGBrgb", file) >= 0 && fclose(file) == 0);
    if (!run_job(g, "transpose", GF_CUDA, true, &report, &err)) {
        assert_non_null(strstr(err.text, "module"));
        skip();
    }
    assert_int_equal(stand_in.uploaded_layout, GF_BGR);
    gf_view result;
    assert_ok(gf_load_image(&g->context, g->output, &input_options, &result, &(gf_times){0}, &err));
    assert_memory_equal(gf_row(&result, 0), "RGB", 3);
    assert_memory_equal(gf_row(&result, 1), "rgb", 3);
    gf_image_free(&result);
}

static void every_gpu_failure_is_an_error_that_leaves_nothing(void **state)
{
    gf_error err;
    gf_report report;
    rig *g = *state;
    gf_view input = make_input(g, (gf_shape){40, 40, GF_RGBA, GF_U8});
    char text[256];
    snprintf(text, sizeof text, "box | blend --with %s | transpose | sobel", g->input);
    g->context.band_bytes = 2000;
    int failures = 0;
    for (;; failures++) {
        stand_in_reset(failures);
        if (run_job(g, text, GF_CUDA, false, &report, &err))
            break;
        assert_non_null(strstr(err.text, "failed on demand"));
        assert_int_equal(stand_in.live_blocks + stand_in.live_streams, 0);
        assert_int_not_equal(access(g->output, F_OK), 0);
    }
    assert_true(failures > 20);
    gf_image_free(&input);
}

/* The rig's input is a grey square. Returns how many calls to the GPU could be made to fail. */
static int survive_every_failure(rig *g, const gf_view *input, gf_report *report)
{
    gf_error err;
    const gf_op heavy = {.name = "heavy", .plan = plan_heavy};
    gf_operation operation = {.op = &heavy};
    const gf_job job = {&(gf_chain){&operation, 1, {0}}, g->input, g->output,
                        .reading = input_options, .writing = {.threads = 4}};
    const int side = input->shape.width;
    int failures = 0;
    do {
        gf_view output;
        stand_in_reset(failures++);
        assert_ok(gf_run_job(&g->context, &job, report, &err));
        assert_int_equal(strncmp(report->usage.device, "cpu", 3) == 0,
                         report->warning.text[0] != '\0');
        assert_int_equal(stand_in.live_blocks + stand_in.live_streams, 0);
        assert_ok(
            gf_load_image(&g->context, g->output, &input_options, &output, &(gf_times){0}, &err));
        for (int i = 0; i < side * side; i++)
            assert_int_equal(gf_row(&output, i / side)[i % side],
                             gf_row(input, i % side)[i / side]);
        gf_image_free(&output);
    } while (report->warning.text[0]);
    return failures;
}

static void auto_takes_the_gpu_for_heavy_work_and_survives_its_failure(void **state)
{
    gf_error err;
    gf_report report;
    rig *g = *state;
    gf_view input = make_input(g, (gf_shape){30, 30, GF_GRAY, GF_U8});
    assert_ok(run_job(g, "sobel", GF_AUTO, false, &report, &err));
    assert_int_equal(stand_in.calls, 0);
    assert_true(survive_every_failure(g, &input, &report) > 5);
    gf_image_free(&input);
}

static void auto_streams_a_large_image_and_starts_again_if_the_gpu_fails(void **state)
{
    ((rig *)*state)->context.most_held_bytes = 0;
    auto_takes_the_gpu_for_heavy_work_and_survives_its_failure(state);
}

static void auto_decodes_a_jpeg_on_the_gpu_and_starts_again_if_that_fails(void **state)
{
    gf_error err;
    gf_report report;
    rig *g = *state;
    gf_buffer file =
        encode_noise(&g->r, (gf_shape){40, 40, GF_GRAY, GF_U8}, (recipe){.quality = 90, 1, 1});
    save_bytes(g->input, file.data, file.size);
    gf_view input;
    assert_ok(libjpeg_decode(file, 1, &input, &err));
    g->context.least_offload_bytes = 0;
    assert_true(survive_every_failure(g, &input, &report) > 10);
    assert_true(report.usage.gpu_decoded);
    gf_image_free(&input);
    gf_buffer_free(&file);
}

/* A tenth of a second a frame: too little to start a GPU for one. */
static bool plan_middling(gf_plan *plan, const gf_value *values, gf_error *err)
{
    if (!plan_heavy(plan, values, err))
        return false;
    plan->steps[plan->count - 1].cost = 1e6f;
    return true;
}

static void auto_moves_a_stream_to_the_gpu_and_survives_its_failure(void **state)
{
    enum { FRAMES = 9, SIDE = 20 };
    gf_error err;
    gf_report report;
    rig *g = *state;
    uint8_t frames[FRAMES][SIDE][SIDE], results[FRAMES + 1][SIDE][SIDE];
    for (size_t i = 0; i < sizeof frames; i++)
        ((uint8_t *)frames)[i] = (uint8_t)random_bits(&g->r);
    FILE *file = fopen(g->input, "w");
    assert_true(file && fwrite(frames, sizeof frames, 1, file) == 1 && fclose(file) == 0);

    const gf_op middling = {.name = "middling", .plan = plan_middling};
    gf_operation operation = {.op = &middling};
    gf_job job = {
        &(gf_chain){&operation, 1, {0}}, g->input, g->output, "raw", .reading = input_options,
        .writing = {.threads = 4}};
    job.reading.read.raw = "20x20:gray";
    int failures = 0;
    do {
        stand_in_reset(failures++);
        assert_ok(gf_run_job(&g->context, &job, &report, &err));
        assert_true((file = fopen(g->output, "r")) != NULL);
        assert_int_equal(fread(results, 1, sizeof results, file), sizeof frames);
        fclose(file);
        for (int i = 0; i < FRAMES * SIDE * SIDE; i++) {
            const int frame = i / (SIDE * SIDE), y = i / SIDE % SIDE, x = i % SIDE;
            assert_int_equal(results[frame][y][x], frames[frame][x][y]);
        }
        assert_int_equal(stand_in.live_blocks + stand_in.live_streams, 0);
    } while (report.warning.text[0]);
    assert_in_range(stand_in.uploaded / (SIDE * SIDE), 2, FRAMES - 2);
    assert_int_equal(stand_in.opened, 1);
    assert_true(stand_in.allocations <= 4); /* every frame has the same buffers */
}

static bool estimate_favours_the_gpu(const char *text)
{
    gf_error err;
    gf_chain chain;
    gf_plan plan = gf_plan_start((gf_shape){0});
    assert_ok(gf_chain_parse(&chain, text, &err) && gf_chain_plan(&chain, &plan, &err));
    gf_context context;
    assert_ok(gf_context_open(&context, 16, &err));
    const gf_estimate estimate =
        gf_estimate_task(&context, &(gf_task){.plan = &plan}, GF_ONE_IMAGE);
    gf_context_close(&context);
    gf_plan_free(&plan);
    gf_chain_free(&chain);
    return estimate.gpu + estimate.start < estimate.cpu;
}

static void the_estimate_knows_that_orbits_escape(void **state)
{
    (void)state;
    assert_true(estimate_favours_the_gpu("field 'mandelbrot(x, y, 99999)' --x -.4:0 --y 0:.4"));
    assert_false(estimate_favours_the_gpu("field 'mandelbrot(x, y, 99999)' --x .5:1 --y 0:.4"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(chains_on_the_cpu),
        TEST(chains_on_the_stand_in),
        TEST(chains_on_the_gpu),
        TEST(budgeted_chains_on_the_stand_in),
        TEST(budgeted_chains_on_the_gpu),
        TEST(an_image_larger_than_the_budget_still_goes_through_the_gpu),
        TEST(range_checks_see_the_same_rows_everywhere),
        TEST(a_budget_never_exceeds_the_card),
        TEST(the_estimate_knows_that_orbits_escape),
        TEST(a_chain_crosses_the_bus_once),
        TEST(opencv_bgr_is_uploaded_as_it_is),
        TEST(auto_moves_a_stream_to_the_gpu_and_survives_its_failure),
        TEST(auto_streams_a_large_image_and_starts_again_if_the_gpu_fails),
        TEST(auto_decodes_a_jpeg_on_the_gpu_and_starts_again_if_that_fails),
        TEST(every_gpu_failure_is_an_error_that_leaves_nothing),
        TEST(auto_takes_the_gpu_for_heavy_work_and_survives_its_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
