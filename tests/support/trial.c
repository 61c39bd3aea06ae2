#include "tests/support/trial.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/exec/render.h"
#include "filters/stats/stats.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

gf_shape random_shape(rng *r, int format)
{
    static const int widths[][2] = {{1, 1},     {2, 5},     {6, 40},      {60, 70},
                                    {120, 300}, {500, 700}, {2040, 2070}, {4100, 4400}};
    static const int heights[][2] = {{1, 1}, {2, 5}, {6, 40}, {6, 40}, {60, 70}, {125, 290}};
    const int *width = widths[random_int(r, 0, GF_COUNT(widths) - 1)];
    const int *height = heights[random_int(r, 0, GF_COUNT(heights) - (width[0] < 500 ? 1 : 3))];
    return (gf_shape){random_int(r, width[0], width[1]), random_int(r, height[0], height[1]),
                      format % GF_LAYOUT_COUNT, format % FORMAT_COUNT / GF_LAYOUT_COUNT};
}

void example_text(const gf_op *op, const char *example, char *text, size_t size)
{
    const int second = gf_second_input_param(op);
    const bool needed = second >= 0 && op->params[second].required;
    snprintf(text, size, "%s %s%s%s%s", op->name, example, needed ? " --" : "",
             needed ? op->params[second].name : "", needed ? " random" : "");
}

static void append(trial *t, const char *first, const char *second)
{
    const size_t used = strlen(t->name);
    snprintf(t->name + used, sizeof t->name - used, " %s=%s", first, second);
}

static void pick_choices(trial *t, rng *r, gf_options *options)
{
    gf_error err;
    for (int i = 0; options->params[i].name; i++) {
        const gf_param *param = &options->params[i];
        if (param->type != GF_PARAM_CHOICE || options->values[i].given)
            continue;
        int count = 0;
        while (param->choices[count])
            count++;
        assert_ok(gf_options_set(options, i, param->choices[random_int(r, 0, count - 1)], &err));
        append(t, param->name, options->values[i].text);
    }
}

static void make_second_input(trial *t, rng *r, gf_view *image)
{
    gf_error err;
    gf_shape shape = random_shape(r, random_int(r, 0, FORMAT_COUNT - 1));
    if (random_int(r, 0, 1) && t->input.height > 0) {
        shape.width = t->input.width;
        shape.height = t->input.height;
    }
    if (random_int(r, 0, 3)) /* or promotion would make most cases float */
        shape.depth = t->input.depth;
    assert_ok(gf_image_alloc(image, shape, &err));
    fill_random(r, image, random_int(r, 0, TEXTURE_COUNT - 1));
    append(t, "with", gf_layout_names[shape.layout]);
}

static bool inspect_noise(gf_inspector *inspector, gf_plan *analysis, gf_view *result,
                          gf_error *err)
{
    gf_context context;
    const texture kind = (inspector->shape.width + inspector->shape.height) % TEXTURE_COUNT;
    gf_view noise = random_image(&(rng){test_seed()}, inspector->shape, kind);
    const bool ok = gf_context_open(&context, 1, err) &&
                    gf_render_image(&context, context.cpu, analysis, (gf_source){.image = noise},
                                    result, &(gf_times){0}, err);
    gf_context_close(&context);
    gf_image_free(&noise);
    return ok;
}

bool trial_plan(trial *t, rng *r, const char *text, gf_shape input)
{
    gf_error err;
    *t = (trial){.inspector.run = inspect_noise};
    assert_ok(gf_chain_parse(&t->chain, text, &err));
    t->input = gf_chain_generates(&t->chain) ? (gf_shape){0} : input;
    snprintf(t->name, sizeof t->name, "GPUFILTER_SEED=%" PRIu64 ", %dx%d %s %s: %s;", test_seed(),
             input.width, input.height, gf_layout_names[input.layout], gf_depth_names[input.depth],
             text);
    for (int i = 0; i < t->chain.count; i++) {
        pick_choices(t, r, &t->chain.operations[i].options);
        if (gf_second_input_path(&t->chain.operations[i]))
            make_second_input(t, r, &t->chain.operations[i].second);
    }
    t->plan = gf_plan_start(t->input);
    t->plan.inspector = &t->inspector;
    t->plan.max_pixels = 4 * (int64_t)input.width * input.height + (1 << 20);
    return gf_chain_plan(&t->chain, &t->plan, &err);
}

void trial_free(trial *t)
{
    gf_stats_free(&t->inspector.stats);
    gf_plan_free(&t->plan);
    gf_chain_free(&t->chain);
}

bool op_selected(const gf_op *op)
{
    const char *list = getenv("GPUFILTER_TEST_OPS");
    char padded[512], wanted[64];
    snprintf(padded, sizeof padded, ",%s,", list ? list : op->name);
    snprintf(wanted, sizeof wanted, ",%s,", op->name);
    return strstr(padded, wanted) != NULL;
}

void assert_same_rows(const gf_view *actual, const gf_view *expected, const char *device,
                      const char *name)
{
    const gf_shape shape = expected->shape;
    const int channels = gf_channels(shape.layout);
    assert_true(gf_same_shape(actual->shape, shape));
    for (int y = actual->top; y < actual->bottom; y++) {
        const uint8_t *got = gf_row(actual, y), *wanted = gf_row(expected, y);
        if (memcmp(got, wanted, gf_row_bytes(shape)) == 0)
            continue;
        int i = 0;
        while (gf_load(got, i, shape.depth) == gf_load(wanted, i, shape.depth))
            i++;
        fail_test("%s gave 0x%x for 0x%x in channel %d at %d,%d of rows %d to %d; %s", device,
                  gf_load(got, i, shape.depth), gf_load(wanted, i, shape.depth), i % channels,
                  i / channels, y, actual->top, actual->bottom, name);
    }
}
