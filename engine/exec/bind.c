#include "engine/exec/bind.h"

#include <limits.h>
#include <stdatomic.h>

#include "engine/exec/pass.h"
#include "filters/point/point.h"
#include "filters/resize/resize.h"
#include "io/gpu/steps.h"

void gf_binder_init(gf_binder *binder, gf_context *context, gf_times *times)
{
    binder->context = context;
    binder->times = times;
    gf_lru_init(&binder->caches.operands, 0);
    gf_lru_init(&binder->caches.kernels, SIZE_MAX);
}

void gf_binder_destroy(gf_binder *binder)
{
    gf_lru_destroy(&binder->caches.operands);
    gf_lru_destroy(&binder->caches.kernels);
}

static bool upload_table(gf_binder *binder, gf_call *call, gf_binding *binding, gf_error *err)
{
    gf_device *device = binding->device;
    const gf_backend *backend = device->backend;
    const gf_view from = gf_byte_rows(call->step->table, call->step->table_size, 1);
    gf_view to;
    const bool allocated = gf_device_image_alloc(device, &to, from.shape, err);
    call->table = binding->table = to.data;
    gf_stream *stream = allocated ? backend->open_stream(device, err) : NULL;
    if (!stream)
        return false;
    const bool ok =
        backend->upload(stream, &to, &from, err) && backend->wait(stream, binder->times, err);
    backend->close_stream(stream);
    return ok;
}

/* A second input on a device, in the size, layout and depth that a step asked for. */
typedef struct operand {
    gf_device *device;
    gf_view image;
} operand;

typedef struct conversion {
    gf_binder *binder;
    gf_device *device;
    const gf_step *step;
} conversion;

/* A plan whose steps need no binding: they run on the host, or have no table. */
static bool run_plan(gf_binder *binder, gf_device *device, const gf_plan *plan, const gf_view *from,
                     gf_view *to, gf_error *err)
{
    gf_call *calls = gf_alloc_zero(plan->count * sizeof *calls, err);
    for (int i = 0; calls && i < plan->count; i++)
        calls[i] = (gf_call){.step = &plan->steps[i], .table = plan->steps[i].table};
    const bool ok = calls && gf_device_image_alloc(device, to, plan->shape, err) &&
                    gf_pass_run(&(gf_pass){binder->context,
                                           device,
                                           {.image = *from},
                                           {.image = *to, .on_device = true},
                                           plan->steps,
                                           plan->count,
                                           calls},
                                binder->times, err);
    free(calls);
    return ok;
}

static bool resize_on_host(gf_binder *binder, const gf_view *from, gf_shape size, gf_view *to,
                           gf_error *err)
{
    const gf_region all = {0, 0, from->shape.width, from->shape.height};
    gf_plan plan = gf_plan_start(from->shape);
    const bool ok = gf_plan_resize(&plan, all, size.width, size.height, GF_LANCZOS3, err) &&
                    run_plan(binder, binder->context->cpu, &plan, from, to, err);
    gf_plan_free(&plan);
    return ok;
}

static bool make_operand(gf_lru_request *request, void *value, gf_error *err)
{
    const conversion *c = request->arg;
    const gf_view *original = c->step->with;
    const gf_shape shape = c->step->with_shape;
    operand *o = value;
    o->device = c->device;
    gf_view resized = {0};
    const bool resizes =
        original->shape.width != shape.width || original->shape.height != shape.height;
    gf_plan plan = gf_plan_start(
        (gf_shape){shape.width, shape.height, original->shape.layout, original->shape.depth});
    const bool ok =
        (!resizes || resize_on_host(c->binder, original, shape, &resized, err)) &&
        gf_plan_convert(&plan, shape.layout, shape.depth, err) &&
        run_plan(c->binder, o->device, &plan, resizes ? &resized : original, &o->image, err);
    gf_plan_free(&plan);
    gf_device_image_free(c->binder->context->cpu, &resized);
    return ok;
}

static void destroy_operand(void *value)
{
    operand *o = value;
    gf_device_image_free(o->device, &o->image);
}

