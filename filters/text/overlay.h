/* A blend whose top image is made while it is planned, and so is kept in the step's table. */
#ifndef GF_FILTERS_TEXT_OVERLAY_H
#define GF_FILTERS_TEXT_OVERLAY_H

#include "filters/plan.h"

/*
 * Adds the step, and gives a transparent `top` of this size for the caller to fill. That has the
 * plan's depth and colours, and alpha.
 */
bool gf_plan_overlay(gf_plan *plan, int x, int y, int width, int height, float opacity,
                     gf_view *top, gf_error *err);

#endif
