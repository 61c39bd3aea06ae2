/* The first directory of a TIFF structure, which is also what an EXIF block is. */
#ifndef GF_IO_TIFF_TAGS_H
#define GF_IO_TIFF_TAGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GF_TAG_ORIENTATION = 274 };

/* A tag's unsigned integers. There are none if it is absent, damaged or of another type. */
typedef struct gf_tag {
    const uint8_t *values;
    uint64_t count;
    int value_size;
    bool big_endian;
} gf_tag;

gf_tag gf_tiff_tag(const uint8_t *tiff, size_t size, int id);

uint64_t gf_tag_value(gf_tag tag, uint64_t index, uint64_t otherwise);

/* From 1 to 8, and 1 unless the block says otherwise. It may start with "Exif\0\0". */
int gf_exif_orientation(const uint8_t *exif, size_t size);

#endif
