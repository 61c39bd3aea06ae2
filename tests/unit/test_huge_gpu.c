/*
 * Every operation on an image of more than 2^31 bytes, whole, so that offsets pass 32 bits inside a
 * kernel. It needs 16 GB on the host and on the GPU, so it runs only with GPUFILTER_TEST_HUGE=1.
 */
#include <stdio.h>

#include "engine/exec/pass.h"
#include "engine/exec/render.h"
#include "filters/stats/stats.h"
#include "tests/support/gpu.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"

typedef struct rig {
    gf_context banded, whole;
    gf_device *gpu;
    gf_view input, uploaded;
} rig;

static bool fill_row(void *arg, int y, int worker, gf_error *err)
{
    (void)worker, (void)err;
    const gf_view row = gf_band(arg, y, y + 1);
    fill_random(&(rng){test_seed() << 32 | y}, &row, TEXTURE_SMOOTH);
    return true;
}

static void transfer(rig *r, gf_source source, gf_sink sink)
{
    gf_error err;
    const gf_pass pass = {&r->banded, r->gpu, source, sink, NULL, 0, NULL};
    assert_ok(gf_pass_run(&pass, &(gf_times){0}, &err));
}

typedef struct inspection {
    gf_inspector inspector; /* first, since its run() gets its address */
    rig *r;
} inspection;

static bool inspect(gf_inspector *inspector, gf_plan *analysis, gf_view *result, gf_error *err)
{
    rig *r = ((inspection *)inspector)->r;
    return gf_render_image(&r->whole, r->gpu, analysis,
                           (gf_source){.image = r->uploaded, .on_device = true}, result,
                           &(gf_times){0}, err);
}

static void compare(rig *r, gf_plan *plan, const char *text)
{
    gf_error err;
    gf_times times = {0};
    gf_view expected, on_gpu, actual;
    assert_ok(gf_render_image(&r->banded, r->banded.cpu, plan, (gf_source){.image = r->input},
                              &expected, &times, &err));
    assert_ok(gf_device_image_alloc(r->gpu, &on_gpu, plan->shape, &err));
    assert_ok(gf_render(&r->whole, r->gpu, plan,
                        (gf_source){.image = r->uploaded, .on_device = true},
                        (gf_sink){.image = on_gpu, .on_device = true}, &times, &err));
    assert_ok(gf_image_alloc(&actual, plan->shape, &err));
    transfer(r, (gf_source){.image = on_gpu, .on_device = true}, (gf_sink){.image = actual});
    assert_same_rows(&actual, &expected, r->gpu->model, text);
    printf("same: %s\n", text);
    gf_image_free(&actual);
    gf_device_image_free(r->gpu, &on_gpu);
    gf_image_free(&expected);
}

/* False if the example does not suit so large an image. */
static bool check(rig *r, const gf_op *op, const char *example)
{
    gf_error err;
    char text[512];
    gf_chain chain;
    example_text(op, example, text, sizeof text);
    assert_ok(gf_chain_parse(&chain, text, &err));
    chain.operations[0].second = r->input;
    gf_plan plan = gf_plan_start(r->input.shape);
    inspection input = {{inspect, .shape = r->input.shape}, r};
    plan.inspector = &input.inspector;
    const bool planned = gf_chain_plan(&chain, &plan, &err);
    if (planned)
        compare(r, &plan, text);
    gf_stats_free(&input.inspector.stats);
    gf_plan_free(&plan);
    chain.operations[0].second.data = NULL;
    gf_chain_free(&chain);
    return planned;
}

static void offsets_pass_32_bits(void **state)
{
    gf_error err;
    rig *r = *state;
    const gf_shape shape = {27001, 27003, GF_RGB, GF_U8};
    assert_ok(gf_context_open(&r->banded, 0, &err) && gf_image_alloc(&r->input, shape, &err) &&
              gf_pool_run(r->banded.pool, shape.height, 64, fill_row, &r->input, &err) &&
              gf_device_image_alloc(r->gpu, &r->uploaded, shape, &err));
    r->whole = r->banded;
    r->whole.band_bytes = SIZE_MAX;
    transfer(r, (gf_source){.image = r->input}, (gf_sink){.image = r->uploaded, .on_device = true});
    for (const gf_op *const *op = gf_ops; *op; op++)
        for (int i = 0; op_selected(*op) && !(*op)->generates && !check(r, *op, (*op)->examples[i]);
             i++)
            assert_non_null((*op)->examples[i + 1]);
    gf_device_image_free(r->gpu, &r->uploaded);
    gf_image_free(&r->input);
    gf_context_close(&r->banded);
}

int main(void)
{
    if (!getenv("GPUFILTER_TEST_HUGE")) {
        puts("skipped: GPUFILTER_TEST_HUGE is not set");
        return EXIT_SKIPPED;
    }
    rig r = {.gpu = gpu_or_skip()};
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(offsets_pass_32_bits, &r)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    gf_device_close(r.gpu);
    return failed;
}
