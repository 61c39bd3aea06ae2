#include "io/colour/float_shaper.h"

#include "core/pixel.h"
#include "io/colour/matrix.h"

/* A float's exponent and leading bits pick an entry, and its other bits interpolate. */
enum {
    STEP_BITS = 8, /* a power of 2.4 is then off by less than a part in 100,000 */
    PART_BITS = 23 - STEP_BITS,
    LOWEST = -24, /* exponents */
    HIGHEST = 8,
    FIRST = (127 + LOWEST) << STEP_BITS,
    STEPS = (HIGHEST - LOWEST) << STEP_BITS,
};

/* For positive values, and for negative ones. */
typedef struct curve {
    float at[2][STEPS + 1];
} curve;

struct gf_float_shaper {
    const curve *to_light[3], *from_light[3];
    float matrix[3][3];
    curve tables[6]; /* channels that share a curve share its table, which spares the cache */
};

static const curve *tabulate(const gf_cms *cms, curve *table, const cmsToneCurve *function,
                             const curve *previous)
{
    for (uint32_t sign = 0; sign < 2; sign++)
        for (uint32_t i = 0; i <= STEPS; i++)
            table->at[sign][i] = cms->cmsEvalToneCurveFloat(
                function, gf_bits_float(sign << 31 | (FIRST + i) << PART_BITS));
    const bool same =
        previous && memcmp((const char *)table, (const char *)previous, sizeof *table) == 0;
    return same ? previous : table;
}

bool gf_float_shaper_open(const gf_cms *cms, gf_float_shaper **result, cmsHPROFILE from,
                          cmsHPROFILE to, gf_error *err)
{
    gf_matrix_link link;
    *result = NULL;
    if (!gf_link_matrices(cms, from, to, &link))
        return true;
    gf_float_shaper *s = *result = gf_alloc(sizeof *s, err);
    if (!s)
        return false;
    memcpy(s->matrix, link.matrix, sizeof s->matrix);
    for (int c = 0; c < 3; c++) {
        const curve *before = c ? s->to_light[c - 1] : NULL,
                    *after = c ? s->from_light[c - 1] : NULL;
        s->to_light[c] = c && link.from[c] == link.from[c - 1]
                             ? before
                             : tabulate(cms, &s->tables[c], link.from[c], before);
        if (c && link.to[c] == link.to[c - 1]) {
            s->from_light[c] = after;
            continue;
        }
        cmsToneCurve *inverse = cms->cmsReverseToneCurve(link.to[c]);
        if (!inverse)
            return gf_fail_cms(err);
        s->from_light[c] = tabulate(cms, &s->tables[3 + c], inverse, after);
        cms->cmsFreeToneCurve(inverse);
    }
    return true;
}

/* False if the value is beyond the table. Below it, a line will do for a curve that is still low.
 */
GF_INLINE bool look_up(const curve *table, float value, float *result)
{
    const uint32_t bits = gf_float_bits(value), i = (bits << 1 >> 1 >> PART_BITS) - FIRST;
    const float *at = table->at[bits >> 31];
    if (__builtin_expect(i >= STEPS, 0)) {
        *result = at[0] * (fabsf(value) * (1 << -LOWEST));
        return value == 0 || (fabsf(value) < 1 && fabsf(at[0]) < 1e-6f);
    }
    const float part = (float)(int)(bits % (1 << PART_BITS)) * (1.0f / (1 << PART_BITS));
    *result = at[i] + part * (at[i + 1] - at[i]);
    return true;
}

GF_INLINE int run(const gf_float_shaper *s, void *to, const void *from, gf_shape row,
                  gf_depth in_depth, gf_depth depth)
{
    const int step = gf_channels(row.layout), red = gf_is_bgr(row.layout) ? 2 : 0;
    const int places[] = {red, 1, 2 - red};
    for (int x = 0; x < row.width; x++) {
        float light[3], values[3];
        for (int c = 0; c < 3; c++) {
            const float value = gf_load_value(from, x * step + places[c], in_depth);
            if (!look_up(s->to_light[c], value / gf_full_value(in_depth), &light[c]))
                return x;
        }
        for (int c = 0; c < 3; c++) {
            const float *weights = s->matrix[c];
            const float mixed =
                weights[0] * light[0] + weights[1] * light[1] + weights[2] * light[2];
            if (!look_up(s->from_light[c], mixed, &values[c]))
                return x;
        }
        for (int c = 0; c < 3; c++)
            gf_store_value(to, x * step + places[c], depth, values[c] * gf_full_value(depth));
    }
    return row.width;
}

int gf_float_shaper_run(const gf_float_shaper *shaper, void *to, gf_depth depth, const void *from,
                        gf_shape row)
{
    return row.depth == GF_F32 ? GF_WITH_DEPTH(depth, run, shaper, to, from, row, GF_F32)
                               : run(shaper, to, from, row, row.depth, GF_F32);
}
