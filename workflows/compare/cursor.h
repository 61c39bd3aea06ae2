/* Goes through a file's frames in order, or stays at the one that was chosen. */
#ifndef GF_WORKFLOWS_COMPARE_CURSOR_H
#define GF_WORKFLOWS_COMPARE_CURSOR_H

#include <sys/types.h>

#include "engine/chain/input.h"

typedef struct gf_cursor {
    const char *path;
    gf_read_options options; /* those that `reader` was opened with */
    gf_reader *reader;       /* at the current frame; NULL after the last */
    bool chosen;             /* there is only the frame that the options gave */
    off_t start;             /* where the file begins, or -1 if it can be read only once */
} gf_cursor;

/* Close it even after an error. It gives no warnings, since nothing is left unread. */
bool gf_cursor_open(gf_cursor *cursor, const char *path, const gf_read_options *options,
                    gf_error *err);
void gf_cursor_close(gf_cursor *cursor);

/* The rest are for when the current frame's rows have been read. */
bool gf_cursor_next(gf_cursor *cursor, gf_error *err);

/* Goes to a frame that the reader has counted. */
bool gf_cursor_seek(gf_cursor *cursor, int frame, gf_error *err);

/* A grey image for each band, not yet upright. Those that were not read have no data. */
typedef struct gf_planes {
    gf_view *images;
    int count;
} gf_planes;

/* Reads bands of the current frame as they are stored. Zeroed planes are freed even after an error.
 */
bool gf_cursor_read_bands(const gf_cursor *cursor, const int *bands, int count, int remainder,
                          gf_planes *planes, gf_error *err);
void gf_planes_free(gf_planes *planes);

/* The frame's mask, not yet upright, or a white one. The caller frees it, even after an error. */
bool gf_cursor_read_mask(const gf_cursor *cursor, gf_view *mask, gf_error *err);

/* Another reader of the current frame, with options that started as the cursor's. */
gf_reader *gf_cursor_reopen(const gf_cursor *cursor, const gf_read_options *options, gf_error *err);

/* The number of bands in the frame, if some are neither delivered nor left out by choice; or 0. */
GF_INLINE int gf_cursor_bands(const gf_cursor *cursor)
{
    return cursor->options.channels ? 0 : gf_reader_info(cursor->reader)->bands;
}

/* Whether the frame has a mask that is not left out by choice. */
GF_INLINE bool gf_cursor_has_mask(const gf_cursor *cursor)
{
    return !cursor->options.channels && gf_reader_info(cursor->reader)->masked;
}

#endif
