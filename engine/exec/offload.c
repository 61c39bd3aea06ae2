#include "engine/exec/offload.h"

#include "engine/exec/bind.h"

/*
 * The codecs on a GPU work on whole images, within the quarter of its budget that passes leave
 * free. Larger images go through in bands.
 */
enum { RESULTS_IN_BUDGET = 6, INPUTS_IN_BUDGET = 12, SCRATCHES_IN_BUDGET = 16 };
enum { MAX_IMAGE_BYTES = 256 << 20 };

static size_t bytes_of(gf_shape shape)
{
    return gf_stride(shape) * shape.height;
}

/* However short a file is, a GPU's thread takes as long over its share as a core over 2 MB. */
bool gf_worth_decoding_on_gpu(const gf_context *context, const gf_reader *reader)
{
    return gf_reader_gpu_samples(reader) > 8 * context->least_offload_bytes &&
           bytes_of(gf_reader_info(reader)->shape) <= MAX_IMAGE_BYTES;
}

bool gf_worth_encoding_on_gpu(const gf_context *context, gf_shape shape)
{
    return gf_row_bytes(shape) * shape.height >= context->least_offload_bytes &&
           bytes_of(shape) <= MAX_IMAGE_BYTES;
}

static bool has_room(const gf_device *device, const gf_plan *plan)
{
    size_t largest = bytes_of(plan->shape);
    for (int i = 0; i < plan->count; i++)
        largest = GF_MAX(largest, bytes_of(plan->steps[i].in));
    return !device->budget || largest <= device->budget / RESULTS_IN_BUDGET;
}

static bool suits_decoders(const gf_context *context, const gf_device *device,
                           const gf_reader *reader)
{
    const size_t bytes = bytes_of(gf_reader_info(reader)->shape);
    return gf_worth_decoding_on_gpu(context, reader) &&
           (!device->budget || bytes <= device->budget / INPUTS_IN_BUDGET);
}

/* Takes over the source's image, and leaves the plan's in `result` for the caller to free. */
static bool render_on_device(gf_context *context, gf_device *device, gf_plan *plan,
                             gf_source source, gf_view *result, gf_times *times, gf_error *err)
{
    if (source.on_device && plan->count == 0) {
        *result = source.image;
        return true;
    }
    const bool ok = gf_device_image_alloc(device, result, plan->shape, err) &&
                    gf_render(context, device, plan, source,
                              (gf_sink){.image = *result, .on_device = true}, times, err);
    gf_device_image_free(device, &source.image);
    return ok;
}

bool gf_render_file(gf_context *context, gf_device *device, gf_plan *plan, gf_reader *reader,
                    gf_writer *writer, gf_offloaded *offloaded, gf_times *times, gf_error *err)
{
    const bool able = device->remote && has_room(device, plan);
    gf_view decoded = {0};
    bool ok = !(able && reader && suits_decoders(context, device, reader)) ||
              gf_reader_read_to(reader, device, &decoded, times, err);
    const bool decodes = decoded.data != NULL;
    const gf_source source = {decodes ? NULL : reader, decoded, decodes};

    /* A PNG's bytes depend on its encoder, so this choice rests on nothing that varies. */
    const bool encodes =
        able && gf_writer_suits_devices(writer) && gf_worth_encoding_on_gpu(context, plan->shape);
    *offloaded = (gf_offloaded){decodes, encodes};
    if (!ok || !encodes) {
        ok =
            ok && gf_render(context, device, plan, source, (gf_sink){.writer = writer}, times, err);
        gf_device_image_free(device, &decoded);
        return ok;
    }

    const size_t scratch = device->budget ? device->budget / SCRATCHES_IN_BUDGET : SIZE_MAX;
    gf_view result = {0};
    ok = render_on_device(context, device, plan, source, &result, times, err) &&
         gf_writer_write_from(writer, device, &result, scratch, times, err);
    gf_device_image_free(device, &result);
    return ok;
}
