/*
 * The bands that a picture leaves out, for an output that can hold them. Each goes through the
 * chain as a grey image, and is held whole until the writer takes its rows.
 */
#ifndef GF_ENGINE_SESSION_FURTHER_BANDS_H
#define GF_ENGINE_SESSION_FURTHER_BANDS_H

#include "engine/session/inspections.h"
#include "engine/session/job.h"
#include "io/band_set.h"

/* Whether the job would write an input's further bands to this format. */
bool gf_takes_further_bands(const gf_job *job, const gf_format *format);

bool gf_has_further_bands(const gf_job_setup *setup);

/*
 * Fills a zeroed set, to be freed even after an error, and may change the options' sample type.
 * `log` has all that the picture's plan inspected, so that every band is cut and turned alike.
 */
bool gf_filter_further_bands(const gf_job_setup *setup, const gf_plan *picture, gf_inspections *log,
                             gf_band_set *set, gf_write_options *options, gf_error *err);

#endif
