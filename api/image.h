/* Callers' images, checked, and as the engine's sources. They are copied only where they must be.
 */
#ifndef GF_API_IMAGE_H
#define GF_API_IMAGE_H

#include "api/context.h"

/* A caller's image, checked. */
typedef struct gf_user_image {
    const char *name; /* for messages */
    gf_image given;
    gf_view view; /* of an output without data, nothing is known */
} gf_user_image;

typedef enum gf_role { GF_SHAPE_ONLY, GF_INPUT, GF_OUTPUT } gf_role;

bool gf_user_image_check(gf_user_image *user, const char *name, const gf_image *image, gf_role role,
                         const gf_library *library, gf_error *err);

/* Whether writing one could change the other. */
bool gf_user_images_overlap(const gf_user_image *a, const gf_user_image *b);

/* An input where kernels can read it. */
typedef struct gf_staged_input {
    gf_source source;
    gf_device *owner; /* of the source's memory, if that is a copy */
} gf_staged_input;

/* `apart` insists on a copy. Close it even after an error. */
bool gf_staged_input_open(gf_staged_input *staged, gf_library *library, const gf_user_image *in,
                          bool apart, gf_error *err);
void gf_staged_input_close(gf_staged_input *staged);

void gf_set_shape(gf_image *image, gf_shape shape);

/* `shape`, with the image's layout and depth where it has them. */
gf_shape gf_stored_as(const gf_image *image, gf_shape shape);

GF_INLINE bool gf_is_foreign(const gf_user_image *user)
{
    return user->given.memory == GF_MEMORY_CUDA;
}

/* The device whose memory is of the same kind. */
gf_device *gf_owner_of(const gf_library *library, const gf_user_image *user);

bool gf_has_aligned_samples(const gf_view *view);

#endif
