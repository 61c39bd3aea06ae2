#include "io/packer.h"

#include <stdatomic.h>

#include "io/bytes.h"
#include "io/color_set.h"
#include "io/encoder.h"
#include "io/indices.h"
#include "io/packed_rows.h"

/* Bands are indexed side by side, each with numbers of its own, which `map` turns into the image's.
 */
typedef struct held_band {
    int top, bottom, bits;
    uint8_t *rows;
    uint8_t map[GF_PALETTE_MAX];
} held_band;

struct gf_packer {
    gf_gate turn;        /* the rows above its position are held */
    atomic_bool passing; /* no more are */
    gf_buffer bands;     /* of held_band, from the top */
    gf_shape shape;      /* of the bands as they come, before any converter */
    gf_color_set set;

    bool indexed, alpha; /* the writer has `palette`; its image had alpha */
    gf_palette palette;
    const gf_converter *converter; /* which the writer has lost meanwhile */
};

static int count_held(const gf_packer *p)
{
    return (int)(p->bands.size / sizeof(held_band));
}

static held_band *held_at(const gf_packer *p, int index)
{
    return (held_band *)p->bands.data + index;
}

static void drop_held(gf_packer *p)
{
    for (int i = 0; i < count_held(p); i++)
        free(held_at(p, i)->rows);
    gf_buffer_free(&p->bands);
}

/* A palette is read as colour, so grey with alpha has no smaller form. */
static bool may_shrink(const gf_writer *writer)
{
    const gf_layout layout = writer->shape.layout;
    return writer->encoder->packs && writer->options.packing != GF_UNPACKED &&
           !writer->options.palette && !writer->options.bands && writer->shape.depth == GF_U8 &&
           (layout == GF_GRAY || layout == GF_RGB ||
            (layout == GF_RGBA && gf_has_part(writer->encoder->stores, GF_PART_ALPHA)));
}

bool gf_packer_open(gf_writer *writer, gf_error *err)
{
    writer->gray_bits = 0;
    if (!may_shrink(writer))
        return true;
    if (writer->options.packing == GF_BILEVEL && writer->shape.layout == GF_GRAY &&
        !writer->options.converter) {
        writer->gray_bits = 1;
        return true;
    }
    if ((writer->packer = gf_alloc_zero(sizeof *writer->packer, err)))
        gf_gate_init(&writer->packer->turn);
    return writer->packer != NULL;
}

void gf_packer_close(gf_writer *writer)
{
    gf_packer *p = writer->packer;
    if (!p)
        return;
    if (p->indexed) {
        writer->options.palette = NULL;
        writer->options.converter = p->converter;
    }
    drop_held(p);
    gf_gate_destroy(&p->turn);
    free(p);
    writer->packer = NULL;
}

void gf_packer_cancel(gf_writer *writer)
{
    if (writer->packer)
        gf_gate_cancel(&writer->packer->turn);
}

bool gf_packer_needs_alpha(const gf_writer *writer)
{
    return writer->packer && writer->packer->alpha;
}

GF_INLINE bool index_pixels(uint8_t *indices, const gf_view *band, gf_color_set *set, int channels)
{
    for (int y = band->top; y < band->bottom; y++) {
        const uint8_t *pixel = gf_row(band, y);
        for (int x = band->shape.width; x > 0; x--, pixel += channels) {
            const int index = gf_color_index(set, gf_load_le(pixel, channels));
            if (index < 0)
                return false;
            *indices++ = (uint8_t)index;
        }
    }
    return true;
}

