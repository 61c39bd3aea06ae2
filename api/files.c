#include <limits.h>

#include "api/boundary.h"
#include "api/image.h"
#include "io/format.h"

static bool configure_reading(const gf_library *library, const gf_load_options *given, gf_job *job,
                              gf_error *err)
{
    gf_input_options *reading = &job->reading;
    gf_load_options options;
    if (!GF_READ_STRUCT(gf_load_options, reserved, &options, given, err) ||
        !gf_check_range("frame", options.frame, 0, INT_MAX, err) ||
        !gf_check_range("reserved", options.reserved, 0, 0, err))
        return false;
    reading->orient = !options.no_orient;
    reading->read.srgb = !options.stored_colors;
    reading->read.frame = options.frame;
    reading->read.frame_given = true;
    if (!options.chain) {
        job->placement = GF_GPU_FOR_CODECS;
        return true;
    }
    job->chain = (gf_chain *)options.chain; /* which has all its inputs */
    return (gf_library_of_chain(options.chain) == library && !gf_chain_generates(options.chain)) ||
           gf_fail(err, "the chain must be of the same context, and read an image");
}

static bool load(gf_library *library, const char *path, gf_image *image,
                 const gf_load_options *options, gf_error *err)
{
    gf_job job = gf_library_job(library, &(gf_chain){0});
    job.input = path;
    gf_user_image out;
    return configure_reading(library, options, &job, err) &&
           gf_user_image_check(&out, "the image", image, GF_OUTPUT, library, err) &&
           gf_run_job_into(library, &job, &out, image, err);
}

bool gf_image_load(gf_context *context, const char *path, gf_image *image,
                   const gf_load_options *options, gf_failure *why)
{
    gf_error err = {0};
    const bool ok = gf_require(context, &err) && gf_require(path, &err) &&
                    load(gf_library_of(context), path, image, options, &err);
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

static bool save(gf_library *library, const char *path, const gf_image *image,
                 const gf_save_options *given, gf_error *err)
{
    gf_save_options options;
    gf_job job = gf_library_job(library, &(gf_chain){0});
    gf_user_image in;
    const gf_format *format;
    if (!GF_READ_STRUCT(gf_save_options, lossless, &options, given, err) ||
        !configure_writing(&options, &job.writing, err) ||
        !gf_user_image_check(&in, "the image", image, GF_INPUT, library, err) ||
        !(format = gf_output_format(path, options.format, err)))
        return false;
    job.output = path;
    job.format = options.format;
    job.reading.read.max_pixels = INT64_MAX; /* the image exists already */

    /* Only a JPEG has the same bytes from both encoders, so only that is worth an upload. */
    const bool same_bytes = strcmp(format->name, "jpeg") == 0;
    job.placement =
        same_bytes || in.given.memory == GF_MEMORY_CUDA ? GF_GPU_FOR_CODECS : GF_CPU_ONLY;
    gf_staged_input staged;
    gf_report report;
    bool ok = gf_staged_input_open(&staged, library, &in, false, err);
    job.image = staged.source;
    ok = ok && gf_run_job(&library->context, &job, &report, err);
    gf_staged_input_close(&staged);
    return ok;
}

bool gf_image_save(gf_context *context, const char *path, const gf_image *image,
                   const gf_save_options *options, gf_failure *why)
{
    gf_error err = {0};
    const bool ok = gf_require(context, &err) && gf_require(path, &err) &&
                    save(gf_library_of(context), path, image, options, &err);
    return gf_conclude(ok, &err, why);
}
