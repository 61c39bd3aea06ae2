/* Numbers up to 256 colours in the order in which they come. A colour is a pixel's bytes. */
#ifndef GF_IO_COLOR_SET_H
#define GF_IO_COLOR_SET_H

#include "io/storage.h"

enum { GF_COLOR_SLOT_BITS = 12 };

/* All zero is empty. */
typedef struct gf_color_set {
    int count;
    uint32_t colors[GF_PALETTE_MAX];
    uint16_t slots[1 << GF_COLOR_SLOT_BITS]; /* a hash table of indices plus one */
} gf_color_set;

/* Adds the colour if it is new. Returns its index, or -1 if there is no room. */
GF_INLINE int gf_color_index(gf_color_set *set, uint32_t color)
{
    unsigned slot = color * 0x9E3779B1u >> (32 - GF_COLOR_SLOT_BITS);
    for (; set->slots[slot]; slot = (slot + 1) % GF_COUNT(set->slots))
        if (set->colors[set->slots[slot] - 1] == color)
            return set->slots[slot] - 1;
    if (set->count == GF_PALETTE_MAX)
        return -1;
    set->colors[set->count] = color;
    return (set->slots[slot] = ++set->count) - 1;
}

#endif
