/* Profiles that are three curves and a matrix, as those of displays and editors are. */
#ifndef GF_IO_COLOUR_MATRIX_H
#define GF_IO_COLOUR_MATRIX_H

#include "io/colour/cms.h"

typedef struct gf_matrix_link {
    const cmsToneCurve *from[3], *to[3]; /* both give light, and belong to their profiles */
    float matrix[3][3];                  /* from the one's light to the other's */
} gf_matrix_link;

/* False if either profile is of another kind. */
bool gf_link_matrices(const gf_cms *cms, cmsHPROFILE from, cmsHPROFILE to, gf_matrix_link *link);

bool gf_read_primaries(const gf_cms *cms, cmsHPROFILE profile, cmsMAT3 *to_xyz);

#endif
