/* Passes the last rows of each band to the band below, for an encoder that wants to see them. */
#ifndef GF_IO_LOOKBACK_H
#define GF_IO_LOOKBACK_H

#include "core/gate.h"
#include "core/image.h"
#include "core/memory.h"

typedef struct gf_lookback {
    int rows;
    gf_gate turn;
    gf_view kept;
} gf_lookback;

/* Copies the band into `storage`, below the rows that come before it. `joined` views both. */
bool gf_look_back(gf_lookback *lookback, const gf_view *band, gf_buffer *storage, gf_view *joined,
                  gf_error *err);

#endif
