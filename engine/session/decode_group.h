/* Has a GPU decode many files into the host's memory, for work that goes on there. */
#ifndef GF_ENGINE_SESSION_DECODE_GROUP_H
#define GF_ENGINE_SESSION_DECODE_GROUP_H

#include "engine/session/session.h"

/* It starts out zeroed. */
typedef struct gf_decode_group {
    int count;
    size_t bytes, latest; /* of the GPU's memory: for all the files, and for the last one */
    gf_reader *readers[GF_MOST_MEMBERS];
    gf_view *images[GF_MOST_MEMBERS];
} gf_decode_group;

/* Whether so many more files like the last would fit. */
bool gf_decode_group_has_room(const gf_decode_group *group, const gf_session *session, int files);

/* Takes the file if a GPU can decode it, and it fits. The image is zeroed. */
void gf_decode_group_add(gf_decode_group *group, const gf_session *session, const char *path,
                         const gf_read_options *options, gf_view *image);

/*
 * Gives the images their pixels, as their readers deliver them, for the caller to free. It reports
 * no errors: an image that is left without data is to be read as usual. The group is then empty.
 * Returns how many the GPU decoded.
 */
int gf_decode_group_run(gf_decode_group *group, gf_session *session);

#endif
