/*
 * The queue at a GPU's JPEG engines. Threads bring one file each, and the engines want them in
 * rounds, so one of them submits a round for all.
 */
#ifndef GF_IO_GPU_ENGINES_H
#define GF_IO_GPU_ENGINES_H

#include <semaphore.h>

#include "core/device.h"
#include "io/gpu/hardware.h"

typedef struct gf_engines gf_engines;

/*
 * They take no files until they are started, and none whose planes are over `max_bytes`. If `cores`
 * is set, callers hold one of those, and lend it out while they wait.
 */
gf_engines *gf_engines_create(gf_device *gpu, size_t max_bytes, sem_t *cores, gf_error *err);
void gf_engines_destroy(gf_engines *engines);

/* Opens the hardware, and keeps it if it decodes test files exactly as the CPU does. */
void gf_engines_start(gf_engines *engines, gf_hardware_open_fn *open, int gpu);

/* How many work. If none do, `why` says so in words. */
int gf_engines_count(gf_engines *engines, gf_error *why);

gf_device *gf_engines_device(const gf_engines *engines);

/* Not if they have enough to do, nor at a smaller scale. Kernels then decode the file. */
bool gf_engines_want(gf_engines *engines, const gf_planes *planes);

/* Marks the order as refused if they fail at it too. Any thread may call this. */
void gf_engines_decode(gf_engines *engines, gf_order *order);

#endif
