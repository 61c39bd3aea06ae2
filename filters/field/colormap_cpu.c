#include "filters/field/colormap.h"

enum { BATCH = 1024 };

static void find_indices(uint8_t *restrict indices, const float *values, int count, gf_range range)
{
    for (int i = 0; i < count; i++)
        indices[i] = gf_palette_index(values[i], range);
}

/* Each colour is stored as a whole word, whose spare byte the next overwrites. */
static void look_up(uint8_t *restrict out, const uint8_t *indices, int count,
                    const uint32_t *palette)
{
    for (int i = 0; i < count - 1; i++)
        memcpy(out + 3 * i, &palette[indices[i]], 4);
    memcpy(out + 3 * (count - 1), &palette[indices[count - 1]], 3);
}

void GF_ISA_NAME(gf_colormap_cpu)(const gf_call *call)
{
    const gf_range *range = call->step->args;
    const int width = call->out.shape.width;
    uint8_t indices[BATCH] = {0};
    for (int y = call->out.top; y < call->out.bottom; y++) {
        const float *in = (const float *)gf_row(&call->in, y);
        uint8_t *out = gf_row(&call->out, y);
        for (int x = 0; x < width; x += BATCH) {
            const int count = GF_MIN(BATCH, width - x);
            find_indices(call->table ? indices : out + x, in + x, count, *range);
            if (call->table)
                look_up(out + 3 * x, indices, count, call->table);
        }
    }
}
