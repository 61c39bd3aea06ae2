#include "io/colour/stated.h"

#include <math.h>

#include "io/colour/cms.h"
#include "io/colour/profile.h"
#include "io/metadata/exif.h"
#include "io/png/chunks.h"
#include "io/png/metadata.h"

/* The codes of ITU-T H.273, and one of our own. */
enum {
    BT709 = 1,
    GAMMA_22 = 4,
    GAMMA_28 = 5,
    BT601 = 6,
    SMPTE240 = 7,
    LINEAR = 8,
    SRGB = 13,
    BT2020_10 = 14,
    BT2020_12 = 15,
    PQ = 16,
    CINEMA = 17,
    HLG = 18,
    POWER = 256,
};

typedef struct space {
    const char *name;
    gf_chromaticities primaries;
    int transfer;
    double exponent; /* of POWER */
    bool narrow;     /* black is 16 of 255, and white 235 */
} space;

/* clang-format off */
#define D65 {0.3127f, 0.3290f}
static const struct {
    int code;
    const char *name;
    gf_chromaticities primaries;
} gamuts[] = {
    {1,  "BT.709",     {{{0.640f, 0.330f}, {0.300f, 0.600f}, {0.150f, 0.060f}, D65}}},
    {4,  "BT.470 M",   {{{0.670f, 0.330f}, {0.210f, 0.710f}, {0.140f, 0.080f}, {0.310f, 0.316f}}}},
    {5,  "BT.601 PAL", {{{0.640f, 0.330f}, {0.290f, 0.600f}, {0.150f, 0.060f}, D65}}},
    {6,  "BT.601",     {{{0.630f, 0.340f}, {0.310f, 0.595f}, {0.155f, 0.070f}, D65}}},
    {7,  "SMPTE 240",  {{{0.630f, 0.340f}, {0.310f, 0.595f}, {0.155f, 0.070f}, D65}}},
    {8,  "Film",       {{{0.681f, 0.319f}, {0.243f, 0.692f}, {0.145f, 0.049f}, {0.310f, 0.316f}}}},
    {9,  "BT.2020",    {{{0.708f, 0.292f}, {0.170f, 0.797f}, {0.131f, 0.046f}, D65}}},
    {11, "DCI-P3",     {{{0.680f, 0.320f}, {0.265f, 0.690f}, {0.150f, 0.060f}, {0.314f, 0.351f}}}},
    {12, "Display P3", {{{0.680f, 0.320f}, {0.265f, 0.690f}, {0.150f, 0.060f}, D65}}},
    {22, "EBU 3213",   {{{0.630f, 0.340f}, {0.295f, 0.605f}, {0.155f, 0.077f}, D65}}},
};
static const space adobe_rgb = {
    "Adobe RGB", {{{0.640f, 0.330f}, {0.210f, 0.710f}, {0.150f, 0.060f}, D65}}, POWER, 563 / 256.0, false};
/* clang-format on */

static space srgb(const char *name)
{
    return (space){name, gamuts[0].primaries, .transfer = SRGB};
}

/* Light is relative to HDR's reference white. It is kept up to a knee, and the rest is compressed.
 */
static double map_tones(double nits)
{
    const double light = nits / 203, knee = 0.8, over = light - knee;
    return over <= 0 ? light : knee + (1 - knee) * over / (over + 1 - knee);
}

static double nits_of_pq(double v)
{
    const double root = pow(v, 4096.0 / (2523 * 128));
    return 10000 * pow(GF_MAX(root - 3424 / 4096.0, 0) / (2413 / 128.0 - 2392 / 128.0 * root),
                       16384 / 2610.0);
}

