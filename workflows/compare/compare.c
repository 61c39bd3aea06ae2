#include "workflows/compare/compare.h"

#include "core/text.h"
#include "io/colour/stated.h"
#include "workflows/compare/bands.h"
#include "workflows/compare/channels.h"
#include "workflows/compare/check.h"
#include "workflows/compare/light.h"
#include "workflows/compare/picture.h"
#include "workflows/compare/stream.h"

static bool check_standard_input(const gf_compare_job *job, gf_error *err)
{
    const int readers =
        gf_is_standard(job->a) + gf_is_standard(job->b) + gf_is_standard(job->options->mask);
    return gf_check_standard_input(&(gf_chain){0}, readers, err);
}

static void note_failure(gf_frame_results *frames, int64_t index)
{
    gf_frame_range *last = frames->range_count ? &frames->ranges[frames->range_count - 1] : NULL;
    if (frames->failed++ == 0)
        frames->shown = index;
    if (last && last->from + last->count == index)
        last->count++;
    else if (frames->range_count < GF_MAX_FRAME_RANGES)
        frames->ranges[frames->range_count++] = (gf_frame_range){index, 1};
}

static void take_details(gf_comparison *total, const gf_comparison *frame)
{
    total->a = frame->a;
    total->b = frame->b;
    total->overlap_only = frame->overlap_only;
    memcpy(total->regions, frame->regions, sizeof total->regions);
    memcpy(total->moves, frame->moves, sizeof total->moves);
    memcpy(total->bands, frame->bands, sizeof total->bands);
    total->region_count = frame->region_count;
    total->move_count = frame->move_count;
    total->band_count = frame->band_count;
}

static bool add_to_total(gf_frame *f, gf_error *err)
{
    gf_comparison *total = f->run->total;
    const gf_comparison *r = &f->result;
    const int64_t index = GF_MAX(total->frames.counts[0], total->frames.counts[1]);
    const bool first_failure = !r->same && total->frames.failed == 0;
    if (first_failure && !gf_frame_show(f, err))
        return false;
    if (first_failure || index == 0)
        take_details(total, r);
    if (!r->same)
        note_failure(&total->frames, index);
    total->frames.counts[0] += r->a.width > 0;
    total->frames.counts[1] += r->b.width > 0;
    total->compared_pixels += r->compared_pixels;
    total->diff_pixels += r->diff_pixels;
    total->excused_pixels += r->excused_pixels;
    total->max_delta = fmax(total->max_delta, r->max_delta);
    total->psnr = fmin(total->psnr, r->psnr);
    total->ssim = fmin(total->ssim, r->ssim);
    gf_times_add(&total->usage.times, &r->usage.times);
    return true;
}

static bool conclude(gf_frame *f, gf_error *err)
{
    gf_frame_conclude(f);
    return add_to_total(f, err);
}

static bool compare_images(gf_compare_run *run, gf_error *err)
{
    const gf_source sources[] = {{.image = *run->job->images[0]}, {.image = *run->job->images[1]}};
    gf_frame f;
    const bool ok = gf_frame_open(&f, run, sources, true, err) && conclude(&f, err);
    gf_frame_close(&f);
    return ok;
}

static bool match_profiles(const gf_cursor files[2], gf_error *err)
{
    const gf_file_info *a = gf_reader_info(files[0].reader), *b = gf_reader_info(files[1].reader);
    if (gf_primaries_differ(&a->chromaticities, &b->chromaticities))
        return gf_reader_convert(files[0].reader, NULL, err) &&
               gf_reader_convert(files[1].reader, NULL, err);
    return a->metadata.icc.size == 0 || b->metadata.icc.size == 0 ||
           gf_reader_convert(files[1].reader, &a->metadata.icc, err);
}

/* Dividing alpha out rounds, and could make neighbouring values equal. */
static void match_alpha(const gf_cursor files[2])
{
    if (gf_reader_info(files[0].reader)->alpha != GF_ALPHA_STRAIGHT &&
        gf_reader_info(files[1].reader)->alpha != GF_ALPHA_STRAIGHT) {
        gf_reader_keep_premultiplied(files[0].reader);
        gf_reader_keep_premultiplied(files[1].reader);
    }
}

static bool match_colours(const gf_metric *metric, const gf_cursor files[2], gf_error *err)
{
    if (metric == &gf_metric_exact)
        match_alpha(files);
    return metric->as_stored || match_profiles(files, err);
}

static bool reopen(gf_cursor *file, gf_error *err)
{
    const gf_read_options options = file->options;
    gf_cursor_close(file);
    return gf_cursor_open(file, file->path, &options, err);
}

