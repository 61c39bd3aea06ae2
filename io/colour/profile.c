#include "io/colour/profile.h"

#include <errno.h>

#include "io/bytes.h"
#include "io/colour/cms.h"

enum { HEADER_BYTES = 128, SPACE_AT = 16, DATE_AT = 24, SIGNATURE_AT = 36 };

int gf_profile_colors(const gf_buffer *icc)
{
    const size_t declared = icc->size > HEADER_BYTES ? gf_load_be(icc->data, 4) : 0;
    if (declared <= HEADER_BYTES || declared > icc->size ||
        memcmp(icc->data + SIGNATURE_AT, "acsp", 4) != 0)
        return 0;
    const uint32_t space = gf_load_be(icc->data + SPACE_AT, 4);
    return space == cmsSigGrayData ? 1 : space == cmsSigRgbData ? 3 : 4 * (space == cmsSigCmykData);
}

/* The bytes that a character takes, which are only written if there is room. */
static size_t put_utf8(char *to, size_t room, uint32_t code)
{
    const size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : 3;
    if (size > room)
        return 0;
    for (size_t i = size - 1; i > 0; i--, code >>= 6)
        to[i] = (char)(0x80 | (code & 0x3F));
    to[0] = (char)(size == 1 ? code : 0xFF00 >> size | code);
    return size;
}

bool gf_profile_name(const gf_buffer *icc, char *name, size_t size, gf_error *err)
{
    gf_cms cms;
    if (icc->size && !gf_cms_load(&cms, err))
        return false;
    wchar_t wide[128] = {0};
    cmsHPROFILE profile = icc->size ? cms.cmsOpenProfileFromMem(icc->data, icc->size) : NULL;
    if (profile) {
        cms.cmsGetProfileInfo(profile, cmsInfoDescription, "en", "US", wide,
                              sizeof wide - sizeof *wide);
        cms.cmsCloseProfile(profile);
    }
    size_t length = 0;
    for (const wchar_t *c = wide; *c; c++) {
        const bool plain = (*c > 0 && *c < 0xD800) || (*c >= 0xE000 && *c <= 0xFFFF);
        length += put_utf8(name + length, size - 1 - length, plain ? *c : 0xFFFD);
    }
    name[length] = '\0';
    return true;
}

static int colors_of(const gf_cms *cms, cmsHPROFILE profile)
{
    return (int)cms->cmsChannelsOf(cms->cmsGetColorSpace(profile));
}

/* What `count` pixels of 16-bit samples look like. False if the profile cannot tell. */
static bool measure(const gf_cms *cms, cmsHPROFILE profile, const uint16_t *pixels,
                    cmsCIELab *looks, int count)
{
    cmsHPROFILE lab = cms->cmsCreateLab4Profile(NULL);
    cmsHTRANSFORM transform =
        lab ? cms->cmsCreateTransform(profile, gf_cms_format(colors_of(cms, profile), 2), lab,
                                      TYPE_Lab_DBL, GF_INTENT, cmsFLAGS_NOOPTIMIZE)
            : NULL;
    cms->cmsCloseProfile(lab);
    if (!transform)
        return false;
    cms->cmsDoTransform(transform, pixels, looks, count);
    cms->cmsDeleteTransform(transform);
    return true;
}

bool gf_cms_parse(const gf_cms *cms, cmsHPROFILE *profile, const gf_buffer *icc, gf_error *err)
{
    errno = 0; /* all that tells a sloppy profile from a lack of memory */
    *profile =
        icc && gf_profile_colors(icc) ? cms->cmsOpenProfileFromMem(icc->data, icc->size) : NULL;
    if (*profile && measure(cms, *profile, (const uint16_t[4]){0}, &(cmsCIELab){0}, 1))
        return true;
    const bool starved = errno == ENOMEM;
    cms->cmsCloseProfile(*profile);
    *profile = NULL;
    return !starved || gf_fail_cms(err);
}

