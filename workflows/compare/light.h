/* Where alpha is premultiplied, as in OpenEXR, colour under zero alpha is light that is added. */
#ifndef GF_WORKFLOWS_COMPARE_LIGHT_H
#define GF_WORKFLOWS_COMPARE_LIGHT_H

#include "workflows/compare/cursor.h"
#include "workflows/compare/frame.h"

/*
 * Adds that light to an open frame, if either file has any. Bands that were picked count as light
 * too, since the last of them need not be alpha.
 */
bool gf_compare_added_light(gf_frame *f, const gf_cursor files[2], gf_error *err);

#endif
