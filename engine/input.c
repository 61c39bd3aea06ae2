#include "engine/input.h"

#include "filters/geometry/geometry.h"

bool gf_plan_file(gf_plan *plan, gf_reader *reader, const gf_chain *chain,
                  const gf_input_options *options, gf_error *err)
{
    plan->max_pixels = options->read.max_pixels;
    if (!reader)
        return gf_chain_plan(chain, plan, err);
    const gf_file_info *info = gf_reader_info(reader);
    plan->shape = info->shape;
    if (!gf_plan_orient(plan, options->orient ? info->orientation : 1, err) ||
        !gf_chain_plan(chain, plan, err))
        return gf_fail_in(err, "%s", info->name);
    return true;
}

bool gf_decode_whole(gf_context *context, gf_reader *reader, gf_view *image, gf_times *times,
                     gf_error *err)
{
    const gf_file_info *info = gf_reader_info(reader);
    if (!gf_image_alloc(image, info->shape, err))
        return gf_fail_in(err, "%s", info->name);
    const gf_pass pass = {context, context->cpu, {.reader = reader}, {.image = *image}, NULL, 0};
    return gf_pass_run(&pass, times, err);
}

bool gf_load_image(gf_context *context, const char *path, const gf_input_options *options,
                   gf_view *image, gf_times *times, gf_error *err)
{
    *image = (gf_view){0};
    gf_reader *reader = gf_reader_open(path, &options->read, err);
    gf_plan plan = gf_plan_start((gf_shape){0});
    const bool ok = reader && gf_plan_file(&plan, reader, &(gf_chain){0}, options, err) &&
                    gf_render_image(context, context->cpu, &plan, (gf_source){.reader = reader},
                                    image, times, err);
    gf_plan_free(&plan);
    gf_reader_close(reader);
    return ok;
}

bool gf_load_second_inputs(gf_context *context, gf_chain *chain, const gf_input_options *options,
                           gf_times *times, gf_error *err)
{
    for (int i = 0; i < chain->count; i++) {
        gf_stage *stage = &chain->stages[i];
        const char *path = gf_second_input_path(stage);
        if (path && !stage->second.data &&
            !gf_load_image(context, path, options, &stage->second, times, err)) {
            gf_image_free(&stage->second);
            return false;
        }
    }
    return true;
}
