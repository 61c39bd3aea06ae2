/*
 * The results of a plan's inspections, kept so that it can be made again without reading pixels.
 * That lets a chain such as trim measure a palette file's colours, and then move its indices,
 * or measure a picture and cut its further bands alike.
 */
#ifndef GF_ENGINE_SESSION_INSPECTIONS_H
#define GF_ENGINE_SESSION_INSPECTIONS_H

#include "core/image.h"
#include "core/memory.h"

/* All zero is none. */
typedef struct gf_inspections {
    gf_buffer results; /* of gf_view */
    size_t next;       /* the byte at which replaying goes on */
    bool replaying;
    bool complete; /* it records even those after steps that change the colours */
} gf_inspections;

bool gf_inspections_record(gf_inspections *log, const gf_view *result, gf_error *err);

/* Copies the next result into a new image. One of another shape held colours, and becomes zeros. */
bool gf_inspections_replay(gf_inspections *log, gf_shape shape, gf_view *result, gf_error *err);

void gf_inspections_free(gf_inspections *log);

#endif
