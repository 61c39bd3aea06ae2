/* A GPU's JPEG engines as their driver offers them. Tests have a stand-in. */
#ifndef GF_IO_GPU_HARDWARE_H
#define GF_IO_GPU_HARDWARE_H

#include "io/gpu/planes.h"

GF_BEGIN_C

enum { GF_MAX_ENGINES = 16, GF_ENGINE_MAX_SIDE = 16384, GF_ENGINE_LANES = 3 };

/* A file to decode. */
typedef struct gf_order {
    const uint8_t *file;
    size_t size;
    gf_planes planes;
    uint8_t *out; /* in the GPU's memory, which no queued work may be using */
    bool refused;
} gf_order;

typedef struct gf_hardware gf_hardware;

/*
 * Work goes in rounds of at most a file an engine, and a round lasts as long as its slowest file.
 * Each lane holds a round. One thread submits at a time, while others may wait for other lanes.
 */
struct gf_hardware {
    int engines;

    /* Marks the orders that it refuses. The lane must be waited for even if this fails. */
    bool (*submit)(gf_hardware *hardware, int lane, gf_order *const *orders, int count,
                   gf_error *err);
    bool (*wait)(gf_hardware *hardware, int lane, gf_error *err);
    void (*close)(gf_hardware *hardware);
};

typedef gf_hardware *gf_hardware_open_fn(int gpu, gf_error *err);

/* Loads nvJPEG and starts the engines, which takes over half a second. */
gf_hardware_open_fn gf_nvjpeg_open;

GF_END_C

#endif
