#include <limits.h>

#include "api/boundary.h"
#include "api/output.h"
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
    return gf_check_chain(library, options.chain, err);
}

/* With `bytes`, the path is only a name. */
static bool load(gf_api_call *call, const char *path, const gf_buffer *bytes, gf_image *image,
                 const gf_load_options *options)
{
    gf_job job = gf_library_job(call->library, &(gf_chain){0});
    job.input = path;
    job.input_bytes = bytes;
    gf_user_image out;
    return configure_reading(call->library, options, &job, &call->err) &&
           gf_user_image_check(&out, "the image", image, GF_OUTPUT, call->library, &call->err) &&
           gf_run_job_into(call, &job, &out, image);
}

bool gf_image_load(gf_context *context, const char *path, gf_image *image,
                   const gf_load_options *options, gf_failure *why)
{
    gf_api_call call;
    const bool ok = gf_api_begin(&call, context) && gf_require(path, &call.err) &&
                    load(&call, path, NULL, image, options);
    return gf_api_end(&call, ok, why);
}

bool gf_image_decode(gf_context *context, const void *bytes, size_t byte_count, gf_image *image,
                     const gf_load_options *options, gf_failure *why)
{
    const gf_buffer file = {(uint8_t *)bytes, byte_count, byte_count};
    gf_api_call call;
    const bool ok = gf_api_begin(&call, context) && gf_require(bytes, &call.err) &&
                    load(&call, GF_NAME_OF_BYTES, &file, image, options);
    return gf_api_end(&call, ok, why);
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

/* With `bytes`, the path is only a name. */
static bool save(gf_api_call *call, const char *path, gf_buffer *bytes, const gf_image *image,
                 const gf_save_options *given)
{
    gf_library *library = call->library;
    gf_error *err = &call->err;
    gf_save_options options;
    gf_job job = gf_library_job(library, &(gf_chain){0});
    gf_user_image in;
    const gf_format *format;
    if (!GF_READ_STRUCT(gf_save_options, lossless, &options, given, err) ||
        !configure_writing(&options, &job.writing, err) ||
        (bytes && !gf_require(options.format, err)) ||
        !gf_user_image_check(&in, "the image", image, GF_INPUT, library, err) ||
        !(format = gf_output_format(path, options.format, err)))
        return false;
    job.output = path;
    job.format = options.format;
    job.writing.memory = bytes;
    job.reading.read.max_pixels = INT64_MAX; /* the image exists already */

    /* Only a JPEG has the same bytes from both encoders, so only that is worth an upload. */
    const bool same_bytes = strcmp(format->name, "jpeg") == 0;
    job.placement =
        same_bytes || in.given.memory == GF_MEMORY_CUDA ? GF_GPU_FOR_CODECS : GF_CPU_ONLY;
    gf_staged_input staged;
    bool ok = gf_staged_input_open(&staged, library, &in, false, err);
    job.image = staged.source;
    ok = ok && gf_api_run_job(call, &job);
    gf_staged_input_close(&staged);
    return ok;
}

bool gf_image_save(gf_context *context, const char *path, const gf_image *image,
                   const gf_save_options *options, gf_failure *why)
{
    gf_api_call call;
    const bool ok = gf_api_begin(&call, context) && gf_require(path, &call.err) &&
                    save(&call, path, NULL, image, options);
    return gf_api_end(&call, ok, why);
}

bool gf_image_encode(gf_context *context, const gf_image *image, const gf_save_options *options,
                     gf_bytes *file, gf_failure *why)
{
    gf_buffer bytes = {0};
    gf_api_call call;
    const bool ok = gf_api_begin(&call, context) && gf_require(file, &call.err) &&
                    save(&call, GF_NAME_OF_BYTES, &bytes, image, options);
    if (ok)
        *file = (gf_bytes){bytes.data, bytes.size};
    else
        gf_buffer_free(&bytes);
    return gf_api_end(&call, ok, why);
}

void gf_bytes_release(gf_bytes *file)
{
    if (!file)
        return;
    free(file->data);
    *file = (gf_bytes){0};
}
