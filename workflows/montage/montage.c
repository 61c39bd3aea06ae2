/* Reads every header, lays the sheet out, and then has a job decode each file into its place. */
#include "workflows/montage/montage.h"

#include <stdio.h>

#include "core/text.h"
#include "engine/session/branch.h"
#include "engine/session/run_job.h"
#include "filters/background.h"
#include "filters/gravity.h"
#include "filters/patch_view.h"
#include "filters/point/point.h"
#include "filters/text/text.h"
#include "io/fs/input.h"
#include "io/fs/tree.h"
#include "workflows/montage/layout.h"

typedef struct source {
    gf_buffer bytes; /* of a pipe, which cannot be opened twice */
    gf_chain *chain;
    bool foreign; /* its profile is not the first file's */
    bool linear;
    gf_times times;
} source;

typedef struct sheet {
    const gf_montage *montage;
    gf_context *context, *each; /* the threads that a file gets */
    gf_session session;
    gf_chain keep, shrink, enlarge;
    gf_reader *first; /* whose profile the sheet has, if all files do */
    bool converts;    /* to sRGB, since they do not */
    source *sources;
    gf_cell *cells;
    gf_view image;
    gf_fill fill;
} sheet;

static bool hold_if_pipe(const char *path, gf_buffer *bytes, gf_error *err)
{
    struct stat file;
    if (!gf_is_standard(path) && (stat(path, &file) != 0 || S_ISREG(file.st_mode)))
        return true;
    gf_input in;
    const bool ok = gf_input_open(&in, path, err) && gf_input_fill(&in, SIZE_MAX, err) &&
                    gf_buffer_reserve(bytes, 1, err) &&
                    gf_buffer_append(bytes, in.next, in.available, err);
    gf_input_close(&in);
    return ok || gf_fail_in(err, "%s", gf_is_standard(path) ? "standard input" : path);
}

static gf_reader *open_header(const sheet *s, int index, gf_error *err)
{
    const char *path = s->montage->inputs[index];
    gf_buffer *bytes = &s->sources[index].bytes;
    gf_read_options options = s->montage->job.reading.read;
    options.threads = 1;
    options.warn = NULL; /* the job will */
    if (!bytes->data && !hold_if_pipe(path, bytes, err))
        return NULL;
    return bytes->data ? gf_reader_open_bytes(path, bytes, &options, err)
                       : gf_reader_open(path, &options, err);
}

static bool find_shape(const sheet *s, gf_reader *reader, const gf_chain *chain, gf_shape *shape,
                       gf_error *err)
{
    gf_plan plan = gf_plan_start((gf_shape){0});
    const bool ok = gf_plan_file(&plan, reader, chain, &s->montage->job.reading, err);
    *shape = plan.shape;
    gf_plan_free(&plan);
    return ok;
}

static bool same_bytes(const void *a, const void *b, size_t size)
{
    return size == 0 || memcmp(a, b, size) == 0;
}

static bool same_colour_space(const gf_file_info *a, const gf_file_info *b)
{
    const gf_buffer *icc = &a->metadata.icc;
    return a->linear == b->linear && icc->size == b->metadata.icc.size &&
           same_bytes(icc->data, b->metadata.icc.data, icc->size) &&
           same_bytes(&a->chromaticities, &b->chromaticities, sizeof a->chromaticities);
}

static bool read_header(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    sheet *s = arg;
    const gf_montage *m = s->montage;
    source *file = &s->sources[item];
    gf_shape *shape = &s->cells[item].shape;
    gf_reader *reader = open_header(s, item, err);
    bool ok = reader && find_shape(s, reader, file->chain = &s->keep, shape, err);
    if (ok && m->cell_width) {
        const bool small = shape->width < m->cell_width && shape->height < m->cell_height;
        ok = find_shape(s, reader, file->chain = small ? &s->enlarge : &s->shrink, shape, err);
    }
    if (ok) {
        const gf_file_info *info = gf_reader_info(reader);
        file->linear = info->linear;
        file->foreign = !same_colour_space(info, gf_reader_info(s->first));
    }
    gf_reader_close(reader);
    return ok;
}

