/* A TIFF structure's directories as its bytes have them, for what libtiff hides or cannot do. */
#ifndef GF_IO_TIFF_DIRECTORY_H
#define GF_IO_TIFF_DIRECTORY_H

#include "io/fs/span.h"

enum { GF_TIFF_MAX_ENTRIES = 512 }; /* any more in a directory are passed over */

/* How a structure stores numbers. A word, which holds an offset, has 4 bytes or in BigTIFF 8. */
typedef struct gf_tiff_dialect {
    bool big_endian;
    int word;
} gf_tiff_dialect;

/* A TIFF file or an EXIF block. */
typedef struct gf_tiff_structure {
    const gf_span *bytes;
    gf_tiff_dialect dialect;
} gf_tiff_structure;

typedef struct gf_tiff_entry {
    int id, type;
    uint64_t count, size, offset; /* of its values, wherever they are */
} gf_tiff_entry;

gf_tiff_structure gf_tiff_structure_of(const gf_span *bytes);

/* Zero beyond the end. */
uint64_t gf_tiff_number_at(const gf_tiff_structure *from, uint64_t offset, int size);

uint64_t gf_tiff_first_directory(const gf_tiff_structure *from);

/* A directory is a count of this size, that many entries, and a word that leads to the next. */
GF_INLINE int gf_tiff_count_size(gf_tiff_dialect dialect)
{
    return dialect.word == 8 ? 8 : 2;
}

GF_INLINE size_t gf_tiff_entry_offset(gf_tiff_dialect dialect, int index)
{
    return gf_tiff_count_size(dialect) + (size_t)index * (4 + 2 * dialect.word);
}

/* The bytes that change places between byte orders. A fraction has two such parts. */
int gf_tiff_part_size(int type);

int gf_tiff_entry_count(const gf_tiff_structure *from, uint64_t directory);

/* Its size is 0 if it makes no sense. */
gf_tiff_entry gf_tiff_entry_at(const gf_tiff_structure *from, uint64_t directory, int index);

/* All zero if there is none. */
gf_tiff_entry gf_tiff_find_entry(const gf_tiff_structure *from, uint64_t directory, int id);

/* Whether the file itself has a tag, which libtiff does not tell of those that it supplies. */
bool gf_tiff_has_tag(const gf_span *file, uint64_t directory, int id);

/* Overwrites the first integer of a tag in the file's first directory, if it has the tag. */
void gf_tiff_overwrite_tag(gf_buffer *file, int id, uint8_t value);

#endif
