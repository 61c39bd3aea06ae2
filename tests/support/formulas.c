#include "tests/support/formulas.h"

#include <float.h>
#include <stdio.h>

#include "engine/exec/render.h"
#include "filters/expr/tree.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"

const float special_floats[] = {0.0f,
                                -0.0f,
                                1,
                                -1,
                                2,
                                -2,
                                3,
                                -3,
                                0.5f,
                                -0.5f,
                                2.5f,
                                -2.5f,
                                INFINITY,
                                -INFINITY,
                                NAN,
                                -NAN,
                                FLT_MAX,
                                -FLT_MAX,
                                FLT_MIN,
                                -FLT_MIN,
                                FLT_TRUE_MIN,
                                -FLT_TRUE_MIN,
                                16777215,
                                -16777215};
const int special_float_count = GF_COUNT(special_floats);

static gf_view render_on(gf_device *device, gf_plan *plan, gf_view input)
{
    gf_error err;
    gf_context context;
    gf_view result;
    assert_ok(gf_context_open(&context, 1, &err));
    assert_ok(gf_render_image(&context, device, plan, (gf_source){.image = input}, &result,
                              &(gf_times){0}, &err));
    gf_context_close(&context);
    return result;
}

/* Or a kernel that failed to compile would pass, on the interpreter's results. */
static void assert_compiled_on_request(gf_device *device, const gf_step *steps, int count)
{
    const char *wish = getenv("GPUFILTER_NVRTC");
    if (device->tier != GF_TIER_CUDA || !wish || strcmp(wish, "always") != 0)
        return;
    for (const gf_step *step = steps; step < steps + count; step++) {
        if (step->kernels->prepare) {
            void *prepared = device->backend->prepare(device, step);
            assert_non_null(prepared);
            step->kernels->release(prepared);
        }
    }
}

static void compare_with_reference(gf_device *device, trial *t, gf_view input)
{
    gf_error err;
    gf_device *ref = gf_host_open(GF_TIER_REF, GF_ISA_BASELINE, &err);
    assert_ok(ref);
    assert_compiled_on_request(device, t->plan.steps, t->plan.count);
    gf_view expected = render_on(ref, &t->plan, input), actual = render_on(device, &t->plan, input);
    assert_same_rows(&actual, &expected, device->model, t->name);
    gf_image_free(&expected);
    gf_image_free(&actual);
    gf_device_close(ref);
}

void check_chain_on(gf_device *device, const char *text, gf_shape shape, rng *r)
{
    gf_error err;
    trial t;
    for (int attempt = 0; !trial_plan(&t, r, text, shape); attempt++) { /* sizes may differ */
        trial_free(&t);
        assert_true(attempt < 100);
    }
    gf_view input = {0};
    if (t.input.height > 0) {
        assert_ok(gf_image_alloc(&input, shape, &err));
        fill_random(r, &input, TEXTURE_NOISE);
    }
    compare_with_reference(device, &t, input);
    gf_image_free(&input);
    trial_free(&t);
}

/* Each row has operands of one kind, since a single rare one changes the path of its neighbours. */
static float operand(rng *r, int row)
{
    static const float sizes[] = {1, 10, 100, 12000, 1e9f};
    const int kind = row % (GF_COUNT(sizes) + 2);
    if (kind < GF_COUNT(sizes))
        return (float)(int32_t)random_bits(r) * 0x1p-31f * sizes[kind];
    return kind == GF_COUNT(sizes) ? gf_bits_float(random_bits(r))
                                   : special_floats[random_int(r, 0, special_float_count - 1)];
}

static void append_function(char *text, size_t size, int function)
{
    static const char *const operators[GF_F_CONSTANT] = {
        [GF_F_NEGATE] = "-r",     [GF_F_ADD] = "r+g",
        [GF_F_SUBTRACT] = "r-g",  [GF_F_MULTIPLY] = "r*g",
        [GF_F_DIVIDE] = "r/g",    [GF_F_SQUARE] = "r^2",
        [GF_F_CUBE] = "r^3",      [GF_F_LESS] = "r<g",
        [GF_F_AT_MOST] = "r<=g",  [GF_F_GREATER] = "r>g",
        [GF_F_AT_LEAST] = "r>=g", [GF_F_EQUAL] = "r==g",
        [GF_F_UNEQUAL] = "r!=g",  [GF_F_NOT] = "!r",
        [GF_F_AND] = "r&&g",      [GF_F_OR] = "r||g",
        [GF_F_SELECT] = "r?g:b",  [GF_F_MANDELBROT] = "mandelbrot(r,g,37)"};
    const gf_function_info *info = &gf_function_infos[function];
    const size_t used = strlen(text);
    if (operators[function])
        snprintf(text + used, size - used, "(%s) : ", operators[function]);
    else
        snprintf(text + used, size - used, "%s(%.*s) : ", info->name, 2 * info->operands - 1,
                 "r,g,b");
}

