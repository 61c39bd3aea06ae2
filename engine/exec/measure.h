/* An image's statistics, the same on every device. */
#ifndef GF_ENGINE_EXEC_MEASURE_H
#define GF_ENGINE_EXEC_MEASURE_H

#include "engine/exec/pass.h"
#include "filters/stats/stats.h"

/* Reads all of the source. Free the statistics even after an error. */
bool gf_measure(gf_context *context, gf_device *device, gf_source source, gf_binning binning,
                gf_stats *stats, gf_times *times, gf_error *err);

/* Calls a step's adapt() on its input, which is a whole image. */
bool gf_adapt(gf_context *context, gf_device *device, gf_step *step, gf_source input,
              gf_times *times, gf_error *err);

#endif
