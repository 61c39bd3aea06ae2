#include "io/gif/metadata.h"

#include "io/png/chunks.h"

/* XMP is not cut into blocks. A countdown follows it, which leads any reader of blocks to its end.
 */
enum { COUNTDOWN_BYTES = 258 };

enum { APPLICATION = 0xFF };

static const char comment_label[] = "\xFE", xmp_label[] = "\xFF\x0BXMP DataXMP",
                  icc_label[] = "\xFF\x0BICCRGBG1012";
static const char keyword[] = "Comment", private_type[] = "gfEx";

static bool starts_with(const gf_buffer *bytes, const char *text)
{
    return bytes->size > strlen(text) && memcmp(bytes->data, text, strlen(text)) == 0;
}

static bool join_blocks(gf_buffer *to, const uint8_t *block, gf_error *err)
{
    for (; *block; block += 1 + *block)
        if (!gf_metadata_append(to, block + 1, *block, err))
            return false;
    return true;
}

static bool take_comment(gf_metadata *metadata, const uint8_t *blocks, gf_error *err)
{
    gf_buffer *chunks = &metadata->png_chunks;
    const size_t start = chunks->size, text = start + GF_PNG_CHUNK_HEADER + sizeof keyword;
    if (!gf_png_begin_chunk(chunks, "tEXt", err) ||
        !gf_metadata_append(chunks, keyword, sizeof keyword, err) ||
        !join_blocks(chunks, blocks, err))
        return false;
    while (chunks->size > text && chunks->data[chunks->size - 1] == 0)
        chunks->size--;
    if (!memchr(chunks->data + text, 0, chunks->size - text))
        return gf_png_end_chunk(chunks, start, err);
    chunks->size = start;
    gf_metadata_omit(metadata, "a comment that is not text");
    return true;
}

/* A preview would still show what the chain has changed. */
static bool has_picture(const gf_buffer *bytes)
{
    return memmem(bytes->data, bytes->size, "\xFF\xD8\xFF", 3) ||
           memmem(bytes->data, bytes->size, "GIF8", 4) ||
           memmem(bytes->data, bytes->size, "\x89PNG", 4);
}

bool gf_gif_take_extension(gf_metadata *metadata, const gf_buffer *extension, gf_error *err)
{
    const size_t xmp_frame = strlen(xmp_label) + COUNTDOWN_BYTES;
    if (starts_with(extension, comment_label))
        return take_comment(metadata, extension->data + 1, err);
    if (starts_with(extension, icc_label) && !metadata->icc.size)
        return join_blocks(&metadata->icc, extension->data + strlen(icc_label), err);
    if (starts_with(extension, xmp_label) && !metadata->xmp.size && extension->size > xmp_frame)
        return gf_metadata_append(&metadata->xmp, extension->data + strlen(xmp_label),
                                  extension->size - xmp_frame, err);
    if (extension->data[0] == APPLICATION && !starts_with(extension, icc_label) &&
        !starts_with(extension, xmp_label) && !has_picture(extension))
        return (metadata->png_chunks.size + extension->size <= GF_METADATA_LIMIT ||
                gf_fail_metadata_limit(err)) &&
               gf_png_append_chunk(&metadata->png_chunks, private_type, extension->data,
                                   extension->size, err);
    gf_metadata_omit(metadata, "an unknown extension");
    return true;
}

/* Whether it is an application's extension, whose blocks end where it does. */
static bool is_whole_extension(const uint8_t *data, size_t size)
{
    size_t at = 1;
    while (at < size && data[at])
        at += 1 + data[at];
    return at + 1 == size && data[0] == APPLICATION;
}

static bool append_label(gf_buffer *out, const char *label, gf_error *err)
{
    return gf_buffer_append(out, "!", 1, err) && gf_buffer_append(out, label, strlen(label), err);
}

static bool append_comment(gf_buffer *out, const uint8_t *text, size_t size, gf_error *err)
{
    bool ok = append_label(out, comment_label, err);
    for (uint8_t length = 1; ok && length > 0; text += length, size -= length) {
        length = (uint8_t)GF_MIN(size, UINT8_MAX);
        ok = gf_buffer_append(out, &length, 1, err) && gf_buffer_append(out, text, length, err);
    }
    return ok;
}

static bool append_xmp(gf_buffer *out, const gf_buffer *xmp, gf_error *err)
{
    uint8_t countdown[COUNTDOWN_BYTES] = {1};
    for (int i = 1; i <= UINT8_MAX; i++)
        countdown[i] = 256 - i;
    return append_label(out, xmp_label, err) &&
           gf_buffer_append(out, xmp->data, strnlen((const char *)xmp->data, xmp->size), err) &&
           gf_buffer_append(out, countdown, sizeof countdown, err);
}

bool gf_gif_append_metadata(gf_buffer *out, const gf_metadata *metadata, gf_error *err)
{
    const gf_buffer *chunks = &metadata->png_chunks;
    for (size_t at = 0, size; at < chunks->size; at += size + GF_PNG_CHUNK_FRAME) {
        const uint8_t *chunk = chunks->data + at, *data = chunk + GF_PNG_CHUNK_HEADER;
        size = gf_png_data_size(chunk);
        if (gf_png_chunk_is(chunk, "tEXt") && size >= sizeof keyword &&
            memcmp(data, keyword, sizeof keyword) == 0 &&
            !append_comment(out, data + sizeof keyword, size - sizeof keyword, err))
            return false;
        if (gf_png_chunk_is(chunk, private_type) && is_whole_extension(data, size) &&
            !(gf_buffer_append(out, "!", 1, err) && gf_buffer_append(out, data, size, err)))
            return false;
    }
    return !metadata->xmp.size || append_xmp(out, &metadata->xmp, err);
}
