/* Callers' images as the engine's sources and sinks. They are copied only where they must be. */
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

bool gf_user_image_check(gf_user_image *operand, const char *name, const gf_image *image,
                         gf_role role, const gf_session *session, gf_error *err);

/* Whether writing one could change the other. */
bool gf_user_images_overlap(const gf_user_image *a, const gf_user_image *b);

/* For work that any device does as well: the one that the image is already on. */
gf_device *gf_nearest_device(const gf_session *session, const gf_user_image *operand);

/* An input where kernels can read it. */
typedef struct gf_staged_input {
    gf_source source;
    gf_device *owner; /* of the source's memory, if that is a copy */
} gf_staged_input;

/* `apart` insists on a copy. Close the staged even after an error. */
bool gf_staged_input_open(gf_staged_input *staged, gf_session *session, gf_device *device,
                          const gf_user_image *in, bool apart, gf_error *err);
void gf_staged_input_close(gf_staged_input *staged);

/* Ends the plan with the conversion that `out` asks for, and runs it. `image` is out's original. */
bool gf_render_output(gf_session *session, gf_device *device, gf_plan *plan, gf_source source,
                      const gf_user_image *out, gf_image *image, gf_error *err);

void gf_set_shape(gf_image *image, gf_shape shape);

#endif
