#include "io/png/animation.h"

#include "core/pixel.h"
#include "io/bytes.h"
#include "io/player.h"
#include "io/png/chunk_scan.h"
#include "io/png/chunks.h"

enum { IHDR_BYTES = 13 };

typedef struct apng_state {
    gf_player player;
    int64_t max_pixels;
    uint8_t header[IHDR_BYTES];
    gf_buffer palette; /* the PLTE and tRNS chunks */
    gf_palette colors; /* what those say */
    bool has_alpha, blends;
    gf_buffer chunk, still;
} apng_state;

bool gf_png_is_animated(gf_input *in, bool *animated, gf_error *err)
{
    uint64_t played = 0;
    bool still_is_played = false;
    for (size_t at = GF_PNG_SIGNATURE_BYTES; at < GF_PNG_PIPE_LOOKAHEAD;) {
        if (!gf_input_fill(in, at + GF_PNG_CHUNK_FRAME, err))
            return false;
        if (in->available < at + GF_PNG_CHUNK_FRAME || gf_png_chunk_is(in->next + at, "IDAT"))
            break;
        const uint8_t *chunk = in->next + at;
        if (gf_png_chunk_is(chunk, "acTL"))
            played = gf_load_be(chunk + GF_PNG_CHUNK_HEADER, 4);
        still_is_played |= gf_png_chunk_is(chunk, "fcTL");
        at += gf_png_data_size(chunk) + GF_PNG_CHUNK_FRAME;
    }
    *animated = played > still_is_played && played < INT32_MAX;
    return true;
}

/* A chunk's header, and the first four bytes after it. */
typedef struct chunk {
    uint8_t head[GF_PNG_CHUNK_FRAME];
    uint64_t at, end;
    size_t size;
} chunk;

static bool is(const chunk *c, const char *type)
{
    return gf_png_chunk_is(c->head, type);
}

static bool find_chunk(const apng_state *s, uint64_t at, chunk *c, gf_error *err)
{
    if (!gf_span_read(&s->player.file, at, c->head, sizeof c->head, err))
        return false;
    c->at = at;
    c->size = gf_png_data_size(c->head);
    c->end = at + c->size + GF_PNG_CHUNK_FRAME;
    return true;
}

/* Returns its data, which lasts until the next is loaded. */
static const uint8_t *load_chunk(apng_state *s, const chunk *c, gf_error *err)
{
    const bool ok = gf_span_load(&s->player.file, c->at, c->end - c->at, &s->chunk, err) &&
                    (gf_png_crc_holds(s->chunk.data) || gf_fail(err, "damaged PNG: CRC error"));
    return ok ? s->chunk.data + GF_PNG_CHUNK_HEADER : NULL;
}

static bool check_sequence(const chunk *c, gf_frame_place *next, gf_error *err)
{
    return (c->size >= GF_APNG_SEQUENCE_BYTES &&
            gf_load_be(c->head + GF_PNG_CHUNK_HEADER, GF_APNG_SEQUENCE_BYTES) ==
                next->sequence++) ||
           gf_fail(err, "damaged PNG: the animation's chunks are out of order");
}

static bool read_control(apng_state *s, const chunk *c, gf_frame_header *f, gf_error *err)
{
    if (c->size != GF_APNG_CONTROL_BYTES)
        return gf_fail(err, "damaged PNG: invalid fcTL");
    const uint8_t *d = load_chunk(s, c, err);
    if (!d)
        return false;
    const int64_t width = gf_load_be(d + 4, 4), height = gf_load_be(d + 8, 4);
    const int64_t x = gf_load_be(d + 12, 4), y = gf_load_be(d + 16, 4);
    const gf_shape shape = s->player.shape;
    if (width == 0 || height == 0 || x + width > shape.width || y + height > shape.height ||
        d[24] > GF_RESTORE || d[25] > 1)
        return gf_fail(err, "damaged PNG: invalid fcTL");
    const uint32_t denominator = gf_load_be(d + 22, 2);
    f->x = (int)x;
    f->y = (int)y;
    f->width = (int)width;
    f->height = (int)height;
    f->disposal = (gf_disposal)d[24];
    s->blends |= f->blended = d[25] && s->has_alpha;
    f->timing = (gf_timing){.ticks = gf_load_be(d + 20, 2),
                            .ticks_a_second = denominator ? denominator : 100};
    return check_sequence(c, &f->next, err);
}

/* A frame's own checksum tells whether it is whole, so the file may end after it, or have zeros. */
static bool find_end(apng_state *s, uint64_t at, gf_frame_header *f, gf_error *err)
{
    const gf_span *file = &s->player.file;
    for (chunk c; gf_span_holds(file, at, sizeof c.head); at = c.end) {
        if (!find_chunk(s, at, &c, err))
            return false;
        if (is(&c, "fcTL") || is(&c, "IEND") || is(&c, "\0\0\0"))
            break;
        if (c.end > file->size)
            return gf_fail_cut_off(err);
        if (is(&c, "fdAT") && !check_sequence(&c, &f->next, err))
            return false;
    }
    f->next.offset = at;
    return true;
}

