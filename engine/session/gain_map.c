#include "engine/session/gain_map.h"

#include <math.h>

#include "filters/warp/formula.h"
#include "io/check.h"
#include "io/contents.h"
#include "io/format.h"
#include "io/jpeg/gain_map.h"
#include "io/metadata/gain_map.h"

typedef struct follower {
    gf_photograph photograph;
    gf_keep keep;
    gf_gain_map place;
    gf_reader *reader; /* the rest are the map's */
    gf_contents contents;
    gf_metadata metadata;
    double neutral;
} follower;

static bool is_warp(const gf_step *step)
{
    return step->kernels->ref == gf_warp_ref;
}

static bool can_follow(const gf_photograph *p, const gf_write_options *options)
{
    const gf_job_setup *s = p->setup;
    const gf_file_info *input = s->reader ? gf_reader_info(s->reader) : NULL;
    if (!input || !input->metadata.lists_images || input->picked || options->opencv ||
        strcmp(s->format->name, "jpeg") != 0 || options->strip || options->keep == GF_KEEP_PROFILE)
        return false;
    for (int i = 0; i < p->plan->count; i++) {
        const gf_step *step = &p->plan->steps[i];
        if (!step->kernels->map || (step->kernels->map(step).irregular && !is_warp(step)))
            return false;
    }
    return true;
}

/* From a step's output to its input, with pixels' centres at halves. */
static gf_homography homography_of(const gf_step *step)
{
    if (!is_warp(step)) {
        const gf_step_map m = step->kernels->map(step);
        return m.transposed ? (gf_homography){{{0, m.dx, m.x}, {m.dy, 0, m.y}, {0, 0, 1}}}
                            : (gf_homography){{{m.dx, 0, m.x}, {0, m.dy, m.y}, {0, 0, 1}}};
    }
    gf_homography h = ((const gf_warp_args *)step->args)->to_input;
    for (int row = 0; row < 3; row++)
        h.m[row][2] -= (h.m[row][0] + h.m[row][1]) / 2;
    for (int k = 0; k < 6; k++)
        h.m[k / 3][k % 3] += h.m[2][k % 3] / 2;
    return h;
}

/* `scale` is the map's pixels for each of the step's input, across and down, and then its output.
 */
static bool plan_step(const follower *f, const gf_step *step, double scale[2], gf_plan *plan,
                      gf_error *err)
{
    const gf_step_map m = step->kernels->map(step);
    const double ratio = (double)f->contents.shape.width / f->photograph.full.width;
    const double across = m.exact ? scale[m.transposed] : ratio,
                 down = m.exact ? scale[!m.transposed] : ratio;
    gf_warp warp = {homography_of(step),
                    GF_MAX(lround(step->out.width * across), 1),
                    GF_MAX(lround(step->out.height * down), 1),
                    GF_WARP_CUBIC,
                    {.given = true, .rgba = {f->neutral, f->neutral, f->neutral, 1}}};
    const double before[3] = {scale[0], scale[1], 1};
    const double after[3] = {scale[0] = (double)warp.width / step->out.width,
                             scale[1] = (double)warp.height / step->out.height, 1};
    for (int k = 0; k < 9; k++)
        warp.to_input.m[k / 3][k % 3] *= before[k / 3] / after[k % 3];
    return gf_plan_warp(plan, &warp, err);
}

/* Step by step, so that what a crop took away does not return in a later margin. */
static bool plan_geometry(const follower *f, gf_plan *plan, gf_error *err)
{
    const gf_photograph *p = &f->photograph;
    const gf_shape read = gf_reader_info(p->setup->reader)->shape;
    int divisor = 1;
    while (GF_DIV_UP(p->full.width, divisor) > read.width ||
           GF_DIV_UP(p->full.height, divisor) > read.height)
        divisor *= 2;
    double scale[2] = {(double)plan->shape.width * divisor / p->full.width,
                       (double)plan->shape.height * divisor / p->full.height};
    for (int i = 0; i < p->plan->count; i++)
        if (!plan_step(f, &p->plan->steps[i], scale, plan, err))
            return false;
    return true;
}

/* The map keeps its own tables, unless the photograph is to lose nothing. */
static bool resample(const follower *f, gf_buffer *file, gf_error *err)
{
    const gf_job_setup *s = f->photograph.setup;
    const gf_write_options options = {
        .quality = 100,
        .subsampling = GF_CHROMA_444,
        .jpeg = f->contents.jpeg,
        .same_tables = !f->photograph.transform,
        .same_sampling = !f->photograph.transform,
        .threads = s->job->writing.threads,
        .memory = file,
        .metadata = f->metadata,
    };
    gf_plan plan = gf_plan_start(f->contents.shape);
    gf_task task = {&plan, {.reader = f->reader}, .placement = GF_CPU_ONLY};
    gf_usage usage = {0};
    const bool ok =
        plan_geometry(f, &plan, err) &&
        (task.sink.writer = gf_writer_open("its gain map", s->format, &options, plan.shape, err)) &&
        gf_run(s->session, s->context, &task, &usage, err) &&
        gf_writer_commit(task.sink.writer, err);
    gf_times_add(&s->usage->times, &usage.times);
    gf_writer_close(task.sink.writer);
    gf_plan_free(&plan);
    return ok;
}