/* Leaves `held` without rows if the band has too many colours. */
static bool index_band(gf_writer *writer, const gf_view *band, held_band *held, gf_color_set *set,
                       gf_error *err)
{
    const size_t width = band->shape.width, height = band->bottom - band->top;
    const int channels = gf_channels(band->shape.layout);
    gf_buffer indices = gf_buffer_pool_take(&writer->scratch);
    bool ok = gf_buffer_reserve(&indices, width * height, err);
    if (ok && band->shape.depth == GF_U8 &&
        (channels == 1   ? index_pixels(indices.data, band, set, 1)
         : channels == 3 ? index_pixels(indices.data, band, set, 3)
                         : channels == 4 && index_pixels(indices.data, band, set, 4))) {
        held->bits = gf_index_bits(set->count);
        const size_t stride = gf_packed_bytes(width, held->bits);
        ok = (held->rows = gf_alloc(stride * height, err)) != NULL;
        for (size_t y = 0; ok && y < height; y++)
            ok = gf_pack_row(held->rows + y * stride, indices.data + y * width, (int)width,
                             held->bits, false, err);
    }
    gf_buffer_pool_give(&writer->scratch, indices);
    return ok;
}

/* The colours so far, as the file would have them, side by side. */
static void list_stored_colors(const gf_writer *writer, uint8_t stored[4 * GF_PALETTE_MAX])
{
    const gf_packer *p = writer->packer;
    const int channels = gf_channels(p->shape.layout);
    uint8_t given[4 * GF_PALETTE_MAX];
    for (int i = 0; i < p->set.count; i++)
        gf_store_le(given + i * channels, channels, p->set.colors[i]);
    if (writer->options.converter)
        gf_convert_row(writer->options.converter, stored, given, p->set.count);
    else
        memcpy(stored, given, (size_t)p->set.count * channels);
}

static int count_gray_bits(const gf_writer *writer)
{
    uint8_t grays[4 * GF_PALETTE_MAX];
    list_stored_colors(writer, grays);
    int bits = 1;
    for (int i = 0; i < writer->packer->set.count; i++)
        while (grays[i] % gf_gray_step(bits))
            bits *= 2;
    return bits;
}

/* Whether the image still has few colours, with those of this band. */
static bool merge_colors(gf_writer *writer, held_band *held, const gf_color_set *own)
{
    for (int i = 0; i < own->count; i++) {
        const int index = gf_color_index(&writer->packer->set, own->colors[i]);
        if (index < 0)
            return false;
        held->map[i] = (uint8_t)index;
    }
    return writer->shape.layout != GF_GRAY || count_gray_bits(writer) < 8;
}

static const held_band *find_held(const gf_packer *p, int y)
{
    int low = 0;
    for (int high = count_held(p) - 1; low < high;) {
        const int middle = (low + high) / 2;
        if (held_at(p, middle)->bottom <= y)
            low = middle + 1;
        else
            high = middle;
    }
    return held_at(p, low);
}

/* As indices if the writer has a palette by now, and otherwise as it came. */
static void restore_row(const gf_packer *p, uint8_t *row, int y)
{
    const held_band *held = find_held(p, y);
    const size_t width = p->shape.width, channels = gf_channels(p->shape.layout);
    gf_unpack_row(row, held->rows + (y - held->top) * gf_packed_bytes(width, held->bits),
                  (int)width, held->bits, held->map);
    for (size_t x = width; !p->indexed && x-- > 0;)
        gf_store_le(row + x * channels, (int)channels, p->set.colors[row[x]]);
}

static bool write_strip(void *arg, int strip, int worker, gf_error *err)
{
    (void)worker;
    gf_writer *writer = arg;
    const gf_packer *p = writer->packer;
    const gf_shape shape = p->indexed ? writer->shape : p->shape;
    const int top = strip * writer->strip_rows;
    gf_view band = {shape, top, GF_MIN(top + writer->strip_rows, shape.height),
                    .stride = gf_stride(shape)};
    gf_buffer storage = gf_buffer_pool_take(&writer->scratch);
    bool ok = gf_buffer_reserve(&storage, band.stride * (band.bottom - top), err);
    band.data = storage.data;
    for (int y = top; ok && y < band.bottom; y++)
        restore_row(p, gf_row(&band, y), y);
    ok = ok && gf_writer_encode(writer, &band, err);
    gf_buffer_pool_give(&writer->scratch, storage);
    if (!ok)
        gf_writer_cancel(writer);
    return ok;
}

