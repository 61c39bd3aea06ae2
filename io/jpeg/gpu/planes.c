#include "io/jpeg/gpu/planes.h"

#include "io/gpu/steps.h"

gf_planes gf_planes_of(gf_shape shape, int eighths, int across, int down)
{
    enum { ROW_ALIGN = 256 };
    /* Where it can, libjpeg makes chroma's blocks larger rather than upsample them. */
    const int widen = eighths < 8 && across == 2 && down == 2 ? 2 : 1;
    across /= widen;
    down /= widen;
    gf_planes planes = {.count = gf_channels(shape.layout), .across = across, .down = down};
    size_t size = 0;
    for (int c = 0; c < planes.count; c++) {
        const int width = GF_DIV_UP(shape.width, c ? across : 1);
        const int height = GF_DIV_UP(shape.height, c ? down : 1);
        planes.of[c] = (gf_plane){size, width, height, GF_ROUND_UP(width, ROW_ALIGN),
                                  .side = eighths * (c ? widen : 1)};
        size += (size_t)planes.of[c].stride * height;
    }
    planes.size = size;
    return planes;
}

static void gf_merge_planes_ref(const gf_call *call)
{
    for (int y = call->out.top; y < call->out.bottom; y++)
        for (int x = 0; x < call->out.shape.width; x++)
            gf_merge_pixel(gf_row(&call->out, y) + x * gf_pixel_bytes(call->out.shape),
                           call->step->args, call->in.data, x, y);
}

const gf_kernels gf_merge_planes = {GF_CODEC_KERNELS(gf_merge_planes)};
