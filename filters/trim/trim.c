#include "filters/trim/trim.h"

#include "filters/geometry/geometry.h"
#include "filters/op.h"
#include "filters/tile.h"
#include "filters/trim/content.h"

void gf_trim_scan_ref(const gf_call *call)
{
    const gf_shape in = call->in.shape;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        for (int segment = 0; segment < call->out.shape.width; segment++) {
            int start = GF_TRIM_SEGMENT, end = 0;
            for (int x = 0; x < gf_segment_length(in, segment); x++) {
                if (gf_is_content(gf_segment(&call->in, segment, y), x, call->step->args, in.depth,
                                  gf_channels(in.layout))) {
                    start = GF_MIN(start, x);
                    end = x + 1;
                }
            }
            gf_store_span(&call->out, segment, y, start, end);
        }
    }
}

static bool cut_tile(gf_tile *tile, gf_error *err)
{
    (void)err;
    tile->in.x = gf_extent_within(tile->out.x.start * GF_TRIM_SEGMENT,
                                  tile->out.x.end * GF_TRIM_SEGMENT, tile->step.in.width);
    return true;
}

bool gf_plan_trim_scan(gf_plan *plan, const void *corner, double tolerance, gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_trim_scan), .tile = cut_tile};
    const gf_shape in = plan->shape;
    const int colors = gf_colors(in.layout);
    const bool hidden = gf_has_alpha(in.layout) && gf_load_value(corner, colors, in.depth) == 0;
    const double levels = floor(tolerance * gf_full_value(in.depth) + 1e-6);
    gf_trim_args args = {0};
    for (int c = 0; c < gf_channels(in.layout); c++) {
        const bool ignored = hidden && c < colors;
        const double value = ignored ? 0 : gf_load_value(corner, c, in.depth);
        const double reach = ignored ? INFINITY : in.depth == GF_F32 ? tolerance : levels;
        args.low[c] = (float)(value - reach);
        args.high[c] = (float)(value + reach);
    }
    const gf_shape spans = {GF_DIV_UP(in.width, GF_TRIM_SEGMENT), in.height, GF_GRAYA, GF_U16};
    gf_step *step = gf_plan_add(plan, &kernels, spans, &args, sizeof args, err);
    if (step)
        step->cost = 0.05f * (float)(gf_channels(in.layout) * GF_MIN(in.width, GF_TRIM_SEGMENT));
    return step != NULL;
}

/* Free the spans even after an error. */
static bool find_spans(gf_inspector *input, double tolerance, gf_view *spans, gf_error *err)
{
    gf_plan first = gf_plan_start(input->shape), scan = first;
    gf_view corner = {0};
    const bool ok = gf_plan_crop(&first, 0, 0, 1, 1, err) &&
                    input->run(input, &first, &corner, err) &&
                    gf_plan_trim_scan(&scan, corner.data, tolerance, err) &&
                    input->run(input, &scan, spans, err);
    gf_image_free(&corner);
    gf_plan_free(&first);
    gf_plan_free(&scan);
    return ok;
}

/* Its ends are 0 if there is no content. */
static gf_patch bounds_of(const gf_view *spans)
{
    gf_patch bounds = {{GF_MAX_SIDE, 0}, {GF_MAX_SIDE, 0}};
    for (int y = 0; y < spans->shape.height; y++) {
        const uint16_t *span = (const uint16_t *)gf_row(spans, y);
        for (int segment = 0; segment < spans->shape.width; segment++, span += 2) {
            if (span[1] == 0)
                continue;
            bounds.x.start = GF_MIN(bounds.x.start, segment * GF_TRIM_SEGMENT + span[0]);
            bounds.x.end = GF_MAX(bounds.x.end, segment * GF_TRIM_SEGMENT + span[1]);
            bounds.y = (gf_extent){GF_MIN(bounds.y.start, y), y + 1};
        }
    }
    return bounds;
}

bool gf_find_content(gf_plan *plan, double tolerance, gf_patch *bounds, gf_error *err)
{
    gf_inspector *input = gf_plan_inspect(plan, err);
    gf_view spans = {0};
    const bool ok = input && find_spans(input, tolerance, &spans, err);
    *bounds = ok ? bounds_of(&spans) : (gf_patch){0};
    gf_image_free(&spans);
    return ok;
}

static bool plan_trim(gf_plan *plan, const gf_value *values, gf_error *err)
{
    gf_patch kept;
    const bool ok = gf_find_content(plan, values[0].number, &kept, err);
    if (kept.y.end == 0 || gf_same_shape(gf_patch_shape(plan->shape, kept), plan->shape))
        return ok;
    return gf_plan_crop(plan, kept.x.start, kept.y.start, gf_length(kept.x), gf_length(kept.y),
                        err);
}

const gf_op gf_op_trim = {
    .name = "trim",
    .summary = "Cut off blank edges",
    .details = "A pixel is blank if it is transparent, or if each of its channels is within the "
               "tolerance of the top left pixel's. If that one is transparent, only alpha counts. "
               "An image that is all blank stays as it is. Exact.",
    .params = (const gf_param[]){{"tolerance", GF_PARAM_NUMBER, "V",
                                  "The largest difference that is still blank.", "0.04", .min = 0,
                                  .max = 1, .unit = GF_SAMPLE_VALUE},
                                 {0}},
    .examples = (const char *const[]){"", "--tolerance 0.4", NULL},
    .plan = plan_trim,
};
