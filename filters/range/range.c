#include "filters/range/range.h"

#include <stdio.h>

#include "core/memory.h"
#include "filters/point/point.h"

/* A picture with one midtone to this many far samples is merely bright, or dark. */
enum { FAR_PER_MIDTONE = 50 };

static bool has_enough_midtones(const gf_range_tally *tally, gf_shape shape)
{
    return tally->midtones * FAR_PER_MIDTONE >=
           (int64_t)shape.width * shape.height * gf_colors(shape.layout);
}

/* A few far samples are highlights, and a lone far value among others is a mask or "no data". */
static bool is_off_scale(const gf_range_tally *t)
{
    enum { SAMPLES_PER_HIGHLIGHT = 10 };
    return t->midtones * FAR_PER_MIDTONE < t->far &&
           (t->far == t->count ||
            (t->far_min < t->far_max && t->far * SAMPLES_PER_HIGHLIGHT >= t->count));
}

static bool is_blank(const gf_tone_options *curve, double min, double max)
{
    return max <= curve->low || min > curve->high;
}

static const char *blank_colour(const gf_tone_options *curve, double max)
{
    return (max <= curve->low) != curve->reversed ? "black" : "white";
}

static bool has_far_value(const gf_tone_options *curve)
{
    return gf_is_far((float)curve->values[0]) || gf_is_far((float)curve->values[1]);
}

static double largest_value(const gf_tone_options *curve)
{
    return fmax(fabs(curve->values[0]), fabs(curve->values[1]));
}

static bool is_unit(double value)
{
    return value >= 0 && value <= 1;
}

/* Says what the options outside 0 to 1 would be, if they were meant as levels. */
static bool refuse_levels(const gf_tone_options *curve, const char *colour, gf_error *err)
{
    const double largest = largest_value(curve);
    const bool deep = largest > 255;
    const double full = deep ? 65535 : 255;
    char meant[128] = "";
    for (int i = 0, used = 0; i < 2 && curve->names[i]; i++)
        if (!is_unit(curve->values[i]))
            used += snprintf(meant + used, sizeof meant - used, " %s %.*g", curve->names[i],
                             deep ? 6 : 4, curve->values[i] / full);
    gf_error_set(err, "the picture would be all %s: sample values go from 0 to 1, or 0%% to 100%%",
                 colour);
    const gf_error cause = *err;
    return largest >= 2 && largest <= full &&
           gf_fail(err, "%s; if you meant levels out of %g, write%s", cause.text, full, meant);
}

static gf_range_check *check_of(gf_step *step, gf_error *err)
{
    return step->check ? step->check : (step->check = gf_alloc_zero(sizeof *step->check, err));
}

static bool holds_labels(const gf_plan *plan)
{
    int count = plan->count;
    while (count > 0 && plan->steps[count - 1].only_moves)
        count--;
    return count > 0 && plan->steps[count - 1].kernels == plan->numbering;
}

bool gf_plan_check_depth(gf_plan *plan, gf_depth depth, gf_error *err)
{
    if (depth == GF_U8 && holds_labels(plan))
        return gf_fail(err, "label's numbers would be black in 8 bits; write PNG, TIFF or NumPy, "
                            "or add colormap");
    if (plan->shape.depth != GF_F32 || depth == GF_F32 || plan->scale == GF_UNIT_SCALE)
        return true;
    gf_range_check *source = NULL;
    if (plan->scale == GF_INPUT_SCALE && plan->count > plan->sealed) {
        if (!(source = check_of(&plan->steps[plan->sealed], err)))
            return false;
        source->is_source = true;
    }
    /* An empty program, which a conversion after it is joined to. */
    gf_step *step = gf_plan_program(plan, &(gf_program){0}, plan->shape.layout, GF_F32, err);
    if (!step || !check_of(step, err))
        return false;
    *step->check =
        (gf_range_check){.to_integer = true, .rescaled = plan->rescaled, .source = source};
    return true;
}

bool gf_plan_check_curve(gf_plan *plan, const gf_tone_options *curve, gf_error *err)
{
    if (plan->shape.depth != GF_F32)
        return (is_unit(curve->values[0]) && is_unit(curve->values[1])) || !is_blank(curve, 0, 1) ||
               refuse_levels(curve, blank_colour(curve, 1), err);
    plan->rescaled |= has_far_value(curve);
    if (plan->scale == GF_UNIT_SCALE && !has_far_value(curve))
        return true;
    gf_range_check *check = check_of(&plan->steps[plan->count - 1], err);
    if (check)
        *check = (gf_range_check){.curve = *curve};
    return check != NULL;
}

