/* GIF's extensions with metadata. A comment is held as PNG's text of that name, and an unknown
 * application's extension as a private chunk. */
#ifndef GF_IO_GIF_METADATA_H
#define GF_IO_GIF_METADATA_H

#include "io/metadata.h"

/* Takes in a whole extension, from its label on, or notes that it is passed over. */
bool gf_gif_take_extension(gf_metadata *metadata, const gf_buffer *extension, gf_error *err);

bool gf_gif_append_metadata(gf_buffer *out, const gf_metadata *metadata, gf_error *err);

#endif