static bool scale_exactly(int *position, int to, int from)
{
    const int64_t product = (int64_t)*position * to;
    *position = (int)(product / from);
    return product % from == 0;
}

/* Whether the map's coefficients can do as the photograph's, or stay as they are. */
static bool find_transform(const follower *f, gf_jpeg_transform *t)
{
    const gf_photograph *p = &f->photograph;
    const gf_shape map = f->contents.shape, full = p->full;
    *t = p->transform ? *p->transform
                      : (gf_jpeg_transform){.width = full.width, .height = full.height};
    return (p->transform || p->plan->count == 0) && scale_exactly(&t->x, map.width, full.width) &&
           scale_exactly(&t->width, map.width, full.width) &&
           scale_exactly(&t->y, map.height, full.height) &&
           scale_exactly(&t->height, map.height, full.height) &&
           gf_jpeg_check_blocks(t, &f->contents.jpeg, &(gf_error){0});
}

/* A map's profile says in which colours its gains apply. */
static bool take_metadata(follower *f, gf_error *err)
{
    const gf_reader *photograph = f->photograph.setup->reader;
    const gf_metadata *own = &gf_reader_info(f->reader)->metadata;
    const gf_buffer none = {0}, *exif = &gf_reader_info(photograph)->metadata.exif;
    gf_metadata *m = &f->metadata;
    const gf_buffer *others = f->keep == GF_KEEP_ALL ? &own->jpeg_segments : &none;
    return gf_gain_map_xmp(&m->xmp, &own->xmp, f->keep, f->place.apple ? exif : &none, &f->neutral,
                           err) &&
           gf_buffer_append(&m->icc, own->icc.data, own->icc.size, err) &&
           (!f->place.iso_end ||
            gf_span_load(gf_reader_file(photograph), f->place.iso_start,
                         f->place.iso_end - f->place.iso_start, &m->jpeg_segments, err)) &&
           gf_buffer_append(&m->jpeg_segments, others->data, others->size, err);
}

static bool announce(const gf_gain_map *place, gf_metadata *metadata, gf_error *err)
{
    static const char versions[] = "\xFF\xE2\0\x22" GF_ISO_GAIN_MAP "\0\0\0\0";
    return (!place->ultra_hdr ||
            gf_announce_gain_map(&metadata->xmp, metadata->gain_map.size, err)) &&
           (!place->iso_end ||
            gf_buffer_append(&metadata->jpeg_segments, versions, sizeof versions, err));
}

static bool follow(follower *f, const gf_buffer *file, gf_metadata *output, gf_error *err)
{
    const gf_read_options *given = &f->photograph.setup->job->reading.read;
    const gf_read_options options = {.max_pixels = given->max_pixels, .threads = given->threads};
    if (!(f->reader = gf_reader_open_bytes("its gain map", file, &options, err)) ||
        !gf_reader_list_contents(f->reader, &f->contents, err) || !take_metadata(f, err))
        return false;
    if (f->metadata.xmp.size == 0 && !f->place.iso_end) /* its description is damaged */
        return true;
    gf_jpeg_transform t;
    return (find_transform(f, &t)
                ? gf_reader_check(f->reader, err) &&
                      gf_jpeg_transform_file(f->reader, &t, &f->metadata, &output->gain_map, err)
                : resample(f, &output->gain_map, err)) &&
           announce(&f->place, output, err);
}

bool gf_follow_gain_map(gf_photograph photograph, gf_metadata *metadata, gf_write_options *options,
                        gf_error *err)
{
    if (!can_follow(&photograph, options))
        return true;
    const gf_span *span = gf_reader_file(photograph.setup->reader);
    follower f = {.photograph = photograph, .keep = options->keep};
    gf_buffer file = {0};
    const bool ok = gf_jpeg_find_gain_map(span, &f.place, err) &&
                    (!f.place.end ||
                     (gf_span_load(span, f.place.start, f.place.end - f.place.start, &file, err) &&
                      follow(&f, &file, metadata, err)));
    if (metadata->gain_map.size > 0)
        options->metadata = *metadata;
    gf_reader_close(f.reader);
    gf_metadata_free(&f.metadata);
    gf_buffer_free(&file);
    return ok ||
           (err->text[0] && gf_fail_in(err, "%s", gf_reader_info(photograph.setup->reader)->name));
}
