#include "workflows/join/join.h"

#include <stdio.h>

#include "core/text.h"
#include "engine/session/run_job.h"
#include "engine/session/sequence.h"
#include "io/format.h"
#include "io/fs/tree.h"

static bool check_files(const gf_job *job, const gf_format *format, gf_error *err)
{
    if (gf_frame_kind_of(format, &job->writing) == GF_NO_FRAMES)
        return gf_fail(
            err, "%s: %s; join writes GIF, WebP, PNG or TIFF, and montage makes one picture",
            job->output,
            job->writing.opencv ? "OpenCV writes one frame" : "its format holds one frame");
    int piped = 0;
    for (int i = 0; i < job->joined.count; i++) {
        piped += gf_is_standard(job->joined.inputs[i]);
        if (gf_same_file(job->joined.inputs[i], job->output))
            return gf_fail(err, "%s: it is an input, which join never replaces", job->output);
    }
    return gf_check_standard_input(&(gf_chain){0}, piped, err);
}

static void widen(gf_shape *all, gf_shape shape)
{
    all->layout = gf_layout_of(GF_MAX(gf_colors(all->layout), gf_colors(shape.layout)),
                               gf_has_alpha(all->layout) || gf_has_alpha(shape.layout), false);
    all->depth = GF_MAX(all->depth, shape.depth);
}

/* A pipe cannot be read twice, so it counts as 8-bit RGBA. */
static bool take_in(gf_shape *all, const char *path, const gf_read_options *options, gf_error *err)
{
    struct stat file;
    if (gf_is_standard(path) || (stat(path, &file) == 0 && !S_ISREG(file.st_mode))) {
        widen(all, (gf_shape){.layout = GF_RGBA});
        return true;
    }
    gf_reader *reader = gf_reader_open(path, options, err);
    bool ok = reader != NULL;
    for (bool more = ok; ok && more;) {
        widen(all, gf_reader_info(reader)->shape);
        more = gf_reader_info(reader)->directory && options->wanted != GF_ONE_FRAME;
        ok = !more || gf_reader_advance(&reader, &more, err);
    }
    gf_reader_close(reader);
    return ok;
}

/* An APNG's frames have one layout and depth, which must be the richest. */
static bool unify_frames(gf_chain *chain, const gf_job *job, const gf_format *format, gf_error *err)
{
    gf_read_options options = gf_options_for_frames(job, format);
    options.header_only = true;
    gf_shape all = {.layout = GF_GRAY, .depth = GF_U8};
    for (int i = 0; i < job->joined.count; i++)
        if (!take_in(&all, job->joined.inputs[i], &options, err))
            return false;
    char text[64];
    snprintf(text, sizeof text, "convert --layout %s --depth %s", gf_layout_names[all.layout],
             gf_depth_names[GF_MIN(all.depth, GF_U16)]);
    return gf_chain_parse(chain, text, err);
}

bool gf_run_join(gf_context *context, const gf_job *given, gf_report *report, gf_error *err)
{
    const gf_format *format = gf_output_format(given->output, given->format, err);
    if (!format || !check_files(given, format, err))
        return false;
    gf_chain chain = {0};
    gf_job job = *given;
    job.chain = &chain;
    job.input = *job.joined.inputs++;
    job.joined.count--;
    const bool ok = (gf_frame_kind_of(format, &job.writing) != GF_ANIMATION_IF_ONE ||
                     unify_frames(&chain, given, format, err)) &&
                    gf_run_job(context, &job, report, err);
    gf_chain_free(&chain);
    return ok;
}
