#include "io/gif/colors.h"

#include "io/indices.h"

enum { LEAST_OPAQUE = 128, SLOT_BITS = 11, SLOTS = 1 << SLOT_BITS };

GF_INLINE void settle_row(uint8_t *out, const uint8_t *in, int width, gf_layout layout)
{
    const int step = gf_channels(layout), apart = gf_colors(layout) > 1;
    for (int x = 0; x < width; x++, in += step, out += 4) {
        const uint8_t mask = !gf_has_alpha(layout) || in[step - 1] >= LEAST_OPAQUE ? UINT8_MAX : 0;
        const uint8_t pixel[4] = {in[0] & mask, in[apart] & mask, in[2 * apart] & mask, mask};
        memcpy(out, pixel, sizeof pixel);
    }
}

void gf_gif_settle_alpha(const gf_view *to, const gf_view *from)
{
    const gf_layout layout = from->shape.layout;
    for (int y = 0; y < to->bottom; y++) {
        if (layout == GF_RGB)
            settle_row(gf_row(to, y), gf_row(from, y), to->shape.width, GF_RGB);
        else
            settle_row(gf_row(to, y), gf_row(from, y), to->shape.width, layout);
    }
}

typedef struct color_map {
    uint32_t colors[SLOTS];
    uint16_t numbers[SLOTS]; /* the index plus one; 0 if the slot is free */
} color_map;

/* -1 if the colour is new and the table is full. */
static int index_of(color_map *map, gf_gif_table *table, uint32_t color)
{
    uint32_t slot = color * 0x9E3779B1 >> (32 - SLOT_BITS);
    while (map->numbers[slot] && map->colors[slot] != color)
        slot = (slot + 1) % SLOTS;
    if (!map->numbers[slot] && table->count < GF_PALETTE_MAX) {
        if (color == 0)
            table->transparent = table->count;
        memcpy(table->rgb[table->count], &color, sizeof *table->rgb);
        map->colors[slot] = color;
        map->numbers[slot] = ++table->count;
    }
    return map->numbers[slot] - 1;
}

bool gf_gif_index_pixels(const gf_view *pixels, gf_gif_table *table, uint8_t *indices)
{
    color_map map = {0};
    *table = (gf_gif_table){.transparent = -1};
    for (int y = 0; y < pixels->bottom; y++) {
        const uint32_t *row = (const uint32_t *)gf_row(pixels, y);
        for (int x = 0, width = pixels->shape.width; x < width; x++) {
            const int index = index_of(&map, table, row[x]);
            if (index < 0)
                return false;
            *indices++ = index;
        }
    }
    return true;
}

void gf_gif_take_palette(const gf_view *image, const gf_palette *palette, gf_gif_table *table,
                         uint8_t *indices)
{
    uint8_t renumbered[GF_PALETTE_MAX];
    *table = (gf_gif_table){palette->count, .transparent = -1};
    for (int i = 0; i < GF_PALETTE_MAX; i++) {
        const bool listed = i < palette->count,
                   hidden = listed && gf_palette_byte(palette, i, 3) < LEAST_OPAQUE;
        for (int c = 0; listed && c < 3; c++)
            table->rgb[i][c] = gf_palette_byte(palette, i, c);
        if (hidden && table->transparent < 0)
            table->transparent = i;
        renumbered[i] = hidden ? table->transparent : i;
    }
    for (int y = 0; y < image->bottom; y++, indices += image->shape.width) {
        for (int x = 0; x < image->shape.width; x++)
            indices[x] = renumbered[gf_row(image, y)[x]];
        table->count = GF_MAX(table->count, gf_highest_index(indices, image->shape.width) + 1);
    }
}
