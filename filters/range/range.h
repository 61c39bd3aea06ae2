/*
 * Refuses pictures that would come out black or white because their values, or an option's, are not
 * on the scale of 0 to 1.
 *
 * For integers, planning can tell. For floats it attaches a check to a step; engine/exec/range.c
 * tallies that step's input as the bands go by, and asks for the verdict at the end.
 */
#ifndef GF_FILTERS_RANGE_H
#define GF_FILTERS_RANGE_H

#include "core/param.h"
#include "filters/range/tally.h"

GF_BEGIN_C

/* An operation's options that are sample values, and what they do to the picture. */
typedef struct gf_tone_options {
    const char *op;
    const char *names[2]; /* the second may be NULL */
    double values[2];

    /* Samples up to `low` all look black, and those above `high` white; or the reverse. */
    double low, high;
    bool reversed;
} gf_tone_options;

/* A check with neither `curve` nor `to_integer` is only there as another's source. */
struct gf_range_check {
    gf_tone_options curve; /* has an `op` if the step applies one */

    bool to_integer;              /* the step's input is about to lose all outside 0 to 1 */
    bool rescaled;                /* the plan's */
    const gf_range_check *source; /* on the plan's input, which must be off the scale too */
    bool is_source;

    gf_range_tally tally;
    struct gf_range_progress *progress; /* the engine's */
};

/* Call it before floats are brought to `depth`, by a later step or by a writer. */
bool gf_plan_check_depth(gf_plan *plan, gf_depth depth, gf_error *err);

/* Call it after adding the step that applies the curve. */
bool gf_plan_check_curve(gf_plan *plan, const gf_tone_options *curve, gf_error *err);

/* Whether an offset is so large that no weighted sum of samples within 0 to 1 makes up for it. */
bool gf_offset_saturates(double offset, const double *weights, int count);

/* Call it after adding a step with such an offset. Floats may have one until they become integers.
 */
bool gf_plan_large_offset(gf_plan *plan, const char *name, double offset, gf_error *err);

/* Notes the scale of a second input. */
void gf_plan_note_scale(gf_plan *plan, const gf_view *second);

/* Whether no further rows can make the check, or one whose source it is, fail. */
bool gf_range_settled(const gf_range_check *check, gf_shape in);

/* Once every check of the plan has its tally. */
bool gf_range_conclude(const gf_range_check *check, gf_error *err);

GF_END_C

#endif
