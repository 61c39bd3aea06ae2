/*
 * One sweep down an image, in bands. A thread takes the next band all the way: it decodes, uploads,
 * runs every step, downloads and encodes, in buffers that it reuses. On the CPU the band thus stays
 * in one core's cache; on a GPU each thread has a stream, so copies overlap other bands' kernels.
 */
#ifndef GF_ENGINE_EXEC_PASS_H
#define GF_ENGINE_EXEC_PASS_H

#include "engine/session/context.h"
#include "io/reader.h"
#include "io/writer.h"

GF_BEGIN_C

/* A file, or else a whole image. A source for a step that reads nothing is all zero. */
typedef struct gf_source {
    gf_reader *reader;
    gf_view image;
    bool on_device;
} gf_source;

typedef struct gf_sink {
    gf_writer *writer;
    gf_view image;
    bool on_device;
} gf_sink;

typedef struct gf_pass {
    gf_context *context;
    gf_device *device;
    gf_source source;
    gf_sink sink;

    /* For each step, its table and second input where the device can reach them. */
    const gf_call *calls;
    int count; /* 0 only copies, which it cannot do from a GPU's memory to the same */
} gf_pass;

gf_shape gf_source_shape(const gf_source *source);

/* Adds to `times`. */
bool gf_pass_run(const gf_pass *pass, gf_times *times, gf_error *err);

GF_END_C

#endif
