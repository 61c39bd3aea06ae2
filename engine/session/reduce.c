#include "engine/session/reduce.h"

#include <stdio.h>

#include "engine/exec/render.h"
#include "filters/op.h"

static bool quantize(void *arg, const gf_view *image, int colors, gf_view *result, gf_error *err)
{
    gf_context *context = arg;
    const gf_op *op = gf_find_op("quantize");
    char count[16];
    snprintf(count, sizeof count, "%d", colors);
    gf_options options;
    gf_options_init(&options, op->params);
    gf_plan plan = gf_plan_start(image->shape);
    const bool ok = gf_options_set(&options, gf_options_find(&options, "colors"), count, err) &&
                    op->plan(&plan, options.values, err) &&
                    gf_render_image(context, context->cpu, &plan, (gf_source){.image = *image},
                                    result, &(gf_times){0}, err);
    gf_plan_free(&plan);
    return ok;
}

void gf_offer_quantizer(gf_write_options *options, gf_context *context)
{
    options->reduce_colors = quantize;
    options->reduce_arg = context;
}
