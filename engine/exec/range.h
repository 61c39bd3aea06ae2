/*
 * Gathers the tallies for a plan's range checks (filters/range/range.h). A check sees each row that
 * the plan's result depends on exactly once, however the work is cut into passes, bands and tiles.
 */
#ifndef GF_ENGINE_EXEC_RANGE_H
#define GF_ENGINE_EXEC_RANGE_H

#include "device/device.h"
#include "filters/plan.h"

/* Close the checks even after an error. */
bool gf_range_open(const gf_plan *plan, gf_error *err);
void gf_range_close(const gf_plan *plan);

/* Before a call whose step has a check. It uses the call's scratch, and may wait for the stream. */
bool gf_range_scan(const gf_backend *backend, gf_stream *stream, const gf_call *call,
                   gf_times *times, gf_error *err);

/* Instead of that, for a step's whole input on the host. */
bool gf_range_scan_image(gf_device *cpu, const gf_step *step, const gf_view *in, gf_times *times,
                         gf_error *err);

/* After the plan has run. */
bool gf_range_finish(const gf_plan *plan, gf_error *err);

#endif
