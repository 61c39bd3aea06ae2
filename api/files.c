#include <limits.h>

#include "api/boundary.h"
#include "api/image.h"
#include "filters/expr/light.h"
#include "filters/point/point.h"
#include "filters/range/range.h"
#include "io/format.h"

static bool configure_reading(const gf_load_options *given, gf_input_options *reading,
                              gf_error *err)
{
    gf_load_options options;
    if (!GF_READ_STRUCT(gf_load_options, reserved, &options, given, err) ||
        !gf_check_range("frame", options.frame, 0, INT_MAX, err) ||
        !gf_check_range("reserved", options.reserved, 0, 0, err))
        return false;
    reading->orient = !options.no_orient;
    reading->read.srgb = !options.stored_colors;
    reading->read.frame = options.frame;
    reading->read.frame_given = true;
    return true;
}

static bool load(gf_session *session, const char *path, gf_image *image,
                 const gf_load_options *options, gf_error *err)
{
    gf_input_options reading = gf_session_reading(session);
    gf_user_image out;
    if (!configure_reading(options, &reading, err) ||
        !gf_user_image_check(&out, "the image", image, GF_OUTPUT, session, err))
        return false;
    gf_reader *reader = gf_reader_open(path, &reading.read, err);
    gf_plan plan = gf_plan_start((gf_shape){0});
    const bool ok = reader && gf_plan_file(&plan, reader, &(gf_chain){0}, &reading, err) &&
                    gf_render_output(session, gf_nearest_device(session, &out), &plan,
                                     (gf_source){.reader = reader}, &out, image, err);
    gf_plan_free(&plan);
    gf_reader_close(reader);
    return ok;
}

bool gf_image_load(gf_context *context, const char *path, gf_image *image,
                   const gf_load_options *options, gf_failure *why)
{
    gf_error err = {0};
    const bool ok = gf_require(context, &err) && gf_require(path, &err) &&
                    load(gf_session_of(context), path, image, options, &err);
    return gf_conclude(ok, &err, why);
}

static bool configure_writing(const gf_save_options *options, gf_write_options *writing,
                              gf_error *err)
{
    const int chroma = options->subsampling;
    if (!gf_check_range("quality", options->quality, 0, 100, err) ||
        !gf_check_range("compression", options->compression, -1, 9, err))
        return false;
    if (chroma != 0 && chroma != 420 && chroma != 422 && chroma != 444)
        return gf_fail(err, "subsampling must be 420, 422 or 444, not %d", chroma);
    if (options->quality)
        writing->quality = options->quality;
    if (options->compression)
        writing->compression = GF_MAX(options->compression, 0);
    writing->subsampling = chroma == 444   ? GF_CHROMA_444
                           : chroma == 422 ? GF_CHROMA_422
                                           : GF_CHROMA_420;
    writing->lossless = options->lossless;
    return true;
}

static bool encode(gf_session *session, const gf_user_image *in, const gf_format *format,
                   gf_shape shape, gf_writer *writer, gf_error *err)
{
    gf_device *device = gf_nearest_device(session, in);
    gf_plan plan = gf_plan_start(in->view.shape);
    gf_staged_input staged;
    const bool ok = gf_staged_input_open(&staged, session, device, in, false, err) &&
                    gf_plan_check_depth(&plan, shape.depth, err) &&
                    gf_plan_convert(&plan, shape.layout, shape.depth, err) &&
                    (!format->linear || gf_plan_decode_light(&plan, err)) &&
                    gf_plan_fuse(&plan, err) &&
                    gf_render(&session->context, device, &plan, staged.source,
                              (gf_sink){.writer = writer}, &(gf_times){0}, err);
    gf_staged_input_close(&staged);
    gf_plan_free(&plan);
    return ok;
}

static bool save(gf_session *session, const char *path, const gf_image *image,
                 const gf_save_options *given, gf_error *err)
{
    gf_save_options options;
    gf_write_options writing = gf_session_writing(session);
    gf_user_image in;
    const gf_format *format;
    if (!GF_READ_STRUCT(gf_save_options, lossless, &options, given, err) ||
        !configure_writing(&options, &writing, err) ||
        !gf_user_image_check(&in, "the image", image, GF_INPUT, session, err) ||
        !(format = gf_output_format(path, options.format, err)))
        return false;
    const gf_shape shape = gf_storable_shape(format, &writing, in.view.shape);
    gf_writer *writer = gf_writer_open(path, format, &writing, shape, err);
    const bool ok =
        writer && encode(session, &in, format, shape, writer, err) && gf_writer_commit(writer, err);
    gf_writer_close(writer);
    return ok;
}

bool gf_image_save(gf_context *context, const char *path, const gf_image *image,
                   const gf_save_options *options, gf_failure *why)
{
    gf_error err = {0};
    const bool ok = gf_require(context, &err) && gf_require(path, &err) &&
                    save(gf_session_of(context), path, image, options, &err);
    return gf_conclude(ok, &err, why);
}
