#include "engine/exec/bind.h"

#include "core/memory.h"
#include "device/buffer_cache.h"
#include "engine/exec/render.h"
#include "filters/point/point.h"

bool gf_device_image_alloc(gf_device *device, gf_view *image, gf_shape shape, gf_error *err)
{
    const size_t stride = gf_stride(shape);
    uint8_t *data = device->backend->alloc(device, GF_ON_DEVICE, stride * shape.height, err);
    *image = (gf_view){shape, 0, shape.height, data, stride};
    return data != NULL;
}

void gf_device_image_free(gf_device *device, gf_view *image)
{
    device->backend->release(device, GF_ON_DEVICE, image->data);
    image->data = NULL;
}

static bool upload_table(gf_device *device, gf_call *call, gf_times *times, gf_error *err)
{
    const gf_backend *backend = device->backend;
    const gf_shape bytes = {(int)call->step->table_size, 1, GF_GRAY, GF_U8};
    const gf_view from = {bytes, 0, 1, call->step->table, gf_stride(bytes)};
    gf_view to;
    const bool allocated = gf_device_image_alloc(device, &to, bytes, err);
    call->table = to.data;
    gf_stream *stream = allocated ? backend->open_stream(device, err) : NULL;
    if (!stream)
        return false;
    const bool ok = backend->upload(stream, &to, &from, err) && backend->wait(stream, times, err);
    backend->close_stream(stream);
    return ok;
}

static bool convert_second_input(gf_context *context, gf_device *device, gf_call *call,
                                 gf_times *times, gf_error *err)
{
    const gf_step *step = call->step;
    gf_plan plan = gf_plan_start(step->with->shape);
    const bool ok = gf_plan_convert(&plan, step->with_shape.layout, step->with_shape.depth, err) &&
                    gf_device_image_alloc(device, &call->with, step->with_shape, err) &&
                    gf_render(context, device, &plan, (gf_source){.image = *step->with},
                              (gf_sink){.image = call->with, .on_device = true}, times, err);
    gf_plan_free(&plan);
    return ok;
}

static gf_cached_operand *add_to_cache(gf_context *context, gf_device *device, gf_call *call,
                                       gf_times *times, gf_error *err)
{
    gf_cached_operand *kept = gf_alloc_zero(sizeof *kept, err);
    if (kept && convert_second_input(context, device, call, times, err)) {
        gf_operand_cache *operands = gf_operand_cache_of(device);
        *kept = (gf_cached_operand){operands->first, call->step->with, call->with};
        return operands->first = kept;
    }
    gf_device_image_free(device, &call->with);
    free(kept);
    return NULL;
}

/* The first job to ask converts the image, while the others wait. */
static bool take_from_cache(gf_context *context, gf_device *device, gf_call *call, gf_times *times,
                            gf_error *err)
{
    const gf_step *step = call->step;
    gf_operand_cache *operands = gf_operand_cache_of(device);
    pthread_mutex_lock(&operands->lock);
    const gf_cached_operand *kept = operands->first;
    while (kept &&
           !(kept->original == step->with && gf_same_shape(kept->copy.shape, step->with_shape)))
        kept = kept->next;
    if (kept || (kept = add_to_cache(context, device, call, times, err)))
        call->with = kept->copy;
    pthread_mutex_unlock(&operands->lock);
    return kept != NULL;
}

bool gf_bind(gf_context *context, gf_device *device, const gf_step *step, gf_call *call,
             gf_times *times, gf_error *err)
{
    *call = (gf_call){.step = step, .table = step->table};
    if (step->table && device->remote && !upload_table(device, call, times, err))
        return false;
    if (step->kernels->prepare && device->backend->prepare)
        call->prepared = device->backend->prepare(device, step);
    if (!step->with)
        return true;
    if (device->remote || !gf_same_shape(step->with->shape, step->with_shape))
        return gf_operand_cache_of(device)
                   ? take_from_cache(context, device, call, times, err)
                   : convert_second_input(context, device, call, times, err);
    call->with = *step->with;
    return true;
}

void gf_unbind(gf_device *device, gf_call *call)
{
    const gf_step *step = call->step;
    if (step && call->prepared)
        step->kernels->release(call->prepared);
    if (step && call->table != step->table)
        device->backend->release(device, GF_ON_DEVICE, (void *)call->table);
    if (step && step->with && call->with.data != step->with->data && !gf_operand_cache_of(device))
        gf_device_image_free(device, &call->with);
    *call = (gf_call){0};
}
