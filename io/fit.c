#include "io/fit.h"

#include <inttypes.h>

/* Bisects, since the size grows with the quality. */
static bool search(gf_writer *writer, gf_encode_fn *encode, gf_buffer *best, gf_error *err)
{
    gf_write_options *o = &writer->options;
    gf_buffer trial = {0};
    bool ok = true;
    for (int fits = 0, too_high = o->max_quality + 1; ok && too_high - fits > 1;) {
        o->quality = (fits + too_high) / 2;
        trial.size = 0;
        ok = encode(writer, &trial, err);
        if (trial.size > o->max_bytes) {
            too_high = o->quality;
        } else {
            const gf_buffer worse = *best;
            *best = trial;
            trial = worse;
            fits = o->quality;
        }
    }
    ok = ok && (best->size > 0 ||
                gf_fail(err,
                        "even at quality 1 it takes %zu bytes, and --max-bytes is %" PRIu64
                        "; resize it, or try --strip",
                        trial.size, o->max_bytes));
    gf_buffer_free(&trial);
    return ok;
}

bool gf_encode_to_fit(gf_writer *writer, gf_encode_fn *encode, gf_buffer *file, gf_error *err)
{
    gf_write_options *o = &writer->options;
    const bool inherited = o->same_tables || (o->lossless && writer->encoder != &gf_jpeg_encoder);
    if (!o->max_bytes || inherited) {
        if (!encode(writer, file, err))
            return false;
        if (!o->max_bytes || file->size <= o->max_bytes)
            return true;
    }
    const gf_write_options given = *o;
    o->same_tables = o->lossless = false;
    file->size = 0;
    const bool ok = search(writer, encode, file, err);
    *o = given;
    return ok;
}