/* On the nominal display of 1000 cd/m2, with its gamma applied to each channel. */
static double nits_of_hlg(double v)
{
    const double scene =
        v <= 0.5 ? v * v / 3 : (exp((v - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    return 1000 * pow(scene, 1.2);
}

static double light_of(const space *s, double v)
{
    v = s->narrow ? GF_CLAMP((v * 255 - 16) / 219, 0, 1) : v;
    switch (s->transfer) {
    case PQ:
        return map_tones(nits_of_pq(v));
    case HLG:
        return map_tones(nits_of_hlg(v));
    case BT709:
        return v < 0.081 ? v / 4.5 : pow((v + 0.099) / 1.099, 1 / 0.45);
    case SRGB:
        return v <= 0.04045 ? v / 12.92 : pow((v + 0.055) / 1.055, 2.4);
    default:
        return pow(v, s->exponent);
    }
}

static cmsToneCurve *curve_of(const gf_cms *cms, const space *s)
{
    enum { POINTS = 4096, PURE_POWER = 1 };
    if (s->transfer == SRGB && !s->narrow)
        return gf_cms_srgb_curve(cms);
    if (s->transfer == POWER && !s->narrow)
        return cms->cmsBuildParametricToneCurve(NULL, PURE_POWER, &s->exponent);
    uint16_t table[POINTS];
    for (int i = 0; i < POINTS; i++)
        table[i] = (uint16_t)(GF_CLAMP(light_of(s, i / (POINTS - 1.0)), 0, 1) * UINT16_MAX + 0.5);
    return cms->cmsBuildTabulatedToneCurve16(NULL, POINTS, table);
}

static bool same_primaries(const gf_chromaticities *a, const gf_chromaticities *b)
{
    for (int i = 0; i < 8; i++)
        if (fabsf(a->xy[i / 2][i % 2] - b->xy[i / 2][i % 2]) > 0.002f)
            return false;
    return true;
}

static bool has_srgb_primaries(const gf_chromaticities *c)
{
    return same_primaries(c, &gamuts[0].primaries);
}

/* White must lie well inside the primaries' triangle, or no matrix can be made. */
static bool is_plausible(const gf_chromaticities *c)
{
    const float *white = c->xy[3];
    bool inside = white[1] > 0.1f;
    for (int i = 0; i < 3; i++) {
        const float *a = c->xy[i], *b = c->xy[(i + 1) % 3];
        const float area =
            (a[0] - white[0]) * (b[1] - white[1]) - (a[1] - white[1]) * (b[0] - white[0]);
        inside &= area > 0.005f && area < 2;
    }
    return inside;
}

static bool make_profile(gf_buffer *icc, const space *s, int colors, gf_error *err)
{
    if (s->transfer == SRGB && !s->narrow && (colors == 1 || has_srgb_primaries(&s->primaries)))
        return true;
    gf_cms cms;
    if (!gf_cms_load(&cms, err))
        return false;
    cmsHPROFILE profile = gf_cms_create(&cms, curve_of(&cms, s), &s->primaries, colors);
    cmsMLU *name = cms.cmsMLUalloc(NULL, 1);
    const bool named = profile && name && cms.cmsMLUsetASCII(name, "en", "US", s->name) &&
                       cms.cmsWriteTag(profile, cmsSigProfileDescriptionTag, name);
    const bool ok = named ? gf_cms_save(&cms, profile, icc, err) : gf_fail_cms(err);
    cms.cmsMLUfree(name);
    cms.cmsCloseProfile(profile);
    return ok;
}

bool gf_states_primaries(const gf_chromaticities *primaries)
{
    return is_plausible(primaries) && !has_srgb_primaries(primaries);
}

bool gf_primaries_differ(const gf_chromaticities *a, const gf_chromaticities *b)
{
    return is_plausible(a) && is_plausible(b) && !same_primaries(a, b);
}

bool gf_profile_of_primaries(gf_buffer *icc, const gf_chromaticities *primaries, bool linear,
                             int colors, gf_error *err)
{
    space s = srgb("Stated primaries");
    if (primaries && is_plausible(primaries))
        s.primaries = *primaries;
    s.transfer = linear ? POWER : SRGB;
    s.exponent = 1;
    return make_profile(icc, &s, colors, err);
}

static bool take_transfer(space *s, int code)
{
    s->exponent = code == GAMMA_22   ? 2.2
                  : code == GAMMA_28 ? 2.8
                  : code == CINEMA   ? 2.6
                                     : code == LINEAR;
    const bool video = code == BT709 || code == BT601 || code == SMPTE240 || code == BT2020_10 ||
                       code == BT2020_12;
    s->transfer = s->exponent > 0 ? POWER : video ? BT709 : code;
    return s->exponent > 0 || video || code == SRGB || code == PQ || code == HLG;
}

/* Gamma 2.2 is how many programs say sRGB. */
static void round_to_srgb(space *s)
{
    if (s->transfer == POWER && fabs(s->exponent - 2.2) < 0.03 && has_srgb_primaries(&s->primaries))
        s->transfer = SRGB;
}

static bool space_of_cicp(const uint8_t *chunk, space *s)
{
    const uint8_t *codes = chunk + GF_PNG_CHUNK_HEADER;
    for (int i = 0; i < GF_COUNT(gamuts); i++) {
        if (gamuts[i].code == codes[0] && codes[2] == 0) {
            *s = (space){gamuts[i].name, gamuts[i].primaries, .narrow = codes[3] == 0};
            return take_transfer(s, codes[1]);
        }
    }
    return false;
}

static bool space_of_gamma(const uint8_t *gamma, const uint8_t *chromaticities, space *s)
{
    const double unit = 100000,
                 stored = gamma ? gf_load_be(gamma + GF_PNG_CHUNK_HEADER, 4) / unit : 0;
    *s = srgb("Stated gamma and primaries");
    gf_chromaticities c = {0};
    for (int i = 0; chromaticities && i < 8; i++) /* white comes first there */
        c.xy[(i / 2 + 3) % 4][i % 2] =
            (float)(gf_load_be(chromaticities + GF_PNG_CHUNK_HEADER + 4 * i, 4) / unit);
    if (is_plausible(&c))
        s->primaries = c;
    if (stored >= 0.1 && stored <= 10) {
        s->transfer = POWER;
        s->exponent = 1 / stored;
    }
    return gamma || chromaticities;
}

static bool find_space(const gf_metadata *metadata, int colors, space *s)
{
    const gf_buffer *chunks = &metadata->png_colour;
    const uint8_t *cicp = gf_png_find_chunk(chunks, "cICP");
    if (cicp && space_of_cicp(cicp, s))
        return true;
    if (metadata->icc.size || gf_png_find_chunk(chunks, "sRGB"))
        return false;
    if (space_of_gamma(gf_png_find_chunk(chunks, "gAMA"), gf_png_find_chunk(chunks, "cHRM"), s))
        return true;
    *s = adobe_rgb;
    return colors == 3 && gf_exif_says_adobe_rgb(&metadata->exif);
}

bool gf_adopt_stated_space(gf_metadata *metadata, int colors, gf_error *err)
{
    space s;
    if (!find_space(metadata, colors, &s))
        return true;
    round_to_srgb(&s);
    gf_buffer icc = {0};
    bool agree = false;
    const bool ok =
        make_profile(&icc, &s, colors, err) &&
        (!metadata->icc.size || gf_same_profile(&metadata->icc, &icc, colors, &agree, err));
    if (ok && !agree) {
        if (metadata->icc.size)
            gf_metadata_omit(metadata, "a colour profile that cICP outranks");
        gf_buffer_free(&metadata->icc);
        metadata->icc = icc;
        metadata->origin = s.transfer == PQ || s.transfer == HLG ? GF_PROFILE_TONE_MAPS
                           : !icc.size                           ? GF_PROFILE_EMBEDDED
                           : s.name == adobe_rgb.name            ? GF_PROFILE_FROM_PRIMARIES
                                                                 : GF_PROFILE_FROM_CHUNKS;
        return true;
    }
    gf_buffer_free(&icc);
    return ok;
}
