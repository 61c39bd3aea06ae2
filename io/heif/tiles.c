#include "io/heif/tiles.h"

#include <pthread.h>

#include "io/heif/compose.h"

enum { MAX_ROWS = 256 };

struct gf_heif_tiles {
    const gf_heif_container *container;
    const gf_heif_module *module;
    gf_heif_picture picture;
    bool is_alpha;
    int count, threads;

    pthread_mutex_t lock;
    pthread_cond_t decoded;
    int next; /* the first tile that no thread has taken */
    bool failed;
    gf_error failure;
    struct {
        int tiles_left, lines_left;
    } rows[MAX_ROWS];
    gf_heif_planes planes[];
};

/* The picture's rows that a row of tiles has, among some others. */
static gf_rows lines_of(const gf_heif_picture *p, int row, gf_rows among)
{
    return (gf_rows){GF_MAX(row * p->tile_height - p->top, among.top),
                     GF_MIN((row + 1) * p->tile_height - p->top, among.bottom)};
}

gf_heif_tiles *gf_heif_tiles_open(const gf_heif_container *c, const gf_heif_picture *picture,
                                  bool is_alpha, int threads, gf_error *err)
{
    const int count = picture->columns * picture->rows;
    for (int i = 0; i < count; i++) {
        const gf_heif_item *tile = gf_heif_tile(c, picture, i, err);
        if (!tile || !gf_heif_item_size(c, tile, &(uint64_t){0}, err))
            return NULL;
    }
    const gf_heif_module *module = gf_heif_load_decoder(picture->codec, err);
    gf_heif_tiles *t = module ? gf_alloc_zero(sizeof *t + count * sizeof *t->planes, err) : NULL;
    if (!t)
        return NULL;
    *t = (gf_heif_tiles){c, module, *picture, is_alpha, count, .threads = threads};
    pthread_mutex_init(&t->lock, NULL);
    pthread_cond_init(&t->decoded, NULL);
    for (int row = 0; row < picture->rows; row++) {
        const gf_rows lines = lines_of(picture, row, (gf_rows){0, picture->height});
        t->rows[row].tiles_left = picture->columns;
        t->rows[row].lines_left = lines.bottom - lines.top;
    }
    return t;
}

void gf_heif_tiles_close(gf_heif_tiles *t)
{
    if (!t)
        return;
    for (int i = 0; i < t->count; i++)
        t->module->release(&t->planes[i]);
    pthread_cond_destroy(&t->decoded);
    pthread_mutex_destroy(&t->lock);
    free(t);
}

static bool is_luma(const gf_heif_tiles *t)
{
    return t->is_alpha || t->picture.coding.chroma == GF_HEIF_GRAY;
}

/* Only what libheif needs to make RGB. It would compress a narrow range of RGB further. */
static gf_nclx colour_for_libheif(const gf_heif_tiles *t)
{
    enum { FROM_PRIMARIES = 12 };
    gf_nclx c = t->is_alpha ? (gf_nclx){true, .matrix = GF_NCLX_IDENTITY} : t->picture.colour;
    c.primaries = c.matrix == FROM_PRIMARIES ? c.primaries : GF_NCLX_UNSPECIFIED;
    c.transfer = GF_NCLX_UNSPECIFIED;
    c.full_range |= c.matrix == GF_NCLX_IDENTITY;
    return c;
}

static bool wrap_tile(const gf_heif_tiles *t, int index, gf_buffer *file, gf_error *err)
{
    const gf_heif_picture *p = &t->picture;
    const gf_heif_item *tile = gf_heif_tile(t->container, p, index, err);
    gf_buffer data = {0};
    bool ok = tile && gf_heif_load_item(t->container, tile, SIZE_MAX, &data, err) &&
              (data.size > 0 || gf_fail_heif(err, "an image is empty"));
    if (ok) {
        gf_heif_parts parts = {
            p->codec, p->coding,
            .image = {gf_heif_config(t->container, tile), {data.data, data.size, false}}};
        parts.coding.colour = colour_for_libheif(t);
        ok = gf_heif_check_tile(p, parts.image.config, parts.image.data, err) &&
             gf_heif_compose(&parts, file, err);
    }
    gf_buffer_free(&data);
    return ok;
}

static bool decode_tile(gf_heif_tiles *t, int index, gf_error *err)
{
    const gf_heif_picture *p = &t->picture;
    gf_heif_planes *planes = &t->planes[index];
    *planes = (gf_heif_planes){.width = p->tile_width, .height = p->tile_height};
    gf_buffer file = {0};
    const bool ok =
        wrap_tile(t, index, &file, err) &&
        t->module->decode(&file, is_luma(t), GF_DIV_UP(t->threads, t->count), planes, err) &&
        ((planes->width >= p->tile_width && planes->height >= p->tile_height &&
          planes->bits == p->coding.bits) ||
         gf_fail_heif(err, "an image is not what its header says"));
    planes->narrow |= !t->is_alpha && p->colour.present && p->colour.matrix == GF_NCLX_IDENTITY &&
                      !p->colour.full_range;
    gf_buffer_free(&file);
    return ok;
}

