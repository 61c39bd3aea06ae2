/* A second input's colours: its profile, and its copies in the profiles of first inputs. */
#ifndef GF_ENGINE_CHAIN_SECOND_H
#define GF_ENGINE_CHAIN_SECOND_H

#include <pthread.h>

#include "core/pool.h"
#include "filters/plan.h"
#include "io/metadata.h"

GF_BEGIN_C

typedef struct gf_second_colours {
    gf_buffer profile;
    gf_profile_origin origin;
    gf_light light;
    pthread_mutex_t lock;
    struct gf_variant *variants;
} gf_second_colours;

/* With no profile yet. */
gf_second_colours *gf_second_colours_create(gf_error *err);
void gf_second_colours_destroy(gf_second_colours *colours);

/*
 * The image itself if its profile looks like `icc` and its light is no different, or else a
 * converted copy at `depth`. A batch's threads may all ask: a copy is made once, and lasts as long
 * as `colours`.
 */
const gf_view *gf_second_in_profile(gf_second_colours *colours, const gf_view *image,
                                    const gf_buffer *icc, gf_light light, gf_depth depth,
                                    gf_pool *pool, gf_error *err);

GF_END_C

#endif
