#include "io/colour/press.h"

#include <errno.h>

#include "core/hash.h"
#include "io/colour/lab.h"
#include "io/colour/matrix.h"

/* clang-format off */
#define PIPELINES(X)                                                                               \
    X(cmsDetectBlackPoint) X(cmsPipelineGetPtrToFirstStage) X(cmsStageData) X(cmsStageNext)        \
    X(cmsStageType)
/* clang-format on */

typedef struct pipelines {
    PIPELINES(GF_SYMBOL_POINTER)
} pipelines;

enum {
    INKS = 4,
    STEPS = 255 * 16, /* a profile's usual 256 points fall on ours */
    MOST_NODES = 33 * 33 * 33 * 33,
};

/* Samples from 0 to 1, and a spare one so that the last can be interpolated too. */
typedef float curve[STEPS + 2];

typedef float node __attribute__((vector_size(16)));

struct gf_press {
    gf_layout layout;
    gf_lab_fn *to_srgb;
    gf_lab_space space;
    curve to_grid[INKS];
    int last_cell[INKS], stride[INKS];
    curve to_lab[3];
    node grid[]; /* in steps of `to_lab` */
};

typedef struct stages {
    const _cmsStageToneCurvesData *before, *after;
    const _cmsStageCLutData *grid;
} stages;

static bool find_stages(const gf_cms *cms, const pipelines *p, cmsHPROFILE profile, stages *s)
{
    static const cmsStageSignature kinds[] = {cmsSigCurveSetElemType, cmsSigCLutElemType,
                                              cmsSigCurveSetElemType};
    const cmsPipeline *pipeline = cms->cmsReadTag(profile, cmsSigAToB0Tag);
    const cmsStage *stage = pipeline ? p->cmsPipelineGetPtrToFirstStage(pipeline) : NULL;
    const void *data[GF_COUNT(kinds)];
    for (int i = 0; i < GF_COUNT(kinds); i++, stage = p->cmsStageNext(stage)) {
        if (!stage || p->cmsStageType(stage) != kinds[i])
            return false;
        data[i] = p->cmsStageData(stage);
    }
    *s = (stages){.before = data[0], .grid = data[1], .after = data[2]};
    const cmsInterpParams *sizes = s->grid->Params;
    bool usual = !stage && s->before->nCurves == INKS && s->after->nCurves == 3 &&
                 sizes->nInputs == INKS && sizes->nOutputs == 3 && !s->grid->HasFloatValues &&
                 s->grid->nEntries <= 3 * MOST_NODES;
    for (int i = 0; usual && i < INKS; i++)
        usual = sizes->nSamples[i] >= 2;
    return usual;
}

static float evaluate(const gf_cms *cms, const cmsToneCurve *function, int step)
{
    const float value =
        cms->cmsEvalToneCurveFloat(function, (float)GF_CLAMP(step, 0, STEPS) / STEPS);
    return value > 0 ? GF_MIN(value, 1) : 0; /* NaN too becomes 0 */
}

static void read_grid(const gf_cms *cms, gf_press *press, const stages *s, bool inverted)
{
    for (int ink = INKS - 1, stride = 1; ink >= 0; ink--) {
        const int cells = (int)s->grid->Params->nSamples[ink] - 1;
        press->last_cell[ink] = cells - 1;
        press->stride[ink] = stride;
        stride *= cells + 1;
        for (int i = 0; i < STEPS + 2; i++)
            press->to_grid[ink][i] =
                (float)cells * evaluate(cms, s->before->TheCurves[ink], inverted ? STEPS - i : i);
    }
    const uint16_t *levels = s->grid->Tab.T;
    for (size_t i = 0; i < s->grid->nEntries / 3; i++, levels += 3)
        press->grid[i] = (node){levels[0], levels[1], levels[2]} * ((float)STEPS / UINT16_MAX);
}

/* `top` is the level for the greatest lightness. */
static void read_encoding(const gf_cms *cms, gf_press *press, const stages *s, float top)
{
    for (int c = 0; c < 3; c++) {
        for (int i = 0; i < STEPS + 2; i++) {
            const float value = evaluate(cms, s->after->TheCurves[c], i) * (UINT16_MAX / top);
            press->to_lab[c][i] = c == 0 ? value * 100 : value * 255 - 128;
        }
    }
}

/* The perceptual intent makes the press's black sRGB's. */
static bool read_space(const gf_cms *cms, const pipelines *p, gf_press *press, cmsHPROFILE profile,
                       cmsHPROFILE srgb)
{
    cmsMAT3 to_xyz, from_xyz;
    if (!gf_read_primaries(cms, srgb, &to_xyz) || !cms->_cmsMAT3inverse(&to_xyz, &from_xyz))
        return false;
    cmsCIEXYZ darkest = {0};
    p->cmsDetectBlackPoint(&darkest, profile, GF_INTENT, 0);
    const double white[] = {cmsD50X, cmsD50Y, cmsD50Z}, black[] = {darkest.X, darkest.Y, darkest.Z};
    for (int c = 0; c < 3; c++) {
        double offset = 0;
        for (int k = 0; k < 3; k++) {
            const double weight = from_xyz.v[c].n[k] * white[k] / (white[k] - black[k]);
            press->space.weights[c][k] = (float)(weight * white[k]);
            offset -= weight * black[k];
        }
        press->space.weights[c][3] = (float)offset;
    }
    return true;
}

