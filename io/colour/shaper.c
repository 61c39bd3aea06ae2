#include "io/colour/shaper.h"

#include "core/pixel.h"

enum { STEPS = 4096 };

/* Samples from 0 to 1, and a spare one so that the last can be interpolated too. */
typedef float curve[STEPS + 2];

struct gf_shaper {
    curve to_light[3];
    float matrix[3][3];
    curve from_light[3]; /* over the square root of light, since they are steep near black */
};

typedef struct model {
    const cmsToneCurve *curves[3];
    cmsMAT3 to_xyz;
} model;

/* Tables outrank a profile's matrix, and a black that is not zero calls for compensation. */
static bool read_model(const gf_cms *cms, cmsHPROFILE profile, model *m)
{
    static const cmsTagSignature tables[] = {cmsSigAToB0Tag, cmsSigBToA0Tag, cmsSigDToB0Tag,
                                             cmsSigBToD0Tag};
    static const cmsTagSignature tags[3][2] = {{cmsSigRedTRCTag, cmsSigRedColorantTag},
                                               {cmsSigGreenTRCTag, cmsSigGreenColorantTag},
                                               {cmsSigBlueTRCTag, cmsSigBlueColorantTag}};
    for (int i = 0; i < GF_COUNT(tables); i++)
        if (cms->cmsIsTag(profile, tables[i]))
            return false;
    for (int c = 0; c < 3; c++) {
        m->curves[c] = cms->cmsReadTag(profile, tags[c][0]);
        const cmsCIEXYZ *primary = cms->cmsReadTag(profile, tags[c][1]);
        if (!m->curves[c] || !primary || cms->cmsEvalToneCurveFloat(m->curves[c], 0) != 0)
            return false;
        m->to_xyz.v[0].n[c] = primary->X;
        m->to_xyz.v[1].n[c] = primary->Y;
        m->to_xyz.v[2].n[c] = primary->Z;
    }
    return true;
}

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
    model source, target;
    cmsMAT3 from_xyz, matrix;
    *result = NULL;
    if (!read_model(cms, from, &source) || !read_model(cms, to, &target) ||
        !cms->_cmsMAT3inverse(&target.to_xyz, &from_xyz))
        return true;
    cms->_cmsMAT3per(&matrix, &from_xyz, &source.to_xyz);

    gf_shaper *s = *result = gf_alloc(sizeof *s, err);
    for (int c = 0; s && c < 3; c++) {
        cmsToneCurve *inverse = cms->cmsReverseToneCurve(target.curves[c]);
        if (!inverse)
            return gf_fail_cms(err);
        tabulate(cms, s->from_light[c], inverse, true);
        cms->cmsFreeToneCurve(inverse);
        tabulate(cms, s->to_light[c], source.curves[c], false);
        for (int k = 0; k < 3; k++)
            s->matrix[c][k] = (float)matrix.v[c].n[k];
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
