#include "io/colour/matrix.h"

bool gf_read_primaries(const gf_cms *cms, cmsHPROFILE profile, cmsMAT3 *to_xyz)
{
    static const cmsTagSignature tags[] = {cmsSigRedColorantTag, cmsSigGreenColorantTag,
                                           cmsSigBlueColorantTag};
    for (int c = 0; c < 3; c++) {
        const cmsCIEXYZ *primary = cms->cmsReadTag(profile, tags[c]);
        if (!primary)
            return false;
        to_xyz->v[0].n[c] = primary->X;
        to_xyz->v[1].n[c] = primary->Y;
        to_xyz->v[2].n[c] = primary->Z;
    }
    return true;
}

/* Tables outrank a profile's matrix, and a black that is not zero calls for compensation. */
static bool read_curves(const gf_cms *cms, cmsHPROFILE profile, const cmsToneCurve *curves[3])
{
    static const cmsTagSignature tables[] = {cmsSigAToB0Tag, cmsSigBToA0Tag, cmsSigDToB0Tag,
                                             cmsSigBToD0Tag};
    static const cmsTagSignature tags[] = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};
    for (int i = 0; i < GF_COUNT(tables); i++)
        if (cms->cmsIsTag(profile, tables[i]))
            return false;
    for (int c = 0; c < 3; c++)
        if (!(curves[c] = cms->cmsReadTag(profile, tags[c])) ||
            cms->cmsEvalToneCurveFloat(curves[c], 0) != 0)
            return false;
    return true;
}

bool gf_link_matrices(const gf_cms *cms, cmsHPROFILE from, cmsHPROFILE to, gf_matrix_link *link)
{
    cmsMAT3 source, target, from_xyz, matrix;
    if (!read_curves(cms, from, link->from) || !gf_read_primaries(cms, from, &source) ||
        !read_curves(cms, to, link->to) || !gf_read_primaries(cms, to, &target) ||
        !cms->_cmsMAT3inverse(&target, &from_xyz))
        return false;
    cms->_cmsMAT3per(&matrix, &from_xyz, &source);
    for (int c = 0; c < 3; c++)
        for (int k = 0; k < 3; k++)
            link->matrix[c][k] = (float)matrix.v[c].n[k];
    return true;
}
