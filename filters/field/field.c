/* A field is a formula's step with no input, and a colour map unless the file holds floats. */
#include <float.h>

#include "core/scan.h"
#include "filters/expr/expr.h"
#include "filters/field/colormap.h"
#include "filters/op.h"

enum { EXPR, SIZE, X, Y, RANGE, COLORMAP };

static const gf_param params[] = {
    [EXPR] = {"expr", GF_PARAM_TEXT, "EXPR", "A function of x and y.", .required = true},
    [SIZE] = {"size", GF_PARAM_TEXT, "WxH", "The size in pixels.", .fallback = "1024x1024"},
    [X] = {"x", GF_PARAM_TEXT, "LO:HI", "x at the left and right edges.", .fallback = "0:1"},
    [Y] = {"y", GF_PARAM_TEXT, "LO:HI", "y at the bottom and top edges.", .fallback = "0:1"},
    [RANGE] = {"range", GF_PARAM_TEXT, "auto|LO:HI",
               "The values at the ends of the colour map; auto takes the least and greatest that "
               "are finite, or 0:1 if they are equal.",
               .fallback = "auto"},
    [COLORMAP] = {"colormap", GF_PARAM_CHOICE, .help = "How values become colours.",
                  .fallback = "gray", .choices = gf_colormap_names},
    {0},
};

static bool parse_size(const char *text, int64_t max_pixels, gf_shape *shape, gf_error *err)
{
    const char *at = text;
    int64_t width, height;
    if (!gf_scan_size(&at, &width, &height) || *at)
        return gf_fail(err, "--size must be WxH, such as 1024x768, not '%.100s'", text);
    *shape = (gf_shape){(int)width, (int)height, GF_GRAY, GF_F32};
    return gf_check_size(width, height, max_pixels, err);
}

static bool parse_interval(const gf_value *values, int param, double *ends, gf_error *err)
{
    const char *at = values[param].text;
    if (gf_scan_number(&at, &ends[0]) && gf_scan_char(&at, ':') && gf_scan_number(&at, &ends[1]) &&
        !*at && fabs(ends[0]) <= FLT_MAX && fabs(ends[1]) <= FLT_MAX &&
        (param != RANGE || (float)ends[0] != (float)ends[1]))
        return true;
    gf_error_set(err, "--%s must be %s numbers below 3.4e38, such as -1:1, not '%.100s'",
                 params[param].name, param == RANGE ? "auto or two different" : "two",
                 values[param].text);
    return gf_suspect_commas(err, values[param].text);
}

/* From the outer edge of the first pixel to that of the last. */
static gf_plot_axis axis_between(double first, double last, int pixels)
{
    return (gf_plot_axis){(pixels - 1) / 2.0, (first + last) / 2, (last - first) / pixels};
}

/* A Mandelbrot view may cost far less than its iteration limit, so an expensive one is sampled. */
static void refine_cost(gf_step *step, gf_axes axes)
{
    enum { GRID = 16 };
    const double WORTH_SAMPLING_NS = 5e8, width = step->out.width, height = step->out.height;
    const double STRAGGLERS = 2; /* the lanes of a vector wait for its slowest */
    if (step->cost * width * height < WORTH_SAMPLING_NS)
        return;
    double saving = 0;
    float registers[GF_MAX_REGISTERS] = {0};
    for (int i = 0; i < GRID * GRID; i++) {
        /* Sheared, so that no two samples share a row or a column. */
        registers[GF_IN_X] =
            gf_coordinate(axes.x, (int)(width * (i * (GRID + 1) % (GRID * GRID)) / (GRID * GRID)));
        registers[GF_IN_Y] = gf_coordinate(axes.y, (int)(height * i / (GRID * GRID)));
        saving += gf_formula_saving(step->table, registers) / (GRID * GRID);
    }
    step->cost = (float)fmin(step->cost, STRAGGLERS * fmax(step->cost - saving, 1));
}

static bool plan_field(gf_plan *plan, const gf_value *values, gf_error *err)
{
    static const gf_variable variables[] = {{"x", .input = GF_IN_X}, {"y", .input = GF_IN_Y}, {0}};
    const bool automatic = strcmp(values[RANGE].text, "auto") == 0;
    gf_shape shape;
    double x[2], y[2], ends[2] = {0};
    if (!parse_size(values[SIZE].text, plan->max_pixels, &shape, err) ||
        !parse_interval(values, X, x, err) || !parse_interval(values, Y, y, err) ||
        (!automatic && !parse_interval(values, RANGE, ends, err)))
        return false;

    const gf_axes axes = {axis_between(x[0], x[1], shape.width),
                          axis_between(y[1], y[0], shape.height)};
    const gf_range range = {(float)ends[0], (float)ends[1]};
    gf_step *step = gf_plan_formula(plan, shape, values[EXPR].text, variables, axes, err);
    if (!step)
        return false;
    refine_cost(step, axes);
    return plan->float_file ||
           gf_plan_colormap(plan, (int)values[COLORMAP].integer, automatic ? NULL : &range, err);
}

const gf_op gf_op_field = {
    .name = "field",
    .summary = "Draw a function of x and y",
    .details = "Samples EXPR in float at the centres of the pixels, with y upward. PFM, NumPy and "
               "EXR files get the values themselves; others get them through the range and the "
               "colour map. The language has + - * / % ^, comparisons, && || ! and ?:, pi and e, "
               "and the functions abs sign floor ceil trunc round fract mod min max clamp mix step "
               "smoothstep sqrt cbrt hypot pow exp log log2 log10 sin cos tan asin acos atan atan2 "
               "sinh cosh tanh sigmoid, noise(x,y) and mandelbrot(x,y,max_iterations). Every "
               "device gives the same bits.",
    .params = params,
    .generates = true,
    .examples =
        (const char *const[]){
            "'sin(5*x)*cos(16*y)*exp(x)' --size 256x192 --colormap viridis",
            "'log(mandelbrot(x, y, 50))' --size 301x20 --x -2:1 --y -1:1 --range 0:4",
            "'noise(x, y) + tan(x*y) % 0.5' --size 1030x3 --x -200:200 --y 0:90 --range 1:-1",
            "1 --size 1x1", NULL},
    .plan = plan_field,
};
