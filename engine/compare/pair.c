#include "engine/compare/pair.h"

#include "filters/point/point.h"

typedef struct side {
    gf_reader *reader;
    gf_view given; /* instead of a file */
    gf_plan plan;
    gf_view *image;
    gf_times times;
} side;

typedef struct loading {
    gf_context *context;
    side sides[2];
} loading;

static bool open_side(side *s, const char *path, const gf_input_options *options, gf_error *err)
{
    gf_read_options read = options->read;
    read.warn = NULL; /* several frames are an error here */
    return (s->reader = gf_reader_open(path, &read, err)) &&
           gf_plan_file(&s->plan, s->reader, &(gf_chain){0}, options, err);
}

static bool match_profiles(side *sides, gf_error *err)
{
    const gf_buffer *a = &gf_reader_info(sides[0].reader)->metadata.icc;
    const gf_buffer *b = &gf_reader_info(sides[1].reader)->metadata.icc;
    return a->size == 0 || b->size == 0 || gf_reader_convert(sides[1].reader, a, err);
}

static bool open_sides(side *sides, const gf_compare_job *job, int threads, gf_error *err)
{
    gf_input_options reading = job->reading;
    reading.read.threads = GF_MIN(reading.read.threads, threads);
    if (!job->images[0])
        return open_side(&sides[0], job->a, &reading, err) &&
               open_side(&sides[1], job->b, &reading, err) &&
               (job->options->metric->as_stored || match_profiles(sides, err));
    for (int i = 0; i < 2; i++) {
        sides[i].given = *job->images[i];
        sides[i].plan.shape = sides[i].given.shape;
    }
    return true;
}

static bool plan_promotion(side *sides, gf_error *err)
{
    const gf_shape a = sides[0].plan.shape, b = sides[1].plan.shape;
    const gf_layout layout = gf_layout_of(GF_MAX(gf_colors(a.layout), gf_colors(b.layout)),
                                          gf_has_alpha(a.layout) || gf_has_alpha(b.layout), false);
    const gf_depth depth = GF_MAX(a.depth, b.depth);
    return gf_plan_convert(&sides[0].plan, layout, depth, err) &&
           gf_plan_convert(&sides[1].plan, layout, depth, err);
}

static bool decode(void *arg, int item, int seat, gf_error *err)
{
    (void)seat;
    loading *l = arg;
    side *s = &l->sides[item];
    if (!gf_image_alloc(s->image, s->plan.shape, err))
        return s->reader && gf_fail_in(err, "%s", gf_reader_info(s->reader)->name);
    const gf_source source = {.reader = s->reader, .image = s->given};
    return gf_render(l->context, l->context->cpu, &s->plan, source, (gf_sink){.image = *s->image},
                     &s->times, err);
}

bool gf_check_one_frame(gf_reader *reader, const gf_read_options *options, gf_error *err)
{
    if (options->frame_given)
        return true;
    const gf_file_info *info = gf_reader_info(reader);
    bool several = info->frames > 1;
    if (!several && !gf_reader_next(reader, &several, err)) /* a pipe's were not counted */
        return false;
    return !several ||
           gf_fail(err, "%s: it has several frames; choose one with --frame", info->name);
}

bool gf_pair_load(gf_context *context, const gf_compare_job *job, gf_pair *pair,
                  gf_comparison *result, gf_error *err)
{
    *pair = (gf_pair){0};
    const gf_plan empty = gf_plan_start((gf_shape){0});

    /* Idle threads join the newest work. A few would all wait at one file's serial decoder. */
    enum { THREADS_TO_SHARE = 4 };
    gf_context each = *context;
    if (gf_pool_threads(context->pool) < THREADS_TO_SHARE && !(each.pool = gf_pool_create(1, err)))
        return false;
    loading l = {&each, {{.plan = empty, .image = &pair->a}, {.plan = empty, .image = &pair->b}}};
    bool ok = open_sides(l.sides, job, gf_pool_threads(each.pool), err);
    result->a = l.sides[0].plan.shape;
    result->b = l.sides[1].plan.shape;
    ok = ok && plan_promotion(l.sides, err) && gf_pool_run(context->pool, 2, 2, decode, &l, err);
    for (side *s = l.sides; s < l.sides + 2; s++) {
        ok = ok && (!s->reader || gf_check_one_frame(s->reader, &job->reading.read, err));
        gf_times_add(&result->times, &s->times);
        gf_plan_free(&s->plan);
        gf_reader_close(s->reader);
    }
    if (each.pool != context->pool)
        gf_pool_destroy(each.pool);
    return ok;
}

void gf_pair_free(gf_pair *pair)
{
    gf_image_free(&pair->a);
    gf_image_free(&pair->b);
}