static void fill(const gf_view *image, const gf_fill *pixel)
{
    const size_t bytes = gf_pixel_bytes(image->shape);
    for (int x = 0; x < image->shape.width; x++)
        memcpy(image->data + x * bytes, pixel, bytes);
    for (int y = 1; y < image->bottom; y++)
        memcpy(gf_row(image, y), image->data, gf_row_bytes(image->shape));
}

static bool is_dark(gf_background background)
{
    const double *c = background.rgba;
    return background.given && c[3] > 0.5 && 0.299 * c[0] + 0.587 * c[1] + 0.114 * c[2] < 0.5;
}

static bool draw_label(sheet *s, int index, gf_error *err)
{
    const gf_cell *cell = &s->cells[index];
    const double ink = is_dark(s->montage->job.background);
    const gf_text text = {gf_base_name(s->montage->inputs[index]),
                          "sans",
                          cell->font_size,
                          {ink, ink, ink, 1},
                          GF_CENTER,
                          .shorten = true};
    const gf_view label = gf_patch_view(&s->image, cell->label);
    gf_view blank = {0};
    gf_plan plan = gf_plan_start(label.shape);
    bool ok = (gf_plan_text(&plan, &text, err) || gf_fail_in(err, "--labels")) &&
              gf_plan_convert(&plan, label.shape.layout, label.shape.depth, err) &&
              gf_image_alloc(&blank, label.shape, err);
    if (ok)
        gf_copy_rows(&blank, &label);
    ok = ok &&
         gf_run(&s->session, s->each,
                &(gf_task){&plan, {.image = blank}, {.image = label}, .placement = GF_CPU_ONLY},
                &(gf_usage){0}, err);
    gf_image_free(&blank);
    gf_plan_free(&plan);
    return ok;
}

static bool draw_file(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    sheet *s = arg;
    source *file = &s->sources[item];
    gf_sink sink = {.image = gf_patch_view(&s->image, s->cells[item].image)};
    gf_job job = s->montage->job;
    job.chain = file->chain;
    job.input = job.output = s->montage->inputs[item];
    job.input_bytes = file->bytes.data ? &file->bytes : NULL;
    job.reading.read.threads = gf_pool_threads(s->each->pool);
    job.reading.read.srgb |= s->converts;
    job.reading.encode_light |= s->converts;
    job.result.sink = &sink;
    job.result.layout = job.result.depth = true;
    job.session = &s->session;
    gf_report report;
    const bool ok = gf_run_job(s->each, &job, &report, err);
    err->kind = GF_OTHER_ERROR; /* the job has named the file */
    file->times = report.usage.times;
    return ok && (!s->montage->labels || draw_label(s, item, err));
}

static bool for_each_file(sheet *s, gf_work_fn *work, gf_error *err)
{
    gf_pool *pool = s->context->pool;
    return gf_pool_run(pool, s->montage->count, gf_pool_threads(pool), work, s, err);
}

static bool make_chains(sheet *s, gf_error *err)
{
    const gf_montage *m = s->montage;
    char shrink[64], enlarge[64];
    snprintf(shrink, sizeof shrink, "thumbnail --size %dx%d", m->cell_width, m->cell_height);
    snprintf(enlarge, sizeof enlarge, "resize --size %dx%d", m->cell_width, m->cell_height);
    return !m->cell_width ||
           (gf_chain_parse(&s->shrink, shrink, err) && gf_chain_parse(&s->enlarge, enlarge, err));
}

static bool check_files(const gf_montage *m, gf_error *err)
{
    int pipes = 0;
    for (int i = 0; i < m->count; i++) {
        pipes += gf_is_standard(m->inputs[i]);
        if (!m->job.allow_loss && !gf_is_standard(m->job.output) &&
            gf_same_file(m->inputs[i], m->job.output)) {
            gf_error_set(err, "it is one of the inputs, which replacing it would lose; write to "
                              "another file, or add --allow-loss");
            return gf_fail_in(err, "%s", m->job.output);
        }
    }
    return gf_check_standard_input(&(gf_chain){0}, pipes, err);
}

