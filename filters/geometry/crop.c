#include "filters/geometry/crop.h"

#include "core/scan.h"
#include "filters/gravity.h"
#include "filters/op.h"

bool gf_plan_crop_to(gf_plan *plan, int width, int height, int64_t gravity, gf_error *err)
{
    const gf_shape in = plan->shape;
    return (width == in.width && height == in.height) ||
           gf_plan_crop(plan, gf_gravity_x(gravity, in.width - width),
                        gf_gravity_y(gravity, in.height - height), width, height, err);
}

enum { AREA, ASPECT, GRAVITY };

static const gf_param params[] = {
    [AREA] = {"area", GF_PARAM_TEXT, "WxH[+X+Y]",
              .help = "Its size, and its top left corner. With --gravity, X and Y move it inwards "
                      "from the sides that this names."},
    [ASPECT] = {"aspect", GF_PARAM_TEXT, "W:H",
                .help = "Instead of an area: the largest one with these proportions."},
    [GRAVITY] = GF_GRAVITY_PARAM(
        NULL, "The corner or side that is kept. Without this or X and Y, it is the centre."),
    {0},
};

/* Doubles, since the offsets may be huge. */
static double place(double share, int64_t room, int64_t offset)
{
    return floor(share * (double)room) + (share == 1 ? -(double)offset : (double)offset);
}

static bool crop_area(gf_plan *plan, const char *area, const gf_value *gravity, gf_error *err)
{
    const gf_shape in = plan->shape;
    const char *text = area;
    int64_t width, height, dx = 0, dy = 0;
    const bool sized = gf_scan_size(&text, &width, &height), placed = *text;
    if (!sized ||
        (placed && (!gf_scan_integer(&text, &dx) || !gf_scan_integer(&text, &dy) || *text)))
        return gf_fail(err, "--area must be WxH or WxH+X+Y, such as 640x480+10+20, not '%.100s'",
                       area);
    const int64_t anchor = gravity->given ? gravity->integer : placed ? 0 : GF_CENTER;
    const double x = place(gf_gravity_left(anchor), in.width - width, dx);
    const double y = place(gf_gravity_top(anchor), in.height - height, dy);
    if (x < 0 || y < 0 || x + (double)width > in.width || y + (double)height > in.height)
        return gf_fail(err, "--area %.100s is not inside the %dx%d image", area, in.width,
                       in.height);
    return gf_plan_crop(plan, (int)x, (int)y, (int)width, (int)height, err);
}

/* Rounded, and within the image. */
static int side_of(double wanted, int most)
{
    return (int)GF_CLAMP(wanted + 0.5, 1, most);
}

static bool crop_aspect(gf_plan *plan, const char *aspect, int64_t gravity, gf_error *err)
{
    const gf_shape in = plan->shape;
    const char *text = aspect;
    double across, down = 1;
    if (!gf_scan_number(&text, &across) ||
        (gf_scan_char(&text, ':') && !gf_scan_number(&text, &down)) || *text || across <= 0 ||
        down <= 0) {
        gf_error_set(err, "--aspect must be W:H with numbers above 0, such as 16:9, not '%.100s'",
                     aspect);
        return gf_suspect_commas(err, aspect);
    }
    return gf_plan_crop_to(plan, side_of(in.height * across / down, in.width),
                           side_of(in.width * down / across, in.height), gravity, err);
}

static bool plan_crop(gf_plan *plan, const gf_value *values, gf_error *err)
{
    const gf_value *gravity = &values[GRAVITY];
    if (values[AREA].given == values[ASPECT].given)
        return gf_fail(err, "give either --area or --aspect");
    return values[AREA].given ? crop_area(plan, values[AREA].text, gravity, err)
                              : crop_aspect(plan, values[ASPECT].text,
                                            gravity->given ? gravity->integer : GF_CENTER, err);
}

const gf_op gf_op_crop = {
    .name = "crop",
    .summary = "Cut out a rectangle",
    .details = "The rectangle must lie inside the image. Exact.",
    .params = params,
    .examples = (const char *const[]){"--area 160x100+57+30", "--area 1x1+0+0", "--area 3x2+1+1",
                                      "--area 37x9+2+0", "--area 600x3+16+1", "--area 5x4",
                                      "--aspect 16:9", NULL},
    .plan = plan_crop,
};
