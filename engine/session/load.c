#include "engine/session/load.h"

#include "engine/exec/render.h"
#include "filters/expr/light.h"

/* If the image is an operation's second input, that is told about its file. */
static bool load(gf_context *context, const char *path, const gf_input_options *options,
                 gf_view *image, gf_operation *operation, gf_times *times, gf_error *err)
{
    *image = (gf_view){0};
    gf_reader *reader = gf_reader_open(path, &options->read, err);
    const gf_buffer *icc = reader ? &gf_reader_info(reader)->metadata.icc : NULL;
    gf_plan plan = gf_plan_start((gf_shape){0});
    const bool ok = reader && gf_plan_file(&plan, reader, &(gf_chain){0}, options, err) &&
                    gf_render_image(context, context->cpu, &plan, (gf_source){.reader = reader},
                                    image, times, err) &&
                    (!operation || gf_buffer_append(&operation->second_colours->profile, icc->data,
                                                    icc->size, err));
    if (ok && operation) {
        operation->second_format = gf_reader_info(reader)->format;
        operation->second_colours->origin = gf_reader_info(reader)->metadata.origin;
        operation->second_colours->primaries = gf_reader_info(reader)->chromaticities;
        operation->second_colours->light = gf_light_of(&plan);
    }
    gf_plan_free(&plan);
    gf_reader_close(reader);
    return ok;
}

bool gf_load_image(gf_context *context, const char *path, const gf_input_options *options,
                   gf_view *image, gf_times *times, gf_error *err)
{
    return load(context, path, options, image, NULL, times, err);
}

bool gf_load_second_inputs(gf_context *context, gf_chain *chain, const gf_input_options *options,
                           gf_times *times, gf_error *err)
{
    gf_input_options first_frame = *options; /* these options speak of the main input */
    first_frame.read.frame = 0;
    first_frame.read.frame_given = false;
    first_frame.read.raw = NULL;
    first_frame.read.channels = NULL;
    for (int i = 0; i < chain->count; i++) {
        gf_operation *operation = &chain->operations[i];
        const char *path = gf_second_input_path(operation);
        if (!path || operation->second.data)
            continue;
        gf_second_colours_destroy(operation->second_colours);
        if (!(operation->second_colours = gf_second_colours_create(err)) ||
            !load(context, path, &first_frame, &operation->second, operation, times, err)) {
            gf_image_free(&operation->second);
            return false;
        }
    }
    return true;
}
