#include "io/colour/shaper.h"

#include "core/pixel.h"
#include "io/colour/matrix.h"

enum { STEPS = 4096 };

/* Samples from 0 to 1, and a spare one so that the last can be interpolated too. */
typedef float curve[STEPS + 2];

struct gf_shaper {
    curve to_light[3];
    float matrix[3][3];
    curve from_light[3]; /* over the square root of light, since they are steep near black */
};

static void tabulate(const gf_cms *cms, curve table, const cmsToneCurve *function, bool over_root)
{
    for (int i = 0; i <= STEPS; i++) {
        const float x = (float)i / STEPS;
        table[i] = cms->cmsEvalToneCurveFloat(function, over_root ? x * x : x);
    }
    table[STEPS + 1] = table[STEPS];
}

bool gf_shaper_open(const gf_cms *cms, gf_shaper **result, cmsHPROFILE from, cmsHPROFILE to,
                    gf_error *err)
{
    gf_matrix_link link;
    *result = NULL;
    if (!gf_link_matrices(cms, from, to, &link))
        return true;
    gf_shaper *s = *result = gf_alloc(sizeof *s, err);
    for (int c = 0; s && c < 3; c++) {
        cmsToneCurve *inverse = cms->cmsReverseToneCurve(link.to[c]);
        if (!inverse)
            return gf_fail_cms(err);
        tabulate(cms, s->from_light[c], inverse, true);
        cms->cmsFreeToneCurve(inverse);
        tabulate(cms, s->to_light[c], link.from[c], false);
        memcpy(s->matrix[c], link.matrix[c], sizeof s->matrix[c]);
    }
    return s != NULL;
}

GF_INLINE float look_up(const curve table, float x)
{
    const float place = x * STEPS;
    const int i = (int)place;
    return table[i] + (place - (float)i) * (table[i + 1] - table[i]);
}

GF_INLINE void run(const gf_shaper *s, void *to, const void *from, gf_shape row, gf_depth depth)
{
    const int step = gf_channels(row.layout), red = gf_is_bgr(row.layout) ? 2 : 0;
    const float scale = 1 / gf_full_value(row.depth);
    for (int i = 0; i < row.width * step; i += step) {
        float light[3];
        for (int c = 0; c < 3; c++)
            light[c] =
                look_up(s->to_light[c], gf_load_value(from, i + abs(c - red), row.depth) * scale);
        for (int c = 0; c < 3; c++) {
            const float *weights = s->matrix[c];
            float mixed = weights[0] * light[0] + weights[1] * light[1] + weights[2] * light[2];
            mixed = mixed > 0 ? GF_MIN(mixed, 1) : 0; /* NaN too becomes 0 */
            gf_store_value(to, i + abs(c - red), depth,
                           look_up(s->from_light[c], sqrtf(mixed)) * gf_full_value(depth));
        }
    }
}

void gf_shaper_run(const gf_shaper *shaper, void *to, gf_depth depth, const void *from,
                   gf_shape row)
{
    if (depth == GF_U8)
        run(shaper, to, from, row, GF_U8);
    else
        run(shaper, to, from, row, GF_U16);
}
