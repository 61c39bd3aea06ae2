#include "engine/session/replace.h"

#include <stdio.h>

#include "engine/chain/mapping.h"
#include "filters/geometry/geometry.h"
#include "io/fs/tree.h"

static gf_replaced find_replaced(const gf_job *job)
{
    if (!job->input_bytes && gf_same_file(job->input, job->output))
        return GF_REPLACES_INPUT;
    for (int i = 0; i < job->chain->count; i++)
        if (gf_same_file(gf_second_input_path(&job->chain->operations[i]), job->output))
            return GF_REPLACES_SECOND_INPUT;
    return GF_REPLACES_NO_INPUT;
}

/* With a reader of its own, since the job's may pick a frame or bands, or convert colours. */
static bool find_replacement(const gf_job *job, gf_replacement *r, gf_reader **reader,
                             gf_error *err)
{
    struct stat file;
    r->replaced = !job->writing.memory && stat(job->output, &file) == 0 && S_ISREG(file.st_mode)
                      ? find_replaced(job)
                      : GF_REPLACES_NO_INPUT;
    if (r->replaced == GF_REPLACES_NO_INPUT)
        return true;
    const gf_read_options options = {
        .max_pixels = job->reading.read.max_pixels,
        .threads = 1,
        .header_only = true,
        .raw = r->replaced == GF_REPLACES_INPUT ? job->reading.read.raw : NULL,
    };
    *reader = gf_reader_open(job->output, &options, err);
    return *reader && gf_reader_list_contents(*reader, &r->contents, err);
}

bool gf_find_replacement(const gf_job *job, gf_replacement *r, gf_error *err)
{
    gf_reader *reader = NULL;
    const bool ok = find_replacement(job, r, &reader, err);
    gf_reader_close(reader);
    return ok;
}

bool gf_find_next_replacement(const gf_job *job, gf_replaced_frames *frames, gf_replacement *r,
                              gf_error *err)
{
    if (!frames->found && !find_replacement(job, &frames->first, &frames->original, err))
        return false;
    frames->found = true;
    *r = frames->first;
    r->contents.parts = 0;
    bool more;
    return r->replaced != GF_REPLACES_INPUT || !gf_reader_info(frames->original)->directory ||
           (gf_reader_advance(&frames->original, &more, err) &&
            gf_reader_list_contents(frames->original, &r->contents, err));
}

void gf_take_after_input(const gf_job *job, const gf_replacement *r, gf_write_options *options)
{
    options->sync = r->replaced != GF_REPLACES_NO_INPUT;
    if (r->replaced == GF_REPLACES_INPUT && !job->given.keep)
        options->keep = GF_KEEP_ALL;
    if (options->sync && r->contents.bits) {
        options->bits = r->contents.bits;
        options->subsampling =
            job->given.subsampling ? options->subsampling : r->contents.subsampling;
    }
    /* Tables for inks or for RGB would not suit YCbCr. */
    if (!options->sync || !r->contents.jpeg.components ||
        gf_has_part(r->contents.parts, GF_PART_COLOUR_MODEL))
        return;
    options->jpeg = r->contents.jpeg;
    options->same_tables = !job->given.quality;
    options->same_sampling = !job->given.subsampling;
}

static gf_part_set if_so(bool so, gf_part_set parts)
{
    return so ? parts : 0;
}

static gf_part_set asked_of_pixels(const gf_job *job, const gf_contents *old, const gf_outline *o)
{
    const gf_shape now = o->plan->shape;
    const bool indexed = o->input && o->input->indexed;
    const bool new_layout = o->plan->chose_layout || job->reading.read.srgb;
    return if_so(o->plan->chose_depth, GF_PART(SAMPLE_TYPE) | GF_PART(DEPTH) | GF_PART(PALETTE)) |
           if_so(o->plan->chose_layout, GF_PART(PALETTE)) |
           if_so(new_layout, GF_PART(COLOUR_MODEL)) |
           if_so(o->plan->chose_layout && !indexed && gf_colors(now.layout) == 1,
                 GF_PART(COLOUR) | GF_PART(PROFILE)) |
           if_so(o->plan->chose_layout && !gf_has_alpha(now.layout), GF_PART(ALPHA)) |
           if_so(o->format->lossy &&
                     (job->given.quality || job->writing.max_bytes ||
                      (gf_has_part(old->parts, GF_PART_COLOUR_MODEL) && new_layout)),
                 GF_PART(QUALITY));
}

static gf_part_set asked_of_metadata(const gf_job *job)
{
    const gf_keep keep = job->given.keep ? job->writing.keep : GF_KEEP_ALL;
    return if_so(job->writing.strip, GF_METADATA_PARTS) |
           if_so(job->reading.read.srgb, GF_PART(PROFILE)) |
           if_so(keep == GF_KEEP_PROFILE, GF_METADATA_PARTS & ~GF_PART(PROFILE)) |
           if_so(keep == GF_KEEP_SAFE, GF_PART(OTHER_METADATA));
}

