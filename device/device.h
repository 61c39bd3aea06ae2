/*
 * Where steps run: the reference, the tuned CPU code or a GPU, behind one table of functions. The
 * engine sees nothing else, so it is tested without a GPU on a stand-in.
 */
#ifndef GF_DEVICE_DEVICE_H
#define GF_DEVICE_DEVICE_H

#include "core/step.h"

GF_BEGIN_C

typedef struct gf_device gf_device;

/* Its work happens in order, and may overlap other streams'. One thread uses it at a time. */
typedef struct gf_stream gf_stream;

typedef enum gf_place {
    GF_ON_DEVICE, /* for kernels */
    GF_STAGING,   /* host memory that the device copies from and to quickly */
} gf_place;

/* Seconds spent in each part of a job, summed over threads and streams. */
typedef struct gf_times {
    double decode, upload, kernels, download, encode;
} gf_times;

GF_INLINE void gf_times_add(gf_times *sum, const gf_times *part)
{
    sum->decode += part->decode;
    sum->upload += part->upload;
    sum->kernels += part->kernels;
    sum->download += part->download;
    sum->encode += part->encode;
}

/* Any thread may call these. Copies and runs are queued, and are done after a wait. */
typedef struct gf_backend {
    void (*close)(gf_device *device);

    void *(*alloc)(gf_device *device, gf_place place, size_t size, gf_error *err);
    void (*release)(gf_device *device, gf_place place, void *block);

    gf_stream *(*open_stream)(gf_device *device, gf_error *err);
    void (*close_stream)(gf_stream *stream);

    /* These copy the rows that both views hold. */
    bool (*upload)(gf_stream *stream, const gf_view *to, const gf_view *from, gf_error *err);
    bool (*download)(gf_stream *stream, const gf_view *to, const gf_view *from, gf_error *err);

    bool (*run)(gf_stream *stream, const gf_call *call, gf_error *err);

    /* Also adds the time of the work since the last wait to `times`. */
    bool (*wait)(gf_stream *stream, gf_times *times, gf_error *err);

    /* Calls the step's prepare(). NULL on devices that have no use for it. */
    void *(*prepare)(gf_device *device, const gf_step *step);

    /* Runs calls that do not depend on each other, in as few launches as it can. Optional. */
    bool (*run_group)(gf_stream *stream, const gf_call *calls, int count, gf_error *err);
} gf_backend;

/* The backend's run_group(), or else one call after another. */
bool gf_run_calls(const gf_backend *backend, gf_stream *stream, const gf_call *calls, int count,
                  gf_error *err);

struct gf_device {
    const gf_backend *backend;
    gf_tier tier;
    bool remote; /* its memory is not the host's */
    char name[16];
    char model[96];
    size_t budget; /* the bytes of its memory that we may hold; 0 for any number */
};

/* The driver takes over 500 MiB for itself. A limit too low to cover that still lets us work. */
GF_INLINE size_t gf_budget_within(size_t memory)
{
    enum { DRIVER_BYTES = 640 << 20 };
    return memory - GF_MIN(memory / 2, (size_t)DRIVER_BYTES);
}

/* The reference, or the tuned kernels at one instruction level. */
gf_device *gf_host_open(gf_tier tier, gf_isa isa, gf_error *err);

/* Whether there seems to be a GPU, found without starting the driver. */
bool gf_cuda_present(void);

/* Starts the driver, which takes hundreds of milliseconds. The error says why there is no GPU. */
int gf_cuda_count(gf_error *err);
gf_device *gf_cuda_open(int index, gf_error *err);

/* A whole, uninitialised image in the device's memory. */
bool gf_device_image_alloc(gf_device *device, gf_view *image, gf_shape shape, gf_error *err);
void gf_device_image_free(gf_device *device, gf_view *image);

GF_INLINE void gf_device_close(gf_device *device)
{
    if (device)
        device->backend->close(device);
}

GF_END_C

#endif