/* Without an id, an image is known by its address, which holds only as long as the binder. */
static bool bind_operand(gf_binder *binder, gf_call *call, gf_binding *binding, gf_error *err)
{
    const gf_step *step = call->step;
    const gf_shape shape = step->with_shape;
    gf_step_caches *lasting = step->with_id ? gf_step_caches_of(binding->device) : NULL;
    const uint64_t key[] = {lasting ? step->with_id : (uintptr_t)step->with,
                            (uintptr_t)binding->device,
                            shape.layout,
                            shape.depth,
                            shape.width,
                            shape.height};
    gf_lru_request request = {
        .key = key,
        .key_size = sizeof key,
        .value_size = sizeof(operand),
        .bytes = gf_stride(shape) * shape.height,
        .make = make_operand,
        .destroy = destroy_operand,
        .arg = &(conversion){binder, binding->device, step},
    };
    const operand *o = binding->operand =
        gf_lru_acquire(&(lasting ? lasting : &binder->caches)->operands, &request, err);
    if (o)
        call->with = o->image;
    return o != NULL;
}

typedef struct kernel {
    const gf_kernels *kernels;
    _Atomic(void *) prepared;
    atomic_llong pixels, next_try; /* of all images so far; at which prepare() is asked again */
} kernel;

static bool make_kernel(gf_lru_request *request, void *value, gf_error *err)
{
    (void)err;
    ((kernel *)value)->kernels = ((const gf_call *)request->arg)->step->kernels;
    return true;
}

static void destroy_kernel(void *value)
{
    kernel *k = value;
    if (k->prepared)
        k->kernels->release(k->prepared);
}

/* Asks again whenever the work has doubled. Other threads go on unprepared meanwhile. */
static void *prepare(kernel *k, gf_device *device, gf_step step)
{
    const long long more = (long long)step.out.width * step.out.height;
    const long long pixels = atomic_fetch_add(&k->pixels, more) + more;
    long long due = k->next_try;
    if (pixels >= due && atomic_compare_exchange_strong(&k->next_try, &due, LLONG_MAX)) {
        step.out.height = (int)GF_MIN(pixels / step.out.width, INT_MAX);
        void *prepared = device->backend->prepare(device, &step);
        k->prepared = prepared;
        if (!prepared)
            k->next_try = 2 * pixels;
    }
    return k->prepared;
}

bool gf_bind_kernel(gf_binder *binder, gf_device *device, gf_call *call, gf_binding *binding,
                    gf_error *err)
{
    const gf_step *step = call->step;
    if (!step->kernels->prepare || !device->remote || !device->backend->prepare)
        return true;
    gf_step_caches *lasting = gf_step_caches_of(device);
    const uint64_t key[] = {(uintptr_t)step->kernels, step->in.height > 0,    step->in.layout,
                            step->in.depth,           step->out.layout,       step->out.depth,
                            step->with != NULL,       step->with_shape.layout};
    gf_lru_request request = {key,
                              step->table,
                              sizeof key,
                              step->table_size,
                              sizeof(kernel),
                              .make = make_kernel,
                              .destroy = destroy_kernel,
                              .arg = call};
    binding->kernel =
        gf_lru_acquire(&(lasting ? lasting : &binder->caches)->kernels, &request, err);
    if (binding->kernel)
        call->prepared = prepare(binding->kernel, device, *step);
    return binding->kernel != NULL;
}

bool gf_bind_without_table(gf_binder *binder, gf_device *device, const gf_step *step, gf_call *call,
                           gf_binding *binding, gf_error *err)
{
    *call = (gf_call){.step = step, .table = step->table};
    *binding = (gf_binding){.device = device};
    if (!gf_bind_kernel(binder, device, call, binding, err))
        return false;
    if (step->with && (device->remote || !gf_same_shape(step->with->shape, step->with_shape)))
        return bind_operand(binder, call, binding, err);
    if (step->with)
        call->with = *step->with;
    return true;
}

bool gf_bind(gf_binder *binder, gf_device *device, const gf_step *step, gf_call *call,
             gf_binding *binding, gf_error *err)
{
    return gf_bind_without_table(binder, device, step, call, binding, err) &&
           (!step->table || !device->remote || upload_table(binder, call, binding, err));
}

void gf_unbind(gf_binding *binding)
{
    if (binding->table)
        binding->device->backend->release(binding->device, GF_ON_DEVICE, binding->table);
    gf_lru_release(binding->operand);
    gf_lru_release(binding->kernel);
}
