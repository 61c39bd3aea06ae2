/* libwebp's own player needs the whole file in memory, and searches it afresh for each frame. */
#include "io/webp/animation.h"

#include "io/bytes.h"
#include "io/player.h"

enum { FLAGS_AT = GF_RIFF_HEADER + GF_RIFF_CHUNK_HEADER };

typedef struct webp_state {
    gf_player player;
    gf_libwebp lib;
    uint64_t end;  /* of the chunks */
    bool lossless; /* the frame whose header was read last */
    gf_buffer frame;
} webp_state;

/* A chunk's header and its first bytes: for a frame, as far as a lossless image's alpha bit. */
typedef struct chunk {
    uint8_t head[GF_RIFF_CHUNK_HEADER];
    uint8_t data[GF_ANMF_BYTES + GF_RIFF_CHUNK_HEADER + 5];
    uint64_t start, size, end;
} chunk;

bool gf_webp_is_animated(gf_input *in, bool *animated, gf_error *err)
{
    if (!gf_input_fill(in, FLAGS_AT + 1, err))
        return false;
    *animated = in->available > FLAGS_AT && memcmp(in->next + GF_RIFF_HEADER, "VP8X", 4) == 0 &&
                in->next[FLAGS_AT] & ANIMATION_FLAG;
    return true;
}

static bool fail_chunks(gf_error *err)
{
    return gf_fail(err, "damaged WebP: its chunks do not fit together");
}

static bool is(const chunk *c, const char *type)
{
    return memcmp(c->head, type, 4) == 0;
}

static bool read_chunk(const webp_state *s, uint64_t at, chunk *c, gf_error *err)
{
    *c = (chunk){.start = at + sizeof c->head};
    if (c->start > s->end)
        return fail_chunks(err);
    if (!gf_span_read(&s->player.file, at, c->head, sizeof c->head, err))
        return false;
    c->size = gf_load_le(c->head + 4, 4);
    c->end = c->start + GF_ROUND_UP(c->size, 2);
    return (c->start + c->size <= s->end || fail_chunks(err)) &&
           gf_span_read(&s->player.file, c->start, c->data, GF_MIN(c->size, sizeof c->data), err);
}

static bool find_frame(const webp_state *s, uint64_t at, chunk *c, gf_error *err)
{
    for (c->end = at; read_chunk(s, c->end, c, err);)
        if (is(c, "ANMF"))
            return c->size >= sizeof c->data || fail_chunks(err);
    return false;
}

static bool read_frame_header(gf_player *player, gf_frame_header *f, gf_error *err)
{
    webp_state *s = (webp_state *)player;
    chunk c;
    if (!find_frame(s, f->place.offset, &c, err))
        return false;
    const uint8_t *image = c.data + GF_ANMF_BYTES, flags = c.data[15];
    s->lossless = memcmp(image, "VP8L", 4) == 0;
    f->next.offset = c.end;
    f->x = 2 * (int)gf_load_le(c.data, 3);
    f->y = 2 * (int)gf_load_le(c.data + 3, 3);
    f->width = 1 + (int)gf_load_le(c.data + 6, 3);
    f->height = 1 + (int)gf_load_le(c.data + 9, 3);
    f->timing = (gf_timing){.ticks = gf_load_le(c.data + 12, 3), .ticks_a_second = 1000};
    f->disposal = flags & GF_ANMF_CLEARS ? GF_CLEAR : GF_LEAVE;
    f->translucent =
        s->lossless ? image[GF_RIFF_CHUNK_HEADER + 4] & 0x10 : memcmp(image, "ALPH", 4) == 0;
    f->blended = f->translucent && !(flags & GF_ANMF_REPLACES);
    return (f->x + f->width <= player->shape.width && f->y + f->height <= player->shape.height) ||
           fail_chunks(err);
}

/* With libwebp's rounding, so that the pixels are those that its tools give. */
static void blend(uint8_t *under, const uint8_t *over)
{
    const uint32_t share = under[3] * (256 - over[3]) >> 8, alpha = over[3] + share;
    const uint32_t scale = (1 << 24) / alpha;
    for (int c = 0; c < 3; c++)
        under[c] = (over[c] * over[3] + under[c] * share) * scale >> 24;
    under[3] = alpha;
}

