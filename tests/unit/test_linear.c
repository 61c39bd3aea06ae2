/* What the command line cannot show of the linear filters. */
#include <pthread.h>
#include <stdio.h>

#include "engine/exec/render.h"
#include "filters/linear/linear.h"
#include "tests/support/kernel_rules.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"

static const gf_linear_args *plan_one(trial *t, const char *text, gf_shape shape)
{
    assert_true(trial_plan(t, &(rng){test_seed()}, text, shape));
    assert_int_equal(t->plan.count, 1);
    return t->plan.steps[0].args;
}

/* Opaque images equal those without alpha only because of this. */
static void gaussian_weights_add_up_to_exactly_1(void **state)
{
    (void)state;
    rng r = {test_seed()};
    for (int i = 0; i < 20000; i++) {
        char text[64];
        snprintf(text, sizeof text, "%s --sigma %.4f", i % 2 ? "gaussian" : "sharpen",
                 random_int(&r, 0, i % 50 < 2 ? 10000000 : 40000) / 1e4);
        trial t;
        const gf_linear_args *args = plan_one(&t, text, (gf_shape){9, 9, GF_RGBA, i % 3});
        const void *table = t.plan.steps[0].table;
        double total = 0;
        for (int k = 0; k < args->column_taps; k++)
            total = args->precise ? total + ((const double *)table)[k]
                                  : (float)total + ((const float *)table)[k];
        if (total != 1)
            fail_test("the sum misses 1 by %g; %s", total - 1, t.name);
        trial_free(&t);
    }
}

static void separable_kernels_are_found(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        bool separable;
    } cases[] = {
        {"convolve --kernel '1/9,1/9,1/9;1/9,1/9,1/9;1/9,1/9,1/9'", true},
        {"convolve --kernel '-1,0,1;-2,0,2;-1,0,1'", true},
        {"convolve --kernel '.03,.07,.1;0,0,0;.09,.21,.3' --divisor 7", true},
        {"convolve --kernel '0,0,0;0,0,0;0,0,0'", true},
        {"convolve --kernel '1,2,1;2,4,2;1,2,1.001'", false},
        {"convolve --kernel '0,1,0;1,-4,1;0,1,0'", false},
    };
    for (int i = 0; i < GF_COUNT(cases) * GF_DEPTH_COUNT; i++) {
        trial t;
        const gf_shape shape = {9, 9, GF_RGB, i % GF_DEPTH_COUNT};
        const gf_linear_args *args = plan_one(&t, cases[i / GF_DEPTH_COUNT].text, shape);
        assert_int_equal(args->grid_height, cases[i / GF_DEPTH_COUNT].separable ? 1 : 3);
        trial_free(&t);
    }
}

static void mutated_kernels_keep_the_rules(void **state)
{
    (void)state;
    static const char *const seeds[] = {"1/9,1/9,1/9;1/9,1/9,1/9;1/9,1/9,1/9",
                                        "\xEF\xBB\xBF# edges\r\n-1\t0\t1\r\n\r\n-2 0 2\r\n-1 0 1",
                                        "0.5;\"1\";.5\n1e-3;2;1\n0;0;0\n"};
    static const char letters[] = "0123456789,;./-+e \t\r\n#\"\0\x1B\xE2\xFF\xFE";
    enum { ROUNDS = 30000 };
    rng r = {test_seed()};
    int accepted_count = 0;
    for (int i = 0; i < ROUNDS; i++) {
        char text[64];
        const int length = snprintf(text, sizeof text, "%s", seeds[i % GF_COUNT(seeds)]);
        for (int edits = random_int(&r, 0, 3); edits > 0; edits--)
            text[random_int(&r, 0, length - 1)] = letters[random_int(&r, 0, sizeof letters - 2)];
        gf_error err;
        bool accepted;
        assert_ok(
            check_kernel_text(text, i % 5 ? length : random_int(&r, 0, length), &accepted, &err));
        accepted_count += accepted;
    }
    assert_in_range(accepted_count, ROUNDS / 5, ROUNDS * 4 / 5);
}

/* A thread that repeats one blur on a device that others use too. */
typedef struct runner {
    pthread_t thread;
    gf_context *context;
    gf_device *device;
    trial trial;
    gf_view input, expected;
    int matches;
} runner;

enum { REPEATS = 20 };

static bool render(runner *r, gf_device *device, gf_view *result, gf_error *err)
{
    return gf_render_image(r->context, device, &r->trial.plan, (gf_source){.image = r->input},
                           result, &(gf_times){0}, err);
}

static void *repeat(void *arg)
{
    runner *r = arg;
    for (int i = 0; i < REPEATS; i++) {
        gf_error err;
        gf_view result;
        bool same = render(r, r->device, &result, &err);
        for (int y = 0; same && y < result.bottom; y++)
            same = !memcmp(gf_row(&result, y), gf_row(&r->expected, y), gf_row_bytes(result.shape));
        r->matches += same;
        gf_image_free(&result);
    }
    return NULL;
}

/* Pairs of them share a kernel on the GPU, where each thread has its own streams. */
static void run_blurs_at_once(gf_device *gpu)
{
    static const char *const blurs[] = {"gaussian --sigma 1.4", "gaussian --sigma 2",
                                        "gaussian --sigma 4", "sharpen --sigma 5"};
    const gf_shape shape = {640, 240, GF_RGB, GF_U8};
    gf_error err;
    gf_context context;
    runner runners[GF_COUNT(blurs)], *const end = runners + GF_COUNT(blurs);
    assert_ok(gf_context_open(&context, 4, &err));
    for (runner *r = runners; r < end; r++) {
        *r = (runner){.context = &context, .device = gpu ? gpu : context.cpu};
        plan_one(&r->trial, blurs[r - runners], shape);
        assert_ok(gf_image_alloc(&r->input, shape, &err));
        fill_random(&(rng){test_seed() + (r - runners)}, &r->input, TEXTURE_NOISE);
        assert_ok(render(r, context.cpu, &r->expected, &err));
    }
    for (runner *r = runners; r < end; r++)
        assert_int_equal(pthread_create(&r->thread, NULL, repeat, r), 0);
    for (runner *r = runners; r < end; r++)
        pthread_join(r->thread, NULL);
    for (runner *r = runners; r < end; r++) {
        assert_int_equal(r->matches, REPEATS);
        gf_image_free(&r->input);
        gf_image_free(&r->expected);
        trial_free(&r->trial);
    }
    gf_context_close(&context);
}

static void blurs_share_the_cpu(void **state)
{
    (void)state;
    run_blurs_at_once(NULL);
}

static void blurs_share_the_gpu(void **state)
{
    (void)state;
    gf_error err;
    gf_device *gpu = gf_cuda_open(0, &err);
    if (!gpu) {
        print_message("there is no GPU: %s\n", err.text);
        skip();
    }
    run_blurs_at_once(gpu);
    gf_device_close(gpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaussian_weights_add_up_to_exactly_1),
        cmocka_unit_test(separable_kernels_are_found),
        cmocka_unit_test(mutated_kernels_keep_the_rules),
        cmocka_unit_test(blurs_share_the_cpu),
        cmocka_unit_test(blurs_share_the_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
