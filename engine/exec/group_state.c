#include "engine/exec/group_state.h"

bool gf_group_wait(gf_group *g, gf_error *err)
{
    g->staged = 0;
    return g->device->backend->wait(g->stream, &g->times, err);
}

bool gf_group_stage(gf_group *g, gf_shape shape, gf_view *staged, gf_error *err)
{
    if (!g->staging && !(g->staging = g->device->backend->alloc(g->device, GF_STAGING,
                                                                GF_GROUP_STAGING_BYTES, err)))
        return false;
    *staged = (gf_view){shape, 0, shape.height, g->staging + g->staged, gf_stride(shape)};
    g->staged += gf_image_bytes(shape);
    return true;
}