static bool await_row(gf_heif_tiles *t, int row, gf_error *err)
{
    const int ahead = 2 * (t->threads - 1); /* of the tiles that this thread needs */
    const int columns = t->picture.columns, end = GF_MIN((row + 1) * columns + ahead, t->count);
    pthread_mutex_lock(&t->lock);
    while (t->rows[row].tiles_left > 0 && !t->failed) {
        if (t->next >= end) {
            pthread_cond_wait(&t->decoded, &t->lock);
            continue;
        }
        const int index = t->next++;
        pthread_mutex_unlock(&t->lock);
        const bool ok = decode_tile(t, index, err);
        pthread_mutex_lock(&t->lock);
        t->rows[index / columns].tiles_left -= ok;
        if (!ok && !t->failed)
            t->failure = *err;
        t->failed |= !ok;
        pthread_cond_broadcast(&t->decoded);
    }
    const bool ok = !t->failed;
    if (!ok)
        *err = t->failure;
    pthread_mutex_unlock(&t->lock);
    return ok;
}

static void count_delivered(gf_heif_tiles *t, int row, int lines)
{
    pthread_mutex_lock(&t->lock);
    const bool spent = (t->rows[row].lines_left -= lines) == 0;
    pthread_mutex_unlock(&t->lock);
    for (int i = 0; spent && i < t->picture.columns; i++)
        t->module->release(&t->planes[row * t->picture.columns + i]);
}

static void interleave_rgb(uint8_t *restrict to, const uint8_t *const from[3], int count)
{
    const uint8_t *r = from[0], *g = from[1], *b = from[2];
    for (int x = 0; x < count; x++, to += 3) {
        to[0] = r[x];
        to[1] = g[x];
        to[2] = b[x];
    }
}

/* Stretches a plane's samples from its black and white to those of the rows. */
static void copy_channel(uint8_t *to, gf_shape shape, const uint8_t *from,
                         const gf_heif_planes *planes, int count)
{
    const int step = gf_channels(shape.layout), shift = planes->bits - 8;
    const int black = planes->narrow ? 16 << shift : 0;
    const int range = planes->narrow ? 219 << shift : (1 << planes->bits) - 1;
    const double scale = (shape.depth == GF_U8 ? 255.0 : 65535.0) / range;
    for (size_t x = 0; x < (size_t)count; x++) {
        const int stored = (shift ? ((const uint16_t *)from)[x] : from[x]) - black;
        const int value = (int)(GF_CLAMP(stored, 0, range) * scale + 0.5);
        if (shape.depth == GF_U8)
            to[x * step] = (uint8_t)value;
        else
            ((uint16_t *)to)[x * step] = (uint16_t)value;
    }
}

static void copy_tile(const gf_heif_tiles *t, int row, int column, const gf_view *band)
{
    const gf_heif_picture *p = &t->picture;
    const gf_heif_planes *planes = &t->planes[row * p->columns + column];
    const gf_shape shape = band->shape;
    const int origin = column * p->tile_width - p->left, left = GF_MAX(origin, 0);
    const int count = GF_MIN(origin + p->tile_width, p->width) - left;
    const int channels = is_luma(t) ? 1 : 3, first = t->is_alpha ? gf_colors(shape.layout) : 0;
    for (int y = band->top; y < band->bottom && count > 0; y++) {
        const ptrdiff_t line = y + p->top - row * p->tile_height;
        const uint8_t *from[3] = {0};
        for (int c = 0; c < channels; c++)
            from[c] = planes->data[c] + line * planes->stride[c] +
                      ((left - origin) << (planes->bits > 8));
        uint8_t *to = gf_row(band, y) + (size_t)left * gf_pixel_bytes(shape);
        if (channels == 3 && gf_pixel_bytes(shape) == 3 && !planes->narrow)
            interleave_rgb(to, from, count);
        else
            for (int c = 0; c < channels; c++)
                copy_channel(to + ((first + c) << shape.depth), shape, from[c], planes, count);
    }
}

bool gf_heif_tiles_read(gf_heif_tiles *t, const gf_view *band, gf_error *err)
{
    const gf_heif_picture *p = &t->picture;
    const int last = (band->bottom - 1 + p->top) / p->tile_height;
    for (int row = (band->top + p->top) / p->tile_height; row <= last; row++) {
        const gf_rows lines = lines_of(p, row, (gf_rows){band->top, band->bottom});
        const gf_view part = gf_band(band, lines.top, lines.bottom);
        if (!await_row(t, row, err))
            return false;
        for (int column = 0; column < p->columns; column++)
            copy_tile(t, row, column, &part);
        count_delivered(t, row, lines.bottom - lines.top);
    }
    return true;
}