/* Writes the rows above `bottom`, and then lets go of them. */
static bool write_held(gf_writer *writer, int bottom, gf_pool *pool, gf_error *err)
{
    const int strips = GF_DIV_UP(bottom, writer->strip_rows);
    bool ok =
        !pool || gf_pool_run(pool, strips, GF_MIN(writer->options.threads, gf_pool_threads(pool)),
                             write_strip, writer, err);
    for (int strip = 0; ok && !pool && strip < strips; strip++)
        ok = write_strip(writer, strip, 0, err);
    drop_held(writer->packer);
    return ok;
}

/* It is this band's turn. */
static bool hold_or_pass(gf_writer *writer, held_band *own, const gf_color_set *set, bool *held,
                         gf_error *err)
{
    gf_packer *p = writer->packer;
    if (own->rows && merge_colors(writer, own, set)) {
        if ((*held = gf_buffer_append(&p->bands, own, sizeof *own, err)))
            gf_gate_advance(&p->turn, own->bottom);
        return *held;
    }
    p->passing = true;
    gf_gate_advance(&p->turn, writer->shape.height);
    return write_held(writer, own->top, NULL, err);
}

bool gf_packer_offer(gf_writer *writer, const gf_view *band, bool *held, gf_error *err)
{
    gf_packer *p = writer->packer;
    *held = false;
    if (!p || p->passing)
        return true;
    if (band->top == 0)
        p->shape = band->shape;
    held_band own = {.top = band->top, .bottom = band->bottom};
    gf_color_set set = {0};
    const bool ok = index_band(writer, band, &own, &set, err) &&
                    gf_gate_wait(&p->turn, band->top) &&
                    (p->passing || hold_or_pass(writer, &own, &set, held, err));
    if (!*held)
        free(own.rows);
    return ok;
}

static int compare_keys(const void *a, const void *b)
{
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

/* By alpha, since PNG leaves out that of the last entries if they are opaque; then by brightness.
 */
static void make_palette(gf_writer *writer)
{
    gf_packer *p = writer->packer;
    const size_t channels = gf_channels(writer->shape.layout);
    uint8_t colors[4 * GF_PALETTE_MAX], place[GF_PALETTE_MAX] = {0};
    uint32_t keys[GF_PALETTE_MAX];
    list_stored_colors(writer, colors);
    p->alpha = channels == 4;
    for (int i = 0; i < p->set.count; i++) {
        const uint8_t *color = colors + i * channels;
        const uint32_t alpha = p->alpha ? color[3] : UINT8_MAX;
        keys[i] = alpha << 24 | (3 * color[0] + 6 * color[1] + color[2]) << 8 | i;
    }
    qsort(keys, p->set.count, sizeof *keys, compare_keys);
    for (int i = 0; i < p->set.count; i++) {
        place[keys[i] & 0xFF] = (uint8_t)i;
        gf_palette_add(&p->palette, colors + (keys[i] & 0xFF) * channels, (int)(keys[i] >> 24));
    }
    for (held_band *held = held_at(p, 0); held < held_at(p, count_held(p)); held++)
        for (int i = 0; i < GF_PALETTE_MAX; i++)
            held->map[i] = place[held->map[i]];
}

static void use_palette(gf_writer *writer)
{
    gf_packer *p = writer->packer;
    make_palette(writer);
    p->indexed = true;
    p->converter = writer->options.converter;
    writer->options.converter = NULL;
    writer->options.palette = &p->palette;
    writer->shape.layout = GF_GRAY;
}

static bool begin_again(gf_writer *writer, gf_error *err)
{
    const gf_encoder *encoder = writer->encoder;
    if (encoder->close)
        encoder->close(writer);
    memset(writer->state, 0, encoder->state_size);
    writer->header.size = 0;
    return encoder->begin(writer, &writer->header, err);
}

bool gf_packer_flush(gf_writer *writer, gf_error *err)
{
    gf_packer *p = writer->packer;
    if (!p || p->passing || p->turn.position < writer->shape.height)
        return true;
    p->passing = true;
    if (writer->shape.layout == GF_GRAY)
        writer->gray_bits = count_gray_bits(writer);
    else
        use_palette(writer);
    return begin_again(writer, err) &&
           write_held(writer, writer->shape.height, writer->options.pool, err);
}
