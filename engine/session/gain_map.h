/* Takes a JPEG's gain map through a plan's geometry, so that an HDR photograph stays one. */
#ifndef GF_ENGINE_SESSION_GAIN_MAP_H
#define GF_ENGINE_SESSION_GAIN_MAP_H

#include "engine/session/prepare.h"

/*
 * After gf_plan_output(), adds the map and its announcements to the output's metadata. A map shows
 * the picture, so it is left behind by a plan that does more than move pixels, as a blur might to
 * hide them. `full` is the input's shape before any scaled decoding.
 */
bool gf_follow_gain_map(gf_prepared *prepared, gf_shape full, gf_error *err);

#endif
