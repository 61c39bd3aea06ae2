/* Callers' images as the engine's sinks, and the memory that the library allocates for callers. */
#ifndef GF_API_OUTPUT_H
#define GF_API_OUTPUT_H

#include "api/call.h"
#include "api/image.h"

/* Gives an output that has no data its own, without gaps. gf_image_release() frees `out->given`. */
bool gf_output_allocate(gf_library *library, gf_user_image *out, gf_shape shape, gf_error *err);

/* An output where kernels can write it. */
typedef struct gf_staged_output {
    gf_sink sink;
    gf_device *owner; /* of the sink's memory, if that is a copy */
} gf_staged_output;

/* If `out` has no data, nor has the sink. Close it even after an error. */
bool gf_staged_output_open(gf_staged_output *staged, gf_library *library, const gf_user_image *out,
                           gf_error *err);

/* Copies the sink to `out`, unless they are one. */
bool gf_staged_output_deliver(const gf_staged_output *staged, const gf_library *library,
                              const gf_user_image *out, gf_error *err);
void gf_staged_output_close(gf_staged_output *staged);

/* Runs a job whose result goes to `out`, in its layout and depth. `image` is out's original. */
bool gf_run_job_into(gf_api_call *call, gf_job *job, gf_user_image *out, gf_image *image);

#endif
