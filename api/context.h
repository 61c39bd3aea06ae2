/* What stands behind a public context. */
#ifndef GF_API_CONTEXT_H
#define GF_API_CONTEXT_H

#include "engine/chain/input.h"
#include "engine/session/choice.h"
#include "include/gpufilter.h"

typedef struct gf_session {
    gf_context context; /* first, since its address is the public handle */
    gf_choice choice;
    gf_device *device;
    int64_t max_pixels;
} gf_session;

GF_INLINE gf_session *gf_session_of(gf_context *context)
{
    return (gf_session *)context;
}

/* Another handle on the session's device. On a GPU it keeps buffers and second inputs. */
gf_device *gf_session_open_device(gf_session *session, gf_error *err);

/* The program's defaults. */
gf_input_options gf_session_reading(const gf_session *session);
gf_write_options gf_session_writing(const gf_session *session);

gf_plan gf_session_plan(const gf_session *session, gf_shape input);

#endif
