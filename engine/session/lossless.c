#include "engine/session/lossless.h"

#include "engine/chain/mapping.h"
#include "io/check.h"
#include "io/format.h"

static bool is_jpeg(const char *format)
{
    return strcmp(format, "jpeg") == 0;
}

bool gf_find_transform(const gf_job *job, const gf_outline *o, gf_jpeg_transform *t)
{
    const gf_mapping m = gf_plan_mapping(o->plan);
    const gf_file_info *input = o->input;
    if (!input || !is_jpeg(input->format) || !is_jpeg(o->format->name) || !m.exact ||
        input->picked || job->writing.opencv || job->given.quality || job->given.subsampling ||
        (input->cmyk ? job->reading.read.srgb || o->plan->chose_layout : input->converted))
        return false;
    const gf_shape out = o->plan->shape;
    *t = (gf_jpeg_transform){
        .width = m.transposed ? out.height : out.width,
        .height = m.transposed ? out.width : out.height,
        .mirror_x = m.x.scale < 0,
        .mirror_y = m.y.scale < 0,
        .transpose = m.transposed,
        .progressive = job->writing.progressive,
        .optimize = job->writing.optimize,
    };
    t->x = (int)m.x.origin - t->mirror_x * t->width;
    t->y = (int)m.y.origin - t->mirror_y * t->height;
    return true;
}

bool gf_check_lossless(const gf_outline *o, const gf_write_options *options, gf_shape stored,
                       gf_error *err)
{
    const gf_shape result = o->plan->shape;
    const gf_sample_type type = options->sample_type;
    if (is_jpeg(o->format->name))
        return gf_fail(
            err, "--lossless makes a JPEG only from a JPEG, by flips, right angles and crops, "
                 "with its own colours, quality and sampling; write PNG or WebP instead");
    if (type != GF_SAMPLES_AS_HELD && !(GF_NARROW_SAMPLE_TYPES >> type & 1))
        return gf_fail(err, "--lossless cannot be kept: %s samples are read as 32-bit floats",
                       gf_stored_type_name(type, GF_F32));
    const char *loss = o->format->rounds || stored.depth < result.depth ? "samples of so many bits"
                       : gf_colors(stored.layout) < gf_colors(result.layout)         ? "colour"
                       : gf_has_alpha(result.layout) && !gf_has_alpha(stored.layout) ? "alpha"
                                                                                     : NULL;
    return !loss ||
           gf_fail(err, "--lossless cannot be kept: %s does not store %s", o->format->title, loss);
}

bool gf_check_lossless_colours(const gf_job *job, const gf_outline *o,
                               const gf_write_options *options, gf_shape stored, gf_error *err)
{
    if (!job->given.lossless || !o->input || job->reading.read.srgb || job->writing.strip)
        return true;
    const char *loss = options->converter && stored.depth != GF_F32 ? "its colour space"
                       : o->plan->chose_layout                      ? NULL
                       : o->input->cmyk                             ? "CMYK"
                       : o->input->lab                              ? "Lab"
                                                                    : NULL;
    return !loss || gf_fail(err,
                            "%s: --lossless cannot be kept: %s is written without %s; --srgb "
                            "converts the colours first",
                            job->output, o->format->title, loss);
}

bool gf_write_transformed(gf_context *context, gf_reader *reader, bool unread,
                          const gf_jpeg_transform *transform, const gf_metadata *metadata,
                          gf_writer *writer, gf_error *err)
{
    gf_buffer file = {0};
    const bool ok = (!unread || gf_reader_check(reader, err)) && !gf_interrupted(context) &&
                    gf_jpeg_transform_file(reader, transform, metadata, &file, err) &&
                    gf_writer_write_encoded(writer, &file, err);
    gf_buffer_free(&file);
    return ok;
}
