#include "filters/op.h"
#include "filters/quantize/diffuse.h"
#include "filters/quantize/palette.h"
#include "filters/range/range.h"
#include "filters/tile.h"

void gf_sample_ref(const gf_call *call)
{
    const gf_sample_args *args = call->step->args;
    for (int y = call->out.top; y < call->out.bottom; y++)
        for (int x = 0; x < call->out.shape.width; x++)
            gf_sample_at(&call->out, &call->in, x, y, args->side);
}

static int try_all(const gf_color_search *search, uint32_t point)
{
    const gf_color_table *palette = &search->palette;
    return gf_nearest_point(palette->points,
                            gf_eligible_entries(palette, gf_is_opaque_point(point)), point);
}

static void map_row(const gf_call *call, int y, bool ordered)
{
    const gf_color_search *search = call->table;
    const gf_layout layout = call->in.shape.layout;
    for (int x = 0; x < call->in.shape.width; x++) {
        uint32_t point = gf_point_of(gf_load_rgba(gf_row(&call->in, y), x, layout, GF_U8), true);
        point = ordered ? gf_ordered_point(point, x, y, search->palette.spacing) : point;
        const uint32_t color = search->palette.colors[try_all(search, point)];
        gf_store_rgba(gf_row(&call->out, y), x, gf_unpack_color(color), layout, GF_U8);
    }
}

void gf_quantize_ref(const gf_call *call)
{
    const gf_quantize_args *args = call->step->args;
    if (args->copies)
        gf_copy_rows(&call->out, &call->in);
    else if (args->dither == GF_DIFFUSION)
        gf_diffuse(call, try_all);
    else
        for (int y = call->out.top; y < call->out.bottom; y++)
            map_row(call, y, args->dither == GF_ORDERED);
}

static gf_rows sampled_rows(const gf_step *step, gf_rows out)
{
    const int side = ((const gf_sample_args *)step->args)->side;
    return (gf_rows){out.top * side, GF_MIN(out.bottom * side, step->in.height)};
}

/* Replaces `sample`, which is to be freed even after an error. */
static bool take_sample(gf_inspector *input, int side, gf_view *sample, gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_sample), .reads = sampled_rows};
    const gf_shape in = input->shape;
    const gf_shape out = {GF_DIV_UP(in.width, side), GF_DIV_UP(in.height, side), in.layout, GF_U8};
    gf_plan plan = gf_plan_start(in);
    gf_image_free(sample);
    const bool ok =
        gf_plan_add(&plan, &kernels, out, &(gf_sample_args){side}, sizeof(gf_sample_args), err) &&
        input->run(input, &plan, sample, err);
    gf_plan_free(&plan);
    return ok;
}

static bool fill_search(const gf_step *step, const gf_view *sample, gf_error *err)
{
    enum { ENOUGH_TO_SPARE_ONE = 16 };
    const int colors = ((const gf_quantize_args *)step->args)->colors;
    const bool alpha = gf_has_alpha(step->in.layout);
    gf_color_search *search = step->table;
    gf_color_histogram histogram;
    bool ok = gf_count_colors(&histogram, sample, err);
    /* A sample may miss the few transparent pixels at rounded corners. */
    histogram.transparent |=
        alpha && !gf_same_shape(sample->shape, step->in) && colors >= ENOUGH_TO_SPARE_ONE;
    ok = ok && gf_choose_colors(&search->palette, &histogram, colors, err);
    if (ok)
        gf_list_candidates(search, step->in);
    free(histogram.bins);
    return ok;
}

/* Only if a sample has few colours is it worth reading all pixels, to see whether the image has. */
static bool adapt(gf_step *step, gf_inspector *input, gf_error *err)
{
    enum { MOST_SAMPLES = 1 << 19 };
    gf_quantize_args *args = step->args;
    const int side = (int)ceil(sqrt((double)step->in.width * step->in.height / MOST_SAMPLES));
    gf_view sample = {0};
    bool ok = take_sample(input, side, &sample, err);
    args->copies = ok && gf_has_few_colors(&sample, args->colors);
    if (args->copies && side > 1) {
        ok = take_sample(input, 1, &sample, err);
        args->copies = ok && gf_has_few_colors(&sample, args->colors);
    }
    ok = ok && (args->copies || fill_search(step, &sample, err));
    gf_image_free(&sample);
    return ok;
}

static bool cut_tile(gf_tile *tile, gf_error *err)
{
    (void)err;
    gf_tile_window(tile, 0, 8); /* the ordered dither's period */
    return true;
}

static gf_rows diffused_rows(const gf_step *step, gf_rows out)
{
    (void)step;
    return (gf_rows){GF_MAX(out.top - out.top % GF_DIFFUSION_ROWS - GF_DIFFUSION_LEAD, 0),
                     out.bottom};
}

static size_t diffusion_scratch(const gf_step *step, gf_tier tier, int rows)
{
    (void)rows;
    return tier == GF_TIER_CUDA ? 0 : (step->in.width + 2) * sizeof(gf_residue);
}

enum { COLORS, DITHER };

static const gf_param params[] = {
    [COLORS] = {"colors", GF_PARAM_INTEGER, "N", "The most colours that the result has.", "256",
                .min = 2, .max = GF_MOST_COLORS},
    [DITHER] = {"dither", GF_PARAM_CHOICE,
                .help = "Mixes colours to hide bands, in an 8x8 Bayer pattern or by Floyd and "
                        "Steinberg's error diffusion.",
                .fallback = "none",
                .choices = (const char *const[]){"none", "ordered", "diffusion", NULL}},
    {0},
};

static bool plan_quantize(gf_plan *plan, const gf_value *values, gf_error *err)
{
    static const gf_kernels pixelwise = {GF_KERNELS(gf_quantize), .tile = cut_tile};
    static const gf_kernels diffusing = {GF_KERNELS(gf_quantize), .reads = diffused_rows,
                                         .scratch = diffusion_scratch};
    const gf_quantize_args args = {(int)values[COLORS].integer, (gf_dither)values[DITHER].integer,
                                   .copies = true};
    const bool diffuses = args.dither == GF_DIFFUSION;
    plan->chose_depth = true;
    if (!gf_plan_check_depth(plan, GF_U8, err) ||
        !gf_plan_convert(plan, plan->shape.layout, GF_U8, err))
        return false;
    gf_step *step =
        gf_plan_add(plan, diffuses ? &diffusing : &pixelwise, plan->shape, &args, sizeof args, err);
    if (!step || !gf_step_add_table(step, sizeof(gf_color_search), err))
        return false;
    step->adapt = adapt;
    step->band_rows = diffuses ? 4 * GF_DIFFUSION_ROWS : 0;
    step->cost = (diffuses ? 25.0f : 3.0f) / (float)gf_channels(step->in.layout);
    return true;
}

const gf_op gf_op_quantize = {
    .name = "quantize",
    .summary = "Reduce the image to a palette of its own",
    .details = "Chooses up to N colours of 8 bits, alpha included, that make the squared error "
               "small, and gives each pixel the nearest. Colour counts for as much as it shows. "
               "Opaque pixels stay opaque, and transparent ones transparent. An 8-bit image with "
               "no more than N colours stays as it is. The same on every device.",
    .params = params,
    .examples = (const char *const[]){"--colors 16 --dither none", "", "--colors 2",
                                      "--colors 40 --dither diffusion", NULL},
    .plan = plan_quantize,
};
