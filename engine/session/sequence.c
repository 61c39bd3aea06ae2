#include "engine/session/sequence.h"

#include <stdio.h>

#include "core/text.h"
#include "engine/chain/template.h"
#include "engine/session/further_bands.h"
#include "io/format.h"
#include "io/fs/tree.h"

enum { USUAL_DELAY = 100 }; /* milliseconds, as in other tools */

gf_read_options gf_options_for_frames(const gf_job *job, const gf_format *format)
{
    gf_read_options options = job->reading.read;
    options.every_band = format && gf_takes_further_bands(job, format);
    if (!format || options.frame_given)
        return options;
    const gf_frame_kind kind = gf_frame_kind_of(format, &job->writing);
    const bool all =
        job->numbered || job->joined.inputs || kind == GF_PAGES || kind == GF_ANIMATION;
    if (!options.opencv)
        options.wanted = all                           ? GF_ALL_FRAMES
                         : kind == GF_ANIMATION_IF_ONE ? GF_ANIMATED_FRAMES
                                                       : GF_ONE_FRAME;
    options.stream = (options.raw || (gf_is_standard(job->input) && !options.opencv)) &&
                     (all || format->holds_frames || gf_is_standard(job->output));
    return options;
}

/* On standard output, a stream's frames follow one another as files, except in GIF. */
static bool gathers_stream(const gf_job_setup *s, gf_frame_kind kind)
{
    return gf_is_standard(s->job->output) ? strcmp(s->format->name, "gif") == 0
                                          : kind == GF_PAGES || kind == GF_ANIMATION;
}

static bool name_output(gf_sequence *q, int number, gf_error *err)
{
    char digits[16], *path = q->output.text;
    const gf_field fields[] = {{"frame", digits, snprintf(digits, sizeof digits, "%d", number)},
                               {0}};
    q->job.output = path;
    return (gf_fill_template(path, PATH_MAX, q->whole->output, fields, err) ||
            gf_fail_in(err, "%s", q->whole->output)) &&
           (q->job.dry_run || gf_make_directories(path, path + 1, true, err));
}

/* APNG's picture for viewers that cannot animate has no place among other files' frames. */
static bool pass_unplayed(gf_job_setup *s, gf_error *err)
{
    bool found;
    return !s->job->joined.inputs || !gf_reader_info(s->reader)->timing.unplayed ||
           gf_reader_advance(&s->reader, &found, err);
}

bool gf_sequence_begin(gf_job_setup *s, gf_error *err)
{
    const gf_job *job = s->job;
    if (!s->format)
        return true;
    const gf_frame_kind kind = gf_frame_kind_of(s->format, &job->writing);
    const bool streams =
        s->reader && gf_reader_options(s->reader)->stream && gf_reader_continues(s->reader);
    const bool gathers = job->joined.inputs ||
                         (s->reader && gf_reader_has_wanted_frames(s->reader)) ||
                         (streams && gathers_stream(s, kind));
    s->all_frames = !job->numbered && (gathers || streams);
    if (!gathers && !job->numbered)
        return true;
    gf_sequence *q = s->sequence = gf_alloc_zero(sizeof *q, err);
    if (!q)
        return false;
    q->job = *job;
    q->whole = job;
    q->kind = job->numbered ? GF_NO_FRAMES : kind;
    q->rewrites =
        job->numbered && (gathers || streams); /* so one frame never passes for its file */
    s->job = &q->job;
    return job->numbered ? name_output(q, job->reading.read.frame, err) : pass_unplayed(s, err);
}

void gf_sequence_rewind(gf_sequence *q)
{
    gf_reader_close(q->replaced.original);
    q->replaced = (gf_replaced_frames){0};
    q->frame = 0;
}

void gf_sequence_end(gf_job_setup *s)
{
    gf_sequence *q = s->sequence;
    if (!q)
        return;
    s->job = q->whole;
    s->sequence = NULL;
    gf_sequence_rewind(q);
    gf_buffer_free(&q->profile);
    free(q->chain.operations);
    free(q);
}

bool gf_may_keep_palette(const gf_job_setup *s)
{
    return !gf_animates(s) || (s->sequence->kind == GF_ANIMATION_IF_ONE && !s->job->joined.inputs &&
                               strcmp(gf_reader_info(s->reader)->format, "png") == 0);
}

gf_timing gf_frame_timing(const gf_job_setup *s)
{
    gf_timing timing = gf_reader_info(s->reader)->timing;
    const bool given = s->job->joined.inputs && s->job->joined.delay >= 0;
    if (given || !timing.animated) {
        timing.ticks = given ? s->job->joined.delay : USUAL_DELAY;
        timing.ticks_a_second = 1000;
    }
    return timing;
}

static bool open_joined(gf_job_setup *s, gf_error *err)
{
    gf_sequence *q = s->sequence;
    q->job.input = q->job.joined.inputs[q->input++];
    const gf_read_options options = gf_options_for_frames(&q->job, s->format);
    gf_reader *reader = gf_reader_open(q->job.input, &options, err);
    if (!reader)
        return false;
    gf_reader_close(s->reader);
    s->reader = reader;
    return pass_unplayed(s, err);
}

/* Pages and joined files may each have a colour space. */
static bool match_profile(const gf_job_setup *s, gf_error *err)
{
    const gf_file_info *info = gf_reader_info(s->reader);
    const bool alike = (info->timing.animated && s->sequence->input == 0) ||
                       (gf_reader_continues(s->reader) && info->converted);
    return !gf_animates(s) || alike || gf_reader_convert(s->reader, &s->sequence->profile, err);
}

bool gf_sequence_advance(gf_job_setup *s, const gf_write_options *written, bool *more,
                         gf_error *err)
{
    gf_sequence *q = s->sequence;
    const gf_buffer *icc = &written->metadata.icc;
    *more = false;
    if (q->frame == 0 && gf_animates(s) &&
        !gf_buffer_append(&q->profile, icc->data, icc->size, err))
        return false;
    if (s->reader && gf_reader_options(s->reader)->wanted != GF_ONE_FRAME &&
        !gf_reader_advance(&s->reader, more, err))
        return false;
    if (!*more && q->input == q->job.joined.count)
        return true;
    if (!*more && !open_joined(s, err))
        return false;
    *more = true;
    q->frame += q->frame < INT32_MAX;
    return q->job.numbered ? name_output(q, q->frame, err) : match_profile(s, err);
}
