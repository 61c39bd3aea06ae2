#include "engine/session/tees.h"

#include "core/text.h"
#include "engine/chain/samples.h"
#include "engine/session/further_bands.h"
#include "engine/session/lossless.h"
#include "engine/session/sequence.h"
#include "filters/point/point.h"
#include "io/fs/tree.h"
#include "io/planes.h"

static bool can_read_again(const gf_job_setup *s)
{
    struct stat file;
    return s->job->input_bytes || (!gf_is_standard(s->job->input) &&
                                   stat(s->job->input, &file) == 0 && S_ISREG(file.st_mode));
}

static bool check_spares_inputs(const gf_job *job, const char *path, gf_error *err)
{
    struct stat file;
    if (gf_is_standard(path) || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    bool replaces = gf_same_file(job->input, path);
    for (int i = 0; i < job->chain->count; i++)
        replaces |= gf_same_file(gf_second_input_path(&job->chain->operations[i]), path);
    if (replaces)
        gf_error_set(err, "it is an input, which tee never replaces");
    return !replaces || gf_fail_in(err, "%s", path);
}

static bool make_job(gf_tee *tee, const gf_job *job, int number, gf_error *err)
{
    const gf_operation *stage = gf_nth_tee(job->chain, number);
    tee->before =
        (gf_chain){job->chain->operations, .count = (int)(stage - job->chain->operations)};
    if (!job->tees[number].path) {
        tee->state = GF_TEE_UNWANTED;
        return true;
    }
    tee->job = *job;
    tee->job.chain = &tee->before;
    tee->job.tees = NULL;
    tee->job.numbered = false;
    tee->job.output = job->tees[number].path;
    tee->job.approve_arg = job->tees[number].approve_arg;
    gf_job_take_writing(&tee->job, &stage->options, false);
    return check_spares_inputs(job, tee->job.output, err) &&
           (tee->format = gf_output_format(tee->job.output, tee->job.format, err));
}

static bool make_jobs(gf_tees *tees, const gf_job *job, gf_error *err)
{
    const int count = job->tees ? gf_count_tees(job->chain) : 0;
    if (count == 0 || tees->items)
        return true;
    if (!(tees->items = gf_alloc_zero(count * sizeof *tees->items, err)) ||
        !(tees->taps = gf_alloc_zero(count * sizeof *tees->taps, err)))
        return false;
    tees->count = count;
    for (int i = 0; i < count; i++)
        if (!make_job(&tees->items[i], job, i, err))
            return false;
    return true;
}

static bool needs_own_reader(const gf_tee *tee, const gf_job_setup *s, const gf_plan *plan)
{
    const gf_file_info *input = gf_reader_info(s->reader);
    const gf_outline outline = {input, plan, false, tee->format};
    const bool frames =
        input->frames > 1 && !s->job->reading.read.frame_given &&
        (s->sequence || gf_frame_kind_of(tee->format, &tee->job.writing) != GF_NO_FRAMES);
    const bool bands = gf_reader_has_more_bands(s->reader, tee->format) &&
                       (gf_has_further_bands(s) || gf_takes_further_bands(&tee->job, tee->format));
    return frames || bands ||
           gf_wants_stored_samples(input, plan, tee->format, &tee->job.writing) ||
           (tee->job.given.lossless &&
            gf_find_transform(&tee->job, &outline, &(gf_jpeg_transform){0}));
}

static bool plan_tee(gf_tee *tee, const gf_job_setup *s, const gf_plan *plan, gf_shape full,
                     gf_error *err)
{
    if (tee->state != GF_TEE_UNPLANNED)
        return true;
    const bool later = s->sequence && s->sequence->frame > 0;
    if (s->reader ? (later || needs_own_reader(tee, s, plan)) && can_read_again(s)
                  : gf_is_float_format(tee->format) != plan->float_file) {
        tee->state = GF_TEE_SEPARATE;
        return true;
    }
    tee->state = GF_TEE_WAITING;
    tee->position = plan->count;
    const gf_job_setup own = {s->context, s->session,  &tee->job,
                              s->reader,  tee->format, .usage = s->usage};
    return gf_branch_plan(&tee->branch, &own, plan, full, err);
}

bool gf_plan_with_tees(gf_tees *tees, const gf_job_setup *s, gf_plan *plan, gf_error *err)
{
    const gf_chain *chain = s->job->chain;
    const gf_file_info *input = s->reader ? gf_reader_info(s->reader) : NULL;
    const gf_shape full = input ? input->shape : plan->shape;
    if (!make_jobs(tees, s->job, err) ||
        !gf_plan_file(plan, s->reader, tees->count ? &tees->items->before : chain, &s->job->reading,
                      err))
        return false;
    for (int i = 0; i < tees->count; i++) {
        const int first = tees->items[i].before.count;
        const int end = i + 1 < tees->count ? tees->items[i + 1].before.count : chain->count;
        const gf_chain next = {chain->operations + first, .count = end - first};
        if (!plan_tee(&tees->items[i], s, plan, full, err))
            return false;
        if (!gf_chain_plan_for(&next, input ? input->name : "", plan, err))
            return input && gf_fail_in(err, "%s", input->name);
    }
    return true;
}

bool gf_tees_are_waiting(const gf_tees *tees)
{
    for (int i = 0; i < tees->count; i++)
        if (tees->items[i].state == GF_TEE_WAITING)
            return true;
    return false;
}

bool gf_tees_have_taps(const gf_tees *tees)
{
    for (int i = 0; i < tees->count; i++)
        if (tees->items[i].state == GF_TEE_WAITING || tees->items[i].state == GF_TEE_WRITTEN)
            return true;
    return false;
}

static void end_waiting(gf_tees *tees, gf_tee_state state)
{
    for (int i = 0; i < tees->count; i++)
        if (tees->items[i].state == GF_TEE_WAITING)
            tees->items[i].state = state;
}

bool gf_tees_separate(gf_tees *tees, const gf_job_setup *setup)
{
    if (gf_tees_are_waiting(tees) && !can_read_again(setup))
        return false;
    end_waiting(tees, GF_TEE_SEPARATE);
    return true;
}

void gf_tees_mark_written(gf_tees *tees)
{
    end_waiting(tees, GF_TEE_WRITTEN);
}

/* Fuses the steps from `first` up to `end`, and closes the gap that this leaves. */
static bool fuse_part(gf_plan *plan, int first, int end, gf_error *err)
{
    if (end - first < 2)
        return true;
    gf_plan part = {.steps = plan->steps + first, .count = end - first};
    const bool ok = gf_plan_fuse(&part, err);
    memmove(part.steps + part.count, plan->steps + end, (plan->count - end) * sizeof *part.steps);
    plan->count -= end - first - part.count;
    return ok;
}

bool gf_fuse_between_tees(gf_tees *tees, gf_plan *plan, gf_error *err)
{
    const int count = plan->count;
    int first = plan->sealed;
    for (gf_tee *tee = tees->items; tee && tee < tees->items + tees->count; tee++) {
        if (tee->state != GF_TEE_WAITING)
            continue;
        if (!fuse_part(plan, first, tee->position - (count - plan->count), err))
            return false;
        first = tee->position -= count - plan->count;
    }
    return fuse_part(plan, first, plan->count, err);
}

bool gf_tees_open(gf_tees *tees, gf_error *err)
{
    for (int i = 0; i < tees->count; i++) {
        gf_tee *tee = &tees->items[i];
        if (tee->state == GF_TEE_WAITING &&
            !(tee->writer = gf_writer_open(tee->job.output, tee->format, &tee->branch.options,
                                           tee->branch.stored, err)))
            return false;
    }
    return true;
}

void gf_tees_attach(const gf_tees *tees, int first, gf_task *task)
{
    task->taps = tees->taps;
    task->tap_count = 0;
    for (int i = 0; i < tees->count; i++) {
        gf_tee *tee = &tees->items[i];
        if (tee->state == GF_TEE_WAITING && tee->writer)
            tees->taps[task->tap_count++] =
                (gf_tap){tee->position - first, &tee->branch.plan, {.writer = tee->writer}};
    }
}

bool gf_tees_can_restart(const gf_tees *tees)
{
    for (int i = 0; i < tees->count; i++)
        if (tees->items[i].writer &&
            !gf_output_can_rewrite(gf_writer_output(tees->items[i].writer)))
            return false;
    return true;
}

void gf_tees_free(gf_tees *tees)
{
    for (int i = 0; i < tees->count; i++) {
        gf_writer_close(tees->items[i].writer);
        gf_branch_free(&tees->items[i].branch);
    }
    free(tees->items);
    free(tees->taps);
    *tees = (gf_tees){0};
}
