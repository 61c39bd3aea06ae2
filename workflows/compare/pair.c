#include "workflows/compare/pair.h"

#include "engine/exec/render.h"
#include "filters/expr/light.h"
#include "filters/point/point.h"

typedef struct side {
    gf_source source;
    gf_plan plan;
    gf_view *image;
    bool *borrowed;
    gf_times times;
} side;

typedef struct loading {
    gf_context *context;
    side sides[2];
} loading;

/* Idle threads join the newest work. A few would all wait at one file's serial decoder. */
int gf_threads_per_file(const gf_context *context)
{
    enum { THREADS_TO_SHARE = 4 };
    const int threads = gf_pool_threads(context->pool);
    return threads < THREADS_TO_SHARE ? 1 : threads;
}

static bool plan_side(side *s, const gf_input_options *reading, gf_error *err)
{
    s->plan = gf_plan_start(s->source.image.shape);
    return !s->source.reader ||
           gf_plan_file(&s->plan, s->source.reader, &(gf_chain){0}, reading, err);
}

static bool plan_promotion(side *sides, gf_error *err)
{
    const gf_shape a = sides[0].plan.shape, b = sides[1].plan.shape, both = gf_promoted(a, b);
    for (int i = 0; i < 2; i++) /* a linear file is seen through sRGB's curve, as integers are */
        if (sides[!i].plan.shape.width > 0 && sides[!i].plan.shape.depth != GF_F32 &&
            !gf_plan_encode_light(&sides[i].plan, err))
            return false;
    return (a.width == 0 || gf_plan_convert(&sides[0].plan, both.layout, both.depth, err)) &&
           (b.width == 0 || gf_plan_convert(&sides[1].plan, both.layout, both.depth, err));
}

/* Planning may have asked the reader for other colours. */
static bool is_decoded(const gf_source *source)
{
    const gf_file_info *info = source->reader ? gf_reader_info(source->reader) : NULL;
    return info && source->image.data && !info->converted &&
           gf_same_shape(info->shape, source->image.shape);
}

static bool decode(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    loading *l = arg;
    side *s = &l->sides[item];
    if (s->plan.shape.width == 0)
        return true;
    if (is_decoded(&s->source)) {
        s->source.reader = NULL;
        if ((*s->borrowed = s->plan.count == 0)) {
            *s->image = s->source.image;
            return true;
        }
    }
    if (!gf_image_alloc(s->image, s->plan.shape, err))
        return s->source.reader && gf_fail_in(err, "%s", gf_reader_info(s->source.reader)->name);
    return gf_render(l->context, l->context->cpu, &s->plan, s->source,
                     (gf_sink){.image = *s->image}, &s->times, err);
}

bool gf_pair_load(gf_context *context, const gf_compare_job *job, const gf_source sources[2],
                  gf_pair *pair, gf_times *times, gf_error *err)
{
    *pair = (gf_pair){0};
    gf_context each = *context;
    if (gf_threads_per_file(context) == 1 && !(each.pool = gf_pool_create(1, err)))
        return false;
    loading l = {&each,
                 {{sources[0], .image = &pair->a, &pair->borrowed[0]},
                  {sources[1], .image = &pair->b, &pair->borrowed[1]}}};
    bool ok =
        plan_side(&l.sides[0], &job->reading, err) && plan_side(&l.sides[1], &job->reading, err);
    pair->stored[0] = l.sides[0].plan.shape;
    pair->stored[1] = l.sides[1].plan.shape;
    ok = ok && plan_promotion(l.sides, err) && gf_pool_run(context->pool, 2, 2, decode, &l, err);
    for (side *s = l.sides; s < l.sides + 2; s++) {
        gf_times_add(times, &s->times);
        gf_plan_free(&s->plan);
    }
    if (each.pool != context->pool)
        gf_pool_destroy(each.pool);
    return ok;
}

void gf_pair_free(gf_pair *pair)
{
    if (!pair->borrowed[0])
        gf_image_free(&pair->a);
    if (!pair->borrowed[1])
        gf_image_free(&pair->b);
}
