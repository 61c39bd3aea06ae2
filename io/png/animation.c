#include "io/png/animation.h"

#include "core/pixel.h"
#include "io/bytes.h"
#include "io/png/chunks.h"

enum { IHDR_BYTES = 13, CONTROL_BYTES = 26, SEQUENCE_BYTES = 4 };
enum { LEAVE, CLEAR, RESTORE }; /* what becomes of a frame's area before the next is drawn */

typedef struct chunk {
    const uint8_t *start, *data;
    size_t size;
} chunk;

typedef struct control {
    uint32_t width, height, x, y;
    int disposal;
    bool blended;
} control;

typedef struct player {
    gf_reader *reader;
    gf_input rest;
    uint32_t sequence;
    int next_frame; /* the number of the one that the next control chunk starts */
    uint8_t header[IHDR_BYTES];
    gf_buffer palette; /* the PLTE and tRNS chunks */
    control frame;     /* of no size until there is one */
    gf_buffer pixels;  /* its compressed rows so far */
    gf_view *canvas;   /* it always has alpha, since frames may clear it */
} player;

static bool is(const chunk *c, const char *type)
{
    return gf_png_chunk_is(c->start, type);
}

static bool next_chunk(gf_input *in, chunk *c, gf_error *err)
{
    if (!gf_input_need(in, GF_PNG_CHUNK_FRAME, err))
        return false;
    *c = (chunk){in->next, in->next + GF_PNG_CHUNK_HEADER, gf_png_data_size(in->next)};
    if (!gf_input_read(in, NULL, c->size + GF_PNG_CHUNK_FRAME, err))
        return false;
    const bool critical = c->start[4] < 'a'; /* its type starts in upper case */
    const bool draws = critical || is(c, "tRNS") || is(c, "fcTL") || is(c, "fdAT");
    return !draws || gf_png_crc_holds(c->start) || gf_fail(err, "damaged PNG: CRC error");
}

static bool check_sequence(player *p, const chunk *c, gf_error *err)
{
    return (c->size >= SEQUENCE_BYTES && gf_load_be(c->data, SEQUENCE_BYTES) == p->sequence++) ||
           gf_fail(err, "damaged PNG: the animation's chunks are out of order");
}

static bool start_frame(player *p, const chunk *c, gf_error *err)
{
    if (c->size != CONTROL_BYTES)
        return gf_fail(err, "damaged PNG: invalid fcTL");
    const uint8_t *d = c->data;
    const control f = {
        .width = gf_load_be(d + 4, 4),
        .height = gf_load_be(d + 8, 4),
        .x = gf_load_be(d + 12, 4),
        .y = gf_load_be(d + 16, 4),
        .disposal = d[24],
        .blended = d[25],
    };
    const gf_shape shape = p->canvas->shape;
    if (f.width == 0 || f.height == 0 || (int64_t)f.x + f.width > shape.width ||
        (int64_t)f.y + f.height > shape.height || f.disposal > RESTORE || d[25] > 1)
        return gf_fail(err, "damaged PNG: invalid fcTL");
    p->frame = f;
    p->pixels.size = 0;
    p->next_frame++;
    return check_sequence(p, c, err);
}

/* A frame is coded just as a file of its size would be. */
static bool make_file(const player *p, gf_buffer *file, gf_error *err)
{
    uint8_t header[IHDR_BYTES];
    memcpy(header, p->header, sizeof header);
    gf_store_be(header, 4, p->frame.width);
    gf_store_be(header + 4, 4, p->frame.height);
    return gf_buffer_append(file, GF_PNG_SIGNATURE, GF_PNG_SIGNATURE_BYTES, err) &&
           gf_png_append_chunk(file, "IHDR", header, sizeof header, err) &&
           gf_buffer_append(file, p->palette.data, p->palette.size, err) &&
           gf_png_append_chunk(file, "IDAT", p->pixels.data, p->pixels.size, err) &&
           gf_png_append_chunk(file, "IEND", NULL, 0, err);
}

static gf_reader *open_still(const gf_reader *reader, const void *data, size_t size, gf_error *err)
{
    const gf_read_options options = {.max_pixels = reader->options.max_pixels, .threads = 1};
    return gf_reader_open_memory(data, size, &options, err);
}

