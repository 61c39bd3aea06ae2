#include "filters/canny/canny.h"

#include "filters/op.h"
#include "filters/range/range.h"

typedef struct gradient {
    int dx, dy;
} gradient;

static gradient gradient_at(const gf_view *in, int x, int y)
{
    gradient sum = {0};
    if (x < 0 || x >= in->shape.width || y < 0 || y >= in->shape.height)
        return sum;
    for (int v = -1; v <= 1; v++) {
        for (int u = -1; u <= 1; u++) {
            const int level = (int)gf_fetch(in, x + u, y + v, 0, GF_REPLICATE);
            sum.dx += u * (2 - v * v) * level;
            sum.dy += v * (2 - u * u) * level;
        }
    }
    return sum;
}

void gf_canny_ref(const gf_call *call)
{
    const gf_canny_args *args = call->step->args;
    const int width = call->in.shape.width;
    const ptrdiff_t pitch = (ptrdiff_t)gf_canny_pitch(width);
    int *magnitudes = (int *)call->scratch + pitch + 1;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        for (int v = -1; v <= 1; v++) {
            for (int x = -1; x <= width; x++) {
                const gradient g = gradient_at(&call->in, x, y + v);
                magnitudes[v * pitch + x] = g.dx * g.dx + g.dy * g.dy;
            }
        }
        for (int x = 0; x < width; x++) {
            const gradient g = gradient_at(&call->in, x, y);
            const int *m = magnitudes + x;
            gf_row(&call->out, y)[x] = gf_canny_edge(g.dx, g.dy, m - pitch, m, m + pitch, *args);
        }
    }
}

/* Three rows each of magnitudes and gradients, and one of sums. */
static size_t scratch(const gf_step *step, gf_tier tier, int rows)
{
    (void)rows;
    return tier == GF_TIER_CUDA ? 0 : 7 * gf_canny_pitch(step->in.width) * sizeof(int);
}

static int squared_level(double value)
{
    return (int)(value * 255 * (value * 255));
}

enum { LOW, HIGH };

static const gf_param params[] = {
    [LOW] = {"low", GF_PARAM_NUMBER, "L", "An edge goes on while the gradient is above this.",
             .required = true, .max = 1e6, .unit = GF_SAMPLE_VALUE},
    [HIGH] = {"high", GF_PARAM_NUMBER, "H", "An edge starts where the gradient is above this.",
              .required = true, .max = 1e6, .unit = GF_SAMPLE_VALUE},
    {0},
};

static bool plan_canny(gf_plan *plan, const gf_value *values, gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_canny), .scratch = scratch};
    const double low = fmin(values[LOW].number, values[HIGH].number);
    const double high = fmax(values[LOW].number, values[HIGH].number);
    if (high * high >= 4 * 4 + 2 * 2) /* Sobel's steepest gradient */
        return gf_fail(err,
                       "the picture would be all black: no gradient is above 4.48, since 1 is "
                       "white; if you meant levels out of 255, write --low %.4g --high %.4g",
                       low / 255, high / 255);
    const gf_canny_args args = {squared_level(low), squared_level(high)};
    if (!gf_plan_check_depth(plan, GF_U8, err) || !gf_plan_convert(plan, GF_GRAY, GF_U8, err))
        return false;
    gf_step *step = gf_plan_add(plan, &kernels, plan->shape, &args, sizeof args, err);
    if (!step)
        return false;
    gf_step_set_window(step, 2, GF_REPLICATE);
    step->cost = 0.8f;
    return gf_plan_hysteresis(plan, err);
}

const gf_op gf_op_canny = {
    .name = "canny",
    .summary = "Trace edges as lines one pixel wide",
    .details = "Exactly OpenCV's Canny with L2gradient, and thresholds of 255 L and 255 H, on what "
               "convert --layout gray --depth 8 gives. The gradient is Sobel's: 4 at a step from "
               "black to white. Nothing is smoothed, so put gaussian first for a noisy image. The "
               "result is 8-bit grey, white on black.",
    .params = params,
    .examples = (const char *const[]){"--low 0.2 --high 0.6", "--low 0 --high 3",
                                      "--low 200% --high 1", NULL},
    .plan = plan_canny,
};
