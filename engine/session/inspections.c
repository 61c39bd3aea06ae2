#include "engine/session/inspections.h"

#include <string.h>

bool gf_inspections_record(gf_inspections *log, const gf_view *result, gf_error *err)
{
    gf_view copy;
    if (!gf_buffer_reserve(&log->results, sizeof copy, err) ||
        !gf_image_alloc(&copy, result->shape, err))
        return false;
    gf_copy_rows(&copy, result);
    return gf_buffer_append(&log->results, &copy, sizeof copy, err);
}

bool gf_inspections_replay(gf_inspections *log, gf_shape shape, gf_view *result, gf_error *err)
{
    if (log->next == log->results.size)
        return gf_fail(err, "it changed while it was read");
    const gf_view *recorded = (const gf_view *)(log->results.data + log->next);
    log->next += sizeof *recorded;
    if (!gf_image_alloc(result, shape, err))
        return false;
    if (gf_same_shape(shape, recorded->shape))
        gf_copy_rows(result, recorded);
    else
        memset(result->data, 0, result->stride * shape.height);
    return true;
}

void gf_inspections_free(gf_inspections *log)
{
    for (size_t at = 0; at < log->results.size; at += sizeof(gf_view))
        gf_image_free((gf_view *)(log->results.data + at));
    gf_buffer_free(&log->results);
}
