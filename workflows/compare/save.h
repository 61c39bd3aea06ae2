/* Draws a plan into a file, on the CPU. */
#ifndef GF_WORKFLOWS_COMPARE_SAVE_H
#define GF_WORKFLOWS_COMPARE_SAVE_H

#include "engine/exec/render.h"

/* Adds the conversion that the format needs to `plan`, and runs it. Adds to `times`. */
bool gf_save_plan(gf_context *context, gf_plan *plan, gf_source source, const char *path,
                  const gf_format *format, const gf_write_options *options, gf_times *times,
                  gf_error *err);

/* For the PNG files of a report. */
gf_write_options gf_picture_options(const gf_context *context);

#endif
