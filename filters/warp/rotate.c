#include "core/scan.h"
#include "filters/geometry/crop.h"
#include "filters/gravity.h"
#include "filters/op.h"
#include "filters/pad/pad.h"
#include "filters/warp/warp.h"

static bool turn_exactly(gf_plan *plan, int quarters, bool keep_size, gf_background background,
                         gf_error *err)
{
    static const int orientations[] = {1, 6, 3, 8}; /* EXIF's */
    const gf_shape in = plan->shape;
    if (!gf_plan_orient(plan, orientations[quarters], err))
        return false;
    if (!keep_size || gf_same_shape(plan->shape, in))
        return true;
    const int side = GF_MIN(in.width, in.height);
    return gf_plan_crop_to(plan, side, side, GF_CENTER, err) &&
           gf_plan_pad_to(plan, in.width, in.height, GF_CENTER, background, err);
}

/* A side that is whole but for rounding does not grow. */
static int64_t enclosing(double side)
{
    return (int64_t)ceil(side - 1e-6);
}

bool gf_plan_rotate(gf_plan *plan, double degrees, bool keep_size, gf_warp_filter filter,
                    gf_background background, gf_error *err)
{
    degrees = fmod(degrees, 360);
    if (fmod(degrees, 90) == 0)
        return turn_exactly(plan, ((int)degrees / 90 + 4) % 4, keep_size, background, err);

    const gf_shape in = plan->shape;
    const double c = cos(degrees * M_PI / 180), s = sin(degrees * M_PI / 180);
    const int64_t width =
        keep_size ? in.width : enclosing(fabs(c) * in.width + fabs(s) * in.height);
    const int64_t height =
        keep_size ? in.height : enclosing(fabs(s) * in.width + fabs(c) * in.height);
    const double u = (double)width / 2, v = (double)height / 2;
    const gf_homography to_input = {{
        {c, s, in.width / 2.0 - c * u - s * v},
        {-s, c, in.height / 2.0 + s * u - c * v},
        {0, 0, 1},
    }};
    return gf_plan_warp(plan, &(gf_warp){to_input, width, height, filter, background}, err);
}

enum { ANGLE, FILTER, KEEP_SIZE, BACKGROUND };

/* The angle is text, since batch records know right angles by their text. */
static const gf_param params[] = {
    [ANGLE] = {"angle", GF_PARAM_TEXT, "DEGREES", "Clockwise; a negative one is anticlockwise.",
               .required = true},
    [FILTER] = GF_WARP_FILTER_PARAM,
    [KEEP_SIZE] = {"keep-size", GF_PARAM_FLAG,
                   .help = "Cut off the corners, rather than grow the canvas to fit."},
    [BACKGROUND] = GF_BACKGROUND_PARAM,
    {0},
};

static bool parse_angle(const char *text, double *degrees)
{
    return gf_scan_number(&text, degrees) && !*text;
}

static bool plan_rotate(gf_plan *plan, const gf_value *values, gf_error *err)
{
    double degrees;
    if (!parse_angle(values[ANGLE].text, &degrees)) {
        gf_error_set(err, "--angle must be a number of degrees, not '%.100s'", values[ANGLE].text);
        return gf_suspect_commas(err, values[ANGLE].text);
    }
    return gf_plan_rotate(plan, degrees, values[KEEP_SIZE].given,
                          gf_warp_filter_of(&values[FILTER]),
                          gf_background_of(&values[BACKGROUND], plan->background), err);
}

static bool adds_area(const gf_value *values)
{
    double degrees;
    return values[KEEP_SIZE].given || !parse_angle(values[ANGLE].text, &degrees) ||
           fmod(degrees, 90) != 0;
}

const gf_op gf_op_rotate = {
    .name = "rotate",
    .summary = "Turn by any angle",
    .details = "About the centre. Right angles are exact. Other angles are a warp, within 1 level.",
    .params = params,
    .examples =
        (const char *const[]){"--angle 20 --background '#204060'", "--angle 90", "--angle 180",
                              "--angle 270", "--angle -1.5 --keep-size", "--angle 0.4",
                              "--angle 223", "--angle -90 --keep-size", NULL},
    .plan = plan_rotate,
    .adds_area = adds_area,
};
