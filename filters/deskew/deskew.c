/*
 * Finds the slope of lines of text by projection profiles, and turns the image back.
 *
 * The device reduces the image to narrow upright strips. The host shifts those against each other
 * by each slope in turn, and adds up their changes of tone from row to row. These reinforce each
 * other where the slope is that of the lines, so the sum of their squares is greatest there.
 */
#include <stdio.h>

#include "core/memory.h"
#include "filters/geometry/geometry.h"
#include "filters/op.h"
#include "filters/point/point.h"
#include "filters/resize/resize.h"
#include "filters/warp/warp.h"

enum {
    MOST_PIXELS = 3 << 20, /* of the page that is measured: A4 at about 180 dpi */
    MOST_SIDE = 4096,
    STRIP_WIDTH = 8,
    TRANSPOSED = 5, /* EXIF's orientation */
    PHASES = 4,     /* shifts are rounded to this fraction of a row */
    COARSE = 10,    /* angles are searched in steps of this many units, and then of one */
};

#define UNITS_PER_DEGREE 50.0

/* The best score must be this many times a typical one, or the image has no lines. */
#define LEAST_CONTRAST 2.5

typedef struct profiles {
    gf_view strips; /* floats; each row is a strip */
    int length;     /* the differences in each of them */
    double spacing; /* between strips, in their rows */
    int padding;    /* more than any shift */
    float *sums;    /* for each phase, `length` and the padding on both sides */
} profiles;

static bool measure(gf_inspector *input, profiles *p, gf_error *err)
{
    const gf_shape in = input->shape;
    const double scale = fmin(fmin(sqrt((double)MOST_PIXELS / in.width / in.height), 1),
                              (double)MOST_SIDE / GF_MAX(in.width, in.height));
    const int strips = (int)ceil(in.width * scale / STRIP_WIDTH),
              rows = (int)ceil(in.height * scale);
    p->length = rows - 1;
    p->spacing = (double)in.width / strips * rows / in.height;
    p->spacing = fmin(p->spacing, 2 * STRIP_WIDTH); /* only a sliver of a page exceeds that */
    p->padding = (int)(p->spacing * strips / 2) + 3;

    gf_plan plan = gf_plan_start(in);
    plan.background = (gf_background){true, {0.5, 0.5, 0.5, 1}}; /* shows dark and light text */
    const bool ok = gf_plan_resize(&plan, (gf_region){0, 0, in.width, in.height}, strips, rows,
                                   GF_LINEAR, err) &&
                    gf_plan_convert(&plan, GF_GRAY, GF_F32, err) &&
                    gf_plan_orient(&plan, TRANSPOSED, err) &&
                    input->run(input, &plan, &p->strips, err);
    gf_plan_free(&plan);
    return ok;
}

/* That removes uneven lighting, and keeps the image's own top and bottom from counting as lines. */
static void differentiate(const profiles *p)
{
    for (int s = 0; s < p->strips.shape.height; s++) {
        float *strip = (float *)gf_row(&p->strips, s);
        for (int y = 0; y < p->length; y++) {
            const float change = strip[y + 1] - strip[y];
            strip[y] = fabsf(change) < 1e30f ? change : 0;
        }
    }
}

static int sums_pitch(const profiles *p)
{
    return p->length + 2 * p->padding;
}

/* A tent spreads each sum over two rows, the same way at every phase, so no slope is favoured. */
static double energy(const profiles *p)
{
    const int pitch = sums_pitch(p);
    double total = 0;
    for (int phase = 0; phase < PHASES; phase++) {
        for (int y = 1; y + 1 < pitch; y++) {
            double value = 0;
            for (int k = 1 - PHASES; k < PHASES; k++) {
                const int at = PHASES + phase + k;
                value +=
                    (double)(PHASES - abs(k)) * p->sums[at % PHASES * pitch + y + at / PHASES - 1];
            }
            total += value * value;
        }
    }
    return total;
}

static double score(const profiles *p, int angle)
{
    const int count = p->strips.shape.height, pitch = sums_pitch(p);
    const double slope = tan(angle / UNITS_PER_DEGREE * M_PI / 180) * p->spacing;
    memset(p->sums, 0, (size_t)PHASES * pitch * sizeof *p->sums);
    for (int s = 0; s < count; s++) {
        const int shift = (int)lround((p->padding - (s - (count - 1) / 2.0) * slope) * PHASES);
        const float *strip = (const float *)gf_row(&p->strips, s);
        float *restrict sums = p->sums + shift % PHASES * pitch + shift / PHASES;
        for (int y = 0; y < p->length; y++)
            sums[y] += strip[y];
    }
    return energy(p);
}

typedef struct candidate {
    int angle;
    double score;
} candidate;

/* Tries angles ever further from the best so far, so that a tie goes to the nearer one. Returns
 * their mean score. */