static bool read_frame_header(gf_player *player, gf_frame_header *f, gf_error *err)
{
    apng_state *s = (apng_state *)player;
    chunk c;
    if (!find_chunk(s, f->place.offset, &c, err))
        return false;
    f->next.sequence = f->place.sequence;
    if (is(&c, "fcTL"))
        return read_control(s, &c, f, err) && find_end(s, c.end, f, err);
    if (!is(&c, "IDAT"))
        return gf_fail(err, "damaged PNG: the animation has fewer frames than it says");
    f->width = player->shape.width;
    f->height = player->shape.height;
    f->disposal = GF_CLEAR;
    f->timing = (gf_timing){.unplayed = true, .ticks_a_second = 1};
    return find_end(s, c.at, f, err);
}

static bool append_pixels(apng_state *s, const gf_frame_header *f, gf_error *err)
{
    chunk c = {.end = f->place.offset};
    while (c.end < f->next.offset) {
        if (!find_chunk(s, c.end, &c, err))
            return false;
        if (!is(&c, "IDAT") && !is(&c, "fdAT"))
            continue;
        const size_t skipped = GF_MIN(is(&c, "fdAT") ? (size_t)GF_APNG_SEQUENCE_BYTES : 0, c.size);
        const uint8_t *data = load_chunk(s, &c, err);
        if (!data || !gf_buffer_append(&s->still, data + skipped, c.size - skipped, err))
            return false;
    }
    return true;
}

/* A frame is coded just as a file of its size would be. Without one, this opens only the header. */
static gf_reader *open_still(apng_state *s, const gf_frame_header *f, gf_error *err)
{
    uint8_t header[IHDR_BYTES];
    memcpy(header, s->header, sizeof header);
    if (f) {
        gf_store_be(header, 4, f->width);
        gf_store_be(header + 4, 4, f->height);
    }
    gf_buffer *file = &s->still;
    file->size = 0;
    if (!gf_buffer_append(file, GF_PNG_SIGNATURE, GF_PNG_SIGNATURE_BYTES, err) ||
        !gf_png_append_chunk(file, "IHDR", header, sizeof header, err) ||
        !gf_buffer_append(file, s->palette.data, s->palette.size, err))
        return NULL;
    const size_t start = file->size;
    const gf_read_options options = {.max_pixels = s->max_pixels, .threads = 1, .header_only = !f};
    const bool made = gf_png_begin_chunk(file, "IDAT", err) && (!f || append_pixels(s, f, err)) &&
                      gf_png_end_chunk(file, start, err) &&
                      gf_png_append_chunk(file, "IEND", NULL, 0, err);
    return made ? gf_reader_open_memory(file->data, file->size, &options, err) : NULL;
}

static void paint_pixel(void *to, const void *from, gf_shape shape, bool blended)
{
    const gf_depth depth = shape.depth;
    const int colors = gf_colors(shape.layout);
    const double full = gf_full_value(depth);
    const double over = gf_has_alpha(shape.layout) ? gf_load(from, colors, depth) : full;
    const double under = blended ? gf_load(to, colors, depth) * (1 - over / full) : 0;
    for (int c = 0; c < colors; c++) {
        const double top = gf_load(from, c, depth), base = gf_load(to, c, depth);
        const double mixed = under > 0 ? (top * over + base * under) / (over + under) : top;
        gf_store(to, c, depth, (uint32_t)(mixed + 0.5));
    }
    gf_store(to, colors, depth, (uint32_t)(over + under + 0.5));
}

GF_INLINE void paint_rows(const gf_view *area, const gf_view *image, bool blended,
                          size_t from_bytes, size_t to_bytes)
{
    const bool alpha = from_bytes == to_bytes;
    const size_t last = gf_sample_bytes(image->shape.depth);
    for (int y = 0; y < area->bottom; y++) {
        uint8_t *to = gf_row(area, y);
        const uint8_t *from = gf_row(image, y);
        for (int x = area->shape.width; x > 0; x--, to += to_bytes, from += from_bytes) {
            if (alpha && blended && (from[from_bytes - 1] & from[from_bytes - last]) != UINT8_MAX) {
                paint_pixel(to, from, image->shape, true);
                continue;
            }
            memcpy(to, from, from_bytes);
            memset(to + from_bytes, UINT8_MAX, to_bytes - from_bytes);
        }
    }
}

static void paint(const gf_view *area, const gf_view *image, bool blended)
{
    const size_t bytes = gf_pixel_bytes(image->shape);
    if (bytes == 3)
        paint_rows(area, image, false, 3, 4);
    else if (gf_has_alpha(image->shape.layout) && !blended)
        gf_copy_rows(area, image);
    else
        paint_rows(area, image, blended, bytes, gf_pixel_bytes(area->shape));
}

