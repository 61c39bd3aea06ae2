/* The warp operation, and the two ways to state its mapping. */
#include "filters/warp/warp.h"

#include "core/scan.h"
#include "filters/op.h"

enum { MATRIX, CORNERS, SIZE, FILTER, BACKGROUND };

static const gf_param params[] = {
    [MATRIX] = {"matrix", GF_PARAM_TEXT, "ROWS",
                .help = "From input to output: two rows of three numbers, or three rows for a "
                        "perspective, with ; between rows."},
    [CORNERS] = {"corners", GF_PARAM_TEXT, "X,Y,X,Y,X,Y,X,Y",
                 .help = "Instead of a matrix: four points of the input, clockwise from the top "
                         "left, that become the output's corners."},
    [SIZE] = {"size", GF_PARAM_TEXT, "WxH",
              .help = "The result's size. Without it, that is the input's for a matrix, and the "
                      "longer of each two opposite sides for corners."},
    [FILTER] = GF_WARP_FILTER_PARAM,
    [BACKGROUND] = GF_BACKGROUND_PARAM,
    {0},
};

#define LARGEST_NUMBER 1e9

/* Rows of `width` numbers, with ; or nothing special between. Returns how many numbers, or 0. */
static int parse_rows(const char *text, double *numbers, int width, int most)
{
    int count = 0;
    do {
        const int more = gf_scan_numbers(&text, numbers + count, most - count);
        if (more % width || (more == 0 && *text))
            return 0;
        count += more;
    } while (gf_scan_char(&text, ';'));
    for (int i = 0; i < count; i++)
        if (fabs(numbers[i]) > LARGEST_NUMBER)
            return 0;
    return *text ? 0 : count;
}

static bool from_matrix(gf_warp *warp, const char *text, gf_shape in, gf_error *err)
{
    double m[9] = {[8] = 1};
    if (parse_rows(text, m, 3, 9) < 6)
        return gf_fail(err,
                       "--matrix must be two or three rows of three numbers up to %g, such as "
                       "'1,0.2,0;0,1,0', not '%.100s'",
                       LARGEST_NUMBER, text);
    /* Any multiple is the same mapping. The side of the horizon that is seen is the centre's. */
    const double centre = m[6] * in.width / 2 + m[7] * in.height / 2 + m[8];
    gf_homography to_output;
    for (int i = 0; i < 9; i++)
        to_output.m[i / 3][i % 3] = centre != 0 ? m[i] / centre : m[i];
    if (!gf_invert_homography(&to_output, &warp->to_input))
        return gf_fail(
            err, "--matrix '%.100s' is singular: it flattens the image to a line or a point", text);
    if (!warp->width) {
        warp->width = in.width;
        warp->height = in.height;
    }
    return true;
}

typedef struct point {
    double x, y;
} point;

static point between(point from, point to)
{
    return (point){to.x - from.x, to.y - from.y};
}

static double cross(point a, point b)
{
    return a.x * b.y - a.y * b.x;
}

/* Anticlockwise corners are convex too, and give a mirror image. */
static bool is_convex(const point *sides)
{
    int turns = 0;
    for (int i = 0; i < 4; i++) {
        const point a = sides[i], b = sides[(i + 1) % 4];
        const double sine = cross(a, b) / (hypot(a.x, a.y) * hypot(b.x, b.y));
        turns += (sine > 1e-9) - (sine < -1e-9);
    }
    return turns == 4 || turns == -4;
}

static int64_t longer_side(point a, point b)
{
    return (int64_t)fmax(fmax(hypot(a.x, a.y), hypot(b.x, b.y)) + 0.5, 1);
}

/* Heckbert's mapping from the unit square to a quadrilateral, stretched to the output's size. */
static bool from_corners(gf_warp *warp, const char *text, gf_error *err)
{
    double n[8];
    if (parse_rows(text, n, 2, 8) != 8)
        return gf_fail(err,
                       "--corners must be four points with coordinates up to %g, such as "
                       "10,20,630,5,640,470,0,480, not '%.100s'",
                       LARGEST_NUMBER, text);
    const point p[] = {{n[0], n[1]}, {n[2], n[3]}, {n[4], n[5]}, {n[6], n[7]}};
    point sides[4];
    for (int i = 0; i < 4; i++)
        sides[i] = between(p[i], p[(i + 1) % 4]);
    if (!is_convex(sides))
        return gf_fail(err,
                       "--corners %.100s do not go round a convex shape; list them clockwise from "
                       "the top left",
                       text);
    if (!warp->width) {
        warp->width = longer_side(sides[0], sides[2]);
        warp->height = longer_side(sides[1], sides[3]);
    }
    const double area = cross(sides[1], sides[2]);
    const double g = cross(sides[0], sides[2]) / area, h = cross(sides[1], sides[3]) / area;
    const double width = (double)warp->width, height = (double)warp->height;
    warp->to_input = (gf_homography){{
        {(sides[0].x + g * p[1].x) / width, (h * p[3].x - sides[3].x) / height, p[0].x},
        {(sides[0].y + g * p[1].y) / width, (h * p[3].y - sides[3].y) / height, p[0].y},
        {g / width, h / height, 1},
    }};
    return true;
}

static bool plan_warp(gf_plan *plan, const gf_value *values, gf_error *err)
{
    gf_warp warp = {.filter = gf_warp_filter_of(&values[FILTER]),
                    .background = gf_background_of(&values[BACKGROUND], plan->background)};
    const char *size = values[SIZE].text;
    if (size && (!gf_scan_size(&size, &warp.width, &warp.height) || *size))
        return gf_fail(err, "--size must be WxH, such as 640x480, not '%.100s'", values[SIZE].text);
    if (values[MATRIX].given == values[CORNERS].given)
        return gf_fail(err, "give either --matrix or --corners");
    return (values[MATRIX].given ? from_matrix(&warp, values[MATRIX].text, plan->shape, err)
                                 : from_corners(&warp, values[CORNERS].text, err)) &&
           gf_plan_warp(plan, &warp, err);
}

const gf_op gf_op_warp = {
    .name = "warp",
    .summary = "Apply an affine or perspective transform",
    .details =
        "As in resize, pixel centres lie at halves: an image's corners are 0,0 and W,H. Cubic "
        "is Catmull-Rom. Colour is weighted by alpha, and the picture's edges are smoothed. "
        "Except with nearest, whatever shrinks by more than 22% is filtered against aliasing; "
        "in a "
        "perspective, that holds down to 1/32 of the scale of the nearest part. Within 1 "
        "level where nothing shrinks, and exact for moves by whole pixels.",
    .params = params,
    .examples =
        (const char *const[]){
            "--matrix '0.8,-0.3,50;0,0.6,20;0,-0.002,1' --background '#204060'",
            "--matrix '1.1,0.3,-4.2;-0.2,0.9,3.3'",
            "--matrix '1,0.02,0.5;0.01,1,0;0.00002,0.0001,1'",
            "--matrix '0.3,0.1,0;-0.05,0.4,2' --size 150x40 --background '#20406080'",
            "--matrix '1,0,2;0,1,0;0.01,0.02,1' --size 130x60", "--corners 2,1,90,4,70,33,-3,20",
            NULL},
    .plan = plan_warp,
    .adds_area = gf_always_adds_area,
};
