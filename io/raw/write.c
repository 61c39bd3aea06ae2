#include "io/encoder.h"

static bool raw_strip(gf_writer *writer, const gf_view *strip, gf_buffer *out, gf_error *err)
{
    (void)writer;
    return gf_append_rows(out, strip, false, err);
}

const gf_encoder gf_raw_encoder = {.strip = raw_strip, .plain = true};