static bool was_cleared(const gf_frame_header *before, int x, int y)
{
    return before->disposal == GF_CLEAR && x >= before->x && x < before->x + before->width &&
           y >= before->y && y < before->y + before->height;
}

static void paint(const gf_player *p, const gf_frame_header *f, const gf_view *area,
                  const gf_view *image)
{
    for (int y = 0; y < f->height; y++) {
        uint8_t *under = gf_row(area, y);
        const uint8_t *over = gf_row(image, y);
        for (int x = 0; x < f->width; x++, under += 4, over += 4) {
            if (over[3] == UINT8_MAX || was_cleared(&p->drawn, f->x + x, f->y + y))
                memcpy(under, over, 4);
            else if (over[3] > 0)
                blend(under, over);
        }
    }
}

static bool draw(gf_player *p, const gf_frame_header *f, const gf_view *area, gf_error *err)
{
    webp_state *s = (webp_state *)p;
    chunk c;
    if (!find_frame(s, f->place.offset, &c, err) ||
        !gf_span_load(&p->file, c.start + GF_ANMF_BYTES, c.size - GF_ANMF_BYTES, &s->frame, err))
        return false;
    const WebPData chunks = {s->frame.data, s->frame.size};
    if (area && (!f->blended || f->place.index == p->now.base.index))
        return gf_webp_decode(&s->lib, chunks, area, err);
    gf_view image = {0};
    const bool ok = gf_image_alloc(&image, (gf_shape){f->width, f->height, GF_RGBA, GF_U8}, err) &&
                    gf_webp_decode(&s->lib, chunks, &image, err);
    if (ok && area)
        paint(p, f, area, &image);
    gf_image_free(&image);
    return ok;
}

static bool describe(gf_player *player, gf_reader *reader, gf_error *err)
{
    (void)err;
    reader->info.lossless_webp = ((webp_state *)player)->lossless;
    reader->beyond_opencv = "animation";
    return true;
}

static void close_player(gf_player *player)
{
    gf_buffer_free(&((webp_state *)player)->frame);
}

/* As in libwebp, a chunk counts only if the flags announce it. */
static bool take_metadata(gf_player *p, const chunk *c, int flags, gf_error *err)
{
    gf_buffer *block = is(c, "ICCP") && flags & ICCP_FLAG   ? &p->metadata.icc
                       : is(c, "EXIF") && flags & EXIF_FLAG ? &p->metadata.exif
                       : is(c, "XMP ") && flags & XMP_FLAG  ? &p->metadata.xmp
                                                            : NULL;
    if (!block || block->size > 0)
        return true;
    return c->size > GF_METADATA_LIMIT ? gf_fail_metadata_limit(err)
                                       : gf_span_load(&p->file, c->start, c->size, block, err);
}

static bool scan_chunks(webp_state *s, gf_error *err)
{
    gf_player *p = &s->player;
    chunk c;
    if (!read_chunk(s, GF_RIFF_HEADER, &c, err))
        return false;
    const int flags = c.data[0];
    p->alpha = flags & ALPHA_FLAG;
    p->shape = (gf_shape){1 + (int)gf_load_le(c.data + 4, 3), 1 + (int)gf_load_le(c.data + 7, 3),
                          GF_RGBA, GF_U8};
    while (c.end < s->end) {
        if (!read_chunk(s, c.end, &c, err) || !take_metadata(p, &c, flags, err))
            return false;
        if (is(&c, "ANIM"))
            p->plays = gf_load_le(c.data + 4, 2);
        p->frames += is(&c, "ANMF");
    }
    return p->frames > 0 || fail_chunks(err);
}

static bool open_animation(gf_reader *reader, gf_error *err)
{
    static const gf_player_format format = {
        sizeof(webp_state), "libwebp", read_frame_header, draw, describe, close_player};
    webp_state *s = (webp_state *)gf_player_create(reader, &format, err);
    if (!s)
        return false;
    s->end = GF_RIFF_CHUNK_HEADER + gf_span_number(&s->player.file, 4, 4, false);
    return (s->end <= s->player.file.size || gf_fail_cut_off(err)) &&
           gf_libwebp_load(&s->lib, false, err) && scan_chunks(s, err) &&
           gf_player_start(reader, GF_RIFF_HEADER, err);
}

const gf_decoder gf_animated_webp_decoder = {.open = open_animation, .read = gf_player_read};