/* Turning the image upright changes nothing that is seen. */
static bool changes_pixels(const gf_job *job, const gf_outline *o, bool *changes, gf_error *err)
{
    gf_plan upright = gf_plan_start(o->input->shape);
    const bool ok = gf_plan_orient(&upright, job->reading.orient ? o->input->orientation : 1, err);
    const gf_mapping plain = gf_plan_mapping(&upright), m = gf_plan_mapping(o->plan);
    *changes = !gf_plan_only_moves(o->plan) || m.cropped || m.transposed != plain.transposed ||
               m.x.scale != plain.x.scale || m.y.scale != plain.y.scale;
    gf_plan_free(&upright);
    return ok;
}

static bool changes_coding(const gf_job *job, const gf_contents *old, const gf_outline *o)
{
    const gf_file_info *input = o->input;
    const bool netpbm =
        o->format->holds_frames && o->format->encoder == old->format->encoder &&
        gf_same_shape(gf_storable_shape(o->format, &job->writing, old->shape), old->shape);
    return (o->format != old->format && !netpbm) || input->picked ||
           (!gf_same_shape(input->shape, old->shape) && !input->timing.animated) ||
           (job->reading.read.indices && input->indexed) ||
           (job->reading.read.srgb && input->converted) ||
           (job->reading.read.frame_given && input->frames > 1) ||
           (job->writing.max_bytes && old->file_size > job->writing.max_bytes) ||
           (o->format->lossy ? job->given.quality || job->given.subsampling
                             : job->given.compression);
}

bool gf_find_request(const gf_job *job, const gf_replacement *r, const gf_outline *o,
                     gf_request *request, gf_error *err)
{
    *request = (gf_request){.recodes = true, .rewrites = true};
    if (r->replaced == GF_REPLACES_NO_INPUT)
        return true;
    const gf_contents *old = &r->contents;
    const gf_part_set of_pixels = asked_of_pixels(job, old, o);
    request->parts = of_pixels | asked_of_metadata(job);
    if (r->replaced == GF_REPLACES_SECOND_INPUT)
        return true;
    if (o->all_frames && (o->format == old->format || old->format->holds_frames))
        request->parts |= GF_PART(FRAMES);
    bool other_pixels;
    if (!changes_pixels(job, o, &other_pixels, err))
        return false;
    const gf_part_set codings = GF_PART(PALETTE) | GF_PART(COLOUR_MODEL) | GF_PART(SAMPLE_TYPE);
    request->recodes =
        other_pixels || changes_coding(job, old, o) || (of_pixels & old->parts & codings);
    const bool selects =
        job->writing.strip || (job->given.keep && job->writing.keep != GF_KEEP_ALL);
    request->rewrites =
        request->recodes ||
        (old->jpeg.components && (job->writing.progressive || job->writing.optimize)) ||
        (selects && old->parts & (GF_METADATA_PARTS | GF_PART(APPENDED))) ||
        (job->given.lossless && o->format->lossy && !o->input->lossless_webp);
    return true;
}

bool gf_spare_coded_pixels(const gf_job_setup *s, const gf_replacement *r,
                           gf_write_options *options, gf_error *err)
{
    const gf_contents *old = &r->contents;
    if (!old->format->lossy || old->jpeg.components || options->lossless || options->converter)
        return true;
    if (old->copyable && !options->opencv)
        options->same_pixels = gf_reader_file(s->reader);
    return options->same_pixels || s->job->allow_loss ||
           gf_fail(err,
                   "%s: only its metadata would change, but its pixels would be compressed again; "
                   "write to another file, or add --allow-loss",
                   s->job->output);
}

bool gf_check_loss(const gf_job *job, const gf_replacement *r, gf_part_set covered,
                   const char *omitted, gf_error *err)
{
    gf_contents old = r->contents;
    if (*omitted)
        gf_contents_add(&old, GF_PART_OTHER_METADATA, "%s", omitted);
    gf_part_set lost = old.parts & ~covered;
    if (lost & GF_PART(COLOUR_MODEL)) /* which says it all */
        lost &= ~GF_PART(QUALITY);
    char list[GF_PART_COUNT * (sizeof *old.names + 8)] = "";
    for (int part = 0, length = 0; part < GF_PART_COUNT; part++)
        if (gf_has_part(lost, part))
            length += snprintf(list + length, sizeof list - length, "%s%s",
                               !length             ? ""
                               : lost >> part == 1 ? " and "
                                                   : ", ",
                               old.names[part]);
    if (!lost)
        return true;
    gf_error_set(
        err,
        "it has %.500s, which replacing it would lose; write to another file, or add --allow-loss",
        list);
    return gf_fail_in(err, "%s", job->output);
}
