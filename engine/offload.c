#include "engine/offload.h"

#include "engine/bind.h"

/*
 * The codecs on a GPU work on whole images. With those that passes hold, a job then has up to four
 * at once, besides the encoder's scratch and bytes. Larger images go through in bands.
 */
enum { IMAGES_IN_ALLOWANCE = 6, SCRATCHES_IN_ALLOWANCE = 16, MAX_IMAGE_BYTES = 256 << 20 };

static size_t bytes_of(gf_shape shape)
{
    return gf_stride(shape) * shape.height;
}

bool gf_worth_offloading(const gf_context *context, gf_shape shape)
{
    return gf_row_bytes(shape) * shape.height >= context->least_offload_bytes &&
           bytes_of(shape) <= MAX_IMAGE_BYTES;
}

static bool has_room(const gf_device *device, const gf_plan *plan)
{
    size_t largest = bytes_of(plan->shape);
    for (int i = 0; i < plan->count; i++)
        largest = GF_MAX(largest, bytes_of(plan->steps[i].in));
    return !device->allowance || largest <= device->allowance / IMAGES_IN_ALLOWANCE;
}

bool gf_render_file(gf_context *context, gf_device *device, gf_engines *engines, gf_plan *plan,
                    gf_reader *reader, gf_writer *writer, gf_offloaded *offloaded, gf_times *times,
                    gf_error *err)
{
    const bool able = device->remote && has_room(device, plan);
    gf_view decoded = {0}, result = {0};
    bool ok = true;
    if (able && engines && reader && gf_worth_offloading(context, gf_reader_info(reader)->shape))
        ok = gf_reader_read_to(reader, engines, &decoded, times, err);

    /* A PNG's bytes depend on its encoder, so this choice rests on nothing that varies. */
    const bool encodes =
        able && gf_writer_suits_devices(writer) && gf_worth_offloading(context, plan->shape);
    *offloaded = (gf_offloaded){decoded.data != NULL, encodes};
    ok = ok && (!encodes || gf_device_image_alloc(device, &result, plan->shape, err));

    const gf_source source = {decoded.data ? NULL : reader, decoded, decoded.data != NULL};
    const gf_sink sink = {encodes ? NULL : writer, result, encodes};
    ok = ok && gf_render(context, device, plan, source, sink, times, err);
    gf_device_image_free(device, &decoded);

    const size_t scratch =
        device->allowance ? device->allowance / SCRATCHES_IN_ALLOWANCE : SIZE_MAX;
    ok = ok && (!encodes || gf_writer_write_from(writer, device, &result, scratch, times, err));
    gf_device_image_free(device, &result);
    return ok;
}