/* On every mixture of full inks, and on some scattered ones. */
static bool agrees(const gf_cms *cms, const gf_press *press, cmsHTRANSFORM exact)
{
    enum { PROBES = 400, TOLERANCE = 128 /* half an 8-bit level */ };
    const int channels = gf_channels(press->layout), step = channels + 1;
    uint16_t inks[PROBES * (INKS + 1)], ours[PROBES * 4], theirs[PROBES * 4];
    for (int i = 0; i < PROBES * step; i++)
        inks[i] = (uint16_t)(i / step < 1 << INKS ? (i / step >> i % step & 1) * UINT16_MAX
                                                  : gf_hash(&i, sizeof i));
    gf_press_run(press, ours, inks, PROBES);
    cms->cmsDoTransform(exact, inks, theirs, PROBES);
    for (int i = 0; i < PROBES * channels; i++)
        if (i % channels < 3 && abs(ours[i] - theirs[i]) > TOLERANCE)
            return false;
    return true;
}

bool gf_press_open(const gf_cms *cms, gf_press **result, cmsHPROFILE profile, cmsHPROFILE srgb,
                   cmsHTRANSFORM exact, gf_layout layout, bool inverted, gf_error *err)
{
    static const char *const symbols[] = {PIPELINES(GF_SYMBOL_NAME) NULL};
    static const gf_library library = {"Little CMS", "liblcms2.so.2", symbols};
    pipelines p;
    stages s;
    *result = NULL;
    if (!gf_library_load(&library, &p, err))
        return false;
    if (!find_stages(cms, &p, profile, &s))
        return true;
    gf_press *press = gf_alloc(sizeof *press + s.grid->nEntries / 3 * sizeof(node), err);
    if (!press)
        return false;
    press->layout = layout;
    press->to_srgb = gf_lab_converter();
    read_grid(cms, press, &s, inverted);
    errno = 0; /* all that tells a black point that was not found from a lack of memory */
    const bool usable = read_space(cms, &p, press, profile, srgb), starved = errno == ENOMEM;

    /* Little CMS does not say which of ICC's two encodings of Lab the tag's type implies. */
    static const float tops[] = {0xFF00, 0xFFFF};
    for (int i = 0; usable && i < GF_COUNT(tops); i++) {
        read_encoding(cms, press, &s, tops[i]);
        if (agrees(cms, press, exact)) {
            *result = press;
            return true;
        }
    }
    free(press);
    return !starved || gf_fail_cms(err);
}

GF_INLINE float look_up(const curve table, float step)
{
    const int i = (int)step;
    return table[i] + (step - (float)i) * (table[i + 1] - table[i]);
}

/* As in Little CMS: linear along cyan, and tetrahedral in the other three. */
GF_INLINE node interpolate(const gf_press *press, const uint16_t *inks)
{
    const node *corner = press->grid;
    float part[INKS];
    for (int i = 0; i < INKS; i++) {
        const float place = look_up(press->to_grid[i], inks[i] * ((float)STEPS / UINT16_MAX));
        const int cell = GF_MIN((int)place, press->last_cell[i]);
        part[i] = place - (float)cell;
        corner += cell * press->stride[i];
    }
    /* The way to the far corner goes first along the ink with the largest part. */
    const float m = part[1], y = part[2], k = part[3];
    const float low = GF_MIN(m, y), high = GF_MAX(m, y), raised = GF_MAX(low, k);
    const float least = GF_MIN(low, k), middle = GF_MIN(high, raised), most = GF_MAX(high, k);
    const int *stride = press->stride, far = stride[1] + stride[2] + stride[3];
    const int first = stride[(1 + (y > m)) | 3 * (k > high)];
    const int second = far - stride[(2 - (y > m)) | 3 * (k <= low)];

    node ends[2];
    for (int i = 0; i < 2; i++) {
        const node *face = corner + i * stride[0];
        ends[i] = face[0] * (1 - most) + face[first] * (most - middle) +
                  (face[second] * (middle - least) + face[far] * least);
    }
    return ends[0] + part[0] * (ends[1] - ends[0]);
}

void gf_press_run(const gf_press *press, void *to, const void *from, int width)
{
    const int channels = gf_channels(press->layout);
    const uint16_t *inks = from;
    for (int x = 0; x < width; x += GF_LAB_RUN) {
        const gf_shape run = {GF_MIN(width - x, GF_LAB_RUN), 1, press->layout, GF_U16};
        gf_lab_planes lab;
        for (int i = 0; i < run.width; i++, inks += channels + 1) {
            const node steps = interpolate(press, inks);
            for (int c = 0; c < 3; c++)
                lab[c][i] = steps[c];
        }
        for (int c = 0; c < 3; c++)
            for (int i = 0; i < run.width; i++)
                lab[c][i] = look_up(press->to_lab[c], lab[c][i]);
        press->to_srgb(&press->space, lab, (uint16_t *)to + (size_t)x * channels, run);
    }
}
