#include "io/png/deflate.h"

#include <isa-l/igzip_lib.h>
#define ZLIB_CONST
#include <zlib.h>

typedef struct isal_workspace {
    struct isal_zstream stream;
    uint8_t level_buffer[ISAL_DEF_LVL1_DEFAULT];
} isal_workspace;

static bool deflate_isal(gf_buffer *out, const uint8_t *data, size_t size, isal_workspace *work)
{
    struct isal_zstream *stream = &work->stream;
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = work->level_buffer;
    stream->level_buf_size = sizeof work->level_buffer;
    stream->flush = FULL_FLUSH;
    stream->next_in = (uint8_t *)data;
    stream->avail_in = size;
    stream->next_out = out->data + out->size;
    stream->avail_out = GF_MIN(out->capacity - out->size, UINT32_MAX);
    const bool ok = isal_deflate_stateless(stream) == COMP_OK;
    out->size = stream->next_out - out->data;
    return ok;
}

static bool deflate_zlib(gf_buffer *out, const uint8_t *data, size_t size, int level)
{
    z_stream stream = {
        .next_in = data,
        .avail_in = size,
        .next_out = out->data + out->size,
        .avail_out = GF_MIN(out->capacity - out->size, UINT32_MAX),
    };
    if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, 8, Z_FILTERED) != Z_OK)
        return false;
    const bool ok = deflate(&stream, Z_SYNC_FLUSH) == Z_OK && stream.avail_out > 0;
    out->size = stream.next_out - out->data;
    deflateEnd(&stream);
    return ok;
}

bool gf_deflate_piece(gf_buffer *out, const uint8_t *data, size_t size, int level,
                      gf_stash *scratch, gf_error *err)
{
    if (!gf_buffer_reserve(out, size + size / 8 + 1024, err))
        return false;
    if (level != 1)
        return deflate_zlib(out, data, size, level) || gf_fail(err, "out of memory in zlib");

    gf_buffer work = gf_stash_take(scratch);
    const bool ok = gf_buffer_reserve(&work, sizeof(isal_workspace), err) &&
                    (deflate_isal(out, data, size, (isal_workspace *)work.data) ||
                     gf_fail(err, "ISA-L could not compress a strip"));
    gf_stash_give(scratch, work);
    return ok;
}
