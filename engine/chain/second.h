/* A second input's colours: its profile, and its variants in the profiles of first inputs. */
#ifndef GF_ENGINE_CHAIN_SECOND_H
#define GF_ENGINE_CHAIN_SECOND_H

#include "core/lru.h"
#include "core/pool.h"
#include "filters/plan.h"
#include "io/metadata.h"
#include "io/storage.h"

GF_BEGIN_C

typedef struct gf_second_colours {
    gf_buffer profile;
    gf_profile_origin origin;
    gf_light light;
    gf_chromaticities primaries; /* of linear light */
    uint64_t id;                 /* of the image as it is, for a step's `with_id` */
    gf_lru variants;
} gf_second_colours;

/* With no profile yet. */
gf_second_colours *gf_second_colours_create(gf_error *err);
void gf_second_colours_destroy(gf_second_colours *colours);

/* What a first input's values mean at a step. */
typedef struct gf_first_colours {
    const gf_buffer *icc;
    gf_light light;
    gf_chromaticities primaries;
} gf_first_colours;

/*
 * Gives the step its second input in the first one's colours: the image itself if they
 * look no different, or else a converted copy, which a batch's threads share. Returns what the
 * caller gives to gf_lru_release() once the step has run.
 */
void *gf_second_in_profile(gf_second_colours *colours, gf_step *step, gf_first_colours first,
                           gf_pool *pool, gf_error *err);

GF_END_C

#endif
