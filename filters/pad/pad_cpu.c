#include "filters/pad/pad.h"

static void fill_bytes(uint8_t *restrict to, size_t size, const uint8_t *pattern)
{
    for (; size >= GF_PAD_PERIOD; to += GF_PAD_PERIOD, size -= GF_PAD_PERIOD)
        memcpy(to, pattern, GF_PAD_PERIOD);
    memcpy(to, pattern, size);
}

void GF_ISA_NAME(gf_pad_cpu)(const gf_call *call)
{
    const gf_pad_args *pad = call->step->args;
    const gf_shape in = call->in.shape, out = call->out.shape;
    const size_t bytes = gf_pixel_bytes(in);
    const int left = GF_CLAMP(pad->x, 0, out.width),
              right = GF_CLAMP(pad->x + in.width, 0, out.width);
    for (int v = call->out.top; v < call->out.bottom; v++) {
        uint8_t *row = gf_row(&call->out, v);
        const int y = v - pad->y;
        if (y < 0 || y >= in.height || left == right) {
            fill_bytes(row, out.width * bytes, pad->pattern);
            continue;
        }
        fill_bytes(row, left * bytes, pad->pattern);
        memcpy(row + left * bytes, gf_row(&call->in, y) + (left - pad->x) * bytes,
               (right - left) * bytes);
        fill_bytes(row + right * bytes, (out.width - right) * bytes, pad->pattern);
    }
}