static double search(const profiles *p, candidate *best, int reach, int step, int limit)
{
    double total = 0;
    int count = 0;
    for (int centre = best->angle, away = step; away < reach + step; away += step) {
        for (int sign = -1; sign <= 1; sign += 2, count++) {
            const int angle = GF_CLAMP(centre + sign * away, -limit, limit);
            const candidate tried = {angle, score(p, angle)};
            total += tried.score;
            *best = tried.score > best->score ? tried : *best;
        }
    }
    return total / GF_MAX(count, 1);
}

static candidate search_finely(const profiles *p, int around, int reach, int limit)
{
    candidate best = {around, score(p, around)};
    search(p, &best, reach, COARSE, limit);
    search(p, &best, COARSE - 1, 1, limit);
    return best;
}

static double strip_energy(const profiles *p, int s)
{
    const float *strip = (const float *)gf_row(&p->strips, s);
    double total = 0;
    for (int y = 0; y < p->length; y++)
        total += (double)strip[y] * strip[y];
    return total;
}

/* Cuts the strips into parts with equal shares of the text. */
static void find_parts(const profiles *p, int *edges, int parts)
{
    const int count = p->strips.shape.height;
    double total = 0, sum = 0;
    for (int s = 0; s < count; s++)
        total += strip_energy(p, s);
    for (int k = 0, s = 0; k <= parts; edges[k++] = s)
        while (s < count && sum < total * k / parts)
            sum += strip_energy(p, s++);
}

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/*
 * Columns whose lines are out of step match best at a wrong slope. So overlapping thirds of the
 * width are measured alone too, and they overrule the whole if most of them agree against it.
 */
static int check_by_columns(const profiles *p, int angle, int limit)
{
    enum { WINDOWS = 5, MAJORITY = 3, REACH = 6 * COARSE, AGREED = 5 };
    int edges[WINDOWS + 2], angles[WINDOWS];
    find_parts(p, edges, WINDOWS + 1);
    for (int k = 0; k < WINDOWS; k++) {
        profiles window = *p;
        window.strips.data = gf_row(&p->strips, edges[k]);
        window.strips.shape.height = edges[k + 2] - edges[k];
        angles[k] = search_finely(&window, angle, REACH, limit).angle;
    }
    qsort(angles, WINDOWS, sizeof *angles, compare_ints);
    for (int k = 0; k + MAJORITY <= WINDOWS; k++)
        if (angles[k + MAJORITY - 1] - angles[k] <= AGREED)
            return abs(angles[k + 1] - angle) > AGREED ? angles[k + 1] : angle;
    return angle;
}

/* Clockwise, and 0 if nothing lines up. */
static double find_skew(const profiles *p, double max_angle)
{
    const int limit = (int)(max_angle * UNITS_PER_DEGREE + 0.5),
              wide = (int)(20 * UNITS_PER_DEGREE);
    const candidate best = search_finely(p, 0, limit, limit);
    const double typical = search(p, &(candidate){0}, wide, wide / 4, wide);
    return best.score > LEAST_CONTRAST * typical
               ? check_by_columns(p, best.angle, limit) / UNITS_PER_DEGREE
               : 0;
}

enum { MAX_ANGLE, FILTER, BACKGROUND };

static bool plan_deskew(gf_plan *plan, const gf_value *values, gf_error *err)
{
    gf_inspector *input = gf_plan_inspect(plan, err);
    profiles p = {0};
    const bool ok = input && measure(input, &p, err) &&
                    (p.sums = gf_alloc((size_t)PHASES * sums_pitch(&p) * sizeof *p.sums, err));
    double skew = 0;
    if (ok) {
        differentiate(&p);
        skew = find_skew(&p, values[MAX_ANGLE].number);
    }
    free(p.sums);
    gf_image_free(&p.strips);
    if (!ok)
        return false;

    /* So little is within the error of measuring, and not worth the blur of resampling. */
    const double turn = fabs(skew) < 0.05 ? 0 : -skew;
    const int hundredths =
        (int)lround(fabs(turn) * 100); /* printed without the locale's decimal sign */
    snprintf(plan->finding, sizeof plan->finding, "deskew: rotated by %s%d.%02d degrees",
             turn < 0 ? "-" : "", hundredths / 100, hundredths % 100);
    return gf_plan_rotate(plan, turn, true, gf_warp_filter_of(&values[FILTER]),
                          gf_background_of(&values[BACKGROUND], plan->background), err);
}

const gf_op gf_op_deskew = {
    .name = "deskew",
    .summary = "Level the lines of a scanned page",
    .details = "Finds the slope of lines of text to within 0.2 degrees, and does rotate "
               "--keep-size to undo it. "
               "An image that is level, or has no lines, stays as it is. -v gives the angle, "
               "clockwise. The same on every device.",
    .params = (const gf_param[]){[MAX_ANGLE] = {"max-angle", GF_PARAM_NUMBER, "DEGREES",
                                                "The largest slope to look for, either way.", "15",
                                                .min = 0, .max = 45},
                                 [FILTER] = GF_WARP_FILTER_PARAM,
                                 [BACKGROUND] = GF_BACKGROUND_PARAM,
                                 {0}},
    .examples = (const char *const[]){"--max-angle 5", NULL},
    .plan = plan_deskew,
    .adds_area = gf_always_adds_area,
};