cmsToneCurve *gf_cms_srgb_curve(const gf_cms *cms)
{
    enum { IEC_61966 = 4 };
    static const double parameters[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    return cms->cmsBuildParametricToneCurve(NULL, IEC_61966, parameters);
}

/* The luminance of a profile's greys. */
static cmsToneCurve *neutral_curve(const gf_cms *cms, cmsHPROFILE profile)
{
    enum { POINTS = 1024 };
    const int colors = colors_of(cms, profile);
    uint16_t greys[POINTS * 4], table[POINTS];
    cmsCIELab looks[POINTS];
    for (int i = 0; i < POINTS * colors; i++)
        greys[i] = (i / colors * UINT16_MAX + POINTS / 2) / (POINTS - 1);
    if (!measure(cms, profile, greys, looks, POINTS))
        return NULL;
    for (int i = 0; i < POINTS; i++) {
        cmsCIEXYZ light;
        cms->cmsLab2XYZ(NULL, &light, &looks[i]);
        table[i] = (uint16_t)(GF_CLAMP(light.Y, 0, 1) * UINT16_MAX + 0.5);
    }
    return cms->cmsBuildTabulatedToneCurve16(NULL, POINTS, table);
}

cmsHPROFILE gf_cms_create(const gf_cms *cms, cmsToneCurve *curve, const gf_chromaticities *given,
                          int colors)
{
    cmsCIExyY white = {0.3127, 0.3290, 1};
    cmsCIExyYTRIPLE primaries = {{0.64, 0.33, 1}, {0.30, 0.60, 1}, {0.15, 0.06, 1}};
    cmsCIExyY *const points[] = {&primaries.Red, &primaries.Green, &primaries.Blue, &white};
    for (int i = 0; given && i < GF_COUNT(points); i++)
        *points[i] = (cmsCIExyY){given->xy[i][0], given->xy[i][1], 1};
    if (!curve)
        return NULL;
    cmsHPROFILE profile =
        colors == 1
            ? cms->cmsCreateGrayProfile(cms->cmsD50_xyY(), curve)
            : cms->cmsCreateRGBProfile(&white, &primaries, (cmsToneCurve *[]){curve, curve, curve});
    cms->cmsFreeToneCurve(curve);
    return profile;
}

cmsHPROFILE gf_cms_open(const gf_cms *cms, const gf_buffer *icc, int colors, gf_error *err)
{
    cmsHPROFILE given;
    if (!gf_cms_parse(cms, &given, icc, err))
        return NULL;
    if (given && colors_of(cms, given) == colors)
        return given;
    cmsHPROFILE made = gf_cms_create(
        cms, given ? neutral_curve(cms, given) : gf_cms_srgb_curve(cms), NULL, colors);
    cms->cmsCloseProfile(given);
    if (!made)
        (void)gf_fail_cms(err);
    return made;
}

/* The many profiles that mean sRGB differ in rounding, so they are compared by their effect. */
bool gf_cms_compare(const gf_cms *cms, cmsHPROFILE a, cmsHPROFILE b, bool *same, gf_error *err)
{
    enum { SIDE = 4, CUBE = SIDE * SIDE * SIDE, GREYS = 52, PROBES = CUBE + GREYS };
    const double unseen = 0.5; /* CIE 1976 delta E: about one 8-bit level */
    const int colors = colors_of(cms, a);
    uint16_t probes[PROBES * 3], *sample = probes;
    for (int i = 0; i < PROBES; i++)
        for (int c = 0, digits = i; c < colors; c++, digits /= SIDE)
            *sample++ = i < CUBE ? digits % SIDE * UINT16_MAX / (SIDE - 1)
                                 : (i - CUBE) * UINT16_MAX / (GREYS - 1);

    cmsCIELab under_a[PROBES], under_b[PROBES];
    if (!measure(cms, a, probes, under_a, PROBES) || !measure(cms, b, probes, under_b, PROBES))
        return gf_fail_cms(err);
    *same = true;
    for (int i = 0; i < PROBES; i++)
        *same &= cms->cmsDeltaE(&under_a[i], &under_b[i]) < unseen;
    return true;
}

bool gf_same_profile(const gf_buffer *a, const gf_buffer *b, int colors, bool *same, gf_error *err)
{
    const size_t size = a ? a->size : 0;
    *same = size == (b ? b->size : 0) && (size == 0 || memcmp(a->data, b->data, size) == 0);
    if (*same)
        return true;
    gf_cms cms;
    if (!gf_cms_load(&cms, err))
        return false;
    cmsHPROFILE first = gf_cms_open(&cms, a, colors, err);
    cmsHPROFILE second = first ? gf_cms_open(&cms, b, colors, err) : NULL;
    const bool ok = second && gf_cms_compare(&cms, first, second, same, err);
    cms.cmsCloseProfile(second);
    cms.cmsCloseProfile(first);
    return ok;
}

bool gf_cms_save(const gf_cms *cms, cmsHPROFILE profile, gf_buffer *icc, gf_error *err)
{
    /* A repeated run must give the same bytes, so the date is not today's. */
    static const uint8_t date[12] = {2000 >> 8, 2000 & 0xFF, 0, 1, 0, 1};
    cmsUInt32Number size = 0;
    if (!cms->cmsSaveProfileToMem(profile, NULL, &size))
        return gf_fail_cms(err);
    if (!gf_buffer_reserve(icc, size, err))
        return false;
    if (!cms->cmsSaveProfileToMem(profile, icc->data, &size))
        return gf_fail_cms(err);
    icc->size = size;
    memcpy(icc->data + DATE_AT, date, sizeof date);
    return true;
}

bool gf_profile_fit(gf_buffer *icc, int colors, gf_error *err)
{
    if (icc->size == 0 || gf_profile_colors(icc) == colors)
        return true;
    gf_cms cms;
    if (!gf_cms_load(&cms, err))
        return false;
    cmsHPROFILE fitted = gf_cms_open(&cms, icc, colors, err);
    cmsHPROFILE srgb = fitted ? gf_cms_open(&cms, NULL, colors, err) : NULL;
    icc->size = 0;
    bool plain;
    const bool ok = srgb && gf_cms_compare(&cms, fitted, srgb, &plain, err) &&
                    (plain || gf_cms_save(&cms, fitted, icc, err));
    cms.cmsCloseProfile(srgb);
    cms.cmsCloseProfile(fitted);
    return ok;
}