/* Unless it is `done`, the files are ready to be read again. */
static bool stream_frame(gf_compare_run *run, gf_cursor files[2], bool *done, gf_error *err)
{
    gf_frame f;
    const bool ok = gf_stream_frame(&f, run, files, done, err) && (!*done || add_to_total(&f, err));
    gf_frame_close(&f);
    return ok && (*done || (reopen(&files[0], err) && reopen(&files[1], err) &&
                            match_colours(run->job->options->metric, files, err)));
}

/* A frame that only one file has is decoded too, since damage is an error and not a verdict. */
static bool compare_frame(gf_compare_run *run, gf_cursor files[2], gf_error *err)
{
    const bool both = files[0].reader && files[1].reader;
    const bool first = run->total->frames.counts[0] + run->total->frames.counts[1] == 0;
    bool done = false;
    if ((both && !match_colours(run->job->options->metric, files, err)) ||
        (first && gf_can_stream(run, files) && !stream_frame(run, files, &done, err)))
        return false;
    if (done)
        return true;
    gf_source sources[2] = {{.reader = files[0].reader}, {.reader = files[1].reader}};
    for (int i = 0; first && i < 2; i++)
        sources[i].image = run->job->decoded[i];
    const bool alike = both && !gf_bands_pair_by_number(files);
    gf_frame f;
    const bool ok = gf_frame_open(&f, run, sources, alike, err) &&
                    (!alike || (gf_compare_added_light(&f, files, err) &&
                                gf_compare_remainders(&f, files, err))) &&
                    (!both || gf_compare_bands(&f, files, err)) && conclude(&f, err);
    gf_frame_close(&f);
    return ok;
}

/* Each further frame and band costs another reader, so it pays to look at the bytes first. */
static bool are_costly_copies(const gf_cursor files[2])
{
    const bool frames = !files[0].chosen && gf_reader_info(files[0].reader)->frames > 1;
    for (int i = 0; i < 2; i++)
        if (files[i].start < 0 || gf_is_standard(files[i].path))
            return false;
    return (frames || gf_cursor_bands(&files[0]) > 0 || gf_remainder_count(&files[0]) > 0) &&
           gf_same_bytes(files[0].path, files[1].path);
}

static bool compare_frames(gf_compare_run *run, gf_cursor files[2], gf_error *err)
{
    while (files[0].reader || files[1].reader)
        if (!compare_frame(run, files, err) || !gf_cursor_next(&files[0], err) ||
            !gf_cursor_next(&files[1], err) || gf_interrupted(run->context))
            return false;
    return true;
}

static bool compare_files(gf_compare_run *run, gf_error *err)
{
    const gf_compare_job *job = run->job;
    gf_read_options options = job->reading.read;
    options.threads = GF_MIN(options.threads, gf_threads_per_file(run->context));
    gf_cursor files[2] = {0};
    const bool ok =
        gf_cursor_open(&files[0], job->a, &options, err) &&
        gf_cursor_open(&files[1], job->b, &options, err) &&
        (are_costly_copies(files) ? gf_compare_copies(run->context, job, run->total, err)
                                  : compare_frames(run, files, err));
    gf_cursor_close(&files[0]);
    gf_cursor_close(&files[1]);
    return ok;
}

bool gf_compare_files(gf_context *context, const gf_compare_job *job, gf_comparison *result,
                      gf_error *err)
{
    *result = (gf_comparison){.metric = job->options->metric->name, .psnr = INFINITY, .ssim = NAN};
    err->kind = GF_OTHER_ERROR; /* it is read below, and an interruption leaves it unset */
    gf_session own;
    gf_compare_run run = {context, job, result, .session = job->session ? job->session : &own};
    const bool ok =
        (job->session || gf_session_open(&own, context, job->device, GF_ONE_IMAGE, err)) &&
        check_standard_input(job, err) && (!job->picture || gf_check_picture(job, err)) &&
        (job->images[0] ? compare_images(&run, err) : compare_files(&run, err)) &&
        (result->frames.failed > 0 || !job->picture || gf_remove_picture(job->picture, err));
    result->same = ok && result->frames.failed == 0;

    /* Allocators do not know which file they serve. */
    if (!ok && err->kind != GF_OTHER_ERROR)
        gf_error_prefix(err, "%s", job->b);
    gf_image_free(&run.ignored);
    if (!job->session) {
        result->warning = own.warning;
        gf_session_close(&own);
    }
    return ok;
}
