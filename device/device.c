#include "device/device.h"

bool gf_run_calls(const gf_backend *backend, gf_stream *stream, const gf_call *calls, int count,
                  gf_error *err)
{
    if (backend->run_group && count > 1)
        return backend->run_group(stream, calls, count, err);
    for (int i = 0; i < count; i++)
        if (!backend->run(stream, &calls[i], err))
            return false;
    return true;
}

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