static void paint_indices(const gf_view *area, const gf_view *image, const gf_palette *palette,
                          bool blended)
{
    for (int y = 0; y < area->bottom; y++) {
        const uint8_t *from = gf_row(image, y);
        for (int x = 0; x < area->shape.width; x++)
            if (!blended || from[x] >= palette->count || palette->rgba[from[x]][3] > 0)
                gf_row(area, y)[x] = from[x];
    }
}

static bool draw(gf_player *player, const gf_frame_header *f, const gf_view *area, gf_error *err)
{
    gf_view image = {0};
    apng_state *s = (apng_state *)player;
    gf_reader *still = open_still(s, f, err);
    const bool indexed =
        still && player->canvas.shape.layout == GF_GRAY && gf_reader_take_indices(still);
    const bool ok = still && gf_image_alloc(&image, still->info.shape, err) &&
                    gf_reader_read(still, &image, err);
    if (ok && area && indexed)
        paint_indices(area, &image, &s->colors, f->blended);
    else if (ok && area)
        paint(area, &image, f->blended);
    gf_reader_close(still);
    gf_image_free(&image);
    return ok;
}

/* Whether all that any frame shows is in the palette: no mixed colours, nor a bare canvas that it
 * lacks. */
static bool stays_in_palette(apng_state *s)
{
    bool mixes = false, clears = false;
    for (int i = s->colors.count - 1; i >= 0; i--) {
        const int alpha = s->colors.rgba[i][3];
        mixes |= s->blends && alpha > 0 && alpha < UINT16_MAX;
        clears |= alpha == 0;
        s->player.blank_index = alpha == 0 ? i : s->player.blank_index;
    }
    return !mixes && (clears || !s->player.exposes);
}

static bool describe(gf_player *player, gf_reader *reader, gf_error *err)
{
    apng_state *s = (apng_state *)player;
    reader->beyond_opencv = "animation";
    if (reader->options.wanted != GF_ONE_FRAME && stays_in_palette(s))
        reader->info.palette = s->colors;
    return reader->info.palette.count == s->colors.count || !reader->options.indices ||
           gf_fail(err, "--indices cannot read frames that are drawn over earlier ones; --frame 0 "
                        "picks the first");
}

static void close_player(gf_player *player)
{
    apng_state *s = (apng_state *)player;
    gf_buffer_free(&s->palette);
    gf_buffer_free(&s->chunk);
    gf_buffer_free(&s->still);
}

static bool take_front_chunk(apng_state *s, const chunk *c, gf_error *err)
{
    if (is(c, "acTL"))
        s->player.plays =
            (uint32_t)gf_span_number(&s->player.file, c->at + GF_PNG_CHUNK_FRAME, 4, true);
    if (!is(c, "IHDR") && !is(c, "PLTE") && !is(c, "tRNS"))
        return true;
    const uint8_t *data = load_chunk(s, c, err);
    if (data && is(c, "IHDR"))
        memcpy(s->header, data, GF_MIN(c->size, sizeof s->header));
    return data &&
           (is(c, "IHDR") || gf_buffer_append(&s->palette, s->chunk.data, s->chunk.size, err));
}

/* Takes in the chunks before the pixels, and finds where the first frame starts. */
static bool read_front(apng_state *s, uint64_t *first, gf_error *err)
{
    chunk c = {.end = GF_PNG_SIGNATURE_BYTES};
    do {
        if (!find_chunk(s, c.end, &c, err) || !take_front_chunk(s, &c, err))
            return false;
        if (!*first && (is(&c, "fcTL") || is(&c, "IDAT")))
            *first = c.at;
    } while (!is(&c, "IDAT"));
    return true;
}

static bool apng_open(gf_reader *reader, gf_error *err)
{
    static const gf_player_format format = {
        sizeof(apng_state), "the APNG player", read_frame_header, draw, describe, close_player};
    gf_player *p = gf_player_create(reader, &format, err);
    apng_state *s = (apng_state *)p;
    uint64_t first = 0;
    if (!p || !gf_png_scan_chunks(&reader->input, &p->metadata, &p->frames, err) ||
        !read_front(s, &first, err))
        return false;
    s->max_pixels = reader->options.max_pixels;
    gf_reader *still = open_still(s, NULL, err);
    if (!still)
        return false;
    p->shape = still->info.shape;
    s->colors = still->info.palette;
    s->has_alpha = gf_has_alpha(p->shape.layout);
    gf_reader_close(still);
    p->shape.layout = gf_layout_of(gf_colors(p->shape.layout), true, false);
    p->alpha = s->has_alpha || reader->options.wanted == GF_ONE_FRAME;
    return gf_player_start(reader, first, err);
}

const gf_decoder gf_apng_decoder = {
    .open = apng_open, .read = gf_player_read, .take_indices = gf_player_take_indices};
