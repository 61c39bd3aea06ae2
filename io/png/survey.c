#include "io/png/survey.h"

#include <sys/stat.h>
#include <unistd.h>

#include "io/bytes.h"
#include "io/png/chunks.h"
#include "io/png/metadata.h"

typedef struct survey {
    gf_input *in;
    int64_t origin; /* of the signature in a regular file; otherwise -1 */
    size_t size;    /* beyond which nothing can be seen */
    gf_buffer chunk;
    gf_error *err;
    bool failed;
    bool past_pixels, still_is_played;
    uint32_t played;
} survey;

static survey start(gf_input *in)
{
    struct stat file;
    if (in->ended)
        return (survey){in, -1, .size = in->available};
    if (fstat(in->fd, &file) != 0 || !S_ISREG(file.st_mode))
        return (survey){in, -1, .size = GF_PNG_PIPE_SURVEY};
    const int64_t origin = lseek(in->fd, 0, SEEK_CUR) - (int64_t)in->available;
    return (survey){in, origin, .size = GF_MAX(file.st_size - origin, 0)};
}

static bool within(const survey *s, size_t at, size_t size)
{
    return at <= s->size && size <= s->size - at;
}

/* False if the bytes are out of reach, which is no error unless it sets `failed`. */
static bool peek(survey *s, size_t at, void *to, size_t size)
{
    gf_input *in = s->in;
    if (s->failed || !within(s, at, size))
        return false;
    if (s->origin >= 0 && at + size > in->available) {
        const ssize_t got = pread(in->fd, to, size, s->origin + at);
        s->failed = got < 0;
        if (s->failed)
            gf_error_set(s->err, "%m");
        return got == (ssize_t)size;
    }
    s->failed = !gf_input_fill(in, at + size, s->err);
    if (s->failed || at + size > in->available)
        return false;
    memcpy(to, in->next + at, size);
    return true;
}

static bool is_repeated(survey *s, size_t at, const uint8_t *header)
{
    uint8_t other[GF_PNG_CHUNK_HEADER];
    return peek(s, at, other, sizeof other) && memcmp(other, header, sizeof other) == 0;
}

/* Pixels often come in thousands of chunks of one size. This finds the last in a few reads. */
static size_t last_of_run(survey *s, size_t at, const uint8_t *header, size_t size)
{
    size_t leap = size;
    for (; is_repeated(s, at + leap, header); leap *= 2)
        at += leap;
    while ((leap /= 2) >= size)
        if (is_repeated(s, at + leap, header))
            at += leap;
    return at;
}

static bool visit(survey *s, size_t at, const uint8_t *header, gf_metadata *metadata, gf_error *err)
{
    const char *type = (const char *)header + 4;
    const size_t size = gf_load_be(header, 4) + (size_t)GF_PNG_CHUNK_FRAME;
    uint8_t head[GF_PNG_CHUNK_HEAD] = {0};
    if (!s->past_pixels && memcmp(type, "acTL", 4) == 0 && peek(s, at, head, GF_PNG_CHUNK_FRAME))
        s->played = gf_load_be(head + GF_PNG_CHUNK_HEADER, 4);
    s->still_is_played |= !s->past_pixels && memcmp(type, "fcTL", 4) == 0;
    s->past_pixels |= memcmp(type, "IDAT", 4) == 0;

    if (!gf_png_may_be_metadata(type, s->past_pixels) || !within(s, at, size) ||
        !peek(s, at, head, GF_MIN(size, sizeof head)) || !gf_png_is_metadata(head))
        return true;
    if (size > GF_METADATA_LIMIT)
        return gf_fail_metadata_limit(err);
    s->chunk.size = 0;
    return gf_buffer_reserve(&s->chunk, size, err) &&
           (!peek(s, at, s->chunk.data, size) ||
            gf_png_parse_metadata(s->chunk.data, metadata, err));
}

bool gf_png_survey(gf_input *in, gf_metadata *metadata, int *frames, gf_error *err)
{
    survey s = start(in);
    s.err = err;
    bool ok = true;
    uint8_t header[GF_PNG_CHUNK_HEADER];
    for (size_t at = GF_PNG_SIGNATURE_BYTES, size = 0;
         ok && peek(&s, at, header, sizeof header) && memcmp(header + 4, "IEND", 4) != 0;
         at += size) {
        const size_t before = size;
        size = gf_load_be(header, 4) + (size_t)GF_PNG_CHUNK_FRAME;
        ok = visit(&s, at, header, metadata, err);
        if (size == before && s.origin >= 0 && memcmp(header + 4, "IDAT", 4) == 0)
            at = last_of_run(&s, at, header, size);
    }
    gf_buffer_free(&s.chunk);
    *frames = s.played == 0 || s.played >= INT32_MAX ? 1 : (int)s.played + !s.still_is_played;
    return ok && !s.failed;
}
