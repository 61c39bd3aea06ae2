#include "filters/field/colormap.h"

#include "filters/stats/stats.h"

const char *const gf_colormap_names[] = {"gray", "viridis", "magma", "turbo", "coolwarm", NULL};

enum { GRAY, STOPS = 33 };

/* Evenly spaced colours as 0xRRGGBB, for each map after grey. Straight lines join them. */
static const uint32_t stops[][STOPS] = {
    /* Fitted to viridis, by Nathaniel Smith, Stefan van der Walt and Eric Firing (CC0). */
    {0x440154, 0x470D60, 0x48186A, 0x482274, 0x472D7B, 0x453681, 0x424086, 0x3F4989, 0x3B528B,
     0x375B8D, 0x33638D, 0x2F6B8E, 0x2C728E, 0x297A8E, 0x26818E, 0x23888E, 0x21908C, 0x1F978B,
     0x1E9F88, 0x21A685, 0x27AE80, 0x31B57B, 0x3DBC74, 0x4CC26C, 0x5CC963, 0x6ECE58, 0x82D44C,
     0x96D83F, 0xABDC32, 0xC0DF24, 0xD5E219, 0xEAE519, 0xFDE725},
    /* Fitted to magma, by Nathaniel Smith and Stefan van der Walt (CC0). */
    {0x000004, 0x030311, 0x0A0822, 0x130D33, 0x1D1146, 0x28125A, 0x36106B, 0x430F76, 0x51127C,
     0x5D177F, 0x691C81, 0x762181, 0x822581, 0x8F2A81, 0x9C2E7F, 0xA9327D, 0xB6377A, 0xC33B75,
     0xCF4170, 0xDB476A, 0xE65163, 0xEF5C5E, 0xF5695C, 0xF9785C, 0xFB8761, 0xFD9668, 0xFEA571,
     0xFEB47B, 0xFEC387, 0xFED194, 0xFDE0A1, 0xFCEEB0, 0xFCFDBF},
    /* Fitted to Turbo, by Anton Mikhailov of Google (Apache 2.0). */
    {0x30123B, 0x392A74, 0x4040A2, 0x4456C8, 0x476BE3, 0x477FF7, 0x4393FF, 0x37A7FB, 0x29BBEC,
     0x1CCDD8, 0x17DCC3, 0x1DE8B0, 0x30F299, 0x4CF97E, 0x6BFE63, 0x8AFF4C, 0xA3FD3B, 0xB8F734,
     0xCCED34, 0xDEE037, 0xEDD03A, 0xF8C03A, 0xFDAE35, 0xFE982C, 0xFB8022, 0xF56817, 0xEC520E,
     0xE14109, 0xD23105, 0xC12302, 0xAC1701, 0x950C01, 0x7A0403},
    /* Kenneth Moreland's cool to warm. */
    {0x3B4CC0, 0x445ACC, 0x4D68D7, 0x5775E1, 0x6282EA, 0x6C8EF1, 0x779AF7, 0x82A5FB, 0x8DB0FE,
     0x98B9FF, 0xA3C2FF, 0xAEC9FD, 0xB8D0F9, 0xC2D5F4, 0xCCD9EE, 0xD5DBE6, 0xDDDDDD, 0xE5D8D1,
     0xECD3C5, 0xF1CCB9, 0xF5C4AD, 0xF7BBA0, 0xF7B194, 0xF7A687, 0xF49A7B, 0xF18D6F, 0xEC7F63,
     0xE57058, 0xDE604D, 0xD55042, 0xCB3E38, 0xC0282F, 0xB40426},
};

static void fill_palette(uint32_t *palette, const uint32_t *colors)
{
    enum { LAST = GF_PALETTE_SIZE - 1 };
    for (int i = 0; i <= LAST; i++) {
        const int position = i * (STOPS - 1), before = GF_MIN(position / LAST, STOPS - 2);
        const uint32_t share = position - before * LAST;
        for (int c = 0; c < 3; c++) {
            const uint32_t from = colors[before] >> (16 - 8 * c) & 0xFF;
            const uint32_t to = colors[before + 1] >> (16 - 8 * c) & 0xFF;
            palette[i] |= (from * (LAST - share) + to * share + LAST / 2) / LAST << 8 * c;
        }
    }
}

void gf_colormap_ref(const gf_call *call)
{
    const gf_range *range = call->step->args;
    const uint32_t *palette = call->table;
    const int channels = gf_channels(call->out.shape.layout);
    for (int y = call->out.top; y < call->out.bottom; y++) {
        const float *in = (const float *)gf_row(&call->in, y);
        for (int x = 0; x < call->out.shape.width; x++) {
            const uint32_t index = gf_palette_index(in[x], *range);
            for (int c = 0; c < channels; c++)
                gf_row(&call->out, y)[x * channels + c] = palette ? palette[index] >> 8 * c : index;
        }
    }
}

static const gf_kernels kernels = {GF_KERNELS(gf_colormap)};

static bool take_range(gf_step *step, gf_inspector *input, gf_error *err)
{
    const gf_stats *stats = gf_inspect_stats(input, GF_UNIT_BINNING, err);
    if (stats)
        *(gf_range *)step->args =
            (gf_range){(float)stats->channels[0].min, (float)stats->channels[0].max};
    return stats != NULL;
}

bool gf_plan_colormap(gf_plan *plan, int map, const gf_range *range, gf_error *err)
{
    const gf_shape out = {plan->shape.width, plan->shape.height, map == GRAY ? GF_GRAY : GF_RGB,
                          GF_U8};
    gf_step *step =
        gf_plan_add(plan, &kernels, out, range ? range : &(gf_range){0, 1}, sizeof *range, err);
    if (!step)
        return false;
    step->adapt = range ? NULL : take_range;
    step->cost = 0.25f;
    if (map == GRAY)
        return true;
    uint32_t *palette = gf_step_add_table(step, GF_PALETTE_SIZE * sizeof *palette, err);
    if (palette)
        fill_palette(palette, stops[map - 1]);
    return palette != NULL;
}