static bool decode_frame(const player *p, gf_view *image, gf_error *err)
{
    gf_buffer file = {0};
    gf_reader *still =
        make_file(p, &file, err) ? open_still(p->reader, file.data, file.size, err) : NULL;
    const bool ok =
        still && gf_image_alloc(image, still->info.shape, err) && gf_reader_read(still, image, err);
    gf_reader_close(still);
    gf_buffer_free(&file);
    return ok;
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

static uint8_t *on_canvas(const player *p, int x, int y)
{
    return gf_row(p->canvas, (int)p->frame.y + y) +
           (p->frame.x + x) * (size_t)gf_pixel_bytes(p->canvas->shape);
}

static bool paint_frame(const player *p, gf_error *err)
{
    gf_view image = {0};
    const bool ok = decode_frame(p, &image, err);
    for (int y = 0; ok && y < image.shape.height; y++)
        for (int x = 0; x < image.shape.width; x++)
            paint_pixel(on_canvas(p, x, y), gf_row(&image, y) + x * gf_pixel_bytes(image.shape),
                        image.shape, p->frame.blended);
    gf_image_free(&image);
    return ok;
}

/* Only a frame that stays need be decoded on the way to another. */
static bool pass_frame(const player *p, gf_error *err)
{
    const control *f = &p->frame;
    for (uint32_t y = 0; f->disposal == CLEAR && y < f->height; y++)
        memset(on_canvas(p, 0, y), 0, (size_t)f->width * gf_pixel_bytes(p->canvas->shape));
    if (f->width == 0 || f->disposal == LEAVE)
        return f->width == 0 || paint_frame(p, err);
    gf_view unseen = {0};
    const bool ok = !p->reader->options.check_earlier || decode_frame(p, &unseen, err);
    gf_image_free(&unseen);
    return ok;
}

static bool take_chunk(player *p, const chunk *c, gf_error *err)
{
    if (is(c, "IHDR") && c->size == IHDR_BYTES)
        memcpy(p->header, c->data, IHDR_BYTES);
    if (is(c, "PLTE") || is(c, "tRNS"))
        return p->pixels.data || p->next_frame > 1 ||
               gf_buffer_append(&p->palette, c->start, c->size + GF_PNG_CHUNK_FRAME, err);
    if (is(c, "fcTL"))
        return pass_frame(p, err) && start_frame(p, c, err);
    if (is(c, "fdAT"))
        return check_sequence(p, c, err) && gf_buffer_append(&p->pixels, c->data + SEQUENCE_BYTES,
                                                             c->size - SEQUENCE_BYTES, err);
    if (!is(c, "IDAT"))
        return true;
    p->next_frame = GF_MAX(p->next_frame, 1); /* a still image that is not played is frame 0 too */
    return gf_buffer_append(&p->pixels, c->data, c->size, err);
}

/* A frame's own checksum tells whether it is whole, so the file may end after it, or have zeros. */
static bool continues_frame(const gf_input *in)
{
    static const char *const ends[] = {"fcTL", "IEND", "\0\0\0"};
    bool continues = in->available >= GF_PNG_CHUNK_FRAME;
    for (int i = 0; continues && i < GF_COUNT(ends); i++)
        continues = !gf_png_chunk_is(in->next, ends[i]);
    return continues;
}

static bool play(player *p, gf_error *err)
{
    while (p->next_frame <= p->reader->options.frame || continues_frame(&p->rest)) {
        chunk c;
        if (!next_chunk(&p->rest, &c, err))
            return false;
        if (is(&c, "IEND"))
            return gf_fail(err, "damaged PNG: the animation has fewer frames than it says");
        if (!take_chunk(p, &c, err))
            return false;
    }
    return paint_frame(p, err);
}

static bool make_canvas(gf_reader *reader, gf_view *canvas, gf_error *err)
{
    gf_reader *still = open_still(reader, reader->input.next, reader->input.available, err);
    if (!still)
        return false;
    gf_shape *shape = &reader->info.shape;
    *shape = still->info.shape;
    shape->layout = gf_layout_of(gf_colors(shape->layout), true, false);
    const bool has_palette = still->info.palette.count > 0;
    gf_reader_close(still);
    if (has_palette && reader->options.indices)
        return gf_fail(err, "--indices cannot read frame %d, which is drawn over earlier ones",
                       reader->options.frame);
    if (!gf_image_alloc(canvas, *shape, err))
        return false;
    memset(canvas->data, 0, canvas->stride * shape->height);
    return true;
}

bool gf_png_draw_frame(gf_reader *reader, gf_view *canvas, gf_error *err)
{
    gf_input *in = &reader->input;
    if (!gf_input_fill(in, SIZE_MAX, err) || !make_canvas(reader, canvas, err))
        return false;
    player p = {reader, gf_input_borrow(in->next, in->available), .canvas = canvas};
    gf_input_skip(&p.rest, GF_PNG_SIGNATURE_BYTES);
    const bool ok = play(&p, err);
    gf_buffer_free(&p.palette);
    gf_buffer_free(&p.pixels);
    return ok;
}
