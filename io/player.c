#include "io/player.h"

#include <string.h>

#include "io/frame_coding.h"

/* A few bytes can stand for a frame of any size, so their pixels together are limited too. */
enum { IMAGES_IN_ANIMATION = 16 };

gf_player *gf_player_create(gf_reader *reader, const gf_player_format *format, gf_error *err)
{
    if (!gf_reader_hold(reader, err) || !(reader->player = gf_alloc_zero(format->size, err)))
        return NULL;
    reader->player->format = format;
    reader->player->file = reader->whole;
    return reader->player;
}

void gf_player_close(gf_player *p)
{
    if (!p)
        return;
    p->format->close(p);
    gf_metadata_free(&p->metadata);
    gf_image_free(&p->canvas);
    gf_image_free(&p->saved);
    free(p);
}

static bool read_header(gf_player *p, gf_frame_place place, gf_frame_header *frame, gf_error *err)
{
    *frame = (gf_frame_header){.place = place, .next.index = place.index + 1};
    return p->format->read_header(p, frame, err);
}

static bool follow_frame(gf_player *p, gf_canvas_state *s, gf_error *err)
{
    const gf_frame_header *f = &s->frame;
    if (!read_header(p, f->next, &s->frame, err))
        return false;
    const bool covers = f->width == p->shape.width && f->height == p->shape.height;
    const bool hides_all = covers && !f->blended;
    s->alpha |= f->translucent || (s->exposed && !hides_all);
    s->alone = s->blank || hides_all;
    if (s->blank || (hides_all && f->disposal != GF_RESTORE))
        s->base = f->place;
    if (f->disposal != GF_RESTORE) {
        s->exposed = f->disposal == GF_CLEAR;
        s->blank = s->exposed && (s->blank || covers);
    }
    return true;
}

static bool follow_to(gf_player *p, gf_canvas_state *s, int frame, gf_error *err)
{
    while (s->frame.next.index <= GF_MIN(frame, p->frames - 1))
        if (!follow_frame(p, s, err))
            return false;
    return true;
}

static bool copy_block(gf_buffer *to, const gf_buffer *from, gf_error *err)
{
    return gf_buffer_append(to, from->data, from->size, err);
}

/* Each reader has its own, which conversions change. These are all that animations hold. */
static bool copy_metadata(gf_metadata *to, const gf_metadata *from, gf_error *err)
{
    to->resolution = from->resolution;
    memcpy(to->omitted, from->omitted, sizeof to->omitted);
    return copy_block(&to->icc, &from->icc, err) && copy_block(&to->exif, &from->exif, err) &&
           copy_block(&to->xmp, &from->xmp, err) && copy_block(&to->iptc, &from->iptc, err) &&
           copy_block(&to->png_chunks, &from->png_chunks, err) &&
           copy_block(&to->png_colour, &from->png_colour, err);
}

bool gf_player_resume(gf_reader *reader, gf_error *err)
{
    gf_player *p = reader->player;
    gf_file_info *info = &reader->info;
    if (!follow_to(p, &p->now, reader->options.frame, err))
        return false;
    info->codec = p->format->codec;
    info->frames = p->frames;
    info->shape = p->shape;
    info->shape.layout = gf_layout_of(gf_colors(p->shape.layout), p->alpha || p->now.alpha, false);
    if (p->frames > 1) {
        info->timing = p->now.frame.timing;
        info->timing.animated = true;
        info->timing.plays = p->plays;
    }
    return copy_metadata(&info->metadata, &p->metadata, err) &&
           (reader->options.frame >= p->frames || p->format->describe(p, reader, err));
}

static bool check_length(const gf_player *p, int64_t max_pixels, gf_error *err)
{
    if (p->frames > GF_MAX_FRAMES)
        return gf_fail(err, "its %d frames are over the limit of %d", p->frames, GF_MAX_FRAMES);
    return (double)p->shape.width * p->shape.height * p->frames <=
               (double)max_pixels * IMAGES_IN_ANIMATION ||
           gf_fail(err,
                   "%d frames of %dx%d are more than %d times --max-pixels; raise that, or pick "
                   "one with --frame N",
                   p->frames, p->shape.width, p->shape.height, IMAGES_IN_ANIMATION);
}

bool gf_player_start(gf_reader *reader, uint64_t offset, gf_error *err)
{
    gf_player *p = reader->player;
    const gf_shape shape = p->shape;
    p->now = (gf_canvas_state){.frame.next.offset = offset, .blank = true, .exposed = true};
    p->drawn = p->now.frame;
    if (!gf_reader_set_shape(reader, shape.width, shape.height, shape.layout, shape.depth, err) ||
        !gf_check_canvas(shape.width, shape.height, p->file.size, err))
        return false;
    if (reader->options.wanted != GF_ONE_FRAME) {
        gf_canvas_state end = p->now;
        if (!check_length(p, reader->options.max_pixels, err) ||
            !follow_to(p, &end, p->frames, err))
            return false;
        p->alpha |= p->exposes = end.alpha;
    }
    return gf_player_resume(reader, err);
}