bool gf_offset_saturates(double offset, const double *weights, int count)
{
    double least = offset, most = offset;
    for (int i = 0; i < count; i++)
        *(weights[i] < 0 ? &least : &most) += weights[i];
    return gf_is_far((float)offset) && (least >= 1 || most <= 0);
}

bool gf_plan_large_offset(gf_plan *plan, const char *name, double offset, gf_error *err)
{
    if (plan->shape.depth == GF_F32) {
        plan->scale = GF_OTHER_SCALE;
        return true;
    }
    const gf_tone_options option = {.names = {name}, .values = {offset}};
    return refuse_levels(&option, offset > 0 ? "white" : "black", err);
}

void gf_plan_note_scale(gf_plan *plan, const gf_view *second)
{
    const gf_shape shape = second->shape;
    if (shape.depth != GF_F32)
        return;
    const gf_step step = gf_tally_step(shape);
    gf_kernel *kernel = step.kernels->cpu[gf_cpu_isa()];
    gf_range_tally sum = gf_empty_tally(), row;
    for (int y = 0; y < shape.height && !has_enough_midtones(&sum, shape); y++) {
        kernel(&(gf_call){&step, *second, .out = {step.out, y, y + 1, (uint8_t *)&row, 0}});
        gf_tally_merge(&sum, &row);
    }
    if (is_off_scale(&sum))
        plan->scale = GF_OTHER_SCALE;
}

bool gf_range_settled(const gf_range_check *check, gf_shape in)
{
    const gf_range_tally *t = &check->tally;
    if ((check->to_integer || check->is_source) && !has_enough_midtones(t, in))
        return false;
    return !check->curve.op ||
           (t->count > 0 && !is_blank(&check->curve, gf_key_value(t->min), gf_key_value(t->max)));
}

static bool conclude_depth(const gf_range_check *check, double min, double max, gf_error *err)
{
    const bool blank = min >= 1 || max <= 0;
    if (!is_off_scale(&check->tally) || (check->source && !is_off_scale(&check->source->tally)) ||
        (check->rescaled && !blank))
        return true;
    return gf_fail(err,
                   "values from %g to %g would come out %s as integers, which hold 0 to 1; scale "
                   "them with normalize or levels first, or keep floats in TIFF or NumPy",
                   min, max,
                   !blank     ? "black and white"
                   : min >= 1 ? "all white"
                              : "all black");
}

/* Whether all samples are many times larger or smaller than the options. */
static bool differs_in_magnitude(const gf_tone_options *curve, double min, double max)
{
    enum { TIMES = 100 };
    const double option = largest_value(curve);
    return fmax(min, -max) > TIMES * option || option > TIMES * fmax(max, -min);
}

static bool conclude_curve(const gf_range_check *check, double min, double max, gf_error *err)
{
    const gf_tone_options *curve = &check->curve;
    const gf_range_tally *t = &check->tally;
    if (!is_blank(curve, min, max) || (min == 0 && max == 0)) /* black is on every scale */
        return true;
    if (has_far_value(curve) && t->far == 0)
        return refuse_levels(curve, blank_colour(curve, max), err);
    if (has_far_value(curve) ? !differs_in_magnitude(curve, min, max) : t->far < t->count)
        return true;
    return gf_fail(err,
                   "the picture would be all %s: its values go from %g to %g; give %s%s%s on that "
                   "scale, or use normalize first to bring them within 0 to 1",
                   blank_colour(curve, max), min, max, curve->names[0],
                   curve->names[1] ? " and " : "", curve->names[1] ? curve->names[1] : "");
}

bool gf_range_conclude(const gf_range_check *check, gf_error *err)
{
    if (check->tally.count == 0)
        return true;
    const double min = gf_key_value(check->tally.min), max = gf_key_value(check->tally.max);
    const bool ok = check->curve.op ? conclude_curve(check, min, max, err) ||
                                          gf_fail_in(err, "%s", check->curve.op)
                                    : !check->to_integer || conclude_depth(check, min, max, err);
    if (!ok)
        err->kind = GF_OFF_SCALE;
    return ok;
}