void check_functions_on(gf_device *device)
{
    /* Several functions share a formula, or compiling them all for a GPU would take long. */
    enum { TOGETHER = 8, WIDTH = 4099, KINDS = 7 };
    gf_error err;
    rng r = {test_seed()};
    gf_view input;
    assert_ok(gf_image_alloc(&input, (gf_shape){WIDTH, TOGETHER * KINDS, GF_RGB, GF_F32}, &err));
    for (int y = 0; y < input.bottom; y++)
        for (int i = 0; i < 3 * WIDTH; i++)
            ((float *)gf_row(&input, y))[i] = operand(&r, y);

    for (int first = 0; first < GF_F_CONSTANT; first += TOGETHER) {
        char text[512] = "expr --formula '";
        for (int f = first; f < GF_MIN(first + TOGETHER, GF_F_CONSTANT); f++) {
            snprintf(text + strlen(text), sizeof text - strlen(text), "y < %d ? ",
                     (f - first + 1) * KINDS);
            append_function(text, sizeof text, f);
        }
        snprintf(text + strlen(text), sizeof text - strlen(text), "0'");
        trial t;
        assert_true(trial_plan(&t, &r, text, input.shape));
        compare_with_reference(device, &t, input);
        trial_free(&t);
    }
    gf_image_free(&input);
}

static bool is_printable(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

/* Plans, and runs what is quick. False if the chain refuses the image. */
static bool plan_and_compare(gf_chain *chain, gf_error *err)
{
    static const gf_shape small = {5, 3, GF_RGBA, GF_F32};
    rng r = {1};
    gf_view input;
    if (!gf_image_alloc(&input, small, err))
        return false;
    fill_random(&r, &input, TEXTURE_NOISE);
    for (int i = 0; i < chain->count; i++)
        if (gf_second_input_path(&chain->operations[i]) &&
            gf_image_alloc(&chain->operations[i].second, small, err))
            gf_copy_rows(&chain->operations[i].second, &input);

    const gf_view source = gf_chain_generates(chain) ? (gf_view){0} : input;
    trial t = {.plan = gf_plan_start(source.shape)};
    t.plan.max_pixels = 1 << 12;
    const bool planned = gf_chain_plan(chain, &t.plan, err);
    double work = 0;
    for (const gf_step *step = t.plan.steps; step && step < t.plan.steps + t.plan.count; step++)
        work += (step->cost + step->halo * (double)step->halo) * step->out.width * step->out.height;
    gf_device *cpu = planned && work < 1e5 ? gf_host_open(GF_TIER_CPU, gf_cpu_isa(), err) : NULL;
    if (cpu)
        compare_with_reference(cpu, &t, source);
    gf_device_close(cpu);
    gf_plan_free(&t.plan);
    gf_image_free(&input);
    return planned;
}

bool try_formula(const char *text, bool *accepted, gf_error *err)
{
    const gf_op *op = gf_find_op("expr");
    gf_options options;
    gf_chain chain = {0};
    gf_options_init(&options, op->params);
    *accepted = gf_options_set(&options, 0, text, err) &&
                gf_chain_append(&chain, op, &options, err) && plan_and_compare(&chain, err);
    gf_chain_free(&chain);
    if (*accepted || !*text || strlen(text) > GF_MAX_FORMULA_TEXT)
        return true;
    const char *place = strstr(err->text, "column ");
    const size_t column = place ? strtoul(place + strlen("column "), NULL, 10) : 0;
    return (column >= 1 && column <= strlen(text) + 1 && is_printable(err->text)) ||
           gf_fail_in(err, "a poor message");
}

bool try_chain(const char *text, bool *accepted, gf_error *err)
{
    gf_chain chain = {0};
    const bool names_a_file = strchr(text, '@');
    err->text[0] = '\0';
    *accepted = !names_a_file && gf_chain_parse(&chain, text, err) && plan_and_compare(&chain, err);
    gf_chain_free(&chain);
    return *accepted || names_a_file || err->text[0] || gf_fail(err, "refused without a message");
}
