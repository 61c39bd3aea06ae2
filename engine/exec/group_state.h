/* What the three phases of a group share. */
#ifndef GF_ENGINE_EXEC_GROUP_STATE_H
#define GF_ENGINE_EXEC_GROUP_STATE_H

#include "engine/exec/context.h"
#include "engine/exec/task.h"

/* Images up to a quarter of this cross the bus together. Larger ones go in bands. */
enum { GF_GROUP_STAGING_BYTES = 8 << 20 };

typedef struct gf_group {
    gf_context *context;
    gf_device *device, *arena;
    gf_stream *stream;
    gf_times times;
    gf_member *members;
    int count;
    gf_view images[GF_MOST_MEMBERS]; /* in the arena; without data once a member has left */

    uint8_t *staging;
    size_t staged; /* bytes that queued copies use */
} gf_group;

/* Brings each member's source to `images`. */
bool gf_group_read(gf_group *group, gf_error *err);

/* Takes `images` to the members' sinks. */
bool gf_group_write(gf_group *group, gf_error *err);

/* Whether a member's result is encoded on the device. */
bool gf_group_encodes(const gf_context *context, const gf_device *device, const gf_task *task);

/* Also makes all of the staging buffer free. */
bool gf_group_wait(gf_group *group, gf_error *err);

static inline size_t gf_image_bytes(gf_shape shape)
{
    return gf_stride(shape) * shape.height;
}

static inline bool gf_is_staged_whole(gf_shape shape)
{
    return gf_image_bytes(shape) <= GF_GROUP_STAGING_BYTES / 4;
}

static inline bool gf_group_can_stage(const gf_group *group, gf_shape shape)
{
    return group->staged + gf_image_bytes(shape) <= GF_GROUP_STAGING_BYTES;
}

/* Room for an image, which must fit, until the next wait. */
bool gf_group_stage(gf_group *group, gf_shape shape, gf_view *staged, gf_error *err);

#endif