/* Leaves `plan` with the sheet's shape, to which the background may have added colour or alpha. */
static bool make_sheet(sheet *s, gf_plan *plan, gf_error *err)
{
    const gf_montage *m = s->montage;
    for (int i = 0; i < m->count; i++)
        s->converts |= s->sources[i].foreign;
    const bool linear = s->sources->linear && !s->converts && !m->job.reading.encode_light;
    gf_plan filling = gf_plan_start((gf_shape){0});
    const bool ok = gf_lay_out(m, s->cells, &filling.shape, err) &&
                    gf_plan_fill(&filling, m->job.background, &s->fill, err) &&
                    gf_image_alloc(&s->image, filling.shape, err);
    if (ok)
        fill(&s->image, &s->fill);
    *plan = gf_plan_start(filling.shape);
    plan->light = linear                              ? GF_LIGHT_LINEAR
                  : s->converts || s->sources->linear ? GF_LIGHT_ENCODED
                                                      : GF_LIGHT_UNSTATED;
    gf_plan_free(&filling);
    return ok;
}

/* No one file's dates, credits or position describe the sheet. */
static bool write_sheet(sheet *s, const gf_plan *plan, const gf_format *format, gf_usage *usage,
                        gf_error *err)
{
    gf_job job = s->montage->job;
    job.chain = &s->keep;
    job.writing.keep = GF_KEEP_PROFILE;
    job.writing.sync = job.allow_loss;
    job.placement = GF_GPU_FOR_CODECS;
    const gf_file_info *first = gf_reader_info(s->first);
    const bool has_profile = !s->converts && (first->metadata.icc.size || first->linear);
    const gf_job_setup setup = {s->context, &s->session,   &job, has_profile ? s->first : NULL,
                                format,     .usage = usage};
    return gf_write_branch(&setup, plan, s->image, err);
}

static bool run(sheet *s, gf_usage *usage, gf_error *err)
{
    const gf_montage *m = s->montage;
    const gf_format *format = gf_output_format(m->job.output, m->job.format, err);
    gf_plan plan;
    return format && check_files(m, err) && make_chains(s, err) &&
           (s->sources = gf_alloc_zero(m->count * sizeof *s->sources, err)) &&
           (s->cells = gf_alloc_zero(m->count * sizeof *s->cells, err)) &&
           (s->first = open_header(s, 0, err)) && for_each_file(s, read_header, err) &&
           make_sheet(s, &plan, err) &&
           gf_session_open(&s->session, s->context, m->job.device, GF_MANY_IMAGES, err) &&
           gf_session_start(&s->session, false, err) && for_each_file(s, draw_file, err) &&
           write_sheet(s, &plan, format, usage, err);
}

bool gf_run_montage(gf_context *context, const gf_montage *montage, gf_shape *written,
                    gf_usage *usage, gf_error *err)
{
    /* With plenty of files, each stays on one thread. */
    gf_context alone = *context;
    const bool plenty = montage->count >= 4 * gf_pool_threads(context->pool);
    sheet s = {montage, context, .each = plenty ? &alone : context};
    *usage = (gf_usage){0};
    const bool ok = (alone.pool = gf_pool_create(1, err)) && run(&s, usage, err);
    if (ok) {
        gf_session_describe(&s.session, usage->device, sizeof usage->device);
        snprintf(usage->reason, sizeof usage->reason, "%s",
                 montage->job.device.kind == GF_AUTO ? "a montage is mostly decoding"
                                                     : s.session.reason);
    } else if (err->kind != GF_OTHER_ERROR) {
        gf_error_prefix(err, "%s", montage->job.output);
    }
    *written = s.image.shape;
    gf_session_close(&s.session);
    gf_reader_close(s.first);
    for (int i = 0; s.sources && i < montage->count; i++) {
        gf_times_add(&usage->times, &s.sources[i].times);
        gf_buffer_free(&s.sources[i].bytes);
    }
    free(s.sources);
    free(s.cells);
    gf_image_free(&s.image);
    gf_chain_free(&s.shrink);
    gf_chain_free(&s.enlarge);
    gf_pool_destroy(alone.pool);
    return ok;
}
