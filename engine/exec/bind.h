/* Puts what a step needs besides its input within a device's reach: table, second input, kernel. */
#ifndef GF_ENGINE_EXEC_BIND_H
#define GF_ENGINE_EXEC_BIND_H

#include "device/buffer_cache.h"
#include "engine/exec/context.h"

GF_BEGIN_C

typedef struct gf_binder {
    gf_context *context;
    gf_times *times;
    gf_step_caches caches; /* for what the device cannot keep; they hold only the latest operand */
} gf_binder;

/* What a call borrows until it is unbound. */
typedef struct gf_binding {
    gf_device *device;
    void *table, *operand, *kernel;
} gf_binding;

void gf_binder_init(gf_binder *binder, gf_context *context, gf_times *times);
void gf_binder_destroy(gf_binder *binder);

/* Sets all of the call but its images and scratch. Unbind even after an error. */
bool gf_bind(gf_binder *binder, gf_device *device, const gf_step *step, gf_call *call,
             gf_binding *binding, gf_error *err);
void gf_unbind(gf_binding *binding);

/* For a caller that uploads many tables at once. */
bool gf_bind_without_table(gf_binder *binder, gf_device *device, const gf_step *step, gf_call *call,
                           gf_binding *binding, gf_error *err);

/* The part of that which sets `prepared`, if the step has a kernel to compile and that pays. */
bool gf_bind_kernel(gf_binder *binder, gf_device *device, gf_call *call, gf_binding *binding,
                    gf_error *err);

GF_END_C

#endif
