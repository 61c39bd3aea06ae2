#include "workflows/compare/save.h"

#include "engine/session/reduce.h"
#include "filters/point/point.h"

bool gf_save_plan(gf_context *context, gf_plan *plan, gf_source source, const char *path,
                  const gf_format *format, const gf_write_options *options, gf_times *times,
                  gf_error *err)
{
    const gf_shape shape = gf_storable_shape(format, options, plan->shape);
    gf_writer *writer = NULL;
    const bool ok =
        gf_plan_convert(plan, shape.layout, shape.depth, err) &&
        (writer = gf_writer_open(path, format, options, shape, err)) &&
        gf_render(context, context->cpu, plan, source, (gf_sink){.writer = writer}, times, err) &&
        gf_writer_commit(writer, err);
    gf_writer_close(writer);
    return ok;
}

gf_write_options gf_picture_options(const gf_context *context)
{
    gf_write_options options = {.compression = 1, .threads = gf_pool_threads(context->pool)};
    gf_offer_quantizer(&options, (gf_context *)context);
    return options;
}