gf_view gf_frame_area(const gf_view *canvas, const gf_frame_header *f)
{
    return gf_area_view(canvas, (gf_area){f->x, f->y, f->width, f->height});
}

static void clear(const gf_view *area, const uint8_t *pixel)
{
    const size_t bytes = gf_pixel_bytes(area->shape);
    for (int x = 0; area->bottom > 0 && x < area->shape.width; x++)
        memcpy(area->data + x * bytes, pixel, bytes);
    for (int y = 1; y < area->bottom; y++)
        memcpy(gf_row(area, y), area->data, gf_row_bytes(area->shape));
}

static const uint8_t *blank_of(const gf_player *p, const gf_frame_header *f)
{
    return p->canvas.shape.layout == GF_GRAY ? &p->blank_index : f->blank;
}

static void dispose(gf_player *p)
{
    const gf_view area = gf_frame_area(&p->canvas, &p->drawn);
    if (p->drawn.disposal == GF_CLEAR)
        clear(&area, blank_of(p, &p->drawn));
    if (p->restorable) {
        const gf_view saved = gf_frame_area(&p->saved, &p->drawn);
        gf_copy_rows(&area, &saved);
    }
    p->restorable = false;
}

static bool save(gf_player *p, const gf_frame_header *f, gf_error *err)
{
    if (!p->saved.data && !gf_image_alloc(&p->saved, p->canvas.shape, err))
        return false;
    const gf_view area = gf_frame_area(&p->canvas, f), saved = gf_frame_area(&p->saved, f);
    gf_copy_rows(&saved, &area);
    p->restorable = true;
    return true;
}

/* A frame that is covered or disposed of before the current one is shown need not be drawn. */
static bool pass_frame(gf_player *p, const gf_frame_header *f, bool checks, gf_error *err)
{
    const int index = f->place.index, base = p->now.base.index;
    const bool current = index == p->now.frame.place.index;
    const gf_view area = gf_frame_area(&p->canvas, f);
    dispose(p);
    if (index == base)
        clear(&p->canvas, blank_of(p, f));
    if (current && f->disposal == GF_RESTORE && !save(p, f, err))
        return false;
    const bool shown = current || (index >= base && f->disposal == GF_LEAVE);
    return !(shown || checks) || p->format->draw(p, f, shown ? &area : NULL, err);
}

/* A change between colours and indices starts it afresh. */
static bool prepare_canvas(gf_player *p, bool indexed, gf_error *err)
{
    const gf_shape shape =
        indexed ? (gf_shape){p->shape.width, p->shape.height, GF_GRAY, GF_U8} : p->shape;
    if (p->canvas.data && !gf_same_shape(p->canvas.shape, shape)) {
        gf_image_free(&p->canvas);
        gf_image_free(&p->saved);
        p->drawn = (gf_frame_header){.next = p->now.base};
        p->restorable = false;
    }
    return p->canvas.data || gf_image_alloc(&p->canvas, shape, err);
}

static bool catch_up(gf_player *p, bool checks, gf_error *err)
{
    if (!checks && p->drawn.next.index < p->now.base.index)
        p->drawn.next = p->now.base;
    while (p->drawn.next.index <= p->now.frame.place.index) {
        gf_frame_header f = p->now.frame;
        if ((p->drawn.next.index < f.place.index && !read_header(p, p->drawn.next, &f, err)) ||
            !pass_frame(p, &f, checks, err))
            return false;
        p->drawn = f;
    }
    return true;
}

GF_INLINE void drop_alpha(const gf_view *band, const gf_view *canvas, size_t kept, size_t step)
{
    for (int y = band->top; y < band->bottom; y++) {
        uint8_t *to = gf_row(band, y);
        const uint8_t *from = gf_row(canvas, y);
        for (int x = 0, width = band->shape.width; x < width; x++)
            memcpy(to + x * kept, from + x * step, kept);
    }
}

/* The info says all. */
void gf_player_take_indices(gf_reader *reader)
{
    (void)reader;
}

bool gf_player_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    gf_player *p = reader->player;
    if (band->top == 0 && (!prepare_canvas(p, reader->info.indexed, err) ||
                           !catch_up(p, reader->options.check_earlier, err)))
        return false;
    if (band->shape.layout == p->canvas.shape.layout)
        gf_copy_rows(band, &p->canvas);
    else if (gf_pixel_bytes(band->shape) == 3)
        drop_alpha(band, &p->canvas, 3, 4);
    else
        drop_alpha(band, &p->canvas, gf_pixel_bytes(band->shape), gf_pixel_bytes(p->shape));
    return true;
}
